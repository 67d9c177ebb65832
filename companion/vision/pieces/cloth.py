"""Tells a piece from a tablecloth that looks like one: dots pass for pips, and checks for diamonds."""

import cv2
import numpy as np

from companion.vision.core.geometry import Pyramid, centred
from companion.vision.core.photometry import texture
from companion.vision.core.templates import COARSE, Detection

# A piece has an outline, and a cloth's pattern runs on past it. So much of the surroundings is compared too.
MARGIN_SIDES = 0.25
# How far off repeats are looked for. Like pieces in rows repeat as well, but not within their own side.
AROUND_SIDES, WITHIN_SIDES = 1.5, 0.8
# A repeat correlates this well, although perspective bends it and pieces lie on it.
REPEAT_CORRELATION = 0.68
# And nearly as well as the piece itself. A road that runs on over other tiles falls further short.
REPEAT_SHORTFALL = 0.14
# A piece may have its double on either hand. A cloth repeats all around.
LEAST_REPEATS = 3


def repeats(photo: Pyramid, match: Detection, reach_sides: float) -> bool:
    """Whether the same picture, with the same surroundings, shows again and again nearby."""
    margin, reach = round(MARGIN_SIDES * COARSE), round(reach_sides * COARSE)
    width, height = (round(extent * COARSE) + 2 * (margin + reach) for extent in match.template.extent)
    to_template = centred((width, height), COARSE)
    around = texture(photo.sample(match.pose @ to_template, (width, height)), COARSE)
    inner = around[margin:-margin, margin:-margin]
    alike = np.minimum(
        *(cv2.matchTemplate(part, part[reach:-reach, reach:-reach], cv2.TM_CCORR_NORMED) for part in (around, inner))
    )
    least = max(REPEAT_CORRELATION, match.correlation - REPEAT_SHORTFALL)
    peaks = (alike > least) & (alike == cv2.dilate(alike, np.ones((5, 5), np.uint8)))
    # Along a stripe the correlation is a ridge, without peaks.
    return bool(peaks.sum() > LEAST_REPEATS or (alike > least).sum() > 4 * COARSE)
