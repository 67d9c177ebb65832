"""Puts events into words, and hands them to all who listen."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from companion.announce.coaching import COACHING
from companion.announce.phrases import PHRASES
from companion.announce.records import RECORDS
from companion.announce.troubles import TROUBLES
from companion.engine.game import Game
from companion.engine.rules import Event, Seating
from companion.engine.saying import Saying
from companion.words import _

SHARED = {**PHRASES, **TROUBLES, **RECORDS, **COACHING}


@dataclass(frozen=True)
class Announcement:
    event: Event
    saying: Saying
    game: str = ""
    follows: bool = False  # something else in the same batch
    repeated: bool = False  # the family has asked to hear it again
    seats: tuple[int, ...] = ()  # who is meant
    is_aside: bool = False


class Listener(Protocol):
    def hear(self, announcement: Announcement) -> None: ...

    def hush(self) -> None:
        """What has not been said yet is stale."""


@dataclass(frozen=True)
class Wording:
    game: Game[Any, Any, Any] | None = None
    names: Sequence[str] = ()

    def name(self, seat: int) -> str:
        given = self.names[seat] if seat < len(self.names) else ""
        return given or _("Player {number}").format(number=seat + 1)

    def saying(self, event: Event) -> Saying:
        if self.game and event.name in self.game.phrases:
            return self.game.phrases[event.name](event, self.name)
        if self.game and event.name == "face":
            return Saying(self.game.faces()[event["face"]])
        # An offer quotes the labels of its choices.
        facts = {key: self.saying(fact).text if isinstance(fact, Event) else fact for key, fact in event.facts.items()}
        return SHARED[event.name](Event(event.name, facts), self.name)


class Announcer:
    def __init__(self, *listeners: Listener) -> None:
        self.listeners = list(listeners)
        self.wording = Wording()
        self.last: tuple[Event, ...] = ()  # all that was said in the last batch
        self.last_words = ""  # of the last event, asides too
        self.seating = Seating(0)
        self._addressed: int | None = None  # the seat that was last spoken to
        self._batch: list[Event] = []

    @property
    def in_this_batch(self) -> Sequence[Event]:
        return self._batch

    def say(self, *events: Event, repeated: bool = False) -> None:
        for event in events:
            follows = bool(self._batch)
            self._batch.append(event)
            self._tell(event, follows, repeated)

    def aside(self, event: Event) -> None:
        """No part of the ruling: it is neither recorded nor said again."""
        self._tell(event, True, False, is_aside=True)

    def hush(self) -> None:
        """Drops what is left of earlier batches."""
        if not self._batch:
            for listener in self.listeners:
                listener.hush()

    def repeat(self, ruling: Sequence[Event] = ()) -> None:
        """The last batch; and before it the ruling, where reminders have come since."""
        self.hush()
        self.say(*(told for told in ruling if told not in self.last), *self.last, repeated=True)

    @contextmanager
    def batch(self) -> Iterator[list[Event]]:
        """What is said in answer to one frame or press belongs together."""
        self._batch = said = list[Event]()
        yield said
        self.last, self._batch = tuple(said) or self.last, []

    def _tell(self, event: Event, follows: bool, repeated: bool, is_aside: bool = False) -> None:
        game, saying = self.wording.game.name if self.wording.game else "", self.wording.saying(event)
        announcement = Announcement(event, saying, game, follows, repeated, self._meant(event, saying), is_aside)
        self.last_words = saying.text
        for listener in self.listeners:
            listener.hear(announcement)

    def _meant(self, event: Event, saying: Saying) -> tuple[int, ...]:
        """An instruction that names nobody is for whoever was last spoken to, where the game has turns."""
        seat, playing = event.facts.get("seat"), tuple(self.seating.playing)
        if seat is None and self.seating.turn is not None and saying.need in ("lesson", "choice"):
            seat = self._addressed if self._addressed in playing else self.seating.turn
        self._addressed = self._addressed if seat is None else seat
        return playing if seat is None or saying.need == "guide" else (seat,)
