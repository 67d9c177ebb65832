"""The one way to tell look-alikes apart: each is put into the photo's light, and judged only where the two differ."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.geometry import Pyramid, inverse
from companion.vision.photometry import box_mean, energy, log_opponent, thrice
from companion.vision.templates import FINE, MEDIUM, Detection

# Print differs by this share of a template's own contrast; light, focus and wear by less.
PRINT_SHARE = 0.3
# In logarithms: what is fainter is noise, however pale the template.
LEAST_CONTRAST = 0.1
# Haze and glare leave at least this much of the contrast. With less, bare table would pass for any template.
LEAST_GAIN = 0.35
# What pokes into a crop from outside is no print.
RIM_SIDES = 0.05
# A colour on less of the template than this is only the blur between two others.
INK_SHARE = 0.01
# A patch with this share of foreign colours is a thing on the piece, with its shadow and its blurred outline.
FOREIGN_SHARE = 0.25


@dataclass(frozen=True)
class Outcome:
    """Which of two look-alikes is there."""

    lead: float  # 1 where every difference shows the first, -1 the second
    visible: float  # the share of their differences that nothing covers
    difference: float  # how much of the piece plainly differs between them, in square sides


class Comparison:
    """What lies at a detection's place, held against its template and any other that is posed about there."""

    def __init__(self, photo: Pyramid, found: Detection, pixels: int = FINE) -> None:
        self._found, self._grid = found, found.template.grid(pixels)
        self._blur = max(0.6, pixels / FINE * 0.8)
        self.seen = self._smooth(self._grid.picture(photo, found.pose))
        mask = self._grid.mask
        self._inside = _inner(self._grid.size, pixels) * (1 if mask is None else cv2.erode(mask.round(), None))
        self._relit: dict[Detection, _Relit] = {}

    def test(self, first: Detection, second: Detection) -> Outcome:
        """A pairwise test: the photo is projected on the line from one template to the other."""
        one, other = self._expected(first), self._expected(second)
        limit, apart = min(one.limit, other.limit), one.colours - other.colours
        # Two photos of one print differ a little everywhere. Only the plainest differences are marks.
        plain = _apart(one.colours, other.colours) * self._inside / limit
        marks = cv2.dilate((2 * plain / min(1, float(plain.max()) + 1e-6) - 1).clip(0, 1), None)
        # Where neither explains the photo, something covers the mark.
        neither = cv2.blur(np.minimum(one.squared_error, other.squared_error), (3, 3)) / limit**2
        stakes = marks * (energy(apart) + 1e-9)
        weights = 1 / (1 + np.square(neither / 0.5))
        at_stake = float((weights * stakes).sum()) + 1e-9
        lead = float((weights * marks * (other.squared_error - one.squared_error)).sum()) / at_stake
        return Outcome(lead, at_stake / (float(stakes.sum()) + 1e-9), float((plain > 1).sum()) / self._grid.pixels**2)

    def misprint(self, found: Detection) -> float:
        """In square sides: the largest patch that shows other print than the template. What lies on it is excused."""
        relit = self._expected(found)
        off = (_apart(self.seen, relit.colours) * self._inside > relit.limit).astype(np.uint8)
        if not off.any():
            return 0
        inks, seen = relit.colours[2::4, 2::4].reshape(-1, 3), self.seen[off > 0]
        apart = np.square(seen).sum(axis=1)[:, None] - 2 * seen @ inks.T + np.square(inks).sum(axis=1)
        foreign = (apart < relit.limit**2).mean(axis=1) < INK_SHARE
        patches = cv2.connectedComponents(cv2.dilate(off, None))[1][off > 0]
        areas = np.bincount(patches)
        return float(areas[np.bincount(patches, foreign) < FOREIGN_SHARE * areas].max(initial=0)) / self._grid.pixels**2

    def error(self, found: Detection) -> float:
        """The share of the piece that its template does not explain, whatever the cause."""
        relit = self._expected(found)
        return float(((_apart(self.seen, relit.colours) > relit.limit) * self._inside).sum() / (self._inside.sum() + 1))

    def _expected(self, found: Detection) -> "_Relit":
        if found not in self._relit:
            to_found = inverse(found.pose) @ self._found.pose
            taught = self._grid.picture(found.template.pyramid, found.template.pose @ to_found)
            self._relit[found] = _Relit(self._smooth(taught), self.seen, self._clear, self._grid.pixels)
        return self._relit[found]

    @cached_property
    def _clear(self) -> Array:
        occluded = self._found.occluded
        if occluded is None:
            return np.asarray(self._inside)
        to_medium = inverse(self._found.template.grid(MEDIUM).to_template) @ self._grid.to_template
        return np.asarray(self._inside * (1 - Pyramid(occluded).sample(to_medium, self._grid.size)))

    def _smooth(self, picture: Image) -> Array:
        smooth: Array = cv2.GaussianBlur(log_opponent(picture), (5, 5), self._blur)
        return smooth


