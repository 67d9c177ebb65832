"""Proposes where each card's road leaves it, and the colour of the houses there.

Nothing is known of the art. But all roads look alike at the rim, or they would not join; and the ground is on every
card, while houses of any one colour stand at only some of the ends.
"""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.games.ambulance.deck import COLOURS, HOSPITAL, HOUSES, SIDES
from companion.vision.comparing import tones

PIXELS = 48  # across a card
# The strip in which a road is compared, in pixels: clear of the rim, and too shallow for a curve to have begun.
STRIP = np.s_[2:6, PIXELS // 2 - 6 : PIXELS // 2 + 6]
# An end's houses stand within the first of these shares of the card; the numbered house stands beyond the second.
NEAR_SIDES, FAR_SIDES = 0.25, 0.42
# Colours are counted in bins of this width, in logarithms, and so many of them across.
BIN_CONTRAST, BINS = 0.1, 48
# A colour belongs to the ground if the ends that have little of it still have this share of what the others have.
GROUND_SHARE = 0.2
# Walls and roofs are at least this colourful, in logarithms. Windows, kerbs and shade are not.
LEAST_COLOURFUL = 0.15
# What the colours' names mean, in degrees of hue, and how far print may stray from that.
HUES, HUE_SPREAD = dict(zip(COLOURS, (0, 50, 212, 283), strict=True)), 25

_HALVES = np.linspace(0.5, PIXELS - 0.5, PIXELS) / PIXELS


def propose_ends(pictures: Mapping[str, Image]) -> dict[str, dict[str, str]]:
    squares = {name: _square(picture) for name, picture in pictures.items()}
    roads = _road_sides(squares)
    ends = [(name, side) for name, sides in roads.items() for side in sides]
    colours = _house_colours([squares[name] for name, _ in ends], [_around(side, roads[name]) for name, side in ends])
    proposed: dict[str, dict[str, str]] = {name: {} for name in pictures}
    for (name, side), colour in zip(ends, colours, strict=True):
        proposed[name][SIDES[side]] = colour
    return proposed


def miscoloured(emergencies: Mapping[str, Image]) -> list[str]:
    """The emergency cards whose house does not seem to have the colour in their name."""
    middle = np.minimum(_HALVES, _HALVES[::-1]) > 0.1
    seen = _house_colours([_square(emergencies[house]) for house in HOUSES], [np.outer(middle, middle)] * len(HOUSES))
    return [house for house, colour in zip(HOUSES, seen, strict=True) if not house.startswith(colour)]


def _square(picture: Image) -> Image:
    square: Image = cv2.resize(picture, (PIXELS, PIXELS), interpolation=cv2.INTER_AREA)
    return square


def _road_sides(squares: Mapping[str, Image]) -> dict[str, list[int]]:
    """One of the hospital's sides shows a road. It is the one that recurs twice on each street, and only once there."""
    turned = np.array([[np.rot90(tones(square), side)[STRIP] for side in range(4)] for square in squares.values()])
    strips = turned.mean(axis=2)
    wanted = np.array([1 if name == HOSPITAL else 2 for name in squares])
    cards, hospital = np.arange(len(squares)), list(squares).index(HOSPITAL)
    tries = []
    for road in strips[hospital]:
        for _ in range(2):
            unlike = np.sqrt(np.square(strips - road).sum(axis=3).mean(axis=2))
            order = np.argsort(unlike, axis=1)
            road = np.median(strips[cards, order[:, 0]], axis=0)
        ranked = np.sort(unlike, axis=1) + BIN_CONTRAST
        clear = np.log(ranked[cards, wanted] / ranked[cards, wanted - 1])
        # Plain ground recurs twice on each street too. It is more colourful than a road, and all round the hospital.
        tries.append((clear.mean() + clear[hospital] - float(np.linalg.norm(road.mean(axis=0)[1:])), order))
    order = max(tries, key=lambda tried: tried[0])[1]
    return {name: sorted(order[number, : wanted[number]].tolist()) for number, name in enumerate(squares)}


def _around(side: int, sides: Sequence[int]) -> Array:
    """How much each pixel has to say about that end."""
    depths = {end: np.rot90(np.outer(_HALVES, np.ones(PIXELS)), -end) for end in sides}
    weights: Array = np.clip((FAR_SIDES - depths[side]) / (FAR_SIDES - NEAR_SIDES), 0, 1)
    for other in set(sides) - {side}:  # on a curve, the inner corner belongs to both ends
        weights = weights * np.clip((depths[other] - depths[side]) / NEAR_SIDES, 0, 1)
    inside = np.minimum(_HALVES, _HALVES[::-1]) > 2 / PIXELS
    weights *= np.outer(inside, inside)
    return weights


def _house_colours(squares: Sequence[Image], places: Sequence[Array]) -> list[str]:
    pixels = _white_balanced(np.array(squares))
    shades = tones(pixels.reshape(len(squares), -1, 3))
    weights = np.array(places, np.float32).reshape(len(squares), -1)
    bins = np.clip(shades[..., 1:] / BIN_CONTRAST + BINS / 2, 0, BINS - 1).astype(int) @ (BINS, 1)
    counts = np.array([np.bincount(*counted, BINS**2) for counted in zip(bins, weights, strict=True)])
    counts = np.array([cv2.blur(count.reshape(BINS, BINS), (3, 3)).ravel() for count in counts])
    little, much = np.quantile(counts, (0.2, 0.9), axis=0)
    weights *= np.clip(1 - little / (GROUND_SHARE * much + 1e-6), 0, 1)[bins]
    weights *= np.clip(np.hypot(shades[..., 1], shades[..., 2]) / LEAST_COLOURFUL - 1, 0, 1)
    hues = cv2.cvtColor(pixels.reshape(len(squares), -1, 3), cv2.COLOR_BGR2HSV)[..., :1] * 2.0
    off = (hues - list(HUES.values()) + 180) % 360 - 180
    votes = np.einsum("ep,epc->ec", weights, np.exp(-0.5 * np.square(off / HUE_SPREAD)))
    return [COLOURS[best] for best in votes.argmax(axis=1)]


def _white_balanced(squares: Array) -> Image:
    """The brightest print is taken for white: a number's badge, a road's markings, the sky."""
    pixels = squares.reshape(-1, 3)
    darkest = pixels.min(axis=1)
    white = pixels[darkest >= np.quantile(darkest, 0.99)].mean(axis=0) + 1
    balanced: Image = np.clip(squares * (white.mean() / white), 0, 255).astype(np.uint8)
    return balanced
