"""What a referee is shown, and what it may say."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Literal, Protocol, Self, TypeVar

from companion.engine.rules import Action, Event

R_co = TypeVar("R_co", covariant=True)
S_contra = TypeVar("S_contra", contravariant=True)
R_contra = TypeVar("R_contra", contravariant=True)

Point = tuple[float, float]
Outline = tuple[Point, ...]


@dataclass(frozen=True)
class Throw:
    """The die has come to rest anew. If a hand brought it there, only what happens next can make it a roll."""

    face: str
    how: Literal["thrown", "found", "set_down", "pushed"] = "thrown"  # found: with no hand seen, and no tumble

    @property
    def is_roll(self) -> bool:
        return self.how in ("thrown", "found")


@dataclass(frozen=True)
class View(Generic[R_co]):
    """One look at the table. What an arm covers is read as it was last seen."""

    reading: R_co
    throws: tuple[Throw, ...] = ()  # not played yet, oldest first
    still: bool = True  # no hand is at work on the game's things
    called: bool = False  # somebody pressed Go or a seat button, and expects an answer
    covered: tuple[Outline, ...] = ()
    lapse: bool = False  # the camera has had no view for a while, so whole turns may have passed
    guessed: bool = False  # that happened earlier in this game, so what the table does not show may be miscounted

    glimpse: bool = False  # a past frame, hand and all: it may show what is no longer there

    def covers(self, point: Point) -> bool:
        return any(encloses(outline, point) for outline in self.covered)


@dataclass(frozen=True)
class Moves:
    """Legal actions that explain the table. The same view is then judged again, so a referee may go step by step."""

    actions: tuple[Action, ...]
    harsh: bool = False  # they go against a player, so a second frame must agree
    throws: int = 0  # how many of the view's they account for
    guessed: bool = False  # whole turns of them were not seen
    # They are only the likeliest. Play goes on with them, and the choices are what could be played instead.
    doubt: "Question | None" = None


@dataclass(frozen=True)
class Fault:
    """A mistake and its mend. It is said once two frames agree, and stands until the ruling changes."""

    event: Event


@dataclass(frozen=True)
class SecondThrow:
    """The die was thrown where a move is due. That is said, and the throw is forgotten."""


@dataclass(frozen=True)
class Remark:
    """No mistake, but worth saying once: what is still to do."""

    event: Event


@dataclass(frozen=True)
class Unsure:
    """Cannot tell. The table looks again a few times, then says this and asks the game's `by_hand` question."""

    event: Event


@dataclass(frozen=True)
class Choice:
    """An answer: it plays actions, or leads to a further question, or with neither just closes the question."""

    label: Event
    actions: tuple[Action, ...] = ()
    then: "Question | None" = None


@dataclass(frozen=True)
class Question:
    """Go takes the choice on offer and Other offers the next. Of just two, Other takes the second at once."""

    event: Event
    choices: tuple[Choice, ...] = ()


@dataclass(frozen=True)
class RollForUs(Action):
    """In a choice, for a lost die: the table rolls, and plays the `Roll`."""


Ruling = Moves | Fault | SecondThrow | Remark | Unsure | Question


class Referee(Protocol[S_contra, R_contra]):
    """A frozen dataclass of all that it remembers. It must cope with any state: moves get taken back."""

    def noting(self, state: S_contra, view: View[R_contra]) -> Self:
        """With that view in its memory. This comes before each `judge`."""

    def judge(self, state: S_contra, view: View[R_contra]) -> Ruling | None:
        """None where the table shows nothing new."""

    def needed(self, state: S_contra, reading: R_contra) -> Sequence[Outline]:
        """The places that have to be seen for the move that is due, the die aside."""

    def agrees(self, state: S_contra, reading: R_contra) -> bool:
        """Whether the table is as the state has it. After a take-back, judging waits for this."""

    def as_it_lies(self, state: S_contra, reading: R_contra) -> tuple[Action, ...]:
        """What makes the game agree with the table, legal or not."""

    def believing(self, state: S_contra, reading: R_contra) -> Self:
        """The family says that the table is as the state has it: what reads otherwise must not block play."""


def encloses(outline: Outline, point: Point) -> bool:
    """The even-odd rule."""
    x, y = point
    sides = zip(outline, outline[1:] + outline[:1], strict=True)
    crossed = (x < ax + (y - ay) * (bx - ax) / (by - ay) for (ax, ay), (bx, by) in sides if (ay > y) != (by > y))
    return sum(crossed) % 2 == 1
