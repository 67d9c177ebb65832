"""One board in one photo: upright, in the lesson's light, and compared with the empty board."""

from functools import cached_property

import cv2
import numpy as np

from calibration.images import Array, Image, Point, is_grey
from companion.games.flash.ends import tones
from companion.games.flash.model import TILE_ROWS, Model
from companion.vision.finding import Pose, Views, carry

WINDOW = (7, 7)  # pixels within which the light is taken to be even
# How far a pixel may differ from the empty board, as a share of its brightness, and of the print's contrast there.
LIGHT_SLACK, PRINT_SLACK = 0.055, 0.3
MOST_GLARE = 0.75  # the share of a pixel's brightness that may be a lamp's reflection
MEAN = np.full((1, 3), 1 / 3, np.float32)


class Strip:
    def __init__(self, model: Model, views: Views, pose: Pose) -> None:
        self.track, self.board, self._views = model.track, model.boards[pose.which], views
        self.to_photo = pose.to_photo @ self.track.to_flat
        seen = views.upright(self.to_photo, self.track.size)
        self.grey = is_grey(seen) or is_grey(self.board.picture)
        self.empty = self.as_seen(self.board.picture)
        own = self.board.solid.copy()
        own[self.rows, : self.track.left_of(self.track.places)] = False
        at = np.flatnonzero(own)[::7]
        gains = np.median((self.empty.reshape(-1, 3)[at] + 1.0) / (seen.reshape(-1, 3)[at] + 1.0), axis=0)
        self.picture: Image = self.as_seen(cv2.transform(seen, np.diag(gains)))
        self.tones = tones(self.picture)

    @property
    def rows(self) -> slice:
        return slice(self.track.top, self.track.top + TILE_ROWS)

    def columns(self, place: int) -> slice:
        return slice(self.track.left_of(place), self.track.left_of(place + 1))

    def as_seen(self, picture: Image) -> Image:
        """A taught picture, grey if this photo is."""
        return cv2.transform(picture, MEAN.repeat(3, axis=0)) if self.grey else picture

    def in_photo(self, x: float, y: float) -> Point:
        across, down = carry(self.to_photo, (x, y))[0].tolist()
        return across, down

    def in_view(self, rows: slice, columns: slice) -> bool:
        corners = [(x, y) for x in (columns.start, columns.stop - 1) for y in (rows.start, rows.stop - 1)]
        return bool(self._views.shows(carry(self.to_photo, corners)).all())

    @cached_property
    def strange(self) -> Array:
        """True where the strip is not the empty board under any light, shadow or glare."""
        seen, empty = (cv2.GaussianBlur(p.astype(np.float32), (5, 5), 1.0) for p in (self.picture, self.empty))
        weight = cv2.erode(self.board.solid.view(np.uint8), np.ones((3, 3))).astype(np.float32) + 1e-3
        total = cv2.blur(weight, WINDOW)

        def nearby(values: Array) -> Array:
            mean: Array = cv2.blur(cv2.transform(values, MEAN) * weight, WINDOW) / total
            return mean

        # Seen = gain × empty + glare, fitted in each window. Glare is white, and never negative.
        bright, taught, both, square = nearby(seen), nearby(empty) + 1, nearby(seen * empty), nearby(empty * empty)
        plain = bright / taught
        spread = square - (taught - 1) ** 2
        gain = np.minimum(
            np.maximum((both - bright * (taught - 1)) / (spread + 1), (1 - MOST_GLARE) * plain), 1.25 * plain
        )
        miss = nearby(seen * seen) - bright**2 - 2 * gain * (both - bright * (taught - 1)) + gain**2 * spread
        contrast = nearby(np.square(empty - cv2.blur(empty, (5, 5))))
        strange: Array = miss > (LIGHT_SLACK * (bright + 20)) ** 2 + PRINT_SLACK * plain**2 * contrast
        return strange
