"""The wizard's pictures of what to lay out. They are the practice table's own lesson, which it also poses there."""

import shutil
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from calibration.images import Array, Image
from companion import games
from companion.games import practice_of
from companion.storage.lessons import Lesson
from companion.storage.saving import saving
from companion.teaching.draft import Draft
from companion.teaching.draft_lessons import answers_in, names_for
from companion.teaching.subjects import DIE
from companion.vision.spec.marks import Mark, close_up
from companion.vision.spec.steps import PhotoStep, TapStep

STEP_PIXELS = 8
THING_LEVELS = 30  # far above the pretend sensor's noise


class Examples:
    """They are drawn when first needed, and stay with the draft."""

    def __init__(self, draft: Draft, seed: int) -> None:
        self._draft, self._seed = draft, seed

    def name_for(self, step: PhotoStep) -> str:
        """In a series, the next one."""
        names = names_for(step, self._lesson())
        if step.hands_free:
            Random(self._seed).shuffle(names)
        numbers = (int(name.partition("-")[2] or 0) for name in self._draft.photos_of(step))
        return names[max(numbers, default=0) % len(names)]

    def photo(self, name: str) -> Image:
        return self._lesson().photo(name)

    def close_up(self, name: str) -> Image:
        """Of what lies on the table."""
        photo = self.photo(name)
        things = np.argwhere(np.abs(_sample(photo) - _bare_table(self._seed)).max(axis=2) > THING_LEVELS)
        corners = (things.min(axis=0), things.max(axis=0)) if len(things) else ()
        return close_up(photo, [Mark(((STEP_PIXELS * x, STEP_PIXELS * y),)) for y, x in corners])

    def path_of(self, name: str) -> Path:
        return self._lesson().path_of(name)

    def taps(self, step: TapStep) -> list[Any]:
        answers = answers_in(self._lesson(), {tap.key for tap in step.taps})
        return [answers[tap.key] for tap in step.taps]

    def _lesson(self) -> Lesson:
        subject, folder = self._draft.subject, self._draft.file.folder / f"example-{self._seed}"
        if not folder.exists():
            game, drawing = games.game_named(subject.removesuffix(DIE)), folder.with_name(".drawing")
            try:
                with saving(folder):
                    practice_of(game.name, self._seed, game.rules.PLAYERS[0]).write_lessons(drawing)
                    (drawing / subject).rename(folder)
            finally:
                shutil.rmtree(drawing, ignore_errors=True)
        return Lesson(folder)


def _sample(photo: Image) -> Array:
    return photo[::STEP_PIXELS, ::STEP_PIXELS].astype(np.int16)


@lru_cache(maxsize=1)
def _bare_table(seed: int) -> Array:
    from companion.practice.stage import Stage  # a real table starts sooner without it

    stage = Stage(seed)
    return _sample(stage.lit(stage.empty()))
