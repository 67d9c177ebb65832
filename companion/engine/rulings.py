"""What a referee is shown, and what it may say."""

from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from companion.engine.histories import Histories
from companion.engine.rules import Action, Event

R_co = TypeVar("R_co", covariant=True)

Point = tuple[float, float]
Outline = tuple[Point, ...]


@dataclass(frozen=True)
class Throw:
    """The die has come to rest anew. If a hand brought it there, only what happens next can make it a roll."""

    face: str  # "" for one that was thrown and not read
    # found: with no hand seen, and no tumble. lying: where it is after a gap.
    how: Literal["thrown", "found", "set_down", "pushed", "lying", "unread"] = "thrown"
    side: float | None = None  # from which the arm came, in degrees round the picture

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
    gap: bool = False  # the camera has had no view for a while, so whole turns may have passed
    guessed: bool = False  # steps were missed earlier in this game, so what the table does not show may be miscounted
    wary: bool = False  # the referee has only just caught up, and may still be out of step
    missed: int = 0  # keyframes that were dropped since the last move
    side: float | None = None  # of the last arm that was at work by itself
    histories: Histories = ()
    held: frozenset[int] = frozenset()  # in a race, the seats that are still waiting for their green light
    mid_reach: bool = False  # a past frame, hand and all: it may show what is no longer there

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
    assumed: int = 0  # so many of the first rest on a step that was not seen, and are not told
    # All that are plausible after them. The first ends with these actions, and may have gone another way before.
    histories: Histories = field(default=(), compare=False)


@dataclass(frozen=True)
class Fault:
    """A mistake and its mend. It is said once two frames agree, and stands until the ruling changes."""

    event: Event
    plain: bool = field(default=False, compare=False)  # the table shows it by itself, however the game has gone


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
    goes_on: bool = field(default=False, compare=False)  # a roll in place of an answer takes the first choice
    can_wait: bool = field(default=False, compare=False)  # what the family does next may yet answer it
    unseen: Event | None = field(default=None, compare=False)  # a prompt's words for where there is no camera


@dataclass(frozen=True)
class RollForUs(Action):
    """In a choice, for a lost die: the table rolls, and plays the `Roll`."""


Ruling = Moves | Fault | SecondThrow | Remark | Unsure | Question


def encloses(outline: Outline, point: Point) -> bool:
    """The even-odd rule."""
    x, y = point
    sides = zip(outline, outline[1:] + outline[:1], strict=True)
    crossed = (x < ax + (y - ay) * (bx - ax) / (by - ay) for (ax, ay), (bx, by) in sides if (ay > y) != (by > y))
    return sum(crossed) % 2 == 1
