"""Names what is in each place of a row, and past its end.

Each place is a grid of cells, which reaches over the rails and into its neighbours. A cell holds how like the empty
board, the table and the likest taught face it is. A network that is fitted at teaching does the rest.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator

from calibration.images import Array, Image
from companion.vision.board.matching import MarkerSearch, Matcher, detail_of
from companion.vision.board.row import TILE_ROWS, EmptyStrip, Row
from companion.vision.board.row_views import Sprite
from companion.vision.classify.network import UNLABELLED, Network, fit_network
from companion.vision.core.geometry import filled
from companion.vision.core.photometry import Palette, channel_sum, energy, in_grey, log_opponent
from companion.vision.joints.end_reader import EndReader

# The cells' borders: in pixels from the row's top, and in widths of a place from its left.
CELL_ROWS, CELL_COLUMNS = (-12, -6, -1, 4, 12, 20, 28, 36, 41, 46, 52), (-0.3, 0, 0.25, 0.5, 0.75, 1, 1.3)
ROW_REGIONS, COLUMN_REGIONS = (0, 0, 1, 2, 2, 2, 2, 1, 0, 0), (0, 1, 1, 2, 2, 3)
CLIPPED_LEVELS = 245
PLAIN_EDGE, PLAIN_CHANGE = 0.25, 0.6  # in logarithms: more says no more
TABLE_BINS = 12  # of each colour
MEMBERS, STEPS, UNITS, NOISE, RATE = 2, 500, (16, 32), 0.45, 0.015


@dataclass(frozen=True)
class Face:
    """One way in which a piece may lie in a place."""

    picture: Image
    kind: int
    ends: tuple[int, int]  # left and right, from 1; 0 where it has none, or that is not known
    piece: int


@dataclass(frozen=True)
class RowLesson:
    row: Row
    empty: tuple[EmptyStrip, ...]
    faces: tuple[Face, ...]
    marker: Sprite  # what is laid past the row's end
    reach: int  # how far past it, in pixels
    ends: EndReader

    @property
    def borders(self) -> Array:
        """Along the strip: of each place, and of the one past the row's end."""
        return np.cumsum([self.row.left, *[self.row.tile_width] * self.row.places, self.reach])


@dataclass(frozen=True)
class Evidence:
    """For each place. The cells have one more, past the row's end."""

    cells: Array  # (places + 1, cells, values)
    correlations: Array  # (places, faces)
    ends: Array  # (places, 2, positions): log odds, by the tile's sides alone
    drops: Array  # (places,): by how many pixels below its place each was read
    tiles: Array  # (places, TILE_ROWS, w, 3): what lies there, in the lesson's light


