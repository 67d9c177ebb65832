"""What the table shows of the ambulance game, and its faults."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from companion.engine.answers import which_player
from companion.engine.infer import Evidence, Hypothesis
from companion.engine.referee import Places, TurnReferee
from companion.engine.rules import Action, GiveTurn, Roll, Rules, event
from companion.engine.rulings import Choice, Fault, Moves, Question, Remark, Ruling, Unsure, View
from companion.games.ambulance import questions, rules
from companion.games.ambulance.deck import HOSPITAL, STREETS
from companion.games.ambulance.evidence import StreetEvidence
from companion.games.ambulance.reading import WORKING, Outline, Streets
from companion.games.ambulance.rules import (
    PATIENTS,
    RIDING,
    AsItLies,
    Call,
    Clear,
    CountPatient,
    Drive,
    FinishRound,
    LayAnyway,
    Miss,
    State,
    TurnBack,
    TurnBackAnyway,
    TurnUp,
)
from companion.games.ambulance.seen import TOUCHED_SIDES, Seen, far_colour, last_joint, moved, seen, whole_road

BUILDING = ("turning", "laying", "returning")
AMBULANCE = "ambulance"  # among the places; a street card's is its name


@dataclass(frozen=True)
class AmbulanceReferee(TurnReferee[State, Streets]):
    rules: ClassVar[Rules[State]] = rules
    reads_mid_reach = True

    cards: int = len(STREETS)  # in view when all was well; some of the row may lie out of the picture
    row: tuple[Outline, ...] = ()  # as it lay when this turn began
    turn: tuple[int, int] | None = None  # which turn that is: the seat, and the length of the road
    parked: tuple[str, ...] = ()  # the road at whose end the ambulance has been seen
    call_in_view: bool = False  # the emergency card, before any gap
    # The light cards in view when no light was at stake, and how many more of them worked than the game counted.
    light_cards: int = 0
    spare_lights: int = 0

    @classmethod
    def from_format_2(cls, fields: Mapping[str, Any]) -> "AmbulanceReferee":
        misreads = [(card, "up") for card in fields["misread_cards"]] + [(c, "gone") for c in fields["misread_gone"]]
        misreads += [] if fields["misread_stop"] is None else [(AMBULANCE, fields["misread_stop"])]
        return cls(frozenset(misreads), **{name: kept for name, kept in fields.items() if "misread" not in name})

    def shown(self, state: State, reading: Streets) -> Places:
        if not (reading.cards or reading.backs):
            return {}
        table = seen(state, reading)
        ways = {"road": state.road, "gone": table.gone, "up": table.up, "joined": table.ahead}
        cards = dict.fromkeys(state.streets, "down") | {card: way for way, some in ways.items() for card in some}
        return cards if table.ambulance is None else {**cards, AMBULANCE: table.ambulance}

    def expected(self, state: State) -> Places:
        turned = {state.turned: "up"} if state.turned else {}
        return (
            dict.fromkeys(state.row, "down") | dict.fromkeys(state.road, "road") | turned | {AMBULANCE: state.ambulance}
        )

    def noting(self, state: State, view: View[Streets]) -> "AmbulanceReferee":
        reading = view.reading
        if not (reading.cards or reading.backs):
            return self
        known = replace(super().noting(state, view), cards=min(self.cards, len(state.streets)))
        table = known._seen(state, reading)
        if not view.gap:
            known = replace(known, call_in_view=any(card.name == state.emergency for card in reading.emergencies))
        if state.phase not in RIDING:
            known = replace(known, parked=())
        elif table.ambulance or (state.ambulance < len(state.road)):
            known = replace(known, parked=state.road)
        if state.phase in ("calling", "turning") and view.still and not (table.up or table.unclear or view.covered):
            known = replace(known, cards=min(table.cards, len(state.streets)))
        turn = (state.turn, len(state.road)) if state.phase == "turning" else None
        if turn != self.turn or len(reading.backs) > len(self.row) or moved(self.row, reading.backs) > 1 or view.gap:
            # A card that is still under the hand that put it back will show up in a new place.
            known = replace(known, row=reading.backs, turn=turn if view.still else None)
        if not self._light_is_at_stake(state, view):
            known = replace(known, light_cards=len(reading.lights), spare_lights=_working(reading) - state.lights)
        return known

    def first(self, state: State, view: View[Streets]) -> Ruling | None:
        reading, table = view.reading, self._seen(state, view.reading)
        if reading.grey or not (reading.cards or reading.backs):
            rolls = [(count, throw) for count, throw in enumerate(view.throws, 1) if throw.is_roll]
            if state.phase == "rolling" and rolls:
                return Moves((Roll(rolls[0][1].face),), throws=rolls[0][0])
            return Unsure(event("cannot_see_colours" if reading.grey else "cannot_see_cards"))
        if state.phase == "calling":
            return _unseen_round(state, view, table) or _call(table)
        if ruling := self._another_road(state, view, table) or _turned_round(state, reading):
            return ruling
        if state.phase == "clearing":
            return self._clear(state, table, view)
        if state.phase in BUILDING and table.unclear:
            return Unsure(event("cannot_see_card"))
        if state.phase in BUILDING and table.gone and table.cards >= len(state.streets):
            gone = Fault(event("road_card_gone", card=table.gone[0]))
            return Moves((self._whole_table(state, reading),), harsh=True, guessed=True) if view.wary else gone
        return None

    def judge(self, state: State, view: View[Streets]) -> Ruling | None:
        if view.mid_reach:
            return _missed_in_the_hand(state, self._seen(state, view.reading))
        return self.first(state, view) if state.phase in ("calling", "clearing") else super().judge(state, view)

    def evidence(self, state: State, view: View[Streets]) -> StreetEvidence:
        table, lights = self._seen(state, view.reading), self._lights(state, view)
        road, up, counted = (*state.road, *table.ahead), table.up - set(table.ahead), table.cards >= self.cards
        has_ridden = view.gap and bool(view.throws)
        parked, shifted = bool(road) and (self.parked == road or has_ridden), self._may_have_missed(state, view.reading)
        return StreetEvidence(road, up, table.ambulance, lights, counted, parked, shifted, view.gap)

    def accepted(self, ways: Sequence[Hypothesis[State]], evidence: Evidence[State], view: View[Streets]) -> Ruling:
        best = ways[0]
        if view.gap and best.actions[-1:] == (Drive(0),):
            seats = rules.seating(best.end).playing
            by_seat = {seat: (*best.actions[:-1], GiveTurn(seat), Drive(0)) for seat in seats}
            return _who_delivered(best.before[-1], by_seat, best.throws)
        return super().accepted(ways, evidence, view)

    def doubt(self, ways: Sequence[Hypothesis[State]], evidence: Evidence[State]) -> Question | None:
        return super().doubt(ways, evidence) or _choice_between(ways)

    def amiss(self, state: State, view: View[Streets]) -> Ruling | None:
        table = self._seen(state, view.reading)
        match state.phase:
            case "turning":
                return self._no_card_turned(state, table, view.reading)
            case "laying" | "returning":
                return self._settle(state, table)
        return self._ride(state, view.reading, table) if state.phase in RIDING else None

    def awaits_a_move(self, state: State) -> bool:
        return state.phase == "driving"

    def hides_turns(self, state: State) -> bool:
        return state.phase not in ("calling", "clearing")

    def needed(self, state: State, reading: Streets) -> Sequence[Outline]:
        names = {"laying": (state.turned, state.stops[-1]), "returning": (state.turned,), "clearing": state.road}
        names["driving"] = state.stops[state.destination : state.ambulance + 1]
        return [card.outline for card in reading.cards if card.name in names.get(state.phase, ())]

    def agrees(self, state: State, reading: Streets) -> bool:
        table = self._seen(state, reading)
        if not table.end_in_view or table.unclear:
            return False
        if state.phase == "calling":
            return not table.emergencies and not table.up
        if state.ambulance:
            return table.ambulance == state.ambulance
        return table.up == {state.turned} - {None} and not table.gone and not table.joint

    def as_it_lies(self, state: State, reading: Streets, after_gap: bool = False) -> tuple[Action, ...]:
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
        return replace(super().believing(state, reading), turn=None)

    def settled(self, state: State, reading: Streets, actions: Sequence[Action]) -> str | None:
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

    def may_hide_a_move(self, state: State, before: Streets, after: Streets) -> bool:
        """One card of the row has been touched."""
        return state.phase == "turning" and moved(before.backs, after.backs, TOUCHED_SIDES) == 1

    def _seen(self, state: State, reading: Streets) -> Seen:
        misread = frozenset(card for card, way in self.misreads if way != "down" and card != state.turned)
        table = seen(state, reading, misread)
        return replace(table, ambulance=None) if (AMBULANCE, table.ambulance) in self.misreads else table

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
        put_away = view.gap and self.call_in_view and not view.reading.emergencies and not road
        if (
            cleared
            or put_away
            or (called_anew and (view.gap or rebuilt))
            or (view.gap and rebuilt and state.phase in RIDING)
        ):
            # Who already had two patients would have won, and nobody would have played on.
            seats = sorted(rules.seating(state).playing, key=lambda s: state.players[s].delivered == PATIENTS - 1)
            rides_again = any(card.name in road for card in table.emergencies)  # then the die may be that ride's
            return _who_delivered(state, {s: (FinishRound(s),) for s in seats}, 0 if rides_again else len(view.throws))
        if view.gap and rebuilt and state.phase != "clearing":
            return Moves((self._whole_table(state, view.reading),), harsh=True, guessed=True)
        return None

    def _lights(self, state: State, view: View[Streets]) -> int | None:
        """How many work, by the game's count. None where the cards do not show it."""
        if not (cards := view.reading.lights):
            return None
        more_working = _working(view.reading) - self.spare_lights - state.lights
        more_damaged = len(cards) - self.light_cards - more_working
        if more_working * more_damaged < 0:  # cards have been turned over, whichever others have come or gone
            return state.lights + min(more_working, -more_damaged, key=abs)
        all_in_view = len(cards) == self.light_cards >= rules.LIGHTS * len(rules.seating(state).playing)
        return state.lights if all_in_view and not any(view.covers(card.centre) for card in cards) else None

    def _light_is_at_stake(self, state: State, view: View[Streets]) -> bool:
        """Or may be: the car may not have been read yet, and a card that is missing may be in a hand."""
        if state.phase in ("blocked", "giving") or (state.phase != "driving" and any(t.is_roll for t in view.throws)):
            return True
        if state.phase != "rolling" or not state.players[state.turn].lights:
            return False
        lights = self._lights(state, view)
        return len(view.reading.lights) < self.light_cards if lights is None else lights < state.lights

    def _may_have_missed(self, state: State, reading: Streets) -> bool:
        """One card has shifted by itself: it may have been turned up and back under one hand."""
        return state.phase == "turning" and moved(self.row, reading.backs) == 1 and not all(map(state.fits, state.row))

    def _no_card_turned(self, state: State, table: Seen, reading: Streets) -> Ruling | None:
        if len(table.up) > 1:
            return Fault(event("one_card_at_a_time"), plain=True)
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
            return Fault(event(joint.flaw or "wrong_colour", colour=state.open_end, fits=fits), plain=True)
        if len(table.up) > 1:
            return Fault(event("one_card_at_a_time"), plain=True)
        return Unsure(event("cannot_see_road_end")) if fits and not table.end_in_view else None

    def _ride(self, state: State, reading: Streets, table: Seen) -> Ruling | None:
        at = table.ambulance
        if at is None:
            is_hidden = state.phase == "driving" and seen(state, reading).ambulance is None
            return Unsure(event("cannot_see_ambulance")) if is_hidden else None
        if state.phase == "driving":
            return None if at == state.ambulance else Fault(questions.drive_to("wrong_steps", state, state.destination))
        # It waits at the hospital until somebody remembers to bring it to the house.
        waiting = at == 0 and state.ambulance == len(state.road) and self.parked != state.road
        return (
            None
            if waiting or at == state.ambulance
            else Fault(questions.drive_to("no_step_due", state, state.ambulance))
        )

    def _clear(self, state: State, table: Seen, view: View[Streets]) -> Ruling | None:
        left, road = [card for card in state.road if card not in table.gone], view.reading.road
        if not left:
            enough = table.cards >= self.cards and not table.unclear
            return Moves((Clear(),)) if enough else Unsure(event("cannot_count_cards"))
        names = tuple(joint.card.name for joint in road)
        if view.gap and (names != state.road[: len(names)] or (table.emergencies and not state.emergency)):
            return Moves((Clear(),), harsh=True, guessed=True)
        if state.emergency or not table.emergencies or not table.gone:
            return None
        # The next round has begun, and a card of the old road is face up: still, or again?
        again = not road or road[0].card.name != state.road[0]
        return Moves((Clear(),)) if again and len(left) == 1 else Unsure(event("cannot_tell_new_road"))


def _missed_in_the_hand(state: State, table: Seen) -> Moves | None:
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


def _unseen_round(state: State, view: View[Streets], table: Seen) -> Moves | None:
    """The die has moved in a gap, though no ride is on. So a whole round may have passed, with no other trace."""
    is_riding = any(card.name in table.ahead for card in table.emergencies)
    if not view.gap or not view.throws or is_riding:
        return None
    seating, as_it_is = rules.seating(state), (GiveTurn(state.turn),)
    who = which_player(
        "who_delivered", seating.playing, lambda seat: (CountPatient(seat), GiveTurn(replace(seating, turn=seat).next))
    )
    doubt = replace(who, choices=(Choice(event("nobody"), as_it_is), *who.choices))
    return Moves(as_it_is, harsh=True, throws=len(view.throws), guessed=True, doubt=doubt)


def _who_delivered(state: State, ways: Mapping[int, tuple[Action, ...]], throws: int) -> Ruling:
    """The first is played and asked about afterwards; but a guess never ends the game."""
    question, (seat, likeliest) = which_player("who_delivered", ways, ways.__getitem__), next(iter(ways.items()))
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
