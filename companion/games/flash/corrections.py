"""What a tap on the drawn boards means."""

from companion.engine.game import Correction
from companion.engine.rules import event
from companion.engine.rulings import Choice, Question
from companion.engine.saying import Phrases, Saying
from companion.games.flash.rules import BETWEEN_RACES, Claim, Leave, State, seating
from companion.words import _, ngettext

PHRASES: Phrases = {
    "how_is_hose": lambda e, name: Saying(_("{name}, how is your hose?").format(name=name(e["seat"]))),
    "hose_is_right": lambda e, name: Saying(_("It's all right")),
    "tile_is_wrong": lambda e, name: Saying(_("Tile {tile} is wrong").format(tile=e["tile"])),
    "how_long_is_hose": lambda e, name: Saying(_("{name}, how many tiles do you need?").format(name=name(e["seat"]))),
    "tiles": lambda e, name: Saying(ngettext("{count} tile", "{count} tiles", e["count"]).format(count=e["count"])),
}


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
