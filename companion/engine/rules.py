"""The stuff of every game's rules. Rules are pure: a state and an action give the next state and its events."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Protocol, TypeVar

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

    follows_up: ClassVar[bool] = False  # it only tidies up after a move, so that move's ruling stays
    is_secret: ClassVar[bool] = False  # its fields tell what lies face down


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
    away: tuple[int, ...] = ()  # the seats that sit out from the start


@dataclass(frozen=True)
class Outcome(Generic[S]):
    """A game's last event is `game_over`, with `winners` (a list of seats, empty for a loss) and a `reason`."""

    state: S
    events: tuple[Event, ...] = ()


@dataclass(frozen=True)
class Seating:
    """Who plays, who sits out, and whose turn comes next."""

    seats: int
    away: frozenset[int] = frozenset()
    turn: int | None = None  # None in a game without turns

    @property
    def playing(self) -> list[int]:
        """Clockwise, from the one whose turn it is."""
        around = ((seat + (self.turn or 0)) % self.seats for seat in range(self.seats))
        return [seat for seat in around if seat not in self.away]

    @property
    def next(self) -> int:
        return next((seat for seat in self.playing if seat != self.turn), self.turn or 0)

    def after(self, action: GiveTurn | SitOut | Join, allowed: range) -> tuple["Seating", Event]:
        """`allowed` is how many may play."""
        seat = action.seat
        if isinstance(action, Join):
            if seat not in self.away and (seat != self.seats or seat >= allowed[-1]):
                raise Refusal("no_free_seat")
            return Seating(max(self.seats, seat + 1), self.away - {seat}, self.turn), event("joined", seat=seat)
        if seat not in self.playing or (isinstance(action, GiveTurn) and self.turn is None):
            raise Refusal("not_now")
        if isinstance(action, GiveTurn):
            return Seating(self.seats, self.away, seat), event("turn_given", seat=seat)
        if len(self.playing) <= allowed[0]:
            raise Refusal("too_few_players", least=allowed[0])
        turn = self.next if seat == self.turn else self.turn
        return Seating(self.seats, self.away | {seat}, turn), event("sits_out", seat=seat)


class Rules(Protocol[S]):
    """A game's module of rules. States are frozen and hashable."""

    @property
    def PLAYERS(self) -> range: ...

    @property
    def ACTIONS(self) -> tuple[type[Action], ...]:
        """Its own kinds, which its journals hold."""

    def start(self, setup: Setup) -> Outcome[S]: ...

    def legal_actions(self, state: S) -> Iterable[Action]: ...

    def apply(self, state: S, action: Action) -> Outcome[S]:
        """Raises Refusal. It has to take the common actions too."""

    def is_over(self, state: S) -> bool: ...

    def seating(self, state: S) -> Seating: ...


def roll_is_due(rules: Rules[S], state: S) -> bool:
    return any(isinstance(action, Roll) for action in rules.legal_actions(state))
