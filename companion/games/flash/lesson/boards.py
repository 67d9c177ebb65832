"""Learns the boards, and where on them the hose runs."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from calibration.cutting import Cutout, cut_out, slanted_corners
from calibration.images import Array
from calibration.lessons import Lesson
from companion.games.flash.model import MOST_BOARDS
from companion.vision.finding import Flat, Pose, Views, carry
from companion.vision.finding.flats import settle_fully, stages_of
from companion.vision.finding.views import corners_of
from companion.words import _

LONGEST_HOSES = range(3, 16)  # tiles
ROOM_BOARD_HEIGHTS = 0.1  # kept around a board's picture, for its outline to show
LEAST_BOARD_SHARE = 0.004  # of the photo: smaller, and its tiles would be a few pixels each
LEAST_TILE_PIXELS = 24
SIZE_SLACK = 0.25  # a camera that looks aslant sees like things this much larger or smaller
# The example's board is one of the taught ones, with tiles over half of it.
LEAST_EXAMPLE_LIKENESS = 0.25
ALIKE = 0.45  # the likeness of two boards that share a frame, if not their pictures
MOST_LOST_HEIGHTS = 0.2
CLEAR_LEAD = 0.2  # in likeness; a frame is much like itself turned round


def cut_boards(lesson: Lesson) -> list[Cutout]:
    """From the top down."""
    photo = lesson.photo("boards")
    things = cut_out(photo, lesson.photo("table"), LEAST_BOARD_SHARE * photo.shape[0] * photo.shape[1])
    boards = [thing for thing in things if thing.area > 0.2 * things[0].area]
    if not all(board.whole for board in boards):
        raise lesson.retake("boards", _("something is cut off by the edge of the photo."))
    sizes = np.array([sorted(board.size) for board in boards]).reshape(-1, 2)
    # Boards that touch make one thing, of another size, or nearly as high as it is long.
    if not 0 < len(boards) <= MOST_BOARDS or (sizes[:, 0] > 0.55 * sizes[:, 1]).any() or _unlike(sizes):
        raise lesson.retake("boards", _("I need the empty boards alone, with a finger's width between them."))
    return sorted(boards, key=lambda board: board.centre[1])


def _unlike(sizes: Array) -> bool:
    return bool((sizes.max(axis=0) > (1 + SIZE_SLACK) * sizes.min(axis=0)).any())


def tapped_run(lesson: Lesson, corners: object) -> Array:
    """The taps on the run of hose tiles, in the photo's pixels."""
    taps = lesson.taps("hose", corners)
    along, down = taps[1] - taps[0], taps[3] - taps[0]
    clockwise = cv2.isContourConvex(taps.astype(np.float32)) and along[0] * down[1] > along[1] * down[0]
    if not clockwise or not np.hypot(*along) > np.hypot(*down) > LEAST_TILE_PIXELS:
        raise lesson.retake("hose", _("the tiles don't fit between the tapped corners. Check the taps and the count."))
    return taps


