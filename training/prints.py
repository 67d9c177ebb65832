"""Made-up prints and tablecloths. They are far more varied than real ones, so that no network can lean on a style."""

import colorsys
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from calibration.images import Array, Image

SWATCH_PIXELS = 320
Colour = tuple[float, float, float]


def any_colour(random: Generator) -> Colour:
    saturation = random.choice([random.uniform(0, 0.12), random.uniform(0.1, 0.55), random.uniform(0.4, 0.95)])
    red, green, blue = colorsys.hsv_to_rgb(random.random(), saturation, random.uniform(0.02, 1) ** 0.5)
    return 250 * blue, 250 * green, 250 * red


def near_colour(random: Generator, colour: Colour, spread: float) -> Colour:
    blue, green, red = np.clip(colour * np.exp(random.normal(0, spread) + random.normal(0, spread / 2, 3)), 0, 255)
    return blue, green, red


def noise(random: Generator, size: tuple[int, int], cells: tuple[float, float]) -> Array:
    """Smooth noise of that width and height, with so many bumps across and down."""
    coarse = random.standard_normal((int(cells[1]) + 2, int(cells[0]) + 2), np.float32)
    smooth: Array = cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)
    return smooth


def scribble(random: Generator, picture: Image, reach: float, colour: Colour, at: Array | None = None) -> None:
    """Draws one shape, about `reach` pixels from its middle."""
    at = random.random(2) * picture.shape[1::-1] if at is None else at
    kind, pen = random.random(), max(1, round(reach * random.uniform(0.05, 0.4)))
    if kind < 0.12:
        text, font = "".join(random.choice([*"0123456789xABkmsW"], random.integers(1, 4))), int(random.integers(5))
        corner = (at + np.array([-reach, reach / 2])).astype(int)
        cv2.putText(picture, text, corner, font, reach / 18, colour, min(pen, 4), cv2.LINE_AA)
        return
    corners = 4 if kind < 0.35 else 20 if kind < 0.65 else int(random.integers(3, 11))
    turns = (np.arange(corners) + 0.5) * 2 * np.pi / corners
    radii = reach * (1 if kind < 0.65 else random.uniform(0.35, 1.2, corners))
    shape = radii * (np.cos(turns) + 1j * np.sin(turns) * random.choice([1, random.uniform(0.3, 1)]))
    shape = shape * np.exp(1j * random.choice([0, random.uniform(0, 7)]))
    points = ((np.column_stack([shape.real, shape.imag]) + at) * 16).astype(np.int32)
    if kind > 0.88:
        cv2.polylines(picture, [points[:4]], False, colour, pen, cv2.LINE_AA, 4)
        return
    cv2.fillPoly(picture, [points], colour, cv2.LINE_AA, 4)
    if random.random() < 0.3:
        cv2.polylines(picture, [points], True, np.multiply(colour, random.uniform(0, 0.6)), 1, cv2.LINE_AA, 4)


def _flat(colour: Colour, pixels: int = SWATCH_PIXELS) -> Image:
    return np.full((pixels, pixels, 3), colour, np.uint8)


def _mixed(one: Colour, other: Colour, share: Array) -> Image:
    return np.asarray((one + share[..., None] * np.subtract(other, one)).clip(0, 255).astype(np.uint8))


def _plain(random: Generator) -> Image:
    colour, cells = any_colour(random), random.uniform(3, 200)
    mottle = noise(random, (SWATCH_PIXELS,) * 2, (cells, cells)) * random.uniform(0, 0.3) ** 2
    return _mixed(colour, (0, 0, 0), mottle)


def _wood(random: Generator) -> Image:
    size, down = (SWATCH_PIXELS,) * 2, np.arange(SWATCH_PIXELS, dtype=np.float32)[:, None]
    rings = np.sin(down * random.uniform(0.1, 1.2) + random.uniform(1, 6) * noise(random, size, (1, 6)))
    grain = noise(random, size, (random.uniform(2, 20), random.uniform(60, 300)))
    planks = down // (width := random.uniform(30, 300))
    shade = random.uniform(0, 0.1) * (rings + np.sin(planks * 12.9)) + random.uniform(0.01, 0.12) * grain
    shade += (down % width < 1.3) * random.uniform(0, 0.5) + 0.04 * noise(random, size, (3, 12))
    red, green, blue = colorsys.hsv_to_rgb(
        random.uniform(0.04, 0.13), random.uniform(0.1, 0.7), random.uniform(60, 235)
    )
    return _mixed((blue, green, red), (0, 0, 0), shade)


