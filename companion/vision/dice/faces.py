"""What is known of a die, and how one of its faces is cut from a photo.

A shape is the 2×2 part of a pose: a face's size, turn and slant, without its place.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.aligning import side_of

# About what the overhead camera sees of a face, and enough to tell a small 2 from a 3.
FACE_PIXELS = 36


@dataclass(frozen=True)
class Face:
    name: str
    picture: Array  # FACE_PIXELS square, the mean of its rolls
    symmetry: int


@dataclass(frozen=True)
class Rings:
    """How the rings around each face's middle look, in any turn and light: a mean, and a matrix that whitens."""

    means: Array
    whiteners: Array


@dataclass(frozen=True)
class Die:
    faces: tuple[Face, ...]
    rings: Rings
    size: float  # a face's width in the lesson's photos, in pixels
    slant: Array  # 2×2 with determinant 1: how the lesson's camera squeezes whatever lies flat
    corner_slack: float  # in tones: how far the corners of a face may be from the taught ones
    most_squeeze: float  # a face that is drawn this much longer than wide, beyond the slant, leans
    photo_shape: tuple[int, int]
    table: Image  # the lesson's table without the die, small


def rotation(degrees: float) -> Array:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


def pose_of(shape: Array, centre: Array | tuple[float, float]) -> Array:
    return np.column_stack([shape, centre]).astype(np.float64)


def grid(pixels: int) -> tuple[Array, Array]:
    """The x and y of each pixel of a face that is so wide."""
    line = ((np.arange(pixels) + 0.5) / pixels - 0.5).astype(np.float32)
    x, y = np.meshgrid(line, line)
    return x, y


def face_to_pixels(pixels: int) -> Array:
    """The pose of a face that fills a picture of that width."""
    return pose_of(np.eye(2) * pixels, ((pixels - 1) / 2, (pixels - 1) / 2))


def cut(image: Array, pose: Array, pixels: int = FACE_PIXELS) -> Array:
    """The face at that pose, upright."""
    step = pose[:, :2] / pixels
    warp = pose_of(step, pose[:, 2] - step.sum(axis=1) * (pixels - 1) / 2)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    face: Array = cv2.warpAffine(image, warp, (pixels, pixels), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return face


def surroundings(photo: Image, pose: Array, faces_wide: float, pixels: int = FACE_PIXELS) -> tuple[Array, Array]:
    """A square of floats around a pose, in which a face is `pixels` wide, and the way from its pixels to the photo."""
    side, wanted = max(2, round(side_of(pose) * faces_wide)), round(pixels * faces_wide)
    left, top = (round(float(at) - side / 2) for at in pose[:, 2])
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    square = cv2.warpAffine(
        photo, pose_of(np.eye(2), (left, top)), (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    square = cv2.resize(square, (wanted, wanted), interpolation=cv2.INTER_AREA if side > wanted else cv2.INTER_CUBIC)
    step = side / wanted
    return square.astype(np.float32), pose_of(np.eye(2) * step, (left + (step - 1) / 2, top + (step - 1) / 2))


def inverse(pose: Array) -> Array:
    back: Array = cv2.invertAffineTransform(pose)
    return back


# Keeps the noise of the darkest pixels from counting as contrast.
BLACK_LEVELS = 20
_LOGARITHM = np.log(np.arange(256, dtype=np.float32) + BLACK_LEVELS)
_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [0, -0.6, 0.6], [-0.6, 0.3, 0.3]], np.float32)


def tones(image: Array) -> Array:
    """Lightness, redness and yellowness, as logarithms: another lamp only adds a constant to each."""
    logarithm = cv2.LUT(image, _LOGARITHM) if image.dtype == np.uint8 else np.log(np.maximum(image, 0) + BLACK_LEVELS)
    toned: Array = cv2.transform(logarithm, _OPPONENTS)
    return toned
