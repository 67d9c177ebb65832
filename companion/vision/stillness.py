"""Tells, untaught, whether the table is still and no hand is over it.

Light multiplies a picture, and does so smoothly. So two frames are compared by the edges of their ratio: a lamp,
a soft shadow or a jump of exposure leaves none, and a thing does. An arm is a changed patch that comes in from the
frame's border, which a piece or a mug does not.
"""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image

SMALL_PIXELS = 192  # the long side of what is compared; a die is still three pixels wide
DARK_LEVELS = 24  # added before taking logarithms, so that noise in the dark stays small
LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + DARK_LEVELS)
EDGE_STEP = 0.04  # in log levels a pixel: several times a webcam's noise, and steeper than a soft shadow
# Clipping and the tone curve change an edge's contrast when the light changes, by up to about this share.
CONTRAST_SLACK = 0.5
OTHER_COLOUR = 0.12  # in log levels between channels; a shadow shifts colours by less
OTHER_COLOUR_PIXELS = 12  # about a fingertip
SPECK_PIXELS = 5  # of the 5 by 5 around a changed pixel; fewer is noise, and a die's outline has more
HAND_PIXELS = 60  # the outline of a child's hand
FIDGET_PIXELS = 21  # a fidgeting hand strays about its own length
NOISE_MULTIPLE = 4  # of the median step, which is noise while most of the table is as it was

# Depths are measured in from the border, as shares of the frame's short side.
BORDER_DEPTH = 0.02
OUTSIDE_DEPTH = 0.07  # the floor, and the players' own bodies
RIM_DEPTH = 0.2  # as far as the hands of a child who leans on the table reach

CALM_SECONDS = 0.2  # with two frames at least: a hand pauses for a moment when it turns round
FIDGET_SECONDS = 3.0  # what goes on at the rim for longer is not a move
IN_THE_WAY_SECONDS = 4.0
FURNITURE_SECONDS = 20.0  # no child keeps a hand motionless for so long; it is a bottle or a book


@dataclass(frozen=True)
class Sighting:
    still: bool
    fresh: bool = False  # the first still frame since something happened
    in_the_way: bool = False  # something has been resting over the table for a while


@dataclass(frozen=True)
class _Glance:
    logs: Array
    contrast: Array


