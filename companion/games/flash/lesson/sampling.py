"""Whether one photo shows hose tiles, or a board with some on it, long before the whole lesson can be learnt."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calibration.images import Array, Image
from companion.games.flash.lesson.boards import cut_boards
from companion.games.flash.lesson.learning import LEAST_CLEAR_SHARE, LEAST_TILES, SHAPE_SLACK, SQUARE_SLACK
from companion.games.flash.lesson.tiles import cut_tiles, tile_pictures
from companion.games.flash.model import POSITIONS
from companion.storage.lessons import Lesson
from companion.vision.core.geometry import Pyramid, between, corners_of
from companion.vision.core.memo import per_photo
from companion.vision.core.photometry import correlation
from companion.vision.core.templates import Template
from companion.vision.detect.instances import Instance, quadrilateral, sides_of
from companion.vision.detect.rectangles import upright
from companion.vision.joints.ends import find_ends
from companion.vision.register.aligner import align
from companion.vision.rows.row import TILE_ROWS

# Hoses end at all five positions about equally often. What every card has in one place, such as a road, does not.
MOST_AT_ONE_POSITION = 0.4
MOST_NEARER = 4  # times, that a phone is held to the last few tiles
SAME_PLACE_SIDES = 0.1  # of a tile: it has not been touched
OUTLINE_SLACK_PIXELS = 4
SAME_PRINT = 0.9  # correlation


@dataclass(frozen=True)
class Sample:
    tiles: list[Instance]
    others: list[Instance]
    shape: float  # the shorter side, in longer ones
    pictures: list[Image]  # with the longer side upright

    def lies_like(self, other: "Sample") -> bool:
        """Whether most of its tiles lie in the other photo just as they do in this one."""
        again = sum(
            any(
                np.abs(tile.corners - was.corners).max() < SAME_PLACE_SIDES * min(tile.size)
                and correlation(_centred(picture), _centred(looked)) > SAME_PRINT
                for was, looked in zip(other.tiles, other.pictures, strict=True)
            )
            for tile, picture in zip(self.tiles, self.pictures, strict=True)
        )
        return 2 * again > len(self.tiles)


@per_photo(12, "table")
def sample_of(lesson: Lesson, name: str) -> Sample:
    spread = cut_tiles(lesson, name)
    pictures = tile_pictures(spread, True, (2 * TILE_ROWS, 2 * TILE_ROWS))
    return Sample(spread.rectangles, spread.others, float(spread.size[0] / spread.size[1]), pictures)


def are_hose_tiles(sample: Sample, earlier: Sequence[Sample]) -> bool:
    """With too few to tell, they may be."""
    for first in earlier[:1]:
        nearer = np.sqrt(sample.tiles[0].area / first.tiles[0].area)
        if abs(np.log(sample.shape / first.shape)) > SHAPE_SLACK or nearer > MOST_NEARER:
            return False
    pictures = sample.pictures + [picture for other in earlier[:1] for picture in other.pictures]
    if len(pictures) < LEAST_TILES:
        return True
    square, own = abs(np.log(sample.shape)) < SQUARE_SLACK, len(sample.pictures)
    for quarters in range(1 if square else 2):
        ends = find_ends([np.rot90(picture, quarters).copy() for picture in pictures], POSITIONS, square)
        commonest = np.bincount(ends.positions[:own].ravel()).max() / (2 * own)
        if ends.clear[:own].mean() >= LEAST_CLEAR_SHARE and (own < LEAST_TILES or commonest <= MOST_AT_ONE_POSITION):
            return True
    return False


def lie_in_a_row(things: Sequence[Instance]) -> bool:
    """To within a tile."""
    centres = np.array([thing.centre for thing in things])
    across = np.linalg.svd(centres - centres.mean(axis=0))[2][-1]
    return bool(np.ptp(centres @ across) < max(things[0].size))


@dataclass(frozen=True)
class EmptyBoards:
    length: float  # in widths
    templates: list[Template]

    def correlation_with(self, photo: Image, outline: Array) -> float:
        """Of the likest of them, laid either way round within that outline."""
        corners, pyramid = _lengthwise(quadrilateral(outline, OUTLINE_SLACK_PIXELS)), Pyramid(photo)
        return max(
            align(pyramid, one, between(corners_of(one.pyramid.size), np.roll(corners, way, 0)) @ one.pose).correlation
            for one in self.templates
            for way in (0, 2)
        )


@per_photo(2, "table")
def empty_boards(lesson: Lesson, name: str) -> EmptyBoards:
    spread = cut_boards(lesson)
    length = float(spread.size[1] / spread.size[0])
    size = round(length * TILE_ROWS), TILE_ROWS
    pictures = (upright(spread.found.photo, _lengthwise(board.corners), size) for board in spread.rectangles)
    return EmptyBoards(length, [Template("board", picture) for picture in pictures])


def _lengthwise(corners: Array) -> Array:
    return np.roll(corners, int(sides_of(corners).argmax()), axis=0)


def _centred(picture: Image) -> Image:
    centred: Image = (picture - picture.mean(axis=(0, 1))).astype(np.float32)
    return centred
