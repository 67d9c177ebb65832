"""All that a session remembers, what it is told, and what it asks to be done."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from calibration.aim import Flaw
from companion.engine.rules import Action, Event
from companion.engine.rulings import Fault, Outline, Question, Referee, Ruling, Throw
from companion.table.match import Match
from companion.vision.spec.sight import Reading

AGREEING_LOOKS = 2  # before a fault, a question or a remark is believed
UNSURE_LOOKS = 3  # before a doubt becomes a question
PATIENT_LOOKS = 8  # for a doubt while a hand is about, and may be holding what is missing
MOST_LOOKS = 12  # at one resting table, should the rulings never agree

# After a take-back the table must first be put back, and then change, before it is judged again.
Mode = Literal["playing", "putting_back", "put_back", "paused"]
Why = Literal["prompt", "ruling", "doubt", "hand", "menu"]
DieTrouble = Literal["die_unreadable", "die_hidden"]


@dataclass(frozen=True)
class Asked:
    question: Question
    why: Why
    number: int
    offered: int = 0
    move: int = 0  # of a doubt or a correction: the move that its choices would replace
    corrects: str | None = None  # the place of the drawing that was tapped for it
    before: "Asked | None" = None  # the question that led to it


@dataclass(frozen=True)
class Memory:
    """Of one game. With the game's journal, it is all that a report has to hold."""

    referee: Referee[Any, Any]
    seed: int = 0
    draws: int = 0  # rolls made for the family, from that seed
    sees_die: bool = False
    mode: Mode = "playing"
    mode_before_pause: Mode = "playing"
    blind: bool = False
    flaws: frozenset[Flaw] = frozenset()  # of the camera, as they were announced
    suspected: frozenset[Flaw] = frozenset()  # and at the last look
    called: bool = False
    throws: tuple[Throw, ...] = ()
    lapse: bool = False
    guessed: bool = False
    behind: bool = False  # turns may have passed unseen, and it has not asked about them yet
    verdict: tuple[Event, ...] = ()  # what was said of the last move
    standing: Ruling | None = None  # what was last said of the table
    seen: Ruling | None = None  # the last ruling, said or not
    agreeing: int = 0  # looks in a row that gave it
    looks: int = 0  # since the table last changed
    settled: bool = False  # another look at the same table would say nothing new
    witnessed: bool = False  # the last look was at a table at rest, and no answer has used it yet
    corrections: int = 0  # how often the family has gone against the table


@dataclass(frozen=True)
class Session:
    """Between games it has no match and no memory."""

    match: Match | None = None
    memory: Memory | None = None
    reading: Reading | None = None
    asked: Asked | None = None
    questions: int = 0

    @property
    def is_watching(self) -> bool:
        return bool(self.match and self.memory and self.memory.mode != "paused" and not self.match.is_over)

    @property
    def ruling(self) -> tuple[Event, ...]:
        """It holds until the next move, whatever is said meanwhile."""
        if self.memory is None or self.memory.mode == "paused":
            return ()
        return (self.memory.standing.event,) if isinstance(self.memory.standing, Fault) else self.memory.verdict

    @property
    def wants_look(self) -> bool:
        return bool(self.is_watching and self.memory and not self.memory.settled and self.memory.looks < MOST_LOOKS)


# What a session is told, besides the orders.


@dataclass(frozen=True)
class Circumstances:
    """Of one look: what the frames before it showed."""

    still: bool = True  # no hand is at work on the game's things
    fresh: bool = False  # something has happened since the last look
    hidden: bool = False  # something that is needed lies under a hand
    lapse: bool = False  # the table, or the die, has been out of sight for a while
    glimpse: bool = False  # a past frame, with the hand in it
    covered: tuple[Outline, ...] = ()
    handled: tuple[Outline, ...] = ()  # where hands have been since the last look
    tumbles: tuple[tuple[float, float], ...] = ()  # and where something small has moved by itself


@dataclass(frozen=True)
class Seen:
    """A look, as the readers have read it."""

    reading: Reading
    circumstances: Circumstances = field(default_factory=Circumstances)
    flaws: frozenset[Flaw] = frozenset()
    die: Throw | DieTrouble | None = None
    die_in_doubt: bool = False


@dataclass(frozen=True)
class Seated:
    """A game begins, or is resumed."""

    match: Match
    memory: Memory
    opening: tuple[Event, ...] = ()


@dataclass(frozen=True)
class Offered:
    """No game is on, and this is what can be played."""

    question: Question


@dataclass(frozen=True)
class Retaught:
    """The game or its die has been taught anew."""

    sees_die: bool
    taught: Mapping[str, Any]


Input = Action | Seen | Seated | Offered | Retaught


# What a session asks for. An order among its effects is one for the box or the devices.


@dataclass(frozen=True)
class Hush:
    """What has not been said yet is stale."""


@dataclass(frozen=True)
class Keep:
    match: Match


@dataclass(frozen=True)
class Entered:
    """The family has told a move. If `witnessed`, the last picture shows what they named."""

    move: int
    answer: object | None
    face: str | None
    witnessed: bool


@dataclass(frozen=True)
class Unlearn:
    move: int


@dataclass(frozen=True)
class LoseDie:
    """Wherever the die is seen next, it has not been rolled."""


@dataclass(frozen=True)
class OfferGames:
    resume: bool = True


Effect = Event | Hush | Keep | Entered | Unlearn | LoseDie | OfferGames | Action
