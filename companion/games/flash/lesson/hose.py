"""Finds out what a hose's end looks like and where the five positions are, with nobody saying.

The one thing known is that each side of each tile has an end at exactly one position. So the end is whatever can be
found once on every side, and nowhere else on it.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array
from companion.games.flash.ends import END_REACH_ROWS, end_patches, hose_plane, pattern, tones
from companion.games.flash.model import POSITIONS, TILE_ROWS, Eye, Faces

PITCHES_ROWS = np.arange(0.11, 0.225, 0.008) * TILE_ROWS  # from positions huddled in the middle to the tile's very rim
GUESSES = 50  # patches tried as the first idea of an end; at least one in ten is one
# An end has to beat the other positions on its side by this share of what a usual end does.
LEAST_TAUGHT_MARGIN = 0.25
PATTERNS = 80  # enough to pick out the few likeliest faces


@dataclass(frozen=True)
class Joints:
    rows: Array
    tiles: Array  # the pictures, with the hose running from left to right
    ends: Array  # of each, counted from 0
    clear: Array  # whether both were beyond doubt


def find_joints(tiles: Array, square: bool) -> Joints:
    """Square tiles may lie either way in their pictures."""
    ways = np.stack([tiles, np.rot90(tiles, 1, (1, 2))] if square else [tiles], axis=1)
    toned = np.array([[tones(np.ascontiguousarray(way)) for way in tile] for tile in ways])

    best = max((_sort_out(toned, pitch, 2 * pitch, None) for pitch in PITCHES_ROWS), key=lambda tried: tried.worth)
    nudges = np.arange(-0.5, 0.6, 0.25)
    inner, outer = best.rows[3:] - best.rows[2]
    nudged = (_sort_out(toned, inner + a, outer + b, best.answers) for a in nudges for b in nudges)
    best = max(nudged, key=lambda tried: tried.worth)
    each, way = np.arange(len(tiles)), best.answers.max(axis=3).sum(axis=2).argmax(axis=1)
    answers = best.answers[each, way]
    margins = np.diff(np.sort(answers), axis=2)[..., -1]
    usual = np.median(answers.max(axis=2) - np.median(answers, axis=2))
    return Joints(best.rows, ways[each, way], answers.argmax(axis=2), margins.min(axis=1) > LEAST_TAUGHT_MARGIN * usual)


@dataclass(frozen=True)
class _Sorting:
    worth: float  # the share of the answers' variance that comes from the ends
    rows: Array
    answers: Array  # by tile, way, side and position


def _sort_out(toned: Array, inner: float, outer: float, answers: Array | None) -> _Sorting:
    """Picks the ends by a filter and fits the filter to the picks, in turns, from many guesses at once."""
    rows = (TILE_ROWS - 1) / 2 + np.array([-outer, -inner, 0, inner, outer])
    patches = end_patches(toned, rows)
    # What all tiles have at one position is their print, and what a whole side has is its light.
    patches = patches - patches.mean(axis=3, keepdims=True)
    patches -= patches.mean(axis=(0, 1, 2))
    flat = patches.reshape(-1, patches.shape[-1])
    spreads, axes = np.linalg.eigh(flat.T @ flat / len(flat))
    flat = flat @ axes / np.sqrt(spreads.clip(0) + 0.1 * spreads.mean() + 1e-9)
    if answers is None:
        answers = flat[np.random.default_rng(0).choice(len(flat), GUESSES)] @ flat.T
    for _ in range(8):
        answers = answers.reshape(-1, *patches.shape[:-1])
        tops = answers.max(axis=4, keepdims=True)
        both = tops.sum(axis=3, keepdims=True)
        picks = ((answers == tops) & (both == both.max(axis=2, keepdims=True))).reshape(len(answers), -1)
        filters = picks.astype(np.float32) @ flat / picks.sum(axis=1, keepdims=True)
        answers = filters @ flat.T
    worths = np.square(filters).sum(axis=1)
    return _Sorting(float(worths.max()), rows, answers[worths.argmax()].reshape(patches.shape[:-1]))


def faces_of(tiles: Array, ends: Array, square: bool) -> Faces:
    """Each tile turned round, and turned over with its print mirrored. `ends` count from 0."""
    last = POSITIONS - 1
    pictures = np.concatenate([tiles, tiles[:, ::-1, ::-1], tiles[:, :, ::-1], tiles[:, ::-1]])
    ends = np.concatenate([ends, last - ends[:, ::-1], ends[:, ::-1], last - ends]) + 1
    if not square:
        return Faces(pictures, ends, np.zeros(len(ends), bool))
    both = np.concatenate([pictures, np.rot90(pictures, 1, (1, 2))])
    return Faces(both, np.concatenate([ends, ends]), np.arange(len(both)) >= len(ends))


def learn_eye(faces: Faces, rows: Array, coloured: bool) -> Eye:
    kept = np.array([1, coloured, coloured], np.float32)
    toned = np.array([tones(picture) for picture in faces.pictures]) * kept
    upright, ends = toned[~faces.crosswise], faces.ends[~faces.crosswise] - 1
    mix = _hose_mix(upright, ends, rows) * kept
    patterns = np.array([pattern(hose_plane(tile, mix)) for tile in toned])
    strengths = np.linalg.norm(patterns, axis=1) + 1e-9
    patterns /= strengths[:, None]
    basis = np.ascontiguousarray(np.linalg.svd(patterns, full_matrices=False)[2][:PATTERNS].T)
    mixtures = np.ascontiguousarray((patterns @ basis).T)
    return Eye(mix, _end_filter(upright, ends, rows, kept), basis, mixtures, patterns, strengths)


def _hose_mix(toned: Array, ends: Array, rows: Array) -> Array:
    """The mix of tones in which whole tiles vary most, against their bare ground and against shadows."""
    toned = toned - np.median(toned, axis=(1, 2), keepdims=True)
    far = np.abs(np.arange(TILE_ROWS) - rows[ends[:, 0], None]) > 2 * END_REACH_ROWS
    ground, everything = toned[:, 1:-1, 1:3][far[:, 1:-1]].reshape(-1, 3), toned[:, 1:-1, 1:-1].reshape(-1, 3)
    noise = ground.T @ ground / len(ground) + np.diag([0.06, 0.015, 0.015]) ** 2
    whitening = np.linalg.inv(np.linalg.cholesky(noise))
    axes = np.linalg.eigh(whitening @ everything.T @ everything @ whitening.T)[1]
    mix: Array = (axes.T @ whitening)[-1:].astype(np.float32)
    return mix


def _end_filter(toned: Array, ends: Array, rows: Array, kept: Array) -> Array:
    """Fitted to the tiles a little out of place, blurred, and in other light."""
    random = np.random.default_rng(0)
    patches, wanted = [], []
    for tile, its_ends in zip(np.tile(toned, (4, 1, 1, 1)), np.tile(ends, (4, 1)), strict=True):
        nudge = np.column_stack([np.eye(2), random.normal(0, (0.45, 0.5))])
        moved = cv2.warpAffine(tile, nudge, tile.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        patches.append(end_patches(moved + random.normal(0, 0.02, moved.shape).astype(np.float32), rows))
        wanted.append(np.eye(POSITIONS)[its_ends])
    seen: Array = np.array(patches, np.float64).reshape(np.size(wanted), -1, 3)
    seen = ((seen + random.normal(0, (0.5, 0.2, 0.2), (len(seen), 1, 3))) * kept).reshape(len(seen), -1)
    is_end = np.ravel(wanted) > 0
    spread = np.cov(seen.T)
    weights = np.linalg.solve(spread + 1e-4 * np.eye(len(spread)), seen[is_end].mean(0) - seen[~is_end].mean(0))
    answers = seen @ weights
    end: Array = (weights / (answers[is_end].mean() - answers[~is_end].mean() + 1e-9)).astype(np.float32)
    return end
