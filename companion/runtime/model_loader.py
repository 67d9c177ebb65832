"""Learns stored lessons again, and makes a game's readers, on a worker. On a Pi that can take a minute."""

import logging
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from calibration.errors import BadInput
from companion.runtime import integrity
from companion.runtime.perception import Perception
from companion.runtime.system_events import Learning, Post, Trouble
from companion.storage.box import Box
from companion.teaching import model_store
from companion.teaching.subjects import die_of

log = logging.getLogger(__name__)


class _Interrupted(BaseException):
    """Raised through the learning code, which may catch any Exception."""


class ModelLoader:
    """All that it finds goes to `post`."""

    def __init__(self, box: Box, post: Post) -> None:
        self._box, self._post, self._worker = box, post, ThreadPoolExecutor(1, "model loader")
        self._ahead: dict[str, Future[Perception | None]] = {}
        self._game = self._wanted = ""  # the one that it is working on, and the one that somebody waits for
        self._closed = False

    def prepare(self, games: Iterable[str]) -> None:
        """Ahead of need, in this order."""
        for future in self._ahead.values():
            future.cancel()
        self._ahead = {game: self._worker.submit(self._load, game, None) for game in games}

    def load(self, game: str, make: Callable[[], Perception]) -> Future[Perception | None]:
        """Ahead of all else. It gives None where the readers could not be made, or another game was asked for."""
        unfinished = [name for name, future in self._ahead.items() if future.cancel() or not future.done()]
        self._wanted = game
        future = self._worker.submit(self._load, game, make)
        self.prepare(name for name in unfinished if name != game)
        return future

    def close(self) -> None:
        self._closed = True
        self._worker.shutdown(wait=False, cancel_futures=True)

    def step(self, doing: str) -> None:
        if self._closed or self._wanted not in ("", self._game):
            raise _Interrupted
        self._post(Learning(self._game, doing))

    def warn(self, warning: str) -> None:
        """The family heard it when they taught the lesson."""

    def _load(self, game: str, make: Callable[[], Perception] | None) -> Perception | None:
        self._game = game
        try:
            sound = self._learn(game)
            self._learn(die_of(game))
            return make() if make and sound else None
        except _Interrupted:
            log.info("Learning %s has to wait", game)
        except Exception:
            log.exception("The readers of %s could not be made", game)
        finally:
            self._wanted = "" if make and self._wanted == game else self._wanted
            self._post(Learning())
        return None

    def _learn(self, subject: str) -> bool:
        if not model_store.is_taught(self._box, subject):
            return False
        news = None
        try:
            model_store.model_of(self._box, subject, self)
        except BadInput as error:
            log.warning("The lesson of %s is damaged: %s", subject, error)
            news = integrity.of_lesson(self._box, self._game, subject, error)
        self._post(Trouble(f"lesson:{subject}", news))
        self._post(Trouble(f"examples:{subject}", integrity.of_examples(self._box, subject)))
        return news is None
