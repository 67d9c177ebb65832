"""Finds cards whose back is of one colour or one fine pattern. Such a back has no picture to align, only an outline."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.geometry import Pyramid, pose_at
from companion.vision.core.photometry import box_mean, energy, log_opponent
from companion.vision.core.templates import MEDIUM, SURE, Detection, Template
from companion.vision.pieces.search import MOST_OVERLAP

PIXELS = 16  # across a card
PATTERN_PIXELS = 1.5  # a blur of this width evens out a pattern that repeats four times across the card
# Across one back its colour varies by less than the first, in logarithms. Another lamp shifts it by up to the second.
SAME_COLOUR, OTHER_LAMP = 0.09, 0.4
BRIGHTNESS_SHARE = 0.4  # it counts for less than colour, since a shadow changes it
# This share of a plain back has one colour: in the lesson, and in a later photo with its shadows.
PLAIN_SHARE, SEEN_PLAIN_SHARE = 0.85, 0.75
INSIDE = np.s_[4:-4, 4:-4]  # clear of the blurred rim
EVEN_PIXELS = 3  # so much even colour lies between a small emblem and the rim
COLOURS_TRIED = 3  # the cloth, and the other pack's back, may be nearer to the taught colour than the back now is
# The blur smears a card's edge, which lies half way to the colour beyond. A narrow seam shows only at a smaller share,
# and that leaves out a rim of so many pixels.
EDGES = ((0.5, 0.3), (0.25, 1.3), (0.12, 2.0))
# A card fills this share of the rectangle round it, and its sides are within this factor of what is expected.
LEAST_FILL, SIZE_SPREAD = 0.78, 1.25


class PlainBacks:
    def __init__(self, back: Template) -> None:
        self._back = back
        self._colour, share = _usual(back.grid(MEDIUM).taught)
        self.is_plain = share >= PLAIN_SHARE

    def find(self, photo: Pyramid, side: float, taken: Sequence[Detection]) -> list[Detection]:
        step = side / PIXELS
        width, height = (max(PIXELS, int(length / step)) for length in photo.size)
        colours = _colours(photo.sample(pose_at((0, 0), step), (width, height)))
        means = box_mean(colours, EVEN_PIXELS)
        even = box_mean(energy(colours), EVEN_PIXELS) - energy(means) < (SAME_COLOUR / 2) ** 2
        off = np.where(even, _distance(means, self._colour), np.inf)
        best: list[Detection] = []
        for _ in range(COLOURS_TRIED):
            if off.min() > OTHER_LAMP:
                break
            nearest = means.reshape(-1, 3)[off.argmin()]
            alike = _distance(means, nearest) < SAME_COLOUR
            found, usual = list(taken), np.median(means[alike & even], axis=0)
            for match in self._cards(_distance(colours, usual), step):
                if all(match.overlap(other) < MOST_OVERLAP for other in found) and self._is_filled(photo, match, usual):
                    found.append(match)
            best = max(best, found[len(taken) :], key=len)
            off[alike] = np.inf
        return best

    def _is_filled(self, photo: Pyramid, match: Detection, colour: Array) -> bool:
        """A ring of cloth round a street card has a card's outline too."""
        usual, share = _usual(self._back.grid(MEDIUM).picture(photo, match.pose))
        return share >= SEEN_PLAIN_SHARE and bool(np.linalg.norm(usual - colour) < SAME_COLOUR)

    def _cards(self, distance: Array, step: float) -> Iterator[Detection]:
        """The patches of that colour that have a card's shape. A row with no seams is not cut up by proposal."""
        reach, extent = np.ones((7, 7), np.uint8), self._back.extent
        near, beyond = cv2.erode(distance, reach) < SAME_COLOUR, cv2.dilate(distance, reach)
        for share, rim in EDGES:
            region = near & (distance < share * np.maximum(2 * SAME_COLOUR, beyond))
            for outline in cv2.findContours(region.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
                (x, y), size, degrees = cv2.minAreaRect(outline)
                sizes = (np.sort(size) + 2 * rim) / (np.sort(extent) * PIXELS)
                sized = sizes.min() > 1 / SIZE_SPREAD and sizes.max() < SIZE_SPREAD
                if sized and cv2.contourArea(outline) > LEAST_FILL * size[0] * size[1]:
                    degrees += 90 * ((size[0] > size[1]) != (extent[0] > extent[1]))
                    side = step * PIXELS * float(sizes.mean())
                    yield Detection(self._back, pose_at((x * step, y * step), side, degrees), 1, confidence=SURE)


def _usual(card: Image) -> tuple[Array, float]:
    """A card's usual colour, and the share of it that has it. Blur evens out a pattern, but spreads a small emblem."""
    views = [_colours(card, blur)[INSIDE] for blur in (PATTERN_PIXELS * MEDIUM / PIXELS, 0.5)]
    usual = [np.median(colours, axis=(0, 1)) for colours in views]
    shares = [float((_distance(*pair) < SAME_COLOUR).mean()) for pair in zip(views, usual, strict=True)]
    return usual[int(np.argmax(shares))], max(shares)


def _colours(small: Image, blur: float = PATTERN_PIXELS) -> Array:
    colours: Array = log_opponent(cv2.GaussianBlur(small, (0, 0), blur))
    colours[..., 0] *= BRIGHTNESS_SHARE
    return colours


def _distance(colours: Array, colour: Array) -> Array:
    distance: Array = np.sqrt(energy(colours - colour))
    return distance
