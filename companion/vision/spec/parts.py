"""What a reading may offer Check: parts that are judged by themselves, and statements that can be put right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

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


Where = tuple[str | int, ...]  # a place in a reading's JSON
Answer = str | int | None


@dataclass(frozen=True)
class Statement:
    """One thing that a reading says, and all that the family may say of it instead."""

    where: Where
    words: str
    answers: Mapping[Answer, str]


@runtime_checkable
class Disputable(Protocol):
    def statements(self) -> Sequence[Statement]: ...


def answer_in(told: Any, where: Where) -> Any:
    """None where the JSON has no such place."""
    for key in where:
        told = dict(enumerate(told)) if isinstance(told, list) else told
        told = told.get(key) if isinstance(told, dict) else None
    return told
