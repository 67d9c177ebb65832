"""The background model: the table as it was last seen, wherever an arm or something moving covers it now.

Background subtraction, against a background that is updated only where nothing covers it.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from calibration.images import Array, Image, Point
from companion.vision.core.geometry import outline_of
from companion.vision.motion.arms import (
    BRIDGED_PIXELS,
    MARGIN_PIXELS,
    PAUSE_SECONDS,
    ArmFinder,
    Thumbnail,
    grown,
    side_of,
    thumbnail,
)
from companion.vision.motion.change import without_specks
from companion.vision.motion.knocks import is_widespread, knock_between, moved_along

Outline = tuple[Point, ...]

# Lengths are in pixels of the thumbnail.
SHADOW_PIXELS = 11  # around an arm: what flickers there is the edge of its shadow
DIE_PIXELS = 9  # what is thinner, and sticks out of an arm, may be a die beside it
MOST_TUMBLES = 60  # points in one frame; more is flicker
FIDGET_PIXELS = 9  # how far a resting hand strays
TUMBLING_PIXELS = 24  # the longest streak that a die leaves between two frames
RIM_SHARE = 0.18  # of the frame's short side: the floor, the players' bodies, and the hands that they lean on
SETTLING_SECONDS = 2.0
WOBBLE_SECONDS = 0.5  # a table that was knocked swings on, and stands still for a moment at each turn
# A hand that has only just come has had no time to take or lay anything, and covers less than a passing shadow.
ARRIVING_SECONDS, ARRIVING_SHARE = 0.25, 0.2
WORKING_SHARE = 0.3  # of an arm that is at work; one that fidgets has less in motion
SAME_ARM_DEGREES = 35
RESTING_SECONDS = 1.5  # a hand that takes or lays a piece stays for less


@dataclass(frozen=True)
class Glance:
    """What one frame shows of the hands."""

    changed: bool = False  # the background has
    moving: bool = False  # anything is
    shaking: bool = False  # the whole picture is
    tumbles: tuple[Point, ...] = ()  # where something small moved, with no hand near it


class BackgroundModel:
    def __init__(self, pause_seconds: float = PAUSE_SECONDS) -> None:
        self._last: Thumbnail | None = None
        self._clear: Thumbnail | None = None
        # Only what has lain for a while. A hand that was taken for part of the table leaves no ghost in this.
        self._settled: Thumbnail | None = None
        self._frame: Image | None = None
        self._picture: Image | None = None
        self._scale, self._now, self._settled_at = 1.0, 0.0, 0.0
        self._arms = self._covered = self._working = self._trail = self._news = np.zeros((0, 0), np.uint8)
        self._middle = self._was_covered = self._arms  # all but the rim; and the cover of the frame before
        self._covered_for: Array = np.zeros((0, 0))  # seconds
        self._clear_for: Array = np.zeros((0, 0))
        self._moved_at: Array = np.zeros((0, 0))
        self._knocked_at = -math.inf
        self._accepting = self._is_composed = False
        self._finder = ArmFinder(pause_seconds)
        self._sweeps: dict[float, Array] = {}  # of each arm that has been at work, by its side; the latest last

    @property
    def is_ready(self) -> bool:
        """It takes two frames to see what is at rest."""
        return self._clear is not None

    @property
    def view(self) -> Thumbnail:
        """Of the last frame."""
        assert self._last
        return self._last

    @property
    def arms(self) -> Array:
        """(h, w) bytes, of the thumbnail."""
        return self._arms

    @property
    def covered_share(self) -> float:
        return float(self._covered.mean()) if self._covered.size else 0

    def update(self, frame: Image, now: float) -> Glance:
        view, last, passed = thumbnail(frame), self._last, now - self._now
        if last is None or last.contrast.shape != view.contrast.shape or passed < 0:
            self._last, self._frame, self._now = view, frame, now
            self._begin(frame, view.contrast.shape)
            return Glance()
        motion = without_specks(view.changed_since(last))
        knock = None
        if (
            self._clear
            and self._frame is not None
            and (now - self._knocked_at < WOBBLE_SECONDS or is_widespread(motion))
        ):
            knock = knock_between((self._frame, frame), (last, view))
        if knock is not None:  # the background moves along, and only what then differs from it has moved
            self._knocked_at = now
            self._picture = moved_along(self._compose(), knock, frame)
            self._clear = self._settled = last = thumbnail(self._picture)
            motion = without_specks(view.changed_since(last))
        self._last, self._frame, self._now, self._is_composed = view, frame, now, False
        self._moved_at[motion] = now
        if self._clear is None or self._settled is None:
            self._clear, self._settled, self._picture = view, view, frame
            return Glance(changed=True)
        changed = motion if self._clear is last else without_specks(view.changed_since(self._clear))
        each: list[Array] = []
        if not self._accepting and (changed.any() or self._arms.any()):
            each = self._finder.find(view, self._clear, self._settled, changed, self._moved_at, now)
        arms = reduce(np.bitwise_or, each, np.zeros_like(self._arms))
        tumbles = self._tumbles(motion, arms | self._arms)
        self._was_covered = self._covered
        self._covered = grown(arms | self._arms | grown(motion, BRIDGED_PIXELS), MARGIN_PIXELS)
        self._arms, self._accepting, self._trail = arms, False, self._trail | arms
        passed = min(passed, PAUSE_SECONDS)  # nobody knows what was covered in a gap
        self._covered_for = (self._covered_for + np.float32(passed)) * self._covered
        self._clear_for = (self._clear_for + np.float32(passed)) * (1 - self._covered)
        resting = grown(self._covered_for >= RESTING_SECONDS, FIDGET_PIXELS)
        self._working = self._covered & ~resting
        for arm in each:
            self._note_sweep(arm)
        shown = without_specks(changed & (self._covered == 0))
        self._news |= shown.view(np.uint8)
        self._clear = _updated(self._clear, view, self._covered)
        if now - self._settled_at >= SETTLING_SECONDS / 2:
            unsettled = (self._clear_for < SETTLING_SECONDS).view(np.uint8)
            self._settled, self._settled_at = _updated(self._settled, view, unsettled), now
        if shown.any() or not self._covered.any():
            self._compose()
        return Glance(
            bool(shown.any()) or knock is not None, bool(motion.any()), now - self._knocked_at < WOBBLE_SECONDS, tumbles
        )

    def accept(self) -> None:
        """Whatever lies there now belongs to the table."""
        self._accepting, self._arms = True, np.zeros_like(self._arms)
        self._clear_for[:], self._settled_at = SETTLING_SECONDS, -SETTLING_SECONDS

    def take_picture(self) -> Image:
        """The last frame, with what is covered filled in from before."""
        self._news = np.zeros_like(self._news)
        return self._compose()

    def covered(self) -> tuple[Outline, ...]:
        return self._outlines(self._covered)

    def middle(self) -> Outline:
        """The frame without its rim."""
        return self._outlines(self._middle)[0]

    def take_trail(self) -> tuple[Outline, ...]:
        """Where arms have been since it was last asked."""
        trail, self._trail = self._trail, self._arms
        return self._outlines(trail)

    def take_sweeps(self) -> list[tuple[float, Outline]]:
        """Each arm that has been at work since it was last asked: its side, and the hull of where it has been."""
        sweeps, self._sweeps = self._sweeps, {}
        hulls = {side: cv2.convexHull(cv2.findNonZero(swept)).reshape(-1, 2) for side, swept in sweeps.items()}
        return [(side, outline_of(((hull + 0.5) * self._scale).round())) for side, hull in hulls.items()]

    def is_worked_on(self, places: Iterable[Outline]) -> bool:
        """Whether something moves over those places, or beside a change. A resting or fidgeting hand does not."""
        return bool(self._working.any() and self._working[self._mask(places) | (grown(self._news, 3) > 0)].any())

    def is_covered_past_the_rim(self) -> bool:
        return bool((self._covered & self._middle).any())

    def is_handed_over(self, places: Iterable[Outline]) -> bool:
        """Whether an arm has just left a change behind, and any other has only just come to those places."""
        if not (self._news.any() and self._was_covered.any()):
            return False
        area = self._mask(places).view(np.uint8) | self._middle
        if not (self._news & area).any() or (self._covered_for * area).max() > ARRIVING_SECONDS:
            return False
        if (self._covered & area).sum() > ARRIVING_SHARE * area.sum():
            return False
        count, patches = cv2.connectedComponents((self._was_covered | self._covered) & area)
        arms, stay = (np.bincount(patches[mask > 0], minlength=count)[1:] > 0 for mask in (self._trail, self._covered))
        return bool((arms & ~stay).any())

    def hidden_for(self, places: Iterable[Outline]) -> float:
        """For how many seconds some of those places has been covered."""
        return float(self._covered_for[self._mask(places)].max(initial=0)) if self._covered.any() else 0

    def _note_sweep(self, arm: Array) -> None:
        if (
            np.count_nonzero(arm & self._working) < WORKING_SHARE * np.count_nonzero(arm)
            or (side := side_of(arm)) is None
        ):
            return
        same = [known for known in self._sweeps if abs(math.remainder(known - side, 360)) < SAME_ARM_DEGREES]
        self._sweeps[same[0] if same else side] = (self._sweeps.pop(same[0]) | arm) if same else arm

    def _compose(self) -> Image:
        frame, before = self._frame, self._picture
        assert frame is not None and before is not None
        if self._is_composed:
            return before
        if self._covered.any() and before.shape == frame.shape:
            shown = np.ascontiguousarray(1 - self._covered[::4, ::4])
            samples = (cv2.resize(each, shown.shape[::-1], interpolation=cv2.INTER_NEAREST) for each in (frame, before))
            now, then = (sum(cv2.mean(sample, shown)) + 1 for sample in samples)
            frame = frame.copy()
            for outline in self._outlines(self._covered):
                corners = np.array(outline, np.int32).clip(0, np.subtract(frame.shape[1::-1], 1))
                left, top, width, height = cv2.boundingRect(corners)
                window = np.s_[top : top + height, left : left + width]
                mask = cv2.fillPoly(np.zeros((height, width), np.uint8), [corners - (left, top)], 1)
                cv2.copyTo(cv2.convertScaleAbs(before[window], alpha=now / then), mask, frame[window])
        self._picture, self._is_composed = frame, True
        return frame

    def _begin(self, frame: Image, shape: tuple[int, ...]) -> None:
        self._knocked_at = -math.inf
        self._clear, self._scale = None, frame.shape[1] / shape[1]
        self._arms = self._covered = self._working = self._trail = self._was_covered = np.zeros(shape, np.uint8)
        rim = round(RIM_SHARE * min(shape))
        self._middle = np.pad(np.ones(np.subtract(shape, 2 * rim), np.uint8), rim)
        self._finder, self._settled_at = ArmFinder(self._finder.pause_seconds), self._now
        self._news, self._clear_for = np.zeros(shape, np.uint8), np.zeros(shape, np.float32)
        self._covered_for, self._moved_at = np.zeros(shape, np.float32), np.full(shape, self._now)

    def _tumbles(self, motion: Array, arms: Array) -> tuple[Point, ...]:
        if not motion.any():
            return ()
        hands = cv2.morphologyEx(arms, cv2.MORPH_OPEN, np.ones((DIE_PIXELS,) * 2, np.uint8))
        moving = hands & (self._covered_for < RESTING_SECONDS)
        free = motion & ((grown(moving, SHADOW_PIXELS) | grown(hands, MARGIN_PIXELS)) == 0)
        if not free.any():
            return ()
        _, patches, boxes, _ = cv2.connectedComponentsWithStats(grown(free, BRIDGED_PIXELS))
        points = cv2.findNonZero(free.view(np.uint8)).reshape(-1, 2)
        is_inside = (boxes[:, :2] > 0).all(axis=1) & (boxes[:, :2] + boxes[:, 2:4] < free.shape[::-1]).all(axis=1)
        is_small = is_inside & (boxes[:, 2:4].max(axis=1) <= TUMBLING_PIXELS)  # at the border it is a fingertip
        small = points[is_small[patches[points[:, 1], points[:, 0]]]]
        cells = np.array(sorted({(x, y) for x, y in (small // 2).tolist()})).reshape(-1, 2)
        return outline_of(((2 * cells + 1) * self._scale).round()) if len(cells) <= MOST_TUMBLES else ()

    def _outlines(self, mask: Array) -> tuple[Outline, ...]:
        """In the frame's pixels. Those at the border reach beyond it."""
        padded = cv2.copyMakeBorder(mask, 2, 2, 2, 2, cv2.BORDER_REPLICATE)
        contours = cv2.findContours(padded, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        simple = (cv2.approxPolyDP(contour, 0.7, True).reshape(-1, 2) for contour in contours)
        return tuple(outline_of(((corners - 1.5) * self._scale).round()) for corners in simple)

    def _mask(self, places: Iterable[Outline]) -> Array:
        mask = np.zeros(self._covered.shape, np.uint8)
        for outline in places:
            cv2.fillPoly(mask, [(np.array(outline) / self._scale).astype(np.int32)], 1)
        return mask > 0


def _updated(before: Thumbnail, view: Thumbnail, hidden: Array) -> Thumbnail:
    """What is hidden stays as it was, in the light of the rest."""
    if not hidden.any():
        return view
    shown = np.ascontiguousarray(1 - hidden[::4, ::4])
    light = np.subtract(*(cv2.mean(np.ascontiguousarray(one.colours[::4, ::4]), shown) for one in (view, before)))
    colours = cv2.add(before.colours, tuple(light.tolist()), view.colours.copy(), hidden)
    contrast = cv2.copyTo(before.contrast, hidden, view.contrast.copy())
    return Thumbnail(colours, contrast, cv2.copyTo(before.picture, hidden, view.picture.copy()))
