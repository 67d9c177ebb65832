"""All that the rest of the companion knows of a game."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Protocol, TypeVar

from companion.engine.answers import Entry, Path, menu, roll_entries
from companion.engine.drawing import Artist
from companion.engine.referee import Referee
from companion.engine.rules import Action, Event, Roll, Rules
from companion.engine.rulings import Choice, Question
from companion.engine.saying import Phrases

S_contra = TypeVar("S_contra", contravariant=True)
S = TypeVar("S")  # the state: frozen, and comparable with ==
M = TypeVar("M")  # the model that its sight learns
R = TypeVar("R")  # the reading that its sight gives


@dataclass(frozen=True)
class Tally:
    """Things that the page counts out in pictures: two of three medals."""

    icon: str  # one emoji
    count: int
    most: int
    words: str  # the same for a screen reader: "2 medals"


@dataclass(frozen=True)
class Scoreboard:
    seats: Sequence[Sequence[Tally]]
    shared: Sequence[Tally] = ()
    turn: int | None = None


@dataclass(frozen=True)
class Correction:
    """What the family may say of one place in the drawing."""

    question: Question
    amends: type[Action] | None = None  # its choices replace the last action of this kind; otherwise they are a move


class Questions(Protocol[S_contra]):
    """A game's module of what the family is asked, and may enter."""

    def prompt(self, state: S_contra) -> Question:
        """What to do now. It has choices only where the table cannot show the answer, or a button may give it too."""

    def paths(self, state: S_contra, action: Action) -> Iterable[Path]:
        """How that action, which is no roll, is entered by hand."""

    def put_back(self, later: S_contra, earlier: S_contra) -> Sequence[Event]:
        """How to put the table back after a take-back."""

    def place_of(self, choice: Choice) -> str | None:
        """In the drawing: a tap there takes that choice."""

    def correction(self, state: S_contra, place: str) -> Correction | None:
        """For a tap on any other place."""


@dataclass(frozen=True)
class Help(Generic[S, R]):
    """What a game adds to the hints that follow from its legal actions. With no camera there is no reading."""

    reason: Callable[[S, R | None, int | None], Event | None] = lambda state, reading, seat: None  # for what is due
    best: Callable[[S, Sequence[Action]], Action] = lambda state, legal: legal[0]
    telling: Callable[[S, Action], Event | None] = lambda state, action: None  # where the prompt does not name it
    preparation: Callable[[S, R | None], Sequence[Event]] = lambda state, reading: ()  # each is said once
    setback: str = ""  # an event that needs its reason at once
    explains: tuple[str, ...] = ()  # the faults and chores for which the reason holds too
    is_a_race: bool = False  # so a head start makes it fairer


@dataclass(frozen=True)
class Game(Generic[S, M, R]):
    """Words come from functions, so that they follow the table's language."""

    name: str
    title: Callable[[], str]
    icon: str  # one emoji
    rules: Rules[S]
    taught: Callable[[M], Mapping[str, Any]]  # for Setup.taught
    referee: type[Referee[S, R]]
    questions: Questions[S]
    phrases: Phrases  # for every event, refusal, fault, question and label
    scoreboard: Callable[[S], Scoreboard]
    artist: Artist[S, M, R]

    faces: Callable[[], Mapping[str, str]] = dict  # its die: each face's name, and its words
    house_rules: Callable[[], Mapping[str, str]] = dict  # each one's name, and its words
    traceless: Callable[[S], Iterable[Action]] = lambda state: ()  # what only the family can tell has happened
    help: Help[S, R] = field(default_factory=Help)
    untaught: Mapping[str, Any] | None = None  # for Setup.taught, where it can be played by hand with no lesson

    def rolls(self, state: S) -> list[Roll]:
        """Those that are legal now."""
        return [action for action in self.rules.legal_actions(state) if isinstance(action, Roll)]

    def by_hand(self, state: S) -> Question:
        """Every way to go on, for when the camera is unsure, wrong or gone. A whole game can be played through it."""
        actions = (*self.rules.legal_actions(state), *self.traceless(state))
        entries: list[Entry] = [
            (path, (one,)) for one in actions if not isinstance(one, Roll) for path in self.questions.paths(state, one)
        ]
        entries += roll_entries(rolls) if (rolls := self.rolls(state)) else []
        return menu(entries) if entries else replace(self.questions.prompt(state), choices=())
