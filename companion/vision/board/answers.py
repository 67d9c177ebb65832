"""What the lesson.toml of any board says."""

from pathlib import PurePosixPath
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from calibration.errors import BadInput
from companion.storage.lessons import ANSWERS, Lesson
from companion.storage.toml_files import Form, Tap, keyword, one_of
from companion.vision.board.learning import BoardLesson
from companion.vision.board.plan import pitches_of

MOST_PLACES, MOST_KINDS = 1000, 64
LEAST_PITCH_PIXELS = 4  # a tap is about that far off

Kind = Annotated[
    str, BeforeValidator(lambda kind: str(kind).strip() if type(kind) in (int, str) else kind), Field(min_length=1)
]


class PhotoAnswers(Form):
    file: Annotated[str, Field(min_length=1)]
    on: dict[str, Kind]


class Answers(Form):
    game: Annotated[Literal["board"], keyword("board")] = "board"
    empty: Annotated[str, Field(min_length=1)] = "empty.jpg"
    places: Annotated[dict[str, Tap], Field(min_length=2, max_length=MOST_PLACES)]
    photos: Annotated[list[PhotoAnswers], Field(min_length=1)]


def declared_in(lesson: Lesson) -> tuple[list[str], BoardLesson]:
    """With the names of the places."""
    answers, source = lesson.answers(Answers), lesson.folder / ANSWERS
    names, empty = list(answers.places), _name_of(lesson, answers.empty)
    taps = lesson.taps(empty, list(answers.places.values()))
    if (pitches := pitches_of(taps)).min() < LEAST_PITCH_PIXELS:
        one, other = np.argsort(pitches, kind="stable")[:2]
        raise BadInput(f"{source}: {names[one]} and {names[other]} are the same place. Tap them again.")
    photos: dict[str, dict[int, str]] = {}
    for number, photo in enumerate(answers.photos, 1):
        try:
            on = {
                names.index(place if place in names else one_of(place, names)): kind for place, kind in photo.on.items()
            }
        except ValueError as error:
            raise BadInput(f"{source}: photos.{number}.on: the place {error}") from None
        if len(on) < len(photo.on):
            raise BadInput(f"{source}: photos.{number}.on: a place is there twice, in two spellings. Keep one.")
        if (name := _name_of(lesson, photo.file)).lower() in map(str.lower, [*photos, empty] if on else photos):
            raise BadInput(f"{source}: photos.{number}.file: {photo.file} is there twice. Keep one.")
        photos[name] = on
    if not 0 < len({kind for on in photos.values() for kind in on.values()}) <= MOST_KINDS:
        raise BadInput(
            f"{source}: the photos have to show from 1 to {MOST_KINDS} kinds of piece. Say what is on the board."
        )
    return names, BoardLesson(empty, taps, photos)


def _name_of(lesson: Lesson, file: str) -> str:
    name = file.strip().replace("\\", "/").removeprefix("./")
    return name if lesson.has(name) else name.removesuffix(PurePosixPath(name).suffix)
