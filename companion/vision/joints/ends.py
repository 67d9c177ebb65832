"""Finds out what the end of a line, such as a hose, looks like and where its positions are, with nobody saying.

The one thing known is that the left and right side of each tile have an end at exactly one position. So the end is
whatever can be found once on every side, and nowhere else on it: multiple-instance learning, by hard EM.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.photometry import NOISE_CONTRAST, log_opponent

TILE_ROWS = 40  # a hose is then about four pixels wide, and its positions six or more apart
LEAST_COLUMNS = 30  # a narrower tile is stretched, since its line bends away within a pixel or two
# An end is looked for in these columns, and this many rows either side of a position. Column 0 is half table.
END_COLUMNS, END_REACH_ROWS = slice(1, 6), 3
END_BANDS = slice(1, 3), slice(3, 5), slice(5, 8)  # and then judged by the mean of each of these
SPANS = np.arange(0.44, 0.9, 0.032)  # of a tile, from the first position to the last: huddled, or out to its rim
GUESSES = 60  # patches tried as the first idea of an end; at least one in ten is one
MISPRINTS_ROWS = np.linspace(-1, 1, 5)  # printed ends are off by up to a tenth of the pitch, and so are the outlines
FOLDS = 6
TAILS = 20  # degrees of freedom
LEAST_LOG_RATIO = 7.0  # by which an end has to be likelier than the other positions on its side


@dataclass(frozen=True)
class Ends:
    levels: Array  # of the positions, as shares of a tile's height from its middle
    turned: Array  # for each tile, whether its line runs from top to bottom in its picture
    log_ratios: Array  # (tiles, 2, positions): of an end on the left and right, once it is turned back anticlockwise

    @property
    def positions(self) -> Array:
        """(tiles, 2), counted from 1 at the top."""
        return np.asarray(self.log_ratios.argmax(axis=2) + 1)

    @property
    def clear(self) -> Array:
        """Whether both of a tile's are beyond doubt."""
        return np.asarray(np.diff(np.sort(self.log_ratios))[..., -1].min(axis=1) > LEAST_LOG_RATIO)


def find_ends(pictures: Sequence[Image], count: int, square: bool) -> Ends:
    """For `count` positions. Square tiles may lie either way in their pictures."""
    size = max(LEAST_COLUMNS, round(TILE_ROWS * pictures[0].shape[1] / pictures[0].shape[0])), TILE_ROWS
    small = [cv2.resize(picture, size, interpolation=cv2.INTER_AREA) for picture in pictures]
    colours = np.array([[log_opponent(np.rot90(tile, way).copy()) for way in range(1 + square)] for tile in small])
    even = np.linspace(-0.5, 0.5, count)
    best = max((_sort_out(colours, span * even, None) for span in SPANS), key=lambda tried: tried.worth)
    # Printed positions need not be evenly spaced.
    nudges, bow = np.arange(-0.5, 0.6, 0.25) / TILE_ROWS, np.sin(2 * np.pi * even)
    nudged = (_sort_out(colours, best.levels + 2 * a * even + b * bow, best.answers) for a in nudges for b in nudges)
    best = max(nudged, key=lambda tried: tried.worth)
    answers = best.answers
    for _round in range(3):
        answers = _likelihoods(colours, best.levels, answers)
    way = answers.max(axis=3).sum(axis=2).argmax(axis=1)
    return Ends(best.levels, way > 0, answers[np.arange(len(pictures)), way])


def rows_about(levels: Array, steps: Array) -> Array:
    """(levels, *steps' shape, TILE_ROWS): the weights that interpolate a tile so many rows from each level."""
    rows = np.add.outer((TILE_ROWS - 1) / 2 + TILE_ROWS * levels, steps).clip(0, TILE_ROWS - 1)
    return np.asarray((1 - np.abs(rows[..., None] - np.arange(TILE_ROWS))).clip(0), np.float32)


