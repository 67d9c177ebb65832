"""Which colour the road needs, and how to lay the game out. Nothing here looks at a card that is face down."""

from collections.abc import Sequence

from companion.engine.game import Help
from companion.engine.rules import Action, Event, event
from companion.games.ambulance.deck import HOSPITAL
from companion.games.ambulance.reading import Streets
from companion.games.ambulance.rules import DeadEnd, Miss, State

ROW_SLACK = 2  # cards of the row that may lie out of the picture


def reason(state: State, reading: Streets | None, seat: int | None) -> Event | None:
    match state.phase:
        case "turning" | "laying" | "returning" if state.knows_colours:
            return event("road_needs", colour=state.open_end)
        case "calling":
            return event("somebody_needs_us")
        case "giving":
            return event("billboard_repairs")
        case "rolling":
            return event("back_to_hospital")
        case "driving":
            return event("count_the_steps", steps=state.ambulance - state.destination)
        case "blocked":
            return event("cars_in_the_way")
    return None


def best(state: State, actions: Sequence[Action]) -> Action:
    return next(action for action in actions if not isinstance(action, Miss | DeadEnd))


def preparation(state: State, reading: Streets | None) -> list[Event]:
    if state.phase != "calling" or state.pile != state.emergencies or any(one.delivered for one in state.players):
        return []
    if reading is None:
        return [event("set_up_streets"), event("who_starts")]
    is_ready = reading.card(HOSPITAL) and len(reading.backs) >= len(state.streets) - ROW_SLACK
    return [event("who_starts" if is_ready else "set_up_streets")]


HELP = Help[State, Streets](reason, best, preparation=preparation)
