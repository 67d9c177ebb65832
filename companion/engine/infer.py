"""The legal ways from a state to what lies on the table, over several turns: a uniform-cost search.

A game's rules give the legal actions, and its `Evidence` says which of them head for the table. A hypothesis costs
what it has to assume: first the rolls that nobody saw, then the actions that would have shown.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Generic, Protocol, TypeVar

from companion.engine.rules import Action, Outcome, Roll
from companion.engine.rulings import Moves, Throw

S = TypeVar("S")
S_contra = TypeVar("S_contra", contravariant=True)

MOST_UNSEEN_ROLLS = 4
MOST_HYPOTHESES = 4000  # only a table that nothing explains takes so many


class Evidence(Protocol[S_contra]):
    """What the table shows, held against the rules' expected view of a state."""

    def differences(self, state: S_contra) -> int: ...

    def allows(self, state: S_contra, action: Action, unseen: bool) -> bool:
        """Whether that legal action, which is no roll, heads for the table. `unseen` turns may undo it again."""

    def shows(self, action: Action) -> bool:
        """Whether the camera can see that such an action was played."""


@dataclass(frozen=True)
class Hypothesis(Generic[S]):
    end: S
    actions: tuple[Action, ...] = ()
    before: tuple[S, ...] = ()  # the state in which each was played
    throws: int = 0  # of those seen, how many it has played or passed over
    unseen: int = 0  # rolls that it assumes
    shown: int = 0  # actions that the camera can see, and rolls
    unproven: bool = False  # its last roll was not seen to be thrown, and no move has borne it out yet

    @property
    def cost(self) -> tuple[int, int]:
        return self.unseen, self.shown

    def moves(self, harsh: bool = False) -> Moves:
        return Moves(self.actions, harsh, self.throws, guessed=self.unseen > 0)


@dataclass(frozen=True)
class Inference(Generic[S]):
    """States have to be hashable."""

    legal_actions: Callable[[S], Iterable[Action]]
    apply: Callable[[S, Action], Outcome[S]]
    evidence: Evidence[S]
    throws: Sequence[Throw] = ()

    def explanations(self, state: S, most_unseen: int = 0) -> list[Hypothesis[S]]:
        """All of the cheapest that end at the table and play every throw, with at most so many unseen rolls."""
        thrown = max((n for n, throw in enumerate(self.throws, 1) if throw.is_roll), default=0)
        found: list[Hypothesis[S]] = []
        for hypothesis in self.hypotheses(state, most_unseen):
            if found and hypothesis.cost > found[0].cost:
                break
            if hypothesis.throws >= thrown and not self.evidence.differences(hypothesis.end):
                found.append(hypothesis)
        return found

    def nearest(self, state: S, sound: Callable[[Hypothesis[S]], bool] = lambda hypothesis: True) -> Hypothesis[S]:
        """As much as was played rightly, so that a fault is told from where it happened."""
        candidates = filter(sound, self.hypotheses(state, 0))
        return min(candidates, key=lambda hypothesis: (self.evidence.differences(hypothesis.end), -hypothesis.throws))

    def hypotheses(self, state: S, most_unseen: int) -> Iterator[Hypothesis[S]]:
        """Cheapest first. None ends in something that only later play could show."""
        queue, count = [((0, 0), 0, Hypothesis(state))], 0
        reached = set[tuple[S, int, bool]]()
        while queue and len(reached) < MOST_HYPOTHESES:
            hypothesis = heapq.heappop(queue)[2]
            if (key := (hypothesis.end, hypothesis.throws, hypothesis.unproven)) in reached:
                continue
            reached.add(key)
            last = hypothesis.actions[-1] if hypothesis.actions else None
            if not hypothesis.unproven and (last is None or isinstance(last, Roll) or self.evidence.shows(last)):
                yield hypothesis
            for longer in self._longer(hypothesis, most_unseen):
                count += 1
                heapq.heappush(queue, (longer.cost, count, longer))

    def _longer(self, hypothesis: Hypothesis[S], most_unseen: int) -> Iterator[Hypothesis[S]]:
        state = hypothesis.end
        for action in self.legal_actions(state):
            if isinstance(action, Roll):
                yield from self._rolled(hypothesis, action, most_unseen)
            elif self.evidence.allows(state, action, most_unseen > 1):
                shown = self.evidence.shows(action)
                longer = self._after(hypothesis, action)
                yield replace(longer, shown=longer.shown + shown, unproven=longer.unproven and not shown)

    def _rolled(self, hypothesis: Hypothesis[S], roll: Roll, most_unseen: int) -> Iterator[Hypothesis[S]]:
        shown = hypothesis.shown + 1
        for count, throw in enumerate(self.throws[hypothesis.throws :], hypothesis.throws + 1):
            if throw.face == roll.face:
                yield replace(self._after(hypothesis, roll), throws=count, shown=shown, unproven=not throw.is_roll)
            if throw.is_roll:
                break
        if hypothesis.unseen < most_unseen:
            yield replace(self._after(hypothesis, roll), unseen=hypothesis.unseen + 1, shown=shown, unproven=True)

    def _after(self, hypothesis: Hypothesis[S], action: Action) -> Hypothesis[S]:
        state = hypothesis.end
        end = self.apply(state, action).state
        return replace(hypothesis, end=end, actions=(*hypothesis.actions, action), before=(*hypothesis.before, state))
