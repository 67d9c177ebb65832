"""How In a Flash Firefighters is taught and read."""

from collections.abc import Sequence

from companion.games.flash.model import Model
from companion.games.flash.reader import FlashReader
from companion.games.flash.reading import Reading
from companion.storage.lessons import Lesson
from companion.vision.spec.sight import Progress, Sight
from companion.vision.spec.steps import Step


def _learn(lesson: Lesson, progress: Progress) -> Model:
    from companion.games.flash.lesson.learning import learn  # needs pydantic, which is slow to import

    return learn(lesson, progress)


def _steps() -> Sequence[Step]:
    from companion.games.flash.lesson.steps import steps

    return steps()


SIGHT: Sight[Model, Reading] = Sight(_learn, FlashReader, _steps)
