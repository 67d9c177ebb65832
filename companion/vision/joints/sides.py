"""What is on the side of a tile, whichever tile it is: a small network on the pattern and the colours there."""

import numpy as np
from numpy.random import Generator

from calibration.images import Array
from companion.vision.classify.network import Network, fit_network

FAINT_CONTRAST = 0.04  # in logarithms: a window with less is plain, and is not made to look otherwise
FOLDS, FOLD_STEPS, UNITS, NOISE = 3, 400, (48, 16), 0.5


def values_of(seen: Array, tint: tuple[float, float, float]) -> Array:
    """(n, along, depth, 3) colours → (n, 1, values): the pattern at unit contrast, that contrast, and its colours."""
    means, cores = seen.mean(axis=(1, 2)), seen[:, seen.shape[1] // 3 : -(seen.shape[1] // 3), :3].mean(axis=(1, 2))
    pattern = (seen - means[:, None, None]).reshape(len(seen), -1)
    contrast = np.sqrt(np.square(pattern).mean(axis=1, keepdims=True) + FAINT_CONTRAST**2)
    return np.hstack([pattern / contrast, 6 * cores, means * tint, 2 * np.log(contrast / 0.12)], dtype=np.float32)[
        :, None
    ]


def fit_sides(values: Array, kinds: Array, count: int, random: Generator, steps: int = FOLD_STEPS) -> Network:
    """All kinds but the first are repeated, as they are few."""
    used = np.concatenate([np.arange(len(kinds)), np.flatnonzero(kinds)])
    return fit_network(values[used], kinds[used], count, np.ones((1, 1)), random, steps, UNITS, NOISE)


def log_chances(network: Network, values: Array) -> Array:
    return np.log(network.chances(values) + 1e-9)


def cross_validated(
    values: Array, kinds: Array, count: int, tiles: Array, random: Generator
) -> tuple[list[Network], Array]:
    """The folds' networks, and each window's `log_chances` by one that has not seen its tile."""
    networks, held_out = [], np.zeros((len(kinds), count))
    for fold in np.unique(tiles % FOLDS):
        own = tiles % FOLDS == fold
        rest = ~own | ~np.isin(kinds, kinds[~own])  # a kind that no other tile has cannot be held out
        networks.append(fit_sides(values[rest], kinds[rest], count, random))
        held_out[own] = log_chances(networks[-1], values[own])
    return networks, held_out
