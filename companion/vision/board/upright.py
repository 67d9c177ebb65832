"""A board as one photo shows it, laid on its plan and put into the lesson's light."""

from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array
from companion.vision.board.plan import Plan, shown_in
from companion.vision.core.geometry import Pose, Pyramid
from companion.vision.core.photometry import BLACK_LEVELS, channel_sum, correlation, energy, thrice

SHRINK = 4  # light needs no detail
# In pixels of the shrunken picture, ever more local: from eight pieces to two.
LIGHT_WIDTHS = (61, 25, 15, 11, 11)
TRUST_LEVELS = (40, 30, 22, 18, 16)  # a pixel that is so far from the print's colour counts a quarter
SHADOW_DEPTHS = (2.5, 2, 1.2, 1, 1)  # times darker or brighter, that a pixel is forgiven for being
ON_A_PLACE = 0.1  # the first trust in a pixel where things are usually put
# Ridge regression, in squared levels: with little to go by there is no glare, and the camera is the lesson's.
GLARE_STIFFNESS, CAMERA_STIFFNESS = 0.02, 150
BEND_WIDTH = 21  # of the shrunken picture: a lens, a fold or a seam moves so much of the board alike
MOST_BEND_PIXELS = 8  # a part of the board lies up to a quarter of a piece out of place
PLAIN_CORNER, PLAIN_WALL = 0.002, 0.002  # a stronger corner counts no more; and a part with less on average stays put
DETAIL_STEPS = (0, 3), (3, 0), (2, 2), (2, -2)  # pixels


@dataclass(frozen=True)
class Upright:
    """All pictures are (h, w, 3) float levels, of the plan's size."""

    picture: Array
    empty: Array
    shown: Array  # (h, w), true within the photo
    gain: float  # how bright the photo is beside the lesson
    warmth: float  # the correlation of red against blue with the print's; negative where a camera swaps the two

    @property
    def detail(self) -> float:
        """The share of the print's fine contrast that shows, in the direction in which least of it does."""
        seen, empty = (channel_sum(each) for each in (self.picture, self.empty))
        steps = ([(each - np.roll(each, way, (0, 1)))[self.shown] for each in (seen, empty)] for way in DETAIL_STEPS)
        return min(float((one * other).sum() / (np.square(other).sum() + 1)) for one, other in steps)


