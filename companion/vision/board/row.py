"""Where the places of a row lie, in the pixels of a strip: an upright view of a board and the table around it."""

from dataclasses import dataclass

import numpy as np

from calibration.images import Array, Image, Point
from companion.vision.core.geometry import Pyramid, Size, filled, inverse, shifting, transform
from companion.vision.core.templates import Detection
from companion.vision.register.board import Board

TILE_ROWS = 40  # a hose is then about four pixels wide, and its positions six or more apart
TABLE_ROWS = 8  # of table around the board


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
        end = (
            np.maximum(outline.max(axis=0), (left + places * width + TILE_ROWS // 2, top + TILE_ROWS))
            .round()
            .astype(int)
            + TABLE_ROWS
        )
        return cls(to_board, (int(end[0]), int(end[1])), left, top, width, places, outline)

    def left_of(self, place: int) -> int:
        return self.left + place * self.tile_width

    def middle_of(self, place: int) -> Point:
        return self.left_of(place) + (self.tile_width - 1) / 2, self.top + (TILE_ROWS - 1) / 2

    def seen_in(self, photo: Pyramid, board: Detection) -> Image:
        return photo.supersample(board.from_picture @ self.to_board, self.size)

    def strip_of(self, board: Board) -> "EmptyStrip":
        solid = Pyramid(board.solid * np.uint8(255)).sample(self.to_board, self.size) > 200
        picture = Pyramid(board.picture).supersample(self.to_board, self.size)
        return EmptyStrip(picture, solid & (filled(self.outline, self.size) > 0))


@dataclass(frozen=True)
class EmptyStrip:
    picture: Image
    solid: Array  # false where the table shows
