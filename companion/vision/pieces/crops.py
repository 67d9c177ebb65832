"""Parts the piece from the table in a crop: a strip along a side, or the corners around a round or six-sided piece."""

from collections.abc import Sequence

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.photometry import energy, log_opponent
from companion.vision.core.templates import RIM_SIDES

PIXELS = 64
# A crop may be this loose, and off its middle by that many of those pixels.
SCALES, NUDGES = (1.0, 0.96, 0.92, 0.88), (0, -1.5, 1.5)
# In logarithms: from the piece to the table, the log_opponent step by more than this along most of the outline.
LEAST_STEP, OUTLINE_SHARE = 0.15, 0.85
# One or two pieces may have a ring in their print. An outline is what most of them have.
LEAST_CROPS_SHARE = 0.7
# A hexagon is 1.15 times as long as wide. An oval on a longer piece is print.
MOST_OBLONG = 1.3
# A careless crop takes in up to this many of those pixels beside the piece.
WIDEST_STRIP = 6
_TURNS = np.radians(np.arange(0, 360, 4))
_SIXTH = np.pi / 3


def trimmed(crop: Image) -> Image:
    """Without strips of table, which would outweigh a sparse print. A strip on every side is the piece's border."""
    pixel = min(crop.shape[:2]) / PIXELS
    toned = log_opponent(cv2.resize(crop, None, fx=1 / pixel, fy=1 / pixel, interpolation=cv2.INTER_AREA))
    top, right, bottom, left = strips = [round(_strip(np.rot90(toned, turn)) * pixel) for turn in range(4)]
    return crop if all(strips) else crop[top : crop.shape[0] - bottom, left : crop.shape[1] - right].copy()


def _strip(toned: Array) -> int:
    """How far down an edge runs along the whole top of the picture, or 0."""
    band = cv2.resize(toned[: WIDEST_STRIP + 2].copy(), (8, WIDEST_STRIP + 2), interpolation=cv2.INTER_AREA)
    steps = np.sqrt(energy(band[1:] - band[:-1]))
    skewed = cv2.dilate(steps, np.ones((3, 1), np.uint8))
    if np.sort(skewed, axis=1)[:, 1].max() < LEAST_STEP:
        return 0
    depth = int(np.median(steps.argmax(axis=0))) + 1
    return depth if depth > round(RIM_SIDES * PIXELS) else 0  # no comparison looks at the rim anyway


def _outlines() -> list[Array]:
    """Each fills the square from -1 to 1."""
    ring = np.array([np.cos(_TURNS), np.sin(_TURNS)])
    six = ring / np.cos(_TURNS % _SIXTH - _SIXTH / 2)
    six /= six.max(axis=1, keepdims=True)
    return [ring, six, six[::-1]]


def common_mask(crops: Sequence[Image]) -> Image | None:
    """255 on the pieces, to be stretched over each crop. None where they are rectangles."""
    if np.median([max(crop.shape[:2]) / min(crop.shape[:2]) for crop in crops]) > MOST_OBLONG:
        return None
    smalls = [log_opponent(cv2.resize(crop, (PIXELS, PIXELS), interpolation=cv2.INTER_AREA)) for crop in crops]
    outlines = [outline * scale for outline in _outlines() for scale in SCALES]
    steps = [np.quantile([_step(small, line) for small in smalls], 1 - LEAST_CROPS_SHARE) for line in outlines]
    if max(steps) < LEAST_STEP:
        return None
    mask = np.zeros((PIXELS, PIXELS), np.uint8)
    inside = outlines[int(np.argmax(steps))] * (PIXELS / 2 - 1) + (PIXELS - 1) / 2
    cv2.fillConvexPoly(mask, np.rint(inside.T).astype(np.int32), 255)
    return mask


def _step(toned: Array, outline: Array) -> float:
    free = outline[:, np.abs(outline).max(axis=0) < 0.92 * np.abs(outline).max()]  # clear of the crop's own rim
    middles = np.array([(x, y) for x in NUDGES for y in NUDGES])[..., None] + (PIXELS - 1) / 2
    inner, outer = (
        cv2.remap(toned, *(middles + free * reach).astype(np.float32).swapaxes(0, 1), cv2.INTER_LINEAR)
        for reach in (PIXELS / 2 - 1.5, PIXELS / 2 + 1.5)
    )
    return float(np.sqrt(np.quantile(energy(inner - outer), 1 - OUTLINE_SHARE, axis=1).max()))
