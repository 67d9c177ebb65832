"""What a tap on the drawn road means."""

from companion.engine.game import Correction
from companion.engine.rules import event
from companion.engine.rulings import Choice, Question
from companion.engine.saying import Phrases, Saying
from companion.games.ambulance.deck import HOSPITAL
from companion.games.ambulance.rules import RIDING, AsItLies, Call, Drive, Lay, State, TurnBack, far_end
from companion.words import _

ROAD_END, EMERGENCY, TURNED = "road-end", "emergency", "turned"
BUILDING = ("turning", "laying", "returning", "giving")

PHRASES: Phrases = {
    "is_ambulance_there": lambda e, name: Saying(_("Is the ambulance there?")),
    "ambulance_is_there": lambda e, name: Saying(_("Yes")),
    "is_card_on_road": lambda e, name: Saying(_("Is that card on the road?")),
    "road_ends_before": lambda e, name: Saying(_("No, the road ends before it")),
    "which_card_joins": lambda e, name: Saying(_("Which card lies at the end of the road?")),
    "which_end": lambda e, name: Saying(_("Which colour does the road end in?")),
}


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
