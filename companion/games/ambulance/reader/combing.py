"""Looks for one face in every turn at every place of a window.

It is slower than a glance, but it takes in the whole face, and what lies on the face counts for no more than its print.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from calibration.images import Array
from companion.vision.aligning import Face, Pose, Pyramid, pose_at, within
from companion.vision.comparing import texture
from companion.vision.pieces.spotting import STRIP_PLACES, TURNS, Window

# Light is judged over a stretch of a piece this many pixels wide. Over less, only the finest detail would be left.
LIGHT_PIXELS = 24
# A place this like one that was offered already is the next repeat of the cloth's pattern.
REPEAT_LIKENESS = 0.7


class Comb:
    def __init__(self, face: Face, pixels: int) -> None:
        """With so many pixels along the face's shorter side."""
        self._face, self._pixels = face, pixels
        self._across = int(pixels * math.hypot(*face.extent)) | 1

    def poses(self, photo: Pyramid, side: float, window: Window | None = None) -> Iterator[Pose]:
        """The likeliest first. The window bounds the face's middle."""
        left, top, right, bottom = window or (0, 0, *photo.photo.shape[1::-1])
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
            if (offered @ look).max() > REPEAT_LIKENESS:
                continue
            offered = np.vstack([offered, look])
            yield pose_at((left + column * step, top + row * step), side, 360 * int(turns[place]) / TURNS)

    @cached_property
    def _turns(self) -> Array:
        """The face's texture in each turn, one in each column."""
        face, size, reach = self._face, (self._across, self._across), self._across // 2 / self._pixels
        whole = np.full(face.picture.shape[:2], 255, np.uint8) if face.mask is None else face.mask
        # A black frame, since a picture's rim is repeated outwards.
        frame = round(min(whole.shape) / self._pixels) * 2 + 1
        outline = Pyramid(np.pad(whole, frame))
        turns = []
        for turn in range(TURNS):
            facing = within(face.pose, pose_at((0, 0), 1, -360 * turn / TURNS))
            to_picture = within(facing, pose_at((-reach, -reach), 1 / self._pixels))
            mask = outline.sample(within(pose_at((frame, frame), 1), to_picture), size) / np.float32(255)
            taught = texture(face.pyramid.sample(to_picture, size), LIGHT_PIXELS, mask * mask).ravel()
            turns.append(taught / (np.linalg.norm(taught) + 1e-6))
        return np.array(turns, np.float32).T.copy()
