"""A keyboard in the panel's place."""

import logging
import os
import select
import sys
import termios
import threading
import tty
from collections.abc import Collection
from contextlib import ExitStack

from hardware.panel import OnPress

KEYS = {"g": "go", " ": "go", "o": "other", "b": "back", **{str(seat): f"seat-{seat}" for seat in range(1, 7)}}
HELP = "Keys: g or space is Go, o is Other, b is Back, 1 to 4 are the seats. A capital holds the button."
POLL_SECONDS = 0.1

log = logging.getLogger(__name__)


class KeysPanel:
    """It has no lights and no buzzer: the terminal prints every announcement."""

    def __init__(self, keyboard: int | None = None) -> None:
        self._keyboard = keyboard
        self._undo = ExitStack()

    def open(self, on_press: OnPress) -> None:
        keyboard = self._keyboard if self._keyboard is not None else sys.stdin.fileno() if sys.stdin else None
        if keyboard is None:
            return
        # A job in the background would be stopped for touching its terminal.
        if os.isatty(keyboard):
            if not _in_front(keyboard):
                return
            self._undo.callback(termios.tcsetattr, keyboard, termios.TCSADRAIN, termios.tcgetattr(keyboard))
            tty.setcbreak(keyboard)
        closed = threading.Event()
        thread = threading.Thread(target=_listen, args=(keyboard, on_press, closed), name="keys", daemon=True)
        thread.start()
        self._undo.callback(thread.join)
        self._undo.callback(closed.set)

    def show(self, lights: Collection[str], hertz: float) -> None:
        pass

    def stuck(self) -> list[str]:
        return []

    def close(self) -> None:
        self._undo.close()


def _in_front(terminal: int) -> bool:
    try:
        return os.tcgetpgrp(terminal) == os.getpgrp()
    except OSError:  # not our controlling terminal, so it cannot stop us
        return True


def _listen(keyboard: int, on_press: OnPress, closed: threading.Event) -> None:
    while not closed.is_set():
        if not select.select([keyboard], [], [], POLL_SECONDS)[0]:
            continue
        try:
            typed = os.read(keyboard, 64).decode(errors="ignore")
        except OSError as error:
            log.info("The keyboard is gone: %r", error)
            return
        if not typed:
            return
        for key in typed:
            if key.lower() in KEYS:
                on_press(KEYS[key.lower()], key.isupper())
