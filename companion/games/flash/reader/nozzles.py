"""Looks for the nozzle on a board."""

from collections.abc import Iterable

import cv2
import numpy as np

from calibration.images import Array
from companion.games.flash.ends import tones
from companion.games.flash.model import Nozzle
from companion.games.flash.reader.strips import Strip

# The nozzle has about 0.95 with its picture. A flame or the end of a hose has up to 0.8.
LEAST_LIKENESS = 0.85
LIKELY = 0.79  # enough where something does lie on the fire
LEAST_LEAD = 0.1  # over the empty board at the same spot
LEAST_CONTRAST = 0.15  # against the lesson's
TURN_DEGREES = 12  # half a step moves the nozzle's tip by about a pixel
# Something that hides this share of a nozzle-sized patch of the fire might be hiding the nozzle.
HIDING_SHARE = 0.4
COLOUR_WEIGHTS = np.diag([0.7, 1.5, 1.5]).astype(np.float32)  # a shadow changes only the first tone


class NozzleSpotter:
    def __init__(self, nozzle: Nozzle) -> None:
        self._nozzle, solid = nozzle.picture[1:-1, 1:-1], nozzle.solid[1:-1, 1:-1]
        # Matching under a mask is several times slower, and a rectangle needs none.
        self._mask = solid.astype(np.float32) if 0.3 < solid.mean() < 0.9 else None
        self._solid = np.ones_like(solid) if self._mask is None else solid
        y, x = (np.argwhere(self._solid) / solid.shape - 0.5).T
        self._shadows = np.linalg.qr(np.column_stack([x**0, x, y, x * x, x * y, x**3]))[0].astype(np.float32)

    def at_the_fire(self, strip: Strip) -> bool | None:
        track, (height, width) = strip.track, self._nozzle.shape[:2]
        end = track.left_of(track.places)
        # A spare nozzle may lie on the table beside the board.
        top, bottom = round(track.outline[0, 1] - height / 2), round(track.outline[2, 1] + height / 2)
        zone = slice(max(0, top), bottom), slice(end - max(width, height) // 2, track.size[0])
        if self._find(strip, zone, [0]) is not None:
            return True
        fire = slice(strip.rows.start - 3, strip.rows.stop + 3), slice(end + 2, round(track.outline[1, 0]) - 1)
        if fire[1].stop - fire[1].start < 2:  # the nozzle lies off the board's end, where nothing is known
            return self._find(strip, zone, _turns()) is not None
        strange = (strip.strange & strip.board.solid)[fire].astype(np.float32)
        hidden = float(cv2.blur(strange, (min(width, strange.shape[1]), height), borderType=cv2.BORDER_CONSTANT).max())
        if hidden > HIDING_SHARE / 2 and self._find(strip, zone, _turns(), LIKELY) is not None:
            return True
        return None if hidden > HIDING_SHARE or not strip.in_view(*fire) else False

    def in_the_track(self, strip: Strip, place: int) -> Array | None:
        """The pixels that it covers, where it lies at the end of a hose that stops before that place."""
        left, reach = strip.track.left_of(place), max(self._nozzle.shape[:2])
        zone = slice(strip.rows.start - 10, strip.rows.stop + 10), slice(max(0, left - 8), left + reach + 14)
        corners = self._find(strip, zone, _turns(5))
        if corners is None:
            return None
        covered = cv2.fillConvexPoly(np.zeros(strip.track.size[::-1], np.uint8), corners.round().astype(np.int32), 1)
        return np.asarray(cv2.dilate(covered, np.ones((11, 11))) > 0)

    def _find(
        self, strip: Strip, zone: tuple[slice, slice], turns: Iterable[int], least: float = LEAST_LIKENESS
    ) -> Array | None:
        """Its corners in the strip."""
        taught, seen = _plain(tones(strip.as_seen(self._nozzle))), _plain(strip.tones[zone])
        height, width = taught.shape[:2]
        middle = np.array(seen.shape[1::-1]) / 2
        for degrees in turns:
            turning = cv2.getRotationMatrix2D(tuple(middle), degrees, 1)
            size = np.maximum(np.abs(turning[:, :2]) @ (2 * middle), (width, height)).round().astype(int)
            turning[:, 2] += size / 2 - middle
            turned = cv2.warpAffine(seen, turning, tuple(size), borderMode=cv2.BORDER_REPLICATE)
            likenesses = cv2.matchTemplate(turned, taught, cv2.TM_CCOEFF_NORMED, mask=self._mask)
            x, y = cv2.minMaxLoc(np.nan_to_num(likenesses, posinf=0, neginf=0))[3]
            box = np.s_[y : y + height, x : x + width]
            alike = self._likeness(turned[box], taught)
            if alike < least or _spread(turned[box]) < LEAST_CONTRAST * _spread(taught):
                continue
            empty = cv2.warpAffine(_plain(tones(strip.empty[zone])), turning, tuple(size))[box]
            if alike > self._likeness(turned[box], empty) + LEAST_LEAD:
                corners = np.array([[[x, y], [x + width, y], [x + width, y + height], [x, y + height]]], np.float64)
                in_zone = cv2.transform(corners, cv2.invertAffineTransform(turning))[0]
                return np.asarray(in_zone + np.array([zone[1].start, zone[0].start]))
        return None

    def _likeness(self, one: Array, other: Array) -> float:
        """Their correlation on the nozzle's pixels, whatever a shadow's edge does to the brightness."""
        details = []
        for patch in (one, other):
            pixels = patch[self._solid] - patch[self._solid].mean(axis=0)
            pixels[:, 0] -= self._shadows @ (pixels[:, 0] @ self._shadows)
            details.append(pixels.ravel() / (np.linalg.norm(pixels) + 1e-6))
        return float(details[0] @ details[1])


def _spread(patch: Array) -> float:
    return float(patch.std(axis=(0, 1)).sum())


def _plain(toned: Array) -> Array:
    plain: Array = cv2.GaussianBlur(cv2.transform(toned, COLOUR_WEIGHTS), (3, 3), 0.7)
    return plain


def _turns(count: int = 360 // TURN_DEGREES) -> list[int]:
    """The straightest first."""
    return sorted(range(-180, 180, TURN_DEGREES), key=abs)[:count]
