"""What the family is told to do next, and what they can enter by the buttons or by a tap on the drawing."""

from collections.abc import Iterator, Sequence

from companion.engine.answers import Path
from companion.engine.game import Correction
from companion.engine.rules import Action, Event, event
from companion.engine.rulings import Choice, Question
from companion.games.ambulance import rules
from companion.games.ambulance.deck import HOSPITAL
from companion.games.ambulance.rules import (
    RIDING,
    AsItLies,
    Call,
    CountPatient,
    DeadEnd,
    Drive,
    GiveRepair,
    Lay,
    Miss,
    PassDie,
    State,
    TurnBack,
    TurnUp,
    UseLight,
    far_end,
)

ROAD_END, EMERGENCY, TURNED = "road-end", "emergency", "turned"
BUILDING = ("turning", "laying", "returning", "giving")


def prompt(state: State) -> Question:
    match state.phase:
        case "calling":
            return Question(event("turn_up_emergency", seat=state.turn))
        case "turning":
            return Question(event("turn_up_card", seat=state.turn))
        case "laying":
            return Question(event("join_card", colour=state.open_end))
        case "returning":
            return Question(event("turn_card_back"))
        case "giving":
            others = (Choice(event("player", seat=s), (GiveRepair(s),)) for s in rules.may_be_given_repair(state))
            nobody = Choice(event("nobody"), (GiveRepair(None),))
            return Question(event("whose_light", seat=state.turn), (*others, nobody))
        case "rolling":
            return Question(event("roll_the_die", seat=state.turn))
        case "driving":
            return Question(drive_to("drive_to", state, state.destination))
        case "blocked":
            choices = Choice(event("use_light"), (UseLight(),)), Choice(event("pass_die"), (PassDie(),))
            return Question(event("light_or_pass", seat=state.turn), choices)
        case "clearing":
            return Question(event("clear_road"))
    return Question(event("game_is_over"))


def paths(state: State, action: Action) -> Iterator[Path]:
    asking, which_card = prompt(state), "which_card" if state.knows_colours else "which_card_fitted"
    match action:
        case Call(house):
            yield _to_card("which_emergency", house)
        case CountPatient(seat):
            yield [
                (event("which_emergency"), event("patient_missing")),
                (event("who_delivered"), event("player", seat=seat)),
            ]
        # Every card is on offer, fitting or not: the choices must give no hint at what lies face down.
        case TurnUp(card):
            yield _to_card(which_card, card)
        case Miss():
            yield [(event(which_card), event("it_did_not_fit"))]
        case DeadEnd():
            yield [(event(which_card), event("none_fits"))]
        case _:
            yield [(asking.event, next((c.label for c in asking.choices if c.actions == (action,)), event("done")))]


def uncounted_patients(state: State) -> list[CountPatient]:
    return [CountPatient(seat) for seat in rules.seating(state).playing if state.phase == "calling"]


def drive_to(name: str, state: State, stop: int) -> Event:
    return event(name, to=stop, card=state.stops[stop])


def _to_card(question: str, card: str) -> Path:
    """The colour first, so that no card is more than a few presses away."""
    return [(event(question), event("kind", kind=card.split("-")[0])), (event(question), event("card", card=card))]


def put_back(later: State, earlier: State) -> Sequence[Event]:
    events = []
    if later.emergency != earlier.emergency and earlier.phase == "calling":
        events.append(event("emergency_back"))
    events += [event("card_face_down", card=card) for card in earlier.row if card not in later.row]
    events += [event("card_onto_road", card=card) for card in earlier.road if card not in later.road]
    if earlier.turned and earlier.turned != later.turned:
        events.append(event("card_face_up", card=earlier.turned))
    if later.ambulance != earlier.ambulance:
        events.append(drive_to("drive_to", earlier, earlier.ambulance))
    for seat, (now, then) in enumerate(zip(later.players, earlier.players, strict=False)):  # one may have joined
        if now.lights != then.lights:
            events.append(event("lights_back", seat=seat, count=then.lights))
        if now.delivered != then.delivered:
            events.append(event("patient_back", seat=seat))
    return events


def stop_place(stop: int) -> str:
    return f"stop-{stop}"


def place_of(choice: Choice) -> str | None:
    match choice.actions:
        case [Drive(to)]:
            return stop_place(to)
        case [Lay()]:
            return ROAD_END
        case [TurnBack()]:
            return TURNED
    return None


def correction(state: State, place: str) -> Correction | None:
    stop = next((stop for stop in range(len(state.stops)) if stop_place(stop) == place), None)
    if state.phase in RIDING and stop is not None and stop != state.ambulance:
        there = Choice(
            event("ambulance_is_there", card=state.stops[stop]), (AsItLies(state.road, state.open_end, ambulance=stop),)
        )
        return Correction(Question(event("is_ambulance_there"), (there,)))
    if stop and state.emergency and state.phase not in RIDING:  # also at a dead end, which a wrong card may have made
        road = state.road[: stop - 1]
        ends = Choice(event("road_ends_before", card=state.stops[stop]), (AsItLies(road, end_of(state, road)),))
        return Correction(Question(event("is_card_on_road"), (ends,)))
    if state.phase not in BUILDING:
        return None
    if place == ROAD_END:
        cards = (*filter(None, [state.turned]), *state.row)
        return Correction(Question(event("which_card_joins"), tuple(_joined(state, card) for card in cards)))
    if place == TURNED and state.turned:
        turned = (Choice(event("card", card=card), (AsItLies(state.road, state.open_end, card),)) for card in state.row)
        return Correction(Question(event("which_card"), tuple(turned)))
    if place == EMERGENCY:
        houses = (Choice(event("card", card=house), (Call(house),)) for house in state.pile if house != state.emergency)
        return Correction(Question(event("which_emergency"), tuple(houses)), amends=Call)
    return None


def end_of(state: State, road: tuple[str, ...]) -> str:
    """The colour that such a road ends in."""
    colour = state.colours[HOSPITAL][0]
    for card in road:
        colour = far_end(state.colours[card], colour)
    return colour


def _joined(state: State, card: str) -> Choice:
    """Where the card does not fit, only the family knows which way round it lies."""
    label, road, ends = event("card", card=card), (*state.road, card), state.colours[card]
    if state.fits(card) or len(set(ends)) == 1:
        return Choice(label, (AsItLies(road, far_end(ends, state.open_end)),))
    colours = (Choice(event("kind", kind=colour), (AsItLies(road, colour),)) for colour in ends)
    return Choice(label, then=Question(event("which_end"), tuple(colours)))
