"""A board seen from straight above, made from a photo of it empty and the taps on its places."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.geometry import (
    UNIT_CORNERS,
    Pose,
    Pyramid,
    Size,
    centred,
    filled,
    inverse,
    pose_at,
    shifting,
    transform,
)
from companion.vision.core.plane import plane_of
from companion.vision.core.templates import COARSE, MEDIUM, Template
from companion.vision.register.aligner import align

PITCH_PIXELS = 32  # from a place to the next, until the size of the pieces is known
SPAN_PIXELS = 240, 900  # the least and the most that the places span
# Around the places, as shares of their span. The first is nearly always board. The second may be table.
INNER_MARGIN, OUTER_MARGIN = 0.08, 0.16
BRIGHT_LEVELS = 200  # the board's light parts, so that a number of levels means the same in every lesson
LIKE_CORRELATION = 0.6  # of two places that are printed alike but for their numbers
MOST_COMPARED, LEAST_ALIKE = 40, 5  # places, when the camera's tilt is fitted


@dataclass(frozen=True, eq=False)
class Plan:
    empty: Image
    pose: Pose  # of the board in the photo that the plan was made from
    taps: Array  # (n, 2): the places in that photo
    shown: Array  # true where that photo shows it
    exposure: float | None = None  # the gain on that photo, if its pieces come from others and so have to keep theirs
    frame: Array | None = None  # if its pieces fill a frame: true on that, the only print that stays in view

    @property
    def size(self) -> Size:
        return self.empty.shape[1], self.empty.shape[0]

    def to_photo(self, pose: Pose) -> Array:
        """The homography from the plan's pixels to those of a photo in which the board has that pose."""
        return np.asarray(pose @ centred(self.size, min(self.size)))

    @cached_property
    def places(self) -> Array:
        return transform(inverse(self.to_photo(self.pose)), self.taps)

    @cached_property
    def pitches(self) -> Array:
        return pitches_of(self.places)

    @cached_property
    def steady(self) -> Array:
        """True on the print by which a view is lit and laid."""
        return self.within(INNER_MARGIN) if self.frame is None else self.frame

    @cached_property
    def levels(self) -> Array:
        """The print in floats, as all views of it are lit."""
        gain = self.exposure or BRIGHT_LEVELS / max(float(np.percentile(self.empty[self.steady].max(axis=1), 90)), 1)
        return self.empty * np.float32(gain)

    def within(self, margin: float) -> Array:
        """True among the places, and for that share of their span around them."""
        hull = filled(cv2.convexHull(self.places.astype(np.float32))[:, 0], self.size)
        reach = max(margin * span_of(self.places), 0.6 * float(np.median(self.pitches)))
        return np.asarray(self.shown & (cv2.distanceTransform(1 - hull, cv2.DIST_L2, 5) < reach))

    def resized(self, photo: Pyramid, factor: float) -> "Plan":
        return _plan(photo, self.pose, self.taps, (round(self.size[0] * factor), round(self.size[1] * factor)))


def pitches_of(places: Array) -> Array:
    """(n, 2) → (n,): how far each is from its nearest neighbour."""
    return np.asarray(np.sort(np.linalg.norm(places[:, None] - places, axis=2), axis=1)[:, 1])


def size_within(places: Array) -> float:
    """The root of the area of their convex hull."""
    return math.sqrt(cv2.contourArea(cv2.convexHull(places.astype(np.float32))))


def span_of(places: Array) -> float:
    """The same, where a single row counts as a strip."""
    return max(size_within(places), float(max(cv2.minAreaRect(places.astype(np.float32))[1])) / 3)


def draw_plan(photo: Pyramid, taps: Array) -> Plan:
    rectify = _rectifying(photo, taps)
    flat = transform(rectify, taps).astype(np.float32)
    span = float(np.clip(PITCH_PIXELS * span_of(flat) / np.median(pitches_of(flat)), *SPAN_PIXELS))
    to_plan = pose_at((0, 0), span / span_of(flat), -((cv2.minAreaRect(flat)[2] + 45) % 90 - 45)) @ rectify
    places = transform(to_plan, taps)
    margin = max(OUTER_MARGIN * span, 0.8 * float(np.median(pitches_of(places))))
    width, height = np.rint(np.ptp(places, axis=0) + 2 * margin).astype(int).tolist()
    to_photo = inverse(shifting(*(margin - places.min(axis=0))) @ to_plan)
    return _plan(photo, to_photo @ inverse(centred((width, height), min(width, height))), taps, (width, height))


def _plan(photo: Pyramid, pose: Pose, taps: Array, size: Size) -> Plan:
    to_photo = pose @ centred(size, min(size))
    return Plan(photo.supersample(to_photo, size), pose, taps, shown_in(photo, to_photo, size))


def shown_in(photo: Pyramid, to_photo: Array, size: Size) -> Array:
    """(h, w): true where a view of that size lies within the photo."""
    to_cells = pose_at((0, 0), 1 / 8) @ to_photo
    cells = np.ones((math.ceil(photo.size[1] / 8), math.ceil(photo.size[0] / 8)), np.uint8)
    return np.asarray(cv2.warpPerspective(cells, to_cells, size, flags=cv2.WARP_INVERSE_MAP) > 0)


def _rectifying(photo: Pyramid, taps: Array) -> Array:
    """Places that are printed alike have one size and shape, which tells how the camera was tilted."""
    side = 0.8 * float(np.median(pitches_of(taps)))
    size, disc = (MEDIUM, MEDIUM), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (MEDIUM, MEDIUM)) * np.uint8(255)
    poses = [pose_at(at, side) for at in np.random.default_rng(0).permutation(taps)[:MOST_COMPARED]]
    pictures = np.array([photo.sample(pose @ centred(size, MEDIUM), size) for pose in poses])
    looks = np.array([Template("", picture, disc).grid(COARSE).texture.ravel() for picture in pictures])
    looks /= np.linalg.norm(looks, axis=1, keepdims=True) + 1e-6
    usual = pictures[np.square((looks @ looks.T).clip(0)).sum(axis=1).argmax()]
    for pixels in (COARSE, MEDIUM, MEDIUM):
        found = [align(photo, Template("", usual, disc), pose, pixels, 8) for pose in poses]
        poses, alike = [one.pose for one in found], [one.pose for one in found if one.correlation > LIKE_CORRELATION]
        if len(alike) < LEAST_ALIKE:
            return np.eye(3)
        usual = np.median([photo.sample(pose @ centred(size, MEDIUM), size) for pose in alike], axis=0).astype(np.uint8)
    return np.asarray(_levelling(alike, photo.size))


def _levelling(poses: list[Pose], size: Size) -> Array:
    """The template has the slant of the place it was cut from. So its squares are drawn anew after each fit."""
    level = np.eye(3)
    for _ in range(4):
        shapes = [inverse(shifting(*transform(level @ pose, (0, 0))[0])) @ level @ pose for pose in poses]
        usual = np.eye(3)
        usual[:2, :2] = np.median([shape[:2, :2] / shape[2, 2] for shape in shapes], axis=0)
        square = inverse(usual) * [[math.sqrt(abs(np.linalg.det(usual)))] * 2 + [1]]
        level = plane_of([transform(pose @ square, UNIT_CORNERS) for pose in poses], size)
    return level
