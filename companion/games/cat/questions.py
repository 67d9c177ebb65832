"""What the family is told to do next, and every way to go on without the camera."""

from collections.abc import Sequence
from dataclasses import replace

from companion.engine.answers import which_roll
from companion.engine.rules import Event, event
from companion.engine.rulings import Choice, Question
from companion.games.cat import rules
from companion.games.cat.rules import FACES, SPOTS, ChooseStep, Move, PlaceFire, PutOut, SetUp, State, TakeBucket


def prompt(state: State) -> Question:
    match state.phase:
        case "setting-up":
            return Question(event("set_up_house"))
        case "rolling":
            return Question(event("water_or_roll" if rules.within_reach(state) else "turn", seat=state.turn))
        case "choosing":
            choices = Choice(event("step"), (ChooseStep(),)), Choice(event("bucket"), (TakeBucket(),))
            return Question(event("step_or_bucket"), choices)
        case "moving":
            return Question(event("go_to", space=rules.destination(state, state.steps)))
        case "placing":
            return Question(event("place_fire", size=state.due[0]))
    return Question(event("game_is_over"))


def by_hand(state: State) -> Question:
    match state.phase:
        case "setting-up":
            return _first_fires(())
        case "rolling":
            roll = which_roll(FACES)
            water = (Choice(event("put_out", spot=spot), (PutOut(spot),)) for spot in rules.within_reach(state))
            return replace(roll, choices=(*water, *roll.choices))
        case "choosing":
            step = Choice(event("step"), (Move(rules.destination(state, state.steps)),))
            return Question(event("step_or_bucket"), (step, Choice(event("bucket"), (TakeBucket(),))))
        case "moving":
            return replace(
                prompt(state), choices=(Choice(event("done"), (Move(rules.destination(state, state.steps)),)),)
            )
        case "placing":
            size, free = state.due[0], [spot for spot in SPOTS if not state.fire_on(spot)]
            choices = tuple(Choice(event("spot", spot=spot), (PlaceFire(spot, size),)) for spot in free)
            return Question(event("where_is_fire", size=size), choices)
    return prompt(state)


def _first_fires(taken: tuple[int, ...]) -> Question:
    """The large one first, then the two small ones."""

    def choice(spot: int) -> Choice:
        if len(taken) < 2:
            return Choice(event("spot", spot=spot), then=_first_fires((*taken, spot)))
        return Choice(event("spot", spot=spot), (SetUp(taken[0], tuple(sorted((taken[1], spot)))),))

    question = event("where_is_fire", size="small" if taken else "large")
    return Question(question, tuple(choice(spot) for spot in SPOTS if spot not in taken))


def put_back(later: State, earlier: State) -> Sequence[Event]:
    events = [
        event("fire_back", spot=spot, size=size) if (size := earlier.fire_on(spot)) else event("fire_off", spot=spot)
        for spot in SPOTS
        if later.fire_on(spot) != earlier.fire_on(spot)
    ]
    if later.space != earlier.space:
        events.append(event("go_to", space=earlier.space))
    if later.has_cat and not earlier.has_cat:
        events.append(event("cat_back"))
    counts = enumerate(zip(later.buckets, earlier.buckets, strict=False))  # a player may have joined
    return [*events, *(event("buckets_back", seat=seat, count=then) for seat, (now, then) in counts if now != then)]
