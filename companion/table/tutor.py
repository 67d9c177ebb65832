"""Learns stored lessons again, and makes a game's readers, on a thread of its own. On a Pi that can take a minute."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterable

from calibration.errors import BadInput
from companion.engine.rules import Action
from companion.storage.box import Box
from companion.table import damage
from companion.table.eyes import LearningEyes
from companion.table.upkeep import Granted, Learning, Trouble, Wish
from companion.teaching import shelf
from companion.teaching.subjects import die_of

TRIES = 2  # at a game's readers, after a failure that has no known cause
CLOSE_SECONDS = 1.0

log = logging.getLogger(__name__)


class _Interrupted(BaseException):
    """Raised through the learning code, which may catch any Exception."""


class Tutor:
    """All that it finds goes to `post`."""

    def __init__(self, box: Box, post: Callable[[Action], None]) -> None:
        self._box, self._post = box, post
        self._ahead: deque[str] = deque()
        self._wish: Wish | None = None
        self._game = ""  # the one that it is working on
        self._closed = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="tutor", daemon=True)
        self._thread.start()

    def prepare(self, games: Iterable[str]) -> None:
        """Ahead of need, in this order."""
        with self._changed:
            self._ahead = deque(games)
            self._changed.notify()

    def grant(self, wish: Wish) -> None:
        """Ahead of all else. It takes the place of a wish that has not been begun."""
        with self._changed:
            self._wish = wish
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join(CLOSE_SECONDS)

    def step(self, doing: str) -> None:
        wish = self._wish
        if self._closed or (wish and wish.game != self._game):
            raise _Interrupted
        self._post(Learning(self._game, doing))

    def warn(self, warning: str) -> None:
        """The family heard it when they taught the lesson."""

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._wish or self._ahead or self._closed)
                if self._closed:
                    return
                wish, self._wish = self._wish, None
                self._game = wish.game if wish else self._ahead.popleft()
            try:
                eyes = self._work(wish)
                if wish:
                    self._post(Granted(wish, eyes))
            except _Interrupted:
                with self._changed:
                    self._ahead.append(self._game)
            self._post(Learning())

    def _work(self, wish: Wish | None) -> LearningEyes | None:
        for _ in range(TRIES):
            try:
                sound = self._learn(self._game)
                self._learn(die_of(self._game))
                return wish.make() if wish and sound else None
            except Exception:
                log.exception("The readers of %s could not be made", self._game)
        return None

    def _learn(self, subject: str) -> bool:
        if not shelf.is_taught(self._box, subject):
            return False
        news = None
        try:
            shelf.model_of(self._box, subject, self)
        except BadInput as error:
            log.warning("The lesson of %s is damaged: %s", subject, error)
            news = damage.of_lesson(self._box, self._game, subject, error)
        self._post(Trouble(f"lesson:{subject}", news))
        self._post(Trouble(f"examples:{subject}", damage.of_examples(self._box, subject)))
        return news is None
