"""Learns the boards, and where on them the hose runs."""

import numpy as np

from calibration.images import Array
from companion.games.flash.model import MOST_BOARDS
from companion.storage.lessons import Lesson
from companion.vision.core.geometry import Pyramid
from companion.vision.core.quality import check_sharp, lesson_photo
from companion.vision.detect.instances import sides_of
from companion.vision.detect.rectangles import (
    Spread,
    empty_table,
    is_piece,
    spread_of,
    things_around,
    upright,
)
from companion.vision.rows.frames import Frames, cut_frames
from companion.words import _

LONGEST_HOSES = range(3, 16)  # tiles
LEAST_TILE_PIXELS = 24
LEAST_LENGTH = 1.8  # of a board, in heights. Boards that touch make something nearly as high as it is long.
# The example's board is one of the taught ones, with tiles over half of it.
LEAST_EXAMPLE_CORRELATION = 0.25
FINEST_HEIGHTS = 0.025  # of a board: half a hose's width


def cut_boards(lesson: Lesson) -> Spread:
    spread = spread_of(lesson, "boards", MOST_BOARDS)
    strays = [thing for thing in spread.others if spread.rectangles and spread.share_of(thing) > 0.5]
    cut_off = [thing for thing in spread.others if not thing.whole and min(thing.size) > LEAST_TILE_PIXELS]
    # With no whole board to go by, the floor beyond the table's edge is one long thing, and boards are several.
    missing = any(is_piece(spread, thing) for thing in cut_off) if spread.rectangles else len(cut_off) > 1
    if missing and len(spread.rectangles) < MOST_BOARDS:
        raise lesson.retake("boards", _("something is cut off by the edge of the photo."))
    long = spread.size[1] > LEAST_LENGTH * spread.size[0] > LEAST_TILE_PIXELS
    if (
        not 0 < len(spread.rectangles) <= MOST_BOARDS
        or not long
        or (len(spread.rectangles) < MOST_BOARDS and any(thing.whole for thing in strays))
    ):
        raise lesson.needs_tap("boards", _("I need the empty boards alone, with a finger's width between them."))
    check_sharp(lesson, "boards", spread.part(), FINEST_HEIGHTS * spread.size[0])
    return spread


def tapped_run(lesson: Lesson, corners: object) -> Array:
    """The taps on the run of hose tiles, in the photo's pixels."""
    taps = lesson.taps("hose", corners)
    sides = np.roll(taps, -1, axis=0) - taps
    clockwise = (sides[:, 0] * np.roll(sides[:, 1], -1) > sides[:, 1] * np.roll(sides[:, 0], -1)).all()
    if not clockwise or not np.hypot(*sides[0]) > np.hypot(*sides[3]) > LEAST_TILE_PIXELS:
        raise lesson.retake("hose", _("the tiles don't fit between the tapped corners. Check the taps and the count."))
    return taps


def learn_frames(lesson: Lesson, taps: Array) -> Frames:
    spread, photo = cut_boards(lesson), lesson_photo(lesson, "hose")
    best = None
    for thing in things_around(photo, taps, empty_table(lesson)):
        frames = cut_frames(spread, Pyramid(photo), thing.corners, taps)
        best = frames if best is None or frames.example.correlation > best.example.correlation else best
        if best.example.correlation > 2 * LEAST_EXAMPLE_CORRELATION:
            break
    if best is None or best.example.correlation < LEAST_EXAMPLE_CORRELATION:
        raise lesson.retake("hose", _("I can't find a board around the tapped corners."))
    check_sharp(
        lesson,
        "hose",
        upright(Pyramid(photo), taps, tuple(np.rint(sides_of(taps)).astype(int))),
        FINEST_HEIGHTS * best.example.side,
    )
    return best
