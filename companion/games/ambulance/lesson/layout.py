"""Cuts the cards out of the lesson's photos, where they lie in five columns of three."""

from collections.abc import Sequence

import numpy as np

from calibration.errors import Retake
from calibration.images import Array, Image
from companion.storage.lessons import Lesson
from companion.vision.core.geometry import inverse, transform
from companion.vision.core.quality import check_sharp
from companion.vision.detect.instances import Instance
from companion.vision.detect.rectangles import Spread, is_piece, spread_of, upright
from companion.words import _

COLUMNS, ROWS = 5, 3
# The ambulance covers more of a card than this; a crumb or a speck of glare covers less.
LEAST_AREA_CARDS = 0.06
SQUARE_ENOUGH = 1.1
# Below this a house number is a smudge; above that more pixels add nothing.
LEAST_SIDE_PIXELS, KEPT_SIDE_PIXELS = 40, 160
FINEST_SIDES = 0.022  # the stroke of a house number


def cards_in(lesson: Lesson, name: str, wanted: int, least: int) -> Spread:
    """A photo with that many cards of one size, of which so many at least have to be found."""
    spread = spread_of(lesson, name, wanted, coloured=True)
    cards, pieces = spread.rectangles, [thing for thing in spread.others if is_piece(spread, thing)]
    if len(cards) > ROWS:
        check_sharp(lesson, name, spread.part(), FINEST_SIDES * spread.size[0])
    if len(cards) < least:
        if cards and any(not thing.whole for thing in pieces):
            raise lesson.retake(name, _("a card is partly out of the picture. Move them all to the middle."))
        if len(cards) + len(pieces) == COLUMNS * ROWS:
            raise lesson.retake(
                name, _("one card looks larger or smaller than the rest. Check their order and the gaps.")
            )
        raise miscounted(lesson, name, len(cards) + len(pieces))
    if spread.size[0] < LEAST_SIDE_PIXELS:
        raise lesson.retake(name, _("the cards are too small in it. Bring the camera closer."))
    return spread


def miscounted(lesson: Lesson, name: str, count: int) -> Retake:
    why = _("I count {count} things instead of 15. Leave gaps between them.").format(count=count)
    return lesson.needs_tap(name, why) if 0 < count < COLUMNS * ROWS else lesson.retake(name, why)


def in_columns(lesson: Lesson, name: str, spread: Spread, columns: int) -> tuple[list[Instance], Array]:
    """The cards of the first so many columns, column by column; and where the next column's would lie in the photo."""
    # The whole grid may lie a little askew. The steps between neighbours show by how much.
    centres = transform(spread.to_table, [thing.centre for thing in spread.rectangles]) @ [1, 1j]
    gaps = centres[:, None] - centres + np.eye(len(centres)) * 1e9
    nearest = np.take_along_axis(gaps, np.abs(gaps).argsort(axis=1)[:, :2], axis=1)
    turn = np.exp(1j * np.angle(((nearest / np.abs(nearest)) ** 4).sum()) / 4)
    upright = centres / turn
    order = np.argsort(upright.real)[: columns * ROWS].reshape(columns, ROWS)
    order = np.take_along_axis(order, upright.imag[order].argsort(axis=1), axis=1)
    step = np.diff(upright[order].mean(axis=1))
    if np.ptp(upright.real[order], axis=1).max() > step.real.min():
        raise lesson.retake(name, _("the cards do not lie in five columns of three."))
    beyond = (upright[order].mean(axis=0) + step.mean() * (columns + 1) / 2) * turn
    places = transform(inverse(spread.to_table), np.column_stack([beyond.real, beyond.imag]))
    return [spread.rectangles[number] for number in order.ravel()], places


def card_pictures(spread: Spread, cards: Sequence[Instance], size: Array) -> list[Image]:
    """Each upright as it lay. `size` is their shorter and longer side."""
    short, long = size
    width = min(round(short), KEPT_SIDE_PIXELS)
    length = width if long < SQUARE_ENOUGH * short else round(width * long / short)
    shapes = [(length, width) if np.diff(spread.size_of(card))[0] < 0 else (width, length) for card in cards]
    return [upright(spread.found.photo, card.corners, shape) for card, shape in zip(cards, shapes, strict=True)]
