"""Lays a taught face exactly over its likeness in a photo.

A pose is a 2×3 matrix from a face to the photo's pixels. The face's middle is 0, 0 and its shorter side is 1 long.
"""

import copy
import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from calibration.images import Array, Image, Point
from companion.vision.comparing import agreement, cover, likeness, texture

Pose = Array

# Pixels along a face's shorter side: to catch it from a rough pose, to tell what it is, and to see its small print.
ROUGH, PLAIN, FINE = 16, 32, 72
# A crop's rim is as much table, shadow or neighbour as piece.
RIM_SIDES = 0.03


def pose_at(centre: Point, side: float, degrees: float = 0) -> Pose:
    """Turned clockwise."""
    cos, sin = side * math.cos(math.radians(degrees)), side * math.sin(math.radians(degrees))
    return np.array([[cos, -sin, centre[0]], [sin, cos, centre[1]]])


def centre_of(pose: Pose) -> Point:
    return float(pose[0, 2]), float(pose[1, 2])


def side_of(pose: Pose) -> float:
    (a, b, _), (c, d, _) = pose.tolist()
    return math.sqrt(abs(a * d - b * c))


def degrees_of(pose: Pose) -> float:
    return math.degrees(math.atan2(pose[1, 0] - pose[0, 1], pose[0, 0] + pose[1, 1])) % 360


def slant_of(pose: Pose) -> float:
    """How much longer the pose draws one direction than another: 1 from straight above."""
    even = math.hypot(pose[0, 0] + pose[1, 1], pose[1, 0] - pose[0, 1])
    odd = math.hypot(pose[0, 0] - pose[1, 1], pose[1, 0] + pose[0, 1])
    return (even + odd) / (even - odd) if even > odd else math.inf


def within(outer: Pose, inner: Pose) -> Pose:
    """The pose in the photo of something that lies at `inner` on a face at `outer`."""
    (a, b, x), (c, d, y) = outer.tolist()  # plain numbers are several times quicker than arrays this small
    (e, f, u), (g, h, v) = inner.tolist()
    return np.array(
        [[a * e + b * g, a * f + b * h, a * u + b * v + x], [c * e + d * g, c * f + d * h, c * u + d * v + y]]
    )


def turned(pose: Pose, degrees: float) -> Pose:
    return within(pose, pose_at((0, 0), 1, degrees))


def in_photo(pose: Pose, points: object) -> Array:
    placed: Array = np.asarray(points) @ pose[:, :2].T + pose[:, 2]
    return placed


def on_face(pose: Pose, points: object) -> Array:
    return in_photo(cv2.invertAffineTransform(pose), points)


