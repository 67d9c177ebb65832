"""One stream that is kept open, with silence between the sounds. A screen on HDMI misses the start of each new one."""

import logging
import subprocess
import threading
from collections import deque

import numpy as np
from numpy.typing import NDArray

RATE, CHUNK = 22050, 441  # samples a second, and in one write
PIPE_BYTES, BUFFER_MICROSECONDS = 4096, 150_000  # small, so that what is cut short ends soon
WAKING_CHUNKS = 100  # two seconds, until the screen plays
POLL_SECONDS = 0.02

log = logging.getLogger(__name__)


class SteadySound:
    """Through aplay, on the card that is in use when it is made. Raises OSError."""

    def __init__(self) -> None:
        command = [
            "aplay",
            "-q",
            "-t",
            "raw",
            "-f",
            "S16_LE",
            "-c",
            "1",
            "-r",
            str(RATE),
            "-B",
            str(BUFFER_MICROSECONDS),
        ]
        self._aplay = subprocess.Popen(
            command, bufsize=0, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, pipesize=PIPE_BYTES
        )
        self._chunks: deque[bytes] = deque()
        self._feeder = threading.Thread(target=self._feed, name="steady sound", daemon=True)
        self._feeder.start()

    @property
    def is_open(self) -> bool:
        return self._feeder.is_alive()

    def play(self, samples: NDArray[np.float64], rate: int, cut: threading.Event) -> bool:
        """Of one channel. Returns when they are over or cut short; False if the card has gone."""
        at = np.arange(0, len(samples), rate / RATE)
        sound = np.interp(at, np.arange(len(samples)), samples).astype("<i2") if len(samples) else samples
        self._chunks += (sound[start : start + CHUNK].tobytes() for start in range(0, len(sound), CHUNK))
        while self._chunks and self.is_open and not cut.wait(POLL_SECONDS):
            pass
        self._chunks.clear()
        return self.is_open

    def close(self) -> None:
        self._aplay.kill()
        self._feeder.join()

    def _feed(self) -> None:
        silence = bytes(2 * CHUNK)
        with self._aplay:
            assert self._aplay.stdin
            try:
                self._aplay.stdin.write(silence * WAKING_CHUNKS)
                while True:
                    self._aplay.stdin.write(self._next() or silence)
            except OSError as error:
                log.debug("The steady stream has ended: %r", error)

    def _next(self) -> bytes | None:
        try:
            return self._chunks.popleft()
        except IndexError:
            return None
