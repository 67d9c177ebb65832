"""Cuts the hose tiles, the starting tiles and the nozzle out of their photos."""

import math

import numpy as np

from calibration.images import Image
from companion.games.flash.model import POSITIONS
from companion.storage.lessons import Lesson
from companion.vision.board.api import Instance, Size, check_sharp, is_piece, spread_of, squared
from companion.vision.board.spreads import Laid, is_unlike, picture_of
from companion.words import _, ngettext

CRUMB_SHARE = 0.25  # of a tile's area; anything smaller is ignored
LEAST_NOZZLE_SHARE = 0.08  # of a starting tile's
MOST_NOZZLES = 6  # things that are held against the example's
LEAST_STARTS = 3  # with fewer, the photo more likely shows something else
FINEST_SIDES = 0.04  # of a tile's longer side: half a hose's width

Things = tuple[list[Instance], list[Instance]]


def find_tiles(lesson: Lesson, name: str) -> Things:
    """And the other things: tiles that touch or are cut off, and strangers."""
    spread = spread_of(lesson, name)
    others = [thing for thing in spread.others if spread.share_of(thing) > CRUMB_SHARE and is_piece(spread, thing)]
    if sum(spread.share_of(thing) for thing in others if thing.whole) >= len(spread.rectangles):
        lesson.object_to(name, _("I need hose tiles spread out, with a finger's width between them."))
    if spread.rectangles:
        check_sharp(lesson, name, spread.part(), FINEST_SIDES * spread.size[1])
    return [squared(spread, tile) for tile in spread.rectangles], others


def find_starts(lesson: Lesson) -> Things:
    """The starting tiles from the left, and what may be the nozzle; the likeliest first."""
    taps, spread = lesson.hints("starts"), spread_of(lesson, "starts", POSITIONS)
    row = sorted(spread.rectangles, key=lambda thing: thing.centre[0])
    others = [
        thing for thing in spread.others if thing.whole and LEAST_NOZZLE_SHARE < spread.share_of(thing) < POSITIONS
    ]
    if len(row) < LEAST_STARTS:
        raise lesson.needs_tap("starts", _("I need the five starting tiles and the nozzle, not touching."))
    # The nozzle is last in the row, and may be of the same size.
    count = min(POSITIONS, len(row) - (not others and is_unlike(spread.found.photo, row[-1], row[:-1])))
    if not (row[count:] or others or lesson.accepted):
        raise lesson.needs_tap("starts", _("I can't see the nozzle. Is it lost? Anything can stand in for it."))
    last = 2 * np.array(row[count - 1].centre) - row[count - 2].centre
    others.sort(key=lambda thing: (not any(map(thing.holds, taps)), math.dist(thing.centre, last)))
    check_sharp(lesson, "starts", spread.part(), FINEST_SIDES * spread.size[1])
    return row[:count], [*row[count:], *others][:MOST_NOZZLES]


def lost_words(missing: int) -> str:
    return ngettext(
        "A starting tile is missing. Is it lost? You can play without it.",
        "{count} starting tiles are missing. Are they lost? You can play without them.",
        missing,
    ).format(count=missing)


def shape_of(laid: Laid) -> float:
    """Of its tiles: the shorter side, in longer ones."""
    short, long = np.median([np.sort(laid.size_of(tile)) for tile in laid.pieces], axis=0)
    return float(short / long)


def tile_pictures(laid: Laid, tall: bool, size: Size) -> list[Image]:
    """Each with its longer side upright, or not."""
    upright = (
        tile.corners if (np.diff(laid.size_of(tile))[0] > 0) == tall else np.roll(tile.corners, 1, axis=0)
        for tile in laid.pieces
    )
    return [picture_of(laid.photo, corners, size) for corners in upright]
