"""Where the places of a row lie, in the pixels of a strip: an upright view of a board and the table around it."""

from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image, Point
from companion.vision.board.plan import Plan
from companion.vision.board.upright import Upright
from companion.vision.core.geometry import Pyramid, Size, centred, filled, inverse, shifting, transform
from companion.vision.core.photometry import channel_sum, energy, thrice
from companion.vision.core.templates import Detection
from companion.vision.joints.ends import TILE_ROWS
from companion.vision.register.board import Board

HIDDEN_LEVELS = 20  # by which a pixel differs from the print, beyond what a shadow does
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

    @property
    def corners(self) -> Array:
        """(places, 2): the top left pixel of each."""
        return np.array([(self.left_of(place), self.top) for place in range(self.places)])

    def plan_of(self, board: Board, beyond: float) -> Plan:
        """With one more place, whose middle is so many pixels past the row's end."""
        places = [*map(self.middle_of, range(self.places)), (self.left_of(self.places) + beyond, self.middle_of(0)[1])]
        frame = cv2.erode((~self.holes_in(board)).view(np.uint8), None) > 0
        frame[self.top : self.top + TILE_ROWS, self.left : self.left_of(self.places)] = False
        pose, picture = self.to_board @ inverse(centred(self.size, min(self.size))), Pyramid(board.picture)
        taps, shown = transform(self.to_board, places), np.ones_like(frame)
        return Plan(picture.supersample(self.to_board, self.size), pose, taps, shown, 1, frame)

    def rails_hidden(self, plan: Plan, view: Upright) -> Array:
        """For each of the plan's places, the greater share of a rail beside it that shows another colour."""
        shade = thrice((channel_sum(view.picture * view.empty) / (energy(view.empty) + 1)).clip(0.45, 1.3))
        changed = energy(cv2.blur(view.picture / shade - view.empty, (3, 3))) > HIDDEN_LEVELS**2
        columns = np.abs(np.arange(self.size[0]) - plan.places[:, :1]) < self.tile_width / 2
        rails = np.s_[: self.top - 1], np.s_[self.top + TILE_ROWS + 1 :]
        shares = (
            columns @ (changed & plan.steady)[rail].sum(axis=0) / (columns @ plan.steady[rail].sum(axis=0) + 5)
            for rail in rails
        )
        return np.asarray(np.maximum(*shares))

    def holes_in(self, board: Board) -> Array:
        """True where the table shows."""
        solid = Pyramid(board.solid * np.uint8(255)).sample(self.to_board, self.size) > 200
        return np.asarray(~solid | (filled(self.outline, self.size) == 0))
