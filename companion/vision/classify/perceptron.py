"""A perceptron with one hidden layer, fitted at teaching. It scores each window along an edge with the same weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calibration.images import Array

HIDDEN_UNITS = 32
STEPS, BATCH_EDGES, RATE = 300, 80, 0.01
# Weight decay. A lesson has far fewer edges than a window has pixels.
HIDDEN_DECAY, OUTPUT_DECAY = 0.01, 0.005


@dataclass(frozen=True)
class Perceptron:
    hidden: Array  # (values, units)
    output: Array  # (units, marks)

    def logits(self, windows: Array) -> Array:
        """(edges, windows, values) → (edges, windows × marks + 1). The last is for no mark in any window, and is 0."""
        return _with_none(np.maximum(windows @ self.hidden, 0) @ self.output)

    @classmethod
    def mean_of(cls, members: Sequence["Perceptron"]) -> "Perceptron":
        return cls(
            np.hstack([one.hidden for one in members]), np.vstack([one.output for one in members]) / len(members)
        )


def fit_perceptron(windows: Array, wanted: Array, marks: int, random: np.random.Generator) -> Perceptron:
    """Softmax cross-entropy, by Adam. `wanted` indexes the logits of each edge."""
    shapes = (windows.shape[2], HIDDEN_UNITS), (HIDDEN_UNITS, marks)
    hidden, output = (0.05 * random.standard_normal(shape, np.float32) for shape in shapes)
    means, squares = ([np.zeros(shape, np.float32) for shape in shapes] for _ in range(2))
    for step, batch in enumerate(random.integers(len(windows), size=(STEPS, BATCH_EDGES))):
        values = windows[batch].reshape(-1, windows.shape[2])
        units = np.maximum(values @ hidden, 0)
        logits = _with_none((units @ output).reshape(BATCH_EDGES, windows.shape[1], marks))
        errors = np.exp(logits - logits.max(axis=1, keepdims=True))
        errors /= errors.sum(axis=1, keepdims=True)
        errors[np.arange(BATCH_EDGES), wanted[batch]] -= 1
        errors = errors[:, :-1].reshape(len(values), marks) / BATCH_EDGES
        gradients = (
            values.T @ (errors @ output.T * (units > 0)) + HIDDEN_DECAY * hidden,
            units.T @ errors + OUTPUT_DECAY * output,
        )
        rate = RATE * (1 - step / STEPS) * (1 - 0.99 ** (step + 1)) ** 0.5
        for weights, gradient, mean, square in zip((hidden, output), gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            weights -= rate * mean / (np.sqrt(square) + 1e-6)
    return Perceptron(hidden, output)


def _with_none(scores: Array) -> Array:
    logits = np.zeros((len(scores), scores[0].size + 1), np.float32)
    logits[:, :-1] = scores.reshape(len(scores), -1)
    return logits
