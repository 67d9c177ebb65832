"""A keyboard in the panel's place."""

import logging
import os
import select
import sys
import threading
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack

from hardware.panel import OnPress

KEYS = {"g": "go", " ": "go", "o": "other", "b": "back", **{str(seat): f"seat-{seat}" for seat in range(1, 7)}}
HELP = "Keys: g or space is Go, o is Other, b is Back, 1 to 4 are the seats. A capital holds the button."
POLL_SECONDS = 0.1
Typed = Callable[[], str | None]  # waits a moment, and gives the keys so far; None once the keyboard has ended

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
        if (typed := _keys_of(keyboard, self._undo)) is None:
            return
        closed = threading.Event()
        thread = threading.Thread(target=_listen, args=(typed, on_press, closed), name="keys", daemon=True)
        thread.start()
        self._undo.callback(thread.join)
        self._undo.callback(closed.set)

    def show(self, lights: Collection[str], hertz: float) -> None:
        pass

    def stuck(self) -> list[str]:
        return []

    def close(self) -> None:
        self._undo.close()


def _listen(typed: Typed, on_press: OnPress, closed: threading.Event) -> None:
    try:
        while not closed.is_set() and (keys := typed()) is not None:
            for key in keys:
                if key.lower() in KEYS:
                    on_press(KEYS[key.lower()], key.isupper())
    except OSError as error:
        log.info("The keyboard is gone: %r", error)


if sys.platform == "win32":
    import msvcrt

    def _keys_of(keyboard: int, undo: ExitStack) -> Typed | None:
        def typed() -> str:
            if not msvcrt.kbhit():
                time.sleep(POLL_SECONDS)
                return ""
            if (key := msvcrt.getwch()) in "\0\xe0":  # an arrow or function key, whose second half is a letter
                msvcrt.getwch()
            return key

        return typed if os.isatty(keyboard) else None

else:
    import termios
    import tty

    def _keys_of(keyboard: int, undo: ExitStack) -> Typed | None:
        def typed() -> str | None:
            if not select.select([keyboard], [], [], POLL_SECONDS)[0]:
                return ""
            return keys.decode(errors="ignore") if (keys := os.read(keyboard, 64)) else None

        if os.isatty(keyboard):
            if not _in_front(keyboard):  # a job in the background would be stopped for touching its terminal
                return None
            undo.callback(termios.tcsetattr, keyboard, termios.TCSADRAIN, termios.tcgetattr(keyboard))
            tty.setcbreak(keyboard)
        return typed

    def _in_front(terminal: int) -> bool:
        try:
            return os.tcgetpgrp(terminal) == os.getpgrp()
        except OSError:  # not our controlling terminal, so it cannot stop us
            return True
