"""Data augmentation: what light, a camera and a hand do to a small picture. All pictures are (h, w, 3) float levels."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from calibration.images import Array
from companion.vision.core.photometry import thrice

SHADOW_CHANCE, GLARE_CHANCE = 0.25, 0.15
SKIN_LEVELS = np.array([0.58, 0.72, 1])  # of B, G and R, against the red: pale and dark skin have about this hue


def relit(picture: Array, random: Generator, strength: float = 1) -> Array:
    """In a slightly other lamp, now and then with a shadow's edge or glare, and through another camera."""
    light = np.exp(random.normal(0, 0.12 * strength) + random.normal(0, 0.06 * strength) * _ramp(picture, random))
    if random.random() < SHADOW_CHANCE:
        edge = ((_ramp(picture, random) + random.uniform(-0.9, 0.9)) * random.uniform(1, 12)).clip(-0.5, 0.5)
        light = light * np.exp(random.uniform(0.2, 0.9) * (edge - random.random() * edge.mean()))
    saturation = np.exp(random.normal(0, 0.12 * strength))
    colours = (saturation * np.eye(3) + (1 - saturation) / 3) * np.exp(random.normal(0, 0.04 * strength, (3, 1)))
    veil = random.uniform(0, 0.6) if random.random() < GLARE_CHANCE else random.normal(0, 0.025 * strength)
    white = 255 * random.uniform(0.6, 1)
    lit = cv2.transform(picture * thrice(light.astype(np.float32)), np.c_[colours * (1 - veil), [white * veil] * 3])
    blurred, softness = cv2.GaussianBlur(lit, (5, 5), random.uniform(0.6, 1.3)), random.uniform(-0.4, 1)
    grain = _grain(picture.shape)[random.integers(len(picture)) :][: len(picture)]
    noisy = cv2.scaleAdd(grain, random.uniform(0.5, 4), cv2.addWeighted(blurred, softness, lit, 1 - softness, 0))
    return np.asarray(noisy.clip(0, 255))


def pasted(picture: Array, patch: Array, mask: Array, move: Array, shadow: Array | None = None) -> Array:
    """With the patch on it, where its float mask is 1. `move` takes the patch's pixels to the picture's.

    `shadow` is how far it falls along x and y, and how much light it takes.
    """
    size = picture.shape[1], picture.shape[0]
    if shadow is not None:
        fallen = cv2.warpAffine(mask, move[:2] + shadow[:2, None] * (0, 0, 1), size)
        picture = picture * thrice(1 - float(shadow[2]) * cv2.blur(fallen, (3, 3)))
    share = cv2.warpAffine(mask, move[:2], size)
    laid = cv2.warpAffine(patch, move[:2], size, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.blendLinear(laid, picture, share, 1 - share))


def occluded(picture: Array, random: Generator, over: Array, width: float, colour: Array | None = None) -> Array:
    """With fingers or a sleeve, at least that many pixels wide, reaching in from outside and over that point."""
    mask, way = np.zeros(picture.shape[:2], np.uint8), random.uniform(0, 2 * np.pi)
    along, across = np.array([np.cos(way), np.sin(way)]), np.array([-np.sin(way), np.cos(way)])
    thick = width * random.uniform(1, 3.5)
    for finger in (0, *random.permutation([-1, 1, 2])[: random.integers(4)]):
        tip = over + across * thick * (1.1 * finger + random.uniform(-0.2, 0.2)) + along * random.uniform(0, 2 * width)
        base = tip - along * 2 * max(mask.shape)
        cv2.line(mask, np.rint(tip).astype(int), np.rint(base).astype(int), 255, max(1, round(thick)), cv2.LINE_AA)
    if colour is None and random.random() < 0.5:
        colour = SKIN_LEVELS * np.exp(random.normal(0, 0.08, 3)) * random.uniform(60, 250)
    cloth, shadow = blots(picture.shape, random, colour), np.r_[random.normal(0, 3, 2), 0.4 * random.random()]
    return pasted(picture, cloth, mask / np.float32(255), np.eye(3), shadow)


def blots(shape: tuple[int, ...], random: Generator, colour: Array | None = None) -> Array:
    """Shaded stuff of that colour; or of any colour, and now and then patterned."""
    base = random.uniform(10, 250, 3) if colour is None else colour
    base = base + (base.mean() - base) * (random.random() if colour is None else 0)
    cells = random.integers(2, 9)
    stuff = base * np.exp(random.normal(0, 0.15 * random.random(), (cells, cells, 1)))
    if colour is None and random.random() < 0.4:
        stuff[random.random((cells, cells)) < 0.4] = random.uniform(0, 255, 3)
    smooth = cv2.INTER_NEAREST if colour is None and random.random() < 0.3 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(stuff.clip(0, 255).astype(np.float32), shape[1::-1], interpolation=smooth))


def any_table(shape: tuple[int, ...], random: Generator, colour: Array | None = None) -> Array:
    """Plain, grained, striped, checked or strewn with motifs; of about that colour, or of any."""
    size, pattern = (shape[1], shape[0]), random.integers(5)
    colours = random.uniform(15, 245, (4, 3)).astype(np.float32)
    colours += (colours.mean(axis=1, keepdims=True) - colours) * random.random((4, 1), np.float32)
    colours[0] = colours[0] if colour is None else colour * np.exp(random.normal(0, 0.08, 3))
    if pattern < 2:
        dye = np.array([[0, 1], [1, 2]] if random.random() < 0.6 else [[0, 2], [0, 2]], np.float32)[..., None] / 2
        other = colours[1] if random.random() < 0.5 else random.uniform(170, 250)
        unit = cv2.resize(colours[0] + dye * (other - colours[0]), (16, 16), interpolation=cv2.INTER_NEAREST)
        turn = cv2.getRotationMatrix2D(
            random.uniform(0, 99, 2), random.uniform(0, 180) * random.integers(2), random.uniform(0.5, 2.5)
        )
        return np.asarray(cv2.warpAffine(unit, turn, size, borderMode=cv2.BORDER_WRAP))
    cells = random.permutation([random.integers(1, 24), random.integers(1, 6)])
    table = cv2.resize(
        colours[0] * (1 + random.uniform(0, 0.12) * random.standard_normal((*cells, 1), np.float32)), size
    )
    for at in random.integers(0, size, (random.integers(2, 10) * (pattern == 2), 2)):
        colour, thick = colours[random.integers(1, 4)].tolist(), int(random.integers(2, 13))
        cv2.line(table, at, at + random.integers(-40, 41, 2) // thick, colour, thick)
    return np.asarray(table)


def _ramp(picture: Array, random: Generator) -> Array:
    """(h, w): from about -1 to 1, in any direction."""
    way, (height, width) = random.uniform(0, 2 * np.pi), picture.shape[:2]
    return np.asarray(np.cos(way) * _steps(width) + np.sin(way) * _steps(height)[:, None])


@cache
def _steps(count: int) -> Array:
    return np.linspace(-1, 1, count, dtype=np.float32)


@cache
def _grain(shape: tuple[int, ...]) -> Array:
    """Twice as high as the picture. Cutting noise from it is far quicker than drawing it."""
    return np.random.default_rng(0).standard_normal((2 * shape[0], *shape[1:]), np.float32)
