"""Listens to the announcements, and keeps the family's records."""

import logging
from collections.abc import Callable

from calibration.errors import BadInput
from companion.announce.announcer import Announcement, Announcer
from companion.announce.stopwatch import Stopwatch
from companion.engine.rules import event
from companion.engine.saying import Cue
from companion.records import GameRecords, Records, keep_records, load_records
from companion.storage.box import Box

SHORTEST_RACE_SECONDS = 2.0  # less is a hose that lay ready

log = logging.getLogger(__name__)


class Scorekeeper:
    """It has to hear last, so that a time follows its verdict. `moves` counts those of the game that is on."""

    def __init__(self, box: Box, announcer: Announcer, stopwatch: Stopwatch, moves: Callable[[], int]) -> None:
        self._box, self._announcer, self._stopwatch, self._moves = box, announcer, stopwatch, moves
        self._before: list[tuple[int, Records]] = []  # each change of this game's, by its move, for a take-back

    def hear(self, announcement: Announcement) -> None:
        told = announcement.event
        if announcement.repeated:
            return
        if told.name in ("game_begins", "resumed"):
            self._before = []
        elif told.name == "taken_back":
            while self._before and self._before[-1][0] > self._moves():
                self._keep(self._before.pop()[1])
        elif told.name == "game_over":
            records, game = self._opened(announcement.game)
            game.played += 1
            for player in set(map(self._player, told["winners"])):
                game.wins[player] = game.wins.get(player, 0) + 1
            self._keep(records)
        elif announcement.saying.cue == Cue.FANFARE and "seat" in told.facts:
            seconds = self._stopwatch.finish(told["seat"])
            if seconds is not None and seconds >= SHORTEST_RACE_SECONDS:
                self._timed(announcement.game, told["seat"], round(seconds, 1))

    def hush(self) -> None:
        pass

    def _timed(self, name: str, seat: int, seconds: float) -> None:
        (records, game), player = self._opened(name), self._player(seat)
        # A first time beats nothing.
        own = player in game.fastest and seconds < game.fastest[player]
        record = "family" if seconds < min(game.fastest.values(), default=0) else "own" if own else None
        game.fastest[player], game.last_race = min(seconds, game.fastest.get(player, seconds)), seconds
        self._keep(records)
        self._announcer.aside(event("race_time", seat=seat, time=seconds, record=record))

    def _player(self, seat: int) -> str:
        return "".join(self._announcer.wording.names[seat : seat + 1]) or f"#{seat + 1}"

    def _opened(self, game: str) -> tuple[Records, GameRecords]:
        try:
            records = load_records(self._box)
        except BadInput:  # keeping them sets a damaged file aside, and refuses a newer one
            records = Records()
        self._before.append((self._moves(), records.model_copy(deep=True)))
        return records, records.games.setdefault(game, GameRecords())

    def _keep(self, records: Records) -> None:
        try:
            keep_records(self._box, records)
        except BadInput as error:  # the journal meets the same disk, and says so
            log.warning("The records are not kept: %s", error)
