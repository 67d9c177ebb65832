"""How a tile's pixels are looked at, alike in the lesson and in play."""

from functools import cache

import cv2
import numpy as np

from calibration.images import Array, Image

LOGARITHM = np.log(np.arange(256, dtype=np.float32) + 12)  # the 12 keeps the noise of black small
OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [0, -0.7, 0.7], [0.8, -0.4, -0.4]], np.float32)
# An end is looked for in these columns, and this many rows either side of a position. Column 0 is half the neighbour's.
END_COLUMNS = slice(1, 6)
END_REACH_ROWS = 3


def tones(picture: Image) -> Array:
    """Brightness and two colour differences, in which light adds instead of multiplying."""
    mixed: Array = cv2.transform(cv2.LUT(picture, LOGARITHM), OPPONENTS)
    return mixed


def end_patches(tiles: Array, rows: Array) -> Array:
    """For tiles in tones: by tile, side (left, right) and row, the patch in which an end would be, as one vector."""
    height = tiles.shape[-3]
    sides = np.stack([tiles[..., END_COLUMNS, :], tiles[..., ::-1, :][..., END_COLUMNS, :]], axis=-4)
    patches = _folding(height, tuple(rows)) @ sides.reshape(*sides.shape[:-2], -1)
    folded: Array = patches.reshape(*sides.shape[:-3], len(rows), -1)
    return folded


@cache
def _folding(height: int, rows: tuple[float, ...]) -> Array:
    """Reads a patch about each row, and folds it: a tile can be turned, so an end is the same up as down."""
    steps = np.arange(END_REACH_ROWS + 1)
    wanted = (np.array(rows)[:, None] + np.array([steps, -steps])[:, None]).clip(1, height - 2)
    weights: Array = (1 - np.abs(wanted[..., None] - np.arange(height))).clip(0).mean(axis=0)
    return weights.reshape(-1, height).astype(np.float32)


@cache
def slopes(height: int, width: int) -> Array:
    """Orthonormal columns for the gentle slopes of light over that many pixels."""
    y, x = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j].reshape(2, -1)
    return np.linalg.qr(np.column_stack([np.ones_like(x), x, y]))[0].astype(np.float32)


def hose_plane(picture_tones: Array, mix: Array) -> Array:
    """Softened, so that half a pixel out of place matters little."""
    plane: Array = cv2.GaussianBlur(cv2.transform(picture_tones, mix), (3, 3), 0.7)
    return plane


def pattern(plane: Array) -> Array:
    """A tile's plane without its rim and its light, as a vector."""
    inner = plane[1:-1, 1:-1]
    light = slopes(*inner.shape)
    flat: Array = inner.ravel() - light @ (inner.ravel() @ light)
    return flat


def left_side(plane: Array) -> Array:
    """The pattern of the columns in which a tile's left end lies, as a unit vector."""
    side = pattern(plane[1:-1, : END_COLUMNS.stop + 1])
    return np.asarray(side / (np.linalg.norm(side) + 1e-6))
