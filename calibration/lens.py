"""What a wide lens does to straight lines, and how to undo it."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from calibration.images import Array, Image

# Straightening pushes the rim outwards, so the picture is shrunk to keep it. A fit that asks for more is guessing.
LEAST_ZOOM = 0.7


@dataclass(frozen=True)
class Lens:
    """OpenCV's pinhole model, in the pixels of a `width` by `height` image."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...]
    longest_in_file: int = 0  # the long side of its photos before they were shrunk to that size

    def took(self, image: Image, longest_in_file: int | None = None) -> bool:
        """Whether the image has this camera's size. A phone's photos must not be straightened with its lens."""
        own_sizes = (None, self.longest_in_file, max(self.width, self.height))
        return image.shape[:2] == (self.height, self.width) and longest_in_file in own_sizes

    def straighten(self, image: Image) -> Image:
        straight: Image = cv2.remap(image, *_maps(self), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return straight

    def straighten_points(self, points: Array) -> Array:
        bent, distortion, straight = _matrices(self)
        stop = (cv2.TERM_CRITERIA_COUNT, 30, 0)
        moved: Array = cv2.undistortPointsIter(points.reshape(-1, 1, 2), bent, distortion, None, straight, stop)
        return moved.reshape(-1, 2)

    def bend_points(self, points: Array) -> Array:
        bent, distortion, straight = _matrices(self)
        rays = np.column_stack([points, np.ones(len(points))]) @ np.linalg.inv(straight).T
        moved: Array = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), bent, distortion)[0]
        return moved.reshape(-1, 2)


@lru_cache(maxsize=1)
def _matrices(lens: Lens) -> tuple[Array, Array, Array]:
    bent, distortion = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]]), np.array(lens.distortion)
    widest = cv2.getOptimalNewCameraMatrix(bent, distortion, (lens.width, lens.height), 0)[0]
    zoom = np.clip(np.nan_to_num(min(widest[0, 0] / lens.fx, widest[1, 1] / lens.fy), nan=1), LEAST_ZOOM, 1)
    return bent, distortion, bent @ np.diag([zoom, zoom, 1])


@lru_cache(maxsize=1)
def _maps(lens: Lens) -> tuple[Array, Array]:
    bent, distortion, straight = _matrices(lens)
    size = lens.width, lens.height
    whole, fraction = cv2.initUndistortRectifyMap(bent, distortion, None, straight, size, cv2.CV_16SC2)
    return whole, fraction
