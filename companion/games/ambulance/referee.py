"""Compares the table with the game: which moves were made, or what went wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from companion.engine.answers import was_it_a_roll, what_was_rolled, which_player
from companion.engine.infer import Hypothesis, Inference
from companion.engine.rules import Action, GiveTurn, Roll, event
from companion.engine.rulings import Choice, Fault, Moves, Question, Remark, Ruling, SecondThrow, Unsure, View
from companion.games.ambulance import questions, rules
from companion.games.ambulance.deck import HOSPITAL, STREETS
from companion.games.ambulance.evidence import StreetEvidence
from companion.games.ambulance.reading import WORKING, Outline, Streets
from companion.games.ambulance.rules import (
    FACES,
    PATIENTS,
    RIDING,
    AsItLies,
    Call,
    Clear,
    Drive,
    FinishRound,
    LayAnyway,
    Miss,
    Picture,
    State,
    TurnBack,
    TurnBackAnyway,
    TurnUp,
)
from companion.games.ambulance.seen import TOUCHED_SIDES, Seen, far_colour, last_joint, moved, seen, whole_road

BUILDING = ("turning", "laying", "returning")
LONGEST_RIDE_ROLLS = len(STREETS) // 2 + 1


@dataclass(frozen=True)
class AmbulanceReferee:
    cards: int = len(STREETS)  # in view when all was well; some of the row may lie out of the picture
    row: tuple[Outline, ...] = ()  # as it lay when this turn began
    turn: tuple[int, int] | None = None  # which turn that is: the seat, and the length of the road
    parked: tuple[str, ...] = ()  # the road at whose end the ambulance has been seen
    call_in_view: bool = False  # the emergency card, before any lapse
    # The light cards in view when no light was at stake, and how many more of them worked than the game counted.
    light_cards: int = 0
    spare_lights: int = 0
    # Readings that the family has gone against. Each is passed over for as long as it stays the same.
    misread_cards: frozenset[str] = frozenset()
    misread_gone: tuple[str, ...] = ()
    misread_stop: int | None = None

    def noting(self, state: State, view: View[Streets]) -> "AmbulanceReferee":
        reading = view.reading
        if not (reading.cards or reading.backs):
            return self
        misread = self.misread_cards & ({card.name for card in reading.cards} - set(state.road))
        table, known = seen(state, reading, misread), replace(self, misread_cards=misread)
        known = replace(known, cards=min(self.cards, len(state.streets)))
        if table.ambulance not in (None, self.misread_stop):
            known = replace(known, misread_stop=None)
        if not view.lapse:
            known = replace(known, call_in_view=any(card.name == state.emergency for card in reading.emergencies))
        if state.phase not in RIDING:
            known = replace(known, parked=())
        elif table.ambulance:
            known = replace(known, parked=state.road)
        if state.phase in ("calling", "turning") and view.still and not (table.up or table.unclear or view.covered):
            known = replace(known, cards=min(table.cards, len(state.streets)))
        turn = (state.turn, len(state.road)) if state.phase == "turning" else None
        if turn != self.turn or len(reading.backs) > len(self.row) or moved(self.row, reading.backs) > 1 or view.lapse:
            # A card that is still under the hand that put it back will show up in a new place.
            known = replace(known, row=reading.backs, turn=turn if view.still else None)
        if state.phase not in ("blocked", "giving") and not any(throw.is_roll for throw in view.throws):
            known = replace(known, light_cards=len(reading.lights), spare_lights=_working(reading) - state.lights)
        return known

    def judge(self, state: State, view: View[Streets]) -> Ruling | None:
        reading = view.reading
        if state.phase == "over":
            return None
        if view.glimpse:
            return _glimpsed_miss(state, seen(state, reading, self.misread_cards))
        if reading.grey or not (reading.cards or reading.backs):
            rolls = [(count, throw) for count, throw in enumerate(view.throws, 1) if throw.is_roll]
            if state.phase == "rolling" and rolls:
                return Moves((Roll(rolls[0][1].face),), throws=rolls[0][0])
            return Unsure(event("cannot_see_colours" if reading.grey else "cannot_see_cards"))
        table = seen(state, reading, self.misread_cards)
        if state.phase == "calling":
            return _call(table)
        if ruling := self._another_road(state, view, table) or _turned_round(state, reading):
            return ruling
        if state.phase == "clearing":
            return self._clear(state, table, view)
        if state.phase in BUILDING and table.unclear:
            return Unsure(event("cannot_see_card"))
        all_in_view = table.cards >= len(state.streets)
        if state.phase in BUILDING and table.gone and table.gone != self.misread_gone and all_in_view:
            return Fault(event("road_card_gone", card=table.gone[0]))
        if moves := self._infer(state, view, table):
            return moves
        match state.phase:
            case "turning":
                return self._no_card_turned(state, table, reading)
            case "laying" | "returning":
                return self._settle(state, table)
            case "giving":
                return None
        return self._ride(state, view, table)

    def needed(self, state: State, reading: Streets) -> Sequence[Outline]:
        names = {"laying": (state.turned, state.stops[-1]), "returning": (state.turned,), "clearing": state.road}
        names["driving"] = state.stops[state.destination : state.ambulance + 1]
        return [card.outline for card in reading.cards if card.name in names.get(state.phase, ())]

    def agrees(self, state: State, reading: Streets) -> bool:
        table = seen(state, reading, self.misread_cards)
        if not table.end_in_view or table.unclear:
            return False
        if state.phase == "calling":
            return not table.emergencies and not table.up
        if state.ambulance:
            return table.ambulance == state.ambulance
        return table.up == {state.turned} - {None} and not table.gone and not table.joint

    def as_it_lies(self, state: State, reading: Streets) -> tuple[Action, ...]:
        if reading.grey or not reading.card(HOSPITAL):
            return ()
        table, first = seen(state, reading), list[Action]()
        if state.turned and table.joint and table.joint.close and table.joint.card.name == state.turned:
            first.append(LayAnyway(far_colour(table.joint, reading, state.open_end)))
        elif state.turned and state.turned not in table.up and table.cards >= self.cards:
            first.append(TurnBackAnyway() if state.phase == "laying" else TurnBack())
        for action in first:
            state = rules.apply(state, action).state
        return *first, self._whole_table(state, reading)

    def believing(self, state: State, reading: Streets) -> "AmbulanceReferee":
        table = seen(state, reading)
        stop = None if table.ambulance == state.ambulance else table.ambulance
        return replace(
            self, misread_cards=table.up - {state.turned}, misread_gone=table.gone, misread_stop=stop, turn=None
        )

    def _whole_table(self, state: State, reading: Streets) -> AsItLies:
        table, joints = seen(state, reading), whole_road(reading)
        road = tuple(joint.card.name for joint in joints)
        # The known road stands where it is only partly in view, or has come apart.
        if road == state.road[: len(road)] != state.road and not (table.gone and table.cards >= len(state.streets)):
            road, open_end = state.road, state.open_end
        elif joints:
            open_end = far_colour(joints[-1], reading, "" if road == state.road else state.open_end)
        else:
            open_end = state.colours[HOSPITAL][0]
        loose = sorted({card.name for card in reading.cards if not card.maybe} - {HOSPITAL, *road, *state.road})
        turned = state.turned if state.turned in loose else loose[0] if len(loose) == 1 else None
        stops = HOSPITAL, *road
        at = stops.index(reading.ambulance_on) if reading.ambulance_on in stops else None
        has_left = self.parked == state.road or state.phase == "driving" or state.ambulance < len(state.road)
        return AsItLies(road, open_end, turned, at if at or (has_left and state.phase in RIDING) else None)

    def _another_road(self, state: State, view: View[Streets], table: Seen) -> Ruling | None:
        """The round, or a dead end, came to its close unseen."""
        if not state.emergency or table.unclear or table.cards < self.cards or not view.reading.card(HOSPITAL):
            return None
        called_anew = any(not card.maybe for card in table.emergencies)
        road = tuple(joint.card.name for joint in view.reading.road)
        rebuilt = road[: len(state.road)] != state.road and (bool(table.gone) or road != state.road[: len(road)])
        cleared = state.phase in RIDING and table.gone == state.road
        put_away = view.lapse and self.call_in_view and not view.reading.emergencies and not road
        if (
            cleared
            or put_away
            or (called_anew and (view.lapse or rebuilt))
            or (view.lapse and rebuilt and state.phase in RIDING)
        ):
            # Who already had two patients would have won, and nobody would have played on.
            seats = sorted(rules.seating(state).playing, key=lambda s: state.players[s].delivered == PATIENTS - 1)
            return _who_delivered(state, {seat: (FinishRound(seat),) for seat in seats})
        if view.lapse and rebuilt and state.phase != "clearing":
            return Moves((self._whole_table(state, view.reading),), harsh=True, guessed=True)
        return None

    def _infer(self, state: State, view: View[Streets], table: Seen) -> Ruling | None:
        at = None if table.ambulance == self.misread_stop else table.ambulance
        picture = Picture((*state.road, *table.ahead), table.up - set(table.ahead), at, self._lights(state, view))
        parked = self.parked == picture.road and bool(self.parked)
        evidence = StreetEvidence(picture, table.cards >= self.cards, parked)
        inference = Inference(rules.legal_actions, rules.apply, evidence, view.throws)
        jumped = any(throw.how == "found" for throw in view.throws) and at is not None and at < state.ambulance - 3
        ways = inference.explanations(state, LONGEST_RIDE_ROLLS if view.lapse or jumped else 0)
        ways = ways or [inference.nearest(state, lambda way: _drives_only_to(way, at))]
        if not ways[0].actions:
            return None
        moves = ways[0].moves(harsh=ways[0].unseen > 0)
        if (view.lapse or moves.guessed) and Drive(0) in moves.actions:
            seats = rules.seating(ways[0].end).playing
            return _who_delivered(state, {s: (*moves.actions[:-1], GiveTurn(s), Drive(0)) for s in seats}, moves.throws)
        if view.lapse or moves.guessed:
            return replace(moves, guessed=moves.guessed or state.phase in BUILDING)
        if state.phase == "turning" and self._may_have_missed(state, view.reading):
            ways_by_seat = {state.turn: moves.actions, rules.seating(state).next: (Miss(), *moves.actions)}
            return replace(moves, doubt=which_player(event("who_turned_it_up"), ways_by_seat, ways_by_seat.__getitem__))
        return replace(moves, doubt=_choice_between(ways))

    def _lights(self, state: State, view: View[Streets]) -> int | None:
        """How many work, by the game's count. None where the cards do not show it."""
        cards = view.reading.lights
        if not cards or len(cards) != self.light_cards:
            return None
        lights = _working(view.reading) - self.spare_lights
        unseen = len(cards) < rules.LIGHTS * len(rules.seating(state).playing) or any(
            view.covers(c.centre) for c in cards
        )
        return None if unseen and lights == state.lights else lights

    def _may_have_missed(self, state: State, reading: Streets) -> bool:
        """One card has shifted by itself: it may have been turned up and back under one hand."""
        return moved(self.row, reading.backs) == 1 and not all(map(state.fits, state.row))

    def _no_card_turned(self, state: State, table: Seen, reading: Streets) -> Ruling | None:
        if len(table.up) > 1:
            return Fault(event("one_card_at_a_time"))
        if self._may_have_missed(state, reading):
            choices = Choice(event("yes"), (Miss(),)), Choice(event("no"))
            return Question(event("did_you_miss", seat=state.turn), choices)
        return None

    def _settle(self, state: State, table: Seen) -> Ruling | None:
        """The card that was turned up is neither laid properly, nor rightly turned back."""
        fits, joint = state.phase == "laying", table.joint
        if state.turned not in table.up:
            return Unsure(event("cannot_see_card")) if table.cards < self.cards else Fault(event("must_be_laid"))
        if joint and joint.card.name == state.turned:
            if not joint.close:
                return Remark(event("push_together")) if fits else None
            return Fault(event(joint.flaw or "wrong_colour", colour=state.open_end, fits=fits))
        if len(table.up) > 1:
            return Fault(event("one_card_at_a_time"))
        return Unsure(event("cannot_see_road_end")) if fits and not table.end_in_view else None

    def _ride(self, state: State, view: View[Streets], table: Seen) -> Ruling | None:
        at = table.ambulance
        unmoved = at in (state.ambulance, self.misread_stop)
        if state.phase == "driving":
            if at is None:
                return Unsure(event("cannot_see_ambulance"))
            if unmoved:
                return SecondThrow() if any(throw.is_roll for throw in view.throws) else None
            return Fault(questions.drive_to("wrong_steps", state, state.destination))
        # It waits at the hospital until somebody remembers to bring it to the house.
        if at is None or unmoved or (at == 0 and state.ambulance == len(state.road) and self.parked != state.road):
            last = view.throws[-1] if view.throws and state.phase == "rolling" else None
            return was_it_a_roll(last.face) if last and last.how == "set_down" else None
        too_soon = questions.drive_to("no_step_due", state, state.ambulance)
        steps = rules.STEPS.items()
        likely = {Roll(face): (Roll(face), Drive(at)) for face, n in steps if max(0, state.ambulance - n) == at}
        if state.phase == "rolling" and likely:
            return what_was_rolled(state.turn, FACES, likely, too_soon)
        return Fault(too_soon)

    def _clear(self, state: State, table: Seen, view: View[Streets]) -> Ruling | None:
        left, road = [card for card in state.road if card not in table.gone], view.reading.road
        if not left:
            enough = table.cards >= self.cards and not table.unclear
            return Moves((Clear(),)) if enough else Unsure(event("cannot_count_cards"))
        names = tuple(joint.card.name for joint in road)
        if view.lapse and (names != state.road[: len(names)] or (table.emergencies and not state.emergency)):
            return Moves((Clear(),), harsh=True, guessed=True)
        if state.emergency or not table.emergencies or not table.gone:
            return None
        # The next round has begun, and a card of the old road is face up: still, or again?
        again = not road or road[0].card.name != state.road[0]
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


