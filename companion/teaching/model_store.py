"""Teaches a box, and gives back what it was taught."""

import logging
import threading
from pathlib import Path
from typing import Any

from calibration.errors import BadInput, NeedsTap, Retake
from companion.storage.box import Box, keep_findings
from companion.storage.lessons import Lesson
from companion.storage.saving import CannotSave
from companion.teaching import cache
from companion.teaching.examples import ExampleFolder
from companion.teaching.online_learner import OnlineLearner
from companion.teaching.subjects import sight_of
from companion.vision.cameras import CheckedReader
from companion.vision.spec.sight import Progress, Reader, Silent

_LOCKS: dict[str, threading.Lock] = {}  # by subject
_UNSAVED: dict[Path, tuple[str, Any]] = {}  # the keys and models that the disk refused, by their cache's path

log = logging.getLogger(__name__)


class NeedsMending(NeedsTap):
    """A stored lesson that cannot be learnt unaided. Its photos were accepted once, so no new ones are asked for."""

    def __str__(self) -> str:
        return (
            f"I need a tap on {self.photo} to learn this lesson again. "
            'Open Teach on the page, and choose "Add to it, or mend it".'
        )


def teach(box: Box, subject: str, folder: Path, progress: Progress) -> None:
    teach_lesson(box, subject, Lesson(folder, box.lens()), progress)


def teach_lesson(box: Box, subject: str, lesson: Lesson, progress: Progress) -> None:
    """The box changes only once the lesson has proved to work."""
    with box.reserved("teaching"):
        model = sight_of(subject).learn(lesson, progress)
        _remember(box, subject, box.keep_lesson(subject, lesson), model)


def is_taught(box: Box, subject: str) -> bool:
    return box.lesson_folder(subject) is not None


def lesson_of(box: Box, subject: str) -> Path:
    folder = box.lesson_folder(subject)
    if folder is None:
        raise BadInput(
            f"The box {box.folder} has not been taught {subject}. "
            f"Teach it on the page, or with: companion teach {subject} LESSON_DIR"
        )
    return folder


def model_of(box: Box, subject: str, progress: Progress | None = None) -> Any:
    """From the cache, or learnt again. A second thread that asks meanwhile waits for the first one's result."""
    with _LOCKS.setdefault(subject, threading.Lock()):
        folder, path = lesson_of(box, subject), _cache_path(box, subject)
        key = _key(box, folder)
        kept_key, model = _UNSAVED.get(path, (None, None))
        model = model if kept_key == key else cache.fetch(path, key)
        if model is None:
            _remember(box, subject, folder, model := _learn_again(box, subject, folder, progress or Silent()))
        return model


def _learn_again(box: Box, subject: str, folder: Path, progress: Progress, straightened: bool = True) -> Any:
    lens = box.lens() if straightened else None
    try:
        model = sight_of(subject).learn(lesson := Lesson(folder, lens, accepted=True), progress)
    except BadInput as error:
        if lens:  # it worked without this lens, so it was taken through another one or reaches past the straight view
            return _learn_again(box, subject, folder, progress, straightened=False)
        if isinstance(error, Retake):
            raise NeedsMending(error.photo, error.why) from error
        raise
    keep_findings(lesson)
    return model


def reader_of(box: Box, subject: str) -> CheckedReader[Any]:
    """With the examples that the family has given."""
    return checked(subject, learner_of(box, subject, model_of(box, subject), keeps=False).reader)


def learner_of(box: Box, subject: str, model: Any, keeps: bool) -> OnlineLearner:
    return OnlineLearner(lambda: sight_of(subject).reader(model), examples_of(box, subject), keeps)


def checked(subject: str, reader: Reader[Any]) -> CheckedReader[Any]:
    return CheckedReader(reader, sight_of(subject).finds_any)


def examples_of(box: Box, subject: str) -> ExampleFolder:
    return ExampleFolder(lesson_of(box, subject))


def _remember(box: Box, subject: str, folder: Path, model: object) -> None:
    path, key = _cache_path(box, subject), _key(box, folder)
    try:
        cache.store(path, key, model)
        _UNSAVED.pop(path, None)
    except CannotSave as error:
        log.info("The next start will be slower: %s", error)
        _UNSAVED[path] = key, model


def _cache_path(box: Box, subject: str) -> Path:
    return box.folder / "cache" / f"{subject}.npz"


def _key(box: Box, folder: Path) -> str:
    files = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in Lesson(folder).files()]
    return repr((folder.name, files, box.lens()))
