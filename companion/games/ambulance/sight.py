"""How the ambulance game is taught and read."""

from collections.abc import Sequence
from dataclasses import replace

from companion.games.ambulance.lights import learn_lights, lights_step
from companion.games.ambulance.model import Model
from companion.games.ambulance.reader.table import TableReader
from companion.games.ambulance.reading import Streets
from companion.storage.lessons import Lesson
from companion.vision.spec.sight import Progress, Sight
from companion.vision.spec.steps import Step


def _learn(lesson: Lesson, progress: Progress) -> Model:
    from companion.games.ambulance.lesson.learning import learn  # needs pydantic, which is slow to import

    return replace(learn(lesson, progress), lights=learn_lights(lesson, progress))


def _steps() -> Sequence[Step]:
    from companion.games.ambulance.lesson.steps import steps

    return *steps(), lights_step()


SIGHT: Sight[Model, Streets] = Sight(_learn, TableReader, _steps)
