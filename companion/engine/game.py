"""All that the rest of the companion knows of a game."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from companion.engine.drawing import Artist
from companion.engine.rules import Action, Event, Outcome, Setup
from companion.engine.rulings import Choice, Question, Referee
from companion.engine.saying import Phrases
from companion.engine.seating import Seating

if TYPE_CHECKING:
    from companion.practice.script import PracticeTable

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


@dataclass(frozen=True)
class Game(Generic[S, M, R]):
    """Words come from functions, so that they follow the table's language."""

    name: str
    title: Callable[[], str]
    icon: str  # one emoji
    players: range

    actions: tuple[type[Action], ...]
    taught: Callable[[M], Mapping[str, Any]]  # for Setup.taught
    start: Callable[[Setup], Outcome[S]]
    apply: Callable[[S, Action], Outcome[S]]  # raises Refusal
    is_over: Callable[[S], bool]

    seating: Callable[[S], Seating]

    referee: Callable[[], Referee[S, R]]
    # What to do now. It has choices only where the table cannot show the answer, or a button may give it too.
    prompt: Callable[[S], Question]
    # Every legal way to go on, for when the camera is unsure, wrong or gone. A whole game can be played through it.
    by_hand: Callable[[S], Question]
    # How to put the table back from the first state to the second, earlier one.
    put_back: Callable[[S, S], Sequence[Event]]
    phrases: Phrases  # for every event, refusal, fault, question and label
    scoreboard: Callable[[S], Scoreboard]
    artist: Artist[S, M, R]
    place_of: Callable[[Choice], str | None]  # in the drawing: a tap there takes that choice
    correction: Callable[[S, str], Correction | None]  # for a tap on any other place
    practice: Callable[[int, int], "PracticeTable[S]"]  # from a seed and the number of players

    follow_ups: tuple[type[Action], ...] = ()  # they only tidy up after a move, so its ruling stays
    memories: tuple[type, ...] = ()  # the dataclasses within its referee, for reports
    faces: Callable[[], Mapping[str, str]] = dict  # its die: each face's name, and its words
    house_rules: Callable[[], Mapping[str, str]] = dict  # each one's name, and its words
    # From the state, the last reading and what the family then answered: what its reader may learn, if anything.
    settled: Callable[[S, R, Sequence[Action]], object | None] = lambda state, reading, actions: None
    # From the state and two readings with no move between them: whether the frames between may show one all the same.
    worth_glimpses: Callable[[S, R, R], bool] = lambda state, before, after: False
    races: Callable[[S], bool] = lambda state: False  # hands never leave in such a state, so it is judged more often
    counts_players: bool = False  # the table shows how many play, so nobody is asked
