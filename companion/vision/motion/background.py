"""Keeps a clean plate: the table as it was last seen, wherever an arm or something moving covers it now.

Background subtraction by `track`, against a background that is updated only where nothing covers it. An arm is a
changed patch that comes in from the frame's border.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image, Point
from companion.vision.core.geometry import outline_of
from companion.vision.core.photometry import Palette
from companion.vision.motion.change import NOISE_MULTIPLE, without_specks
from companion.vision.motion.stillness import FURNITURE_SECONDS, Thumbnail, is_a_bump, thumbnail

Outline = tuple[Point, ...]

# Lengths are in pixels of the thumbnail.
SMALL_PIXELS = 256  # its long side; a die is four pixels wide
CROSSING_PIXELS = 3  # of the outermost ones, that an arm covers where it comes in
BRIDGED_PIXELS = 3  # gaps in an arm's outline, where it is as bright as the table
ARM_WIDTH_PIXELS = 25  # a plain sleeve on a plain table shows only its two edges
MARGIN_PIXELS = 5  # around a cover, for its blur and its shadow
SHADOW_PIXELS = 11  # around an arm: what flickers there is the edge of its shadow
FOREARM_PIXELS = 56  # about 25 cm
DIE_PIXELS = 9  # what is thinner, and sticks out of an arm, may be a die beside it
MOST_TUMBLES = 60  # points in one frame; more is flicker
LEAST_ARM_PIXELS = 20
TINTED_SHARE = 0.15  # of an arm and its shadow at least; a shadow alone has hardly any
FIDGET_PIXELS = 9  # how far a resting hand strays
TUMBLING_PIXELS = 24  # the longest streak that a die leaves between two frames
GHOST_RATIO = 3  # a patch stood out from its surroundings so much more than it does now
STRANGE_SHARE = 1e-4  # of the table: a colour that is rarer is not one of its own
GHOST_SHARE = 0.25  # of a patch; the pieces that an arm hides have strange colours too, but make up less
SETTLING_SECONDS = 2.0
TINT = 0.05  # in log-opponent hue: skin differs from the likest wood by about twice that, and noise by half
PAUSE_SECONDS = 0.9  # after this long without motion, a patch is looked into: is it an arm at all?
RESTING_SECONDS = 1.5  # a hand that takes or lays a piece stays for less


@dataclass(frozen=True)
class Glance:
    """What one frame shows of the hands."""

    changed: bool = False  # the plate has
    tumbles: tuple[Point, ...] = ()  # where something small moved, with no hand near it


class BackgroundModel:
    def __init__(self) -> None:
        self._last: Thumbnail | None = None
        self._clear: Thumbnail | None = None
        # Only what has lain for a while. A hand that was taken for part of the table leaves no ghost in this.
        self._settled: Thumbnail | None = None
        self._frame: Image | None = None
        self._picture: Image | None = None
        self._scale, self._now, self._settled_at = 1.0, 0.0, 0.0
        self._arms = self._covered = self._working = self._trail = self._news = np.zeros((0, 0), np.uint8)
        self._covered_for: Array = np.zeros((0, 0))  # seconds
        self._clear_for: Array = np.zeros((0, 0))
        self._moved_at: Array = np.zeros((0, 0))
        self._accepting = False
        self._verdicts: dict[float, bool] = {}  # on each rest, by when it began: whether it is no arm's

    @property
    def is_ready(self) -> bool:
        """It takes two frames to see what is at rest."""
        return self._clear is not None

    @property
    def covered_share(self) -> float:
        return float(self._covered.mean()) if self._covered.size else 0

    def see(self, frame: Image, now: float) -> Glance:
        view, last, passed = thumbnail(frame, SMALL_PIXELS), self._last, now - self._now
        self._last, self._frame, self._now = view, frame, now
        if last is None or last.contrast.shape != view.contrast.shape or passed < 0:
            self._begin(frame, view.contrast.shape)
            return Glance()
        motion = without_specks(view.changed_since(last))
        self._moved_at[motion] = now
        if self._clear is None or self._settled is None:
            self._clear, self._settled, self._picture = view, view, frame
            return Glance(changed=True)
        changed = without_specks(view.changed_since(self._clear))
        arms = self._arms_in(view, self._clear, self._settled, changed)
        tumbles = self._tumbles(motion, arms | self._arms)
        self._covered = _grown(arms | self._arms | _grown(motion.view(np.uint8), BRIDGED_PIXELS), MARGIN_PIXELS)
        self._arms, self._accepting, self._trail = arms, False, self._trail | arms
        self._covered_for = (self._covered_for + passed) * self._covered
        self._clear_for = (self._clear_for + passed) * (1 - self._covered)
        resting = _grown((self._covered_for >= RESTING_SECONDS).view(np.uint8), FIDGET_PIXELS)
        self._working = self._covered & ~resting
        shown = without_specks(changed & (self._covered == 0))
        self._news |= shown.view(np.uint8)
        self._clear = _updated(self._clear, view, self._covered)
        if now - self._settled_at >= SETTLING_SECONDS / 2:
            unsettled = (self._clear_for < SETTLING_SECONDS).view(np.uint8)
            self._settled, self._settled_at = _updated(self._settled, view, unsettled), now
        if shown.any() or not self._covered.any():
            self._compose()
        return Glance(bool(shown.any()), tumbles)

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

    def take_trail(self) -> tuple[Outline, ...]:
        """Where arms have been since it was last asked."""
        trail, self._trail = self._trail, self._arms
        return self._outlines(trail)

    def is_worked_on(self, places: Iterable[Outline]) -> bool:
        """Whether something moves over those places, or beside a change. A resting or fidgeting hand does not."""
        return bool(self._working.any() and self._working[self._mask(places) | (_grown(self._news, 3) > 0)].any())

    def hidden_for(self, places: Iterable[Outline]) -> float:
        """For how many seconds some of those places has been covered."""
        return float(self._covered_for[self._mask(places)].max(initial=0)) if self._covered.any() else 0

    def _compose(self) -> Image:
        frame, before = self._frame, self._picture
        assert frame is not None and before is not None
        if self._covered.any() and before.shape == frame.shape:
            size = self._covered.shape[::-1]
            samples = (cv2.resize(each, size, interpolation=cv2.INTER_NEAREST) for each in (frame, before))
            now, then = (sum(cv2.mean(sample, 1 - self._covered)) + 1 for sample in samples)
            frame = frame.copy()
            for outline in self._outlines(self._covered):
                corners = np.array(outline, np.int32).clip(0, np.subtract(frame.shape[1::-1], 1))
                left, top, width, height = cv2.boundingRect(corners)
                window = np.s_[top : top + height, left : left + width]
                mask = cv2.fillPoly(np.zeros((height, width), np.uint8), [corners - (left, top)], 1)
                cv2.copyTo(cv2.convertScaleAbs(before[window], alpha=now / then), mask, frame[window])
        self._picture = frame
        return frame

    def _begin(self, frame: Image, shape: tuple[int, ...]) -> None:
        self._clear, self._scale = None, frame.shape[1] / shape[1]
        self._arms = self._covered = self._working = self._trail = np.zeros(shape, np.uint8)
        self._verdicts, self._settled_at = {}, self._now
        self._news, self._clear_for = np.zeros(shape, np.uint8), np.zeros(shape)
        self._covered_for, self._moved_at = np.zeros(shape), np.full(shape, self._now)

    def _arms_in(self, view: Thumbnail, clear: Thumbnail, settled: Thumbnail, changed: Array) -> Array:
        """(h, w) bytes: 1 on the arms."""
        arms = np.zeros(changed.shape, np.uint8)
        if self._accepting or not (changed.any() or self._arms.any()):
            return arms
        differs = changed | _tinted(view, clear)
        if np.count_nonzero(differs) < LEAST_ARM_PIXELS:
            return arms
        differs &= view.changed_since(settled) | _tinted(view, settled)
        count, patches, boxes, _ = cv2.connectedComponentsWithStats(_grown(differs.view(np.uint8), BRIDGED_PIXELS))
        from_outside = np.bincount(_at_border(patches * differs), minlength=count) >= CROSSING_PIXELS
        # A sleeve of the table's colour cuts an arm off from the border, so a long patch is one until it rests.
        for number in np.flatnonzero((from_outside | (boxes[:, 2:4].max(axis=1) > FOREARM_PIXELS))[1:]) + 1:
            whole = (patches == number) & differs
            patch = whole & changed  # its edges; a coloured light has none
            if np.count_nonzero(patch) < LEAST_ARM_PIXELS:
                continue
            solid = _solid(whole.view(np.uint8))
            # Noise flickers along any edge, so a patch has moved only if a fair part of it has.
            moved_at = float(np.percentile(self._moved_at[patch], 95, method="lower"))
            if self._now - moved_at < PAUSE_SECONDS or (
                from_outside[number] and not self._is_no_arm(view, clear, patch, solid, moved_at)
            ):
                arms |= solid
        return arms

    def _is_no_arm(self, view: Thumbnail, clear: Thumbnail, patch: Array, solid: Array, moved_at: float) -> bool:
        """Whether a patch that has come to rest is furniture, a shadow, something that left, or a bump."""
        if self._now - moved_at > FURNITURE_SECONDS:
            return True
        if moved_at not in self._verdicts:
            self._verdicts = {at: no for at, no in self._verdicts.items() if self._now - at < FURNITURE_SECONDS}
            self._verdicts[moved_at] = bool(
                _tinted(view, clear)[solid > 0].mean() < TINTED_SHARE
                or _has_left(view, clear, solid)
                or (_spans_the_frame(patch) and is_a_bump(view, clear, patch))
            )
        return self._verdicts[moved_at]

    def _tumbles(self, motion: Array, arms: Array) -> tuple[Point, ...]:
        if not motion.any():
            return ()
        hands = cv2.morphologyEx(arms, cv2.MORPH_OPEN, np.ones((DIE_PIXELS,) * 2, np.uint8))
        moving = hands & (self._covered_for < RESTING_SECONDS)
        free = motion & ((_grown(moving, SHADOW_PIXELS) | _grown(hands, MARGIN_PIXELS)) == 0)
        _, patches, boxes, _ = cv2.connectedComponentsWithStats(_grown(free.view(np.uint8), BRIDGED_PIXELS))
        small = free & (boxes[:, 2:4].max(axis=1) <= TUMBLING_PIXELS)[patches]
        cells = np.unique(np.argwhere(small)[:, ::-1] // 2, axis=0)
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
    light = np.subtract(cv2.mean(view.colours, 1 - hidden), cv2.mean(before.colours, 1 - hidden))
    colours = cv2.copyTo(cv2.add(before.colours, tuple(light.tolist())), hidden, view.colours.copy())
    contrast = cv2.copyTo(before.contrast, hidden, view.contrast.copy())
    return Thumbnail(colours, contrast, cv2.copyTo(before.picture, hidden, view.picture.copy()))


def _tinted(view: Thumbnail, before: Thumbnail) -> Array:
    """(h, w): where the hue has changed otherwise than over the whole table. It finds a hand with faint edges."""
    hues = cv2.split(cv2.blur(view.colours - before.colours, (3, 3)))[1:]
    change = cv2.magnitude(*(hue - np.median(hue[::8, ::8]) for hue in hues))
    tinted: Array = change > max(TINT, NOISE_MULTIPLE * float(np.median(change[::8, ::8])))
    return tinted


def _has_left(view: Thumbnail, clear: Thumbnail, solid: Array) -> bool:
    """Whether the patch is the ghost of something in the plate: now it looks like the table around it."""
    around = _grown(solid, ARM_WIDTH_PIXELS) & ~_grown(solid, MARGIN_PIXELS)

    def looks(seen: Thumbnail, where: Array) -> Array:
        return np.concatenate(cv2.meanStdDev(seen.colours, mask=where)).ravel()

    now, then = (float(np.linalg.norm(looks(seen, solid) - looks(seen, around))) for seen in (view, clear))
    if then > GHOST_RATIO * now:
        return True
    # Among pieces there is no one look of the table, but an arm has colours that nothing else has.
    palette = Palette(view.colours[::2, ::2][solid[::2, ::2] == 0])
    now, then = (float((palette.share(seen.colours[solid > 0]) < STRANGE_SHARE).mean()) for seen in (view, clear))
    return then > 2 * now + GHOST_SHARE


def _at_border(values: Array) -> Array:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def _spans_the_frame(patch: Array) -> bool:
    """As the edges that a bump of the camera shifts do, and an arm seldom."""
    return bool(patch.any(axis=0).mean() > 0.5 or patch.any(axis=1).mean() > 0.5)


def _grown(mask: Array, pixels: int) -> Array:
    grown: Array = cv2.dilate(mask, np.ones((pixels, pixels), np.uint8))
    return grown


def _solid(edges: Array) -> Array:
    """From the outlines of things to the things."""
    if not edges.any():
        return edges
    closed = cv2.morphologyEx(edges, cv2.MORPH_CLOSE, np.ones((ARM_WIDTH_PIXELS,) * 2, np.uint8))
    outlines = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    solid: Array = cv2.drawContours(closed, outlines, -1, 1, cv2.FILLED)
    return solid
