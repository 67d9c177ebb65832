"""All that a session remembers, what it is told, and what it asks to be done."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from calibration.aim import Flaw
from companion.engine.histories import SAME_SIDE_DEGREES, Histories, degrees_apart
from companion.engine.referee import Referee
from companion.engine.rules import Action, Event
from companion.engine.rulings import Fault, Outline, Point, Question, Ruling, Throw
from companion.session.match import Match
from companion.vision.spec.sight import Reading

MOST_SECONDS = 2.3  # of looking again at one resting table, should the rulings never agree

# After a take-back the table must first be put back, and then change, before it is judged again.
Mode = Literal["playing", "putting_back", "put_back", "paused"]
Why = Literal["prompt", "ruling", "doubt", "hand", "menu"]
DieTrouble = Literal["die_unreadable", "die_hidden", "second_die"]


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
    untaught: bool = False  # and so it stays blind, whatever the camera does
    held: frozenset[int] = frozenset()  # the seats that are waiting for their green light
    flaws: frozenset[Flaw] = frozenset()  # of the camera, as they were announced
    suspected: frozenset[Flaw] = frozenset()  # and in the last keyframe
    corrections: int = 0  # how often the family has gone against the table
    verdict: tuple[Event, ...] = ()  # what was said of the last move

    # What the family has asked for, and the next keyframe is to answer
    called: bool = False
    accepting: bool = False  # to carry on from the table as it is
    asks_unshown: bool = False  # and after whose turn it is, one more question follows
    entered: str | None = None  # a roll told by hand, which the camera may only now see

    # What has been seen and not played yet
    throws: tuple[Throw, ...] = ()
    side: float | None = None  # of the last arm that was at work by itself
    missed: int = 0  # keyframes that were dropped in this turn
    gap: bool = False  # there has been no view for a while, and the game has not caught up yet
    behind: bool = False  # and moves were made meanwhile

    # How the game may have gone
    histories: Histories = ()  # the first is the journal's
    guessed: bool = False  # steps have been missed in this game
    wary: int = 0  # turns that still have to go as expected, after a gap
    undecided: bool = False  # the histories disagree on whose turn it is, and that has been asked
    blamed: str = ""  # the last fault that was said and not mended

    # The debounce, in the frames' own seconds
    now: float = 0
    changed_at: float | None = None  # when the table last did; None asks for another keyframe
    standing: Ruling | None = None  # what was last said of the table
    seen: Ruling | None = None  # the last ruling, said or not
    seen_at: float = 0  # since when it has held
    settled: bool = False  # another keyframe of the same table would say nothing new
    witnessed: bool = False  # the last keyframe was of a table at rest, and no answer has used it yet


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
        """Whether another keyframe of the same table is needed."""
        if not self.is_watching or (memory := self.memory) is None:
            return False
        is_patient = memory.changed_at is None or memory.now - memory.changed_at < MOST_SECONDS
        return memory.accepting or (is_patient and not memory.settled)


# What a session is told, besides the commands.


@dataclass(frozen=True)
class Arm:
    side: float  # where it crossed the picture's border, in degrees round the middle
    outline: Outline  # of all that it swept over


def side_of_all(arms: Sequence[Arm]) -> float | None:
    """None unless they are one arm."""
    is_one = all(degrees_apart(arm.side, arms[0].side) <= SAME_SIDE_DEGREES for arm in arms)
    return arms[-1].side if arms and is_one else None


@dataclass(frozen=True)
class Circumstances:
    """Of one keyframe: what the frames before it showed."""

    seconds: float = 0
    still: bool = True  # no hand is at work on the game's things
    fresh: bool = False  # something has happened since the last keyframe
    hidden: bool = False  # something that is needed lies under a hand
    poor: bool = False  # it is blurred, or a light is blinking on the table
    gap: bool = False  # the table has been out of sight for a while
    early: bool = False  # it was taken before the last press
    mid_reach: bool = False  # a past frame, with the hand in it
    covered: tuple[Outline, ...] = ()
    handled: tuple[Outline, ...] = ()  # where hands have been since the last keyframe
    arms: tuple[Arm, ...] = ()  # those of them that were at work, the latest last
    tumbles: tuple[Point, ...] = ()  # and where something small has moved by itself
    dropped: "tuple[Circumstances, ...]" = ()  # of the keyframes before it that there was no time to read


@dataclass(frozen=True)
class Observation:
    """A keyframe, as the readers have read it."""

    reading: Reading
    circumstances: Circumstances = field(default_factory=Circumstances)
    flaws: frozenset[Flaw] = frozenset()
    throws: tuple[Throw, ...] = ()
    late: bool = False  # the last of them is the one that came unread before
    die: DieTrouble | None = None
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
    is_blind: bool = False


Input = Action | Observation | Seated | Offered | Retaught


# What a session asks for. A command among its effects is one for the box or the devices.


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
