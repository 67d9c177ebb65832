"""Compares aligned pictures in a way that ignores the light, and discounts what covers them."""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from calibration.images import Array, Image

# In logarithms a lamp or a shadow only adds a constant. The levels added first keep the noise of black in bounds.
DARK_LEVELS = 12
_LOGARITHM = np.log(np.arange(256) + DARK_LEVELS).astype(np.float32)
# Brightness, red against green, blue against yellow. Print varies less in colour, but shading leaves colour alone.
_OPPONENTS = np.array([[0.2, 0.45, 0.35], [0, -1.2, 1.2], [0.8, -0.4, -0.4]], np.float32)
_SUM = np.ones((1, 3), np.float32)

# Light changes little over this share of a piece's side, and print a lot.
LIGHT_SIDES = 0.3
# A figure or a fingertip is at least this wide, so agreement is judged over that much.
COVER_SIDES = 0.15
# Contrast below this, in natural logarithms, is the sensor's noise.
NOISE_CONTRAST = 0.02


def smoothed(values: Array, width: float) -> Array:
    """The mean over a square that many pixels wide."""
    box = max(3, int(width) // 2 * 2 + 1)
    means: Array = cv2.blur(values, (box, box), borderType=cv2.BORDER_REFLECT)
    return means


def energy(values: Array) -> Array:
    squares: Array = cv2.transform(values * values, _SUM)
    return squares


def tones(picture: Image) -> Array:
    opponents: Array = cv2.transform(cv2.LUT(picture, _LOGARITHM), _OPPONENTS)
    return opponents


def texture(picture: Image, side: float, mask: Array | None = None) -> Array:
    """What is left of a picture without its light, for pieces whose side is that many pixels.

    Each pixel's colour is taken against its surroundings, and strong contrast is tamed, so that a bright figure
    counts for no more than the print that it hides.
    """
    colours, width = cv2.GaussianBlur(tones(picture), (3, 3), 0.7), side * LIGHT_SIDES
    if mask is None:
        detail = colours - smoothed(colours, width)
    else:
        weights = cv2.merge([mask] * 3)
        detail = (colours - smoothed(colours * weights, width) / (smoothed(weights, width) + 1e-3)) * weights
    local = smoothed(energy(detail), width)
    usual = smoothed(local, 2 * side) if min(local.shape) > 3 * side else cv2.mean(local)[0]
    tamed: Array = detail * cv2.merge([1 / np.sqrt(local + 0.3 * usual + NOISE_CONTRAST**2)] * 3)
    return tamed


def likeness(taught: Array, seen: Array) -> float:
    """The correlation of two textures."""
    one, other = taught.ravel(), seen.ravel()
    return float(one @ other) / (math.sqrt((one @ one) * (other @ other)) + 1e-6)


# Textures have an energy near 0.7, so unrelated ones differ by 1.4. At this misfit a pixel counts half.
HALF_MISFIT = 0.6


def misfit(taught: Array, seen: Array, side: float) -> Array:
    return smoothed(energy(seen - taught), side * COVER_SIDES)


def agreement(taught: Array, seen: Array, side: float) -> Array:
    """For each pixel: near 1 where the taught face shows, near 0 where something else does."""
    return _trust(misfit(taught, seen, side))


def _trust(misfits: Array) -> Array:
    trust: Array = 1 / (1 + np.square(misfits / HALF_MISFIT))
    return trust


# A thing on a piece differs from the print by at least this much, in logarithms: a quarter brighter or redder.
COVER_CONTRAST = 0.22


def cover(taught: Image, seen: Image, trust: Array, side: float) -> Array:
    """1 where something lies on the taught picture, 0 elsewhere. `trust` is their `agreement`."""
    expected, found = (tones(picture).reshape(-1, 3) for picture in (taught, seen))
    weights = np.square(trust).ravel()
    for _ in range(2):
        shares = weights / (weights.sum() + 1e-6)
        expected, found = expected - shares @ expected, found - shares @ found
        # Haze and glare flatten a picture, and its colours more than its brightness.
        gains = np.sqrt((shares @ np.square(found) + 1e-3) / (shares @ np.square(expected) + 1e-3))
        off = energy((found - expected * gains).reshape(seen.shape)).ravel()
        limit = max((COVER_CONTRAST * min(1, float(gains[0]))) ** 2, 3 * float(shares @ off))
        weights = np.where(off < limit, trust.ravel(), 0)
    blobs = ((off.reshape(trust.shape) > limit) & (trust < 0.7)).astype(np.uint8)
    # Thin lines are edges a little out of place. What is left is widened by its blur and its shadow.
    brush = np.ones((max(3, int(side * COVER_SIDES / 2) | 1),) * 2, np.uint8)
    covered: Array = cv2.dilate(cv2.morphologyEx(blobs, cv2.MORPH_OPEN, brush), brush).astype(np.float32)
    return covered


# Differences below this share of the greatest are put down to the light and the lens.
MARK_SHARE = 0.3
# But this much is a mark in any case, and a greater one, which may be covered, must not drown it.
PLAIN_MARK_MISFIT = 0.45


@dataclass(frozen=True)
class Duel:
    """Which of two look-alikes is there."""

    lead: float  # 1 where every difference shows the first, -1 the second
    visible: float  # the share of their differences that nothing covers
    difference: float  # how unlike they are where they differ most; unrelated textures have about 1.4


def duel(first: Image, second: Image, seen: Image, side: float, clear: Array | None = None) -> Duel:
    """Judges three aligned pictures only where the first two differ, and one of them explains what is seen.

    `clear` is 0 where the piece is known to be covered.
    """
    inner = _inner(first.shape[:2], side)
    one, other, found = (texture(picture, side, clear) * inner for picture in (first, second, seen))
    apart, off_one, off_other = misfit(one, other, side), misfit(one, found, side), misfit(other, found, side)
    whole = apart if clear is None else misfit(texture(first, side) * inner, texture(second, side) * inner, side)
    # Two photos of one print differ a little everywhere. Only the plainest differences are marks.
    marks = np.clip(whole - min(MARK_SHARE * whole.max(), PLAIN_MARK_MISFIT), 0, PLAIN_MARK_MISFIT)
    weights = marks * _trust(np.minimum(off_one, off_other))
    at_stake = float((weights * apart).sum()) + 1e-9
    lead = float((weights * (off_other - off_one)).sum()) / at_stake
    return Duel(lead, at_stake / (float((marks * whole).sum()) + 1e-9), float(whole.max()))


# What pokes into a crop from outside is no mark of the piece, so a duel's trust fades over this much of the rim.
FADING_SIDES = 0.1


@lru_cache(maxsize=16)
def _inner(shape: tuple[int, ...], side: float) -> Array:
    ramps = (np.minimum(np.arange(n), np.arange(n)[::-1]) / (side * FADING_SIDES) for n in shape)
    fading: Array = cv2.merge([np.minimum.outer(*ramps).clip(0, 1).astype(np.float32)] * 3)
    return fading
