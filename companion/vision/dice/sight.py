"""How any picture die is taught and read."""

from collections.abc import Callable, Mapping, Sequence

from calibration.images import Point, fit_within
from calibration.lessons import Lesson
from companion.vision.dice import outlines
from companion.vision.dice.faces import Die
from companion.vision.dice.lesson import TABLE, learn_die
from companion.vision.dice.reader import DieReader
from companion.vision.dice.reading import DieReading
from companion.vision.marks import Mark
from companion.vision.sight import Found, Progress, Sight, Step
from companion.words import _

ROLLS = 3  # with three, a poor one is outvoted


def die_sight(faces: Callable[[], Mapping[str, str]] | None) -> Sight[Die, DieReading]:
    """For a game's own die, with each face's name and words; or for any die, whose folders name its faces."""

    def learn(lesson: Lesson, progress: Progress) -> Die:
        return learn_die(lesson, progress, faces() if faces else None)

    def steps() -> Sequence[Step]:
        if faces is None:
            return ()
        roll = _("Lay the die with this on top: {face}. Move and turn it for each photo.")
        return [
            Step(TABLE, _("Take the die off the table."), least=0),
            *(
                Step(f"{name}/{{}}", roll.format(face=words), look=_look, least=ROLLS)
                for name, words in faces().items()
            ),
        ]

    return Sight(learn, DieReader, steps)


def _look(lesson: Lesson, name: str, taps: Sequence[Point]) -> Found:
    photo = lesson.photo(name)
    small = fit_within(photo, outlines.SMALL_PIXELS)
    table = fit_within(lesson.photo(TABLE), outlines.SMALL_PIXELS) if lesson.has(TABLE) else None
    if table is None or table.shape != small.shape:
        return Found(_("Can you see the whole die?"))  # it is found once there are enough photos to compare
    blob = outlines.new_thing(small, table)
    if blob is None:
        raise lesson.retake(name, _("I see no die."))
    zoom = photo.shape[1] / small.shape[1]
    ring = Mark(((blob.centre[0] * zoom, blob.centre[1] * zoom),), "right", radius=blob.width * zoom)
    return Found(_("Is the die in the ring?"), [ring])
