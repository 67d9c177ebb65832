"""Where a frame differs from the one before, since a die that has been rolled can only lie there."""

import math

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.dice.search import Box

SHRINK = 8  # leaves the smallest face four pixels
CHANGE_LEVELS = 12  # above the noise of a dim room
MOST_CHANGES, MOST_CHANGED_SHARE = 30, 0.7  # with more, one search of the whole frame is quicker
LONGEST_REACH_PIXELS = 80  # a larger face changes the frame all over by itself


class Changes:
    def __init__(self) -> None:
        self._watched: Array | None = None

    def since_last(self, frame: Image, face_width: float) -> list[Box] | None:
        """None for the first frame, and where nearly everything changed."""
        size = (max(1, frame.shape[1] // SHRINK), max(1, frame.shape[0] // SHRINK))
        twice = cv2.resize(frame, (size[0] * 2, size[1] * 2))
        before, self._watched = self._watched, cv2.resize(twice, size, interpolation=cv2.INTER_AREA)
        if before is None or before.shape != self._watched.shape:
            return None
        lamp = (np.array(cv2.mean(self._watched)[:3]) + 1) / (np.array(cv2.mean(before)[:3]) + 1)
        blue, green, red = cv2.split(cv2.absdiff(self._watched, cv2.transform(before, np.diag(lamp))))
        changed = (cv2.max(cv2.max(blue, green), red) > CHANGE_LEVELS).astype(np.uint8)
        reach = 2 * math.ceil(0.7 * min(face_width, LONGEST_REACH_PIXELS) / SHRINK) + 1
        boxes = cv2.connectedComponentsWithStats(cv2.dilate(changed, np.ones((reach, reach), np.uint8)))[2][1:, :4]
        if len(boxes) > MOST_CHANGES or (boxes[:, 2] * boxes[:, 3]).sum() > changed.size * MOST_CHANGED_SHARE:
            return None
        return [(x, y, x + wide, y + high) for x, y, wide, high in (boxes * SHRINK).tolist()]
