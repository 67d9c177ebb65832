"""Which edges meet, and whether they match. It knows outlines and kinds, and no pixel."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Literal

from calibration.images import Point

# Children leave gaps and steps of up to a third of a piece, and lay it up to this much askew.
JOINED_SIDES, JOINED_DEGREES = 0.35, 30

Verdict = Literal["fits", "wrong", "unsure"]


@dataclass(frozen=True)
class Edge:
    """One side of a piece, from corner to corner, clockwise around it."""

    first: Point
    last: Point
    kind: str | None  # what is on it: a road, a colour, a hose's position. None where that cannot be seen.

    @property
    def middle(self) -> Point:
        return (self.first[0] + self.last[0]) / 2, (self.first[1] + self.last[1]) / 2

    @property
    def length(self) -> float:
        return math.dist(self.first, self.last)

    @property
    def degrees(self) -> float:
        return math.degrees(math.atan2(self.last[1] - self.first[1], self.last[0] - self.first[0]))


@dataclass(frozen=True)
class Joint:
    one: Edge
    other: Edge

    @property
    def middle(self) -> Point:
        return Edge(self.one.middle, self.other.middle, None).middle

    @property
    def gap(self) -> float:
        """Between the middles of the two edges, in lengths of the first."""
        return math.dist(self.one.middle, self.other.middle) / self.one.length

    @property
    def askew(self) -> float:
        """By how many degrees the two miss facing each other."""
        return abs((self.one.degrees - self.other.degrees) % 360 - 180)

    @property
    def closed(self) -> bool:
        return self.gap <= JOINED_SIDES and self.askew <= JOINED_DEGREES

    @property
    def verdict(self) -> Verdict:
        return verdict_on(self.one.kind, self.other.kind)


def verdict_on(one: Hashable | None, other: Hashable | None) -> Verdict:
    """On two edges that meet, by what is on each."""
    return "unsure" if one is None or other is None else "fits" if one == other else "wrong"


def edges_of(outline: Sequence[Point], kinds: Sequence[str | None]) -> tuple[Edge, ...]:
    """From the top, clockwise, for corners from the top left."""
    return tuple(Edge(outline[side], outline[(side + 1) % len(outline)], kind) for side, kind in enumerate(kinds))


def joints_among(pieces: Sequence[Sequence[Edge]]) -> Iterator[Joint]:
    """Wherever two of the pieces lie edge to edge."""
    for one, other in combinations(pieces, 2):
        if math.dist(one[0].first, other[0].first) < sum(edge.length for edge in (*one, *other)) / 2:
            yield from (joint for edges in product(one, other) if (joint := Joint(*edges)).closed)
