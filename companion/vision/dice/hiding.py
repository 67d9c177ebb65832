"""Whether a die could be hidden in a photo that shows none: an empty table is an answer, a hand on it is not."""

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.dice.faces import tones

FACE_PIXELS = 16  # fingers still have outlines at this size
MOST_PIXELS = 480
DARKEST_LEVELS = 25  # under a covered lens, or in a dark room, nothing is brighter
DARKEST_SHARE = 0.25  # of the lesson's brightness, since a black table is dark anyway
# In tones a pixel: the outline of a hand on a table of its own colour is sharper; the edge of a shadow is softer.
SHARP = 0.016
SHADOW_HUE = 0.025  # in tones: the colour changes by less across the edge of a shadow, however sharp
SAME_TABLE = 0.5  # the correlation of its pattern with the lesson's, where the camera has not moved
LEAST_PATTERN_SHARE = 0.25  # that the strongest glare leaves
ARM_FACES = 3.5  # an arm with its hand is longer than this; a token is shorter


def too_dark(photo: Image, table: Image) -> bool:
    sample = cv2.blur(cv2.resize(photo, (96, 64), interpolation=cv2.INTER_NEAREST), (2, 2))
    return bool(sample.max() < DARKEST_LEVELS and sample.mean() < DARKEST_SHARE * table[::8, ::8].mean())


def something_reaches_in(photo: Image, face_width: float, table: Image) -> bool:
    """An arm comes from the rim. It adds long outlines to a plain table, and hides the pattern of any other."""
    scale = min(FACE_PIXELS / face_width, MOST_PIXELS / max(photo.shape[:2]), 1)
    size = (max(8, round(photo.shape[1] * scale)), max(8, round(photo.shape[0] * scale)))
    face = max(3, round(face_width * scale))
    toned = _small_tones(photo, size)
    seen, taught = _detail(toned), _detail(_small_tones(table, size))
    hues = cv2.morphologyEx(cv2.blur(toned, (3, 3)), cv2.MORPH_GRADIENT, np.ones((9, 9), np.uint8))
    coloured = np.hypot(hues[..., 1], hues[..., 2]) > SHADOW_HUE + hues[..., 0] * 0.04
    slopes = _slopes(seen)
    if cv2.matchTemplate(_tamed(seen), _tamed(taught), cv2.TM_CCORR_NORMED)[0, 0] > SAME_TABLE:
        signs = _outlines(slopes, _slopes(taught)), _lost_pattern(seen, taught, face)
    else:
        signs = _outlines(slopes, (np.zeros_like(slopes[0]),) * 2), _calm(cv2.magnitude(*slopes), face)
    return _reaches_in(signs[0] & coloured | signs[1], face)


def _small_tones(photo: Image, size: tuple[int, int]) -> Array:
    while photo.shape[1] >= 2 * size[0] and photo.shape[0] >= 2:
        photo = cv2.resize(photo, (photo.shape[1] // 2, photo.shape[0] // 2))
    return np.asarray(cv2.GaussianBlur(tones(cv2.resize(photo, size)), (0, 0), 0.8))


def _detail(toned: Array) -> Array:
    """Without the gentle slope of a shadow or a glare."""
    return np.asarray(toned - cv2.blur(toned, (5, 5)))


def _tamed(detail: Array) -> Array:
    return np.asarray(np.clip(detail[..., 0], -SHARP, SHARP))


def _slopes(detail: Array) -> tuple[Array, ...]:
    """Across and down, apart, because wood has its grain one way only."""
    weights = np.array([[1, 3, 3]], np.float32)  # a shadow has no colour
    slopes = (cv2.Sobel(detail, -1, *way, scale=1 / 6) for way in ((1, 0), (0, 1)))
    return tuple(cv2.sqrt(cv2.transform(slope * slope, weights)) for slope in slopes)


def _outlines(slopes: tuple[Array, ...], known: tuple[Array, ...]) -> Array:
    new = np.zeros(slopes[0].shape, bool)
    for slope, taught in zip(slopes, known, strict=True):
        usual = max(SHARP, 2.5 * float(np.percentile(slope[::3, ::3], 85)))
        new |= slope > np.maximum(usual, 1.5 * cv2.dilate(taught, np.ones((3, 3), np.uint8)))
    return np.asarray(cv2.dilate(new.astype(np.uint8), np.ones((5, 5), np.uint8)))


def _lost_pattern(seen: Array, taught: Array, face: int) -> Array:
    seen, taught, window = _tamed(seen), _tamed(taught), (face | 1,) * 2
    pattern, kept = cv2.blur(taught * taught, window), cv2.blur(seen * taught, window)
    lost = (kept < LEAST_PATTERN_SHARE * pattern) & (pattern > (SHARP / 4) ** 2)
    return np.asarray(cv2.dilate(lost.astype(np.uint8), np.ones(window, np.uint8)))


def _calm(slope: Array, face: int) -> Array:
    window = np.ones((face * 3 // 2,) * 2, np.uint8)
    busy = cv2.dilate(slope, window)
    usual = float(np.median(busy[::3, ::3]))
    calm = (busy < LEAST_PATTERN_SHARE * usual) & (usual > SHARP)
    return np.asarray(cv2.dilate(calm.astype(np.uint8), window, iterations=2))


def _reaches_in(mask: Array, face: int) -> bool:
    left, top, wide, high = cv2.connectedComponentsWithStats(mask)[2][1:, :4].T
    gap = np.min([left, top, mask.shape[1] - left - wide, mask.shape[0] - top - high], axis=0)
    length = np.maximum(wide, high) / face
    return bool(((gap <= face) & (length > ARM_FACES)).any())
