"""Poses, homographies, and pictures sampled through them.

A pose is a (3, 3) homography from a template to a photo's pixels; for small things it is affine. A template's middle
is 0, 0 and its shorter side is 1 long. Poses compose with `@`.
"""

import math
from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np

from calibration.images import Array, Image, Point

Pose = Array
Size = tuple[int, int]  # width and height
Window = tuple[float, float, float, float]  # left, top, right and bottom

# The corners of a square about 0, 0, clockwise from the top left; and the middles of its sides, from the top.
UNIT_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
UNIT_SIDES = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)]) / 2


def pose_at(centre: Point | Array, side: float = 1, degrees: float = 0) -> Pose:
    """Turned clockwise."""
    cos, sin = side * math.cos(math.radians(degrees)), side * math.sin(math.radians(degrees))
    return np.array([[cos, -sin, centre[0]], [sin, cos, centre[1]], [0, 0, 1]])


def shifting(x: float, y: float) -> Array:
    return pose_at((x, y))


def stretching(across: float, down: float) -> Array:
    return np.array([[across, 0, 0], [0, down, 0], [0, 0, 1]], np.float64)


def enlarging(factor: float) -> Array:
    """From the pixels of a picture to those of one that many times its size."""
    return pose_at(((factor - 1) / 2, (factor - 1) / 2), factor)


def centred(size: Size, pixels: float) -> Array:
    """From the pixels of a picture to a template in its middle, whose shorter side is that many pixels."""
    return pose_at(((1 - size[0]) / 2 / pixels, (1 - size[1]) / 2 / pixels), 1 / pixels)


def turned(pose: Pose, degrees: float) -> Pose:
    return np.asarray(pose @ pose_at((0, 0), 1, degrees))


def inverse(homography: Array) -> Array:
    back: Array = cv2.invert(homography)[1]
    return back


def between(source: Array, target: Array) -> Array:
    """The homography that takes four corners to four others."""
    homography: Array = cv2.getPerspectiveTransform(source.astype(np.float32), target.astype(np.float32))
    return homography


def transform(homography: Array, points: object) -> Array:
    """Where the homography takes the points: (n, 2)."""
    carried: Array = cv2.perspectiveTransform(np.asarray(points, np.float64).reshape(1, -1, 2), homography)[0]
    return carried


def corners_of(size: Size) -> Array:
    """Of a picture, clockwise from the top left. Its first pixel's middle is 0, 0."""
    return np.array([[0, 0], [size[0], 0], size, [0, size[1]]], np.float32) - 0.5


def outline_of(corners: Array) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in corners.tolist())


def linearised(homography: Array, at: Point | Array = (0, 0)) -> Pose:
    """The affine pose that the homography is, about that point."""
    a, b, x, c, d, y = _linear(homography @ shifting(*at))
    return np.array([[a, b, x], [c, d, y], [0, 0, 1]])


def _linear(pose: Pose) -> tuple[float, ...]:
    (a, b, x), (c, d, y), (p, q, w) = pose.tolist()  # plain numbers are several times quicker than arrays this small
    x, y = x / w, y / w
    return (a - x * p) / w, (b - x * q) / w, x, (c - y * p) / w, (d - y * q) / w, y


def centre_of(pose: Pose) -> Point:
    return float(pose[0, 2] / pose[2, 2]), float(pose[1, 2] / pose[2, 2])


def side_of(pose: Pose) -> float:
    a, b, _, c, d, _ = _linear(pose)
    return math.sqrt(abs(a * d - b * c))


def degrees_of(pose: Pose) -> float:
    a, b, _, c, d, _ = _linear(pose)
    return math.degrees(math.atan2(c - b, a + d)) % 360


def anisotropy_of(pose: Pose) -> float:
    """How much longer the pose draws one direction than another: 1 from straight above, 1.41 from 45°."""
    a, b, _, c, d, _ = _linear(pose)
    even, odd = math.hypot(a + d, c - b), math.hypot(a - d, c + b)
    return (even + odd) / (even - odd) if even > odd else math.inf


