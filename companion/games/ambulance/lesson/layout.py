"""Finds the cards in the lesson's photos, where they lie in five columns of three, and cuts them out."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from calibration.errors import Retake
from calibration.images import Array, Image
from companion.games.ambulance.deck_words import card_words
from companion.storage.lessons import Lesson
from companion.vision.core.geometry import UNIT_CORNERS, Pyramid, inverse, transform
from companion.vision.core.plane import plane_of
from companion.vision.core.quality import check_sharp
from companion.vision.detect.instances import Instance, sides_of
from companion.vision.detect.rectangles import (
    LEAST_FIT,
    Spread,
    is_bare,
    is_piece,
    rectangle_over,
    spread_of,
    squared,
    upright,
)
from companion.words import _

COLUMNS, ROWS = 5, 3
MOST_GAPS = 3  # with more, the photo is likelier at fault than the box
LONELY_STEPS = 2.2  # a rectangle so far from any other is no part of the layout
SQUARE_ENOUGH = 1.1
# Below this a house number is a smudge; above that more pixels add nothing.
LEAST_SIDE_PIXELS, KEPT_SIDE_PIXELS = 40, 160
FINEST_SIDES = 0.022  # the stroke of a house number


def cards_in(
    lesson: Lesson, name: str, cards: Sequence[str], wanted: int, lost: Collection[str]
) -> tuple[Spread, dict[str, Instance], Array]:
    """Those cards, column by column, less the lost; and the (3, 2) places of the next column.

    The photo has `wanted` cards of their size. A card is lost if the family says so, or its place is bare.
    """
    spread = spread_of(lesson, name, wanted, coloured=True)
    pieces = [thing for thing in spread.others if is_piece(spread, thing)]
    if len(spread.rectangles) > ROWS:
        check_sharp(lesson, name, spread.part(), FINEST_SIDES * spread.size[0])
    if 0 < len(spread.rectangles) < len(cards) - len(lost) and not all(thing.whole for thing in pieces):
        lesson.object_to(name, _("a card is partly out of the picture. Move them all to the middle."))
    if len(spread.rectangles) <= max(ROWS, len(cards) - len(lost) - 2 * MOST_GAPS):
        raise _miscounted(lesson, name, len(spread.rectangles) + len(pieces))
    if spread.size[0] < LEAST_SIDE_PIXELS:
        lesson.object_to(name, _("the cards are too small in it. Bring the camera closer."))
    things, places = _grid(lesson, name, spread, len(cards) // ROWS)
    found = {}
    for card, thing, at in zip(cards, things, places, strict=False):
        if card not in lost and (thing or not is_bare(spread, at)):
            found[card] = squared(spread, thing) if thing else _overlooked(lesson, name, spread, card, at)
    if len(found) < len(cards) - len(lost) - MOST_GAPS:
        raise _miscounted(lesson, name, len(spread.rectangles) + len(pieces))
    return spread, found, places[len(cards) :]


def _miscounted(lesson: Lesson, name: str, count: int) -> Retake:
    why = _("I count {count} things instead of 15. Leave gaps between them.").format(count=count)
    return lesson.needs_tap(name, why) if lesson.accepted or 0 < count < COLUMNS * ROWS else lesson.retake(name, why)


def _grid(lesson: Lesson, name: str, spread: Spread, count: int) -> tuple[list[Instance | None], Array]:
    """The rectangle at each place of so many columns; and the places, with those of one more column."""
    centres = transform(spread.to_table, [thing.centre for thing in spread.rectangles]) @ [1, 1j]
    gaps = centres[:, None] - centres + np.eye(len(centres)) * 1e9
    nearest = np.take_along_axis(gaps, np.abs(gaps).argsort(axis=1)[:, :2], axis=1)
    laid = np.flatnonzero(np.abs(nearest[:, 0]) < LONELY_STEPS * np.median(np.abs(nearest[:, 0])))
    if len(laid) > COLUMNS * ROWS + MOST_GAPS and not lesson.accepted:
        raise _miscounted(lesson, name, len(spread.rectangles))
    # The whole grid may lie a little askew. The steps between neighbours show by how much.
    turn = np.exp(1j * np.angle(((nearest / np.abs(nearest))[laid] ** 4).sum()) / 4)
    at = centres / turn
    laid = laid[at.real[laid].argsort()]
    columns = np.split(laid, 1 + np.flatnonzero(np.diff(at.real[laid]) > spread.size[0] / 2))
    first = max(range(len(columns)), key=lambda first: sum(map(len, columns[first : first + COLUMNS])))
    columns = [column[at.imag[column].argsort()] for column in columns[first : first + count]]
    full = [at.imag[column] for column in columns if len(column) == ROWS]
    if len(columns) < count or not full:
        why = _("the cards do not lie in five columns of three.")
        raise lesson.needs_tap(name, why) if lesson.accepted else lesson.retake(name, why)
    heights, across = np.mean(full, axis=0), [float(np.median(at.real[column])) for column in columns]
    things: list[Instance | None] = []
    for column in columns:
        off = np.abs(at.imag[column] - heights[:, None])
        own = [column[row.argmin()] if row.min() < np.diff(heights).min() / 2 else None for row in off]
        things += [None if one is None else spread.rectangles[one] for one in (column if len(column) == ROWS else own)]
    places = np.add.outer([*across, across[-1] + np.diff(across).mean()], 1j * heights).ravel() * turn
    return things, transform(inverse(spread.to_table), np.column_stack([places.real, places.imag]))


def _overlooked(lesson: Lesson, name: str, spread: Spread, card: str, at: Array) -> Instance:
    """Something lies at a card's place, so half the usual evidence will do for its outline."""
    fit, thing = rectangle_over(spread, Instance(*[at + UNIT_CORNERS] * 2))
    if lesson.accepted or any(math.dist(tap, at) < spread.size[1] for tap in lesson.hints(name)):
        return thing
    if fit < LEAST_FIT and any(other.holds(at) and spread.is_other_size(other) for other in spread.others):
        raise lesson.retake(name, _("one card looks larger or smaller than the rest. Check their order and the gaps."))
    if fit < LEAST_FIT / 2 or not thing.whole:
        why = _("I can't find this card: {card}. Is it lost? Then lay the others on something plain.")
        raise lesson.needs_tap(name, why.format(card=card_words(card)))
    return thing


def card_pictures(photo: Pyramid, to_table: Array, cards: Sequence[Array], size: Array) -> list[Image]:
    """What lies within each one's corners, upright as it lay. `size` is their shorter and longer side."""
    short, long = size
    width = min(round(short), KEPT_SIDE_PIXELS)
    length = width if long < SQUARE_ENOUGH * short else round(width * long / short)
    wide = [np.diff(sides_of(transform(to_table, card)))[0] < 0 for card in cards]
    return [
        upright(photo, card, (length, width) if way else (width, length)) for card, way in zip(cards, wide, strict=True)
    ]


def levelled(photo: Pyramid, cards: Sequence[Array]) -> tuple[Array, Array]:
    """From the corners of like cards: the homography to a view from above, and their shorter and longer side there."""
    to_table = plane_of(cards, photo.size)
    return to_table, np.median([np.sort(sides_of(transform(to_table, card))) for card in cards], axis=0)
