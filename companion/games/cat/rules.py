"""The rules of Save the cat."""

from dataclasses import dataclass, replace
from typing import Literal

from companion.engine.rules import Action, Event, Outcome, Refusal, Roll, Setup, event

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

    def fire_on(self, spot: int) -> Size | None:
        return self.fires[spot - 1]

    def burns(self, floor: int) -> bool:
        return any(fire and on == floor for fire, on in zip(self.fires, self.spot_floors, strict=True))

    def fires_in_pile(self, size: Size) -> int:
        return FIRES[size] - self.fires.count(size)

    @property
    def burning(self) -> int:
        return len(SPOTS) - self.fires.count(None)

    @property
    def buckets_in_pile(self) -> int:
        return BUCKETS - sum(self.buckets)


@dataclass(frozen=True)
class SetUp(Action):
    """The spots of the first three fires."""

    large: int
    small: tuple[int, ...]


@dataclass(frozen=True)
class PutOut(Action):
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


ACTIONS = (SetUp, PutOut, TakeBucket, ChooseStep, Move, PlaceFire)


def start(setup: Setup) -> Outcome[State]:
    floors = (0, *setup.taught["space_floors"]), tuple(setup.taught["spot_floors"])
    return Outcome(State(*floors, (0,) * setup.players, CAREFUL_DESCENT in setup.house_rules))


def is_over(state: State) -> bool:
    return state.phase == "over"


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
        case "setting-up", SetUp(large, small):
            return _set_up(state, large, small)
        case _, PutOut(spot):
            return _put_out(state, spot)
        case "rolling", Roll(face) if face in FACES:
            rolled = _roll(state, face)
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
    turn = (state.turn + 1) % len(state.buckets)
    return Outcome(replace(state, turn=turn, phase="rolling", used_water=False, steps=0, due=()), events)


def _set_up(state: State, large: int, small: tuple[int, ...]) -> Outcome[State]:
    if len(small) != 2 or len({large, *small} & set(SPOTS)) != 3:
        raise Refusal("wrong_first_fires")
    state = _with_fire(state, large, "large")
    for spot in small:
        state = _with_fire(state, spot, "small")
    return Outcome(replace(state, phase="rolling"), (event("house_ready"),))


def _put_out(state: State, spot: int) -> Outcome[State]:
    _refuse(why_not_put_out(state, spot))
    used = BUCKETS_NEEDED[state.fire_on(spot) or "small"]
    state = replace(_with_buckets(_with_fire(state, spot, None), -used), used_water=True)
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
        everyone = list(range(len(state.buckets)))
        return Outcome(replace(state, phase="over", steps=0), (event("game_over", winners=everyone, reason="cat"),))
    if to == CAT_SPACE:
        return _next_turn(replace(state, has_cat=True), event("cat_picked_up"))
    return _next_turn(state, event("moved", space=to))


def _place(state: State, spot: int, size: Size) -> Outcome[State]:
    if spot not in SPOTS or state.fire_on(spot):
        raise Refusal("spot_not_free")
    if size != state.due[0]:
        raise Refusal("wrong_fire", spot=spot, size=state.due[0])
    state = replace(_with_fire(state, spot, size), due=state.due[1:])
    events = [event("fire_placed", spot=spot, size=size)]
    if state.burning == len(SPOTS):
        return Outcome(replace(state, phase="over", due=()), (*events, event("game_over", winners=[], reason="fires")))
    if state.burning in WARN_AT_FIRES:
        events.append(event("many_fires", count=state.burning))
    return Outcome(state, tuple(events)) if state.due else _next_turn(state, *events)