def learn_boards(lesson: Lesson, taps: Array) -> tuple[list[Flat], Array, Array, Pose]:
    """The boards, upright and of one size; in their pictures, the corners of the board and of the tapped run; and where
    the example's board lies.
    """
    boards, views = cut_boards(lesson), Views(lesson.photo("boards"))
    height, width = np.median([sorted(board.size) for board in boards], axis=0).round().astype(int).tolist()
    room = round(ROOM_BOARD_HEIGHTS * height)
    size, outline = (width + 2 * room, height + 2 * room), corners_of((width, height)) + room
    example = Views(lesson.photo("hose"))
    to_example = cv2.getPerspectiveTransform(outline, _example_corners(lesson, taps))
    steady = _beside(carry(np.linalg.inv(to_example), taps), size)
    cuts = []
    for board in boards:
        solid = np.zeros(views.size[::-1], np.uint8)
        x, y, across, down = board.box
        closed = cv2.morphologyEx(board.mask * np.uint8(255), cv2.MORPH_CLOSE, np.ones((7, 7)))
        solid[y : y + down, x : x + across] = closed
        corners = _lengthwise(slanted_corners(board), np.array([1, 0.01]))
        ways = []
        for half_turns in (0, 2):
            cut = _Cut(views, Views(solid), cv2.getPerspectiveTransform(outline, np.roll(corners, half_turns, axis=0)))
            ways.append((_laid(cut.flat(size, steady), example, to_example).likeness, cut))
        # A board that was laid the wrong way round is forgiven, where that is clear.
        cuts.append(ways[ways[1][0] > ways[0][0] + CLEAR_LEAD][1])
    # Where a board's rim is the table's colour it was cut too small, so each is laid like one of the usual shape.
    usual = cuts[np.argsort([min(board.size) / max(board.size) for board in boards])[len(boards) // 2]]
    flats = [cut.like(usual.flat(size, steady)) for cut in cuts]
    poses = (replace(_laid(flat, example, to_example), which=which) for which, flat in enumerate(flats))
    best = max(poses, key=lambda pose: pose.likeness)
    if best.likeness < LEAST_EXAMPLE_LIKENESS:
        raise lesson.retake("hose", _("I can't find a board around the tapped corners."))
    return flats, outline, carry(np.linalg.inv(best.to_photo), taps), best


@dataclass(frozen=True)
class _Cut:
    photo: Views
    solid: Views
    to_photo: Array

    def flat(self, size: tuple[int, int], steady: Array) -> Flat:
        return Flat(self.photo.upright(self.to_photo, size), self.solid.upright(self.to_photo, size) > 127, steady)

    def like(self, other: Flat) -> Flat:
        pose, corners = _laid(other, self.photo, self.to_photo), corners_of(other.size)
        moved = np.abs(carry(pose.to_photo, corners) - carry(self.to_photo, corners)).max() / other.size[1]
        cut = replace(self, to_photo=pose.to_photo) if pose.likeness > ALIKE and moved < MOST_LOST_HEIGHTS else self
        return cut.flat(other.size, other.steady)


def _laid(flat: Flat, photo: Views, to_photo: Array) -> Pose:
    return settle_fully(photo, [[stage] for stage in stages_of(flat)], 0, to_photo)


def _example_corners(lesson: Lesson, taps: Array) -> Array:
    middle = tuple(taps.mean(axis=0))
    for thing in cut_out(lesson.photo("hose"), lesson.photo("table")):
        if cv2.pointPolygonTest(thing.corners.astype(np.float32), middle, False) > 0 and thing.whole:
            return _lengthwise(slanted_corners(thing), taps[1] - taps[0])
    raise lesson.retake("hose", _("I can't find a board around the tapped corners."))


def _lengthwise(corners: Array, way: Array) -> Array:
    """The same corners, starting so that the first side is a long one and runs that way."""
    sides = np.roll(corners, -1, axis=0) - corners
    lengths = np.linalg.norm(sides, axis=1)
    first = np.where(lengths >= np.median(lengths), sides @ way, -np.inf).argmax()
    return np.roll(corners, -first, axis=0).astype(np.float32)


def _beside(run: Array, size: tuple[int, int]) -> Array:
    """All but the track, which takes the longest hose and a starting tile. Its rim stays: that shows between tiles."""
    (left, top), (right, bottom) = (
        (run[[0, 3]].mean(axis=0)[0], run[:2, 1].mean()),
        (run[1:3, 0].mean(), run[2:, 1].mean()),
    )
    rim = 0.06 * (bottom - top)
    steady = np.ones(size[::-1], bool)
    first = max(left - 0.5 * (bottom - top), (1 + 0.6) * ROOM_BOARD_HEIGHTS * size[1])
    steady[round(top + rim) : round(bottom - rim), round(min(first, left)) : round(right - rim)] = False
    return steady