class Rectifier:
    """A photo is the print through a colour matrix, times a smooth gain, plus a smooth veil of glare."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self.empty = plan, plan.levels
        self._small, self._inside = _shrunk(self.empty), _shrunk(plan.steady.astype(np.float32))
        self._usually_bare = np.ones_like(self._inside)
        for at, pitch in zip(plan.places, plan.pitches, strict=True):
            cv2.circle(
                self._usually_bare, (at / SHRINK).astype(int), round(min(0.4 * pitch, 16) / SHRINK), ON_A_PLACE, -1
            )
        self._corners = _shrunk(cv2.cornerMinEigenVal(_grey(self.empty), 5)).clip(0, PLAIN_CORNER) / PLAIN_CORNER
        self._pixels = np.ascontiguousarray(np.indices(plan.size, np.float32).T)

    def upright(self, photo: Pyramid, pose: Pose) -> Upright:
        size, to_photo = self._plan.size, self._plan.to_photo(pose)
        seen, shown = photo.supersample(to_photo, size).astype(np.float32), shown_in(photo, to_photo, size)
        inside = self._inside * (_shrunk(shown.astype(np.float32)) > 0.99) + 1e-6
        colours, gain, veil = self._light(small := _shrunk(seen), inside)
        warmth = correlation(*(_red_against_blue(each) * inside for each in (small, self._small)))
        lit = cv2.transform(
            (seen - thrice(cv2.resize(veil, size))) / thrice(cv2.resize(gain, size)), np.linalg.inv(colours)
        )
        level = float(np.median(gain) * colours.sum() / 3)
        lit = self._unbent(lit.clip(0, 255), inside) if self._plan.frame is None else lit.clip(0, 255)
        return Upright(lit, self.empty, shown & self._plan.shown, level, warmth)

    def _light(self, seen: Array, inside: Array) -> tuple[Array, Array, Array]:
        """Iteratively reweighted least squares, so that what lies on the board has no say."""
        weights, empty = inside * self._usually_bare, self._small
        sample = weights >= weights.max() / 2
        colours = np.diag(np.median((seen[sample] + 4) / (empty[sample] + 4), axis=0))
        # A hand hides all of a frame within a narrow window.
        widths = LIGHT_WIDTHS if self._plan.frame is None else LIGHT_WIDTHS[:2]
        for width, slack, shadow in zip(widths, TRUST_LEVELS, SHADOW_DEPTHS, strict=False):
            print_ = cv2.transform(empty, colours)
            count, sums, squares, level, products = (
                _around(weights * plane, width) + 1e-3 * cv2.mean(weights * plane)[0]
                for plane in (3, channel_sum(print_), energy(print_), channel_sum(seen), channel_sum(print_ * seen))
            )
            share = sums / (squares + 1e-9)
            veil = (level - share * products) / (count * (1 + GLARE_STIFFNESS) - share * sums)
            veil *= self._plan.frame is None  # a frame shows too little print to tell glare from shade
            gain = np.maximum((products - veil * sums) / (squares + 1e-9), 0.05)
            even = (seen - thrice(veil)) / thrice(gain)
            # A shadow's edge is sharper than the wide windows. While they are used, the print's hue is enough.
            shade = cv2.blur(channel_sum(even * print_), (3, 3)) / (cv2.blur(energy(print_), (3, 3)) + 1)
            shade = thrice(shade.clip(1 / shadow, shadow))
            off = energy(even / shade - print_) * float(3 / colours.sum()) ** 2
            weights = inside / np.square(1 + off / slack**2)
            pull, rows = (empty * thrice(weights)).reshape(-1, 3).T, empty.reshape(-1, 3)
            hold = CAMERA_STIFFNESS * weights.sum() * np.eye(3)
            lamp = np.diag(np.diag(pull @ even.reshape(-1, 3)) / (np.diag(pull @ rows) + 1e-6)).clip(0) + 1e-3 * np.eye(
                3
            )
            colours = np.linalg.solve(pull @ rows + hold, pull @ even.reshape(-1, 3) + hold @ lamp).T
        return colours, gain, veil

    def _unbent(self, seen: Array, inside: Array) -> Array:
        """By DIS optical flow, averaged robustly over where the print has corners and nothing lies on it."""
        search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        search.setFinestScale(1)
        search.setVariationalRefinementIterations(0)
        flow = search.calc(_grey(self.empty), _grey(seen), None)
        apart, moves = cv2.GaussianBlur(self._moved(seen, flow) - self.empty, (5, 5), 1), _shrunk(flow)
        trust = inside * self._corners / np.square(1 + _shrunk(energy(apart)) / TRUST_LEVELS[1] ** 2)
        weights = trust = trust * (np.abs(moves).max(axis=2) < MOST_BEND_PIXELS)
        for slack in (2, 1, 1):
            total = _around(weights, BEND_WIDTH) + PLAIN_WALL
            mean = _around(moves * weights[..., None], BEND_WIDTH) / total[..., None]
            weights = trust / (1 + np.square(moves - mean).sum(axis=2) / slack**2)
        return self._moved(seen, cv2.resize(mean, self._plan.size))

    def _moved(self, picture: Array, flow: Array) -> Array:
        return np.asarray(cv2.remap(picture, self._pixels + flow, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))


def _shrunk(picture: Array) -> Array:
    return np.asarray(cv2.resize(picture, None, fx=1 / SHRINK, fy=1 / SHRINK, interpolation=cv2.INTER_AREA))


def _around(plane: Array, width: int) -> Array:
    return np.asarray(cv2.blur(cv2.blur(plane, (width, width)), (width // 2 | 1,) * 2))


def _red_against_blue(picture: Array) -> Array:
    ratio = np.log((picture[..., 2] + BLACK_LEVELS) / (picture[..., 0] + BLACK_LEVELS))
    return np.asarray(ratio - _around(ratio, LIGHT_WIDTHS[-1]))


def _grey(picture: Array) -> Array:
    return np.asarray(cv2.cvtColor(cv2.convertScaleAbs(picture), cv2.COLOR_BGR2GRAY))
