"""What the family is told to do next, and what they can enter by the buttons or by a tap on the drawing."""

from collections.abc import Iterator, Sequence

from companion.engine.answers import Path
from companion.engine.game import Correction
from companion.engine.rules import Action, Event, event
from companion.engine.rulings import Choice, Question
from companion.games.cat import rules
from companion.games.cat.rules import (
    CAT_SPACE,
    SPOTS,
    TRUCK,
    AsItLies,
    ChooseStep,
    Move,
    MoveFire,
    PlaceFire,
    PutOut,
    SetUp,
    Size,
    State,
    TakeBucket,
)

SPACES = range(TRUCK, CAT_SPACE + 1)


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


def paths(state: State, action: Action) -> Iterator[Path]:
    match action:
        case SetUp(large, small):
            for order in (small, small[::-1]):
                yield [_where("large", large), *(_where("small", spot) for spot in order)]
        case PutOut(spot):
            yield [(event("which_roll"), event("put_out", spot=spot))]
        case Move():
            yield [(prompt(state).event, event("step" if state.phase == "choosing" else "done"))]
        case TakeBucket():
            yield [(prompt(state).event, event("bucket"))]
        case PlaceFire(spot, size):
            yield [_where(size, spot)]


def _where(size: Size, spot: int) -> tuple[Event, Event]:
    return event("where_is_fire", size=size), event("spot", spot=spot)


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


def spot_place(spot: int) -> str:
    return f"spot-{spot}"


def space_place(space: int) -> str:
    return f"space-{space}"


def place_of(choice: Choice) -> str | None:
    if choice.label.name in ("spot", "put_out"):
        return spot_place(choice.label["spot"])
    return next((space_place(action.to) for action in choice.actions if isinstance(action, Move)), None)


def correction(state: State, place: str) -> Correction | None:
    if state.phase in ("setting-up", "over"):
        return None
    if spot := next((spot for spot in SPOTS if spot_place(spot) == place), None):
        return Correction(_what_is_on(state, spot))
    space = next((space for space in SPACES if space_place(space) == place), None)
    question = None if space is None else _is_he_on(state, space)
    return Correction(question) if question and question.choices else None


def _what_is_on(state: State, spot: int) -> Question:
    def house(changes: dict[int, Size | None]) -> AsItLies:
        return AsItLies(tuple(changes.get(at, state.fire_on(at)) for at in SPOTS), state.space, state.has_cat)

    burning = state.fire_on(spot)
    sizes: tuple[Size, ...] = ("small", "large")
    choices = [Choice(event("a_fire", size=size), (house({spot: size}),)) for size in sizes if size != burning]
    if burning:
        moves = (
            Choice(
                event("spot", spot=to),
                (MoveFire(spot, to) if spot in state.movable else house({spot: None, to: burning}),),
            )
            for to in SPOTS
            if not state.fire_on(to)
        )
        elsewhere = Question(event("where_instead", size=burning), tuple(moves))
        choices += [Choice(event("no_fire"), (house({spot: None}),)), Choice(event("fire_elsewhere"), then=elsewhere)]
    return Question(event("what_is_on_spot", spot=spot), tuple(choices))


def _is_he_on(state: State, space: int) -> Question:
    # On the roof he has the cat. On the truck it would win the game, so there he must have had it already.
    possible = {CAT_SPACE: [True], TRUCK: [state.has_cat]}.get(space, [state.has_cat, not state.has_cat])
    choices = (
        Choice(event("he_is_there", has_cat=has_cat), (AsItLies(state.fires, space, has_cat),))
        for has_cat in possible
        if (space, has_cat) != (state.space, state.has_cat)
    )
    return Question(event("is_he_there", space=space), tuple(choices))
