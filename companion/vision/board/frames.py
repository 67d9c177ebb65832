"""Cuts boards that hold a row out of a lesson's photo. They may be open frames, and alike or different."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.board.row import Row
from companion.vision.core.geometry import (
    UNIT_CORNERS,
    Pyramid,
    Size,
    between,
    corners_of,
    filled,
    inverse,
    pose_at,
    scale_of,
    shifting,
    transform,
)
from companion.vision.core.photometry import Palette, energy, log_opponent
from companion.vision.core.plane import USUAL_STRAIN, plane_of, rectangle_strains
from companion.vision.core.templates import Detection, Template
from companion.vision.detect.instances import Instance, sides_of
from companion.vision.detect.rectangles import Spread, upright
from companion.vision.joints.ends import TILE_ROWS
from companion.vision.joints.matching import Matcher
from companion.vision.register.aligner import align
from companion.vision.register.board import Board
from companion.vision.register.refine import likest, refiner_of
from companion.vision.register.search import BoardFinder, BoardModel, learn_boards

ROOM_HEIGHTS = 0.1  # kept around a board's picture, for its outline to show
HEIGHT_PIXELS = 160  # of a board's picture: more than it is ever compared at
ALIKE = 0.4  # the correlation of two boards that share a frame, if not their pictures
ALIKE_EXACTLY = 0.7
TABLE_SHARE = 0.0015  # of what is around a board: a rarer colour is its own rim's, or the next board's
CLEAR_LEAD = 0.2  # in correlation; a frame is much like itself turned round
RAIL_HEIGHTS, FIRE_RAILS = 0.28, 3.5  # of a track: so much is taken for board beside it, and more past its end
RIM_HEIGHTS = 0.06  # of the row: its rim shows between tiles
PLAIN_EDGE = 0.06  # in logarithms a pixel: a stronger edge counts no more, so that a side beats a bright motif
ASKEW_PIXELS = 3  # a side that is more nearly parallel to that edge stays: the edge may be a stripe of the print
SNAP_COST = 0.015  # of a whole side's support, for each pixel that it is moved
ALIGNED_PIXELS, LEAST_TILE_CORRELATION = 22, 0.55  # across a tile of the example; and more than other print reaches
# The mounted camera sees about 110 cm. The root of a board's area is
# at most the first share of that, and usually the second.
BOARD_SHARES = 0.25, 0.185


@dataclass(frozen=True)
class Frames:
    boards: list[Board]  # upright, and of one size
    outline: Array  # in their pictures: the board's corners
    run: Array  # and the tapped ones of a run of tiles
    example: Detection  # where the board with that run lies, in its own photo


@dataclass(frozen=True)
class Outlines:
    """As a lesson stores them. A board's corners go clockwise from its top left."""

    boards: dict[str, Array]  # `board-1`, and `hole-1-2` for its second hole, in the photo of the empty boards
    example: dict[str, Array]  # the one board of the example's photo, under its name
    correlation: float
    to_example: Array  # from the board's picture

    def on_the_board(self, taps: Array) -> Array:
        return transform(inverse(self.to_example), taps)


def frames_at(
    photo: Pyramid, found: Mapping[str, Array], example: Pyramid, laid: Mapping[str, Array], taps: Array
) -> Frames:
    """From `Outlines`."""
    quads = {name: corners for name, corners in found.items() if name.startswith("board")}
    to_table = plane_of(list(quads.values()), photo.size)
    size, outline = _picture_for(np.median([sides_of(transform(to_table, quad)) for quad in quads.values()], axis=0))
    ((label, corners),) = laid.items()
    track, boards = _track(transform(between(corners, outline), taps), size), []
    for name, quad in quads.items():
        solid = filled(outline, size)
        for hole in (points for key, points in found.items() if key.startswith(f"hole{name[5:]}-")):
            solid &= 1 - filled(transform(between(quad, outline), hole), size)
        boards.append(Board(photo.supersample(between(outline, quad), size), solid > 0, ~track))
    refiner = refiner_of(boards)
    best = refiner.refine(example, refiner.at(list(quads).index(label), between(outline, corners)))
    return Frames(boards, outline, transform(inverse(best.from_picture), taps), best)


