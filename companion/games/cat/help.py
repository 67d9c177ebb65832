"""Why the firefighter cannot climb, who has the water, and a good move."""

from collections.abc import Sequence

from companion.engine.game import Help
from companion.engine.rules import Action, Event, event
from companion.games.cat import rules
from companion.games.cat.reading import HouseReading
from companion.games.cat.rules import BUCKETS_NEEDED, GROUND_FLOOR, SPOTS, TRUCK, Move, PlaceFire, PutOut, SetUp, State


def reason(state: State, reading: HouseReading | None, seat: int | None) -> Event | None:
    match state.phase:
        case "rolling" if rules.is_blocked(state, state.space):
            return _in_the_way(state)
        case "rolling":
            return event("you_have_water" if rules.within_reach(state) else "the_die_decides")
        case "choosing":
            return event("step_or_water")
        case "moving":
            return event("count_the_steps", steps=abs(rules.destination(state, state.steps) - state.space))
        case "placing" | "setting-up":
            return event("talk_it_over")
    return None


def _in_the_way(state: State) -> Event:
    """The fire that is easiest to put out, and the next player who can."""
    floor = state.space_floors[state.space]
    fires = {spot: size for spot in SPOTS if (size := state.fire_on(spot)) and state.spot_floors[spot - 1] == floor}
    spot = min(fires, key=lambda spot: BUCKETS_NEEDED[fires[spot]])
    able = (seat for seat in rules.seating(state).playing if state.buckets[seat] >= BUCKETS_NEEDED[fires[spot]])
    return event("fire_in_the_way", spot=spot, has_water=next(able, None))


def best(state: State, actions: Sequence[Action]) -> Action:
    def harm(action: Action) -> tuple[int, int]:
        match action:
            case PutOut(spot):
                return 0, BUCKETS_NEEDED[state.fire_on(spot) or "small"]
            case PlaceFire(spot):
                return 1, _harm_of_a_fire(state, spot)
            case SetUp(large, small):
                return 1, sum(_harm_of_a_fire(state, spot) for spot in (large, large, *small))
        return 1 + isinstance(action, rules.MoveFire) * 2, 0

    return min(actions, key=harm)


def _harm_of_a_fire(state: State, spot: int) -> int:
    """None on a floor that he has left for good; and the later he gets to it, the less."""
    floor, own = state.spot_floors[spot - 1], state.space_floors[state.space]
    if floor == GROUND_FLOOR:
        return rules.ROOF + 1
    is_behind = floor > own if state.has_cat and state.careful_descent else state.has_cat or floor < own
    return 0 if is_behind else rules.ROOF + 1 - floor


def telling(state: State, action: Action) -> Event | None:
    match action:
        case PutOut(spot):
            return event("take_this_fire", spot=spot)
        case PlaceFire(spot, size):
            return event("fire_could_go", spot=spot, size=size)
        case SetUp(large, small):
            return event("fires_could_go", spot=large, small=list(small))
        case Move(to):
            return event("go_to", space=to)
    return None


def preparation(state: State, reading: HouseReading | None) -> list[Event]:
    is_laid_out = state.phase == "rolling" and state.space == TRUCK and len(state.movable) == state.burning == 3
    return [event("who_starts")] if is_laid_out else []


HELP = Help[State, HouseReading](reason, best, telling, preparation, setback="held_up")
