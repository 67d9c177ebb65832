"""Tells an empty place from one that holds something unknown, or is hidden."""

from functools import cached_property

import cv2
import numpy as np

from calibration.images import Array
from companion.games.flash.ends import tones
from companion.games.flash.reader.strips import Strip

# Shares of an empty place. The first is for one that looks a little like a hose, which alone takes more than that.
SUSPECT_STRANGE_SHARE, MOST_STRANGE_SHARE = 0.1, 0.3
MOST_HIDDEN_RAIL_SHARE = 0.5
RAIL_ROWS = 6
LEAST_RIM = 0.05  # the step in tones across the track's rim: 0.3 as a rule, and 0.02 under a hand
# Colours are counted in cells of this much brightness and colour. A shadow moves a colour by a few cells of the first.
CELL_TONES = np.array([0.25, 0.05, 0.05], np.float32)
CELLS = (16, 40, 40)
LOWEST_TONES = np.array([2.2, -1, -1], np.float32)
PLAIN_TONES = 0.08  # the spread of one printed colour under a lamp
RARE_SHARE = 3e-4  # a colour that less of the table has is not the table's


def palette(colours: Array) -> Array:
    """The share of the colours in each cell and near it."""
    counts = np.bincount(_cells(colours).ravel(), minlength=int(np.prod(CELLS))).astype(np.float32)
    spread = cv2.GaussianBlur(counts.reshape(CELLS[0], -1), (1, 7), sigmaX=0, sigmaY=1.3).reshape(CELLS)
    spread = cv2.GaussianBlur(np.ascontiguousarray(spread.transpose(1, 2, 0)), (3, 3), 0.8).transpose(2, 0, 1)
    shares: Array = spread.ravel() / max(1, colours.size // 3)
    return shares


def _cells(colours: Array) -> Array:
    cells = ((colours - LOWEST_TONES) / CELL_TONES).astype(np.int32).clip(0, np.array(CELLS) - 1)
    return np.asarray(np.ravel_multi_index(tuple(np.moveaxis(cells, -1, 0)), CELLS))


def _edge(patch: Array) -> float:
    """The step in tones from row to row that runs along both halves of it."""
    halves = np.array_split(patch[2:] - patch[:-2], 2, axis=1)
    return float(min(np.abs(np.median(half, axis=1)).max() for half in halves))


class Floor:
    """The track of one strip. It is either printed, or open, and then shows whatever table the board is on."""

    def __init__(self, strip: Strip, tile_palette: Array) -> None:
        self._strip, self._tile_palette = strip, tile_palette

    def strange_share(self, place: int, excused: Array | None = None) -> float:
        """How much of the place is neither floor nor excused."""
        strip, columns = self._strip, self._strip.columns(place)
        inner = slice(strip.rows.start + 3, strip.rows.stop - 3), slice(columns.start + 3, columns.stop - 3)
        solid, strange = strip.board.solid[inner], strip.strange[inner]
        if solid.mean() < 0.5:
            cells = _cells(cv2.blur(strip.tones[inner], (2, 2)))
            table = self._table_palette[cells]
            strange = (table < RARE_SHARE) | (self._tile_palette[cells] > 2.5 * table)
            strange = cv2.morphologyEx(strange.view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2))) > 0
        else:
            strange = strange & solid
        return float((strange if excused is None else strange & ~excused[inner]).mean())

    def is_empty(self, place: int, suspect: bool = True, excused: Array | None = None) -> bool:
        strip, columns = self._strip, self._strip.columns(place)
        share = self.strange_share(place, excused)
        hidden, rims = [], []
        # Whatever hides a whole tile hides the board beside it too.
        for rim, outwards in ((strip.rows.start, -1), (strip.rows.stop, 1)):
            rail = slice(*sorted((rim + outwards, rim + outwards * (1 + RAIL_ROWS)))), columns
            solid = strip.board.solid[rail]
            hidden.append((strip.strange[rail] & solid).sum() / (solid.sum() + 10))
            # A hand may have the colours of the table and the board, but has no straight edge just at the rim.
            across = slice(rim - 4, rim + 4), slice(columns.start + 2, columns.stop - 2)
            edge = _edge(strip.tones[across])
            rims.append(edge > LEAST_RIM or edge > _edge(tones(strip.empty[across])) / 3)
        # What lies on one rail may be the rest of a tile that is half out of the place.
        most = SUSPECT_STRANGE_SHARE if suspect or max(hidden) > MOST_HIDDEN_RAIL_SHARE else MOST_STRANGE_SHARE
        return bool(share < most and min(hidden) < MOST_HIDDEN_RAIL_SHARE and all(rims))

    def on_the_rails(self, place: int) -> Array:
        """For each column of the place, whether something reaches into it over the board, above it and below it."""
        strip, covered = self._strip, []
        for rows in (
            slice(strip.rows.start - 5, strip.rows.start - 2),
            slice(strip.rows.stop + 2, strip.rows.stop + 5),
        ):
            rail = rows, strip.columns(place)
            covered.append((strip.strange[rail] & strip.board.solid[rail]).all(axis=0))
        return np.array(covered)

    @cached_property
    def _table_palette(self) -> Array:
        strip = self._strip
        (left, top), (right, bottom) = strip.track.outline[[0, 2]].round().astype(int)
        around = [strip.tones[: top - 1], strip.tones[bottom + 2 :]]
        around += [strip.tones[top:bottom, : left - 1], strip.tones[top:bottom, right + 2 :]]
        table = palette(np.concatenate([part[:, ::3].reshape(-1, 3) for part in around]))
        # A track that is printed in the colour of the lesson's table was taken for an open one.
        taught = strip.empty[strip.rows, strip.track.left : strip.track.left_of(strip.track.places)][3:-3, 3:-3:3]
        plain = tones(taught)
        return np.maximum(table, palette(plain)) if plain.std(axis=(0, 1)).max() < PLAIN_TONES else table
