"""Times races by what the family hears: from the green light to the call. Checks in between do not count."""

import time
from collections.abc import Callable

from companion.announce.announcer import Announcement
from companion.engine.saying import Cue


class Stopwatch:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self.is_interrupted = False  # a claim has failed, so the next start goes on with the same race
        self.ahead: int | None = None  # the seat with a head start
        self._signals: list[float] = []  # of this stretch: two with a head start
        self._stopped_at: float | None = None
        self._earlier: float | None = 0  # the stretches before; None if one began with no signal
        self._head_start = 0.0

    def signal(self) -> None:
        """The light has turned green. Safe from the buzzer's thread."""
        self._signals.append(self._clock())

    def hear(self, announcement: Announcement) -> None:
        cue = announcement.saying.cue
        if announcement.repeated:
            return
        if announcement.event.name in ("game_begins", "resumed"):
            self._reset()
        elif announcement.event.name in ("taken_back", "menu"):
            self._earlier = None if self._signals or self.is_interrupted else self._earlier
        elif announcement.event.name == "early_start":  # the race begins anew, but some have built already
            self._earlier, self._signals, self._stopped_at = None if self._signals else self._earlier, [], None
        elif cue == Cue.STOP:
            self._stopped_at = self._clock()
        elif cue == Cue.FAULT and self._stopped_at is not None:
            self._earlier, self.is_interrupted = self._so_far(), True
            self._signals, self._stopped_at = [], None

    def finish(self, seat: int) -> float | None:
        """The winner's seconds, if the whole race was timed."""
        seconds = self._so_far()
        seconds = None if seconds is None else seconds - self._head_start * (seat != self.ahead)
        self._reset()
        return seconds

    def _so_far(self) -> float | None:
        if not self._signals or self._stopped_at is None or self._earlier is None:
            return None
        self._head_start += self._signals[-1] - self._signals[0]
        return self._earlier + self._stopped_at - self._signals[0]

    def _reset(self) -> None:
        self.is_interrupted, self._signals, self._stopped_at, self._earlier, self._head_start = False, [], None, 0, 0
