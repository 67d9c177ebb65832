"""Holds one pack against another that shows the same numbers, to tell whether each card lies where its name says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image, Point
from companion.vision.core.geometry import centred
from companion.vision.core.templates import Template
from companion.vision.register.aligner import align

PIXELS, GLYPH_PIXELS = 64, 14  # across a card that shows its number large; and the height at which numbers are compared
HEIGHTS = np.geomspace(0.07, 0.4, 13)  # that a number may have on a card, in sides
# Below this correlation the two packs do not print their numbers alike, and nothing can be said.
LEAST_CORRELATION, LEAST_LEAD = 0.72, 0.06
RING_HEIGHTS = 0.8, 1.5  # around a number, past its badge, is the thing that it numbers


@dataclass(frozen=True)
class Number:
    index: int  # of the row of like cards that has it
    around: Array  # (h, w) over the card: 1 on the thing that it numbers


def numbers_on(cards: Mapping[str, Image], rows: Sequence[Sequence[Image]]) -> dict[str, Number]:
    """Each of `rows` holds upright cards with one number, in other colours. Unclear cards are left out."""
    glyphs = _glyphs(rows)
    best: tuple[float, dict[str, Number]] = 0, {}
    for height in HEIGHTS if glyphs else ():
        total, numbers = 0.0, {}
        for name, card in cards.items():
            zoom = GLYPH_PIXELS / height / min(card.shape[:2])
            grey = cv2.resize(
                _grey(card), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
            )
            found = [max(_found(grey, np.rot90(glyph, turn).copy()) for turn in range(4)) for glyph in glyphs]
            (second, _), (alike, (x, y)) = sorted(found)[-2:]
            total += alike + (alike - second)
            if alike > LEAST_CORRELATION and alike - second > LEAST_LEAD:
                apart = np.hypot(*(np.indices(card.shape[:2]) * zoom - np.array([y, x])[:, None, None])) / GLYPH_PIXELS
                numbers[name] = Number(found.index(max(found)), (apart < RING_HEIGHTS[1]).astype(np.float32))
        # At the wrong height any line is a 1. Cards in whatever order have no more of a number than the other pack.
        if np.bincount([0, *(number.index + 1 for number in numbers.values())]).max() <= max(map(len, rows)) + 1:
            best = max(best, (total, numbers), key=lambda tried: tried[0])
    return best[1] if 2 * len(best[1]) >= len(cards) else {}


def _glyphs(rows: Sequence[Sequence[Image]]) -> list[Array]:
    """What the cards of each row share, where the rows differ."""
    first = Template("", rows[0][0])
    size = round(PIXELS * first.extent[0]), round(PIXELS * first.extent[1])

    def laid(picture: Image) -> Array:
        card = Template("", picture)
        pose = align(card.pyramid, first, card.pose).pose
        return _grey(card.pyramid.supersample(pose @ centred(size, PIXELS), size))

    usual = np.array([np.median([laid(picture) for picture in row], axis=0) for row in rows], np.float32)
    differ = cv2.GaussianBlur(np.ptp(usual - usual.mean(axis=(1, 2), keepdims=True), axis=0), (0, 0), 1.5)
    differ[: PIXELS // 8] = differ[-PIXELS // 8 :] = differ[:, : PIXELS // 8] = differ[:, -PIXELS // 8 :] = 0
    count, labels, boxes, _ = cv2.connectedComponentsWithStats((differ > 0.35 * differ.max()).view(np.uint8))
    if count < 2:
        return []
    x, y, width, height = boxes[labels.flat[differ.argmax()], :4].tolist()
    size = max(3, round(GLYPH_PIXELS * width / height)), GLYPH_PIXELS
    return [cv2.resize(glyph[y : y + height, x : x + width], size, interpolation=cv2.INTER_AREA) for glyph in usual]


def _grey(picture: Image) -> Array:
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), np.float32)


def _found(card: Array, glyph: Array) -> tuple[float, Point]:
    if glyph.shape[0] > card.shape[0] or glyph.shape[1] > card.shape[1]:
        return 0, (0, 0)
    _, alike, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(card, glyph, cv2.TM_CCOEFF_NORMED))
    return alike, (x + glyph.shape[1] / 2, y + glyph.shape[0] / 2)
