"""A small network that is fitted at teaching: one layer shared by the cells of a crop, pooling, and softmax."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from calibration.images import Array

BATCH = 64
RATE, WEIGHT_DECAY = 0.012, 0.05
LABEL_SMOOTHING = 0.01  # made-up views are now and then labelled wrongly


@dataclass(frozen=True)
class Network:
    pooling: Array  # (regions, cells): each region is a weighted sum of cells
    layers: tuple[Array, ...]  # the weights and the bias of the shared, the hidden and the last layer

    def chances(self, cells: Array) -> Array:
        """(n, cells, values) → (n, classes)."""
        return self._forward(cells)[-1]

    def _forward(self, cells: Array) -> tuple[Array, Array, Array, Array]:
        shared, shared_bias, hidden, hidden_bias, last, last_bias = self.layers
        local = np.maximum(cells.reshape(-1, len(shared)) @ shared + shared_bias, 0)
        pooled = (self.pooling @ local.reshape(len(cells), -1, len(shared_bias))).reshape(len(cells), -1)
        units = np.maximum(pooled @ hidden + hidden_bias, 0)
        logits = units @ last + last_bias
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return local, pooled, units, odds / odds.sum(axis=1, keepdims=True)

    def _gradients(self, cells: Array, labels: Array) -> list[Array]:
        local, pooled, units, errors = self._forward(cells)
        errors[np.arange(len(cells)), labels] -= 1 - LABEL_SMOOTHING
        at_last = (errors - LABEL_SMOOTHING / errors.shape[1]) / len(cells)
        at_hidden = at_last @ self.layers[4].T * (units > 0)
        at_regions = (at_hidden @ self.layers[2].T).reshape(len(cells), len(self.pooling), -1)
        at_shared = (self.pooling.T @ at_regions).reshape(local.shape) * (local > 0)
        pairs = (cells.reshape(len(local), -1), at_shared), (pooled, at_hidden), (units, at_last)
        return [part for before, error in pairs for part in (before.T @ error, error.sum(axis=0))]


def fit_network(
    cells: Array,
    labels: Array,
    classes: int,
    pooling: Array,
    random: Generator,
    steps: int,
    units: tuple[int, int],
    noise: float,
) -> Network:
    """Cross-entropy, by AdamW. `cells` is (n, cells, values), of about unit spread; `labels` is (n,).

    `noise` is the spread of what is added to each batch's values, against learning the views by heart.
    """
    shapes = (cells.shape[2], units[0]), *pairwise((len(pooling) * units[0], units[1], classes))
    layers = tuple(
        part
        for inputs, outputs in shapes
        for part in (random.standard_normal((inputs, outputs), np.float32) / inputs**0.5, np.zeros(outputs, np.float32))
    )
    network = Network(pooling.astype(np.float32), layers)
    means, squares = ([np.zeros_like(part) for part in layers] for _ in range(2))
    grain = noise * random.standard_normal((4 * BATCH, *cells.shape[1:]), np.float32)  # drawing it anew is slow
    for step, batch in enumerate(random.integers(len(cells), size=(steps, BATCH))):
        values = cells[batch] + grain[random.integers(3 * BATCH) :][:BATCH]
        pace = RATE * (1 - step / steps) * (1 - 0.99 ** (step + 1)) ** 0.5
        for part, slope, mean, square in zip(
            layers, network._gradients(values, labels[batch]), means, squares, strict=True
        ):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            part -= pace * (mean / (np.sqrt(square) + 1e-6) + WEIGHT_DECAY * part)
    return network
