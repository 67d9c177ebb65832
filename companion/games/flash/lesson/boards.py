"""Learns the boards, and where on them the hose runs."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import chain

import numpy as np

from calibration.images import Array
from companion.games.flash.model import MOST_BOARDS
from companion.storage.lessons import Lesson
from companion.vision.board.api import (
    Pyramid,
    Spread,
    check_sharp,
    empty_table,
    is_piece,
    largest_in,
    lesson_photo,
    quadrilateral,
    sides_of,
    spread_of,
    things_around,
    upright,
)
from companion.vision.board.frames import Frames, Outlines, around_tracks, find_frames, frames_at
from companion.words import _

LONGEST_HOSES = range(3, 16)  # tiles
LEAST_TILE_PIXELS = 24
LEAST_LENGTH = 1.8  # of a board, in heights. Boards that touch make something nearly as high as it is long.
# The example's board is one of the taught ones, with tiles over half of it.
LEAST_EXAMPLE_CORRELATION = 0.25
OUTLINE_SLACK_PIXELS = 4
FINEST_HEIGHTS = 0.025  # of a board: half a hose's width


def cut_boards(lesson: Lesson) -> Spread:
    spread = spread_of(lesson, "boards", MOST_BOARDS)
    strays = [thing for thing in spread.others if spread.rectangles and spread.share_of(thing) > 0.5]
    cut_off = [thing for thing in spread.others if not thing.whole and min(thing.size) > LEAST_TILE_PIXELS]
    # With no whole board to go by, the floor beyond the table's edge is one long thing, and boards are several.
    missing = any(is_piece(spread, thing) for thing in cut_off) if spread.rectangles else len(cut_off) > 1
    if missing and len(spread.rectangles) < MOST_BOARDS:
        lesson.object_to("boards", _("something is cut off by the edge of the photo."))
    count, long = len(spread.rectangles), spread.size[1] > LEAST_LENGTH * spread.size[0] > LEAST_TILE_PIXELS
    crowded = count > MOST_BOARDS or (count < MOST_BOARDS and any(thing.whole for thing in strays))
    if not count or not long or (crowded and not lesson.accepted):
        raise lesson.needs_tap("boards", _("I need the empty boards alone, with a finger's width between them."))
    check_sharp(lesson, "boards", spread.part(), FINEST_HEIGHTS * spread.size[0])
    return replace(spread, rectangles=spread.rectangles[:MOST_BOARDS])


def tapped_run(lesson: Lesson, corners: object) -> Array:
    """The taps on the run of hose tiles, in the photo's pixels."""
    taps = lesson.taps("hose", corners)
    sides = np.roll(taps, -1, axis=0) - taps
    clockwise = (sides[:, 0] * np.roll(sides[:, 1], -1) > sides[:, 1] * np.roll(sides[:, 0], -1)).all()
    if not clockwise or not np.hypot(*sides[0]) > np.hypot(*sides[3]) > LEAST_TILE_PIXELS:
        lesson.object_to("hose", _("the tiles don't fit between the tapped corners. Check the taps and the count."))
    return taps


def learn_frames(lesson: Lesson, taps: Array) -> Frames:
    search = cache(lambda: find_outlines(lesson, taps))
    boards, example = lesson.found("boards", lambda: search().boards), lesson.found("hose", lambda: search().example)
    return frames_at(Pyramid(lesson.photo("boards")), boards, Pyramid(lesson.photo("hose")), example, taps)


def find_outlines(lesson: Lesson, taps: Array) -> Outlines:
    spread, photo = cut_boards(lesson), Pyramid(lesson_photo(lesson, "hose"))
    best, why = None, _("I can't find a board around the tapped corners.")
    # A board is seldom as slender as its run of tiles, but its track is.
    slender = spread.size[1] / spread.size[0] > np.divide(*sides_of(taps))
    tries = ((spread, around) for around in _boards_around(lesson, photo, taps))
    for boards, around in chain([around_tracks(spread, taps)] if slender else [], tries):
        found = find_frames(boards, photo, around, taps)
        best = found if best is None or found.correlation > best.correlation else best
        # Around whole boards, the supposed rails are cloth, and a checked one matches itself anywhere.
        if boards is spread and best.correlation > 2 * LEAST_EXAMPLE_CORRELATION:
            break
    if best is None or best.correlation < LEAST_EXAMPLE_CORRELATION:
        lesson.object_to("hose", why)
    if best is None:
        raise lesson.needs_tap("hose", why)
    run = upright(photo, taps, tuple(np.rint(sides_of(taps)).astype(int)))
    check_sharp(lesson, "hose", run, FINEST_HEIGHTS * min(sides_of(*best.example.values())))
    return best


def _boards_around(lesson: Lesson, photo: Pyramid, taps: Array) -> Iterator[Array]:
    """The rough corners of what the taps lie on: from near by, and then from afar."""
    yield from (thing.corners for thing in things_around(photo.picture, taps, empty_table(lesson)))
    if (board := largest_in(lesson, "hose")) and not any(map(board.is_beside, taps)):
        yield quadrilateral(board.outline, OUTLINE_SLACK_PIXELS)
