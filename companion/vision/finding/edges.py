"""Which way a picture's edges run, whatever the light and whichever side of them is the darker."""

import cv2
import numpy as np

from calibration.images import Array, Image

LOGARITHM = np.log(np.arange(256, dtype=np.float32) + 10)  # the 10 keeps the noise of black small
# A slope of the logarithm, per pixel, below which there is only a camera's noise.
FAINT_SLOPE = 0.02
SHADE_WEIGHT = 0.25  # makes the third plane about as strong as the other two
SUM = np.ones((1, 3), np.float32)


def edge_field(picture: Image) -> Array:
    """Three planes. Two are the cosine and sine of twice the edge's angle, times how much it stands out.

    The third is where the print is lighter or darker than around it, which tells one stretch of an edge from the next.
    """
    levels = cv2.LUT(picture, LOGARITHM)
    dx, dy = cv2.Sobel(levels, -1, 1, 0, scale=1 / 8), cv2.Sobel(levels, -1, 0, 1, scale=1 / 8)
    xx, yy, xy = (cv2.transform(product, SUM) for product in (dx * dx, dy * dy, dx * dy))
    energy = xx + yy
    usual = energy + cv2.blur(energy, (7, 7)) + 3 * FAINT_SLOPE**2
    sharp = cv2.merge([(xx - yy) / usual, 2 * xy / usual])
    # Wood grain runs one way everywhere, and must not pass for a straight side.
    ways = cv2.GaussianBlur(sharp, (5, 5), 0.9) - 0.8 * cv2.blur(sharp, (11, 11))
    brightness = cv2.transform(levels, SUM / 3)
    shades = cv2.GaussianBlur(brightness, (3, 3), 0.8) - cv2.blur(brightness, (5, 5))
    shades *= SHADE_WEIGHT / cv2.sqrt(cv2.blur(shades * shades, (5, 5)) + FAINT_SLOPE**2)
    field: Array = cv2.merge([ways, shades])
    return field


def sample(field: Array, x: Array, y: Array) -> Array:
    """The field at rows of points, and nothing outside it."""
    values: Array = cv2.remap(field, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR)
    return values
