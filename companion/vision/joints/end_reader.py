"""Reads at which position a line ends, on the left and on the right side of a tile, whichever tile it is.

A network scores a window about each position. It is fitted to augmented copies of the lesson's tiles, whose ends
`find_ends` proposes and cross-validation checks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from calibration.images import Array, Image
from companion.vision.classify.augment import blots, pasted, relit
from companion.vision.classify.network import Network
from companion.vision.core.geometry import centred, pose_at, stretching
from companion.vision.core.photometry import in_grey, log_opponent
from companion.vision.joints.ends import TILE_ROWS, Ends, rows_about
from companion.vision.joints.sides import cross_validated, fit_sides, log_chances, values_of

COLUMNS, DEPTH = 30, slice(1, 7)  # a tile is stretched to that width. Further in, a line bends away.
REACH_ROWS = 4  # either side of a position
VIEWS, VIEWS_A_LIGHT, GREY_CHANCE = 1400, 10, 0.12
FIGURE_CHANCE, SMEAR_CHANCE, MOST_SMEAR_PIXELS = 0.15, 0.12, 12
STEPS = 2000
# What the other tiles' opinion counts beside an end's own log ratio, which is overconfident; and the sum that will do.
OPINION_WEIGHT, LEAST_EVIDENCE = 5, 15
MOST_DISSENT = 4  # in log odds, by which they may prefer another position
LEAST_LOG_RATIO = -10  # where nothing is like an end, as on a tile that was cut askew, the least unlike is no guide


@dataclass(frozen=True)
class EndReader:
    levels: Array  # of the positions, as shares of a tile's height from its middle
    network: Network

    def log_odds(self, tiles: Array) -> Array:
        """(n, TILE_ROWS, w, 3) levels → (n, 2, positions): of an end there against none, on the left and right."""
        return np.diff(log_chances(self.network, _windows(tiles, self.levels))).reshape(len(tiles), 2, -1)


def learn_ends(pictures: Sequence[Image], ends: Ends, width: int) -> tuple[EndReader, Array]:
    """From upright tiles, to read them at that width. With their (n, 2) positions: 0 where one stays in doubt."""
    random, count = np.random.default_rng(0), len(ends.levels)
    tiles = np.arange(VIEWS) % len(pictures)
    views = _views([pictures[tile] for tile in random.permuted(tiles, out=tiles)], width, random)
    # An end is the same upside down.
    windows = np.concatenate([_windows(views, ends.levels), _windows(views[:, ::-1], -ends.levels)])
    sides, proposed = (2 * np.tile(tiles, 2)[:, None] + (0, 1)).ravel(), ends.positions.ravel() - 1
    opinions, is_end, owners = np.zeros((len(proposed), count)), np.eye(count, dtype=int), sides.repeat(count)
    # A tile has no say in its own ends, or a wrong one would bear itself out.
    held_out = cross_validated(windows, is_end[proposed[sides]].ravel(), 2, owners // 2, random)[1]
    np.add.at(opinions, sides, np.diff(held_out).reshape(-1, count) / np.bincount(sides)[sides, None])
    evidence = ends.log_ratios.reshape(-1, count).clip(LEAST_LOG_RATIO) + OPINION_WEIGHT * opinions
    positions, sure = evidence.argmax(axis=1), np.diff(np.sort(evidence))[:, -1] > LEAST_EVIDENCE
    sure &= opinions.max(axis=1) - opinions[np.arange(len(opinions)), positions] < MOST_DISSENT
    used = sure[owners] | (not sure.any())
    reader = EndReader(ends.levels, fit_sides(windows[used], is_end[positions[sides]].ravel()[used], 2, random, STEPS))
    return reader, ((positions + 1) * sure).reshape(-1, 2)


def _views(pictures: Sequence[Image], width: int, random: Generator) -> Array:
    """Each a little out of place, among other tiles or on anything."""
    size, views = (width, TILE_ROWS), []
    card, shape = np.ones(pictures[0].shape[:2], np.float32), pictures[0].shape[1::-1]
    for first in range(0, len(pictures), VIEWS_A_LIGHT):
        group, row = pictures[first : first + VIEWS_A_LIGHT], []
        for picture in group:
            other = cv2.resize(pictures[int(random.integers(len(pictures)))], size, interpolation=cv2.INTER_AREA)
            ground = blots(other.shape, random) if random.random() < 0.3 else other.astype(np.float32)
            off = random.normal(0, (random.choice([0.6, 0.6, 1.5]), 0.8)) + (np.array(size) - 1) / 2
            move = pose_at(off, 1, random.normal(0, 1.5)) @ stretching(
                *np.exp(random.normal(0, 0.02, 2)) * size / shape
            )
            shadow = np.r_[random.normal(0, 1, 2), 0.5 * random.random()]
            row.append(pasted(ground, picture.astype(np.float32), card, move @ centred(shape, 1), shadow))
        lit = np.hstack(row)
        for place in np.flatnonzero(random.random(len(group)) < FIGURE_CHANCE):  # it leans over the tile, to its rim
            at = np.rint([(place + random.uniform(0.35, 0.65)) * width, random.uniform(0, TILE_ROWS)]).astype(int)
            cv2.circle(lit, at, round(width * random.uniform(0.15, 0.3)), random.uniform(0, 220, 3).tolist(), -1)
        smear = random.permutation([1, int(random.integers(3, MOST_SMEAR_PIXELS))])
        lit = relit(cv2.blur(lit, smear) if random.random() < SMEAR_CHANCE else lit, random)
        views += np.hsplit(in_grey(lit) if random.random() < GREY_CHANCE else lit, len(group))
    return np.array(views)


def _windows(tiles: Array, levels: Array) -> Array:
    """About each position of the left and the right side of each."""
    stretched = cv2.resize(tiles.reshape(-1, *tiles.shape[2:]), (COLUMNS, len(tiles) * TILE_ROWS))
    colours = log_opponent(stretched).reshape(len(tiles), TILE_ROWS, COLUMNS, 3)
    sides = np.stack([colours[:, :, DEPTH], colours[:, :, ::-1][:, :, DEPTH]], axis=1)
    # A lamp's colour is the whole tile's, but so is some of its print's.
    sides -= (colours[:, ::3, ::3].mean(axis=(1, 2)) * np.array([1, 0.5, 0.5], np.float32))[:, None, None, None]
    reading = rows_about(levels, np.arange(-REACH_ROWS, REACH_ROWS + 1))
    seen = reading.reshape(-1, TILE_ROWS) @ sides.reshape(2 * len(tiles), TILE_ROWS, -1)
    return values_of(seen.reshape(-1, reading.shape[1], sides.shape[3], 3), (6, 6, 6))
