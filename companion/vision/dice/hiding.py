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
SHARP = 0.03
ARM_FACES = 3.5  # an arm with its hand is longer than this; a token is shorter


def too_dark(photo: Image, table: Image) -> bool:
    sample = cv2.blur(cv2.resize(photo, (96, 64), interpolation=cv2.INTER_NEAREST), (2, 2))
    return bool(sample.max() < DARKEST_LEVELS and sample.mean() < DARKEST_SHARE * table[::8, ::8].mean())


def something_reaches_in(photo: Image, face_width: float, table: Image) -> bool:
    """An arm comes from the rim. It adds long outlines to a plain table, and a calm patch to a patterned one."""
    scale = min(FACE_PIXELS / face_width, MOST_PIXELS / max(photo.shape[:2]), 1)
    size = (max(8, round(photo.shape[1] * scale)), max(8, round(photo.shape[0] * scale)))
    while photo.shape[1] >= 4 * size[0]:
        photo = cv2.resize(photo, (photo.shape[1] // 2, photo.shape[0] // 2))
    toned = tones(cv2.GaussianBlur(cv2.resize(photo, size, interpolation=cv2.INTER_AREA), (0, 0), 0.7))
    taught = tones(cv2.GaussianBlur(cv2.resize(table, size, interpolation=cv2.INTER_AREA), (0, 0), 0.7))
    face = max(3, round(face_width * scale))
    slopes, known = _slopes(toned), _slopes(taught)
    same_table = _correlation(slopes[2], known[2]) > 0.5
    return _reaches_in(_new_outlines(slopes, known if same_table else None), face) or _reaches_in(
        _calm(slopes[2], known[2] if same_table else None, face), face
    )


def _slopes(toned: Array) -> tuple[Array, Array, Array]:
    """Across, down, and both; less the gentle slope of a shadow or a glare."""
    fine = toned - cv2.blur(toned, (5, 5))
    ones = np.array([[1, 6, 6]], np.float32)  # a shadow has no colour
    across, down = (
        cv2.sqrt(cv2.transform(np.square(cv2.Sobel(fine, -1, *way, scale=1 / 6)), ones)) for way in ((1, 0), (0, 1))
    )
    return across, down, cv2.magnitude(across, down)


def _correlation(one: Array, other: Array) -> float:
    return float(cv2.matchTemplate(np.sqrt(one), np.sqrt(other), cv2.TM_CCOEFF_NORMED)[0, 0])


def _new_outlines(slopes: tuple[Array, Array, Array], known: tuple[Array, Array, Array] | None) -> Array:
    new = np.zeros(slopes[0].shape, bool)
    for way in (0, 1):  # apart, because wood has its grain one way only
        usual = 2.5 * float(np.percentile(slopes[way][::3, ::3], 85))
        limit = usual if known is None else np.minimum(usual, 2 * cv2.dilate(known[way], np.ones((3, 3))) + SHARP)
        if known is not None:
            limit = np.maximum(limit, 1.5 * cv2.dilate(known[way], np.ones((3, 3))))
        new |= slopes[way] > np.maximum(SHARP * 0.6, limit)
    return np.asarray(cv2.dilate(new.astype(np.uint8), np.ones((5, 5), np.uint8)))


def _calm(slope: Array, known: Array | None, face: int) -> Array:
    window = np.ones((face * 3 // 2,) * 2, np.uint8)
    busy = cv2.dilate(slope, window)
    usual = float(np.median(busy[::3, ::3])) if known is None else cv2.dilate(known, window)
    calm = ((busy < 0.25 * usual) & (usual > SHARP)).astype(np.uint8)
    return np.asarray(cv2.dilate(calm, window, iterations=2))


def _reaches_in(mask: Array, face: int) -> bool:
    left, top, wide, high = cv2.connectedComponentsWithStats(mask)[2][1:, :4].T
    gap = np.min([left, top, mask.shape[1] - left - wide, mask.shape[0] - top - high], axis=0)
    length = np.maximum(wide, high) / face
    return bool(((gap <= face) & (length > ARM_FACES)).any())
