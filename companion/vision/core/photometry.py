"""The one colour space, and what is measured in it.

Light multiplies a picture, so in logarithms a lamp or a shadow only adds a constant.
"""

import math

import cv2
import numpy as np

from calibration.images import Array, Image

# Added before the logarithm, so that the noise of black stays small.
BLACK_LEVELS = 12
_LOGARITHM = np.log(np.arange(256) + BLACK_LEVELS).astype(np.float32)
# Brightness, red against green, blue against yellow. Print varies less in colour, but shading leaves colour alone.
_OPPONENTS = np.array([[0.2, 0.45, 0.35], [0, -1.2, 1.2], [0.8, -0.4, -0.4]], np.float32)
_SUM = np.ones((1, 3), np.float32)

# Light changes little over this share of a piece's side, and print a lot.
LIGHT_SIDES = 0.3
# Contrast below this, in natural logarithms, is the sensor's noise.
NOISE_CONTRAST = 0.02


def log_opponent(picture: Image) -> Array:
    """(h, w, 3) bytes or floats of B, G, R → (h, w, 3) floats: log brightness, red-green and blue-yellow."""
    logs = cv2.LUT(picture, _LOGARITHM) if picture.dtype == np.uint8 else cv2.log(picture.clip(0) + BLACK_LEVELS)
    opponents: Array = cv2.transform(logs, _OPPONENTS)
    return opponents


def in_grey(picture: Image) -> Image:
    """Still of three channels."""
    grey: Image = cv2.transform(picture, np.full((3, 3), 1 / 3))
    return grey


def quantile(values: Array, share: float = 0.5) -> float:
    """The value of that rank. On a few thousand, it takes a fifth of the time of numpy's, which interpolates."""
    rank = int(share * (values.size - 1))
    return float(np.partition(values, rank, axis=None)[rank])


def box_mean(values: Array, width: float) -> Array:
    """The mean over a square about that many pixels wide."""
    box = max(3, int(width) // 2 * 2 + 1)
    means: Array = cv2.blur(values, (box, box), borderType=cv2.BORDER_REFLECT)
    return means


def channel_sum(values: Array) -> Array:
    """(h, w, 3) → (h, w)."""
    sums: Array = cv2.transform(values, _SUM)
    return sums


def energy(values: Array) -> Array:
    """(h, w, 3) → (h, w): each pixel's squared length."""
    return channel_sum(values * values)


def thrice(plane: Array) -> Array:
    """(h, w) → (h, w, 3). Several times quicker to multiply with than a broadcast."""
    planes: Array = cv2.merge([plane] * 3)
    return planes


def texture(picture: Image, side: float, mask: Array | None = None) -> Array:
    """Local contrast normalisation, for pieces whose side is that many pixels: a picture without its light.

    Each pixel's colour is taken against its surroundings, and strong contrast is tamed, so that a bright figure
    counts for no more than the print that it hides.
    """
    colours, width = cv2.GaussianBlur(log_opponent(picture), (3, 3), 0.7), side * LIGHT_SIDES
    if mask is None:
        detail = colours - box_mean(colours, width)
    else:
        weights = thrice(mask)
        detail = (colours - box_mean(colours * weights, width) / (box_mean(weights, width) + 1e-3)) * weights
    local = box_mean(energy(detail), width)
    usual = box_mean(local, 2 * side) if min(local.shape) > 3 * side else cv2.mean(local)[0]
    tamed: Array = detail * thrice(1 / np.sqrt(local + 0.3 * usual + NOISE_CONTRAST**2))
    return tamed


def correlation(one: Array, other: Array) -> float:
    """The cosine between two arrays of one shape: 1 for the very picture, about 0 for anything else."""
    one, other = one.ravel(), other.ravel()
    return float(one @ other) / (math.sqrt((one @ one) * (other @ other)) + 1e-6)


class Palette:
    """A smoothed histogram of log-opponent colours."""

    # Cells are tall in brightness, which a shadow changes, and narrow in hue.
    _CELL = np.array([0.2, 0.05, 0.05], np.float32)
    _LOWEST = np.array([2.4, -1.6, -1.6], np.float32)
    _CELLS = (17, 64, 64)

    def __init__(self, colours: Array) -> None:
        """From (..., 3) colours."""
        counts = np.bincount(self._cells(colours).ravel(), minlength=math.prod(self._CELLS)).astype(np.float32)
        spread = cv2.GaussianBlur(counts.reshape(self._CELLS[0], -1), (1, 5), sigmaX=0, sigmaY=0.9)
        by_hue = np.ascontiguousarray(spread.reshape(self._CELLS).transpose(1, 2, 0))
        self._shares = cv2.GaussianBlur(by_hue, (3, 3), 0.7).transpose(2, 0, 1).ravel() / max(1, colours.size // 3)

    def share(self, colours: Array) -> Array:
        """(..., 3) → (...): the share of the palette that is about that colour."""
        shares: Array = self._shares[self._cells(colours)]
        return shares

    def _cells(self, colours: Array) -> Array:
        cells = ((colours - self._LOWEST) / self._CELL).astype(np.int32)
        bright, red, blue = (cells[..., axis].clip(0, count - 1) for axis, count in enumerate(self._CELLS))
        return np.asarray((bright * self._CELLS[1] + red) * self._CELLS[2] + blue)
