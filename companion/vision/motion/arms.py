"""The one finder of arms: an arm is a patch that comes in from the frame's border, which a piece or a mug does not.

In video the patches are what differs from the background. One that has come to rest may turn out to be furniture, a
shadow, or the ghost of something that left. Lengths are in pixels of a thumbnail.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.photometry import Palette, box_mean, quantile
from companion.vision.motion.change import NOISE_MULTIPLE, Snapshot

SMALL_PIXELS = 256  # a thumbnail's long side; a die is four pixels wide
LIFT_LEVELS = 14  # black is raised by this: a webcam's blacks flicker with its exposure, and would pass for motion
CROSSING_PIXELS = 3  # of the outermost ones, that an arm covers where it comes in
BRIDGED_PIXELS = 3  # gaps in an arm's outline, where it is as bright as the table
ARM_WIDTH_PIXELS = 25  # a plain sleeve on a plain table shows only its two edges
MARGIN_PIXELS = 5  # around a cover, for its blur and its shadow
FOREARM_PIXELS = 56  # about 25 cm
HAND_PIXELS = 450  # in area, with its wrist and shadow. A tall piece that the border cuts has fewer.
LEAST_EDGE_PIXELS = 20
TINT = 0.05  # in log-opponent hue: skin differs from the likest wood by about twice that, and noise by half
TINTED_SHARE = 0.15  # of an arm and its shadow at least; a shadow alone has hardly any
OUTLINE_RATIO = 1.1  # a ghost's outline is plainer in the background than in the view, and an arm's is not
GHOST_RATIO = 3  # a patch stood out from its surroundings so much more than it does now
STRANGE_SHARE = 1e-4  # of the table: a colour that is rarer is not one of its own
GHOST_SHARE = 0.25  # of a patch; the pieces that an arm hides have strange colours too, but make up less
PAUSE_SECONDS = 0.9  # after this long without motion, a patch is looked into: is it an arm at all?
FURNITURE_SECONDS = 20.0  # no child keeps a hand motionless for so long; it is a bottle or a book


@dataclass(frozen=True)
class Thumbnail(Snapshot):
    picture: Image

    @cached_property
    def hues(self) -> list[Array]:
        """Red-green and blue-yellow, smoothed."""
        return [cv2.blur(cv2.extractChannel(self.colours, channel), (3, 3)) for channel in (1, 2)]


def thumbnail(frame: Image, pixels: int = SMALL_PIXELS) -> Thumbnail:
    scale = pixels / max(frame.shape[:2])
    width, height = max(8, round(frame.shape[1] * scale)), max(8, round(frame.shape[0] * scale))
    # Sixteen samples for each small pixel average the noise away, at a fraction of the cost of them all.
    small = cv2.resize(frame, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    small = cv2.resize(small, (width, height), interpolation=cv2.INTER_AREA)
    snapshot = Snapshot.of(cv2.convertScaleAbs(small, alpha=1 - LIFT_LEVELS / 255, beta=LIFT_LEVELS))
    return Thumbnail(snapshot.colours, snapshot.contrast, small)


def reaching_in(marked: Array, longest: float = np.inf) -> list[Array]:
    """(h, w) → masks of its patches that cross the border, or are longer than `longest`."""
    count, patches, boxes, _ = cv2.connectedComponentsWithStats(grown(marked, BRIDGED_PIXELS))
    patches *= marked
    crossing = np.bincount(_at_border(patches), minlength=count) >= CROSSING_PIXELS
    return [patches == number for number in np.flatnonzero(crossing | (boxes[:, 2:4].max(axis=1) > longest)) if number]


class ArmFinder:
    def __init__(self, pause_seconds: float) -> None:
        self.pause_seconds = pause_seconds
        self._verdicts: dict[float, bool] = {}  # on each rest, by when it began: whether it is no arm's

    def find(
        self, view: Thumbnail, clear: Thumbnail, settled: Thumbnail, changed: Array, moved_at: Array, now: float
    ) -> list[Array]:
        """(h, w) bytes for each arm. `changed` is against `clear`; `settled` has only what has lain for a while."""
        arms, tinted = list[Array](), _tinted(view, clear)
        differs = changed | tinted
        if np.count_nonzero(differs) < LEAST_EDGE_PIXELS:
            return arms
        if settled is not clear:
            differs &= view.changed_since(settled) | _tinted(view, settled)
        self._verdicts = {at: no for at, no in self._verdicts.items() if now - at < FURNITURE_SECONDS}
        # A sleeve of the table's colour cuts an arm off from the border, so a long patch is one until it rests.
        for patch in reaching_in(differs, FOREARM_PIXELS):
            edges = patch & changed  # a coloured light has none
            if np.count_nonzero(edges) < LEAST_EDGE_PIXELS or np.count_nonzero(solid := _solid(patch)) < HAND_PIXELS:
                continue
            # Noise flickers along any edge, so a patch has moved only if a fair part of it has.
            since = quantile(moved_at[edges], 0.95)
            if now - since >= self.pause_seconds:
                if now - since >= FURNITURE_SECONDS or _at_border(patch).sum() < CROSSING_PIXELS:
                    continue
                if since not in self._verdicts:
                    is_shadow = bool(tinted[solid > 0].mean() < TINTED_SHARE)
                    self._verdicts[since] = is_shadow or _has_left(view, clear, solid)
                if self._verdicts[since]:
                    continue
            arms.append(solid)
        return arms


def side_of(arm: Array) -> float | None:
    """Where it crosses the border, in degrees clockwise round the picture's middle, from its right."""
    rim = arm.copy()
    rim[1:-1, 1:-1] = 0
    if (crossing := cv2.findNonZero(rim)) is None:
        return None
    x, y = crossing.reshape(-1, 2).mean(axis=0) - np.divide(arm.shape[::-1], 2)
    return float(round(math.degrees(math.atan2(y, x)) % 360))


def grown(mask: Array, pixels: int) -> Array:
    larger: Array = cv2.dilate(mask.view(np.uint8), np.ones((pixels, pixels), np.uint8))
    return larger


def _tinted(view: Thumbnail, before: Thumbnail) -> Array:
    """(h, w): where the hue has changed otherwise than over the whole table. It finds a hand with faint edges."""
    hues = [cv2.subtract(now, then) for now, then in zip(view.hues, before.hues, strict=True)]
    change = cv2.magnitude(*(hue - np.float32(quantile(hue[::8, ::8])) for hue in hues))
    tinted: Array = change > max(TINT, NOISE_MULTIPLE * quantile(change[::8, ::8]))
    return tinted


def _has_left(view: Thumbnail, clear: Thumbnail, solid: Array) -> bool:
    """Whether the patch is the ghost of something in the background: now it looks like the table around it."""
    rim = cv2.morphologyEx(solid, cv2.MORPH_GRADIENT, np.ones((MARGIN_PIXELS,) * 2, np.uint8))
    now, then = (
        cv2.mean(Snapshot.of_colours(box_mean(seen.colours, MARGIN_PIXELS)).contrast, rim)[0] for seen in (view, clear)
    )
    if then > OUTLINE_RATIO * now:
        return True
    around = grown(solid, ARM_WIDTH_PIXELS) & ~grown(solid, MARGIN_PIXELS)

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


def _solid(edges: Array) -> Array:
    """From the outlines of things to the things."""
    closed = cv2.morphologyEx(edges.view(np.uint8), cv2.MORPH_CLOSE, np.ones((ARM_WIDTH_PIXELS,) * 2, np.uint8))
    outlines = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    solid: Array = cv2.drawContours(closed, outlines, -1, 1, cv2.FILLED)
    return solid