def scale_of(homography: Array, size: Size) -> float:
    """How many times larger the homography makes the middle of a picture of that size."""
    (a, b, x), (c, d, y), (p, q, w) = homography.tolist()
    depth = abs(p * size[0] / 2 + q * size[1] / 2 + w) + 1e-12
    return math.sqrt(abs(a * (d * w - y * q) - b * (c * w - y * p) + x * (c * q - d * p)) / depth**3)


def overlap(one: Array, other: Array) -> float:
    """Of two convex outlines, the share of the smaller that the other lies on."""
    outlines = one.astype(np.float32), other.astype(np.float32)
    return float(cv2.intersectConvexConvex(*outlines)[0] / max(1, min(map(cv2.contourArea, outlines))))


def merged(windows: Sequence[Window]) -> list[Window]:
    """With those that overlap joined into one."""
    for one, other in combinations(windows, 2):
        if one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]:
            both = min(one[0], other[0]), min(one[1], other[1]), max(one[2], other[2]), max(one[3], other[3])
            return merged([both, *(window for window in windows if window not in (one, other))])
    return list(windows)


def filled(outline: Array, size: Size) -> Array:
    """(h, w) bytes: 1 within the outline."""
    mask: Array = cv2.fillPoly(np.zeros(size[::-1], np.uint8), [np.rint(outline).astype(np.int32)], 1)
    return mask


class Pyramid:
    """A picture and its halvings, made as they are needed."""

    def __init__(self, picture: Image) -> None:
        self.picture = picture
        self.size: Size = (picture.shape[1], picture.shape[0])
        self._levels = [picture]

    def halved(self, times: int) -> Image:
        while len(self._levels) <= times:
            last = self._levels[-1]
            even = last[: max(1, last.shape[0] // 2 * 2), : max(1, last.shape[1] // 2 * 2)]
            half = max(1, last.shape[1] // 2), max(1, last.shape[0] // 2)
            self._levels.append(cv2.resize(even, half, interpolation=cv2.INTER_AREA))
        return self._levels[times]

    def shrunk(self, factor: float) -> Image:
        """The whole picture, that many times smaller."""
        return self.sample(
            enlarging(factor), (max(1, round(self.size[0] / factor)), max(1, round(self.size[1] / factor)))
        )

    def sample(self, to_picture: Array, size: Size) -> Image:
        """A view of that size, given the homography from its pixels to the picture's."""
        # From the halving nearest to the view's own sharpness: quick, and with little aliasing.
        level = min(max(0, int(math.log2(scale_of(to_picture, size) + 1e-6) + 0.3)), 8)
        move = enlarging(0.5**level) @ to_picture if level else to_picture
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        if move[2, 0] or move[2, 1]:
            view: Image = cv2.warpPerspective(self.halved(level), move, size, None, flags, cv2.BORDER_REPLICATE)
        else:
            view = cv2.warpAffine(self.halved(level), move[:2] / move[2, 2], size, None, flags, cv2.BORDER_REPLICATE)
        return view

    def supersample(self, to_picture: Array, size: Size) -> Image:
        """The same, slower, and as sharp at one distance from the camera as at another."""
        if scale_of(to_picture, size) < 1.2:
            return self.sample(to_picture, size)
        double = self.sample(to_picture @ enlarging(0.5), (2 * size[0], 2 * size[1]))
        view: Image = cv2.resize(double, size, interpolation=cv2.INTER_AREA)
        return view

    def shows(self, points: Array) -> Array:
        """(..., 2) → (...): whether each point is within the picture."""
        return np.asarray(((points >= -1) & (points <= self.size)).all(axis=-1))

    def share_shown(self, outline: Array) -> float:
        return overlap(outline, corners_of(self.size))
