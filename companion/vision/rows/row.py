"""Where the places of a row lie, in the pixels of a strip: an upright view of a board and the table around it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from calibration.images import Array, Image
from companion.vision.core.geometry import Pose, Pyramid, Size, filled, inverse, pose_at, shifting, transform
from companion.vision.core.photometry import in_grey
from companion.vision.register.board import Board
from companion.vision.slots.lighting import SHRINK, Lighting

TILE_ROWS = 40  # a hose is then about four pixels wide, and its positions six or more apart
TABLE_ROWS = 14  # of table around the board


@dataclass(frozen=True)
class Row:
    to_board: Array  # the homography from a strip to the picture by which the board is found
    size: Size  # of a strip
    left: int
    top: int
    tile_width: int
    places: int
    outline: Array  # the board's corners, clockwise from the top left

    @classmethod
    def on(cls, outline: Array, start: Array, axes: Array, width: int, places: int) -> "Row":
        """From the board's corners and the middle of place 0's left side, both in its picture.

        The columns of `axes` are a strip's pixel across and down, in that picture too.
        """
        steps = np.eye(3)
        steps[:2, :2] = axes
        from_corner = shifting(*start) @ steps @ shifting(0, -TILE_ROWS / 2)
        left, top = (
            np.ceil(-transform(inverse(from_corner), outline).min(axis=0)).clip(0).astype(int) + TABLE_ROWS
        ).tolist()
        to_board = from_corner @ shifting(0.5 - left, 0.5 - top)
        outline = transform(inverse(to_board), outline)
        end = np.maximum(outline.max(axis=0), (left + places * width, top + TILE_ROWS)).round().astype(int) + TABLE_ROWS
        return cls(
            to_board,
            (int(end[0] + -end[0] % SHRINK), int(end[1] + -end[1] % SHRINK)),
            left,
            top,
            width,
            places,
            outline,
        )

    @property
    def rows(self) -> slice:
        return slice(self.top, self.top + TILE_ROWS)

    def columns(self, place: int) -> slice:
        return slice(self.left_of(place), self.left_of(place + 1))

    def left_of(self, place: int) -> int:
        return self.left + place * self.tile_width

    def pose_of(self, place: int) -> Pose:
        """Of a tile that lies exactly there."""
        middle = self.left_of(place) + (self.tile_width - 1) / 2, self.top + (TILE_ROWS - 1) / 2
        return pose_at(middle, min(self.tile_width, TILE_ROWS))

    def strip_of(self, board: Board) -> "EmptyBoard":
        solid = Pyramid(board.solid * np.uint8(255)).sample(self.to_board, self.size) > 200
        picture = Pyramid(board.picture).supersample(self.to_board, self.size)
        track = np.zeros_like(solid)
        track[self.rows, : self.left_of(self.places)] = True
        return EmptyBoard(picture, solid & (filled(self.outline, self.size) > 0), track)


@dataclass(frozen=True)
class EmptyBoard:
    picture: Image  # a strip
    solid: Array  # false where the table shows
    track: Array  # true where tiles are laid

    @cached_property
    def rails(self) -> Array:
        """The flat indices of a sample of the pixels that no tile covers."""
        return np.flatnonzero(self.solid & ~self.track)[::7]

    @cached_property
    def lighting(self) -> Lighting:
        return Lighting(self.picture, self.solid, self.track)

    @cached_property
    def in_grey(self) -> "EmptyBoard":
        return replace(self, picture=in_grey(self.picture))
