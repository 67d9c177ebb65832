"""A perceptron with one hidden layer, fitted at teaching."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calibration.images import Array

HIDDEN_UNITS = 32
STEPS, BATCH_EDGES, RATE = 300, 80, 0.01
# Weight decay. A lesson has far fewer edges than a strip has pixels.
HIDDEN_DECAY, OUTPUT_DECAY = 0.01, 0.005


@dataclass(frozen=True)
class Perceptron:
    hidden: Array  # (values, units)
    output: Array  # (units, classes - 1)

    def logits(self, values: Array) -> Array:
        """(edges, values) → (edges, classes)."""
        return _with_last(np.maximum(values @ self.hidden, 0) @ self.output)

    @classmethod
    def mean_of(cls, members: Sequence["Perceptron"]) -> "Perceptron":
        return cls(
            np.hstack([one.hidden for one in members]), np.vstack([one.output for one in members]) / len(members)
        )


def fit_perceptron(edges: Array, wanted: Array, classes: int, random: np.random.Generator) -> Perceptron:
    """Softmax cross-entropy, by Adam. `wanted` indexes the logits of each edge."""
    shapes = (edges.shape[1], HIDDEN_UNITS), (HIDDEN_UNITS, classes - 1)
    hidden, output = (0.05 * random.standard_normal(shape, np.float32) for shape in shapes)
    means, squares = ([np.zeros(shape, np.float32) for shape in shapes] for _ in range(2))
    for step, batch in enumerate(random.integers(len(edges), size=(STEPS, BATCH_EDGES))):
        values = edges[batch]
        units = np.maximum(values @ hidden, 0)
        logits = _with_last(units @ output)
        errors = np.exp(logits - logits.max(axis=1, keepdims=True))
        errors /= errors.sum(axis=1, keepdims=True)
        errors[np.arange(BATCH_EDGES), wanted[batch]] -= 1
        errors = errors[:, :-1] / BATCH_EDGES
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


def _with_last(scores: Array) -> Array:
    """The last class's logit is 0."""
    return np.pad(scores, ((0, 0), (0, 1)))
