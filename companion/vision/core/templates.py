"""What was taught of one side of a piece, and the one result that every part of the core gives."""

import copy
import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from calibration.images import Array, Image, Point
from companion.vision.core.geometry import (
    UNIT_CORNERS,
    Pose,
    Pyramid,
    centre_of,
    centred,
    degrees_of,
    inverse,
    overlap,
    side_of,
    transform,
)
from companion.vision.core.photometry import texture

# Pixels along a template's shorter side: to catch it from a rough pose, to tell what it is, and to see its small print.
COARSE, MEDIUM, FINE = 16, 32, 72
# A crop's rim is as much table, shadow or neighbour as piece.
RIM_SIDES = 0.03
# A detection is believed from this confidence on. See `confidence.Separation` for what it means.
SURE = 0.8


@dataclass(frozen=True, eq=False)
class Template:
    """An upright picture. Several may share a label, as the rolls of one face of a die do."""

    label: str
    picture: Image
    mask: Image | None = None  # (h, w) bytes, 255 on the piece; None for a rectangle

    @cached_property
    def extent(self) -> Array:
        """Its width and height, of which the smaller is 1."""
        return np.asarray(np.array(self.pyramid.size) / min(self.pyramid.size))

    @cached_property
    def pose(self) -> Pose:
        """Where it lies in its own picture."""
        return inverse(centred(self.pyramid.size, min(self.pyramid.size)))

    @cached_property
    def pyramid(self) -> Pyramid:
        return Pyramid(self.picture)

    @cached_property
    def _grids(self) -> dict[int, "Grid"]:
        return {}

    @staticmethod
    def texture(picture: Image, side: float, mask: Array | None) -> Array:
        """What is compared of a picture of it."""
        return texture(picture, side, mask)

    def grid(self, pixels: int) -> "Grid":
        if pixels not in self._grids:
            self._grids[pixels] = Grid(self, pixels)
        return self._grids[pixels]

    def corners(self, pose: Pose) -> Array:
        return transform(pose, UNIT_CORNERS * self.extent)


class Grid:
    """A template at one resolution, ready to be aligned and compared."""

    def __init__(self, template: Template, pixels: int) -> None:
        inner = template.extent - 2 * RIM_SIDES
        self.pixels, self.size = pixels, (round(inner[0] * pixels), round(inner[1] * pixels))
        self.to_template = centred(self.size, pixels)
        self.mask: Array | None = None  # (h, w) floats, 1 on the piece
        if template.mask is not None:
            self.mask = self.picture(Pyramid(template.mask), template.pose) / np.float32(255)
        self.taught = self.picture(template.pyramid, template.pose)
        self._texture = template.texture
        self.texture = self.texture_of(self.taught)

    def texture_of(self, picture: Image) -> Array:
        return self._texture(picture, self.pixels, self.mask)

    def picture(self, photo: Pyramid, pose: Pose) -> Image:
        """What lies at that pose, upright."""
        return photo.sample(pose @ self.to_template, self.size)

    def seen(self, photo: Pyramid, pose: Pose) -> Array:
        return self.texture_of(self.picture(photo, pose))

    def masked(self, occluded: Array) -> "Grid":
        """The same, blind to those of its pixels."""
        blind = copy.copy(self)
        blind.mask = 1 - occluded if self.mask is None else self.mask * (1 - occluded)
        blind.texture = blind.texture_of(self.taught)
        vars(blind).pop("jacobian", None)
        return blind

    @cached_property
    def jacobian(self) -> Array:
        dx, dy = (cv2.Sobel(self.texture, -1, *way, ksize=1, scale=self.pixels / 2) for way in ((1, 0), (0, 1)))
        x = (np.arange(self.size[0]) / self.pixels + self.to_template[0, 2]).astype(np.float32)[None, :, None]
        y = (np.arange(self.size[1]) / self.pixels + self.to_template[1, 2]).astype(np.float32)[:, None, None]
        return warp_jacobian(dx, dy, x, y)


def warp_jacobian(dx: Array, dy: Array, x: Array, y: Array) -> Array:
    """(8, values): how values with those gradients, at those places, change with each of a homography's numbers."""
    outwards = -(dx * x + dy * y)
    return np.array([dx * x, dx * y, dx, dy * x, dy * y, dy, outwards * x, outwards * y], np.float32).reshape(8, -1)


@dataclass(frozen=True, eq=False)
class Detection:
    """A taught thing, where it lies in a photo."""

    template: Template
    pose: Pose
    correlation: float = 0  # of what is not occluded: 1 for the very picture, about 0 for anything else
    occluded: Array | None = None  # on the template's MEDIUM grid, 1 where something lies on it
    confidence: float = 0  # that it is this and nothing else; 0 until it has been classified
    rivals: tuple["Detection", ...] = ()  # other labels, or other turns of this one, that the photo leaves open

    @property
    def label(self) -> str:
        return self.template.label

    @property
    def sure(self) -> bool:
        return self.confidence >= SURE

    @cached_property
    def visible(self) -> float:
        """The share of it that nothing covers."""
        return 1 if self.occluded is None else 1 - float(self.occluded.mean())

    @property
    def score(self) -> float:
        """Any template fits if enough of it is called occluded, so occlusion has a price."""
        return self.correlation * self.visible

    @cached_property
    def centre(self) -> Point:
        return centre_of(self.pose)

    @cached_property
    def side(self) -> float:
        return side_of(self.pose)

    @property
    def degrees(self) -> float:
        return degrees_of(self.pose)

    @cached_property
    def from_picture(self) -> Array:
        """The homography from the pixels of its template's picture to the photo's."""
        return np.asarray(self.pose @ inverse(self.template.pose))

    @cached_property
    def corners(self) -> Array:
        return self.template.corners(self.pose)

    @cached_property
    def _reach(self) -> float:
        return self.side * math.hypot(*self.template.extent) / 2

    def overlap(self, other: "Detection") -> float:
        """The share of the smaller of the two that the other lies on."""
        apart = math.dist(self.centre, other.centre) > self._reach + other._reach
        return 0 if apart else overlap(self.corners, other.corners)

    def is_turned_like(self, pose: Pose) -> bool:
        return abs(math.remainder(degrees_of(pose) - self.degrees, 360)) < 45
