"""A pretend picture die."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from random import Random

import cv2
import numpy as np

from calibration.images import Image, Point
from companion.practice.paint import PAPER, Canvas, Colour, shade
from companion.practice.script import Beat, Moment, Reach, Settle
from companion.practice.stage import HEIGHT, WIDTH, Stage, placed, put

FACE_PIXELS = 42
ROLLS_A_FACE = 3
LEAN = 0.012  # how far the top seems to move outwards, for each pixel from the frame's middle


class PracticeDie:
    """`faces` paint their picture on a canvas of FACE_PIXELS a side. It lands within `reach` of `area`."""

    def __init__(
        self,
        faces: Mapping[str, Callable[[Canvas], None]],
        area: Point,
        reach: float,
        chance: Random,
        body: Colour = PAPER,
    ) -> None:
        self._area, self._reach, self._chance = area, reach, chance
        self._faces = {}
        for name, paint in faces.items():
            canvas = Canvas(FACE_PIXELS, FACE_PIXELS)
            canvas.box((0, 0), (FACE_PIXELS, FACE_PIXELS), body, rounding=7)
            paint(canvas)
            self._faces[name] = canvas.sprite()
        side = Canvas(FACE_PIXELS, FACE_PIXELS)
        side.box((0, 0), (FACE_PIXELS, FACE_PIXELS), shade(body, 0.62), rounding=7)
        self._side = side.sprite()
        self.face: str | None = None  # None while it is off the table
        self.at, self.angle, self.cocked = area, 0.0, False

    def roll(self, face: str, cocked: bool = False) -> None:
        before = self.at
        while np.hypot(self.at[0] - before[0], self.at[1] - before[1]) < min(FACE_PIXELS, self._reach / 2):
            self.at = placed((self._reach * self._chance.random() ** 0.5, 0), self._area, self._chance.uniform(0, 360))
        self.face, self.angle, self.cocked = face, self._chance.uniform(0, 360), cocked

    def throw(self, face: str, cocked: bool = False) -> Iterator[Beat]:
        """It is picked up, tumbles, and comes to rest."""
        yield Reach(self.at)
        self.roll(face, cocked)
        landing, angle, way = self.at, self.angle, self._chance.uniform(0, 360)
        for left in (2, 1):
            self.face, self.cocked = self._chance.choice(list(self._faces)), False
            self.at, self.angle = placed((left * FACE_PIXELS, 0), landing, way), self._chance.uniform(0, 360)
            yield Moment()
        self.face, self.at, self.angle, self.cocked = face, landing, angle, cocked
        yield from (Moment(), Moment())

    def push(self) -> Iterator[Beat]:
        """To the next child, under a hand, with the same face up."""
        if self.face is None or self.cocked:
            return
        face, angle = self.face, self.angle
        yield Reach(self.at)
        self.roll(face)
        self.face, self.angle = None, angle
        yield Reach(self.at)
        self.face = face
        yield Settle()

    def draw(self, scene: Image) -> None:
        if self.face is None:
            return
        if self.cocked:
            self._draw_on_its_edge(scene, self.face)
            return
        lean = (self.at[0] - WIDTH / 2) * LEAN, (self.at[1] - HEIGHT / 2) * LEAN
        for depth in (1, 0.66, 0.33):
            foot = self.at[0] - lean[0] * depth, self.at[1] - lean[1] * depth
            put(scene, self._side, foot, self.angle, thick=7 if depth == 1 else 0)
        put(scene, self._faces[self.face], self.at, self.angle, thick=0)

    def write_lesson(self, stage: Stage, folder: Path) -> None:
        stage.save(stage.empty(), folder / "table.jpg")
        for face in self._faces:
            for number in range(1, ROLLS_A_FACE + 1):
                self.roll(face)
                self.draw(scene := stage.empty())
                stage.save(scene, folder / face / f"{number}.jpg")
        self.face = None

    def _draw_on_its_edge(self, scene: Image, face: str) -> None:
        other = next(name for name in self._faces if name != face)
        narrow = round(FACE_PIXELS * 0.7)
        for name, side in ((face, -1), (other, 1)):
            slanted = cv2.resize(self._faces[name], (narrow, FACE_PIXELS), interpolation=cv2.INTER_AREA)
            put(scene, slanted, placed((side * narrow / 2, 0), self.at, self.angle), self.angle, thick=4)
