"""What the family is told to do next, and what they can enter by the buttons or by a tap on the drawing."""

from collections.abc import Iterator

from companion.engine.answers import Path, menu
from companion.engine.game import Correction
from companion.engine.rules import Action, Event, event
from companion.engine.rulings import Choice, Question
from companion.games.flash.rules import (
    BETWEEN_RACES,
    Claim,
    Count,
    Leave,
    NoClaim,
    Sit,
    Start,
    State,
    WaterOn,
    claims_of,
    seating,
)

PROMPTS = {
    "seating": "lay_boards",
    "preparing": "prepare",
    "mending": "mend",
    "set": "all_set",
    "race": "racing",
    "checking": "checking",
    "counting": "checking",
    "over": "play_again",
}


def prompt(state: State) -> Question:
    if state.phase == "preparing" and not any(player.medals for player in state.players):
        return Question(event("prepare", first=True))
    if state.phase == "mending" and state.early and not state.first_wrong:
        return Question(event("start_again"))
    told = event(PROMPTS[state.phase])
    return Question(told, unseen=event("checking", by_hand=True) if told.name == "checking" else None)


def paths(state: State, action: Action) -> Iterator[Path]:
    match action:
        case Sit(places):
            yield [(event("how_many_players"), event("players", count=len(places)))]
        case Start():
            yield [(prompt(state).event, event("start_label"))]
        case WaterOn():
            yield [(event("racing"), event("water_on_label"))]
        case Claim(seat):
            whose = event("who_has_nozzle"), event("player", seat=seat)
            yield [whose, *_verdict(action, event("is_hose_right", seat=seat))]
        case NoClaim():
            yield [(event("who_has_nozzle"), event("nobody"))]
        case Count(tiles):
            yield [(event("who_has_fewest"), event("these_players", seats=[s for s, n in enumerate(tiles) if not n]))]


def is_it_right(state: State, seat: int, asking: Event, *before: Action) -> Question:
    return menu([(_verdict(claim, asking), (*before, claim)) for claim in claims_of(state, seat)])


def _verdict(claim: Claim, asking: Event) -> Path:
    if not (claim.first_wrong or claim.short):
        return [(asking, event("yes"))]
    how = event("too_short") if claim.short else event("tile", tile=claim.first_wrong)
    return [(asking, event("no")), (event("first_wrong_tile"), how)]


def put_back(later: State, earlier: State) -> list[Event]:
    steps = []
    for seat, (now, then) in enumerate(zip(later.players, earlier.players, strict=False)):
        if now.medals > then.medals:
            steps.append(event("medal_back", seat=seat))
    if later.phase == "preparing" and earlier.phase in ("checking", "counting"):
        steps.append(event("hydrants_back"))
    if earlier.phase in ("race", "checking"):
        steps.append(event("nozzle_back"))
    return steps


def tile_place(seat: int, tile: int) -> str:
    return f"tile-{seat}-{tile}"


def fire_place(seat: int) -> str:
    return f"fire-{seat}"


def hydrant_place(seat: int) -> str:
    return f"hydrant-{seat}"


def place_of(choice: Choice) -> str | None:
    match choice.label.name, choice.actions:
        case "tile", [Claim(seat, int(tile))]:
            return tile_place(seat, tile)
    return None


def correction(state: State, place: str) -> Correction | None:
    """On a hose it gives the verdict that is due, or else amends the last one."""
    for seat in seating(state).playing if state.phase != "race" else ():
        if place == hydrant_place(seat) and state.phase in BETWEEN_RACES:
            return Correction(_how_long(state, seat))
        tiles = [tile for tile in range(1, state.players[seat].places + 1) if tile_place(seat, tile) == place]
        if tiles or place == fire_place(seat):
            choices = (
                *(Choice(event("tile_is_wrong", tile=tile), (Claim(seat, tile),)) for tile in tiles),
                Choice(event("hose_is_right"), (Claim(seat),)),
                Choice(event("too_short"), (Claim(seat, short=True),)),
            )
            amends = None if state.phase == "checking" else Claim
            return Correction(Question(event("how_is_hose", seat=seat), choices), amends)
    return None


def _how_long(state: State, seat: int) -> Question:
    def moved(count: int) -> Leave:
        places = tuple(count if at == seat else player.places for at, player in enumerate(state.players))
        return Leave(places, tuple(player.start for player in state.players))

    counts = (n for n in range(state.shortest_hose, state.longest_hose + 1) if n != state.players[seat].places)
    choices = (Choice(event("tiles", count=count), (moved(count),)) for count in counts)
    return Question(event("how_long_is_hose", seat=seat), tuple(choices))
