"""The practice table's lessons, and drafts that are part of the way through them."""

import tomllib
from functools import cache

import cv2

from calibration.photos import load_photo
from companion.games import NAMES, practice_of
from companion.storage.lessons import Lesson
from companion.teaching.draft import Draft
from companion.vision.spec.steps import PhotoStep, TapStep
from tests.helpers import SEED


@cache
def drawn_lessons(base):
    """Once for all tests, in a folder under pytest's own."""
    for game in NAMES:
        practice_of(game, SEED, 2).write_lessons(base / "lessons")
    return base / "lessons"


def answers_of(folder):
    return tomllib.loads((folder / "lesson.toml").read_text())


def blurred(path, folder, sigma=4):
    cv2.imwrite(str(copy := folder / "blurred.jpg"), cv2.GaussianBlur(cv2.imread(str(path)), (0, 0), sigma))
    return copy


def drafted(box, lessons, subject, until=None):
    """A game's draft with no mistake, at that step; or ready to be learnt."""
    draft, lesson = Draft.begin(box, subject), Lesson(lessons / subject)
    while draft.kept.at not in (until, None):
        step, answers = draft.open_steps()[-1], answers_of(lesson.folder)
        if isinstance(step, PhotoStep):
            for name in lesson.names(step.name):
                assert draft.take(step.name, load_photo(lesson.path_of(name))) is None
            continue
        if isinstance(step, TapStep) and None in draft.points(step):
            for number, point in enumerate(answers.get("hose_corners") or [answers["truck"], *answers["spaces"]]):
                draft.tap(step.name, {number: tuple(point)})
        if step.name == "counts":
            draft.pick(step.name, [("hydrant_spaces",)], answers["hydrant_spaces"])
        draft.confirm(step.name)
    return draft
