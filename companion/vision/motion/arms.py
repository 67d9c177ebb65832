"""The one finder of arms: an arm is a patch that comes in from the frame's border, which a piece or a mug does not.

In video the patches are what differs from the background. One that has come to rest may turn out to be furniture, a
shadow, the ghost of something that left, or a bump of the camera. Lengths are in pixels of a thumbnail.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.geometry import Pyramid, shifting
from companion.vision.core.photometry import Palette
from companion.vision.core.templates import MEDIUM, Template
from companion.vision.motion.change import NOISE_MULTIPLE, Snapshot
from companion.vision.register.aligner import align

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
GHOST_RATIO = 3  # a patch stood out from its surroundings so much more than it does now
STRANGE_SHARE = 1e-4  # of the table: a colour that is rarer is not one of its own
GHOST_SHARE = 0.25  # of a patch; the pieces that an arm hides have strange colours too, but make up less
PAUSE_SECONDS = 0.9  # after this long without motion, a patch is looked into: is it an arm at all?
FURNITURE_SECONDS = 20.0  # no child keeps a hand motionless for so long; it is a bottle or a book


@dataclass(frozen=True)
class Thumbnail(Snapshot):
    picture: Image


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
    ) -> Array:
        """(h, w) bytes: 1 on the arms. `changed` is against `clear`; `settled` has only what has lain for a while."""
        arms, tinted = np.zeros(changed.shape, np.uint8), _tinted(view, clear)
        if np.count_nonzero(changed | tinted) < LEAST_EDGE_PIXELS:
            return arms
        differs = (changed | tinted) & (view.changed_since(settled) | _tinted(view, settled))
        self._verdicts = {at: no for at, no in self._verdicts.items() if now - at < FURNITURE_SECONDS}
        # A sleeve of the table's colour cuts an arm off from the border, so a long patch is one until it rests.
        for patch in reaching_in(differs, FOREARM_PIXELS):
            edges = patch & changed  # a coloured light has none
            if np.count_nonzero(edges) < LEAST_EDGE_PIXELS or np.count_nonzero(solid := _solid(patch)) < HAND_PIXELS:
                continue
            # Noise flickers along any edge, so a patch has moved only if a fair part of it has.
            since = float(np.percentile(moved_at[edges], 95, method="lower"))
            if now - since >= self.pause_seconds:
                if now - since >= FURNITURE_SECONDS or _at_border(patch).sum() < CROSSING_PIXELS:
                    continue
                if since not in self._verdicts:
                    is_shadow = bool(tinted[solid > 0].mean() < TINTED_SHARE)
                    self._verdicts[since] = is_shadow or _has_left(view, clear, solid) or _is_a_bump(view, clear, edges)
                if self._verdicts[since]:
                    continue
            arms |= solid
        return arms


def grown(mask: Array, pixels: int) -> Array:
    larger: Array = cv2.dilate(mask.view(np.uint8), np.ones((pixels, pixels), np.uint8))
    return larger


def _tinted(view: Thumbnail, before: Thumbnail) -> Array:
    """(h, w): where the hue has changed otherwise than over the whole table. It finds a hand with faint edges."""
    hues = cv2.split(cv2.blur(view.colours - before.colours, (3, 3)))[1:]
    change = cv2.magnitude(*(hue - np.median(hue[::8, ::8]) for hue in hues))
    tinted: Array = change > max(TINT, NOISE_MULTIPLE * float(np.median(change[::8, ::8])))
    return tinted


def _has_left(view: Thumbnail, clear: Thumbnail, solid: Array) -> bool:
    """Whether the patch is the ghost of something in the background: now it looks like the table around it."""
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


def _is_a_bump(view: Thumbnail, before: Thumbnail, edges: Array) -> bool:
    """Whether a move of the camera explains them: phase correlation for the shift, the aligner for the rest."""
    if max(edges.any(axis=0).mean(), edges.any(axis=1).mean()) <= 0.5:  # a bump shifts edges all over the frame
        return False
    table, photo = Template("table", before.picture), Pyramid(view.picture)
    shift = cv2.phaseCorrelate(before.colours[..., 0].copy(), view.colours[..., 0].copy())[0]
    rough = align(photo, table, shifting(*shift) @ table.pose, MEDIUM)
    move = align(photo, table, rough.pose, min(photo.size)).from_picture[:2]
    moved = cv2.warpAffine(
        before.colours, move, photo.size, view.colours.copy(), cv2.INTER_CUBIC, cv2.BORDER_TRANSPARENT
    )
    return bool((view.changed_since(Snapshot.of_colours(moved)) & edges).sum() < 0.1 * edges.sum())


def _at_border(values: Array) -> Array:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def _solid(edges: Array) -> Array:
    """From the outlines of things to the things."""
    closed = cv2.morphologyEx(edges.view(np.uint8), cv2.MORPH_CLOSE, np.ones((ARM_WIDTH_PIXELS,) * 2, np.uint8))
    outlines = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    solid: Array = cv2.drawContours(closed, outlines, -1, 1, cv2.FILLED)
    return solid
