"""Finds a figure, which stands on a card and so shows as something that covers it."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import cv2
import numpy as np

from calibration.images import Array
from companion.vision.core.geometry import Pose, Pyramid, anisotropy_of, inverse, pose_at, transform
from companion.vision.core.photometry import correlation, log_opponent
from companion.vision.core.templates import COARSE, MEDIUM, SURE, Detection, Template
from companion.vision.detect.dense import DenseSearch
from companion.vision.register.aligner import agreement, align

# It is a block, seen from another side wherever it stands, so it never matches as well as a flat card does.
LEAST_CORRELATION, PLAIN_CORRELATION = 0.55, 0.72
# It stands nearer to the camera than the cards do, and may show more or less of its flanks.
SIZE_SPREAD, MOST_SLANT = 1.35, 1.5
# A card that matches better than this has nothing on it.
BARE_CORRELATION = 0.97
# It has to explain its place better than the card's own print does, by this much correlation.
PRINT_CORRELATION = 0.1
FOOTPRINT_SIZE = 1.15  # with its flanks and its shadow, against its taught outline
CARDS_TRIED, PLACES_TRIED = 3, 4
DENSE_PIXELS = 8  # across it: enough to tell its front from its rear
REACH_SIDES = 0.6  # from a card's middle to that of a figure that still stands on it
# Its height shifts it in the picture, so this near to the line between two cards it could be on either.
ASTRIDE_SIDES = 0.08
SAME_COLOUR, AREA_SPREAD = 0.3, 2.5  # in logarithms; and the factor by which a plain figure may show less or more


class Figure:
    def __init__(self, template: Template, card: Template) -> None:
        """Their pictures are at one scale."""
        self._template, self._dense = template, DenseSearch(template, DENSE_PIXELS)
        self._side_in_cards = min(template.pyramid.size) / min(card.pyramid.size)
        colours = log_opponent(template.picture)[() if template.mask is None else template.mask > 0].reshape(-1, 3)
        self._colour = np.median(colours, axis=0)
        self._is_plain = np.quantile(_colour_distance(colours, self._colour), 0.9) < SAME_COLOUR / 2

    def find(self, photo: Pyramid, cards: Sequence[Detection]) -> Detection | None:
        suspects = sorted((card for card in cards if card.score < BARE_CORRELATION), key=lambda card: card.score)
        best = None
        for card in suspects[:CARDS_TRIED]:
            side = card.side * self._side_in_cards
            if self._is_plain and (patch := self._patch_on(photo, card, side)):
                return patch
            for pose in () if self._is_plain else self._proposals(photo, card, side):
                match = align(photo, self._template, pose, COARSE, 6)
                shaped = 1 / SIZE_SPREAD < match.side / side < SIZE_SPREAD and anisotropy_of(match.pose) < MOST_SLANT
                better = match.correlation >= (best.correlation if best else LEAST_CORRELATION)
                if (
                    shaped
                    and better
                    and match.correlation > self._correlation_of_print(photo, match, card) + PRINT_CORRELATION
                ):
                    best = match
                if best and best.correlation >= PLAIN_CORRELATION:
                    return best
        return best

    def look_beneath(self, photo: Pyramid, figure: Detection, card: Detection) -> Detection:
        """The card, judged only by what shows round the figure."""
        outline = transform(_on_picture(figure, card), self._template.corners(pose_at((0, 0), FOOTPRINT_SIZE)))
        mask = np.full(card.template.picture.shape[:2], 255, np.uint8)
        cv2.fillConvexPoly(mask, np.rint(outline).astype(np.int32), 0)
        rest = Template(card.label, card.template.picture, mask)
        match, shown = align(photo, rest, card.pose, COARSE, 4), rest.grid(MEDIUM).mask
        return Detection(
            card.template, match.pose, match.correlation, None if shown is None else np.rint(1 - shown), SURE
        )

    def _patch_on(self, photo: Pyramid, card: Detection, side: float) -> Detection | None:
        """A cube or a pawn that stands in has no print. It is a patch of its colour and size that the card lacks."""
        grid = card.template.grid(MEDIUM)
        seen, taught = log_opponent(grid.picture(photo, card.pose)), log_opponent(grid.taught)
        seen -= np.median(seen - taught, axis=(0, 1))  # in the lesson's light
        own = (_colour_distance(seen, self._colour) < SAME_COLOUR) & (_colour_distance(seen, taught) > SAME_COLOUR)
        own = cv2.morphologyEx(own.view(np.uint8), cv2.MORPH_OPEN, None)
        _count, _labels, boxes, centres = cv2.connectedComponentsWithStats(own)
        shares = boxes[1:, cv2.CC_STAT_AREA] / (self._template.extent.prod() * (self._side_in_cards * MEDIUM) ** 2)
        if not len(shares) or not 1 / AREA_SPREAD < shares.max() < AREA_SPREAD:
            return None
        centre = transform(card.pose @ grid.to_template, centres[1 + shares.argmax()])[0]
        return Detection(self._template, pose_at(centre, side), PLAIN_CORRELATION)

    def _correlation_of_print(self, photo: Pyramid, figure: Detection, card: Detection) -> float:
        """How well the card's own print explains that place: a house or a picture of the figure may look like it."""
        grid = self._template.grid(COARSE)
        return correlation(grid.seen(card.template.pyramid, _on_picture(figure, card)), grid.seen(photo, figure.pose))

    def _proposals(self, photo: Pyramid, card: Detection, side: float) -> Iterator[Pose]:
        """Along the thing that covers the card, both ways round; then anywhere on the card."""
        grid, occluded = card.template.grid(MEDIUM), card.occluded
        if occluded is None:  # its colours are those of the card, but its lines are not
            trust = agreement(grid.texture, grid.seen(photo, card.pose), MEDIUM)
            occluded = trust <= (trust.min() + trust.max()) / 2
        outlines, _ = cv2.findContours(occluded.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        blob = transform(card.pose @ grid.to_template, max(outlines, key=cv2.contourArea)[:, 0])
        centre, (width, height), degrees = cv2.minAreaRect(blob.astype(np.float32))
        degrees += 90 * ((width > height) != (self._template.extent[0] > self._template.extent[1]))
        yield from (pose_at(centre, side, degrees + turn) for turn in (0, 180))
        (x, y), reach = card.centre, card.side * max(card.template.extent) * REACH_SIDES
        yield from islice(self._dense.poses(photo, side, (x - reach, y - reach, x + reach, y + reach)), PLACES_TRIED)


def _colour_distance(one: Array, other: Array) -> Array:
    """Between log-opponent colours. Brightness counts half, since flanks and shadows change it."""
    return np.asarray(np.linalg.norm((one - other) * (0.5, 1, 1), axis=-1))


def _on_picture(figure: Detection, card: Detection) -> Pose:
    return np.asarray(inverse(card.from_picture) @ figure.pose)


def card_under(figure: Detection, cards: Sequence[Detection]) -> Detection | None:
    outside = sorted(
        (float((np.abs(transform(inverse(card.pose), figure.centre)[0]) - card.template.extent / 2).max()), number)
        for number, card in enumerate(cards)
    )
    nearest, other = outside[0], outside[1][0] if len(outside) > 1 else math.inf
    return cards[nearest[1]] if nearest[0] < ASTRIDE_SIDES and other - nearest[0] > 2 * ASTRIDE_SIDES else None
