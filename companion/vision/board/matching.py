"""Template matching along a row: which taught face each place is most like, and how far off its place that lies."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from calibration.images import Array, Image
from companion.vision.board.row import TILE_ROWS, Row
from companion.vision.core.geometry import Pyramid, centred, pose_at
from companion.vision.core.photometry import energy, log_opponent, texture

TEXTURE_SIDE = 24  # makes `texture` keep what is about as wide as a line, and little of a tile's neighbours
STEP_PIXELS = 2.3  # between the samples that are compared
# A tile has some play along its row, and a board's pose is least exact that way. In pixels, then finer about the best.
SHIFTS = np.array([(x, y) for x in range(-6, 7, 2) for y in (-2, 0, 2)])
NUDGES = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])
SHIFT_COSTS = np.array([0.0015, 0.004], np.float32)  # in correlation, for each squared pixel along and across
CHANCE_CORRELATION = 0.3  # what the best of all faces reaches on any print
NEIGHBOUR_WEIGHT, IN_PLACE_TRUST = 0.08, 0.008  # beside a face's own trust: its squared lead over chance
FAINT_CONTRAST = 0.04  # in logarithms
MARKER_PIXELS, MARKER_TURNS = 11, 20  # along it, as it is searched for
MARKER_SLACK_ROWS = 4  # its middle may be so far above or below the row


@dataclass(frozen=True)
class Matches:
    correlations: Array  # (places, faces)
    shifts: Array  # (places, 2): of the best face, in pixels


def detail_of(picture: Image) -> Array:
    return texture(picture, TEXTURE_SIDE)


class Matcher:
    def __init__(self, faces: Sequence[Image]) -> None:
        """Each of a place's size."""
        self.textures = np.array([detail_of(face) for face in faces])
        width = faces[0].shape[1]
        self._x, self._y = (
            np.rint(np.linspace(rim, side - 1 - rim, round((side - 2 * rim) / STEP_PIXELS))).astype(int)
            for side, rim in ((width, 1), (TILE_ROWS, 2))
        )
        self._faces = _unit(self.textures[:, self._y[:, None], self._x].reshape(len(faces), -1)).T.copy()

    def match(self, seen: Array, row: Row, unknown: Array | None = None) -> Matches:
        """`seen` is a strip's `detail_of`. `unknown` is (places, faces), and true for those not to be tried."""
        places, pixels = np.arange(row.places), seen.reshape(-1, 3)
        samples = ((row.top + self._y[:, None]) * row.size[0] + row.left + self._x).ravel()
        samples = samples + row.tile_width * places[:, None, None]
        shifts, best = np.zeros((row.places, 2), int), np.float32(-1)
        for steps in (SHIFTS, NUDGES):
            tried = shifts[:, None] + steps
            patches = pixels.take(samples + (tried @ (1, row.size[0]))[..., None], axis=0)
            alike = _unit(patches.reshape(row.places * len(steps), -1)) @ self._faces
            alike = alike.reshape(*tried.shape[:2], -1) - np.square(tried, dtype=np.float32) @ SHIFT_COSTS[:, None]
            if unknown is not None:
                alike -= unknown[:, None]
            shifts, best = tried[places, alike.max(axis=2).argmax(axis=1)], np.maximum(best, alike.max(axis=1))
        # Tiles abut, so one that is like no face lies as its neighbours do.
        trust = np.square((np.max(best, axis=1) - CHANCE_CORRELATION).clip(0))
        weights = np.eye(row.places) + NEIGHBOUR_WEIGHT * (np.abs(places - places[:, None]) == 1)
        shifts = np.rint(weights * trust @ shifts / (weights @ trust + IN_PLACE_TRUST)[:, None]).astype(int)
        return Matches(np.asarray(best), shifts)


class MarkerSearch:
    """Masked normalised cross-correlation with a loose piece in any turn, along the row and past its end."""

    def __init__(self, marker: Image, mask: Array, row: Row) -> None:
        """Both are at twice a strip's scale."""
        self.shrink, size = max(mask.shape) / 2 / (MARKER_PIXELS - 1), (MARKER_PIXELS, MARKER_PIXELS)
        self._to_strip = pose_at((0, row.top - MARKER_SLACK_ROWS), self.shrink) @ centred(size, 1)
        room = np.array([row.size[0], TILE_ROWS + 2 * MARKER_SLACK_ROWS]) / self.shrink + MARKER_PIXELS - 1
        self._size = round(room[0]), round(room[1])
        # Its rim is half whatever it lies on.
        rim = round(self.shrink)
        inner = cv2.erode(np.pad(mask, rim), None, iterations=rim)
        sprite = np.dstack([np.pad(marker, ((rim, rim), (rim, rim), (0, 0)), "edge"), (255 * inner).astype(np.uint8)])
        middle, turns = (np.array(inner.shape[::-1]) - 1) / 2, np.arange(MARKER_TURNS) * 360 / MARKER_TURNS
        poses = (pose_at(middle, 2 * self.shrink, degrees) @ centred(size, 1) for degrees in turns)
        views = np.hstack([Pyramid(sprite).supersample(pose, size) for pose in poses])
        colours, masks = (
            plane.reshape(MARKER_PIXELS, MARKER_TURNS, MARKER_PIXELS, -1)
            .transpose(3, 0, 2, 1)
            .reshape(-1, MARKER_PIXELS**2, MARKER_TURNS)
            for plane in (log_opponent(views[..., :3].copy()), views[..., 3] + np.float32(1e-3))
        )
        self._masks = masks[0] / masks[0].sum(axis=0)
        colours = colours - (colours * self._masks).sum(axis=1, keepdims=True)
        spreads = np.sqrt((np.square(colours) * self._masks).sum(axis=(0, 1)) + FAINT_CONTRAST**2)
        self._filters = np.concatenate([colours * self._masks / spreads, [self._masks] * 3], axis=2)

    def correlations(self, strip: Image) -> Array:
        """(rows, columns, turns), for its middle at every `shrink` pixels."""
        seen = log_opponent(Pyramid(strip).supersample(self._to_strip, self._size))
        windows = sliding_window_view(np.array([*cv2.split(seen), energy(seen)]), (MARKER_PIXELS,) * 2, (1, 2))
        patches = windows.reshape(4, -1, MARKER_PIXELS**2)
        products, means = np.split(patches[:3] @ self._filters, 2, axis=2)
        spreads = np.sqrt((patches[3] @ self._masks - np.square(means).sum(axis=0)).clip(0) + FAINT_CONTRAST**2)
        return np.asarray((products.sum(axis=0) / spreads).reshape(*windows.shape[1:3], -1))


def _unit(rows: Array) -> Array:
    return np.asarray(rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + 0.02 * rows.shape[1])[:, None])
