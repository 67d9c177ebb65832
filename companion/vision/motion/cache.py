"""The one cache of what has not changed: what was read at a place stands until that place looks different."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.geometry import UNIT_CORNERS, Pose, Pyramid, Size, Window, transform
from companion.vision.core.photometry import BLACK_LEVELS, channel_sum
from companion.vision.motion.change import EDGE_STEP, Snapshot, changed_windows, without_specks

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

MOST_PIXELS = 600  # along a thumbnail: a die's outline still shows, and so does a house number
MOST_DRIFT = 1.1  # of the exposure, between two frames. More may be a plain thing on a plain place.
NOISE_LEVELS = 2  # what is left of a sensor's noise at that size. More only costs time.


@dataclass
class _Entry(Generic[V]):
    value: V
    pose: Pose
    size: Size
    snapshot: Snapshot  # when it was read
    box: tuple[slice, slice]  # of a thumbnail
    pixels: Image  # there, when it was last found unchanged


class ChangeCache(Generic[K, V]):
    """Frame differencing comes first: where not even the light has changed, no snapshot need be taken.

    For each frame: `update`, use what is still `kept`, search where it has `changed`, and `keep` what was read there.
    """

    def __init__(self) -> None:
        self._entries: dict[K, _Entry[V]] = {}
        self._frame: Pyramid
        self._thumbnail: Image | None = None
        self._before: Image | None = None
        self._shrink = 1

    def update(self, frame: Pyramid) -> dict[K, V]:
        """Goes on to the next frame. Drops what looks different in it, and gives that."""
        halvings = max(0, math.ceil(math.log2(max(frame.size) / MOST_PIXELS)))
        now, before = frame.halved(halvings).copy(), self._thumbnail
        alike = before is not None and self._frame.size == frame.size
        self._frame, self._thumbnail, self._before, self._shrink = frame, now, before if alike else None, 2**halvings
        dropped = [key for key, entry in self._entries.items() if not (alike and self._stands(entry, now))]
        return {key: self._entries.pop(key).value for key in dropped}

    @property
    def kept(self) -> dict[K, V]:
        return {key: entry.value for key, entry in self._entries.items()}

    def keep(self, key: K, value: V, pose: Pose, size: Size) -> None:
        """What was read at a template's pose in this frame. Changes are looked for in a view of that size."""
        assert self._thumbnail is not None
        corners = transform(pose, UNIT_CORNERS * size / min(size)) / self._shrink
        x, y, width, height = cv2.boundingRect(corners.clip(0, self._thumbnail.shape[1::-1]).astype("float32"))
        box = slice(y, y + height), slice(x, x + width)
        snapshot = Snapshot.at(self._frame, pose, size)
        self._entries[key] = _Entry(value, pose, size, snapshot, box, self._thumbnail[box].copy())

    def drop(self, key: K) -> None:
        self._entries.pop(key, None)

    def clear(self) -> None:
        self._entries.clear()

    def changed(self, reach: float) -> list[Window]:
        """Where something came or left since the frame before, with `reach` pixels around. In a first frame: all."""
        now, before, shrink = self._thumbnail, self._before, self._shrink
        if now is None or before is None:
            return [(0, 0, *self._frame.size)]
        square = cv2.getStructuringElement(cv2.MORPH_RECT, (2 * math.ceil(reach / shrink) + 1,) * 2)
        patches = cv2.findContours(cv2.dilate(_excess(now, before), square), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        windows: list[Window] = []
        for x, y, wide, high in map(cv2.boundingRect, patches[0]):
            one, other = (Snapshot.of(view[y : y + high, x : x + wide]) for view in (now, before))
            windows += [
                (left + x * shrink, top + y * shrink, right + x * shrink, bottom + y * shrink)
                for left, top, right, bottom in changed_windows(one, other, shrink, reach)
            ]
        return windows

    def _stands(self, entry: _Entry[V], thumbnail: Image) -> bool:
        pixels = thumbnail[entry.box]
        if pixels.size and not _excess(pixels, entry.pixels).any():
            return True
        entry.pixels = pixels.copy()
        return Snapshot.at(self._frame, entry.pose, entry.size).is_like(entry.snapshot)


def _excess(now: Image, before: Image) -> Array:
    """(h, w) bytes: 1 where they differ beyond noise, a drift of the exposure and the faintest edge."""
    gain = (sum(cv2.mean(now)) + 1) / (sum(cv2.mean(before)) + 1)
    before = cv2.convertScaleAbs(before, None, float(np.clip(gain, 1 / MOST_DRIFT, MOST_DRIFT)))
    margin = cv2.convertScaleAbs(before, None, EDGE_STEP, EDGE_STEP * BLACK_LEVELS + NOISE_LEVELS)
    return without_specks(channel_sum(cv2.subtract(cv2.absdiff(now, before), margin)) > 0).view("uint8")
