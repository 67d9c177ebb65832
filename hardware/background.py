"""Slow output that never holds up the game, and can be cut short."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

MOST_WAITING = 12  # more than one ruling ever says; older ones are stale by then

log = logging.getLogger(__name__)


class Background(Generic[T]):
    """Performs items in turn on its own thread. `perform` must return soon after its event is set."""

    def __init__(self, name: str, perform: Callable[[T, threading.Event], None]) -> None:
        self._perform = perform
        self._waiting: deque[T] = deque(maxlen=MOST_WAITING)
        self._changed = threading.Condition()
        self._cut = threading.Event()
        self._busy = self._closed = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def add(self, item: T) -> None:
        with self._changed:
            self._waiting.append(item)
            self._changed.notify_all()

    def hush(self) -> None:
        with self._changed:
            self._waiting.clear()
            self._cut.set()

    def finish(self, seconds: float) -> bool:
        """Waits until all is performed, and tells whether it was."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._waiting and not self._busy, seconds)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self.hush()
            self._changed.notify_all()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._busy = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._waiting or self._closed)
                if self._closed:
                    return
                item, self._busy, self._cut = self._waiting.popleft(), True, threading.Event()
            try:
                self._perform(item, self._cut)
            except Exception:  # the next item gets its chance
                log.exception("The %s worker failed", self._thread.name)
