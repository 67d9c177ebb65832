"""The log, for the terminal and for a bundle that a family can hand on. It holds no name and no token."""

import logging
import os
import re
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from calibration.errors import tolerating
from companion.announce.announcer import Announcement

MOST_LINES = 3000
MOST_FILE_BYTES = 300_000
OWN_PACKAGES = ("companion", "calibration", "hardware")

log = logging.getLogger(__name__)


class Logbook(logging.Handler):
    """Holds the newest records in memory, so that a full disk loses none. It also listens to what is announced."""

    def __init__(self, secrets: Callable[[], Iterable[str]], on_failure: Callable[[], None]) -> None:
        super().__init__(logging.INFO)
        self._secrets, self._on_failure = secrets, on_failure
        self._lines: deque[str] = deque(maxlen=MOST_LINES)
        # The service's own folder: what went wrong before a restart is the most worth knowing.
        folder = os.environ.get("STATE_DIRECTORY")
        self._file = Path(folder) / "companion.log" if folder else None
        self.setFormatter(_Discreet(self.discreet))

    @contextmanager
    def kept(self) -> Iterator[None]:
        terminal = logging.StreamHandler()
        others: list[logging.Handler] = [terminal]
        if self._file:
            others.append(_QuietFile(self._file, maxBytes=MOST_FILE_BYTES, backupCount=1, encoding="utf-8", delay=True))
        for handler in others:
            handler.setLevel(logging.WARNING)
            handler.setFormatter(self.formatter)
        for name in OWN_PACKAGES:
            logging.getLogger(name).setLevel(logging.INFO)
        root, hook, threading.excepthook = logging.getLogger(), threading.excepthook, _log_ended_thread
        for handler in (self, *others):
            root.addHandler(handler)
        try:
            yield
        except Exception:
            log.warning("The companion has stopped", exc_info=True)
            raise
        finally:
            threading.excepthook = hook
            for handler in (self, *others):
                root.removeHandler(handler)
                with suppress(OSError):
                    handler.close()

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self._lines.append(self.format(record))
        except Exception:
            self.handleError(record)
        if record.levelno >= logging.ERROR and record.exc_info:
            self._on_failure()

    def hear(self, announcement: Announcement) -> None:
        log.info("Said %s", announcement.event.name)

    def hush(self) -> None:
        pass

    def texts(self) -> dict[str, str]:
        """By file name."""
        texts = {"log.txt": "\n".join(list(self._lines))}
        for path in sorted(self._file.parent.glob(f"{self._file.name}*")) if self._file else ():
            with tolerating(OSError, then="A log file is left out"):
                texts[f"{path.name}.txt"] = path.read_text(encoding="utf-8", errors="replace")
        return {name: self.discreet(text) for name, text in texts.items()}

    def discreet(self, text: str) -> str:
        text = re.sub(r"/(home|Users)/[^/\s]+", r"/\1/…", text)
        for secret in sorted(filter(None, self._secrets()), key=len, reverse=True):
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "…", text)
        return text


class _Discreet(logging.Formatter):
    def __init__(self, discreet: Callable[[str], str]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._discreet = discreet

    def format(self, record: logging.LogRecord) -> str:
        return self._discreet(super().format(record))


class _QuietFile(RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """The disk is full, which the family is told."""


def _log_ended_thread(ended: threading.ExceptHookArgs) -> None:
    log.error("The thread %s has ended", ended.thread and ended.thread.name, exc_info=ended.exc_value)
