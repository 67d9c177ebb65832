"""The table's plane, worked out from how a slanted camera draws the things on it; and the table as from above."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.geometry import (
    UNIT_CORNERS,
    Pyramid,
    Size,
    Window,
    anisotropy_of,
    enlarging,
    inverse,
    linearised,
    pose_at,
    shifting,
    side_of,
    transform,
)
from companion.vision.core.templates import Detection

# In lengths of the photo: a phone's and a Pi's usual lenses. Its logarithm may be off by the second.
FOCAL_LENGTH, FOCAL_SPREAD = 0.8, 0.2
SLANT_SPREAD = 0.5  # radians
USUAL_STRAIN = 0.025  # in logarithms: a lens and an outline leave a rectangle's side this much off
# A search forgives this much squeeze, or change of size, anywhere in the photo.
FORGIVEN_STRAIN = 0.08
# Towards the horizon a piece has no print left: the view from above ends where it is enlarged so many times.
MOST_ENLARGED = 2.5


class TopView(Pyramid):
    """A photo through a homography. It is sampled like any other, and never drawn as a whole."""

    def __init__(self, photo: Pyramid, homography: Array | None = None) -> None:
        super().__init__(photo.picture)
        self.photo, self.levelling, self.to_view = photo, homography, np.eye(3)
        if homography is not None:
            points = homography @ _spread_over(photo.size)
            near = points[:, points[2] > MOST_ENLARGED ** (-2 / 3) * np.median(points[2])]
            low, (width, height) = (near[:2] / near[2]).min(axis=1), np.ptp(near[:2] / near[2], axis=1) + 1
            self.to_view, self.size = shifting(*-low) @ homography, (round(width), round(height))
        self.to_photo = inverse(self.to_view)

    def halved(self, times: int) -> Image:
        return self.shrunk(2**times)

    def sample(self, to_picture: Array, size: Size) -> Image:
        return self.photo.sample(self.to_photo @ to_picture, size)

    def shrunk(self, factor: float) -> Image:
        return self.supersample(
            enlarging(factor), (max(1, round(self.size[0] / factor)), max(1, round(self.size[1] / factor)))
        )

    def shows(self, points: Array) -> Array:
        return self.photo.shows(transform(self.to_photo, points).reshape(points.shape))

    def share_shown(self, outline: Array) -> float:
        return self.photo.share_shown(transform(self.to_photo, outline))

    def in_photo(self, found: Detection) -> Detection:
        return replace(found, pose=self.to_photo @ found.pose, rivals=tuple(map(self.in_photo, found.rivals)))

    def of(self, found: Detection) -> Detection:
        """From the photo's pixels to this view's."""
        return replace(found, pose=self.to_view @ found.pose)

    def window_of(self, window: Window) -> Window:
        """Around that window of the photo, as far as this view goes."""
        left, top, right, bottom = window
        corners = transform(self.to_view, [(x, y) for x in (left, right) for y in (top, bottom)]).clip(0, self.size)
        return *corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()

    def levelled(self, pieces: Sequence[Detection]) -> "TopView":
        """The view in which those pieces have their own shape and one size: this one, if they nearly do."""
        squares = [transform(self.to_photo @ piece.pose, UNIT_CORNERS) for piece in pieces]
        plane = plane_of(squares, self.photo.size, 1)
        return self if is_level(plane @ self.to_photo, self.size) else TopView(self.photo, plane)

    def taken_from(self, other: "TopView", piece: Detection) -> Detection:
        """A small piece, whose pose stays affine."""
        pose = linearised(self.to_view @ other.to_photo @ piece.pose)
        return replace(piece, pose=pose, rivals=tuple(self.taken_from(other, rival) for rival in piece.rivals))


def is_level(homography: Array, photo: Size) -> bool:
    """Whether it leaves everything in a photo of that size about as it is, but for a turn and a shift."""
    poses = [homography @ shifting(*at) for at in (UNIT_CORNERS * 0.7 + 0.5) * photo]
    sides = np.log([side_of(pose) for pose in poses])
    return bool(max(np.ptp(sides) / 2, *(math.log(anisotropy_of(pose)) for pose in poses)) < FORGIVEN_STRAIN)


def _spread_over(size: Size) -> Array:
    x, y = np.meshgrid(np.linspace(0, size[0], 25), np.linspace(0, size[1], 25))
    return np.array([x.ravel(), y.ravel(), np.ones(x.size)])


def rectangle_strains(quads: Array, usual: Array | None = None, length: float | None = None) -> Array:
    """(n, 4, 2) → (n, 5): by how much each side's length is off, as a logarithm, and the corners are from square."""
    steps = np.roll(quads, -1, axis=1) - quads
    lengths = np.log(np.linalg.norm(steps, axis=2) + 1e-6)
    wide = (lengths[:, 0] + lengths[:, 2] > lengths[:, 1] + lengths[:, 3])[:, None]
    lengths = np.where(wide, np.roll(lengths, 1, axis=1), lengths).reshape(-1, 2, 2)
    if usual is None:
        usual = (
            lengths.mean(axis=(0, 1)) if length is None else lengths.mean() + np.array([-0.5, 0.5]) * math.log(length)
        )
    along, down = steps[:, 0] - steps[:, 2], steps[:, 1] - steps[:, 3]
    skew = (along * down).sum(axis=1) / (np.linalg.norm(along, axis=1) * np.linalg.norm(down, axis=1) + 1e-6)
    return np.column_stack([(lengths - usual).reshape(-1, 4), skew])


def plane_of(quads: Sequence[Array], photo: Size, length: float | None = None) -> Array:
    """Fits a pinhole camera's slant and focal length by Gauss–Newton, so that the figures are one rectangle.

    `length` is its longer side over its shorter, where that is known. Gives the homography to a view from above.
    """
    points = np.concatenate(quads)

    def homography(numbers: Array) -> Array:
        focal = FOCAL_LENGTH * max(photo) * math.exp(numbers[2])
        camera = pose_at((photo[0] / 2, photo[1] / 2), focal)
        return np.asarray(camera @ cv2.Rodrigues(np.array([*numbers[:2], 0]))[0] @ inverse(camera))

    def strains(numbers: Array) -> Array:
        return (
            rectangle_strains(transform(homography(numbers), points).reshape(-1, 4, 2), length=length).ravel()
            / USUAL_STRAIN
        )

    numbers, prior, nudge = np.zeros(3), np.diag(np.array([SLANT_SPREAD, SLANT_SPREAD, FOCAL_SPREAD]) ** -2), 1e-4
    for slack in (8, 8, 6, 4, 3, 2, 2, 2):
        now = strains(numbers)
        jacobian = np.array([strains(numbers + step) - now for step in np.eye(3) * nudge]) / nudge
        weighted = jacobian / (1 + np.square(now / slack))
        numbers -= np.linalg.solve(weighted @ jacobian.T + prior, weighted @ now + prior @ numbers).clip(-0.15, 0.15)
    level = homography(numbers)
    return np.asarray(pose_at((0, 0), 1 / side_of(level @ shifting(*points.mean(axis=0)))) @ level)
