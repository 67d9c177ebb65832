"""Cuts the cards out of the lesson's photos, where they lie in five columns of three."""

from collections.abc import Sequence

import cv2
import numpy as np

from calibration.cutting import Cutout, cut_out, slanted_corners, straightened
from calibration.images import Array, Image, is_grey
from calibration.lessons import Lesson
from companion.games.ambulance.lesson.mending import joined
from companion.vision.comparing import tones
from companion.words import _

TABLE = "table"
COLUMNS, ROWS = 5, 3
# The ambulance covers more of a card than this; a crumb or a speck of glare covers less.
LEAST_AREA_CARDS = 0.05
# A slanted camera draws one card's side up to this much longer than another's. Two that touch are far longer.
SIDE_SPREAD = 1.3
SQUARE_ENOUGH = 1.1
# A shadow never brightens the cloth, and tints it by about this much, in logarithms.
SHADOW_TINT = 0.1
# Below this a house number is a smudge; above that more pixels add nothing.
LEAST_SIDE_PIXELS, KEPT_SIDE_PIXELS = 50, 160


def things_in(lesson: Lesson, name: str) -> tuple[Image, list[Cutout]]:
    """The photo and its fifteen things, column by column."""
    photo, wanted = lesson.photo(name), COLUMNS * ROWS
    if is_grey(photo):
        raise lesson.retake(name, _("it is grey, and I need to see the colours."))
    things = joined(cut_out(photo, lesson.photo(TABLE)), wanted)
    card = float(np.median([thing.area for thing in things[:wanted]])) if things else 0
    things = [thing for thing in things if thing.area > LEAST_AREA_CARDS * card]
    if len(things) > wanted:
        things = _in_the_grid(things, wanted)
    if len(things) != wanted:
        why = _("I count {count} things instead of 15. Leave gaps between them, and keep the camera where it was.")
        raise lesson.retake(name, why.format(count=len(things)))
    if not all(thing.whole for thing in things):
        raise lesson.retake(name, _("a card is partly out of the picture. Move them all to the middle."))
    if card < LEAST_SIDE_PIXELS**2:
        raise lesson.retake(name, _("the cards are too small in it. Bring the camera closer."))
    columns = _columns(things)
    if columns is None:
        raise lesson.retake(name, _("the cards do not lie in five columns of three."))
    return photo, [thing for column in columns for thing in column]


def card_pictures(lesson: Lesson, name: str, photo: Image, cards: Sequence[Cutout]) -> tuple[list[Image], float]:
    """Cards of one size, each upright as it lay; and their shorter side in the photo."""
    sizes = np.array([sorted(card.size) for card in cards])
    short, long = np.median(sizes, axis=0)
    if np.abs(np.log(sizes / (short, long))).max() > np.log(SIDE_SPREAD):
        raise lesson.retake(name, _("one card looks larger or smaller than the rest. Check their order and the gaps."))
    width = min(round(short), KEPT_SIDE_PIXELS)
    length = width if long < SQUARE_ENOUGH * short else round(width * long / short)
    source = cv2.GaussianBlur(photo, (0, 0), 0.4 * short / width) if short > 1.5 * width else photo
    shapes = [(length, width) if card.size[0] > card.size[1] else (width, length) for card in cards]
    pictures = [straightened(source, _corners(card), shape) for card, shape in zip(cards, shapes, strict=True)]
    return pictures, float(short)


def figure_picture(photo: Image, table: Image, figure: Cutout, scale: float) -> tuple[Image, Image]:
    """A thing that stands on the table, without its shadow; and its mask."""
    x, y, width, height = figure.box
    change = tones(photo) - tones(cv2.resize(table, photo.shape[1::-1]))
    change = change[y : y + height, x : x + width] - np.median(change[::16, ::16], axis=(0, 1))
    unlike_shadow = (change[..., 0] > SHADOW_TINT) | (np.hypot(change[..., 1], change[..., 2]) > 2 * SHADOW_TINT)
    body = cv2.morphologyEx((unlike_shadow & figure.mask).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    outline = cv2.convexHull(cv2.findNonZero(body)) if body.any() else None
    if outline is None or cv2.contourArea(outline) < figure.area / 3:  # it is itself as grey as a shadow
        outline = cv2.convexHull(np.rint(figure.outline - (x, y)).astype(np.int32))
    mask = cv2.fillPoly(np.zeros_like(body), [outline], 255)
    corners = cv2.boxPoints(cv2.minAreaRect(outline))
    wide, high = (max(8, round(scale * side)) for side in np.linalg.norm(corners[[1, 3]] - corners[0], axis=1))
    return straightened(photo, corners + np.array([x, y]), (wide, high)), straightened(mask, corners, (wide, high))


def _corners(card: Cutout) -> Array:
    """Fitted side by side where that agrees with the rectangle; a side lost in the cloth would mislead it."""
    if card.outline is card.corners:  # it was mended
        return card.corners
    slanted = slanted_corners(card)
    return slanted if np.abs(slanted - card.corners).max() < 0.08 * min(card.size) else card.corners


def _in_the_grid(things: list[Cutout], wanted: int) -> list[Cutout]:
    """Without small things that lie away from the cards."""
    large = np.concatenate([thing.corners for thing in things[: wanted - 1]])
    low, high = large.min(axis=0), large.max(axis=0)
    return [thing for thing in things if (low < thing.centre).all() and (high > thing.centre).all()]


def _columns(things: list[Cutout]) -> list[list[Cutout]] | None:
    # The whole grid may lie a little askew. The steps between neighbours show by how much.
    centres = np.array([thing.centre for thing in things])
    gaps = centres[:, None] - centres[None]
    lengths = np.linalg.norm(gaps, axis=2) + np.eye(len(things)) * 1e9
    nearest = gaps[np.arange(len(things)), lengths.argmin(axis=1)] @ [1, 1j]
    upright = (centres @ [1, 1j]) * np.exp(-1j * np.angle(((nearest / np.abs(nearest)) ** 4).sum()) / 4)
    columns = np.argsort(upright.real).reshape(COLUMNS, ROWS)
    if np.ptp(upright.real[columns], axis=1).max() > np.diff(upright.real[columns].mean(axis=1)).min():
        return None
    return [[things[n] for n in sorted(column, key=lambda n: upright.imag[n])] for column in columns]
