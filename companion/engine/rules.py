"""The stuff of every game's rules. Rules are pure: a state and an action give the next state and its events."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

S = TypeVar("S")


@dataclass(frozen=True)
class Event:
    """Something to announce. Its facts are JSON values; players are seats, counted from 0."""

    name: str
    facts: Mapping[str, Any] = field(default_factory=dict)

    def __getitem__(self, fact: str) -> Any:
        return self.facts[fact]


def event(name: str, /, **facts: Any) -> Event:
    return Event(name, facts)


class Refusal(Exception):
    """An action that the rules do not allow, and why."""

    def __init__(self, name: str, /, **facts: Any) -> None:
        self.reason = Event(name, facts)
        super().__init__(self.reason)


@dataclass(frozen=True)
class Action:
    """Subclasses are frozen dataclasses of JSON values and tuples. Journals store their names and fields for good."""


@dataclass(frozen=True)
class Roll(Action):
    face: str


@dataclass(frozen=True)
class GiveTurn(Action):
    """The family says whose turn it is, or who starts."""

    seat: int


@dataclass(frozen=True)
class SitOut(Action):
    """For a while, or for good. The seat keeps its number and its score."""

    seat: int


@dataclass(frozen=True)
class Join(Action):
    """A player comes back; or a new one takes the seat after the last."""

    seat: int


@dataclass(frozen=True)
class Relearn(Action):
    """The game has been taught anew in mid-play, with other answers."""

    taught: Mapping[str, Any]


COMMON_ACTIONS = (Roll, GiveTurn, SitOut, Join, Relearn)


@dataclass(frozen=True)
class Setup:
    """All that the rules know before the first action. It heads the journal, so it holds only JSON values."""

    players: int
    taught: Mapping[str, Any] = field(default_factory=dict)  # what the lesson says of this box
    house_rules: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outcome(Generic[S]):
    """A game's last event is `game_over`, with `winners` (a list of seats, empty for a loss) and a `reason`."""

    state: S
    events: tuple[Event, ...] = ()
