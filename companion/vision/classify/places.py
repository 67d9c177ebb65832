"""Names what is on a place, from a crop of it and the same crop of the empty print.

A pretrained backbone gives the features of each cell of both. A small network that is fitted at teaching pools them
in rings about the middle, so that it learns a piece in any turn from few views.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import cv2
import numpy as np
from numpy.random import Generator

from calibration.images import Array
from companion.vision.classify.network import Network, fit_network
from companion.vision.core.backbone import STRIDES, feature_maps
from companion.vision.core.photometry import log_opponent

CROP_PIXELS, PIECE_PIXELS = 48, 30  # a crop, and the larger pieces within it
CELLS = CROP_PIXELS // STRIDES[1]
COLOUR_PIXELS = 4  # the backbone was taught to care little for colour, so that is added at this grain
COLOUR_GAINS = np.array([2, 4, 4], np.float32)  # make it about as strong as a feature
BATCH, FIRST_VIEWS = 32, 320  # crops at once; and those that the principal components are taken from
COMPONENTS = 160
MEMBERS, STEPS, NOISE = 2, 700, 0.7  # of the ensemble, and of each one's fitting
RING_RADII = (0.7, 1.6, 2.3, 3.0)  # in cells


@dataclass(frozen=True)
class PlaceClassifier:
    mean: Array
    components: Array  # (values, COMPONENTS)
    networks: list[Network]

    def chances(self, crops: Array, prints: Array) -> Array:
        """(n, CROP_PIXELS, CROP_PIXELS, 3) crops, and `features` of their print → (n, classes)."""
        cells = _projected(_compared(features(crops), prints), self.mean, self.components)
        return np.asarray(np.mean([network.chances(cells)[0] for network in self.networks], axis=0))


def features(crops: Array) -> Array:
    """(n, CROP_PIXELS, CROP_PIXELS, 3) → (n, cells, values)."""
    return np.concatenate([_features(crops[at : at + BATCH]) for at in range(0, len(crops), BATCH)])


def fit_classifier(
    views: Iterable[tuple[Array, Array, int]], classes: int, count: int, random: Generator
) -> PlaceClassifier:
    """From that many views: each a crop, the `features` of its print, and its class."""
    batches = _batches(islice(views, count))
    first = list(islice(batches, FIRST_VIEWS // BATCH))
    rows = np.concatenate([cells for cells, _ in first]).reshape(-1, first[0][0].shape[2])
    mean = rows.mean(axis=0)
    spreads, axes = np.linalg.eigh((rows - mean).T @ (rows - mean) / len(rows))
    # Half whitened: the faint components come up, and still count for less than the strong ones.
    components = axes[:, -COMPONENTS:] / (spreads[-COMPONENTS:] * spreads[-COMPONENTS:].mean()) ** 0.25
    cells, labels, done = np.empty((count, CELLS**2, COMPONENTS), np.float32), np.empty((count, 1), int), 0
    for values, wanted in chain(first, batches):
        cells[done : done + len(values)] = _projected(values, mean, components)
        labels[done : done + len(values), 0] = wanted
        done += len(values)
    networks = [fit_network(cells, labels, [classes], _rings(), random, STEPS, noise=NOISE) for _ in range(MEMBERS)]
    return PlaceClassifier(mean, components, networks)


def _batches(views: Iterator[tuple[Array, Array, int]]) -> Iterator[tuple[Array, Array]]:
    while batch := list(islice(views, BATCH)):
        crops, prints, labels = map(np.array, zip(*batch, strict=True))
        yield _compared(features(crops), prints), labels


def _features(crops: Array) -> Array:
    fine, coarse = (np.sqrt(stage).transpose(0, 2, 3, 1) for stage in feature_maps(crops))
    fine = (fine[:, ::2, ::2] + fine[:, 1::2, ::2] + fine[:, ::2, 1::2] + fine[:, 1::2, 1::2]) / 4
    column, grain = crops.reshape(-1, CROP_PIXELS, 3), STRIDES[1] // COLOUR_PIXELS
    small = cv2.resize(log_opponent(column), None, None, 1 / COLOUR_PIXELS, 1 / COLOUR_PIXELS, cv2.INTER_AREA)
    colours = (small * COLOUR_GAINS).reshape(len(crops), CELLS, grain, CELLS, grain * 3).swapaxes(2, 3)
    parts = fine, coarse, colours.reshape(len(crops), CELLS, CELLS, -1)
    return np.concatenate(parts, axis=3).reshape(len(crops), CELLS**2, -1)


def _compared(seen: Array, prints: Array) -> Array:
    return np.concatenate([seen, np.abs(seen - prints)], axis=2)


def _projected(values: Array, mean: Array, components: Array) -> Array:
    return np.asarray(
        (values.reshape(-1, len(mean)) @ components - mean @ components).reshape(len(values), CELLS**2, -1)
    )


def _rings() -> Array:
    """(rings, cells)."""
    away = np.hypot(*np.indices((CELLS, CELLS)) - (CELLS - 1) / 2).ravel()
    rings = np.exp(-np.square((away - np.array(RING_RADII)[:, None]) / 0.5))
    return np.asarray(2 * rings / rings.sum(axis=1, keepdims=True))
