"""How any picture die is taught and read."""

from collections.abc import Callable, Mapping, Sequence

from calibration.images import Point
from calibration.lessons import Lesson
from companion.vision.dice.faces import Die
from companion.vision.dice.lesson import learn_die
from companion.vision.dice.photos import candidates_in, check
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
            Step(f"{name}/{{}}", roll.format(face=words), look=_look, least=ROLLS) for name, words in faces().items()
        ]

    return Sight(learn, DieReader, steps, finds_any=True)


def _look(lesson: Lesson, name: str, taps: Sequence[Point]) -> Found:
    die = candidates_in(lesson, name)[0]
    check(lesson, die)
    return Found(_("Is the die in the ring?"), [Mark((die.top.centre,), "right", radius=die.top.side)])
