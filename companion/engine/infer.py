"""The legal ways from each history to what lies on the table: one uniform-cost search from all of them.

A game's rules give the legal actions, and its `Evidence` says which of them head for the table. A hypothesis costs
what it has to assume, in the units of `histories`.
"""

import heapq
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Generic, TypeVar

from companion.engine.histories import (
    PLAUSIBLE_COST,
    SAME_SIDE_DEGREES,
    Arms,
    History,
    arm_cost,
    degrees_apart,
    trust_in_arms,
    with_arm,
)
from companion.engine.rules import Action, Roll, Rules
from companion.engine.rulings import Throw, View

S = TypeVar("S")

MISTAKE_COST = 4.0
BLAME_CAUTION = 2  # an arm that seems to be somebody else's counts so many times, since wrong blame is the worst
MISS_COST = 4.5  # of a step that nobody saw. With a clear view, a child's mistake is a little likelier.
LIKELY_MISS_COST = 1.5  # where a keyframe was dropped, the view was lost, or the table hints at that step
MISREAD_COST = 7.0  # of the die's face. It is more than a mistake by somebody else's arm.
UNREAD_COST = 0.5
# Of taking a die for rolled that no move has borne out, by how it came to lie there.
UNPROVEN_COSTS = {"unread": 0.5, "lying": 1.0, "set_down": 1.5, "pushed": 3.5}
PASSED_OVER_COST = 2.0  # of one that was unread or set down, where the next comes from another side
STEP_COST = 0.01  # the shorter of two ways wins
MOST_UNSEEN_STEPS = 4  # in one gap
MOST_HYPOTHESES = 2000  # only a long gap takes so many


class Evidence(ABC, Generic[S]):
    """What the table shows, held against a state."""

    @abstractmethod
    def differences(self, state: S) -> int:
        """In how many steps the table differs from it."""

    @abstractmethod
    def allows(self, state: S, action: Action) -> bool:
        """Whether that legal action, which is no roll, heads for the table."""

    @abstractmethod
    def shows(self, action: Action) -> bool:
        """Whether the camera can see that such an action was played."""

    def excused(self, state: S) -> Iterable[Action]:
        """Actions that are illegal only by a count that may be wrong."""
        return ()

    def is_traceless(self, state: S, action: Action) -> bool:
        """Whether it would have shown, had it been seen in time, and no longer does."""
        return False

    def hints_at(self, state: S, action: Action) -> bool:
        """Whether the table has a trace of that unseen step."""
        return False

    def question_of_who(self, action: Action) -> str | None:
        """The question's name, for an action that a player makes with their own hand and that counts for them."""
        return None

    def is_overshot(self, actions: Sequence[Action]) -> bool:
        """Whether they take a figure to where it is not seen."""
        return False


@dataclass(frozen=True)
class Hypothesis(Generic[S]):
    parent: History[S]
    end: S
    cost: float
    arms: Arms
    actions: tuple[Action, ...] = ()
    before: tuple[S, ...] = ()  # the state in which each was played
    throws: int = 0  # of those seen, how many it has played or passed over
    unseen: int = 0  # steps that it assumes
    assumed: int = 0  # its actions up to the last such step
    shown: int = 0  # its actions that the camera can see
    unproven: float | None = None  # what its last roll will cost more, unless a move bears it out

    @property
    def history(self) -> History[S]:
        return History(self.end, (*self.parent.moves, *filter(None, [self.actions])), self.cost, self.arms)


