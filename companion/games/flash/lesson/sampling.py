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
    agreeing_pairs,
    per_photo,
)
from companion.vision.board.spreads import Laid
from companion.vision.joints.ends import TILE_ROWS, find_ends

# Hoses end at all five positions about equally often. What every card has in one place, such as a road, does not.
MOST_AT_ONE_POSITION = 0.4
MOST_NEARER = 4  # times, that a phone is held to the last few tiles
SAME_PLACE_SIDES = 0.25  # of a tile: it has not been touched
SAME_PRINT = 0.8  # correlation
TWINS = 2  # of a tile's look-alikes in another photo, so many may be itself


@dataclass(frozen=True)
class Sample:
    tiles: list[Instance]
    others: list[Instance]
    shape: float  # the shorter side, in longer ones
    pictures: list[Image]  # with the longer side upright

    def lies_like(self, other: "Sample") -> bool:
        """Whether most of its tiles lie in the other photo as they do in this one, from wherever that was taken."""
        theirs = np.array([_unit(picture) for picture in other.pictures])
        alike = np.max([[theirs @ _unit(np.rot90(one, turn)) for one in self.pictures] for turn in range(4)], axis=0)
        pairs = [
            (own, twin) for own, row in enumerate(alike) for twin in row.argsort()[-TWINS:] if row[twin] > SAME_PRINT
        ]
        here = np.array([self.tiles[own].centre for own, _twin in pairs])
        there = np.array([other.tiles[twin].centre for _own, twin in pairs])
        slack = SAME_PLACE_SIDES * min(other.tiles[0].size)
        again = agreeing_pairs(here, there, slack)
        return 2 * len({pairs[at][0] for at in again}) > len(self.tiles)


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


def _unit(picture: Image) -> Array:
    centred = np.asarray(picture - picture.mean(axis=(0, 1))).ravel()
    return np.asarray(centred / (np.linalg.norm(centred) + 1e-9))