def worth_glimpses(state: State, before: Streets, after: Streets) -> bool:
    """One card of the row has been touched."""
    return state.phase == "turning" and moved(before.backs, after.backs, TOUCHED_SIDES) == 1


def _glimpsed_miss(state: State, table: Seen) -> Moves | None:
    """A card that is face down again was face up in the hand."""
    if state.phase != "turning" or len(table.up) != 1 or state.fits(card := min(table.up)):
        return None
    return Moves((TurnUp(card), TurnBack()))


def _call(table: Seen) -> Ruling | None:
    if any(card.maybe for card in table.emergencies) or (table.up and not table.emergencies):
        return Unsure(event("cannot_see_emergency"))
    if len(table.emergencies) > 1:
        choices = (
            Choice(event("card", card=house), (Call(house),)) for house in sorted(c.name for c in table.emergencies)
        )
        return Question(event("which_emergency"), tuple(choices))
    return Moves((Call(table.emergencies[0].name),)) if table.emergencies else None


def _working(reading: Streets) -> int:
    return sum(card.name == WORKING for card in reading.lights)


def _turned_round(state: State, reading: Streets) -> Ruling | None:
    """The road's last card now lies the other way round, so the road ends in another colour."""
    joint = last_joint(state, reading) if state.emergency and state.phase not in RIDING else None
    ends = reading.ends[joint.card.name] if joint else {}
    if joint is None or any(colour == state.open_end for side, colour in ends.items() if side != joint.side):
        return None
    if joint.flaw:
        return Fault(event("card_turned_round", card=joint.card.name))
    return Moves((AsItLies(state.road, far_colour(joint, reading), state.turned),), harsh=True)


