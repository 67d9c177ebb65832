"""Frame differencing: where not even the light has changed, the change detector need not be asked."""

import math

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.geometry import Pyramid
from companion.vision.core.photometry import BLACK_LEVELS, channel_sum
from companion.vision.motion.change import EDGE_STEP

MOST_PIXELS = 600  # of the frame's longer side: a die's outline still shows, and so does a house number
NOISE_LEVELS = 2  # what is left of a sensor's noise at that size. More only costs time.


class Thumbnail:
    """A frame, `shrink` times smaller."""

    def __init__(self, frame: Pyramid) -> None:
        halvings = max(0, math.ceil(math.log2(max(frame.size) / MOST_PIXELS)))
        self.picture: Image = frame.halved(halvings).copy()
        self.shrink: int = 2**halvings

    def differences(self, before: "Thumbnail") -> "Differences":
        if before.picture.shape != self.picture.shape:
            return Differences(np.ones(self.picture.shape[:2], np.uint8), self.shrink)
        margin = cv2.convertScaleAbs(before.picture, None, EDGE_STEP, EDGE_STEP * BLACK_LEVELS + NOISE_LEVELS)
        return Differences(channel_sum(cv2.subtract(cv2.absdiff(self.picture, before.picture), margin)), self.shrink)


class Differences:
    def __init__(self, levels: Array, shrink: int) -> None:
        self._levels, self._shrink = levels, shrink

    def touch(self, outline: Array) -> bool:
        """Whether there are any in the box around those points of the frame."""
        x, y, width, height = cv2.boundingRect((outline / self._shrink).clip(0).astype(np.float32))
        return bool(self._levels[y : y + height, x : x + width].any())

    def boxes(self, reach: float) -> list[tuple[int, int, int, int]]:
        """Left, top, width and height in the thumbnail, with `reach` of the frame's pixels to spare."""
        if not cv2.countNonZero(self._levels):
            return []
        around = cv2.dilate(self._levels, np.ones((2 * math.ceil(reach / self._shrink) + 1,) * 2, np.uint8))
        patches = cv2.findContours(around, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        return [cv2.boundingRect(patch) for patch in patches]
