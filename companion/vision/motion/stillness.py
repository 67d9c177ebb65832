"""Tells, untaught, whether the table is still and no hand is over it.

Frames are compared by `track`, which discounts the light. An arm is a changed patch that comes in from the frame's
border, which a piece or a mug does not.
"""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.geometry import Pyramid, shifting
from companion.vision.core.templates import MEDIUM, Template
from companion.vision.motion.change import Snapshot, without_specks
from companion.vision.register.aligner import align

SMALL_PIXELS = 192  # the long side of what is compared; a die is still three pixels wide
LIFT_LEVELS = 14  # black is raised by this: a webcam's blacks flicker with its exposure, and would pass for motion
OTHER_COLOUR = 0.14  # in log-opponent hue; a shadow shifts colours by less
OTHER_COLOUR_PIXELS = 12  # about a fingertip
HAND_PIXELS = 60  # the outline of a child's hand
FIDGET_PIXELS = 21  # a fidgeting hand strays about its own length

# Depths are measured in from the border, as shares of the frame's short side.
BORDER_DEPTH = 0.02
OUTSIDE_DEPTH = 0.07  # the floor, and the players' own bodies
RIM_DEPTH = 0.2  # as far as the hands of a child who leans on the table reach

CALM_SECONDS = 0.2  # with two frames at least: a hand pauses for a moment when it turns round
FIDGET_SECONDS = 3.0  # what goes on at the rim for longer is not a move
IN_THE_WAY_SECONDS = 4.0
FURNITURE_SECONDS = 20.0  # no child keeps a hand motionless for so long; it is a bottle or a book


@dataclass(frozen=True)
class Stillness:
    still: bool
    fresh: bool = False  # the first still frame since something happened
    in_the_way: bool = False  # something has been resting over the table for a while


@dataclass(frozen=True)
class Thumbnail(Snapshot):
    picture: Image