class _Print:
    """An empty board, ready to be compared."""

    def __init__(self, strip: EmptyStrip, row: Row, grey: bool, search: MarkerSearch) -> None:
        picture = in_grey(strip.picture) if grey else strip.picture
        self.solid = cv2.erode(strip.solid.view(np.uint8), None).astype(np.float32)
        self.texture, colours = detail_of(picture), _colours(picture)
        self.markers = cv2.dilate(search.correlations(picture).clip(0), None)
        # An edge may be a pixel out of place, so any colour within a pixel is no change.
        self.least, self.most = cv2.erode(colours, None), cv2.dilate(colours, None)
        rails = self.solid > 0
        rails[row.top : row.top + TILE_ROWS, : row.left_of(row.places)] = False
        self.rails = np.flatnonzero(rails if rails.any() else ~rails)[::11]
        self.levels = picture.reshape(-1, 3)[self.rails] + 1.0

    def relit(self, seen: Image) -> Image:
        """In the lesson's lamp, going by the parts of the board that no tile covers."""
        levels = seen.reshape(-1, 3)[self.rails] + 1.0
        gains = np.median(self.levels / levels, axis=0)
        # Where most of the board is in shadow, the rest must not be brightened to plain white.
        gains *= min(1, CLIPPED_LEVELS / np.sort((levels * gains).max(axis=1))[len(levels) * 49 // 50])
        return np.asarray(cv2.transform(seen, np.diag(gains)))


class RowFeatures:
    """For photos in colour, or for grey ones."""

    def __init__(self, lesson: RowLesson, grey: bool) -> None:
        self._lesson, self._grey, row = lesson, grey, lesson.row
        pictures = [in_grey(face.picture) if grey else face.picture for face in lesson.faces]
        marker = in_grey(lesson.marker.picture) if grey else lesson.marker.picture
        self._matcher, self._search = Matcher(pictures), MarkerSearch(marker, lesson.marker.planes[1], row)
        self._prints = [_Print(strip, row, grey, self._search) for strip in lesson.empty]
        kinds = np.array([face.kind for face in lesson.faces])
        self._groups = [kinds == kind for kind in np.unique(kinds)]
        self._palette = Palette(log_opponent(np.vstack([picture[2:-2:2, 2:-2:2] for picture in pictures[::4]])))
        self._starts = np.rint(lesson.borders[:-1] / self._search.shrink).astype(int)
        self._around = 1 - cv2.dilate(filled(row.outline, row.size), None, iterations=2)
        self._down = _averaging(row.top + np.array(CELL_ROWS), row.size[1])
        self._across = np.vstack(
            [_averaging(x + (to - x) * np.array(CELL_COLUMNS), row.size[0]) for x, to in pairwise(lesson.borders)]
        )

    def of(self, strip: Image, board: int, unknown: Array | None = None) -> Evidence:
        row, empty = self._lesson.row, self._prints[board]
        seen = empty.relit(in_grey(strip) if self._grey else strip)
        matches = self._matcher.match(detail := detail_of(seen), row, unknown)
        likest, tiles = np.zeros_like(detail), []
        for place, (x, y) in enumerate(matches.shifts + np.array((row.left, row.top))):
            box = np.s_[y : y + TILE_ROWS, x + place * row.tile_width : x + (place + 1) * row.tile_width]
            likest[box] = self._matcher.textures[matches.correlations[place].argmax()]
            tiles.append(seen[box])
        ends = self._lesson.ends.log_odds(np.array(tiles))
        planes = np.array([self._down @ plane for plane in self._planes(seen, detail, likest, empty)])
        cells = (planes @ self._across.T).T.reshape(row.places + 1, -1, len(planes))
        found = self._search.correlations(seen)
        markers = [
            np.maximum.reduceat(one.max(axis=0).max(axis=1), self._starts) for one in (found, found - empty.markers)
        ]
        best = [matches.correlations[:, group].max(axis=1) for group in self._groups]
        whole = np.column_stack([*best, ends.max(axis=2), np.abs(matches.shifts), np.ones(row.places)])
        whole = np.column_stack([np.pad(whole, ((0, 1), (0, 0))), *markers, [self._grey] * len(cells)])
        cells = np.concatenate([cells, np.repeat(whole[:, None], cells.shape[1], axis=1)], axis=2, dtype=np.float32)
        return Evidence(cells, matches.correlations, ends, matches.shifts[:, 1], np.array(tiles))

    def _planes(self, seen: Image, detail: Array, likest: Array, empty: _Print) -> Iterator[Array]:
        colours, solid = _colours(seen), empty.solid
        bright, red, blue = cv2.split(colours - cv2.min(cv2.max(colours, empty.least), empty.most))
        for change in (np.abs(bright), cv2.magnitude(red, blue)):
            yield change.clip(0, PLAIN_CHANGE) * solid
        for plane in (1, bright, energy(empty.texture), energy(detail - empty.texture)):
            yield plane * solid
        yield _like_the_table(seen, self._around) * (1 - solid)
        yield cv2.resize(np.log(self._palette.share(colours[::2, ::2]) + 1e-4), solid.shape[::-1])
        yield from (energy(detail), energy(likest), channel_sum(detail * likest))
        for way in ((0, 1), (1, 0)):
            yield cv2.sqrt(energy(cv2.Sobel(colours, -1, *way, ksize=1))).clip(0, PLAIN_EDGE)


@dataclass(frozen=True)
class RowClassifier:
    mean: Array
    spread: Array
    networks: list[Network]

    def chances(self, evidence: Evidence) -> Array:
        """(places + 1, kinds)."""
        cells = (evidence.cells - self.mean) / self.spread
        return np.asarray(np.mean([network.chances(cells)[0] for network in self.networks], axis=0))


def fit_row_classifier(cells: Array, labels: Array, kinds: int, random: Generator) -> RowClassifier:
    cells, labels = cells[labels != UNLABELLED], labels[labels != UNLABELLED]
    mean, spread = cells[::7].mean(axis=(0, 1)), cells[::7].std(axis=(0, 1)) + 0.01
    regions = (np.array(COLUMN_REGIONS)[:, None] * len(ROW_REGIONS) + ROW_REGIONS).ravel()
    pooling = np.unique(regions)[:, None] == regions
    pooling, cells = pooling / pooling.sum(axis=1, keepdims=True), (cells - mean) / spread
    networks = [
        fit_network(cells, labels[:, None], [kinds], pooling, random, STEPS, UNITS, NOISE, RATE) for _ in range(MEMBERS)
    ]
    return RowClassifier(mean, spread, networks)


def _colours(picture: Image) -> Array:
    return np.asarray(cv2.GaussianBlur(log_opponent(picture), (3, 3), 0.7))


def _like_the_table(picture: Image, around: Array) -> Array:
    """Histogram back-projection: near 1 for a colour that is common around the board."""
    ranges = [0, 256] * 3
    counts = cv2.calcHist([picture], [0, 1, 2], around, [TABLE_BINS] * 3, ranges)
    shares = 255 * counts / (counts + 0.01 * counts.sum() + 1)
    return np.asarray(
        cv2.calcBackProject([picture], [0, 1, 2], cv2.Mat(shares, wrap_channels=False), ranges, 1) / np.float32(255)
    )


def _averaging(borders: Array, length: int) -> Array:
    """(cells, length): each cell's share in each pixel."""
    inside = np.diff((borders[:, None] - np.arange(length)).clip(0, 1), axis=0)
    return np.asarray(inside / (inside.sum(axis=1, keepdims=True) + 1e-6), np.float32)
