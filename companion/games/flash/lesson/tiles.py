"""Cuts the hose tiles, the starting tiles and the nozzle out of their photos."""

import math
from dataclasses import replace

import numpy as np

from calibration.images import Image
from companion.games.flash.model import POSITIONS
from companion.storage.lessons import Lesson
from companion.vision.core.geometry import Size
from companion.vision.core.quality import check_sharp
from companion.vision.detect.instances import Instance
from companion.vision.detect.rectangles import Spread, is_piece, spread_of
from companion.vision.rows.teaching import tile_picture
from companion.words import _

CRUMB_SHARE = 0.25  # of a tile's area; anything smaller is ignored
LEAST_NOZZLE_SHARE = 0.08  # of a starting tile's
MOST_NOZZLES = 6  # things that are held against the example's
FINEST_SIDES = 0.04  # of a tile's longer side: half a hose's width


def cut_tiles(lesson: Lesson, name: str) -> Spread:
    """Its other things are tiles that touch or are cut off, and strangers."""
    spread = spread_of(lesson, name)
    others = [thing for thing in spread.others if spread.share_of(thing) > CRUMB_SHARE and is_piece(spread, thing)]
    if sum(spread.share_of(thing) for thing in others if thing.whole) >= len(spread.rectangles):
        raise lesson.retake(name, _("I need hose tiles spread out, with a finger's width between them."))
    check_sharp(lesson, name, spread.part(), FINEST_SIDES * spread.size[1])
    return replace(spread, others=others)


def cut_starts(lesson: Lesson) -> tuple[Spread, list[Instance], list[Instance]]:
    """The starting tiles from the left, and what may be the nozzle; the likeliest first."""
    taps = lesson.hints("starts")
    spread = spread_of(lesson, "starts", POSITIONS)
    starts = sorted(spread.rectangles, key=lambda thing: thing.centre[0])
    others = [
        thing for thing in spread.others if thing.whole and LEAST_NOZZLE_SHARE < spread.share_of(thing) < POSITIONS
    ]
    if len(starts) < POSITIONS or not (starts[POSITIONS:] or others):
        raise lesson.needs_tap("starts", _("I need the five starting tiles and the nozzle, not touching."))
    # The nozzle is last in the row, and may be of the same size.
    last = 2 * np.array(starts[POSITIONS - 1].centre) - starts[POSITIONS - 2].centre
    others.sort(key=lambda thing: (not any(map(thing.holds, taps)), math.dist(thing.centre, last)))
    nozzles = [*starts[POSITIONS:], *others][:MOST_NOZZLES]
    check_sharp(lesson, "starts", spread.part(), FINEST_SIDES * spread.size[1])
    return spread, starts[:POSITIONS], nozzles


def tile_pictures(spread: Spread, tall: bool, size: Size) -> list[Image]:
    """Each with its longer side upright, or not."""
    upright = (
        tile.corners if (np.diff(spread.size_of(tile))[0] > 0) == tall else np.roll(tile.corners, 1, axis=0)
        for tile in spread.rectangles
    )
    return [tile_picture(spread.found.photo, corners, size) for corners in upright]
