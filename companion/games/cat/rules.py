"""The rules of Save the cat."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

from companion.engine.rules import (
    Action,
    Event,
    GiveTurn,
    Join,
    Outcome,
    Refusal,
    Relearn,
    Roll,
    Seating,
    Setup,
    SitOut,
    event,
)

Size = Literal["small", "large"]
Phase = Literal["setting-up", "rolling", "choosing", "moving", "placing", "over"]

PLAYERS = range(2, 7)
TRUCK, CAT_SPACE = 0, 12
GROUND_FLOOR, ROOF = 1, 5
SPOTS = range(1, 10)
FIRES: dict[Size, int] = {"small": 5, "large": 4}
BUCKETS = 12
BUCKETS_NEEDED: dict[Size, int] = {"small": 1, "large": 2}
WARN_AT_FIRES = (7, 8)
FACES = ("move-or-bucket", "move-2", "move-3", "small-fire", "large-fire", "two-buckets")
STEPS = {"move-or-bucket": 1, "move-2": 2, "move-3": 3}
CAREFUL_DESCENT = "careful-descent"  # the house rule: on the way down, every burning floor blocks


@dataclass(frozen=True)
class State:
    space_floors: tuple[int, ...]  # from the truck, which is on no floor
    spot_floors: tuple[int, ...]
    buckets: tuple[int, ...]  # each player's
    careful_descent: bool = False
    fires: tuple[Size | None, ...] = (None,) * len(SPOTS)
    space: int = TRUCK
    has_cat: bool = False
    turn: int = 0
    phase: Phase = "setting-up"
    used_water: bool = False  # in this turn
    steps: int = 0  # rolled, and not yet walked
    due: tuple[Size, ...] = ()  # rolled, and not yet placed
    movable: tuple[int, ...] = ()  # the spots of the fires just placed, until the next turn begins
    away: frozenset[int] = frozenset()

    def fire_on(self, spot: int) -> Size | None:
        return self.fires[spot - 1]

    def burns(self, floor: int) -> bool:
        return any(fire and on == floor for fire, on in zip(self.fires, self.spot_floors, strict=True))

    def fires_in_pile(self, size: Size) -> int:
        return max(0, FIRES[size] - self.fires.count(size))

    @property
    def burning(self) -> int:
        return len(SPOTS) - self.fires.count(None)

    @property
    def buckets_in_pile(self) -> int:
        return max(0, BUCKETS - sum(self.buckets))


@dataclass(frozen=True)
class SetUp(Action):
    """The spots of the first three fires."""

    large: int
    small: tuple[int, ...]


@dataclass(frozen=True)
class PutOut(Action):
    spot: int


@dataclass(frozen=True)
class PutOutAnyway(Action):
    """With buckets that the referee did not see them get."""

    spot: int


@dataclass(frozen=True)
class TakeBucket(Action):
    """Rather than a step."""


@dataclass(frozen=True)
class ChooseStep(Action):
    """Rather than a bucket. The figure has still to be moved."""


@dataclass(frozen=True)
class Move(Action):
    to: int


@dataclass(frozen=True)
class PlaceFire(Action):
    spot: int
    size: Size


@dataclass(frozen=True)
class MoveFire(Action):
    """The players think again about a fire that they have just placed."""

    spot: int
    to: int


@dataclass(frozen=True)
class AsItLies(Action):
    """The family says that the house is right as it is, legal or not."""

    fires: tuple[Size | None, ...]
    space: int
    has_cat: bool


ACTIONS = (SetUp, PutOut, TakeBucket, ChooseStep, Move, PlaceFire, MoveFire, AsItLies, PutOutAnyway)


def start(setup: Setup) -> Outcome[State]:
    floors = (0, *setup.taught["space_floors"]), tuple(setup.taught["spot_floors"])
    return Outcome(State(*floors, (0,) * setup.players, CAREFUL_DESCENT in setup.house_rules))


def is_over(state: State) -> bool:
    return state.phase == "over"


def seating(state: State) -> Seating:
    return Seating(len(state.buckets), state.away, state.turn)


def legal_actions(state: State) -> Iterator[Action]:
    free = [spot for spot in SPOTS if not state.fire_on(spot)]
    yield from (MoveFire(spot, to) for spot in state.movable for to in free)
    match state.phase:
        case "setting-up":
            yield from (
                SetUp(large, small) for large in SPOTS for small in combinations(SPOTS, 2) if large not in small
            )
        case "rolling":
            yield from map(PutOut, within_reach(state))
            yield from map(Roll, FACES)
        case "choosing" | "moving":
            yield Move(destination(state, state.steps))
            yield from (TakeBucket(), ChooseStep()) if state.phase == "choosing" else ()
        case "placing":
            yield from (PlaceFire(spot, state.due[0]) for spot in free)


def is_blocked(state: State, space: int) -> bool:
    """Whether a fire keeps the firefighter from stepping on from that space."""
    floor = state.space_floors[space]
    if not state.has_cat:
        return state.space_floors[space + 1] > floor and state.burns(floor)
    if space == TRUCK + 1:
        return state.burns(GROUND_FLOOR)
    return state.careful_descent and state.space_floors[space - 1] < floor and state.burns(floor)


def destination(state: State, steps: int) -> int:
    """As far as the steps reach and the fires let him."""
    space, way, goal = (state.space, -1, TRUCK) if state.has_cat else (state.space, 1, CAT_SPACE)
    while steps and space != goal and not is_blocked(state, space):
        space, steps = space + way, steps - 1
    return space


def why_not_put_out(state: State, spot: int) -> Event | None:
    size = state.fire_on(spot) if spot in SPOTS else None
    if size is None:
        return event("no_fire_there")
    if state.phase != "rolling":
        return event("water_after_roll", spot=spot)
    if state.used_water:
        return event("one_fire_a_turn", spot=spot)
    if state.spot_floors[spot - 1] != state.space_floors[state.space]:
        return event("fire_on_other_floor", spot=spot)
    if state.buckets[state.turn] < BUCKETS_NEEDED[size]:
        return event("too_few_buckets", spot=spot, seat=state.turn)
    return None


def within_reach(state: State) -> list[int]:
    """The spots whose fires may be put out now."""
    return [spot for spot in SPOTS if why_not_put_out(state, spot) is None]


def why_not_move(state: State, to: int) -> Event | None:
    """Also where no move is due, for a figure that has left its space."""
    right = destination(state, state.steps)
    if to == right and state.steps:
        return None
    beyond = to < right if state.has_cat else to > right
    if beyond and is_blocked(state, right):
        return event("floor_still_burning", space=right)
    return event("wrong_steps" if state.steps else "no_step_due", space=right)


def apply(state: State, action: Action) -> Outcome[State]:
    match state.phase, action:
        case "over", _:
            raise Refusal("game_is_over")
        case _, GiveTurn() | SitOut() | Join():
            return _reseat(state, action)
        case _, Relearn(taught):
            taught_anew = start(Setup(len(state.buckets), taught)).state
            return Outcome(replace(state, space_floors=taught_anew.space_floors, spot_floors=taught_anew.spot_floors))
        case _, AsItLies(fires, space) if len(fires) == len(SPOTS) and TRUCK <= space <= CAT_SPACE:
            return _as_it_lies(state, action)
        case _, MoveFire(spot, to) if spot in state.movable:
            return _move_fire(state, spot, to)
        case "setting-up", SetUp(large, small):
            return _set_up(state, large, small)
        case _, PutOut(spot):
            return _put_out(state, spot)
        case "rolling", PutOutAnyway(spot) if spot in SPOTS:
            lacking = BUCKETS_NEEDED[state.fire_on(spot) or "small"] - state.buckets[state.turn]
            return _put_out(_with_buckets(state, max(0, lacking)), spot)
        case "rolling", Roll(face) if face in FACES:
            rolled = _roll(replace(state, movable=()), face)
            return Outcome(rolled.state, (event("rolled", seat=state.turn, face=face), *rolled.events))
        case "choosing", TakeBucket():
            return _take_buckets(state, 1)
        case "choosing", ChooseStep():
            return Outcome(replace(state, phase="moving"))
        case "choosing" | "moving", Move(to):
            return _move(state, to)
        case "placing", PlaceFire(spot, size):
            return _place(state, spot, size)
    raise Refusal("not_now")


def _refuse(reason: Event | None) -> None:
    if reason:
        raise Refusal(reason.name, **reason.facts)


def _with_fire(state: State, spot: int, size: Size | None) -> State:
    return replace(state, fires=tuple(size if at == spot else state.fire_on(at) for at in SPOTS))


def _with_buckets(state: State, more: int) -> State:
    return replace(state, buckets=tuple(n + more * (seat == state.turn) for seat, n in enumerate(state.buckets)))


def _next_turn(state: State, *events: Event) -> Outcome[State]:
    turn = seating(state).next
    return Outcome(replace(state, turn=turn, phase="rolling", used_water=False, steps=0, due=()), events)


def _set_up(state: State, large: int, small: tuple[int, ...]) -> Outcome[State]:
    if len(small) != 2 or len({large, *small} & set(SPOTS)) != 3:
        raise Refusal("wrong_first_fires")
    state = _with_fire(state, large, "large")
    for spot in small:
        state = _with_fire(state, spot, "small")
    return Outcome(replace(state, phase="rolling", movable=(large, *small)), (event("house_ready"),))


def _put_out(state: State, spot: int) -> Outcome[State]:
    _refuse(why_not_put_out(state, spot))
    used = BUCKETS_NEEDED[state.fire_on(spot) or "small"]
    state = replace(_with_buckets(_with_fire(state, spot, None), -used), used_water=True, movable=())
    return Outcome(state, (event("fire_out", seat=state.turn, spot=spot, count=used),))


def _roll(state: State, face: str) -> Outcome[State]:
    if face == "two-buckets":
        return _take_buckets(state, 2)
    if face not in STEPS:
        return _kindle(state, "small" if face == "small-fire" else "large")
    if destination(state, STEPS[face]) != state.space:
        return Outcome(replace(state, phase="choosing" if face == "move-or-bucket" else "moving", steps=STEPS[face]))
    if face != "move-or-bucket":
        return _next_turn(state, event("held_up"))
    taken = _take_buckets(state, 1)
    return Outcome(taken.state, (event("held_up"), *taken.events))


def _take_buckets(state: State, wanted: int) -> Outcome[State]:
    count = min(wanted, state.buckets_in_pile)
    return _next_turn(_with_buckets(state, count), event("buckets_taken", seat=state.turn, count=count))


def _kindle(state: State, size: Size) -> Outcome[State]:
    if state.fires_in_pile(size):
        return Outcome(replace(state, phase="placing", due=(size,)))
    substitute: tuple[Size, ...] = ("large",) if size == "small" else ("small", "small")
    return Outcome(replace(state, phase="placing", due=substitute), (event("no_such_fire_left", size=size),))


def _move(state: State, to: int) -> Outcome[State]:
    _refuse(why_not_move(state, to))
    state = replace(state, space=to)
    if to == TRUCK:
        return _won(state)
    if to == CAT_SPACE:
        return _next_turn(replace(state, has_cat=True), event("cat_picked_up"))
    return _next_turn(state, event("moved", space=to))


def _place(state: State, spot: int, size: Size) -> Outcome[State]:
    if spot not in SPOTS or state.fire_on(spot):
        raise Refusal("spot_not_free")
    if size != state.due[0]:
        raise Refusal("wrong_fire", spot=spot, size=state.due[0])
    state = replace(_with_fire(state, spot, size), due=state.due[1:], movable=(*state.movable, spot))
    events = [event("fire_placed", spot=spot, size=size)]
    if state.burning == len(SPOTS):
        return _lost(state, *events)
    if state.burning in WARN_AT_FIRES:
        events.append(event("many_fires", count=state.burning))
    return Outcome(state, tuple(events)) if state.due else _next_turn(state, *events)


def _won(state: State) -> Outcome[State]:
    won = event("game_over", winners=sorted(seating(state).playing), reason="cat")
    return Outcome(replace(state, phase="over", steps=0, movable=()), (won,))


def _lost(state: State, *events: Event) -> Outcome[State]:
    over = replace(state, phase="over", due=(), movable=())
    return Outcome(over, (*events, event("game_over", winners=[], reason="fires")))


def _move_fire(state: State, spot: int, to: int) -> Outcome[State]:
    if to not in SPOTS or state.fire_on(to):
        raise Refusal("spot_not_free")
    moved = _with_fire(_with_fire(state, spot, None), to, state.fire_on(spot))
    movable = tuple(to if at == spot else at for at in state.movable)
    return Outcome(replace(moved, movable=movable), (event("fire_moved", spot=to),))


def _reseat(state: State, action: GiveTurn | SitOut | Join) -> Outcome[State]:
    """Whoever sits out gives their buckets back. A roll that is not played yet goes with the turn."""
    seats, told = seating(state).after(action, PLAYERS)
    held = (*state.buckets, 0)[: seats.seats]
    buckets = tuple(0 if seat in seats.away else count for seat, count in enumerate(held))
    used_water = state.used_water and seats.turn == state.turn
    return Outcome(
        replace(state, buckets=buckets, away=seats.away, turn=seats.turn or 0, used_water=used_water), (told,)
    )


def _as_it_lies(state: State, house: AsItLies) -> Outcome[State]:
    """What was due counts as done if the house shows anything like it, and a missing fire as put out."""
    gone = [spot for spot in SPOTS if state.fire_on(spot) and not house.fires[spot - 1]]
    new = [spot for spot in SPOTS if house.fires[spot - 1] and not state.fire_on(spot)]
    walked, placed = house.space != state.space, len(new) - len(gone)
    if state.phase == "rolling" and placed < 0:
        needed = sum(BUCKETS_NEEDED[state.fire_on(spot) or "small"] for spot in gone)
        state = replace(_with_buckets(state, -min(needed, state.buckets[state.turn])), used_water=True)
    has_cat = house.has_cat or house.space == CAT_SPACE
    events = [event("cat_picked_up")] if has_cat and not state.has_cat else []
    movable = tuple(new) if new or gone or walked else state.movable
    state = replace(state, fires=house.fires, space=house.space, has_cat=has_cat, movable=movable)
    if state.burning == len(SPOTS):
        return _lost(state)
    if has_cat and house.space == TRUCK:
        return _won(state)
    if state.phase == "setting-up":
        return Outcome(replace(state, phase="rolling"), (event("house_ready"),))
    state = replace(state, due=state.due[max(placed, bool(new)) :])
    if state.steps and (walked or destination(state, state.steps) == state.space):
        return _next_turn(state, *events)
    return _next_turn(state, *events) if state.phase == "placing" and not state.due else Outcome(state, tuple(events))
