"""What a game's pretend players are made of."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from typing import Any, Protocol, TypeVar

from calibration.images import Image, Point
from companion.engine.rules import Action

S_contra = TypeVar("S_contra", contravariant=True)


@dataclass(frozen=True)
class Reach:
    """A hand goes to that pixel. What the script changes next is there when the hand has left."""

    at: Point
    seat: Point | None = None  # where its player sits; with none, the arm comes from the nearest edge


@dataclass(frozen=True)
class Moment:
    """One frame of the table as it is, with no hand at work."""


@dataclass(frozen=True)
class Settle:
    """Hands leave, and the referee gets a good look. Any fault that it finds is a wrong ruling."""


@dataclass(frozen=True)
class Press:
    button: str  # "go", "other", "back", "seat-1", ...


@dataclass(frozen=True)
class Expect:
    """Hands leave, and the players wait to hear this event, with at least these facts.

    Any other fault, or silence, is a wrong ruling. Asked a question meanwhile, they choose what `truth` begins with.
    """

    event: str
    facts: Mapping[str, Any] = field(default_factory=dict)
    truth: tuple[Action, ...] = ()  # what they really played since the last Expect
    mistake: str | None = None  # the name of the mistake that they made on purpose


Beat = Reach | Moment | Settle | Press | Expect


def played_from(seat: Point, beats: Iterator[Beat]) -> Iterator[Beat]:
    """The referee takes an arm's side for evidence of who plays, so arms have to come from the right one."""
    return (replace(beat, seat=beat.seat or seat) if isinstance(beat, Reach) else beat for beat in beats)


class Slips:
    """Decides whether a mistake is made, by its chance where it can be. Each is made at most once in a game."""

    def __init__(self, chances: Mapping[str, float], chance: Random) -> None:
        self._left, self._chance = dict(chances), chance

    def __call__(self, mistake: str) -> bool:
        if mistake not in self._left or self._chance.random() >= self._left[mistake]:
            return False
        del self._left[mistake]
        return True


class PracticeTable(Protocol[S_contra]):
    """It may read the game's state, as a family hears it. The referee gets nothing from it but frames and presses."""

    mistakes: tuple[str, ...]  # all that its players can make
    beside_the_play: Point  # where a hand can rest without hiding anything

    def write_lessons(self, folder: Path) -> None:
        """A lesson folder in there for each subject: the game's name, and GAME-die where it has a die."""

    def draw(self) -> Image:
        """The table as it is now, without hands. It is asked once after each change."""

    def arrange(self, state: S_contra) -> None:
        """Lays the table out as any state has it: at the start, on resuming, and after a take-back."""

    def play(self, state: S_contra) -> Iterator[Beat]:
        """One move or a few, perhaps with a mistake and its mend. Then it is called again, with the new state."""
