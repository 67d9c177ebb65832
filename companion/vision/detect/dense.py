"""Dense search: one template in every turn at every place of a window.

It is slower than a disc search, but takes in the whole template, and what lies on it counts for no more than its print.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from calibration.images import Array
from companion.vision.core.geometry import Pose, Pyramid, Window, pose_at, shifting
from companion.vision.core.photometry import texture
from companion.vision.core.templates import Template
from companion.vision.detect.discs import STRIP_PLACES, TURNS

# Light is judged over a stretch of a piece this many pixels wide. Over less, only the finest detail would be left.
LIGHT_PIXELS = 24
# A place this like one that was offered already is the next repeat of the cloth's pattern.
REPEAT_CORRELATION = 0.7


class DenseSearch:
    def __init__(self, template: Template, pixels: int) -> None:
        """With so many pixels along the template's shorter side."""
        self._template, self._pixels = template, pixels
        self._across = int(pixels * math.hypot(*template.extent)) | 1

    def poses(self, photo: Pyramid, side: float, window: Window | None = None) -> Iterator[Pose]:
        """The likeliest first. The window bounds the template's middle."""
        left, top, right, bottom = window or (0, 0, *photo.size)
        across, step = self._across, side / self._pixels
        columns, rows = (int(length / step) + 1 for length in (right - left, bottom - top))
        corner = left - step * (across // 2), top - step * (across // 2)
        seen = texture(photo.sample(pose_at(corner, step), (columns + across - 1, rows + across - 1)), LIGHT_PIXELS)
        squares = sliding_window_view(seen.reshape(len(seen), -1), (across, across * 3))[:, ::3]
        strip = max(1, STRIP_PLACES // columns)
        strips = (squares[row : row + strip].reshape(-1, len(self._turns)) for row in range(0, rows, strip))
        by_turn = np.concatenate([places @ self._turns for places in strips])
        turns = by_turn.argmax(axis=1)
        scores = by_turn[np.arange(len(turns)), turns].reshape(rows, columns)
        peaks = np.flatnonzero(scores == cv2.dilate(scores, None))
        offered = np.zeros((1, len(self._turns)), np.float32)
        for place in peaks[np.argsort(-scores.flat[peaks])].tolist():
            row, column = divmod(place, columns)
            look = squares[row, column].ravel() / (np.linalg.norm(squares[row, column]) + 1e-6)
            if (offered @ look).max() > REPEAT_CORRELATION:
                continue
            offered = np.vstack([offered, look])
            yield pose_at((left + column * step, top + row * step), side, 360 * int(turns[place]) / TURNS)

    @cached_property
    def _turns(self) -> Array:
        """The template's texture in each turn, one in each column."""
        template, size, reach = self._template, (self._across, self._across), self._across // 2 / self._pixels
        whole = np.full(template.picture.shape[:2], 255, np.uint8) if template.mask is None else template.mask
        # A black frame, since a picture's rim is repeated outwards.
        frame = round(min(whole.shape) / self._pixels) * 2 + 1
        outline = Pyramid(np.pad(whole, frame))
        turns = []
        for turn in range(TURNS):
            facing = template.pose @ pose_at((0, 0), 1, -360 * turn / TURNS)
            to_picture = facing @ pose_at((-reach, -reach), 1 / self._pixels)
            mask = outline.sample(shifting(frame, frame) @ to_picture, size) / np.float32(255)
            taught = texture(template.pyramid.sample(to_picture, size), LIGHT_PIXELS, mask * mask).ravel()
            turns.append(taught / (np.linalg.norm(taught) + 1e-6))
        return np.array(turns, np.float32).T.copy()