def _woven(random: Generator) -> Image:
    """Checks, stripes and tartans."""
    period, line = random.uniform(8, 70), np.arange(SWATCH_PIXELS)
    threads = (line % period < period * random.choice([0.5, random.uniform(0.05, 0.6)])).astype(np.float32)
    across, down = threads[None], threads[:, None]
    dye = [(across + down) / 2, (across + down) / 2, abs(across - down), np.maximum(across, down), across + 0 * down]
    ground = near_colour(random, (228, 232, 235), 0.05) if random.random() < 0.6 else any_colour(random)
    return _mixed(ground, any_colour(random), dye[random.integers(len(dye))])


def _repeated(random: Generator) -> Image:
    """Dots, flowers and other motifs."""
    period = int(random.uniform(10, 100))
    motif = _flat(any_colour(random), period)
    for _ in range(random.integers(1, 2 + period // 8)):
        at = random.uniform(0.25, 0.75, 2) * period
        scribble(random, motif, min(10, period * random.uniform(0.08, 0.25)), any_colour(random), at)
    return np.tile(motif, (SWATCH_PIXELS // period + 1,) * 2 + (1,))[:SWATCH_PIXELS, :SWATCH_PIXELS].copy()


def _speckled(random: Generator) -> Image:
    """Cobbles, grass and granite."""
    colour, reach = any_colour(random), random.uniform(1.5, 9)
    picture, spread = _flat(colour), random.uniform(0.04, 0.25)
    for _ in range(int(random.uniform(0.05, 0.4) * min(5000, (SWATCH_PIXELS / reach) ** 2))):
        scribble(random, picture, reach * random.uniform(0.6, 1.2), near_colour(random, colour, spread))
    return picture


def _illustrated(random: Generator) -> Image:
    """A dead-leaves picture, which has the statistics of photographs and paintings."""
    inks = [any_colour(random) for _ in range(random.integers(2, 8))]
    picture, size = _flat(inks[0]), (SWATCH_PIXELS,) * 2
    for reach in np.sort(1.5 / random.uniform(0.025, 1, random.integers(30, 700)))[::-1]:
        scribble(random, picture, reach * 1.5, near_colour(random, inks[random.integers(len(inks))], 0.12))
    shade = sum(noise(random, size, (cells, cells)) * random.uniform(0, 0.09) for cells in (6, 25, 90))
    shaded = (picture * (1 + np.asarray(shade)[..., None])).clip(0, 255).astype(np.uint8)
    return np.asarray(cv2.GaussianBlur(shaded, (0, 0), random.uniform(0.3, 1.3)))


_Painter = Callable[[Generator], Image]
_CLOTHS: list[_Painter] = [_plain, _plain, _wood, _wood, _wood, _woven, _woven, _woven, _repeated, _speckled]
_PRINTS: list[_Painter] = [
    _plain,
    _plain,
    _speckled,
    _speckled,
    _illustrated,
    _illustrated,
    _illustrated,
    _woven,
    _wood,
]


class Swatches:
    """Painting is slow, so a few hundred are painted once, and cut, turned and tinted anew for each use."""

    def __init__(self, random: Generator, count: int = 500) -> None:
        self._random = random
        self._cloths = [_CLOTHS[n % len(_CLOTHS)](random) for n in range(count)]
        self._prints = [_PRINTS[n % len(_PRINTS)](random) for n in range(count)]

    def cloth(self, size: tuple[int, int]) -> Image:
        return self._cut(self._cloths, size, shuffled=self._random.random() < 0.25)

    def print(self, size: tuple[int, int]) -> Image:
        return self._cut(self._prints, size, shuffled=True)

    def _cut(self, swatches: list[Image], size: tuple[int, int], shuffled: bool) -> Image:
        random = self._random
        degrees = random.choice([random.uniform(0, 360), 90 * random.integers(4) + random.normal(0, 3)])
        move = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), degrees, np.exp(random.uniform(-0.6, 0.35)))
        move[:, 2] += SWATCH_PIXELS / 2 - np.array(size) / 2 + random.uniform(-40, 40, 2)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cut = cv2.warpAffine(swatches[random.integers(len(swatches))], move, size, None, flags, cv2.BORDER_REFLECT)
        tint = np.diag(np.exp(random.normal(0, 0.06, 3) + random.normal(-0.03, 0.08)))
        return np.asarray(cv2.transform(cut, tint[random.permutation(3)] if shuffled else tint))
