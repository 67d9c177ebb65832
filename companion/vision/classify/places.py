"""Names what is on a place, from a crop of it and the same crop of the empty print.

A pretrained backbone gives the features of each cell of both. A small network that is fitted at teaching pools them
in rings about the middle, so that it learns a piece in any turn from few views.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import cv2
import numpy as np
from numpy.random import Generator

from calibration.images import Array
from companion.vision.classify.network import BATCH as STEP_VIEWS
from companion.vision.classify.network import Network, fit_network
from companion.vision.core.backbone import STRIDES, feature_maps
from companion.vision.core.photometry import BLACK_LEVELS, channel_sum, log_opponent

CROP_PIXELS, PIECE_PIXELS = 48, 30  # a crop, and the larger pieces within it
CELLS = CROP_PIXELS // STRIDES[1]
GRAIN_PIXELS = STRIDES[0]  # the backbone was taught to care little for colour, so that is added at this grain
LINE_GAIN, FAINT_ENERGY = 4, 0.004  # the same for the finest lines; and what noise gives them
OWN_PIXELS = 2  # over which a place's say ends, half way to the next
MIDDLE_GREY = np.array([4.7, 0, 0], np.float32)
COLOUR_GAINS = np.array([2, 4, 4], np.float32)  # make it about as strong as a feature
BATCH, FIRST_VIEWS = 32, 320  # crops at once; and those that the principal components are taken from
COMPONENTS = 160
UNITS, EPOCHS, NOISE = (32, 64), 20, 0.7  # of each network's fitting
MEMBERS, VIEWS_A_MEMBER = (2, 4), 1000  # of the ensemble: the harder a lesson, the more they disagree
RING_RADII = (0.7, 1.6, 2.3, 3.0)  # in cells


@dataclass(frozen=True)
class Place:
    """What a crop is held against."""

    lines: Array  # (h, w, 3): the finest detail of its print
    own: Array  # (h, w) at the fine grain: near 1 where this is the nearest place
    empty: Array  # (cells, values): the features of its print


@dataclass(frozen=True)
class PlaceClassifier:
    mean: Array
    components: Array  # (values, COMPONENTS)
    networks: list[Network]

    def chances(self, crops: Array, places: Sequence[Place]) -> Array:
        """(n, CROP_PIXELS, CROP_PIXELS, 3) crops of those places → (n, classes)."""
        parts = (_compared(crops[at : at + BATCH], places[at : at + BATCH]) for at in range(0, len(crops), BATCH))
        cells = np.concatenate([_projected(part, self.mean, self.components) for part in parts])
        return np.asarray(np.mean([network.chances(cells) for network in self.networks], axis=0))


def crops_at(picture: Array, points: Array) -> Array:
    return np.array([cv2.getRectSubPix(picture, (CROP_PIXELS, CROP_PIXELS), at) for at in points.tolist()])


def places_at(empty: Array, points: Array, crowded: bool = True) -> list[Place]:
    """Unless they are `crowded`, each point has its whole crop to itself."""
    offsets = (np.indices((CROP_PIXELS // GRAIN_PIXELS,) * 2).T + 0.5) * GRAIN_PIXELS - CROP_PIXELS / 2
    owns = np.ones((len(points), *offsets.shape[:2]), np.float32)
    for own, at in zip(owns, points, strict=True):
        for other in points[np.linalg.norm(points - at, axis=1) < 2 * CROP_PIXELS] - at if crowded else ():
            if apart := np.linalg.norm(other):
                np.minimum(own, 0.5 + np.tanh((apart / 2 - offsets @ other / apart) / OWN_PIXELS) / 2, out=own)
    crops, starts = crops_at(empty, points), range(0, len(points), BATCH)
    prints = np.concatenate([_features(crops[at : at + BATCH], owns[at : at + BATCH]) for at in starts])
    return list(map(Place, _lines(crops).reshape(crops.shape), owns, prints))


def fit_classifier(
    views: Iterable[tuple[Array, Place, int]], classes: int, count: int, random: Generator, in_a_row: bool = False
) -> PlaceClassifier:
    """From that many views: each a crop, its place, and its class."""
    batches = _batches(islice(views, count))
    first = list(islice(batches, FIRST_VIEWS // BATCH))
    rows = np.concatenate([cells for cells, _ in first]).reshape(-1, first[0][0].shape[2])
    mean = rows.mean(axis=0)
    spreads, axes = np.linalg.eigh((rows - mean).T @ (rows - mean) / len(rows))
    # Half whitened: the faint components come up, and still count for less than the strong ones.
    components = axes[:, -COMPONENTS:] / (spreads[-COMPONENTS:] * spreads[-COMPONENTS:].mean()) ** 0.25
    cells, labels, done = np.empty((count, CELLS**2, COMPONENTS), np.float32), np.empty(count, int), 0
    for values, wanted in chain(first, batches):
        cells[done : done + len(values)] = _projected(values, mean, components)
        labels[done : done + len(values)] = wanted
        done += len(values)
    members, steps = int(np.clip(count // VIEWS_A_MEMBER, *MEMBERS)), EPOCHS * count // STEP_VIEWS
    pooling = _columns() if in_a_row else _rings()
    networks = [fit_network(cells, labels, classes, pooling, random, steps, UNITS, NOISE) for _ in range(members)]
    return PlaceClassifier(mean, components, networks)


def _batches(views: Iterator[tuple[Array, Place, int]]) -> Iterator[tuple[Array, Array]]:
    while batch := list(islice(views, BATCH)):
        crops, places, labels = zip(*batch, strict=True)
        yield _compared(np.array(crops), places), np.array(labels)


def _features(crops: Array, owns: Array) -> Array:
    """(n, cells, values). The finer ones leave out what is nearer to another place; the coarse ones see it all."""
    fine, coarse = (np.sqrt(stage).transpose(0, 2, 3, 1) for stage in feature_maps(crops))
    colours = (_grains(log_opponent(_column(crops))) - MIDDLE_GREY) * COLOUR_GAINS
    fine, colours = fine * owns[..., None], colours * owns[..., None]
    return np.concatenate([sum(_quarters(fine)) / 4, coarse, *_quarters(colours)], axis=3).reshape(
        len(crops), CELLS**2, -1
    )


def _compared(crops: Array, places: Sequence[Place]) -> Array:
    seen = _features(crops, np.array([place.own for place in places]))
    # A piece of the print's own colour shows in the finest lines: it hides some, and adds others.
    here, there = _lines(crops), _column(np.array([place.lines for place in places]))
    own, taught, shared = (_grains(channel_sum(product)) for product in (here * here, there * there, here * there))
    unlike = (own + taught - 2 * shared) / (own + taught + FAINT_ENERGY), (taught - shared) / (taught + FAINT_ENERGY)
    lines = LINE_GAIN * np.concatenate(_quarters(np.concatenate(unlike, axis=3).clip(-1, 2)), axis=3)
    parts = seen, np.abs(seen - [place.empty for place in places]), lines.reshape(len(crops), CELLS**2, -1)
    return np.concatenate(parts, axis=2)


def _lines(crops: Array) -> Array:
    """A difference of Gaussians of the logarithm, as one column of crops."""
    fine = cv2.GaussianBlur(cv2.log(_column(crops).clip(0) + BLACK_LEVELS), (5, 5), 0.8)
    return np.asarray(fine - cv2.blur(cv2.blur(fine, (7, 7)), (7, 7)))


def _column(crops: Array) -> Array:
    """OpenCV filters one tall picture far sooner than many small ones."""
    return crops.reshape(-1, CROP_PIXELS, 3)


def _grains(column: Array) -> Array:
    """(n, h, w, values): the means at the fine grain."""
    side = CROP_PIXELS // GRAIN_PIXELS
    small = cv2.resize(column, (side, len(column) // GRAIN_PIXELS), interpolation=cv2.INTER_AREA)
    return np.asarray(small.reshape(len(small) // side, side, side, -1))


def _quarters(grains: Array) -> list[Array]:
    """Each cell has two by two of the fine grain."""
    return [grains[:, y::2, x::2] for y in (0, 1) for x in (0, 1)]


def _projected(values: Array, mean: Array, components: Array) -> Array:
    return np.asarray(
        (values.reshape(-1, len(mean)) @ components - mean @ components).reshape(len(values), CELLS**2, -1)
    )


def _rings() -> Array:
    """(rings, cells)."""
    away = np.hypot(*np.indices((CELLS, CELLS)) - (CELLS - 1) / 2).ravel()
    rings = np.exp(-np.square((away - np.array(RING_RADII)[:, None]) / 0.5))
    return np.asarray(2 * rings / rings.sum(axis=1, keepdims=True))


def _columns() -> Array:
    """The same for pieces that abut in a row: by the distance along it, on the row and on its rails."""
    down, along = np.abs(np.indices((CELLS, CELLS)) - (CELLS - 1) / 2).reshape(2, -1)
    regions = 2 * along + (down > 2)
    columns = np.unique(regions)[:, None] == regions
    return np.asarray(2 * columns / columns.sum(axis=1, keepdims=True))
