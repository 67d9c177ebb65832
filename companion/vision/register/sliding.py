"""Tries every way of sliding the parts of a thing against each other. Small steps would stick on a repeating print."""

from functools import lru_cache

import numpy as np

from calibration.images import Array

COLUMNS, ROWS = 8, 3  # the parts
REACH_PIXELS = 12
# How far a camera above a table usually strains a flat thing from its own shape: it is drawn out lengthwise, sheared,
# and nearer at one end or side. In the units of `strain_of`.
USUAL_STRAINS = np.array([0.06, 0.07, 0.03, 0.03])
STRAIN_COST = 0.012  # a usual strain has to gain this share of the agreement
# What each of a homography's eight numbers adds to each strain.
STRAINING = np.array([[1, 0, 0, 0, -1, 0, 0, 0], [0, 1, 0, 1, 0, 0, 0, 0], np.eye(8)[6], np.eye(8)[7]])

_ALONG, _ACROSS = (np.mgrid[-1 : 1 : (2 * COLUMNS + 1) * 1j, -1 : 1 : (2 * ROWS + 1) * 1j][:, 1::2, 1::2]).reshape(
    2, -1
)


def parts_of(points: Array, size: tuple[int, int]) -> Array:
    """For each point, a row that is 1 at its part."""
    column, row = (points * (COLUMNS, ROWS) / size).astype(int).T
    return np.asarray(np.eye(COLUMNS * ROWS, dtype=np.float32)[column * ROWS + row])


def slides(lengthwise: bool) -> Array:
    reach = REACH_PIXELS if lengthwise else REACH_PIXELS // 3
    return np.arange(-reach, reach + 1, dtype=np.float32)


def strain_of(from_unit: Array) -> Array:
    """For a homography from coordinates that are 0 in the thing's middle and 1 at its end."""
    (a, b, x), (c, d, y), (along, across, _) = (from_unit / from_unit[2, 2]).tolist()
    shape = complex(b - x * across, d - y * across) / complex(a - x * along, c - y * along) / 1j
    return np.array([1 / abs(shape) - 1, -shape.imag / abs(shape), along, across])


def best_slide(gains: Array, strain: Array, size: tuple[int, int], lengthwise: bool) -> Array | None:
    """The eight numbers of the move that gains most, given each part's gain at each of `slides`. None is to stay."""
    places, numbers, strains = _ways(size, lengthwise)
    costs = np.square(strains + (strain / USUAL_STRAINS).astype(np.float32)[:, None]).sum(axis=0)
    best = (gains.ravel().take(places).sum(axis=0) / (1 + STRAIN_COST * costs)).argmax()
    moved = np.abs(places[:, best] // len(places) - len(gains) // 2).max()
    return numbers[:, best] if moved > 1 else None


@lru_cache(maxsize=8)
def _ways(size: tuple[int, int], lengthwise: bool) -> tuple[Array, Array, Array]:
    """For each way: where each part's move is in the table of gains, the homography's numbers, and the strains."""
    reach, bows = int(slides(lengthwise)[-1]), 2 * lengthwise
    reaches = (reach, reach, bows, 2 if lengthwise else reach)
    left, right, bow, lean = np.mgrid[tuple(slice(-most, most + 1) for most in reaches)].reshape(4, -1)
    shift, pull = (left + right) / 2 + bow, (right - left) / 2
    moves = shift + np.outer(_ALONG, pull) - np.outer(_ALONG**2, bow) + np.outer(_ACROSS, lean)
    places = (moves.round().clip(-reach, reach).astype(np.intp) + reach) * len(moves) + np.arange(len(moves))[:, None]
    numbers = np.zeros((8, len(shift)))
    first = 0 if lengthwise else 3
    numbers[first : first + 3] = pull * 2 / size[0], lean * 2 / size[1], shift * 2 / max(size)
    numbers[6] = bow * 2 * max(size) / size[0] ** 2
    return places, numbers, (STRAINING @ numbers / USUAL_STRAINS[:, None]).astype(np.float32)
