"""What Flash asks the family."""

from itertools import combinations

from companion.engine.rules import Event, event
from companion.engine.rulings import Choice, Question
from companion.games.flash.rules import PLAYERS, Claim, Count, NoClaim, Sit, Start, State, WaterOn, seating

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
    return Question(event(PROMPTS[state.phase]))


def by_hand(state: State) -> Question:
    seats = seating(state).playing
    match state.phase:
        case "seating":
            middle = (state.shortest_hose + state.longest_hose) // 2
            counts = (Choice(event("players", count=count), (Sit((middle,) * count),)) for count in PLAYERS)
            return Question(event("how_many_players"), tuple(counts))
        case "race":
            return Question(event("racing"), (Choice(event("water_on_label"), (WaterOn(),)),))
        case "checking":
            callers = (
                Choice(event("player", seat=seat), then=is_it_right(state, seat, event("is_hose_right", seat=seat)))
                for seat in seats
            )
            return Question(event("who_has_nozzle"), (*callers, Choice(event("nobody"), (NoClaim(),))))
        case "counting":
            others = [seat for seat in seats if seat != state.caller]
            ties = (tie for size in range(1, len(others) + 1) for tie in combinations(others, size))
            fewest = (
                Choice(
                    event("these_players", seats=list(tie)),
                    (Count(tuple(int(s not in tie) for s in range(len(state.players)))),),
                )
                for tie in ties
            )
            return Question(event("who_has_fewest"), tuple(fewest))
        case "over":
            return prompt(state)
    return Question(prompt(state).event, (Choice(event("start_label"), (Start(),)),))


def is_it_right(state: State, seat: int, asking: Event) -> Question:
    places = range(1, state.players[seat].places + 1)
    tiles = (Choice(event("tile", tile=tile), (Claim(seat, tile),)) for tile in places)
    how_wrong = Question(event("first_wrong_tile"), (*tiles, Choice(event("too_short"), (Claim(seat, short=True),))))
    return Question(asking, (Choice(event("yes"), (Claim(seat),)), Choice(event("no"), then=how_wrong)))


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
