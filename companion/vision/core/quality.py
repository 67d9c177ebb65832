"""What anybody would agree is wrong with a photo: it is dark, grey or blurred."""

import cv2
import numpy as np

from calibration.aim import edge_blur
from calibration.images import Array, Image, is_grey
from companion.storage.lessons import Lesson
from companion.words import _

# Of the brightest print. A dim room leaves 80 levels or more, even to a photo of pieces on a black cloth.
DARKEST_LEVELS = 40
BRIGHTEST_SHARE = 0.001  # of a photo: about a die's worth
SAMPLE_PIXELS, LEVEL_PIXELS = 320, 64  # along a photo: to find its brightest print, and its table


def is_dark(photo: Image) -> bool:
    if usual_level(photo) >= 2 * DARKEST_LEVELS:  # most photos are spared the search for their brightest print
        return False
    step = max(1, max(photo.shape[:2]) // SAMPLE_PIXELS)
    size = -(-photo.shape[1] // step), -(-photo.shape[0] // step)
    sample = cv2.blur(cv2.resize(photo, size, interpolation=cv2.INTER_NEAREST), (2, 2))
    levels = cv2.calcHist(
        [cv2.max(cv2.max(sample[..., 0], sample[..., 1]), sample[..., 2])], [0], None, [256], [0, 256]
    )
    return bool(levels[DARKEST_LEVELS:].sum() < BRIGHTEST_SHARE * levels.sum())


def usual_level(photo: Image) -> float:
    """The median of each pixel's brightest colour: the table's, as most of a photo is table."""
    step = max(1, max(photo.shape[:2]) // LEVEL_PIXELS)
    return float(np.median(np.maximum.reduce(cv2.split(np.ascontiguousarray(photo[::step, ::step])))))


def too_dark_words() -> str:
    return _("It is too dark to see. Is the camera covered?")


def grey_words() -> str:
    return _("This photo is grey, and I need to see the colours.")


def lesson_photo(lesson: Lesson, name: str, coloured: bool = False) -> Image:
    """The photo, unless it is too dark, or grey where colours are needed."""
    photo = lesson.photo(name)
    if is_dark(photo):
        lesson.object_to(name, _("it is too dark. Switch on more light."))
    if coloured and is_grey(photo):
        lesson.object_to(name, _("it is grey, and I need to see the colours."))
    return photo


def blurred_words() -> str:
    return _("it is blurred. Hold the camera still, and let it focus.")


def is_blurred(part: Image, finest_pixels: float) -> bool:
    """Whether its edges are smeared over more than the finest print that matters."""
    # Blur is measured best at a few pixels.
    shrink = max(1, finest_pixels / 2)
    grey = cv2.resize(
        cv2.cvtColor(part, cv2.COLOR_BGR2GRAY), None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA
    )
    blur = edge_blur(cv2.normalize(grey, None, 0, 255, cv2.NORM_MINMAX))
    return blur is not None and blur * shrink > finest_pixels


def check_sharp(lesson: Lesson, name: str, part: Image, finest_pixels: float) -> None:
    if is_blurred(part, finest_pixels):
        lesson.object_to(name, blurred_words())


def part_around(photo: Image, points: Array) -> Image:
    x, y, width, height = cv2.boundingRect(np.clip(points, 0, np.subtract(photo.shape[1::-1], 1)).astype(np.float32))
    return photo[y : y + height, x : x + width]