class Pyramid:
    """A photo and its halvings, made as they are needed."""

    def __init__(self, photo: Image) -> None:
        self.photo = photo
        self._levels = [photo]

    def sample(self, to_photo: Array, size: tuple[int, int]) -> Image:
        """A picture of that width and height, given the matrix from its pixels to the photo's."""
        # From the smallest halving that is still sharper than the picture: quick, and without aliasing.
        level = max(0, math.floor(math.log2(max(side_of(to_photo), 1))))
        while len(self._levels) <= level:
            self._levels.append(cv2.pyrDown(self._levels[-1]))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        picture: Image = cv2.warpAffine(
            self._levels[level], to_photo / 2**level, size, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return picture


class Grid:
    """A face at one sharpness, ready to be aligned and compared."""

    def __init__(self, face: "Face", pixels: int) -> None:
        inner = face.extent - 2 * RIM_SIDES
        self.pixels = pixels
        self.size = width, height = round(inner[0] * pixels), round(inner[1] * pixels)
        self.to_face = pose_at(((1 - width) / 2 / pixels, (1 - height) / 2 / pixels), 1 / pixels)
        self.mask: Array | None = None
        if face.mask is not None:
            self.mask = Pyramid(face.mask).sample(within(face.pose, self.to_face), self.size) / np.float32(255)
        self.taught = self.picture(face.pyramid, face.pose)
        self.texture = texture(self.taught, pixels, self.mask)

    def picture(self, photo: Pyramid, pose: Pose) -> Image:
        return photo.sample(within(pose, self.to_face), self.size)

    def seen(self, photo: Pyramid, pose: Pose) -> Array:
        """The texture of what lies at that pose."""
        return texture(self.picture(photo, pose), self.pixels, self.mask)

    def without(self, covered: Array) -> "Grid":
        """The same, blind to those of its pixels."""
        blind = copy.copy(self)
        blind.mask = 1 - covered if self.mask is None else self.mask * (1 - covered)
        blind.texture = texture(self.taught, self.pixels, blind.mask)
        vars(blind).pop("slopes", None)
        return blind

    @cached_property
    def slopes(self) -> Array:
        """How each value of the texture changes with each of a pose's six numbers."""
        dx, dy = (cv2.Sobel(self.texture, -1, *way, ksize=1, scale=self.pixels / 2) for way in ((1, 0), (0, 1)))
        x = (np.arange(self.size[0]) / self.pixels + self.to_face[0, 2])[None, :, None]
        y = (np.arange(self.size[1]) / self.pixels + self.to_face[1, 2])[:, None, None]
        return np.array([dx * x, dx * y, dx, dy * x, dy * y, dy], np.float32).reshape(6, -1)


class Face:
    """One side of a piece: an upright picture, and where it is no rectangle, a mask that is 255 on the piece."""

    def __init__(self, name: str, picture: Image, mask: Image | None = None) -> None:
        self.name, self.picture, self.mask = name, picture, mask
        height, width = picture.shape[:2]
        self.extent: Array = np.array([width, height]) / min(width, height)
        self.pose = pose_at(((width - 1) / 2, (height - 1) / 2), min(width, height))
        self.pyramid = Pyramid(picture)
        self._grids: dict[int, Grid] = {}

    def grid(self, pixels: int) -> Grid:
        if pixels not in self._grids:
            self._grids[pixels] = Grid(self, pixels)
        return self._grids[pixels]

    def corners(self, pose: Pose) -> Array:
        return in_photo(pose, np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * self.extent / 2)


@dataclass(frozen=True, eq=False)
class Fit:
    face: Face
    pose: Pose
    likeness: float  # 1 for the very picture, about 0 for anything else
    covered: Array | None = None  # on the face's plain grid, 1 where the likeness was not judged

    @cached_property
    def hidden(self) -> float:
        """The share of the face that is covered."""
        return 0 if self.covered is None else float(self.covered.mean())

    @property
    def score(self) -> float:
        """Any face fits if enough of it is called covered, so cover has a price."""
        return self.likeness * (1 - self.hidden)

    @property
    def centre(self) -> Point:
        return centre_of(self.pose)

    @property
    def corners(self) -> Array:
        return self.face.corners(self.pose)

    def overlap(self, other: "Fit") -> float:
        """The share of the smaller of the two that the other lies on."""
        reach = sum(side_of(fit.pose) * math.hypot(*fit.face.extent) / 2 for fit in (self, other))
        if math.dist(self.centre, other.centre) > reach:
            return 0
        outlines = [fit.corners.astype(np.float32) for fit in (self, other)]
        return float(cv2.intersectConvexConvex(*outlines)[0] / max(1, min(map(cv2.contourArea, outlines))))


# A bare stripe says nothing of its length, so the shape is held back by this share of the face's own pull.
STIFFNESS = 0.03
# A smaller step than this changes no comparison.
SETTLED_PIXELS = 0.12
# Chance alone gives this much, and there is nothing to pull towards.
HOPELESS_LIKENESS = 0.12
_SHAPE = np.diag([1.0, 1, 0, 1, 1, 0])
_DAMPING = _SHAPE + 0.1 * np.eye(6)
_STILL = pose_at((0, 0), 1)


def align(photo: Pyramid, face: Face, pose: Pose, pixels: int = PLAIN, steps: int = 6) -> Fit:
    """Improves a pose that is right to within two of those pixels. What covers the face has no say.

    This is inverse compositional Lucas–Kanade, weighted anew at each step.
    """
    return Fit(face, *_settle(photo, face.grid(pixels), pose, steps))


def uncover(photo: Pyramid, fit: Fit) -> Fit:
    """The fit, aligned and judged again without whatever lies on the piece."""
    grid = fit.face.grid(PLAIN)
    # What lay on it may have pulled the fit askew, and then the cover was drawn wrongly too.
    for _ in range(3):
        before, seen = fit.pose, grid.picture(photo, fit.pose)
        covered = cover(grid.taught, seen, agreement(grid.texture, texture(seen, PLAIN, grid.mask), PLAIN), PLAIN)
        if not covered.any():
            break
        fit = Fit(fit.face, *_settle(photo, grid.without(covered), before, 3), covered)
        if np.abs(fit.pose - before).max() < side_of(before) / PLAIN or fit.likeness < 0.5:
            break
    return fit


def _settle(photo: Pyramid, grid: Grid, pose: Pose, steps: int) -> tuple[Pose, float]:
    pixels, strain = grid.pixels, np.zeros(6)
    for step in range(steps + 1):
        seen = grid.seen(photo, pose)
        alike = likeness(grid.texture, seen)
        if step == steps or alike < HOPELESS_LIKENESS:
            break
        weighted = grid.slopes * np.repeat(agreement(grid.texture, seen, pixels).ravel(), 3)
        pull = (weighted @ grid.slopes.T).astype(np.float64)
        hold = STIFFNESS * (pull[0, 0] + pull[4, 4]) / 2 + 1e-3
        # Only the likeness's share of what is seen moves with the pose, so a poor match needs longer steps.
        error = weighted @ (seen - grid.texture).ravel() / max(alike, 0.6)
        change = cv2.solve(pull + hold * _DAMPING, error - hold * (_SHAPE @ strain))[1].ravel()
        longest = np.abs(change).max() * pixels
        change *= min(1, 2 / max(longest, 1e-9))
        strain += change
        pose = within(pose, cv2.invertAffineTransform(_STILL + change.reshape(2, 3)))
        if longest < SETTLED_PIXELS:
            break
    return pose, alike
