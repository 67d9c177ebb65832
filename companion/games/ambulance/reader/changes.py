"""Where the table differs from the last frame, so that only that is read again."""

import cv2
import numpy as np

from calibration.images import Array
from companion.vision.aligning import PLAIN, Fit, Pyramid, pose_at
from companion.vision.comparing import energy, misfit, smoothed, tones
from companion.vision.pieces.spotting import Window

CARD_PIXELS = 8  # a card's side in the overview
# A card that comes or goes changes its place by far more than this, in logarithms; noise by far less.
CHANGED_CONTRAST = 0.08
# Another house number on the very same spot makes a misfit above 1; noise and a change of light stay below this.
SAME_MISFIT = 0.25


def overview(photo: Pyramid, card_side: float) -> Array:
    step = card_side / CARD_PIXELS
    width, height = (max(1, int(length / step)) for length in photo.photo.shape[1::-1])
    return tones(photo.sample(pose_at((step / 2, step / 2), step), (width, height)))


def changed_windows(before: Array, after: Array, card_side: float) -> list[Window]:
    """Each is wide enough to hold the whole of any card that lies partly on a change."""
    change = after - before
    change -= smoothed(change, 3 * CARD_PIXELS)  # the light's share
    changed = (smoothed(energy(change), 3) > CHANGED_CONTRAST**2).astype(np.uint8)
    around = cv2.dilate(changed, np.ones((CARD_PIXELS + 1,) * 2, np.uint8))
    boxes = cv2.connectedComponentsWithStats(around)[2][1:, :4] * card_side / CARD_PIXELS
    return [(left, top, left + width, top + height) for left, top, width, height in boxes.tolist()]


def look_of(photo: Pyramid, card: Fit) -> Array:
    return card.face.grid(PLAIN).seen(photo, card.pose)


def still_there(photo: Pyramid, card: Fit, look: Array) -> bool:
    return bool(misfit(look, look_of(photo, card), PLAIN).max() < SAME_MISFIT)