class Watcher:
    def __init__(self) -> None:
        self._last: Thumbnail | None = None
        self._clear: deque[Thumbnail] = deque(maxlen=2)  # the table without arms; and before the last furniture came
        self._depth: Array = np.zeros((0, 0))
        self._restless: Array = np.zeros((0, 0))  # for how many seconds, on balance, each place has been disturbed
        self._was_still = False
        self._calm_frames = 0
        self._now = self._busy_at = self._moved_at = 0.0
        self._doubted_at: float | None = None  # the rest that was last looked into; once is enough

    def see(self, frame: Image, now: float) -> Stillness:
        view = thumbnail(frame)
        if self._last is None or self._last.colours.shape != view.colours.shape or now < self._now:
            self._begin(view, now)
            return Stillness(False)
        changed = view.changed_since(self._last)
        motion, arms = without_specks(changed), self._arms(view, changed)
        self._last = view
        if self._reach(motion) > RIM_DEPTH:
            self._moved_at = now
        elif not self._clear:
            self.accept()
        resting = now - self._moved_at if self._reach(arms) > RIM_DEPTH else 0
        if resting > FURNITURE_SECONDS or (resting >= CALM_SECONDS and self._is_no_arm(view, arms)):
            self.accept()
            arms, resting = np.zeros_like(arms), 0
        if self._reach(self._disturbance(motion, arms, now)) > OUTSIDE_DEPTH:
            self._busy_at, self._calm_frames = now, 0
        else:
            self._calm_frames += 1
        still = self._calm_frames >= 2 and now - self._busy_at >= CALM_SECONDS - 1e-6
        if still:
            self._clear[0] = view
        fresh, self._was_still, self._now = still and not self._was_still, still, now
        return Stillness(still, fresh, resting > IN_THE_WAY_SECONDS)

    def accept(self) -> None:
        """Whatever lies there now belongs to the table."""
        if self._last:
            self._clear.appendleft(self._last)

    def _begin(self, view: Thumbnail, now: float) -> None:
        rows, columns = view.contrast.shape
        y, x = np.mgrid[:rows, :columns]
        self._depth = np.minimum(np.minimum(x, columns - 1 - x), np.minimum(y, rows - 1 - y)) / min(rows, columns)
        self._restless = np.zeros((rows, columns), np.float32)
        self._last, self._was_still, self._calm_frames = view, False, 0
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

    def _arms(self, view: Thumbnail, since_last: Array) -> Array:
        none = np.zeros(view.contrast.shape, bool)
        if not self._clear:  # the first motionless view is taken on trust
            return none
        changed = since_last if self._clear[0] is self._last else view.changed_since(self._clear[0])
        if not changed[self._depth < BORDER_DEPTH].any():
            return none
        if len(self._clear) > 1:
            changed = changed & view.changed_since(self._clear[1])
        joined = cv2.morphologyEx(without_specks(changed).view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
        count, patches = cv2.connectedComponents(joined)

        def pixels(where: Array) -> Array:
            return np.bincount(patches[where], minlength=count)

        is_arm = (
            (pixels(self._depth < BORDER_DEPTH) > 0)
            & (pixels(self._depth > OUTSIDE_DEPTH) >= HAND_PIXELS)
            & (pixels(other_colour(view, self._clear[0])) >= OTHER_COLOUR_PIXELS)
        )
        is_arm[0] = False
        arms: Array = is_arm[patches]
        return arms

    def _is_no_arm(self, view: Thumbnail, patch: Array) -> bool:
        """Whether a change that has come to rest is something that left, or a bump of the camera."""
        if self._doubted_at == self._moved_at:
            return False
        self._doubted_at = self._moved_at
        before = self._clear[0]
        # A thing brings its outline with it, and takes it away when it goes.
        inner = cv2.erode(_filled(patch), np.ones((5, 5), np.uint8)) > 0
        outline = patch & ~inner
        if before.contrast[outline].sum() > 2 * view.contrast[outline].sum():
            return True
        return is_a_bump(view, before, patch)


def is_a_bump(view: Thumbnail, before: Thumbnail, patch: Array) -> bool:
    """Whether a move of the camera explains that changed patch."""
    return bool((view.changed_since(_aligned(before, view)) & patch).sum() < 0.1 * patch.sum())


def thumbnail(frame: Image, pixels: int = SMALL_PIXELS) -> Thumbnail:
    scale = pixels / max(frame.shape[:2])
    width, height = max(8, round(frame.shape[1] * scale)), max(8, round(frame.shape[0] * scale))
    # Sixteen samples for each small pixel average the noise away, at a fraction of the cost of them all.
    small = cv2.resize(frame, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    small = cv2.resize(small, (width, height), interpolation=cv2.INTER_AREA)
    snapshot = Snapshot.of(cv2.convertScaleAbs(small, alpha=1 - LIFT_LEVELS / 255, beta=LIFT_LEVELS))
    return Thumbnail(snapshot.colours, snapshot.contrast, small)


def other_colour(now: Snapshot, before: Snapshot) -> Array:
    hues = cv2.split(now.colours - before.colours)[1:]
    other: Array = cv2.magnitude(*(hue - np.median(hue[::6, ::6]) for hue in hues)) > OTHER_COLOUR
    return other


def _filled(patch: Array) -> Array:
    closed = cv2.morphologyEx(patch.view(np.uint8), cv2.MORPH_CLOSE, np.ones((15, 15), np.uint8))
    outlines = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    filled: Array = cv2.drawContours(closed, outlines, -1, 1, cv2.FILLED)
    return filled


def _aligned(before: Thumbnail, now: Thumbnail) -> Snapshot:
    """The earlier view as a bumped camera would see it: phase correlation for the shift, the aligner for the rest."""
    table, photo = Template("table", before.picture), Pyramid(now.picture)
    shift = cv2.phaseCorrelate(before.colours[..., 0].copy(), now.colours[..., 0].copy())[0]
    rough = align(photo, table, shifting(*shift) @ table.pose, MEDIUM)
    move = align(photo, table, rough.pose, min(photo.size)).from_picture[:2]
    return Snapshot.of_colours(
        cv2.warpAffine(before.colours, move, photo.size, now.colours.copy(), cv2.INTER_CUBIC, cv2.BORDER_TRANSPARENT)
    )
