"""Tells an empty place from one that holds something unknown, or is hidden."""

from functools import cached_property

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.photometry import LIGHT_SIDES, Palette, box_mean, correlation, energy, log_opponent
from companion.vision.rows.row import TILE_ROWS
from companion.vision.rows.strip import Strip

# Shares of an empty place. The first is for one that looks a little like a hose, which alone takes more than that.
SUSPECT_STRANGE_SHARE, MOST_STRANGE_SHARE = 0.1, 0.3
MOST_HIDDEN_RAIL_SHARE = 0.5
RAIL_ROWS, BARED_ROWS = 6, 2
FILLED_SHARE = 0.75
PLAINLY_EMPTY_SHARE = 0.015
FINGER_COLUMNS = 4  # half a finger's width
LEAST_RIM = 0.05  # the step in colour across the track's rim: 0.3 as a rule, and 0.02 under a hand
PLAIN_CONTRAST = 0.08  # the spread of one printed colour under a lamp
OWN_PRINT_CORRELATION = 0.5
NEW_PRINT_SHARE = 0.25  # of a plain tile's energy: what glare that halves its contrast leaves
GROUND_SHARE = 0.002  # of the tiles' pixels: a colour of their ground, and not of a line's blurred rim
RARE_SHARE = 3e-4  # a colour that less of the table has is not the table's