@dataclass(frozen=True)
class Inference(Generic[S]):
    """States have to be hashable."""

    rules: Rules[S]
    evidence: Evidence[S]
    view: View[Any]

    def explanations(self, histories: Sequence[History[S]]) -> list[Hypothesis[S]]:
        """The plausible ones that end at the table and play every roll, cheapest first. After a gap, only that one."""
        thrown = max((n for n, throw in enumerate(self.view.throws, 1) if throw.is_roll), default=0)
        found, differences = [], self.evidence.differences(histories[0].state)
        for way in self._hypotheses(histories, assuming=True):
            is_news = way.actions or (way.parent is not histories[0] and way.parent.moves and differences)
            if is_news and way.throws >= thrown and not self.evidence.differences(way.end):
                if self.view.gap:
                    return [way]
                # A step that a later one has wiped out was missed as well.
                wiped_out = max(0, way.shown - max(differences, 1)) if way.unseen else 0
                cost = sum(map(self._miss_cost, range(way.unseen, way.unseen + wiped_out)))
                found.append(replace(way, cost=way.cost + cost))
        return sorted((way for way in found if way.cost <= PLAUSIBLE_COST), key=lambda way: way.cost)

    def nearest(self, history: History[S]) -> Hypothesis[S]:
        """As much as was played rightly, so that a fault is told from where it happened."""
        ways = (way for way in self._hypotheses([history], False) if not self.evidence.is_overshot(way.actions))
        return min(ways, key=lambda way: (self.evidence.differences(way.end), -way.throws))

    def mistake_cost(self, nearest: Hypothesis[S]) -> float:
        """Of blaming whoever's turn it is after that."""
        rolls = [throw for throw in self.view.throws[nearest.throws :] if throw.is_roll]
        side = rolls[0].side if rolls else None if nearest.actions else self.view.side
        return nearest.cost + MISTAKE_COST + BLAME_CAUTION * (self._by_arm(nearest, side).cost - nearest.cost)

    def _hypotheses(self, histories: Sequence[History[S]], assuming: bool) -> Iterator[Hypothesis[S]]:
        """Cheapest first. None ends in something that only later play could show."""
        order = count()
        queue = [(one.cost, next(order), Hypothesis(one, one.state, one.cost, one.arms)) for one in histories]
        reached = set[tuple[S, int, bool]]()
        while queue and len(reached) < MOST_HYPOTHESES:
            way = heapq.heappop(queue)[2]
            if (key := (way.end, way.throws, way.unproven is None)) in reached:
                continue
            reached.add(key)
            last = way.actions[-1] if way.actions else None
            if way.unproven is None and (last is None or isinstance(last, Roll) or self.evidence.shows(last)):
                yield way
            for action, step in self._steps(way, assuming):
                if step.cost <= PLAUSIBLE_COST or not assuming:
                    longer = self._after(step, action)
                    heapq.heappush(queue, (longer.cost, next(order), longer))

    def _steps(self, way: Hypothesis[S], assuming: bool) -> Iterator[tuple[Action, Hypothesis[S]]]:
        """Each action that may follow, with the hypothesis as it is once that has been paid for."""
        state, evidence = way.end, self.evidence
        for action in (*self.rules.legal_actions(state), *evidence.excused(state)):
            if isinstance(action, Roll):
                yield from ((action, step) for step in self._rolled(way, action, assuming))
            if isinstance(action, Roll) or evidence.is_traceless(state, action):
                yield from ((action, step) for step in self._missed(way, action) if assuming)
            elif evidence.allows(state, action) and not evidence.shows(action):
                yield action, way
            elif evidence.allows(state, action):
                own = evidence.question_of_who(action) and not any(throw.is_roll for throw in self.view.throws)
                step = self._by_arm(way, self.view.side if own and not self.view.gap else None)
                yield action, replace(step, cost=step.cost + STEP_COST, shown=way.shown + 1, unproven=None)

    def _rolled(self, way: Hypothesis[S], roll: Roll, assuming: bool) -> Iterator[Hypothesis[S]]:
        """As one of the throws that are waiting. Only those that were no rolls can be passed over."""
        waiting, owed = self.view.throws[way.throws :], way.unproven or 0
        for number, throw in enumerate(waiting):
            misread = assuming and throw.is_roll and way.cost + MISREAD_COST <= PLAUSIBLE_COST
            if throw.face in (roll.face, "") or misread:
                step = self._by_arm(way, None if throw.how in ("pushed", "lying") else throw.side)
                cost = step.cost + owed + STEP_COST + sum(_passing_cost(other, throw) for other in waiting[:number])
                if throw.how == "lying" and self._passes_the_turn(way.end, roll):  # then whose turn it is says it all
                    continue
                yield replace(
                    step,
                    cost=cost + (0 if throw.face == roll.face else MISREAD_COST if throw.face else UNREAD_COST),
                    throws=way.throws + number + 1,
                    assumed=way.assumed if throw.face == roll.face else len(way.actions) + 1,
                    unproven=UNPROVEN_COSTS.get(throw.how),
                )
            if throw.is_roll:
                return

    def _passes_the_turn(self, state: S, roll: Roll) -> bool:
        return self.rules.seating(self.rules.apply(state, roll).state).turn != self.rules.seating(state).turn

    def _missed(self, way: Hypothesis[S], action: Action) -> Iterator[Hypothesis[S]]:
        is_hinted = not way.unseen and self.evidence.hints_at(way.end, action)
        cost = way.cost + (way.unproven or 0) + (LIKELY_MISS_COST if is_hinted else self._miss_cost(way.unseen))
        if cost <= PLAUSIBLE_COST and way.unseen < MOST_UNSEEN_STEPS:
            yield replace(way, cost=cost, unseen=way.unseen + 1, assumed=len(way.actions) + 1, unproven=0)

    def _miss_cost(self, earlier: int) -> float:
        return LIKELY_MISS_COST if self.view.gap or earlier < self.view.missed else MISS_COST

    def _by_arm(self, way: Hypothesis[S], side: float | None) -> Hypothesis[S]:
        if side is None or (seating := self.rules.seating(way.end)).turn is None:
            return way
        cost = way.cost + trust_in_arms(self.view.histories) * arm_cost(way.arms, seating.playing, seating.turn, side)
        return replace(way, cost=cost, arms=with_arm(way.arms, seating.turn, side))

    def _after(self, way: Hypothesis[S], action: Action) -> Hypothesis[S]:
        end = self.rules.apply(way.end, action).state
        return replace(way, end=end, actions=(*way.actions, action), before=(*way.before, way.end))


def _passing_cost(passed: Throw, played: Throw) -> float:
    if passed.how not in ("unread", "set_down") or passed.side is None or played.side is None:
        return 0
    return PASSED_OVER_COST * (degrees_apart(passed.side, played.side) > SAME_SIDE_DEGREES)
