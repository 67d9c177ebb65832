"""Cloths, dice and pieces for the readers' tests, painted with the practice table's paint box."""

import math
from random import Random

import cv2
import numpy as np

from calibration.images import jpeg_bytes
from companion.practice.dice import FACE_PIXELS
from companion.practice.paint import PAPER, Canvas, hue, shade
from companion.practice.stage import placed, put

CLOTHS = ("plain", "checks", "stripes", "dots", "flowers")


def cloth(kind, size, seed=0, pitch=64):
    chance = Random(f"{kind} {seed}")
    y, x = np.mgrid[: size[1], : size[0]]
    dye = np.array(hue(chance.random(), 0.7, 0.6)[::-1])
    dyed = {
        "plain": lambda: np.full(x.shape, 0.7),
        "checks": lambda: (x % pitch < pitch / 2) / 2 + (y % pitch < pitch / 2) / 2,
        "stripes": lambda: (x + y // 3) % pitch < pitch / 3,
        "dots": lambda: 1.3 * (np.hypot(x % pitch - pitch / 2, y % pitch - pitch / 2) < pitch / 6),
        "flowers": lambda: np.full(x.shape, 0.15),
    }[kind]()[..., None]
    scene = np.clip(dyed * dye + (1 - dyed) * 232, 0, 255).astype(np.uint8)
    if kind == "flowers":
        flowers = [_flower(chance) for _ in range(6)]
        for _ in range(size[0] * size[1] // 6000):
            at = chance.uniform(0, size[0]), chance.uniform(0, size[1])
            put(scene, chance.choice(flowers), at, chance.uniform(0, 360), thick=0)
    return scene


def _flower(chance):
    radius, colour = chance.randint(12, 28), hue(chance.random(), 0.7, 0.8)
    canvas = Canvas(2 * radius, 2 * radius)
    for petal in range(5):
        canvas.oval(placed((0.6 * radius, 0), (radius, radius), 72 * petal), 0.38 * radius, colour)
    canvas.oval((radius, radius), 0.3 * radius, (245, 200, 40))
    return canvas.sprite()


_GRAIN = np.random.default_rng(0).normal(0, 2, (300, 300, 3)).round().astype(np.int8)
_GRAIN = np.tile(_GRAIN, (8, 8, 1))


def photograph(scene, seed=0, light=(1, 1, 1)):
    lit = cv2.transform(cv2.GaussianBlur(scene, (3, 3), 0.6), np.diag(light).astype(float))
    x, y = (Random(seed + axis / 2).randrange(300) for axis in range(2))
    return cv2.add(lit, _GRAIN[y : y + scene.shape[0], x : x + scene.shape[1]], dtype=cv2.CV_8U)


def save(photo, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jpeg_bytes(photo))


class Die:
    """With faces painted as for the practice table, at any size."""

    def __init__(self, painters, pixels, body=PAPER):
        self.pixels, self.sprites = pixels, {}
        for name, paint in painters.items():
            canvas = Canvas(FACE_PIXELS, FACE_PIXELS)
            canvas.box((0, 0), (FACE_PIXELS, FACE_PIXELS), body, rounding=6)
            paint(canvas)
            self.sprites[name] = canvas.sprite()
        side = Canvas(pixels, pixels)
        side.box((0, 0), (pixels, pixels), shade(body, 0.62), rounding=pixels / 7)
        self._side = side.sprite()

    def lay(self, scene, face, at, angle, tilt=0):
        """A die that is tilted by some degrees shows its next face beside that one."""
        names = list(self.sprites)
        beside = names[(names.index(face) + 1) % len(names)]
        wide, narrow = (round(self.pixels * part(math.radians(tilt))) for part in (math.cos, math.sin))
        if narrow:
            dimmed = self._sized(beside, narrow) * np.array([0.8, 0.8, 0.8, 1])
            put(scene, dimmed.astype(np.uint8), placed(((wide + narrow) / 2, 0), at, angle), angle, thick=4)
        else:
            put(scene, self._side, (at[0] - self.pixels / 14, at[1] + self.pixels / 20), angle, thick=self.pixels / 6)
        put(scene, self._sized(face, wide), at, angle, thick=0)
        return scene

    def write_lesson(self, folder, table, landing):
        """`landing` gives a place for each roll."""
        save(photograph(table), folder / "table.jpg")
        chance = Random(0)
        for face in self.sprites:
            for number in range(1, 4):
                scene = self.lay(table.copy(), face, landing(), chance.uniform(0, 360))
                save(photograph(scene, chance.randrange(999)), folder / face / f"{number}.jpg")
        return folder

    def _sized(self, face, wide):
        way = cv2.INTER_AREA if self.pixels < FACE_PIXELS else cv2.INTER_LINEAR
        return cv2.resize(self.sprites[face], (wide, self.pixels), interpolation=way)
