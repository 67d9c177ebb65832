"""Finds the small ambulance, which stands on a card and so shows as something that covers it."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import cv2
import numpy as np

from companion.games.ambulance.model import Model
from companion.games.ambulance.reader.combing import Comb
from companion.vision.aligning import (
    PLAIN,
    ROUGH,
    Face,
    Fit,
    Pose,
    Pyramid,
    align,
    in_photo,
    on_face,
    pose_at,
    side_of,
    slant_of,
    within,
)
from companion.vision.comparing import agreement, likeness

# It is a block, seen from another side wherever it stands, so it never matches as well as a flat card does.
LEAST_LIKENESS, PLAIN_LIKENESS = 0.55, 0.72
# It stands nearer to the camera than the cards do, and may show more or less of its flanks.
SIZE_SPREAD, MOST_SLANT = 1.35, 1.5
# A card that matches better than this has nothing on it.
BARE_LIKENESS = 0.97
# It has to explain its place better than the card's own print does, by this much likeness.
PRINT_LIKENESS = 0.1
FOOTPRINT_SIZE = 1.15  # with its flanks and its shadow, against its taught outline
CARDS_TRIED, PLACES_TRIED = 3, 4
COMB_PIXELS = 8  # across it: enough to tell its front from its rear
REACH_SIDES = 0.6  # from a card's middle to that of an ambulance that still stands on it
# Its height shifts it in the picture, so this near to the line between two cards it could be on either.
ASTRIDE_SIDES = 0.08


class Figure:
    def __init__(self, model: Model) -> None:
        self._face = Face("ambulance", model.ambulance, model.ambulance_mask)
        self._comb = Comb(self._face, COMB_PIXELS)
        self._side_in_cards = min(model.ambulance.shape[:2]) / min(model.streets.pictures["hospital"].shape[:2])

    def find(self, photo: Pyramid, cards: Sequence[Fit]) -> Fit | None:
        suspects = sorted((card for card in cards if card.score < BARE_LIKENESS), key=lambda card: card.score)
        best = None
        for card in suspects[:CARDS_TRIED]:
            side = side_of(card.pose) * self._side_in_cards
            for pose in self._guesses(photo, card, side):
                fit = align(photo, self._face, pose, ROUGH, 6)
                shaped = 1 / SIZE_SPREAD < side_of(fit.pose) / side < SIZE_SPREAD and slant_of(fit.pose) < MOST_SLANT
                better = fit.likeness >= (best.likeness if best else LEAST_LIKENESS)
                if shaped and better and fit.likeness > self._likeness_of_print(photo, fit, card) + PRINT_LIKENESS:
                    best = fit
                if best and best.likeness >= PLAIN_LIKENESS:
                    return best
        return best

    def look_beneath(self, photo: Pyramid, figure: Fit, card: Fit) -> Fit:
        """The card, judged only by what shows round the ambulance."""
        outline = in_photo(_on_picture(figure, card), self._face.corners(pose_at((0, 0), FOOTPRINT_SIZE)))
        mask = np.full(card.face.picture.shape[:2], 255, np.uint8)
        cv2.fillConvexPoly(mask, np.rint(outline).astype(np.int32), 0)
        rest = Face(card.face.name, card.face.picture, mask)
        fit, shown = align(photo, rest, card.pose, ROUGH, 4), rest.grid(PLAIN).mask
        return Fit(card.face, fit.pose, fit.likeness, None if shown is None else np.rint(1 - shown))

    def _likeness_of_print(self, photo: Pyramid, figure: Fit, card: Fit) -> float:
        """How well the card's own print explains that place: a house or a printed ambulance may look like it."""
        grid = self._face.grid(ROUGH)
        return likeness(grid.seen(card.face.pyramid, _on_picture(figure, card)), grid.seen(photo, figure.pose))

    def _guesses(self, photo: Pyramid, card: Fit, side: float) -> Iterator[Pose]:
        """Along the thing that covers the card, both ways round; then anywhere on the card."""
        grid, covered = card.face.grid(PLAIN), card.covered
        if covered is None:  # its colours are those of the card, but its lines are not
            trust = agreement(grid.texture, grid.seen(photo, card.pose), PLAIN)
            covered = trust <= (trust.min() + trust.max()) / 2
        outlines, _ = cv2.findContours(covered.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        blob = in_photo(within(card.pose, grid.to_face), max(outlines, key=cv2.contourArea)[:, 0])
        centre, (width, height), degrees = cv2.minAreaRect(blob.astype(np.float32))
        degrees += 90 * ((width > height) != (self._face.extent[0] > self._face.extent[1]))
        yield from (pose_at(centre, side, degrees + turn) for turn in (0, 180))
        (x, y), reach = card.centre, side_of(card.pose) * max(card.face.extent) * REACH_SIDES
        yield from islice(self._comb.poses(photo, side, (x - reach, y - reach, x + reach, y + reach)), PLACES_TRIED)


def _on_picture(figure: Fit, card: Fit) -> Pose:
    return within(card.face.pose, within(cv2.invertAffineTransform(card.pose), figure.pose))


def card_under(figure: Fit, cards: Sequence[Fit]) -> Fit | None:
    outside = sorted(
        (float((np.abs(on_face(card.pose, figure.centre)) - card.face.extent / 2).max()), number)
        for number, card in enumerate(cards)
    )
    nearest, other = outside[0], outside[1][0] if len(outside) > 1 else math.inf
    return cards[nearest[1]] if nearest[0] < ASTRIDE_SIDES and other - nearest[0] > 2 * ASTRIDE_SIDES else None
