"""Notes the time of each race in the journal, and tells it."""

from companion.announce.announcer import Announcement, Announcer
from companion.announce.stopwatch import Stopwatch
from companion.engine.rules import event
from companion.engine.saying import Cue
from companion.runtime.table import Table
from companion.session.records import GameRecords
from companion.settings import player_key

SHORTEST_RACE_SECONDS = 2.0  # less is a hose that lay ready


class RaceTimer:
    """It has to hear last, so that a time follows its verdict."""

    def __init__(self, table: Table, announcer: Announcer, stopwatch: Stopwatch) -> None:
        self._table, self._announcer, self._stopwatch = table, announcer, stopwatch

    def hear(self, announcement: Announcement) -> None:
        told = announcement.event
        if announcement.saying.cue == Cue.FANFARE and "seat" in told.facts and not announcement.repeated:
            seconds = self._stopwatch.finish(told["seat"])
            if seconds is not None and seconds >= SHORTEST_RACE_SECONDS:
                self._timed(announcement.game, told["seat"], round(seconds, 1))

    def hush(self) -> None:
        pass

    def _timed(self, game: str, seat: int, seconds: float) -> None:
        fastest = self._table.books.records().get(game, GameRecords()).fastest
        player = player_key(self._announcer.wording.names, seat)
        # A first time beats nothing.
        own = seconds < fastest.get(player, 0)
        record = "family" if seconds < min(fastest.values(), default=0) else "own" if own else None
        self._table.books.note(player=player, seconds=seconds)
        self._announcer.aside(event("race_time", seat=seat, time=seconds, record=record))
