"""What a wide lens does to straight lines, and how to undo it."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from calibration.images import Array, Image

# Rounding a side when a photo is scaled changes its shape by less than this.
SHAPE_SLACK = 0.005


@dataclass(frozen=True)
class Lens:
    """OpenCV's pinhole model, in the pixels of a `width` by `height` photo."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...]

    def took(self, image: Image) -> bool:
        """Whether the image has this camera's size. A phone's photos must not be straightened with its lens."""
        return bool(abs(image.shape[1] / self.width - 1) + abs(image.shape[0] / self.height - 1) < SHAPE_SLACK)

    def matrix(self) -> Array:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    def straighten(self, image: Image) -> Image:
        straight: Image = cv2.remap(image, *_maps(self), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return straight

    def straighten_points(self, points: Array) -> Array:
        moved: Array = cv2.undistortPoints(
            points.reshape(-1, 1, 2), self.matrix(), np.array(self.distortion), P=self.matrix()
        )
        return moved.reshape(-1, 2)

    def bend_points(self, points: Array) -> Array:
        rays = np.column_stack([points, np.ones(len(points))]) @ np.linalg.inv(self.matrix()).T
        moved: Array = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), self.matrix(), np.array(self.distortion))[0]
        return moved.reshape(-1, 2)


@lru_cache(maxsize=1)
def _maps(lens: Lens) -> tuple[Array, Array]:
    whole, fraction = cv2.initUndistortRectifyMap(
        lens.matrix(), np.array(lens.distortion), None, lens.matrix(), (lens.width, lens.height), cv2.CV_16SC2
    )
    return whole, fraction
