"""What a referee is shown, and what it may say."""

from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from companion.engine.rules import Action, Event

R_co = TypeVar("R_co", covariant=True)
R = TypeVar("R")
S_contra = TypeVar("S_contra", contravariant=True)
R_contra = TypeVar("R_contra", contravariant=True)


@dataclass(frozen=True)
class View(Generic[R_co]):
    """One look at the table."""

    reading: R_co
    # A roll that has not been played yet. It stays until a ruling plays `Roll(roll)` or has nothing to say.
    roll: str | None = None
    still: bool = True  # False only in the states for which the game asks to see a busy table
    called: bool = False  # somebody pressed Go or a seat button, and expects an answer


@dataclass(frozen=True)
class Moves:
    """Legal actions that explain the table. The same view is then judged again, so a referee may go step by step."""

    actions: tuple[Action, ...]
    harsh: bool = False  # they go against a player, so a second frame must agree


@dataclass(frozen=True)
class Fault:
    """A mistake and its mend. It is said once two frames agree, and stands until the ruling changes."""

    event: Event
    overruled: tuple[Action, ...] = ()  # what was played, should the family say that the table is right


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


Ruling = Moves | Fault | Remark | Unsure | Question


class Referee(Protocol[S_contra, R_contra]):
    """One for each game played. It may remember what it saw, but must cope with any state: moves get taken back."""

    def judge(self, state: S_contra, view: View[R_contra]) -> Ruling | None:
        """None where the table shows nothing new."""

    def agrees(self, state: S_contra, reading: R_contra) -> bool:
        """Whether the table is as the state has it. After a take-back, judging waits for this."""

    def believe(self, state: S_contra, reading: R_contra) -> None:
        """The family says that the table is as the state has it: what reads otherwise must not block play."""
