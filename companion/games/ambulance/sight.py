"""How the ambulance game is taught and read."""

from calibration.lessons import Lesson
from companion.games.ambulance.model import Model
from companion.games.ambulance.reader.table import TableReader
from companion.games.ambulance.reading import Streets
from companion.vision.sight import Progress, Sight


def _learn(lesson: Lesson, progress: Progress) -> Model:
    from companion.games.ambulance.lesson.learning import learn  # needs pydantic, which is slow to import

    return learn(lesson, progress)


SIGHT: Sight[Model, Streets] = Sight(_learn, TableReader)
