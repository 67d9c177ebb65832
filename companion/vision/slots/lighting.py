"""Puts an upright view of a board into the lesson's light, and marks what lies on it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.geometry import Pyramid, corners_of, filled, inverse, transform
from companion.vision.core.photometry import channel_sum, energy, thrice

BRIGHT_LEVELS = 215  # the board's light parts, so that a threshold in levels means the same in every lesson
SHRINK = 4  # light needs no detail
# In pixels of the shrunken picture, ever more local: from half the board to half a token.
LIGHT_WIDTHS = (41, 15, 9, 5, 5)
GLARE_WIDTH = 17
# Colours this far apart, in levels of the lesson's light, differ by more than noise and shading.
CHANGE_LEVELS = 34
FAINT_LEVELS = 20  # the same once the board lies exactly, for a token that is printed like its spot
BEND_WIDTH = 21  # pixels of the shrunken picture over which a lens, or a warped board, bends the board evenly
SOFTEN_PIXELS = 0.7
SHADOW_EDGE = 0.15  # the change of light, as a logarithm, within a token's width; a lamp's own fall-off is far less
DEEPEST_SHADOW = 2.5  # times darker than beside it
CAMERA_STIFFNESS = 3  # squared levels: where the board is too plain to tell, the camera is the lesson's
SAME_CAMERA = 0.06  # a smaller share of any of its ways changes no colour by much
_SAMPLE = np.s_[::4, ::4]
SHADOW_WIDTH = 7  # pixels
SHADOW_LEFTOVERS = (0.55, 1.5)  # what the smooth gains can be off by, at a shadow's edge


Step = Callable[[Array], Array]  # from a picture to the same with one flaw undone


@dataclass(frozen=True)
class Scene:
    picture: Array  # in the lesson's light
    empty: Array  # the empty board, as sharp as the picture
    changed: Array  # 1 where something lies, or the board is out of view
    touched: Array  # 1 also where it differs faintly
    shown: Array  # true where the board is in view
    gain: float  # how bright the photo is beside the lesson
    steps: tuple[Step, ...] = ()  # that made the picture of the photo's


def _around(plane: Array, width: int) -> Array:
    means: Array = cv2.blur(cv2.blur(plane, (width, width)), (width // 2 | 1,) * 2)
    return means


# What more of each does to a picture: light, saturation, contrast in the middle tones, and blur.
_CAMERA_WAYS: tuple[Callable[[Array], Array], ...] = (
    lambda picture: picture,
    lambda picture: cv2.transform(picture, np.eye(3) - 1 / 3),
    lambda picture: cv2.multiply(picture, 255 - picture, scale=1 / 128),
    lambda picture: cv2.addWeighted(cv2.blur(picture, (3, 3)), 3, picture, -3, 0),
)


def _as_taught(amounts: Array, seen: Array) -> Array:
    for way, amount in zip(_CAMERA_WAYS, amounts.tolist(), strict=True):
        if abs(amount) > SAME_CAMERA / 2:
            seen = cv2.scaleAdd(way(seen), -amount, seen)
    return seen


class Lighting:
    """A photo is the lesson's board times a lamp's colour and a gain for each place, plus a smooth veil of glare."""

    def __init__(self, empty: Image, solid: Array, busy: Array) -> None:
        """`solid` is true on the board, and `busy` where things are usually put. Both sides are multiples of SHRINK."""
        self.size = solid.shape[1], solid.shape[0]
        bright = BRIGHT_LEVELS / max(float(np.percentile(empty[solid].max(axis=1), 90)), 1)
        self._solid = cv2.erode(solid.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
        self.empty = cv2.GaussianBlur(empty * np.float32(bright), (0, 0), SOFTEN_PIXELS)
        # An edge may be a pixel out of place, so any colour within a pixel is no change.
        self._least, self._most = (way(self.empty, np.ones((3, 3), np.uint8)) for way in (cv2.erode, cv2.dilate))
        # Once it lies exactly, only focus and a third of a pixel are forgiven.
        softer = cv2.GaussianBlur(self.empty, (0, 0), 0.9) - self.empty
        self._slack = abs(softer) * 0.8 + (self._most - self._least) * 0.08
        self._slopes = [cv2.Sobel(self.empty, -1, *way, scale=1 / 8) for way in ((1, 0), (0, 1))]
        across, down = self._slopes
        self._stiffness = cv2.merge([channel_sum(a * b) for a, b in ((across,) * 2, (across, down), (down,) * 2)])
        self._pixels = np.dstack(list(np.indices(self._solid.shape, np.float32))[::-1])
        self._small = self._shrunk(self.empty)
        self._inside = (self._shrunk(self._solid.astype(np.float32)) > 0.99).astype(np.float32)
        self._bare = self._inside * (1 - 0.98 * self._shrunk(busy.astype(np.float32)))
        self._sampled = (self._solid & ~busy)[_SAMPLE].astype(np.float32)
        self._camera_ways = np.array([way(self.empty)[_SAMPLE].ravel() for way in _CAMERA_WAYS])

    def scene_at(self, photo: Pyramid, to_photo: Array) -> Scene:
        """Given the homography from the pixels of the empty picture to the photo's."""
        area, seen = cv2.intersectConvexConvex(
            corners_of(photo.size), transform(to_photo, corners_of(self.size)).astype(np.float32)
        )
        in_view = filled(transform(inverse(to_photo), seen), self.size) > 0 if area > 0 else np.zeros_like(self._solid)
        return self.scene(photo.sample(to_photo, self.size), in_view)

    def scene(self, picture: Image, in_view: Array) -> Scene:
        steps: list[Step] = []

        def taken(step: Step, before: Array) -> Array:
            steps.append(step)
            return step(before)

        seen = taken(lambda each: cv2.GaussianBlur(each.astype(np.float32), (0, 0), SOFTEN_PIXELS), picture)
        gains, veil = self._light(self._shrunk(seen), self._shrunk(in_view.astype(np.float32)) > 0.99)
        veil, undone = (cv2.resize(plane, self.size) for plane in (thrice(veil), 1 / gains))
        seen = taken(lambda each: (each - veil) * undone, seen)
        seen = taken(self._unbending(seen, in_view), seen)
        for _ in range(3):
            amounts = self._camera(seen)
            seen = taken(partial(_as_taught, amounts), seen)
            if abs(amounts).max() < 3 * SAME_CAMERA:  # a step this short is as good as exact
                break
        seen = taken(self._unshadowing(seen, gains), seen)
        return self._marked(seen, in_view, float(np.median(gains[::4, ::4])), tuple(steps))

    def scene_like(self, before: Scene, picture: Image) -> Scene:
        """Of another frame, in which neither the board nor the light has changed, so that nothing has to be fitted."""
        for step in before.steps:
            picture = step(picture)
        return self._marked(picture, before.shown, before.gain, before.steps)

    def _marked(self, seen: Array, in_view: Array, gain: float, steps: tuple[Step, ...]) -> Scene:
        apart = energy(seen - cv2.min(cv2.max(seen, self._least), self._most))
        changed = (((apart > CHANGE_LEVELS**2) | ~in_view) & self._solid).astype(np.uint8)
        faint = energy(cv2.max(cv2.absdiff(seen, self.empty), self._slack) - self._slack)
        touched = changed | ((faint > FAINT_LEVELS**2) & self._solid)
        return Scene(seen, self.empty, changed, touched, in_view & self._solid, gain, steps)

    def _camera(self, seen: Array) -> Array:
        """Another camera has another saturation, tone curve and focus. Reweighted least squares, on a sample."""
        off = seen[_SAMPLE] - self.empty[_SAMPLE]
        pulls = self._camera_ways * np.repeat(self._sampled / np.square(1 + energy(off) / CHANGE_LEVELS**2), 3)
        square = pulls @ self._camera_ways.T + (CAMERA_STIFFNESS * self._sampled.sum() + 1) * np.eye(4)
        return np.asarray(np.linalg.solve(square, pulls @ off.ravel()).clip(-0.3, 0.3))

    def _unshadowing(self, seen: Array, gains: Array) -> Step:
        """A shadow's edge is sharper than the gains. Along it, they are fitted anew where the hue is the board's."""
        light = cv2.log(channel_sum(gains))
        steepness = cv2.morphologyEx(light, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8)) * self._inside
        edge = np.clip(steepness / SHADOW_EDGE - 1, 0, 1)
        if not edge.any():
            return lambda picture: picture
        squares, products = (channel_sum(self.empty * other) for other in (self.empty, seen))
        ratio = (products / (squares + 1)).clip(*SHADOW_LEFTOVERS)
        trust = np.square(1 / (1 + energy(seen - self.empty * thrice(ratio)) / (FAINT_LEVELS / 2) ** 2))
        hold = 0.03 * squares + 1
        fine = (_around(trust * squares * ratio, SHADOW_WIDTH) + hold) / (_around(trust * squares, SHADOW_WIDTH) + hold)
        shade = thrice(1 + (fine - 1) * cv2.resize(edge, self.size))
        return lambda picture: picture / shade

    def _unbending(self, seen: Array, in_view: Array) -> Step:
        """One step of Lucas–Kanade around each place, in which what lies on the board has no say."""
        apart = seen - self.empty
        off = cv2.blur(channel_sum(apart * apart), (5, 5))
        trust = (in_view & self._solid) / np.square(1 + off / (1.5 * CHANGE_LEVELS) ** 2)
        xx, xy, yy = cv2.split(_around(self._shrunk(self._stiffness * thrice(trust)), BEND_WIDTH))
        x, y = (_around(self._shrunk(channel_sum(apart * way) * trust), BEND_WIDTH) for way in self._slopes)
        xx, yy = xx + 8, yy + 8  # a plain wall stays where it is
        bend = cv2.merge([(xy * y - yy * x) / (xx * yy - xy * xy), (xy * x - xx * y) / (xx * yy - xy * xy)])
        places = self._pixels + cv2.resize(bend, seen.shape[1::-1])
        return lambda picture: cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def _light(self, seen: Array, in_view: Array) -> tuple[Array, Array]:
        weights, empty = self._bare * in_view + 1e-6, self._small
        sample = weights > 0.5
        lamp = np.median((seen[sample] + 1) / (empty[sample] + 1), axis=0) if sample.any() else np.ones(3)
        gain, veil = np.ones_like(weights), np.zeros_like(weights)
        for number, width in enumerate(LIGHT_WIDTHS):
            lit = cv2.transform(empty, np.diag(lamp))
            squares, sums, level = (channel_sum(product) for product in (lit * lit, lit, seen))
            products = channel_sum(lit * seen)
            if number < 4:
                veil = self._veil(weights, squares, sums, level, products)
            # Where all is covered, the wider estimate stands.
            hold = 0.01 * cv2.mean(squares)[0] if number else 1e-3
            gain = (_around(weights * (products - veil * sums), width) + hold * gain) / (
                _around(weights * squares, width) + hold
            )
            gain = np.maximum(gain, 0.05)
            bare, expected = seen - thrice(veil), empty * thrice(gain)
            pull = thrice(weights) * expected
            lamp = np.maximum(
                np.divide(cv2.sumElems(pull * bare)[:3], np.add(cv2.sumElems(pull * expected)[:3], 1)), 0.02
            )
            expected, shade = cv2.transform(expected, np.diag(lamp)), np.ones_like(gain)
            if number < 2:  # a strip of sun or shadow is narrower than these windows, and has the board's hue
                fit, whole = (cv2.blur(channel_sum(expected * other), (3, 3)) for other in (bare, expected))
                shade = (fit / (whole + 1)).clip(1 / DEEPEST_SHADOW, DEEPEST_SHADOW)
            off = energy(bare - expected * thrice(shade)) / np.square(shade * gain * float(lamp.mean()))
            trust = 1 / np.square(1 + off / (CHANGE_LEVELS * (2, 1.3, 0.9, 0.7, 0.7)[number]) ** 2)
            weights = trust * (self._bare if number < 2 else self._inside) * in_view + 1e-6
        return cv2.transform(thrice(gain), np.diag(lamp)), veil

    @staticmethod
    def _veil(weights: Array, squares: Array, sums: Array, level: Array, products: Array) -> Array:
        """The offset of the line from taught to seen levels, with its slope free to change at a shadow's edge."""
        count, squares, sums, level, products = (
            cv2.blur(weights * plane, (3, 3)) for plane in (np.float32(3), squares, sums, level, products)
        )
        share = sums / (squares + 1e-6)
        evidence = _around(count - share * sums, GLARE_WIDTH)
        return np.asarray(_around(level - share * products, GLARE_WIDTH) / (evidence + 0.002), np.float32)

    @staticmethod
    def _shrunk(picture: Array) -> Array:
        small: Array = cv2.resize(picture, None, fx=1 / SHRINK, fy=1 / SHRINK, interpolation=cv2.INTER_AREA)
        return small
