"""Reads where a line ends on each tile of a row, and whether the tile lies crosswise.

An end has two witnesses: the side of the tile, and the taught faces that the whole tile is like.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calibration.images import Array, Image
from companion.vision.core.photometry import in_grey
from companion.vision.joints.end_reader import EndReader
from companion.vision.joints.ends import TILE_ROWS
from companion.vision.joints.matching import Matcher

CORRELATION_LOG_ODDS = 25  # of a perfect correlation
FEW_FACES_LOG_ODDS = 50  # of a kind with one face for each position. A figure stands on it and halves its correlation.
MOST_SIDE_LOG_ODDS = 6


@dataclass(frozen=True)
class Face:
    """One way in which a tile may lie in a place."""

    picture: Image
    kind: int
    ends: tuple[int, int]  # left and right, from 1; 0 where it has none, or that is not known


@dataclass(frozen=True)
class SeenTiles:
    """For each place, as if a tile lay there."""

    pictures: Array  # (places, TILE_ROWS, w, 3)
    drops: Array  # (places,): by how many pixels below its place each was read
    correlations: Array  # (places, kinds): with the likest face of each
    ends: Array  # (places, kinds, 2, positions): the chances of an end on the left and right, if it is of that kind
    untaught: Array  # (places, 2): true where the likest face is one whose end the lesson left in doubt
    crosswise: Array  # (places,): the log odds, by its sides, that its line runs from top to bottom


class TileReader:
    def __init__(self, faces: Sequence[Face], ends: EndReader, grey: bool = False) -> None:
        self._matcher, self._sides = Matcher([in_grey(one.picture) if grey else one.picture for one in faces]), ends
        self._kinds, self._ends = np.array([face.kind for face in faces]), np.array([face.ends for face in faces])
        self._width = faces[0].picture.shape[1]

    def read(self, strip: Image, corners: Array) -> SeenTiles:
        """`corners` are the top left pixels of its places."""
        matches = self._matcher.match(strip, corners)
        tiles = np.array([strip[y : y + TILE_ROWS, x : x + self._width] for x, y in corners + matches.shifts])
        sides = self._sides.log_odds(tiles)
        is_square = self._width == TILE_ROWS  # or else it cannot lie crosswise
        turned = self._sides.log_odds(np.rot90(tiles, axes=(1, 2)).copy()) if is_square else sides - np.inf
        across, along = np.max([turned, sides], axis=3).clip(-MOST_SIDE_LOG_ODDS, MOST_SIDE_LOG_ODDS).mean(axis=2)
        likest = np.full((self._kinds.max() + 1, 2, sides.shape[2] + 1, len(tiles)), np.nan)
        for side in (0, 1):
            np.fmax.at(likest[:, side], (self._kinds, self._ends[:, side]), matches.correlations.T)
        likest = likest.transpose(3, 0, 1, 2)
        best = np.nan_to_num(likest).max(axis=(2, 3))
        ends, untaught = self._combined(sides, likest[..., 1:]), self._ends[matches.correlations.argmax(axis=1)] == 0
        return SeenTiles(tiles, matches.shifts[:, 1], best, ends, untaught, across - along)

    def _combined(self, sides: Array, likest: Array) -> Array:
        """A product of experts. No end at all has log odds of 0."""
        leads = np.nan_to_num(likest - np.sort(np.nan_to_num(likest))[..., -2:-1])
        excess = (sides.max(axis=2, keepdims=True) - MOST_SIDE_LOG_ODDS).clip(0)
        few = np.bincount(self._kinds)[:, None, None] <= sides.shape[2]
        say = np.where(few, FEW_FACES_LOG_ODDS, CORRELATION_LOG_ODDS)
        odds = np.exp((sides - excess).clip(-MOST_SIDE_LOG_ODDS)[:, None] + say * leads)
        return np.asarray(odds / (1 + odds.sum(axis=3, keepdims=True)))