def _edge(patch: Array) -> float:
    """The step in colour from row to row that runs along both halves of it."""
    steps, half = patch[2:] - patch[:-2], patch.shape[1] // 2
    medians = np.sort(np.array([steps[:, :half], steps[:, -half:]]), axis=2)[:, :, half // 2]
    return float(np.abs(medians).max(axis=(1, 2)).min())


def detail_of(tile: Image) -> Array:
    """What is about as wide as a line, without the tile's rim."""
    colours = log_opponent(tile[3:-3, 3:-3])
    return np.asarray(box_mean(colours, 3) - box_mean(colours, LIGHT_SIDES * TILE_ROWS))


class Floor:
    """The track of one strip. It is either printed, or open, and then shows whatever table the board is on."""

    def __init__(self, strip: Strip, tile_palette: Palette) -> None:
        self._strip, self._tile_palette = strip, tile_palette
        self._stranges: dict[int, Array] = {}

    def strange_share(self, place: int, excused: Array | None = None) -> float:
        """How much of the place is neither floor nor excused."""
        return float(self._strange(place, excused).mean())

    def is_filled(self, place: int) -> bool:
        """From rim to rim. A tile that has slipped by a position bares the floor along one of them."""
        strange = self._strange(place)
        return bool(min(strange[:BARED_ROWS].mean(), strange[-BARED_ROWS:].mean()) > FILLED_SHARE)

    def _strange(self, place: int, excused: Array | None = None) -> Array:
        strip, columns = self._strip, self._strip.row.columns(place)
        inner = slice(strip.row.rows.start + 3, strip.row.rows.stop - 3), slice(columns.start + 3, columns.stop - 3)
        if place not in self._stranges:
            printed = self.is_printed(place)
            self._stranges[place] = (
                strip.strange[inner] & strip.board.solid[inner] if printed else self._no_table(inner)
            )
        return np.asarray(self._stranges[place] if excused is None else self._stranges[place] & ~excused[inner])

    def _no_table(self, zone: tuple[slice, slice]) -> Array:
        colours = cv2.blur(self._strip.colours[zone], (2, 2))
        table = np.max([palette.share(colours) for palette in self._table_palettes], axis=0)
        strange = (table < RARE_SHARE) | (self._tile_palette.share(colours) > 2.5 * table)
        return np.asarray(cv2.morphologyEx(strange.view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2))) > 0)

    def is_printed(self, place: int) -> bool:
        return bool(self._strip.board.solid[self._strip.row.rows, self._strip.row.columns(place)].mean() >= 0.5)

    def is_empty(self, place: int, suspect: bool = True, lineless: bool = False, excused: Array | None = None) -> bool:
        strip, columns = self._strip, self._strip.row.columns(place)
        share = self.strange_share(place, excused)
        hidden, rims = [], []
        # Whatever hides a whole tile hides the board beside it too.
        for rim, outwards in ((strip.row.rows.start, -1), (strip.row.rows.stop, 1)):
            rail = slice(*sorted((rim + outwards, rim + outwards * (1 + RAIL_ROWS)))), columns
            solid = strip.board.solid[rail]
            hidden.append((strip.strange[rail] & solid).sum() / (solid.sum() + 10))
            # A hand may have the colours of the table and the board, but has no straight edge just at the rim.
            across = slice(rim - 4, rim + 4), slice(columns.start + 2, columns.stop - 2)
            edge = _edge(strip.colours[across])
            rims.append(edge > LEAST_RIM or edge > _edge(log_opponent(strip.board.picture[across])) / 3)
        # What lies on one rail may be the rest of a tile that is half out of the place.
        most = SUSPECT_STRANGE_SHARE if suspect or max(hidden) > MOST_HIDDEN_RAIL_SHARE else MOST_STRANGE_SHARE
        if lineless and not self.is_printed(place) and max(hidden) < SUSPECT_STRANGE_SHARE:
            most = FILLED_SHARE  # a table of about the tiles' colours, under glare
        return bool(share < most and min(hidden) < MOST_HIDDEN_RAIL_SHARE and all(rims))

    def is_plainly_empty(self, place: int) -> bool:
        """So plainly that no tile need be looked for."""
        return self.strange_share(place) < PLAINLY_EMPTY_SHARE and self.is_empty(place)

    def is_touched(self, place: int) -> bool:
        """More than noise and a neighbour's rim explain."""
        return self.strange_share(place) > SUSPECT_STRANGE_SHARE

    def explains_a_line(self, place: int, tile_detail: float) -> bool:
        """A printed track has only its own lines. A cloth may have any, but its colours must not be a tile's."""
        strip = self._strip
        zone = strip.row.rows, strip.row.columns(place)
        if not self.is_printed(place):
            return bool((self._tile_palette.share(cv2.blur(strip.colours[zone], (3, 3))) > GROUND_SHARE).mean() < 1 / 3)
        seen, empty = (detail_of(picture[zone]) for picture in (strip.pyramid.picture, strip.board.picture))
        plain = energy(seen - empty).mean() < NEW_PRINT_SHARE * tile_detail
        return bool(plain or correlation(seen, empty) > OWN_PRINT_CORRELATION)

    def is_reached_into(self, place: int) -> bool:
        return bool(self._on_the_rails(place).sum(axis=1).max() > FINGER_COLUMNS)

    def _on_the_rails(self, place: int) -> Array:
        """For each column of the place, whether something reaches into it over the board, above it and below it."""
        strip, covered = self._strip, []
        for rows in (
            slice(strip.row.rows.start - 5, strip.row.rows.start - 2),
            slice(strip.row.rows.stop + 2, strip.row.rows.stop + 5),
        ):
            rail = rows, strip.row.columns(place)
            covered.append((strip.strange[rail] & strip.board.solid[rail]).all(axis=0))
        return np.array(covered)

    @cached_property
    def _table_palettes(self) -> list[Palette]:
        strip = self._strip
        (left, top), (right, bottom) = np.rint(np.sort(strip.row.outline, axis=0)[[0, -1]]).astype(int)
        around = [strip.colours[: top - 1], strip.colours[bottom + 2 :]]
        around += [strip.colours[top:bottom, : left - 1], strip.colours[top:bottom, right + 2 :]]
        table = Palette(np.concatenate([part[:, ::3].reshape(-1, 3) for part in around]))
        # A track that is printed in the colour of the lesson's table was taken for an open one.
        taught = strip.board.picture[strip.row.rows, strip.row.left : strip.row.left_of(strip.row.places)][3:-3, 3:-3:3]
        plain = log_opponent(taught)
        return [table, Palette(plain)] if plain.std(axis=(0, 1)).max() < PLAIN_CONTRAST else [table]
