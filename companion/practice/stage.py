"""The table under the pretend camera: a cloth, things laid on it, a lamp and a sensor's noise."""

import math
from collections.abc import Mapping
from pathlib import Path
from random import Random

import cv2
import numpy as np
import tomlkit

from calibration.images import Array, Image, Point, jpeg_bytes
from companion.practice.paint import Sprite, hue

WIDTH, HEIGHT = 1920, 1080  # about 110 by 62 cm
SHADOW_DEPTH = 0.35
NOISE_LEVELS = 2


def placed(offset: Point, centre: Point, angle: float) -> Point:
    """Where a point ends up that lies at `offset` from the middle of something turned `angle` degrees clockwise."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return centre[0] + cos * offset[0] - sin * offset[1], centre[1] + sin * offset[0] + cos * offset[1]


def put(scene: Image, sprite: Sprite, centre: Point, angle: float = 0, thick: float = 1.5) -> None:
    """Lays a sprite on the scene, turned clockwise. Its shadow is `thick` pixels long."""
    height, width = sprite.shape[:2]
    corners = np.array([placed((x * width, y * height), centre, angle) for x in (-0.5, 0.5) for y in (-0.5, 0.5)])
    left, top = np.maximum(corners.min(axis=0) - 2, 0).astype(int)
    right, bottom = np.minimum(corners.max(axis=0) + 2 * thick + 3, scene.shape[1::-1]).astype(int)
    if right <= left or bottom <= top:
        return
    middle, size = ((width - 1) / 2, (height - 1) / 2), (right - left, bottom - top)
    move = cv2.getRotationMatrix2D(middle, -angle, 1)
    move[:, 2] += (centre[0] - left - middle[0], centre[1] - top - middle[1])
    turned = cv2.warpAffine(sprite, move, size)
    alpha = cv2.extractChannel(turned, 3)
    shown = 255 - alpha
    if thick:
        cast = cv2.warpAffine(alpha, np.array([[1, 0, thick * 0.6], [0, 1, thick]]), size)
        lit = cv2.convertScaleAbs(cv2.blur(cast, (int(thick) | 1,) * 2), alpha=-SHADOW_DEPTH, beta=255)
        shown = cv2.multiply(shown, lit, scale=1 / 255)
    under = cv2.multiply(scene[top:bottom, left:right], cv2.cvtColor(shown, cv2.COLOR_GRAY2BGR), scale=1 / 255)
    scene[top:bottom, left:right] = cv2.add(under, cv2.cvtColor(turned, cv2.COLOR_BGRA2BGR))


class Stage:
    def __init__(self, seed: int) -> None:
        chance = Random(f"stage {seed}")
        self._cloth = _cloth(chance)
        x, y = np.meshgrid(np.linspace(-1, 1, 32), np.linspace(-0.6, 0.6, 18))
        glow = 1 - 0.11 * ((x - chance.uniform(-0.4, 0.4)) ** 2 + (y - chance.uniform(-0.3, 0.3)) ** 2)
        tint = np.array([chance.uniform(0.88, 1), 0.97, chance.uniform(0.94, 1)])
        self._lamp = cv2.resize((glow[..., None] * tint * 255).astype(np.uint8), (WIDTH, HEIGHT))
        self._sensor = Sensor(seed)

    def empty(self) -> Image:
        """A scene to `put` things on."""
        scene: Image = self._cloth.copy()
        return scene

    def lit(self, scene: Image) -> Image:
        """The scene as the lens sees it."""
        image: Image = cv2.GaussianBlur(cv2.multiply(scene, self._lamp, scale=1 / 255), (3, 3), 0.6)
        return image

    def save(self, scene: Image, path: Path) -> None:
        """Photographs the scene for a lesson."""
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(jpeg_bytes(self._sensor.expose(self.lit(scene))))


class Sensor:
    """No two frames of a real camera are the same."""

    def __init__(self, seed: int) -> None:
        self._chance = Random(f"sensor {seed}")
        grain = np.random.default_rng(abs(seed)).normal(0, NOISE_LEVELS, (HEIGHT // 4, WIDTH // 4, 3))
        self._grain: Array = np.tile(grain.round().astype(np.int8), (5, 5, 1))

    def expose(self, image: Image) -> Image:
        x, y = self._chance.randrange(WIDTH // 4), self._chance.randrange(HEIGHT // 4)
        grain = self._grain[y : y + image.shape[0], x : x + image.shape[1]]
        frame: Image = cv2.add(image, grain, dtype=cv2.CV_8U)
        return frame


def write_answers(folder: Path, answers: Mapping[str, object]) -> None:
    (folder / "lesson.toml").write_text(tomlkit.dumps(answers), encoding="utf-8")


def _cloth(chance: Random) -> Image:
    noise = np.random.default_rng(chance.getrandbits(32))
    x, y = np.arange(WIDTH, dtype=np.float32)[None], np.arange(HEIGHT, dtype=np.float32)[:, None]
    weave = cv2.resize(noise.normal(0, 1, (HEIGHT // 3, WIDTH // 3)).astype(np.float32), (WIDTH, HEIGHT))
    colour = hue(chance.random(), chance.uniform(0.25, 0.45), chance.uniform(0.4, 0.62))
    match chance.choice(["planks", "felt", "dots", "stripes"]):
        case "planks":
            colour = hue(chance.uniform(0.06, 0.1), chance.uniform(0.45, 0.6), chance.uniform(0.45, 0.7))
            grain = cv2.resize(noise.normal(0, 1, (HEIGHT // 5, 9)).astype(np.float32), (WIDTH, HEIGHT))
            pattern = 0.05 * grain - 0.2 * (y % 216 < 2)
        case "dots":
            pattern = 0.22 * np.clip(9 - np.hypot((x + y // 70 * 35) % 70 - 35, y % 70 - 35), 0, 1)
        case "stripes":
            pattern = 0.14 * (x % 96 < 30)
        case _:
            pattern = 0.015 * weave
    levels = (1 + pattern + 0.015 * weave).astype(np.float32)
    cloth: Image = cv2.merge([cv2.convertScaleAbs(levels, alpha=level) for level in colour[::-1]])
    return cloth
