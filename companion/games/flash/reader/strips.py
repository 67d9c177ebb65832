"""One board in one photo: upright, in the lesson's light, and compared with the empty board."""

from functools import cached_property

import cv2
import numpy as np

from calibration.images import Array, Image, Point, is_grey
from companion.games.flash.ends import tones
from companion.games.flash.model import TILE_ROWS, Model
from companion.vision.finding import Pose, Views, carry

WINDOW = (3, 3)  # pixels of a halved strip, within which the light is taken to be even
# How far a pixel may differ from the empty board, as a share of its brightness, and of the print's contrast there.
LIGHT_SLACK, PRINT_SLACK = 0.055, 0.3
SHADOW_PIXELS = 5  # of those: more than twice a hose's width
GLARE_KNOTS = 7  # along a strip: a lamp's reflection is wider than a tile
CLIPPED_LEVELS = 245
MOST_GLARE = 0.75  # the share of a pixel's brightness that may be a lamp's reflection
MEAN = np.full((1, 3), 1 / 3, np.float32)


class Strip:
    def __init__(self, model: Model, views: Views, pose: Pose, glare: Array | None = None) -> None:
        self.track, self.board, self._views = model.track, model.boards[pose.which], views
        self.to_photo = pose.to_photo @ self.track.to_flat
        seen = views.sharp(self.to_photo, self.track.size)
        self.grey = is_grey(seen) or is_grey(self.board.picture)
        self.empty = self.as_seen(self.board.picture)
        self._seen = seen
        own = self._own = self.board.solid.copy()
        own[self.rows, : self.track.left_of(self.track.places)] = False
        at = np.flatnonzero(own)[::7]
        if glare is not None:
            seen = (seen - glare[..., None]).clip(0, 255).astype(np.uint8)
        gains = np.median((self.empty.reshape(-1, 3)[at] + 1.0) / (seen.reshape(-1, 3)[at] + 1.0), axis=0)
        # Where most of the board is in shadow, the rest must not be brightened to plain white.
        gains *= min(1, CLIPPED_LEVELS / (np.quantile((seen.reshape(-1, 3)[at] * gains).max(axis=1), 0.98) + 1))
        self.picture: Image = self.as_seen(cv2.transform(seen, np.diag(gains)))
        self.tones = tones(self.picture)

    @property
    def rows(self) -> slice:
        return slice(self.track.top, self.track.top + TILE_ROWS)

    def columns(self, place: int) -> slice:
        return slice(self.track.left_of(place), self.track.left_of(place + 1))

    def glare(self) -> Array:
        """In levels of the photo, at each pixel. Left on, it passes for the lamp's colour."""
        return _veil(self._seen, self.empty, self._own)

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
        # A colour that the sensor could not hold may have been any brighter one.
        picture = cv2.max(self.picture, self.empty * (self._seen >= CLIPPED_LEVELS))
        seen, empty = (cv2.pyrDown(p).astype(np.float32) for p in (picture, self.empty))
        # A shadow's edge is uneven within a window. A median follows such an edge, and passes over a hose.
        ratio = cv2.log((cv2.transform(seen, MEAN) + 4) / (cv2.transform(empty, MEAN) + 4))
        steps = cv2.medianBlur((ratio * 64 + 128).clip(0, 255).astype(np.uint8), SHADOW_PIXELS)
        unshaded = seen * cv2.exp((128 - steps.astype(np.float32)) / 64)[..., None]
        least = cv2.min(self._unexplained(seen, empty), self._unexplained(unshaded, empty))
        return np.asarray(cv2.pyrUp(least, dstsize=self.track.size) > 1)

    def _unexplained(self, seen: Array, empty: Array) -> Array:
        """In units of what light explains. It stops at 2, so that a gross difference does not spread."""
        weight = cv2.erode(self.board.solid.view(np.uint8), np.ones((3, 3)))[::2, ::2].astype(np.float32) + 1e-3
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
        contrast = nearby(np.square(empty - cv2.blur(empty, WINDOW)))
        slack = (LIGHT_SLACK * (bright + 20)) ** 2 + PRINT_SLACK * plain**2 * contrast
        return np.asarray(np.minimum(miss / slack, 2))


def _veil(seen: Image, empty: Image, own: Array) -> Array:
    """The smooth white veil that best explains how the board's own print looks."""
    height, width = own.shape
    along = (1 - np.abs(np.linspace(0, GLARE_KNOTS - 1, width)[:, None] - np.arange(GLARE_KNOTS))).clip(0)
    across = np.linspace((1, 0), (0, 1), height)
    y, x = (index[::5] for index in np.nonzero(cv2.erode(own.view(np.uint8), np.ones((3, 3)))))
    found, taught = (cv2.blur(picture, (3, 3))[y, x].astype(np.float64) for picture in (seen, empty))
    veils = (across[y, :, None] * along[x, None]).reshape(len(x), 2 * GLARE_KNOTS).repeat(3, axis=0)
    terms = np.hstack([(taught[:, :, None] * np.eye(3)).reshape(-1, 3), veils])
    trust = np.ones(len(terms))
    for _ in range(4):
        pulls = terms.T * trust
        amounts = np.linalg.solve(pulls @ terms + 1e-3 * np.eye(len(pulls)), pulls @ found.ravel())
        misses = np.abs(terms @ amounts - found.ravel())
        trust = 1 / (1 + np.square(misses / (2 * np.median(misses) + 1)))
    return np.asarray((across @ amounts[3:].reshape(2, -1) @ along.T).clip(0))