def find_frames(spread: Spread, example: Pyramid, around: Array, taps: Array) -> Outlines:
    """`around` are the rough corners of the board in the example's photo, and `taps` those of its run of tiles."""
    size, outline = _picture_for(spread.size)
    to_example = between(outline, _lengthwise(around, taps[1] - taps[0]))
    track = _track(transform(inverse(to_example), taps), size)
    inside = filled(outline, size) > 0

    def cut(to_photo: Array) -> Board:
        on_thing = inside & (spread.found.chances_in(to_photo, size)[..., 0] > 0.5)
        # The track is all open or all printed, and the rest all card but for small holes.
        card = cv2.morphologyEx(on_thing.view(np.uint8), cv2.MORPH_OPEN, None) > 0
        solid = inside & (card | ~_holes(on_thing | ~inside | track))
        picture = spread.found.photo.supersample(to_photo, size)
        # The network can take a plain floor within a busy print for a hole, though it is not of the table's colours.
        is_open = on_thing[track].mean() < 0.5 and _like_the_table(picture, ~inside)[track].mean() > 0.5
        return Board(picture, solid & ~_opening(card, track) if is_open else solid | track, ~track)

    poses = []
    for thing in sorted(spread.rectangles, key=lambda thing: thing.centre[1]):
        corners = _snapped(spread, _lengthwise(thing.corners, np.array([1, 0.01])), outline, size)
        ways = [between(outline, np.roll(corners, half_turns, axis=0)) for half_turns in (0, 2)]
        straight, round_ = (_laid(cut(way), example, to_example).correlation for way in ways)
        # A board laid the wrong way round is forgiven, if that is clear.
        poses.append(ways[round_ > straight + CLEAR_LEAD])
    # Where a board's rim is the table's colour it was cut askew, so each is laid like the best of them.
    usual = max(poses, key=lambda pose: _laid(cut(pose), example, to_example).correlation)
    alike = list(_congruent(cut(usual), usual, spread, poses, outline))
    # The best may have lost its own, so the outline is the median of them all.
    outlines = [transform(inverse(laid) @ pose, outline) for laid, pose in zip(alike, poses, strict=True)]
    poses = [laid @ between(outline, np.median(outlines, axis=0)) for laid in alike]
    refiner, found = refiner_of(boards := list(map(cut, poses))), {}
    best = likest(refiner.refine_fully(example, refiner.at(which, to_example)) for which in range(len(boards)))
    for number, (board, pose) in enumerate(zip(boards, poses, strict=True), 1):
        holes = cv2.findContours((inside & ~board.solid).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        found[f"board-{number}"] = transform(pose, outline)
        found |= {f"hole-{number}-{n}": transform(pose, hole) for n, hole in enumerate(holes, 1)}
    return Outlines(
        found,
        {f"board-{int(best.label) + 1}": transform(best.from_picture, outline)},
        best.correlation,
        best.from_picture,
    )


def around_tracks(spread: Spread, taps: Array) -> tuple[Spread, Array]:
    """Where the rails pass for table, only the tracks were outlined. Gives the boards, and the example's."""
    length, (along, down) = spread.size[1] / spread.size[0], sides_of(taps)
    track = UNIT_CORNERS * (length, 1) - (length / 2, 0)  # in its heights, from its right end
    board = track + np.array([(-1, -1), (FIRE_RAILS, -1), (FIRE_RAILS, 1), (-1, 1)]) * RAIL_HEIGHTS
    quads = (_lengthwise(thing.corners, np.array([1, 0.01])) for thing in spread.rectangles)
    boards = [Instance(corners := transform(between(track, quad), board), corners) for quad in quads]
    run = UNIT_CORNERS * (along / down, 1) - (along / down / 2, 0)
    size = np.sort(sides_of(board)) * spread.size[0]
    return replace(spread, rectangles=boards, size=size), transform(between(run, taps), board)


def _picture_for(sides: Array) -> tuple[Size, Array]:
    """Its size, and the board's corners in it."""
    width, room = round(HEIGHT_PIXELS * sides.max() / sides.min()), round(ROOM_HEIGHTS * HEIGHT_PIXELS)
    return (width + 2 * room, HEIGHT_PIXELS + 2 * room), corners_of((width, HEIGHT_PIXELS)) + room


def likeness_to_empty(spread: Spread, photo: Image, corners: Array) -> float:
    """The correlation of what lies within those corners with the likest empty board, laid either way round."""
    size, way = (round(TILE_ROWS * spread.size[1] / spread.size[0]), TILE_ROWS), np.array([1, 0.01])
    empty = [
        Template("", upright(spread.found.photo, _lengthwise(one.corners, way), size)) for one in spread.rectangles
    ]
    poses = [between(corners_of(size), np.roll(_lengthwise(corners, way), turn, 0)) for turn in (0, 2)]
    pyramid = Pyramid(photo)
    return max(align(pyramid, one, pose @ one.pose).correlation for one in empty for pose in poses)


def trued(row: Row, photo: Pyramid, example: Detection, faces: Sequence[Image]) -> Row:
    """The row where an example's tiles lie, which is more exact than where they were tapped."""
    matcher = Matcher(faces)
    for _round in range(2):
        strip, tiles = Pyramid(row.seen_in(photo, example)), dict[int, Detection]()
        matches = matcher.match(strip.picture, row.corners)
        for place in range(1, row.places):
            pose = pose_at(row.middle_of(place) + matches.shifts[place], min(row.tile_width, TILE_ROWS))
            tile = align(strip, Template("", faces[matches.correlations[place].argmax()]), pose, ALIGNED_PIXELS, 3)
            tiles |= {place: tile} if tile.correlation > LEAST_TILE_CORRELATION else {}
        if len(tiles) < max(3, row.places / 2):
            break
        pitch, start = np.polyfit(np.array(list(tiles)) + 0.5, [tile.centre for tile in tiles.values()], 1)
        # A board's outline may have been cut askew, and its tiles then lean.
        down = np.median([tile.pose[:2, 1] * tile.template.extent[1] for tile in tiles.values()], axis=0)
        axes = row.to_board[:2, :2] @ np.column_stack([pitch / row.tile_width, down / TILE_ROWS])
        outline, start = transform(row.to_board, row.outline), transform(row.to_board, start)[0]
        row = Row.on(outline, start, axes, row.tile_width, row.places)
    return row


def with_marker(board: Board, row: Row, levels: Array, marker: Image) -> Board:
    """With looks of it with the marker at each position past the row's end, where it hides much of the print."""
    tops = row.top + (levels + 0.5) * TILE_ROWS - len(marker) / 2
    poses = (row.to_board @ shifting(row.left_of(row.places), top) for top in tops)
    looks = (
        cv2.warpPerspective(marker, pose, board.size, board.picture.copy(), borderMode=cv2.BORDER_TRANSPARENT)
        for pose in poses
    )
    return replace(board, looks=tuple(looks))


def findable(boards: Sequence[Board], example: Detection, photo: Pyramid, others: Sequence[Image]) -> BoardModel:
    """A lesson that was taken from the mounted camera tells how large a board will look. One from a phone does not.

    `photo` is the example's, and `others` show what else will lie about.
    """
    side = math.sqrt(math.prod(boards[0].size))
    share = side * scale_of(example.from_picture, boards[0].size) / max(photo.size)
    clutter = (Pyramid(other).shrunk(share * max(other.shape) / side) for other in others)
    return learn_boards(boards, round(side / (share if share < BOARD_SHARES[0] else BOARD_SHARES[1])), clutter)


def _snapped(spread: Spread, corners: Array, outline: Array, size: Size) -> Array:
    """With its long sides on straight edges. An outline takes in the cloth's motifs that touch it."""
    to_photo, snapped = between(outline, corners), outline.copy()
    colours = log_opponent(spread.found.photo.supersample(to_photo, size))
    edges = np.sqrt(energy(cv2.Sobel(colours, -1, 0, 1, scale=1 / 8))).clip(0, PLAIN_EDGE) / PLAIN_EDGE
    steps, along = np.arange(1 - outline[0, 1], outline[0, 1] - 1), np.linspace(0.03, 0.97, 120)
    ends = np.array(np.meshgrid(steps, steps)).reshape(2, -1).T
    x = np.rint(outline[0, 0] + along * (outline[1, 0] - outline[0, 0])).astype(int)
    for side in ([0, 1], [3, 2]):
        y = np.rint(outline[side[0], 1] + ends @ [1 - along, along]).astype(int)
        best = ends[(edges[y, x].mean(axis=1) - SNAP_COST * np.abs(ends).mean(axis=1)).argmax()]
        snapped[side, 1] += best * (np.ptp(best) > ASKEW_PIXELS)
    return transform(to_photo, snapped).astype(np.float32)


def _like_the_table(picture: Image, around: Array) -> Array:
    colours = log_opponent(picture)
    return np.asarray(Palette(colours[around][::3]).share(colours) > TABLE_SHARE)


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


def _congruent(usual: Board, at: Array, spread: Spread, poses: Sequence[Array], outline: Array) -> Iterator[Array]:
    """Each board laid like the usual one, which lies `at`. An outline may be far off, so they are searched for too."""
    refiner, photo = refiner_of([usual]), spread.found.photo
    finder = BoardFinder(learn_boards([usual], round(max(photo.size) / scale_of(at, usual.size))))
    searched = finder.find(photo, len(poses))
    for pose in poses:
        own = refiner.at(0, pose)
        near = (one for one in searched if one.overlap(own) > 0.5 and one.is_turned_like(own.pose))
        found = likest([refiner.refine_fully(photo, own), *near])
        # Boards of other pictures pull each other out of shape.
        quads = np.array([transform(spread.to_table @ one, outline) for one in (at, pose, found.from_picture)])
        *before, after = np.abs(rectangle_strains(quads, np.log(spread.size))).max(axis=1)
        shapely = found.correlation > ALIKE_EXACTLY or after < max(before) + USUAL_STRAIN
        yield found.from_picture if found.correlation > ALIKE and shapely else pose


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
