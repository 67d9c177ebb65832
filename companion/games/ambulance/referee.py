"""Compares the table with the game, a step at a time: which move was made, or what went wrong."""

from collections.abc import Sequence

from companion.engine.answers import what_was_rolled
from companion.engine.rules import Action, Roll, event
from companion.engine.rulings import Choice, Fault, Moves, Question, Remark, Ruling, Unsure, View
from companion.games.ambulance import questions
from companion.games.ambulance.deck import STREETS
from companion.games.ambulance.reading import Joint, Outline, Streets
from companion.games.ambulance.rules import (
    FACES,
    STEPS,
    Call,
    Clear,
    Drive,
    Lay,
    LayAnyway,
    Miss,
    State,
    TurnBack,
    TurnBackAnyway,
    TurnUp,
)
from companion.games.ambulance.seen import Seen, moved, seen


class AmbulanceReferee:
    def __init__(self) -> None:
        self._cards = len(STREETS)  # in view when all was well; some of the row may lie out of the picture
        self._row: tuple[State, tuple[Outline, ...]] | None = None  # as it lay when that turn began
        self._parked: tuple[str, ...] = ()  # the road at whose end the ambulance has been seen
        # Readings that the family has overruled. Each is passed over for as long as it stays the same.
        self._misread_cards: frozenset[str] = frozenset()
        self._misread_gone: tuple[str, ...] = ()
        self._misread_stop: int | None = None

    def judge(self, state: State, view: View[Streets]) -> Ruling | None:
        reading = view.reading
        if state.phase == "over":
            return None
        if state.phase == "rolling" and view.roll:
            return Moves((Roll(view.roll),))
        if reading.grey or not (reading.cards or reading.backs):
            return Unsure(event("cannot_see_colours" if reading.grey else "cannot_see_cards"))
        table = self._seen(state, reading)
        match state.phase:
            case "calling":
                self._cards = min(table.cards, len(STREETS))
                return _call(table)
            case "rolling" | "driving" | "blocked":
                return self._ride(state, table, view.roll)
            case "clearing":
                return self._clear(state, table, reading)
            case "giving":
                return questions.prompt(state) if table.up else None
        if table.unclear:
            return Unsure(event("cannot_see_card"))
        if table.gone and table.gone != self._misread_gone and table.cards >= len(STREETS):
            return Fault(event("road_card_gone", card=table.gone[0]))
        return self._turn_up(state, table, reading) if state.phase == "turning" else self._settle(state, table, reading)

    def agrees(self, state: State, reading: Streets) -> bool:
        table, self._row = self._seen(state, reading), (state, reading.backs)
        if not table.end_in_view or table.unclear:
            return False
        if state.phase == "calling":
            return not table.emergencies and not table.up
        if state.ambulance:
            return table.ambulance == state.ambulance
        return table.up == {state.turned} - {None} and not table.gone and not table.joint

    def believe(self, state: State, reading: Streets) -> None:
        table = seen(state, reading)
        self._misread_cards, self._misread_gone = table.up - {state.turned}, table.gone
        self._misread_stop = None if table.ambulance == state.ambulance else table.ambulance

    def _seen(self, state: State, reading: Streets) -> Seen:
        self._misread_cards &= {card.name for card in reading.cards} - set(state.road)
        table = seen(state, reading, self._misread_cards)
        if table.ambulance not in (None, self._misread_stop):
            self._misread_stop = None
        return table

    def _turn_up(self, state: State, table: Seen, reading: Streets) -> Ruling | None:
        if self._row is None or self._row[0] != state or moved(self._row[1], reading.backs) > 1:
            self._row = state, reading.backs
        # One card has shifted by itself: it may have been turned up and back between two looks.
        missed = moved(self._row[1], reading.backs) == 1 and not all(map(state.fits, state.row))
        joint = table.joint
        actions: tuple[Action, ...]
        if joint and joint.close and not joint.flaw:
            actions = TurnUp(joint.card.name), Lay()
        elif len(table.up) > 1:
            return Fault(event("one_card_at_a_time"))
        elif table.up:
            actions = (TurnUp(min(table.up)),)
        elif missed:
            choices = Choice(event("yes"), (Miss(),)), Choice(event("no"))
            return Question(event("did_you_miss", seat=state.turn), choices)
        else:
            self._cards = min(table.cards, len(STREETS))
            return None
        if not missed:
            return Moves(actions)
        ways = ((state.turn, actions), ((state.turn + 1) % len(state.players), (Miss(), *actions)))
        return Question(event("who_turned_it_up"), tuple(Choice(event("player", seat=s), way) for s, way in ways))

    def _settle(self, state: State, table: Seen, reading: Streets) -> Ruling | None:
        """The card that was turned up is laid, or turned back."""
        fits, joint = state.phase == "laying", table.joint
        if state.turned not in table.up:
            if table.cards < self._cards:
                return Unsure(event("cannot_see_card"))
            return Fault(event("must_be_laid"), (TurnBackAnyway(),)) if fits else Moves((TurnBack(),))
        if joint and joint.card.name == state.turned:
            if not joint.close:
                return Remark(event("push_together")) if fits else None
            if not joint.flaw:
                return Moves((Lay(),))
            return Fault(event(joint.flaw, colour=state.open_end, fits=fits), (_as_it_lies(state, joint, reading),))
        if len(table.up) > 1:
            return Fault(event("one_card_at_a_time"))
        return Unsure(event("cannot_see_road_end")) if fits and not table.end_in_view else None

    def _ride(self, state: State, table: Seen, roll: str | None) -> Ruling | None:
        at = table.ambulance
        if at == len(state.road):
            self._parked = state.road
        # It waits at the hospital until somebody remembers to bring it to the house.
        waiting = at == 0 and state.ambulance == len(state.road) and self._parked != state.road
        if state.phase == "driving":
            if at is None:
                return Unsure(event("cannot_see_ambulance"))
            if at == state.destination:
                return Moves((Drive(at),))
            if at in (state.ambulance, self._misread_stop):
                return Remark(questions.prompt(state).event) if roll else None
            return Fault(questions.drive_to("wrong_steps", state, state.destination), (Drive(state.destination),))
        if roll:  # at a car, and the table cannot show who rolled on
            return questions.prompt(state)
        if at is None or waiting or at in (state.ambulance, self._misread_stop):
            return None
        too_soon = questions.drive_to("no_step_due", state, state.ambulance)
        likely = {Roll(face): (Roll(face), Drive(at)) for face, n in STEPS.items() if max(0, state.ambulance - n) == at}
        if state.phase == "rolling" and likely:
            return what_was_rolled(state.turn, FACES, likely, too_soon)
        return Fault(too_soon)

    def _clear(self, state: State, table: Seen, reading: Streets) -> Ruling | None:
        self._parked = ()
        left = [card for card in state.road if card not in table.gone]
        if not left:
            enough = table.cards >= self._cards and not table.unclear
            return Moves((Clear(),)) if enough else Unsure(event("cannot_count_cards"))
        if state.emergency or not table.emergencies or not table.gone:
            return None
        # The next round has begun, and a card of the old road is face up: still, or again?
        again = not reading.road or reading.road[0].card.name != state.road[0]
        return Moves((Clear(),)) if again and len(left) == 1 else Unsure(event("cannot_tell_new_road"))


def settled(state: State, reading: Streets, actions: Sequence[Action]) -> str | None:
    """The card that the family names, while one like it was unclear and it is not seen elsewhere."""
    match actions:
        case [TurnUp(name)]:
            cards = reading.cards
        case [Call(name)]:
            cards = reading.emergencies
        case _:
            return None
    likely = [card for card in cards if name in (card.name, *card.maybe)]
    return name if len(likely) == 1 and likely[0].maybe else None


def _call(table: Seen) -> Ruling | None:
    if any(card.maybe for card in table.emergencies) or (table.up and not table.emergencies):
        return Unsure(event("cannot_see_emergency"))
    if len(table.emergencies) > 1:
        choices = (
            Choice(event("card", card=house), (Call(house),)) for house in sorted(c.name for c in table.emergencies)
        )
        return Question(event("which_emergency"), tuple(choices))
    return Moves((Call(table.emergencies[0].name),)) if table.emergencies else None


def _as_it_lies(state: State, joint: Joint, reading: Streets) -> LayAnyway:
    far = [colour for side, colour in reading.ends[joint.card.name].items() if side != joint.side]
    return LayAnyway(min(far, key=lambda colour: colour == state.open_end))
