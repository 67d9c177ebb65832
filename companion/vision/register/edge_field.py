"""Which way a picture's edges run, whatever the light and whichever side of them is the darker."""

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.photometry import channel_sum, log_opponent

# A slope of the logarithm, per pixel, below which there is only a camera's noise.
FAINT_SLOPE = 0.02
SHADE_WEIGHT = 0.25  # makes the third plane about as strong as the other two


def edge_field(picture: Image) -> Array:
    """An orientation field of three planes. Two are the cosine and sine of twice the edge's angle, by its salience.

    The third is where the print is lighter or darker than around it, which tells one stretch of an edge from the next.
    """
    colours = log_opponent(picture)
    dx, dy = cv2.Sobel(colours, -1, 1, 0, scale=1 / 8), cv2.Sobel(colours, -1, 0, 1, scale=1 / 8)
    xx, yy, xy = (channel_sum(product) for product in (dx * dx, dy * dy, dx * dy))
    strength = xx + yy
    usual = strength + cv2.blur(strength, (7, 7)) + FAINT_SLOPE**2
    sharp = cv2.merge([(xx - yy) / usual, 2 * xy / usual])
    # Wood grain runs one way everywhere, and must not pass for a straight side.
    ways = cv2.GaussianBlur(sharp, (5, 5), 0.9) - 0.8 * cv2.blur(sharp, (11, 11))
    brightness = cv2.extractChannel(colours, 0)
    shades = cv2.GaussianBlur(brightness, (3, 3), 0.8) - cv2.blur(brightness, (5, 5))
    shades *= SHADE_WEIGHT / cv2.sqrt(cv2.blur(shades * shades, (5, 5)) + FAINT_SLOPE**2)
    field: Array = cv2.merge([ways, shades])
    return field


def field_at(field: Array, x: Array, y: Array) -> Array:
    """The field at rows of points, and nothing outside it."""
    values: Array = cv2.remap(field, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR)
    return values