class Watcher:
    def __init__(self) -> None:
        self._last: _Glance | None = None
        self._clear: deque[_Glance] = deque(maxlen=2)  # the table without arms; and before the last furniture came
        self._depth: Array = np.zeros((0, 0))
        self._restless: Array = np.zeros((0, 0))  # for how many seconds, on balance, each place has been disturbed
        self._was_still = False
        self._calm_frames = 0
        self._now = self._busy_at = self._moved_at = 0.0
        self._doubted_at: float | None = None  # the rest that was last looked into; once is enough

    def see(self, frame: Image, now: float) -> Sighting:
        glance = _glance(frame)
        if self._last is None or self._last.logs.shape != glance.logs.shape or now < self._now:
            self._begin(glance, now)
            return Sighting(False)
        changed = _changed(glance, self._last)
        motion, arms = _without_specks(changed), self._arms(glance, changed)
        self._last = glance
        if self._reach(motion) > RIM_DEPTH:
            self._moved_at = now
        elif not self._clear:
            self.accept()
        resting = now - self._moved_at if self._reach(arms) > RIM_DEPTH else 0
        if resting > FURNITURE_SECONDS or (resting >= CALM_SECONDS and self._is_no_arm(glance, arms)):
            self.accept()
            arms, resting = np.zeros_like(arms), 0
        if self._reach(self._disturbance(motion, arms, now)) > OUTSIDE_DEPTH:
            self._busy_at, self._calm_frames = now, 0
        else:
            self._calm_frames += 1
        still = self._calm_frames >= 2 and now - self._busy_at >= CALM_SECONDS - 1e-6
        if still:
            self._clear[0] = glance
        fresh, self._was_still, self._now = still and not self._was_still, still, now
        return Sighting(still, fresh, resting > IN_THE_WAY_SECONDS)

    def accept(self) -> None:
        """Whatever lies there now belongs to the table."""
        if self._last:
            self._clear.appendleft(self._last)

    def _begin(self, glance: _Glance, now: float) -> None:
        rows, columns = glance.contrast.shape
        y, x = np.mgrid[:rows, :columns]
        self._depth = np.minimum(np.minimum(x, columns - 1 - x), np.minimum(y, rows - 1 - y)) / min(rows, columns)
        self._restless = np.zeros((rows, columns), np.float32)
        self._last, self._was_still, self._calm_frames = glance, False, 0
        self._clear.clear()
        self._now = self._busy_at = self._moved_at = now

    def _reach(self, patch: Array) -> float:
        """How far in the patch comes."""
        return float(self._depth[patch].max(initial=0))

    def _disturbance(self, motion: Array, arms: Array, now: float) -> Array:
        """Past the rim all counts. At the rim only a moving arm or a tumbling piece does, until it proves a fidget."""
        disturbed: Array = motion | arms
        if self._reach(disturbed) > RIM_DEPTH:
            return disturbed
        if not motion.any() and not self._restless.any():
            return motion
        count, patches = cv2.connectedComponents(cv2.dilate(motion.view(np.uint8), np.ones((5, 5), np.uint8)))
        from_outside = np.bincount(patches[self._depth < OUTSIDE_DEPTH], minlength=count) > 0
        disturbed, passed = motion & (arms | ~from_outside[patches]), now - self._now
        near = cv2.dilate(disturbed.view(np.uint8), np.ones((FIDGET_PIXELS,) * 2, np.uint8)) > 0
        # Fidgeting comes in bursts, so it is forgotten more slowly than it is learnt.
        self._restless = np.clip(self._restless + np.where(near, passed, -passed / 4), 0, 2 * FIDGET_SECONDS)
        counted: Array = disturbed & (self._restless < FIDGET_SECONDS)
        return counted

    def _arms(self, glance: _Glance, since_last: Array) -> Array:
        none = np.zeros(glance.contrast.shape, bool)
        if not self._clear:  # the first motionless view is taken on trust
            return none
        changed = since_last if self._clear[0] is self._last else _changed(glance, self._clear[0])
        if not changed[self._depth < BORDER_DEPTH].any():
            return none
        if len(self._clear) > 1:
            changed = changed & _changed(glance, self._clear[1])
        joined = cv2.morphologyEx(_without_specks(changed).view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
        count, patches = cv2.connectedComponents(joined)

        def pixels(where: Array) -> Array:
            return np.bincount(patches[where], minlength=count)

        is_arm = (
            (pixels(self._depth < BORDER_DEPTH) > 0)
            & (pixels(self._depth > OUTSIDE_DEPTH) >= HAND_PIXELS)
            & (pixels(_other_colour(glance, self._clear[0])) >= OTHER_COLOUR_PIXELS)
        )
        is_arm[0] = False
        arms: Array = is_arm[patches]
        return arms

    def _is_no_arm(self, glance: _Glance, patch: Array) -> bool:
        """Whether a change that has come to rest is something that left, or a bump of the camera."""
        if self._doubted_at == self._moved_at:
            return False
        self._doubted_at = self._moved_at
        before = self._clear[0]
        # A thing brings its outline with it, and takes it away when it goes.
        inner = cv2.erode(_filled(patch), np.ones((5, 5), np.uint8)) > 0
        outline = patch & ~inner
        if before.contrast[outline].sum() > 2 * glance.contrast[outline].sum():
            return True
        aligned = _aligned(before, glance)
        return aligned is not None and bool((_changed(glance, aligned) & patch).sum() < 0.1 * patch.sum())


def _glance(frame: Image) -> _Glance:
    scale = SMALL_PIXELS / max(frame.shape[:2])
    width, height = max(8, round(frame.shape[1] * scale)), max(8, round(frame.shape[0] * scale))
    # Sixteen samples for each small pixel average the noise away, at a fraction of the cost of them all.
    small = cv2.resize(frame, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    small = cv2.resize(small, (width, height), interpolation=cv2.INTER_AREA)
    logs = cv2.LUT(cv2.GaussianBlur(small, (3, 3), 0.6), LOGARITHMS)
    return _Glance(logs, _steepness(logs))


def _steepness(logs: Array) -> Array:
    across, down = (cv2.Sobel(logs, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
    # Weighted as for brightness, which also counts the noisy blue channel least.
    steepness: Array = cv2.cvtColor(cv2.magnitude(across, down), cv2.COLOR_BGR2GRAY)
    return steepness


def _changed(now: _Glance, before: _Glance) -> Array:
    steps = _steepness(now.logs - before.logs)
    least = np.clip(NOISE_MULTIPLE * np.median(steps[::6, ::6]), EDGE_STEP, 2 * EDGE_STEP)
    changed: Array = steps > float(least) + CONTRAST_SLACK * np.minimum(now.contrast, before.contrast)
    return changed


def _without_specks(changed: Array) -> Array:
    solid: Array = changed & (cv2.boxFilter(changed.view(np.uint8), -1, (5, 5), normalize=False) >= SPECK_PIXELS)
    return solid


def _other_colour(now: _Glance, before: _Glance) -> Array:
    blue, green, red = cv2.split(now.logs - before.logs)
    shifts = [shift - np.median(shift[::6, ::6]) for shift in (red - green, blue - green)]
    other: Array = cv2.magnitude(*shifts) > OTHER_COLOUR
    return other


def _filled(patch: Array) -> Array:
    closed = cv2.morphologyEx(patch.view(np.uint8), cv2.MORPH_CLOSE, np.ones((15, 15), np.uint8))
    outlines = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    filled: Array = cv2.drawContours(closed, outlines, -1, 1, cv2.FILLED)
    return filled


def _aligned(before: _Glance, now: _Glance) -> _Glance | None:
    """The earlier view as a bumped camera would see it, or None if they do not match."""
    old, new = before.logs.mean(axis=2), now.logs.mean(axis=2)
    (x, y), _ = cv2.phaseCorrelate(new, old)
    move = np.array([[1, 0, x], [0, 1, y]], np.float32)
    try:
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-4)
        move = cv2.findTransformECC(new, old, move, cv2.MOTION_AFFINE, stop, None, 3)[1]
    except cv2.error:
        return None
    inverse = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    logs = cv2.warpAffine(
        before.logs, move, new.shape[::-1], now.logs.copy(), inverse, borderMode=cv2.BORDER_TRANSPARENT
    )
    return _Glance(logs, _steepness(logs))
