"""Template matching along a row: which taught face each place is most like, and how far off its place that lies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calibration.images import Array, Image
from companion.vision.core.photometry import texture
from companion.vision.joints.ends import TILE_ROWS

TEXTURE_SIDE = 24  # makes `texture` keep what is about as wide as a line, and little of a tile's neighbours
STEP_PIXELS = 2.3  # between the samples that are compared
# A tile has some play along its row, and a board's pose is least exact that way. In pixels, then finer about the best.
SHIFTS = np.array([(x, y) for x in range(-6, 7, 2) for y in (-2, 0, 2)])
NUDGES = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])
SHIFT_COSTS = np.array([0.0015, 0.004], np.float32)  # in correlation, for each squared pixel along and across
CHANCE_CORRELATION = 0.3  # what the best of all faces reaches on any print
NEIGHBOUR_WEIGHT, IN_PLACE_TRUST = 0.08, 0.008  # beside a face's own trust: its squared lead over chance


@dataclass(frozen=True)
class Matches:
    correlations: Array  # (places, faces)
    shifts: Array  # (places, 2): of the best face, in pixels


class Matcher:
    def __init__(self, faces: Sequence[Image]) -> None:
        """Each of a place's size."""
        textures = np.array([texture(face, TEXTURE_SIDE) for face in faces])
        width = faces[0].shape[1]
        self._x, self._y = (
            np.rint(np.linspace(rim, side - 1 - rim, round((side - 2 * rim) / STEP_PIXELS))).astype(int)
            for side, rim in ((width, 1), (TILE_ROWS, 2))
        )
        self._faces = _unit(textures[:, self._y[:, None], self._x].reshape(len(faces), -1)).T.copy()

    def match(self, strip: Image, corners: Array) -> Matches:
        """`corners` are the top left pixels of its places."""
        places, pixels, steps_to = (
            np.arange(len(corners)),
            texture(strip, TEXTURE_SIDE).reshape(-1, 3),
            (1, strip.shape[1]),
        )
        samples = (self._y[:, None] * strip.shape[1] + self._x).ravel() + (corners @ steps_to)[:, None, None]
        shifts, best = np.zeros_like(corners), np.float32(-1)
        for steps in (SHIFTS, NUDGES):
            tried = shifts[:, None] + steps
            patches = pixels.take(samples + (tried @ steps_to)[..., None], axis=0)
            alike = _unit(patches.reshape(len(places) * len(steps), -1)) @ self._faces
            alike = alike.reshape(*tried.shape[:2], -1) - np.square(tried, dtype=np.float32) @ SHIFT_COSTS[:, None]
            shifts, best = tried[places, alike.max(axis=2).argmax(axis=1)], np.maximum(best, alike.max(axis=1))
        # Tiles abut, so one that is like no face lies as its neighbours do.
        trust = np.square((np.max(best, axis=1) - CHANCE_CORRELATION).clip(0))
        weights = np.eye(len(places)) + NEIGHBOUR_WEIGHT * (np.abs(places - places[:, None]) == 1)
        shifts = np.rint(weights * trust @ shifts / (weights @ trust + IN_PLACE_TRUST)[:, None]).astype(int)
        return Matches(np.asarray(best), shifts)


def _unit(rows: Array) -> Array:
    return np.asarray(rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + 0.02 * rows.shape[1])[:, None])
