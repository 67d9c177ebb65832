"""One board in one photo: upright, and compared with the empty board."""

from functools import cached_property

import cv2
import numpy as np

from calibration.images import Array, Point, is_grey
from companion.vision.core.geometry import Pyramid, Size, transform
from companion.vision.core.photometry import box_mean, in_grey, log_opponent, texture
from companion.vision.core.templates import Detection
from companion.vision.register.aligner import agreement
from companion.vision.rows.row import TILE_ROWS, EmptyBoard, Row

CLIPPED_LEVELS = 245
SHADOW_HUE = 0.1  # in logarithms: a shadow is lit by the room, which is a little unlike the lamp


class Strip:
    def __init__(self, row: Row, board: EmptyBoard, photo: Pyramid, found: Detection) -> None:
        self.row, self.found, self._photo = row, found, photo
        self.to_photo = found.from_picture @ row.to_board
        self._seen = photo.supersample(self.to_photo, row.size)
        self.grey = is_grey(self._seen) or is_grey(board.picture)
        self.board = board.in_grey if self.grey else board
        at = self.board.rails
        seen, empty = (picture.reshape(-1, 3)[at] + 1.0 for picture in (self._seen, self.board.picture))
        gains = np.median(empty / seen, axis=0)
        # Where most of the board is in shadow, the rest must not be brightened to plain white.
        gains *= min(1, CLIPPED_LEVELS / np.quantile((seen * gains).max(axis=1), 0.98))
        picture = cv2.transform(self._seen, np.diag(gains))
        self.pyramid = Pyramid(in_grey(picture) if self.grey else picture)  # in the lesson's lamp

    @cached_property
    def colours(self) -> Array:
        return log_opponent(self.pyramid.picture)

    @cached_property
    def strange(self) -> Array:
        """True where the board is not as it was when empty, under any light, shadow or glare."""
        seen = in_grey(self._seen) if self.grey else self._seen
        return np.asarray(self.board.lighting.scene(seen, np.ones(seen.shape[:2], bool)).changed > 0)

    def most_hidden(self, zone: tuple[slice, slice], size: Size, shaded: bool = False) -> float:
        """The greatest share of a patch of that size, within the zone, that is not the empty board.

        With `shaded`, the edge of a hard shadow is excused: it leaves both the hue and the print as they were.
        """
        strange = self.strange[zone].astype(np.float32)
        if shaded and strange.any():
            seen, empty = self.pyramid.picture[zone], self.board.picture[zone]
            hues = box_mean(log_opponent(seen) - log_opponent(empty), 3)[..., 1:]
            same_hue = np.linalg.norm(hues - np.median(hues, axis=(0, 1)) / 2, axis=2) < SHADOW_HUE
            strange[same_hue & (agreement(texture(empty, TILE_ROWS), texture(seen, TILE_ROWS), TILE_ROWS) > 0.3)] = 0
        return float(cv2.blur(strange, (min(size[0], strange.shape[1]), size[1]), borderType=cv2.BORDER_CONSTANT).max())

    def in_photo(self, x: float, y: float) -> Point:
        across, down = transform(self.to_photo, (x, y))[0].tolist()
        return across, down

    def in_view(self, rows: slice, columns: slice) -> bool:
        corners = [(x, y) for x in (columns.start, columns.stop - 1) for y in (rows.start, rows.stop - 1)]
        return bool(self._photo.shows(transform(self.to_photo, corners)).all())