def _drives_only_to(way: Hypothesis[State], stop: int | None) -> bool:
    drives = [action.to for action in way.actions if isinstance(action, Drive)]
    return not drives or drives[-1] == stop


def _who_delivered(state: State, ways: dict[int, tuple[Action, ...]], throws: int = 0) -> Ruling:
    """The first is played and asked about afterwards; but a guess never ends the game."""
    question, (seat, likeliest) = which_player(event("who_delivered"), ways, ways.__getitem__), next(iter(ways.items()))
    if state.players[seat].delivered == PATIENTS - 1:
        return question
    return Moves(likeliest, harsh=True, throws=throws, guessed=True, doubt=question)


def _choice_between(ways: Sequence[Hypothesis[State]]) -> Question | None:
    """Where the table does not show a player's choice: the game's own question, from where the ways part."""
    for number, state in enumerate(ways[0].before):
        by_action = {way.actions[number]: way.actions for way in ways[::-1] if len(way.actions) > number}
        if len(by_action) > 1:
            asking = questions.prompt(state)
            open_to_them = (choice for choice in asking.choices if choice.actions[0] in by_action)
            choices = tuple(Choice(choice.label, by_action[choice.actions[0]]) for choice in open_to_them)
            return Question(asking.event, choices) if len(choices) > 1 else None
    return None
