"""Proposes where each card's road leaves it, and the colour of the houses there.

Nothing is known of the art. But all roads look alike at the rim, or they would not join; and the ground is on every
card, while houses of any one colour stand at only some of the ends.
"""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.photometry import NOISE_CONTRAST, log_opponent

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
HUE_SPREAD = 25  # degrees by which print may stray from what a colour's name means

_HALVES = np.linspace(0.5, PIXELS - 0.5, PIXELS) / PIXELS


def road_ends(pictures: Mapping[str, Image], terminus: str, hues: Mapping[str, float]) -> dict[str, dict[int, str]]:
    """For each card, the colour at each side with a road, counted clockwise from the top. `hues` are in degrees."""
    order = unlike_road(list(pictures.values())).argsort(axis=1).tolist()
    roads = {name: sorted(sides[: 1 if name == terminus else 2]) for name, sides in zip(pictures, order, strict=True)}
    ends = [(name, side) for name, sides in roads.items() for side in sides]
    colours = house_colours(
        [pictures[name] for name, _ in ends], [_around(side, roads[name]) for name, side in ends], hues
    )
    proposed: dict[str, dict[int, str]] = {name: {} for name in pictures}
    for (name, side), colour in zip(ends, colours, strict=True):
        proposed[name][side] = colour
    return proposed


def _square(picture: Image) -> Image:
    square: Image = cv2.resize(picture, (PIXELS, PIXELS), interpolation=cv2.INTER_AREA)
    return square


def unlike_road(pictures: Sequence[Image], roads: Array | None = None) -> Array:
    """(cards, 4): how unlike a road each side is, in logarithms. `roads` says where they are, if that is known.

    Otherwise the road is what shows twice on most cards. So does the ground, but that is flatter and more colourful.
    """
    squares = [log_opponent(_square(picture)) for picture in pictures]
    strips = np.array([[np.rot90(square, side)[STRIP].mean(axis=0) for side in range(4)] for square in squares])

    def unlike(road: Array) -> Array:
        return np.asarray(np.log(np.sqrt(np.square(strips - road).sum(axis=3).mean(axis=2)) + BIN_CONTRAST))

    def clarity(road: Array) -> float:
        leads, patterned = np.diff(np.sort(unlike(road), axis=1))[:, 1], np.log(road.std(axis=0).sum() + NOISE_CONTRAST)
        return float(leads.mean() + patterned / 2 - np.linalg.norm(road.mean(axis=0)[1:]))

    if roads is not None:
        return unlike(np.median(strips[roads], axis=0))
    tries, cards = list(np.concatenate(strips)), np.arange(len(strips))[:, None]
    for _ in range(2):
        tries = [np.median(strips[cards, unlike(road).argsort(axis=1)[:, :2]], axis=(0, 1)) for road in tries]
    return unlike(max(tries, key=clarity))


def _around(side: int, sides: Sequence[int]) -> Array:
    """How much each pixel has to say about that end."""
    depths = {end: np.rot90(np.outer(_HALVES, np.ones(PIXELS)), -end) for end in sides}
    weights: Array = np.clip((FAR_SIDES - depths[side]) / (FAR_SIDES - NEAR_SIDES), 0, 1)
    for other in set(sides) - {side}:  # on a curve, the inner corner belongs to both ends
        weights = weights * np.clip((depths[other] - depths[side]) / NEAR_SIDES, 0, 1)
    inside = np.minimum(_HALVES, _HALVES[::-1]) > 2 / PIXELS
    weights *= np.outer(inside, inside)
    return weights


def house_colours(pictures: Sequence[Image], places: Sequence[Array] | None, hues: Mapping[str, float]) -> list[str]:
    """The name of the colour that stands out in each picture, where its place has weight; or anywhere but its rim."""
    squares, middle = [_square(picture) for picture in pictures], np.minimum(_HALVES, _HALVES[::-1]) > 0.1
    places = [_square(place) for place in places] if places else [np.outer(middle, middle)] * len(squares)
    pixels = _white_balanced(np.array(squares))
    shades = log_opponent(pixels.reshape(len(squares), -1, 3))
    weights = np.array(places, np.float32).reshape(len(squares), -1)
    bins = np.clip(shades[..., 1:] / BIN_CONTRAST + BINS / 2, 0, BINS - 1).astype(int) @ (BINS, 1)
    counts = np.array([np.bincount(*counted, BINS**2) for counted in zip(bins, weights, strict=True)])
    counts = np.array([cv2.blur(count.reshape(BINS, BINS), (3, 3)).ravel() for count in counts])
    little, much = np.quantile(counts, (0.2, 0.9), axis=0)
    weights *= np.clip(1 - little / (GROUND_SHARE * much + 1e-6), 0, 1)[bins]
    weights *= np.clip(np.hypot(shades[..., 1], shades[..., 2]) / LEAST_COLOURFUL - 1, 0, 1)
    seen = cv2.cvtColor(pixels.reshape(len(squares), -1, 3), cv2.COLOR_BGR2HSV)[..., :1] * 2.0
    off = (seen - list(hues.values()) + 180) % 360 - 180
    votes = np.einsum("ep,epc->ec", weights, np.exp(-0.5 * np.square(off / HUE_SPREAD)))
    return [list(hues)[best] for best in votes.argmax(axis=1)]


def _white_balanced(squares: Array) -> Image:
    """The brightest print is taken for white: a number's badge, a road's markings, the sky."""
    pixels = squares.reshape(-1, 3)
    darkest = pixels.min(axis=1)
    white = pixels[darkest >= np.quantile(darkest, 0.99)].mean(axis=0) + 1
    balanced: Image = np.clip(squares * (white.mean() / white), 0, 255).astype(np.uint8)
    return balanced
