"""The one way to tell look-alikes apart: each is put into the photo's light, and judged only where the two differ."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import cv2
import numpy as np

from calibration.images import Array, Image, Point
from companion.vision.core.geometry import UNIT_CORNERS, Pyramid, centred, filled, inverse, pose_at, transform
from companion.vision.core.photometry import box_mean, energy, log_opponent, thrice
from companion.vision.core.templates import FINE, MEDIUM, Detection, Template
from companion.vision.register.aligner import align

# Print differs by this share of a template's own contrast; light, focus and wear by less.
PRINT_SHARE = 0.3
# In logarithms: what is fainter is noise, however pale the template.
LEAST_CONTRAST = 0.1
# Haze and glare leave at least this much of the contrast. With less, bare table would pass for any template.
LEAST_GAIN = 0.35
# An edge that is a pixel out of place counts this much, since a small pip's shape has no more to show.
THIN_SHARE = 0.4
AMPLE_MARK = 0.05  # square sides: of a larger difference, no more than this needs to be in view
CORNER_SHARE = 0.04  # of a piece: a larger patch in its corner is print
# A difference of fewer square sides gets a closer look, this many sides wide; a third as few, if the lead is plain.
SMALL_MARK, ZOOM_SIDES, PLAIN_LEAD = 0.015, 0.3, 0.85
MOST_ZOOMS = 3
LEAST_ZOOMED_CORRELATION = 0.5  # a part that is less like both is covered
HALF_UNEXPLAINED = 0.5  # of the difference at stake: with so much left over by both, half of it counts as covered
USUAL_ERROR = 0.05  # squared, as a share of what counts as other print: what two photos of one print differ by
# A deep colour leaves one channel so few levels that its logarithm is mostly noise. These are added first.
PEDESTAL_LEVELS = 16
# What pokes into a crop from outside is no print.
RIM_SIDES = 0.03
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

    def __init__(self, photo: Pyramid, found: Detection, pixels: int = FINE, zooms: bool = True) -> None:
        self._zooms = zooms
        self._photo, self._found, self._grid = photo, found, found.template.grid(pixels)
        self._blur = min(max(0.6, pixels / FINE * 0.8), 0.8)
        self._picture = self._grid.picture(photo, found.pose)
        self.seen = self._smooth(self._picture)
        mask = self._grid.mask
        self._inside = _inner(self._grid.size, pixels) * (1 if mask is None else cv2.erode(mask.round(), None))
        self._relit: dict[Detection, _Relit] = {}
        self._outcomes: dict[tuple[Detection, Detection], Outcome] = {}

    def test(self, first: Detection, second: Detection) -> Outcome:
        """A pairwise test: the photo is projected on the line from one template to the other."""
        if (first, second) not in self._outcomes:
            self._outcomes[first, second] = outcome = self._test(first, second)
            self._outcomes[second, first] = replace(outcome, lead=-outcome.lead)
        return self._outcomes[first, second]

    def _test(self, first: Detection, second: Detection) -> Outcome:
        one, other = self._expected(first), self._expected(second)
        limit, apart = min(one.limit, other.limit), one.colours - other.colours
        # Two photos of one print differ a little everywhere. Only the plainest differences are marks.
        shared = one.shown * other.shown
        plain = (_apart(one.colours, other.colours) + THIN_SHARE * np.sqrt(energy(apart))) * shared / limit
        marks = cv2.dilate((3 * plain / min(1.2, float(plain.max()) + 1e-6) - 1).clip(0, 1), None) * shared
        stakes = marks * (energy(apart) + 1e-9)
        # Where neither explains the photo, something covers the mark; or it is an edge that two cameras draw unlike.
        neither = cv2.blur(np.minimum(one.squared_error, other.squared_error), (3, 3)) / limit**2
        visible = float((stakes / (1 + np.square(neither / 0.5))).sum() / (stakes.sum() + 1e-9))
        weights = 1 / np.square(1 + neither / USUAL_ERROR)
        stakes *= weights
        lead = float((weights * marks * (other.squared_error - one.squared_error)).sum() / (stakes.sum() + 1e-9))
        area = float((plain > 1).sum()) / self._grid.pixels**2
        outcome = Outcome(lead, min(1, visible * max(1, area / AMPLE_MARK)), area)
        plain_enough = area > (SMALL_MARK / 3 if abs(lead) > PLAIN_LEAD else SMALL_MARK)
        if plain_enough or not self._zooms or outcome.visible < 0.5 or (stakes * self._clear).sum() < stakes.sum() / 2:
            # A thumb that was not taken for an occlusion may be as near to both prints as they are to each other.
            open_marks = marks * self._clear
            unexplained = float((open_marks * neither).sum() * limit**2 / ((marks * energy(apart)).sum() + 1e-9))
            clear = max(1, area / AMPLE_MARK * self._zooms) / (1 + (unexplained / HALF_UNEXPLAINED) ** 4)
            return replace(outcome, visible=min(outcome.visible, clear))
        # What differs only by half a pixel of alignment vanishes in a closer look, and a true mark stays.
        closer = max(
            (self._zoomed(first, second, at) for at in _peaks(stakes, self._grid.pixels)),
            key=lambda one: one.difference,
        )
        difference = closer.difference * ZOOM_SIDES**2
        return Outcome(closer.lead, min(closer.visible, outcome.visible), difference) if difference else outcome

    def _zoomed(self, first: Detection, second: Detection, at: Point) -> Outcome:
        """The test on one small part, for which each template is aligned anew."""
        middle = transform(self._grid.to_template, at)[0]
        reach = self._found.template.extent / 2 - RIM_SIDES - ZOOM_SIDES / 2
        pose, size = self._found.pose @ pose_at(middle.clip(-reach, reach), ZOOM_SIDES), (MEDIUM, MEDIUM)
        parts = []
        for found in (first, second):
            part = found.template.pyramid.supersample(inverse(found.from_picture) @ pose @ centred(size, MEDIUM), size)
            parts.append(align(self._photo, Template(found.label, part), pose, MEDIUM, 3))
        outcome = Comparison(self._photo, parts[0], MEDIUM, zooms=False).test(*parts)
        return (
            outcome
            if max(part.correlation for part in parts) > LEAST_ZOOMED_CORRELATION
            else replace(outcome, visible=0)
        )

    def misprint(self, found: Detection) -> float:
        """In square sides: the largest patch that shows other print than the template. What lies on it is excused."""
        relit = self._expected(found)
        off = (_apart(self.seen, relit.colours) * relit.shown > relit.limit).astype(np.uint8)
        off[_in_a_corner(off > 0, relit.shown)] = 0
        if not off.any():
            return 0
        inks, seen = relit.colours[2::4, 2::4].reshape(-1, 3), self.seen[off > 0]
        apart = np.square(seen).sum(axis=1)[:, None] - 2 * seen @ inks.T + np.square(inks).sum(axis=1)
        foreign = (apart < relit.limit**2).mean(axis=1) < INK_SHARE
        patches = cv2.connectedComponents(cv2.dilate(off, None))[1][off > 0]
        areas = np.bincount(patches)
        return float(areas[np.bincount(patches, foreign) < FOREIGN_SHARE * areas].max(initial=0)) / self._grid.pixels**2

    def _expected(self, found: Detection) -> "_Relit":
        if found not in self._relit:
            to_found = inverse(found.pose) @ self._found.pose
            taught = self._grid.picture(found.template.pyramid, found.template.pose @ to_found)
            shown = self._inside
            if found is not self._found:  # its crop may be tighter
                inner = UNIT_CORNERS * (found.template.extent - 4 * RIM_SIDES)
                shown = shown * filled(transform(inverse(to_found @ self._grid.to_template), inner), self._grid.size)
            clear = self._clear * shown
            veiled = self._smooth(_veiled(taught, self._picture, clear))
            self._relit[found] = _Relit(veiled, self.seen, shown, clear, self._grid.pixels)
        return self._relit[found]

    @cached_property
    def _clear(self) -> Array:
        occluded = self._found.occluded
        if occluded is None:
            return np.asarray(self._inside)
        to_medium = inverse(self._found.template.grid(MEDIUM).to_template) @ self._grid.to_template
        return np.asarray(self._inside * (1 - Pyramid(occluded).sample(to_medium, self._grid.size)))

    def _smooth(self, picture: Image) -> Array:
        colours = log_opponent(cv2.add(picture, (PEDESTAL_LEVELS,) * 3 + (0,)))
        # Cameras and JPEG keep half as much detail in colour as in brightness.
        smooth: Array = cv2.GaussianBlur(colours, (7, 7), 1.7 * self._blur)
        smooth[..., 0] = cv2.GaussianBlur(cv2.extractChannel(colours, 0), (5, 5), self._blur)
        return smooth


class _Relit:
    """Taught colours in the light, contrast and focus of the seen ones, by reweighted least squares."""

    def __init__(self, taught: Array, seen: Array, shown: Array, clear: Array, side: float) -> None:
        self.shown, weights = shown, clear
        for _ in range(2):
            self.colours = _relit(taught, seen, weights, side)
            spread = np.sort(self.colours[1::3, 1::3].reshape(-1, 3), axis=0)
            contrast = spread[-1 - len(spread) // 50] - spread[len(spread) // 50]
            self.limit = max(LEAST_CONTRAST, PRINT_SHARE * float(np.sqrt(contrast @ contrast)))
            self.squared_error = energy(seen - self.colours)
            weights = clear * (self.squared_error < self.limit**2)


def _veiled(taught: Image, seen: Image, clear: Array) -> Image:
    """With as much glare or haze as is seen. That adds white, which no logarithm discounts, and pales every colour."""
    mask = (clear > 0.5).view(np.uint8)
    (ours, spread), (theirs, seen_spread) = (
        np.ravel(cv2.meanStdDev(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), mask=mask)) + 2 for picture in (taught, seen)
    )
    gain = np.clip(seen_spread / spread, *(np.array([LEAST_GAIN, 1 / LEAST_GAIN]) * theirs / ours))
    return np.asarray(cv2.addWeighted(taught, gain, taught, 0, theirs - gain * ours))


def _relit(taught: Array, seen: Array, weights: Array, side: float) -> Array:
    shares = weights.ravel() / (weights.sum() + 1e-6)
    one, other = (values.reshape(-1, 3) - shares @ values.reshape(-1, 3) for values in (taught, seen))
    ours, theirs = shares @ np.square(one) + 1e-3, shares @ np.square(other) + 1e-3
    # The two colour differences share a gain, or red could be relit into orange.
    gains = np.sqrt(theirs @ _SHARED / (ours @ _SHARED)).clip(0.7, None)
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


def _peaks(stakes: Array, side: int) -> Iterator[Point]:
    """The places with most at stake, a closer look's width apart."""
    reach = round(ZOOM_SIDES * side / 2)
    sums = cv2.blur(stakes, (reach, reach))
    least = sums.max() / 8
    for _zoom in range(MOST_ZOOMS):
        _, most, _, at = cv2.minMaxLoc(sums)
        if most < least:
            return
        yield at
        cv2.circle(sums, at, reach + 2, 0, -1)


def _in_a_corner(patches: Array, shown: Array) -> Array:
    """Those that fill a corner of what is shown: table beside a round corner, or a neighbour that pokes into a crop."""
    count, labels = cv2.connectedComponents(patches.view(np.uint8))
    x, y, width, height = cv2.boundingRect((shown > 0).view(np.uint8))
    cornered = np.zeros(count, bool)
    if min(width, height) > 2:
        cornered[labels[np.ix_((y + 1, y + height - 2), (x + 1, x + width - 2))]] = True
    cornered[0] = False
    return np.asarray((cornered & (np.bincount(labels.ravel()) < CORNER_SHARE * patches.size))[labels])


@lru_cache(maxsize=32)
def _inner(size: tuple[int, int], side: int) -> Array:
    rim = round(RIM_SIDES * side)
    return np.pad(np.ones((size[1] - 2 * rim, size[0] - 2 * rim), np.float32), rim)