class _Relit:
    """Taught colours in the light, contrast and focus of the seen ones, by reweighted least squares."""

    def __init__(self, taught: Array, seen: Array, clear: Array, side: float) -> None:
        weights = clear
        for _ in range(2):
            self.colours = _relit(taught, seen, weights, side)
            spread = np.sort(self.colours[1::3, 1::3].reshape(-1, 3), axis=0)
            contrast = spread[-1 - len(spread) // 50] - spread[len(spread) // 50]
            self.limit = max(LEAST_CONTRAST, PRINT_SHARE * float(np.sqrt(contrast @ contrast)))
            self.squared_error = energy(seen - self.colours)
            weights = clear * (self.squared_error < self.limit**2)


def _relit(taught: Array, seen: Array, weights: Array, side: float) -> Array:
    shares = weights.ravel() / (weights.sum() + 1e-6)
    one, other = (values.reshape(-1, 3) - shares @ values.reshape(-1, 3) for values in (taught, seen))
    ours, theirs = shares @ np.square(one) + 1e-3, shares @ np.square(other) + 1e-3
    # The two colour differences share a gain, or red could be relit into orange.
    gains = np.sqrt(theirs @ _SHARED / (ours @ _SHARED)).clip(LEAST_GAIN, None)
    gained = cv2.transform(one.reshape(seen.shape), np.diag(gains))
    # Cameras differ in their focus, and in how they bend the brightest and the darkest tones.
    bent = np.square(one[:, :1].clip(-1, 1))
    softer = cv2.GaussianBlur(gained, (7, 7), 2 * side / FINE) - gained
    ways = np.array([softer.ravel(), ((bent - shares @ bent) * _BRIGHTNESS).ravel()])
    weighted = ways * np.repeat(shares, 3)
    amounts = np.linalg.solve(weighted @ ways.T + 1e-4 * np.eye(2), weighted @ (other.ravel() - gained.ravel()))
    gained += (amounts.clip(-1, 1).astype(np.float32) @ ways).reshape(seen.shape)
    rest, spread = seen - gained, thrice(weights)
    overall = (*(0.05 * (shares @ rest.reshape(-1, 3))).tolist(), 0)  # for where nothing nearby is clear
    light = cv2.add(box_mean(rest * spread, side / 2), overall) / (box_mean(spread, side / 2) + 0.05)
    return np.asarray(gained + light)


_SHARED = np.array([[1, 0, 0], [0, 1, 1], [0, 1, 1]], np.float32)
_BRIGHTNESS = np.array([1, 0, 0], np.float32)


def _apart(one: Array, other: Array) -> Array:
    """How far two pictures' colours are from each other, if an edge may be a pixel out of place."""
    outside = (
        energy(values - cv2.min(cv2.max(values, cv2.erode(near, None)), cv2.dilate(near, None)))
        for values, near in ((one, other), (other, one))
    )
    return np.asarray(np.sqrt(np.maximum(*outside)))


@lru_cache(maxsize=32)
def _inner(size: tuple[int, int], side: int) -> Array:
    rim = round(RIM_SIDES * side)
    return np.pad(np.ones((size[1] - 2 * rim, size[0] - 2 * rim), np.float32), rim)
