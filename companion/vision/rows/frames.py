"""Cuts boards that hold a row out of a lesson's photo. They may be open frames, and alike or different."""

from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.geometry import Pyramid, Size, between, corners_of, filled, inverse, transform
from companion.vision.core.photometry import Palette, log_opponent
from companion.vision.core.plane import USUAL_STRAIN, rectangle_strains
from companion.vision.core.templates import Detection
from companion.vision.detect.rectangles import Spread
from companion.vision.register.board import Board
from companion.vision.register.refine import likest, refiner_of

ROOM_HEIGHTS = 0.1  # kept around a board's picture, for its outline to show
HEIGHT_PIXELS = 160  # of a board's picture: more than it is ever compared at
ALIKE = 0.4  # the correlation of two boards that share a frame, if not their pictures
ALIKE_EXACTLY = 0.7
MOST_LOST_HEIGHTS = 0.35
TABLE_SHARE = 0.0015  # of what is around a board: a rarer colour is its own rim's, or the next board's
CLEAR_LEAD = 0.2  # in correlation; a frame is much like itself turned round
RIM_HEIGHTS = 0.06  # of the row: its rim shows between tiles


@dataclass(frozen=True)
class Frames:
    boards: list[Board]  # upright, and of one size
    outline: Array  # in their pictures: the board's corners
    run: Array  # and the tapped ones of a run of tiles
    example: Detection  # where the board with that run lies, in its own photo


def cut_frames(spread: Spread, example: Pyramid, around: Array, taps: Array) -> Frames:
    """`around` are the rough corners of the board in the example's photo, and `taps` those of its run of tiles."""
    width, room = round(HEIGHT_PIXELS * spread.size[1] / spread.size[0]), round(ROOM_HEIGHTS * HEIGHT_PIXELS)
    size, outline = (width + 2 * room, HEIGHT_PIXELS + 2 * room), corners_of((width, HEIGHT_PIXELS)) + room
    to_example = between(outline, _lengthwise(around, taps[1] - taps[0]))
    track = _track(transform(inverse(to_example), taps), size)
    inside = filled(outline, size) > 0

    def cut(to_photo: Array) -> Board:
        on_thing = inside & (spread.found.chances_in(to_photo, size)[..., 0] > 0.5)
        # The track is all open or all printed, and the rest all card but for small holes.
        card = cv2.morphologyEx(on_thing.view(np.uint8), cv2.MORPH_OPEN, None) > 0
        solid = inside & (card | ~_holes(on_thing | ~inside | track))
        picture = spread.found.photo.supersample(to_photo, size)
        is_open = on_thing[track].mean() < 0.5 and _shows_the_table(picture, track, ~inside)
        return Board(picture, solid & ~_opening(card, track) if is_open else solid | track, ~track)

    poses = []
    for thing in sorted(spread.rectangles, key=lambda thing: thing.centre[1]):
        corners = _lengthwise(thing.corners, np.array([1, 0.01]))
        ways = [between(outline, np.roll(corners, half_turns, axis=0)) for half_turns in (0, 2)]
        straight, round_ = (_laid(cut(way), example, to_example).correlation for way in ways)
        # A board laid the wrong way round is forgiven, if that is clear.
        poses.append(ways[round_ > straight + CLEAR_LEAD])
    # Where a board's rim is the table's colour it was cut askew, so each is laid like the best of them.
    usual = cut(max(poses, key=lambda pose: _laid(cut(pose), example, to_example).correlation))
    alike = [_like(usual, spread, pose, outline) for pose in poses]
    # The best may have lost its own, so the outline is the median of them all.
    outlines = [transform(inverse(laid) @ pose, outline) for laid, pose in zip(alike, poses, strict=True)]
    boards = [cut(laid @ between(outline, np.median(outlines, axis=0))) for laid in alike]
    refiner = refiner_of(boards)
    best = likest(refiner.refine_fully(example, refiner.at(which, to_example)) for which in range(len(boards)))
    return Frames(boards, outline, transform(inverse(best.from_picture), taps), best)


def _shows_the_table(picture: Image, track: Array, around: Array) -> bool:
    """The network can take a plain floor within a busy print for a hole, though it is not of the table's colours."""
    colours = log_opponent(picture)
    return bool((Palette(colours[around][::3]).share(colours[track][::7]) > TABLE_SHARE).mean() > 0.5)


def _opening(card: Array, track: Array) -> Array:
    """An open track out to its rims, which may lie a little beyond it. No cloth must be learnt as the board's print."""
    x, y, width, height = cv2.boundingRect(track.view(np.uint8))
    reach = round(RIM_HEIGHTS * HEIGHT_PIXELS)
    rows, columns = card[:, x : x + width].mean(axis=1) < 0.5, card[y : y + height].mean(axis=0) < 0.5

    def run(open_: Array) -> int:
        return int(np.cumprod(open_[:reach]).sum())

    opening = np.zeros_like(track)
    top, bottom = y - run(rows[:y][::-1]), y + height + run(rows[y + height :])
    opening[top:bottom, x : x + width + run(columns[x + width :])] = True
    return opening


def _holes(solid: Array) -> Array:
    """Gaps that are small, and lie within."""
    count, labels, boxes, _ = cv2.connectedComponentsWithStats((~solid).view(np.uint8))
    small = boxes[:count, 2:4].max(axis=1) < HEIGHT_PIXELS / 5
    return np.asarray(small[labels] & ~solid)


def _like(other: Board, spread: Spread, to_photo: Array, outline: Array) -> Array:
    refiner, photo = refiner_of([other]), spread.found.photo
    # Its outline may have taken in a stripe of the cloth, and then lies further off than refining reaches.
    found = refiner.unstuck(photo, refiner.refine_fully(photo, refiner.at(0, to_photo)), ALIKE_EXACTLY)
    moved = np.abs(transform(inverse(to_photo) @ found.from_picture, outline) - outline).max() / other.size[1]
    # Boards of other pictures pull each other out of shape.
    quads = np.array([transform(spread.to_table @ pose, outline) for pose in (to_photo, found.from_picture)])
    before, after = np.abs(rectangle_strains(quads, np.log(spread.size))).max(axis=1)
    shapely = found.correlation > ALIKE_EXACTLY or after < before + USUAL_STRAIN
    return found.from_picture if found.correlation > ALIKE and moved < MOST_LOST_HEIGHTS and shapely else to_photo


def _laid(board: Board, photo: Pyramid, to_photo: Array) -> Detection:
    refiner = refiner_of([board])
    return refiner.refine_fully(photo, refiner.at(0, to_photo))


def _lengthwise(corners: Array, way: Array) -> Array:
    """The same corners, starting so that the first side is a long one and runs that way."""
    sides = np.roll(corners, -1, axis=0) - corners
    lengths = np.linalg.norm(sides, axis=1)
    first = np.where(lengths >= np.median(lengths), sides @ way, -np.inf).argmax()
    return np.roll(corners, -first, axis=0).astype(np.float32)


def _track(run: Array, size: Size) -> Array:
    """True where tiles are laid: the run, and the starting tile before it."""
    left, right, top, bottom = run[[0, 3], 0].mean(), run[1:3, 0].mean(), run[:2, 1].mean(), run[2:, 1].mean()
    rim, track = RIM_HEIGHTS * (bottom - top), np.zeros(size[::-1], bool)
    first = max(left - (bottom - top), 1.6 * ROOM_HEIGHTS * size[1])
    track[round(top + rim) : round(bottom - rim), round(min(first, left)) : round(right - rim)] = True
    return track
