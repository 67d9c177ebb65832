"""Reads the tile in one place.

Two witnesses have to agree: the taught face that the whole place is most like, and the ends that show at its sides.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from calibration.images import Array
from companion.games.flash.ends import end_patches, hose_plane, pattern, slopes, tones
from companion.games.flash.model import POSITIONS, TILE_ROWS, Eye, Model
from companion.games.flash.reader.strips import Strip
from companion.games.flash.reading import CROSSWISE, Ends

PLAY = (4, 2)  # pixels that a tile may lie out of its place, along and across; a position is six or more
SHORTLIST = 3
LEAST_LIKENESS = 0.62
LEAST_START_LIKENESS = 0.55
# An end has to beat the other positions by this share of a usual end, as faint as the rest of the tile is.
LEAST_MARGIN = 0.25
CONTRASTS = (0.2, 2.0)  # against the lesson's: glare takes much away, and nothing adds much
HYDRANT_ROWS = 9  # the radius of what a hydrant may hide, leaning away from the camera
LOG: list = []


@dataclass(frozen=True)
class SeenTile:
    ends: Ends
    offset: tuple[float, float]  # from its place, in the strip's pixels


class TileSpotter:
    def __init__(self, model: Model, eye: Eye) -> None:
        self._model, self._eye = model, eye
        self._width = model.track.tile_width
        self._inner = (TILE_ROWS - 2, self._width - 2)
        self._filters = np.hstack([slopes(*self._inner), eye.basis])

    def tile_at(self, strip: Strip, place: int) -> SeenTile | None:
        faces, around = self._model.faces, self._around(strip, place)
        plane = hose_plane(around, self._eye.mix[:1])
        plane -= plane.mean()
        windows = sliding_window_view(plane[1:-1, 1:-1], self._inner).reshape(-1, len(self._filters))
        parts = windows @ self._filters
        strengths = np.sqrt((np.einsum("ij,ij->i", windows, windows) - np.square(parts[:, :3]).sum(axis=1)).clip(1e-6))
        rough = (parts[:, 3:] @ self._eye.mixtures / strengths[:, None]).max(axis=0)
        shortlist = np.argsort(-rough)[:SHORTLIST]
        taught = np.array([pattern(hose_plane(tones(faces.pictures[f]), self._eye.mix[:1])) for f in shortlist])
        norms = np.linalg.norm(taught, axis=1) + 1e-6
        alike = (taught / norms[:, None]) @ windows.T / strengths
        best, shift = divmod(int(alike.argmax()), len(windows))
        face, contrast = shortlist[best], alike[best, shift] * strengths[shift] / norms[best]
        offset = _peak(alike[best])
        tile = self._cut(around, offset)
        answers = self._answers(np.rot90(tile, -1) if faces.crosswise[face] else tile)
        left, right = faces.ends[face].tolist()
        margin = min(_margin(answers[0], left), _margin(answers[1], right)) / max(contrast, 0.4)
        LOG.append(
            (
                "tile",
                place,
                alike[best, shift],
                contrast,
                margin,
                CROSSWISE if faces.crosswise[face] else (left, right),
                offset,
            )
        )
        if alike[best, shift] < LEAST_LIKENESS or not CONTRASTS[0] < contrast < CONTRASTS[1] or margin < LEAST_MARGIN:
            return None
        return SeenTile(CROSSWISE if faces.crosswise[face] else (left, right), offset)

    def start_at(self, strip: Strip, place: int) -> int | None:
        """The position of the starting tile there. Wherever the hydrant might stand is left out, in turn."""
        around, (masks, taught, norms) = self._around(strip, place), self._starts
        planes = hose_plane(around, self._eye.mix)[1:-1, 1:-1]
        planes = (planes - planes.mean(axis=(0, 1))).transpose(2, 0, 1)
        windows = sliding_window_view(planes, self._inner, axis=(1, 2)).reshape(2, -1, masks.shape[0])
        spreads = (np.square(windows).sum(axis=0) @ masks) - np.square(windows @ masks).sum(axis=0) / masks.sum(axis=0)
        strengths = np.sqrt(spreads.clip(1e-6))
        alike = (np.hstack(list(windows)) @ taught).reshape(len(strengths), POSITIONS, -1) / strengths[:, None]
        shift, start, mask = np.unravel_index(alike.argmax(), alike.shape)
        contrast = alike.max() * strengths[shift, mask] / norms[start, mask]
        answers = self._answers(self._cut(around, _peak(alike[:, start, mask])))
        margin = _margin(answers[1], int(start) + 1) / max(contrast, 0.4)
        LOG.append(("start", place, alike.max(), contrast, margin, int(start) + 1))
        if alike.max() < LEAST_START_LIKENESS or not CONTRASTS[0] < contrast < CONTRASTS[1] or margin < LEAST_MARGIN:
            return None
        return int(start) + 1

    @cached_property
    def _starts(self) -> tuple[Array, Array, Array]:
        """Masks with a hydrant's worth left out, each starting tile under each as a unit column, and their norms."""
        y, x = np.indices(self._inner).reshape(2, -1, 1)
        down, along = np.mgrid[-4 : TILE_ROWS + 4 : 5, 2 : max(3, self._width - HYDRANT_ROWS - 3) : 4].reshape(2, -1)
        masks = (np.hypot(x - along, y - down) > HYDRANT_ROWS).astype(np.float32)
        planes = np.array([hose_plane(tones(start), self._eye.mix)[1:-1, 1:-1] for start in self._model.starts])
        planes = planes.reshape(POSITIONS, -1, 2).transpose(2, 1, 0)[..., None]
        taught = (planes - (planes * masks[:, None]).sum(axis=1, keepdims=True) / masks.sum(axis=0)) * masks[:, None]
        norms = np.sqrt(np.square(taught).sum(axis=(0, 1))) + 1e-6
        return masks, (taught / norms).reshape(2 * len(masks), -1), norms

    def _around(self, strip: Strip, place: int) -> Array:
        rows, columns = strip.rows, strip.columns(place)
        return strip.tones[rows.start - PLAY[1] : rows.stop + PLAY[1], columns.start - PLAY[0] : columns.stop + PLAY[0]]

    def _cut(self, around: Array, offset: tuple[float, float]) -> Array:
        shift = np.array([[1, 0, -PLAY[0] - offset[0]], [0, 1, -PLAY[1] - offset[1]]], np.float64)
        tile: Array = cv2.warpAffine(around, shift, (self._width, TILE_ROWS), borderMode=cv2.BORDER_REPLICATE)
        return tile

    def _answers(self, tile: Array) -> Array:
        """By side and position."""
        answers: Array = end_patches(tile, self._model.rows) @ self._eye.end
        return answers


def _margin(answers: Array, position: int) -> float:
    others = answers.tolist()
    return float(others.pop(position - 1) - max(others))


def _peak(alike: Array) -> tuple[float, float]:
    """The best offset, between pixels."""
    grid = alike.reshape(2 * PLAY[1] + 1, -1)
    row, column = divmod(int(grid.argmax()), grid.shape[1])

    def between(line: Array, at: int) -> float:
        if not 0 < at < len(line) - 1:
            return at
        before, top, after = line[at - 1 : at + 2].tolist()
        return at + float(0.5 * (after - before) / (2 * top - before - after + 1e-9))

    return between(grid[row], column) - PLAY[0], between(grid[:, column], row) - PLAY[1]
