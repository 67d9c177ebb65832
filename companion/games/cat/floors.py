"""Guesses the floors from the taps, so that a parent only has to check them."""

from collections.abc import Sequence

import numpy as np

from calibration.images import Point
from companion.games.cat.rules import GROUND_FLOOR, ROOF

STAIR_SHARE = 0.4  # of the steepest step: what rises more than this leads to the next floor
# In floors. A fire is drawn in a window, which is above the path more often than below it.
BELOW_THE_PATH = 0.25


def guess_floors(spaces: Sequence[Point], spots: Sequence[Point]) -> tuple[list[int], list[int]]:
    """Of spaces 1 to 12 and of the spots. The house may be turned any way."""
    path, fires = (np.array(points, float) @ [1, 1j] for points in (spaces, spots))
    up = upwards(spaces)
    heights, rises = (path / up).real, (np.diff(path) / up).real
    floors = np.minimum(np.cumsum([GROUND_FLOOR, *(rises > STAIR_SHARE * abs(rises).max())]), ROOF)
    known = np.unique(floors)
    levels = np.interp((fires / up).real, [heights[floors == floor].mean() for floor in known], known)
    return floors.tolist(), np.minimum(levels + BELOW_THE_PATH, ROOF - 1).astype(int).tolist()


def upwards(spaces: Sequence[Point]) -> complex:
    """The way to the roof in the photo, as x + iy: square to the way that most steps go."""
    path = np.array(spaces, float) @ [1, 1j]
    steps = np.diff(path)
    ways = (steps / np.maximum(abs(steps), 1e-9)) ** 2  # squared, so that left and right are one way
    together = abs(ways[:, None] - ways) < 0.6
    along = np.exp(0.5j * np.angle(ways[together[together.sum(axis=1).argmax()]].sum()))
    return complex(1j * along if ((path[-1] - path[0]) / along).imag > 0 else -1j * along)
