"""How any picture die is taught and read."""

from collections.abc import Callable, Mapping, Sequence

from companion.storage.lessons import Lesson
from companion.vision.dice.faces import Die
from companion.vision.dice.lesson import learn_die
from companion.vision.dice.reader import DieReader
from companion.vision.dice.reading import DieReading
from companion.vision.dice.steps import die_steps
from companion.vision.spec.sight import Progress, Sight
from companion.vision.spec.steps import Step


def die_sight(faces: Callable[[], Mapping[str, str]] | None) -> Sight[Die, DieReading]:
    """For a game's own die, with each face's name and words; or for any die, whose folders name its faces."""

    def learn(lesson: Lesson, progress: Progress) -> Die:
        return learn_die(lesson, progress, faces() if faces else None)

    def steps() -> Sequence[Step]:
        return die_steps(faces()) if faces else ()

    def reader(die: Die) -> DieReader:
        return DieReader(die, faces or dict)

    return Sight(learn, reader, steps, finds_any=True)
