"""For a reading of several things that are each judged by themselves, such as the players' boards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from calibration.images import Point
from companion.vision.spec.marks import Mark, Tone


@dataclass(frozen=True)
class Part:
    words: str
    tone: Tone
    outline: Sequence[Point]
    marks: Sequence[Mark]


@runtime_checkable
class InParts(Protocol):
    def parts(self) -> Sequence[Part]:
        """In the order in which the reading's words and JSON have them."""