def _likelihoods(colours: Array, levels: Array, answers: Array) -> Array:
    """The same answers by a quadratic discriminant. All ends are nearly one picture, and other print is anything.

    So a printed road that is brighter than the line, and would win with a linear filter, is too bright to be it.
    """
    sides = np.stack([colours, colours[..., ::-1, :]], axis=-4)
    sides = np.concatenate([sides[..., band, :].mean(axis=-2) for band in END_BANDS], axis=-1)
    steps = np.arange(-END_REACH_ROWS, END_REACH_ROWS + 1)
    reading = rows_about(levels, np.add.outer(MISPRINTS_ROWS, steps)).reshape(-1, TILE_ROWS)
    patches = (reading @ sides).reshape(*answers.shape, len(MISPRINTS_ROWS), len(steps), -1)
    both = answers.max(axis=3, keepdims=True).sum(axis=2, keepdims=True)
    picked = (answers == answers.max(axis=3, keepdims=True)) & (both == both.max(axis=1, keepdims=True))
    other = _gaussian(patches[~picked].reshape(-1, *patches.shape[-2:]))(patches)
    folds, ratios = np.arange(len(patches)) % FOLDS, np.zeros(answers.shape)
    for fold in range(FOLDS):  # a tile has no say in its own ends, or a wrong pick would bear itself out
        rest = picked & (folds != fold)[:, None, None, None]
        ends = patches[rest]
        end = _gaussian(ends[:, len(MISPRINTS_ROWS) // 2])
        for _round in range(2):  # each end where it is printed, and without those that are least like the rest
            own = end(ends) - other[rest]
            best = ends[np.arange(len(ends)), own.argmax(axis=1)]
            end = _gaussian(best[own.max(axis=1) >= np.quantile(own.max(axis=1), 0.1)])
        ratios[folds == fold] = (end(patches[folds == fold]) - other[folds == fold]).max(axis=-1)
    return ratios


def _gaussian(patches: Array) -> Callable[[Array], Array]:
    """The log likelihood under a heavy-tailed Gaussian that is fitted to (n, rows, values) patches, both ways up."""
    rows = np.concatenate([patches, patches[:, ::-1]]).reshape(2 * len(patches), -1)
    mean, (spreads, axes) = rows.mean(axis=0), np.linalg.eigh(np.cov(rows.T))
    spreads = spreads.clip(0) + NOISE_CONTRAST**2 + 0.02 * spreads.mean()

    def likelihood(seen: Array) -> Array:
        off = np.square((seen.reshape(*seen.shape[:-2], -1) - mean) @ axes) @ (1 / spreads)
        # Student's tails: a scuff or a shadow must not rule an end out.
        return np.asarray(-(TAILS + len(mean)) / 2 * np.log1p(off / TAILS) - np.log(spreads).sum() / 2)

    return likelihood


@dataclass(frozen=True)
class _Sorting:
    worth: float  # the share of the answers' variance that comes from the ends
    levels: Array
    answers: Array  # by tile, way, side and position


def _sort_out(colours: Array, levels: Array, answers: Array | None) -> _Sorting:
    """Picks the ends by a filter and fits the filter to the picks, in turns, from many guesses at once."""
    sides = np.stack([colours[..., END_COLUMNS, :], colours[..., ::-1, :][..., END_COLUMNS, :]], axis=-4)
    # Each patch is folded: a tile can be turned, so an end is the same up as down.
    folding = rows_about(levels, np.outer(np.arange(END_REACH_ROWS + 1), (1, -1))).mean(axis=2)
    patches = folding.reshape(-1, TILE_ROWS) @ sides.reshape(*sides.shape[:-2], -1)
    patches = patches.reshape(*sides.shape[:-3], len(levels), -1)
    # What all tiles have at one position is their print, and what a whole side has is its light.
    patches = patches - patches.mean(axis=3, keepdims=True)
    patches -= patches.mean(axis=(0, 1, 2))
    flat = patches.reshape(-1, patches.shape[-1])
    spreads, axes = np.linalg.eigh(flat.T @ flat / len(flat))
    flat = flat @ axes / np.sqrt(spreads.clip(0) + 0.1 * spreads.mean() + 1e-9)
    if answers is None:
        answers = flat[np.random.default_rng(0).choice(len(flat), GUESSES)] @ flat.T
    for _round in range(8):
        answers = answers.reshape(-1, *patches.shape[:-1])
        tops = answers.max(axis=4, keepdims=True)
        both = tops.sum(axis=3, keepdims=True)
        picks = ((answers == tops) & (both == both.max(axis=2, keepdims=True))).reshape(len(answers), -1)
        filters = picks.astype(np.float32) @ flat / picks.sum(axis=1, keepdims=True)
        answers = filters @ flat.T
    worths = np.square(filters).sum(axis=1)
    return _Sorting(float(worths.max()), levels, answers[worths.argmax()].reshape(patches.shape[:-1]))
