"""The one change detector: what differs between two views of a place, whatever the light.

Light multiplies a picture, and does so smoothly. So two views are compared by the edges of their ratio: a lamp, a soft
shadow or a jump of exposure leaves none, and a thing does.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.geometry import Pose, Pyramid, Size, Window, centred
from companion.vision.core.photometry import box_mean, log_opponent, quantile

EDGE_STEP = 0.045  # in logarithms a pixel: several times a webcam's noise, and steeper than a soft shadow
# Clipping and the tone curve change an edge's contrast when the light changes, by up to about this share.
CONTRAST_SLACK = 0.5
NOISE_MULTIPLE = 4  # of the median step, which is noise while most of the view is as it was
SPECK_PIXELS = 5  # of the 5 by 5 around a changed pixel; fewer is noise, and a die's outline has more
# JPEG and the sensor's mosaic make colour noisier than brightness.
_WEIGHTS = np.array([[1, 0.25, 0.25]], np.float32)  # of the squares


@dataclass(frozen=True)
class Snapshot:
    """A small view, as it is compared."""

    colours: Array  # (h, w, 3), log-opponent
    contrast: Array  # (h, w)

    @classmethod
    def of(cls, view: Image) -> "Snapshot":
        return cls.of_colours(log_opponent(cv2.GaussianBlur(view, (3, 3), 0.6)))

    @classmethod
    def of_colours(cls, colours: Array) -> "Snapshot":
        return cls(colours, _steepness(colours))

    @classmethod
    def at(cls, photo: Pyramid, pose: Pose, size: Size) -> "Snapshot":
        """Of what lies at a template's pose."""
        return cls.of(photo.sample(pose @ centred(size, min(size)), size))

    def changed_since(self, before: "Snapshot") -> Array:
        """(h, w): true along the outlines of what came, left or moved."""
        if before.contrast.shape != self.contrast.shape:
            return np.ones(self.contrast.shape, bool)
        steps = _steepness(self.colours - before.colours)
        least = min(max(NOISE_MULTIPLE * quantile(steps[::4, ::4]), EDGE_STEP), 2 * EDGE_STEP)
        changed: Array = cv2.scaleAdd(cv2.min(self.contrast, before.contrast), -CONTRAST_SLACK, steps) > least
        return changed

    def is_like(self, before: "Snapshot") -> bool:
        return not without_specks(self.changed_since(before)).any()


def without_specks(changed: Array) -> Array:
    solid: Array = changed & (cv2.boxFilter(changed.view(np.uint8), -1, (5, 5), normalize=False) >= SPECK_PIXELS)
    return solid


def changed_windows(now: Snapshot, before: Snapshot, shrink: float, reach: float) -> list[Window]:
    """For snapshots of a frame that is `shrink` times larger: its changes, with `reach` of its pixels around each."""
    changed = without_specks(now.changed_since(before)).view(np.uint8)
    around = box_mean(changed.astype(np.float32), 2 * reach / shrink + 1) > 1e-4
    boxes = cv2.connectedComponentsWithStats(around.view(np.uint8))[2][1:, :4] * shrink
    return [(left, top, left + width, top + height) for left, top, width, height in boxes.tolist()]


def _steepness(colours: Array) -> Array:
    across, down = (cv2.Sobel(colours, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
    squares = cv2.accumulateSquare(down, cv2.multiply(across, across, across))
    steepness: Array = cv2.sqrt(cv2.transform(squares, _WEIGHTS))
    return steepness
