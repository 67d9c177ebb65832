"""Whether one photo shows hose tiles, or a board with some on it, long before the whole lesson can be learnt."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calibration.images import Array, Image
from companion.games.flash.lesson.learning import LEAST_CLEAR_SHARE, LEAST_TILES, SHAPE_SLACK, SQUARE_SLACK
from companion.games.flash.lesson.tiles import find_tiles, shape_of, tile_pictures
from companion.games.flash.model import POSITIONS
from companion.storage.lessons import Lesson
from companion.vision.board.api import (
    Instance,
    Pyramid,
    per_photo,
)
from companion.vision.board.spreads import Laid
from companion.vision.joints.ends import TILE_ROWS, find_ends

# Hoses end at all five positions about equally often. What every card has in one place, such as a road, does not.
MOST_AT_ONE_POSITION = 0.4
MOST_NEARER = 4  # times, that a phone is held to the last few tiles
SAME_PLACE_SIDES = 0.1  # of a tile: it has not been touched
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
                and np.corrcoef(_centred(picture), _centred(looked))[0, 1] > SAME_PRINT
                for was, looked in zip(other.tiles, other.pictures, strict=True)
            )
            for tile, picture in zip(self.tiles, self.pictures, strict=True)
        )
        return 2 * again > len(self.tiles)


@per_photo(12, "table")
def sample_of(lesson: Lesson, name: str) -> Sample:
    laid = Laid(Pyramid(lesson.photo(name)), *find_tiles(lesson, name))
    return Sample(laid.pieces, laid.others, shape_of(laid), tile_pictures(laid, True, (2 * TILE_ROWS, 2 * TILE_ROWS)))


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


def _centred(picture: Image) -> Array:
    return np.asarray(picture - picture.mean(axis=(0, 1))).ravel()
