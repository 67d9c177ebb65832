"""The table as from straight above, worked out from how a slanted camera draws the pieces on it."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.aligning import Fit, Pose, Pyramid, centre_of, side_of

# As shares of a side: crops and alignment leave a piece this much out of square, and out of size.
USUAL_STRAIN = 0.04
# Pieces that lie close together say little about the horizon, so it is held off with this share of one piece's say.
HORIZON_DOUBT = 0.05
# A glimpse forgives this much squeeze, or change of size, anywhere in the photo.
FORGIVEN_STRAIN = 0.08
# Towards the horizon a piece has no print left: the view from above ends where it is enlarged so many times.
MOST_ENLARGED = 2.5
MOST_AREA_GROWTH = 2


def carried(homography: Array, pose: Pose) -> Pose:
    """The same pose in the picture that the homography leads to."""
    at = homography @ [*pose[:, 2], 1]
    slopes = (homography[:2, :2] - np.outer(at[:2] / at[2], homography[2, :2])) / at[2]
    return np.column_stack([slopes @ pose[:, :2], at[:2] / at[2]])


class View:
    """A photo, or the same through a homography."""

    def __init__(self, photo: Image, homography: Array | None = None) -> None:
        self._photo, self._to_view, picture = photo, np.eye(3), photo
        if homography is not None:
            self._to_view, size = _framed(homography, photo.shape)
            picture = cv2.warpPerspective(photo, self._to_view, size, borderValue=cv2.mean(photo))
        self._to_photo = np.linalg.inv(self._to_view)
        self.pyramid = Pyramid(picture)

    def in_photo(self, pose: Pose) -> Pose:
        return carried(self._to_photo, pose)

    def taken_from(self, other: "View", fit: Fit) -> Fit:
        return replace(fit, pose=carried(self._to_view, other.in_photo(fit.pose)))

    def shows(self, fit: Fit) -> bool:
        """Whether most of the piece is in the photo."""
        pose = self.in_photo(fit.pose)
        margin, ends = side_of(pose) / 4, self._photo.shape[1::-1]
        return all(margin < at < end - margin for at, end in zip(centre_of(pose), ends, strict=True))

    def levelled(self, fits: Sequence[Fit]) -> "View":
        """The view in which those pieces are square and of one size: this one, if they nearly are."""
        shape = self.pyramid.photo.shape
        levelling = _levelling([fit.pose for fit in fits], max(shape))
        depths = levelling[2] @ _spread_over(shape)
        if max(2 * np.abs(levelling[:2, :2] - np.eye(2)).max(), np.abs(depths - 1).max()) < FORGIVEN_STRAIN:
            return self
        homography, middle = levelling @ self._to_view, self.in_photo(np.mean([fit.pose for fit in fits], axis=0))
        return View(self._photo, homography / (homography[2] @ [*centre_of(middle), 1]))


def _spread_over(shape: tuple[int, ...]) -> Array:
    x, y = np.meshgrid(np.linspace(0, shape[1], 25), np.linspace(0, shape[0], 25))
    return np.array([x.ravel(), y.ravel(), np.ones(x.size)])


def _framed(homography: Array, shape: tuple[int, ...]) -> tuple[Array, list[int]]:
    """The homography, moved and shrunk so that what is worth seeing fits a picture; and that picture's size."""
    points = homography @ _spread_over(shape)
    near = points[:, points[2] > MOST_ENLARGED ** (-2 / 3)]
    corner, extent = (near[:2] / near[2]).min(axis=1), np.ptp(near[:2] / near[2], axis=1) + 1
    zoom = min(1, math.sqrt(MOST_AREA_GROWTH * shape[0] * shape[1] / extent.prod()))
    frame = np.array([[zoom, 0, -zoom * corner[0]], [0, zoom, -zoom * corner[1]], [0, 0, 1]])
    return frame @ homography, np.ceil(extent * zoom).astype(int).tolist()


def _levelling(poses: Sequence[Pose], reach: float) -> Array:
    """By Gauss–Newton. A wrong fit, or a piece of another size, loses its say."""
    middle = np.mean([pose[:, 2] for pose in poses], axis=0)

    def homography(numbers: Array) -> Array:
        stretch, shear, across, down = numbers
        plane = np.array([[1 + stretch, shear, 0], [shear, 1 - stretch, 0], [across / reach, down / reach, 1]])
        return np.asarray(plane @ np.array([[1, 0, -middle[0]], [0, 1, -middle[1]], [0, 0, 1]]))

    def strains(numbers: Array) -> Array:
        level = homography(numbers)
        each = np.array([_strain(carried(level, pose)) for pose in poses])
        each[:, 2] -= np.median(each[:, 2])
        return each.ravel()

    numbers, doubt, nudge = np.zeros(4), np.diag([0.3, 0.3, HORIZON_DOUBT, HORIZON_DOUBT]) / 4, 1e-4
    for slack in USUAL_STRAIN * np.array([4, 4, 2, 1, 1]):
        now = strains(numbers)
        slopes = np.array([strains(numbers + step) - now for step in np.eye(4) * nudge]) / nudge
        weighted = slopes / np.square(1 + np.square(now / slack / 2))
        numbers -= np.clip(np.linalg.solve(weighted @ slopes.T + doubt, weighted @ now + doubt @ numbers), -0.3, 0.3)
    return homography(numbers)


def _strain(pose: Pose) -> tuple[float, float, float]:
    """Its stretch, its shear and the logarithm of its size."""
    (wide, skew), (_, high) = pose[:, :2] @ pose[:, :2].T
    return (wide - high) / (wide + high), 2 * skew / (wide + high), math.log(side_of(pose) + 1e-9)
