"""Tells what spoils a video without anything happening on the table: a frozen picture, lost focus, a blinking light."""

import math
from collections import deque

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.photometry import correlation

SAMPLE_STEP = 24  # pixels
# Shares of the samples that differ from one frame to the next: of a dead picture, and of a live one at rest.
# A source that has less repeats its frames anyway: photos, or a film that is heavily compressed.
DEAD_SHARE, LIVE_SHARE = 0.02, 0.1
LIVE_FRAMES = 3  # running. A frozen picture that is being compressed changes a little at each key frame.
BLACK_LEVELS = 16  # black has no noise either

ROW_STEP, EDGE_PIXELS, EDGE_LEVELS, LEAST_EDGES = 24, 16, 30, 200
BLURRED_SHARE = 0.65  # of the sharpness that has been seen. What comes and goes on the table changes it by less.
SHARPNESS_SECONDS = 100  # in which that is forgotten, by a factor of e

BLINK_CELLS = (32, 18)
BLINK_TINT, BLINK_SHARE = 0.04, 0.03  # in log-opponent hue, over that share of the picture
UNDONE_CORRELATION = 0.7  # a blink undoes the change before it, which a passing shadow does not
BLINKS, BLINKING_SECONDS = 3, 15.0


class FreezeDetector:
    """No two frames of a live sensor are the same."""

    def __init__(self) -> None:
        self._last: Array | None = None
        self._noise, self._live_frames = 0.0, 0
        self.frozen_at: float | None = None

    def update(self, frame: Image, now: float, moving: bool) -> None:
        sample, last = np.ascontiguousarray(frame[::SAMPLE_STEP, ::SAMPLE_STEP, 1]), self._last
        self._last = sample
        if last is None or last.shape != sample.shape:
            return
        noise = np.count_nonzero(sample != last) / sample.size
        if self._noise > LIVE_SHARE and noise < DEAD_SHARE and sample.max() > BLACK_LEVELS:
            self._live_frames, self.frozen_at = 0, now if self.frozen_at is None else self.frozen_at
            return
        self._live_frames += 1
        if moving or self._live_frames >= LIVE_FRAMES:
            self.frozen_at = None
        if not moving and self.frozen_at is None:
            self._noise += 0.1 * (noise - self._noise)


class FocusMeter:
    """Holds the steepness of strong edges against the best that it has lately seen. Light does not change it."""

    def __init__(self) -> None:
        self._sharpest = self._seen_at = 0.0

    def is_blurred(self, frame: Image, now: float) -> bool:
        rows = frame[::ROW_STEP, :, 1].astype(np.float32)
        rise, half = rows[:, EDGE_PIXELS:] - rows[:, :-EDGE_PIXELS], EDGE_PIXELS // 2
        slope = rows[:, half + 1 : 1 - half] - rows[:, half - 1 : -1 - half]
        edges = np.abs(rise) > EDGE_LEVELS
        if np.count_nonzero(edges) < LEAST_EDGES:
            return False
        sharpness = float(np.square(slope[edges]).sum() / np.square(rise[edges]).sum())
        self._sharpest = max(sharpness, self._sharpest * math.exp(-abs(now - self._seen_at) / SHARPNESS_SECONDS))
        self._seen_at = now
        return sharpness < BLURRED_SHARE * self._sharpest


class BlinkDetector:
    """Counts sudden changes of hue over a wide part of the table, while no arm moves."""

    def __init__(self) -> None:
        self._last: Array | None = None
        self._change: Array | None = None
        self._blinks: deque[float] = deque(maxlen=BLINKS)

    def is_blinking(self, colours: Array, has_arms: bool, now: float) -> bool:
        """`colours` are a thumbnail's."""
        hues, last = cv2.resize(colours, BLINK_CELLS, interpolation=cv2.INTER_AREA)[..., 1:], self._last
        self._last = None if has_arms else hues
        change = None if last is None or has_arms else hues - last
        if change is not None and (np.abs(change).max(axis=2) > BLINK_TINT).mean() > BLINK_SHARE:
            if self._change is not None and correlation(change, self._change) < -UNDONE_CORRELATION:
                self._blinks.append(now)
            self._change = change
        return len(self._blinks) == BLINKS and 0 <= now - self._blinks[0] < BLINKING_SECONDS
