"""What a referee is; and the one that all turn-based games share, to which a game adds only its faults."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, Self, TypeVar

from companion.engine.answers import was_it_a_roll, what_was_rolled, which_player
from companion.engine.histories import CLOSE_COST, History, beam, continued
from companion.engine.infer import MISTAKE_COST, STEP_COST, Evidence, Hypothesis, Inference
from companion.engine.rules import Action, GiveTurn, Refusal, Roll, Rules, roll_is_due
from companion.engine.rulings import Fault, Moves, Outline, Question, Ruling, SecondThrow, View

S = TypeVar("S")
R = TypeVar("R")

Places = Mapping[str, Hashable]  # what is on each, by a name of the game's own


class Referee(ABC, Generic[S, R]):
    """A frozen dataclass of all that it remembers. It must cope with any state: moves get taken back."""

    counts_players: ClassVar[bool] = False  # the table shows how many play, so nobody is asked
    reads_mid_reach: ClassVar[bool] = False  # a move may show only while the hand is making it

    @classmethod
    def from_format_2(cls, fields: Mapping[str, Any]) -> Self:
        """As a report of that format holds it."""
        return cls(**fields)

    @abstractmethod
    def noting(self, state: S, view: View[R]) -> Self:
        """With that view in its memory. This comes before each `judge`."""

    @abstractmethod
    def judge(self, state: S, view: View[R]) -> Ruling | None:
        """None where the table shows nothing new."""

    @abstractmethod
    def agrees(self, state: S, reading: R) -> bool:
        """Whether the table is as the state has it. After a take-back, judging waits for this."""

    @abstractmethod
    def as_it_lies(self, state: S, reading: R, after_gap: bool = False) -> tuple[Action, ...]:
        """What makes the game agree with the table, legal or not."""

    @abstractmethod
    def believing(self, state: S, reading: R) -> Self:
        """The family says that the table is as the state has it: what reads otherwise must not block play."""

    def needed(self, state: S, reading: R) -> Sequence[Outline]:
        """The places that have to be seen for the move that is due, the die aside."""
        return ()

    def races(self, state: S) -> bool:
        """Hands never leave in such a state, so it is judged more often."""
        return False

    def hides_turns(self, state: S) -> bool:
        """Whether turns may have passed in a gap that ends in that state, with no trace on the table."""
        return True

    def unshown(self, state: S) -> Question | None:
        """What else than the turn may have changed in a gap, with no trace on the table."""
        return None

    def settled(self, state: S, reading: R, actions: Sequence[Action]) -> object | None:
        """What its reader may learn from the last reading, given what the family then answered."""
        return None

    def may_hide_a_move(self, state: S, before: R, after: R) -> bool:
        """Of two readings with no move between them: whether the frames between may show one all the same."""
        return False


@dataclass(frozen=True)
class TurnReferee(Referee[S, R]):
    """It plays the likeliest legal way to the table, and calls a fault only where no plausible history has one."""

    rules: ClassVar[Rules[Any]]
    # Readings that the family has gone against. Each is passed over for as long as its place reads the same.
    misreads: frozenset[tuple[str, Hashable]] = frozenset()

    @abstractmethod
    def shown(self, state: S, reading: R) -> Places:
        """The places that are plain to see."""

    @abstractmethod
    def expected(self, state: S) -> Places:
        """All places, as the state has them."""

    @abstractmethod
    def evidence(self, state: S, view: View[R]) -> Evidence[S]:
        """What cannot be seen is taken to be as the game knows it."""

    @abstractmethod
    def amiss(self, state: S, view: View[R]) -> Ruling | None:
        """Where no legal action leads nearer to the table: the fault, or what hides the move that is due."""

    def first(self, state: S, view: View[R]) -> Ruling | None:
        """A ruling that needs no inference."""
        return None

    def doubt(self, ways: Sequence[Hypothesis[S]], evidence: Evidence[S]) -> Question | None:
        """Between ways that are about as likely, from one history."""
        for action in ways[0].actions:
            doers = ((way.before[way.actions.index(action)], way) for way in ways[::-1] if action in way.actions)
            by_seat = {self.rules.seating(state).turn or 0: way.actions for state, way in doers}
            if (asking := evidence.question_of_who(action)) and len(by_seat) > 1:
                return which_player(asking, sorted(by_seat), by_seat.__getitem__)
        return None

    def noting(self, state: S, view: View[R]) -> Self:
        shown = self.shown(state, view.reading) if self.misreads else {}
        return replace(self, misreads=frozenset(one for one in self.misreads if shown.get(*one) == one[1]))

    def believing(self, state: S, reading: R) -> Self:
        shown = self.shown(state, reading)
        return replace(self, misreads=frozenset(shown.items() - self.expected(state).items())) if shown else self

    def judge(self, state: S, view: View[R]) -> Ruling | None:
        if self.rules.is_over(state):
            return None
        if ruling := self.first(state, view):
            return ruling
        evidence, thrown = self.evidence(state, view), any(throw.is_roll for throw in view.throws)
        is_due = bool(view.throws) and roll_is_due(self.rules, state)
        went_on = view.gap and view.throws and not is_due  # the die has moved, so what was due has been done
        if not thrown and not evidence.differences(state):
            if not went_on:
                return self.amiss(state, view) or self._set_down(view, is_due)
            if chosen := [
                one
                for one in self.rules.legal_actions(state)
                if evidence.allows(state, one) and not evidence.shows(one)
            ]:
                return Moves((chosen[-1],), guessed=True)
        histories, inference = view.histories or (History(state),), Inference(self.rules, evidence, view)
        ways = inference.explanations(histories[:1] if view.gap else histories)
        if ways and (ways[0].cost <= MISTAKE_COST or view.wary):
            return self.accepted(ways, evidence, view)
        nearest = inference.nearest(histories[0])
        if ways and ways[0].cost <= inference.mistake_cost(nearest):
            return self.accepted(ways, evidence, view)
        if nearest.actions:
            rivals = continued(self.rules, histories[1:], [nearest.actions], nearest.cost)
            over = self.rules.is_over(nearest.end)
            return Moves(nearest.actions, over, nearest.throws, histories=beam([nearest.history, *rivals]))
        ruling = self.amiss(state, view)
        if isinstance(ruling, Fault) and not ruling.plain:
            return self._benefit_of_the_doubt(state, view, ruling, [w for w in ways if w.parent is histories[0]])
        return ruling or (SecondThrow() if thrown and not is_due and self.awaits_a_move(state) else None)

    def awaits_a_move(self, state: S) -> bool:
        """Whether a roll has been made, and its move is still due."""
        return True

    def accepted(self, ways: Sequence[Hypothesis[S]], evidence: Evidence[S], view: View[R]) -> Ruling:
        best = ways[0]
        close = [way for way in ways if way.parent is best.parent and way.actions and way.cost - best.cost < CLOSE_COST]
        changes_mind = bool(best.assumed or (view.histories and best.parent is not view.histories[0]))
        rivals: list[History[S]] = []
        if view.gap:  # anybody may have had the turn first
            seats = self.rules.seating(best.parent.state).playing
            rivals += continued(
                self.rules, (best.parent,), ((GiveTurn(s), *best.actions) for s in seats), best.cost + STEP_COST
            )
            rivals += continued(self.rules, view.histories[1:], [best.actions], best.cost)
        actions = best.history.moves[-1]  # with none of its own, what has come into view bears its past out
        return Moves(
            actions,
            harsh=changes_mind or self.rules.is_over(best.end),
            throws=self._used_up(best.throws, best.end, view),
            guessed=view.gap and len(best.actions) > 1,
            doubt=self.doubt(close, evidence) if len(close) > 1 and best.actions else None,
            assumed=best.assumed if best.actions else len(actions),
            histories=beam([*(way.history for way in ways), *rivals]),
        )

    def _benefit_of_the_doubt(
        self, state: S, view: View[R], fault: Fault, ways: Sequence[Hypothesis[S]]
    ) -> Ruling | None:
        if view.wary:
            actions = self.as_it_lies(state, view.reading, after_gap=True)
            try:
                end = History(state).then(self.rules, actions).state
            except Refusal:  # no game can be as that reading has it
                return None
            return (
                Moves(actions, True, self._used_up(len(view.throws), end, view), guessed=True) if end != state else None
            )
        # The table has gone on as after a roll that was not seen.
        ways = [way for way in ways if way.unseen == 1 and _goes_on_as_rolled(way, self.evidence(state, view))]
        if not ways:
            return fault
        first, upto = ways[0], ways[0].assumed - 1
        faces = [action for action in self.rules.legal_actions(first.before[upto]) if isinstance(action, Roll)]
        likely = {way.actions[way.assumed - 1]: way.actions for way in ways[::-1]}
        seat = self.rules.seating(first.before[upto]).turn or 0
        return what_was_rolled(seat, faces, likely, fault.event, first.actions[:upto])

    def _used_up(self, throws: int, end: S, view: View[R]) -> int:
        """The face that lies there after a gap may be an old roll's, and may as well still wait for its move."""
        may_wait = throws and view.throws[throws - 1].how == "lying" and roll_is_due(self.rules, end)
        return throws - bool(may_wait)

    def _set_down(self, view: View[R], is_due: bool) -> Question | None:
        return was_it_a_roll(view.throws[-1].face) if is_due and view.throws[-1].how == "set_down" else None


def _goes_on_as_rolled(way: Hypothesis[Any], evidence: Evidence[Any]) -> bool:
    roll, *after = way.actions[way.assumed - 1 :]
    moves = (action for action in after if evidence.shows(action) and not isinstance(action, Roll))
    return isinstance(roll, Roll) and not way.throws and any(not evidence.question_of_who(move) for move in moves)
