"""The few ways that a game may have gone (a beam), and what the side from which an arm comes says of them.

Costs are negative log odds against the likeliest history.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Generic, TypeVar

from companion.engine.rules import Action, GiveTurn, Refusal, Rules, roll_is_due

S = TypeVar("S")

Move = tuple[Action, ...]
Arms = tuple[tuple[int, float], ...]  # seats, each with the side from which its player once reached in, in degrees

MOST_HISTORIES = 16
PLAUSIBLE_COST = 8.0
CLOSE_COST = 2.0  # a history that is no costlier is worth a question
SIDE_SPREAD_DEGREES = 20  # where one child's arm crosses the picture's border depends on what it reaches for
SAME_SIDE_DEGREES = 2 * SIDE_SPREAD_DEGREES
LENT_SHARE = 0.15  # of a child's throws, that somebody else makes for them
SHARED_SIDES = 0.4, 0.7  # of all arms, from where another seat's came too: lent hands explain the first, not the second
ARMS_OF_A_SEAT = 6  # older ones are forgotten, since children change chairs


@dataclass(frozen=True)
class History(Generic[S]):
    state: S
    moves: tuple[Move, ...] = ()  # since the histories parted
    cost: float = 0
    arms: Arms = ()

    def then(self, rules: Rules[S], move: Move, cost: float = 0) -> "History[S]":
        """Raises Refusal."""
        state = self.state
        for action in move:
            state = rules.apply(state, action).state
        return History(state, (*self.moves, move), self.cost + cost, self.arms)


Histories = tuple[History[Any], ...]  # the likeliest first


def beam(histories: Iterable[History[S]]) -> Histories:
    """The cheapest way to each state, as far as it is plausible. Among equals the order stays."""
    ranked = sorted(histories, key=lambda history: history.cost)
    kept: dict[S, History[S]] = {}
    for history in ranked:
        if history.cost - ranked[0].cost <= PLAUSIBLE_COST and len(kept) < MOST_HISTORIES:
            kept.setdefault(history.state, replace(history, cost=history.cost - ranked[0].cost))
    return tuple(kept.values())


def without_shared_past(histories: Histories) -> Histories:
    shared = min(shared_moves(histories[0].moves, history.moves) for history in histories)
    return tuple(replace(history, moves=history.moves[shared:]) for history in histories)


def shared_moves(one: Sequence[Move], other: Sequence[Move]) -> int:
    return next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def continued(rules: Rules[S], histories: Histories, moves: Iterable[Move], cost: float = 0) -> Iterator[History[S]]:
    """Each history with each of those moves that it allows. A guess never ends the game."""
    for move in moves:
        for history in histories:
            with suppress(Refusal):  # which rules that history out
                if not rules.is_over((longer := history.then(rules, move, cost)).state):
                    yield longer


def with_any_turn(rules: Rules[S], histories: Histories, cost: float) -> Histories:
    seats = rules.seating(histories[0].state).playing
    return beam([*histories, *continued(rules, histories, ((GiveTurn(seat),) for seat in seats), cost)])


def turn_is_in_doubt(rules: Rules[S], histories: Histories) -> bool:
    """Histories that only differ in whether a move is still due are told apart by the next step."""
    close = [history.state for history in histories if history.cost < CLOSE_COST]
    alike = (state for state in close[1:] if roll_is_due(rules, state) == roll_is_due(rules, close[0]))
    return any(rules.seating(state).turn != rules.seating(close[0]).turn for state in alike)


def arm_cost(arms: Arms, seats: Iterable[int], seat: int, side: float | None) -> float:
    """Of taking an arm from that side for that seat's, beside the seat that it suits best."""
    if side is None:
        return 0
    return math.log(max(_likelihood(arms, other, side) for other in (seat, *seats)) / _likelihood(arms, seat, side))


def with_arm(arms: Arms, seat: int, side: float | None) -> Arms:
    if side is None:
        return arms
    own = [arm for arm in arms if arm[0] == seat]
    return *(arm for arm in arms if arm[0] != seat), *own[1 - ARMS_OF_A_SEAT :], (seat, side)


def degrees_apart(one: float, other: float) -> float:
    return abs(math.remainder(one - other, 360))


def trust_in_arms(histories: Histories) -> float:
    """From 0 to 1. Where children share a side of the table, or reach in wherever it is nearest, sides tell nothing.

    A wrong history mixes the seats' arms up, so the one that keeps them apart best decides.
    """
    least, most = SHARED_SIDES
    return min(1, max(0, (most - min((_shared(one.arms) for one in histories), default=0)) / (most - least)))


@lru_cache(maxsize=16 * MOST_HISTORIES)
def _shared(arms: Arms) -> float:
    others = ((side, (at for whose, at in arms if whose != seat)) for seat, side in arms)
    return sum(any(degrees_apart(side, at) < SIDE_SPREAD_DEGREES for at in theirs) for side, theirs in others) / max(
        1, len(arms)
    )


def _likelihood(arms: Arms, seat: int, side: float) -> float:
    """A kernel density over the seat's arms and one that may come from anywhere. 1 is that of an even spread."""
    peak = 360 / (SIDE_SPREAD_DEGREES * math.sqrt(2 * math.pi))
    near = [
        math.exp(-((degrees_apart(side, at) / SIDE_SPREAD_DEGREES) ** 2) / 2) for whose, at in arms if whose == seat
    ]
    return LENT_SHARE + (1 - LENT_SHARE) * (peak * sum(near) + 1) / (len(near) + 1)
