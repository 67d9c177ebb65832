"""Puts events into words, and hands them to all who listen."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from companion.announce.phrases import PHRASES
from companion.announce.records import RECORDS
from companion.announce.troubles import TROUBLES
from companion.engine.game import Game
from companion.engine.rules import Event
from companion.engine.saying import Saying
from companion.words import _

SHARED = {**PHRASES, **TROUBLES, **RECORDS}


@dataclass(frozen=True)
class Announcement:
    event: Event
    saying: Saying
    game: str = ""
    follows: bool = False  # something else in the same batch
    repeated: bool = False  # the family has asked to hear it again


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
        self._tell(event, True, False)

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

    def _tell(self, event: Event, follows: bool, repeated: bool) -> None:
        game = self.wording.game.name if self.wording.game else ""
        announcement = Announcement(event, self.wording.saying(event), game, follows, repeated)
        for listener in self.listeners:
            listener.hear(announcement)
