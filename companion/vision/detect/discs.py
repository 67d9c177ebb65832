"""Where pieces of one size may lie: every template, in every turn, at every place of a very small copy of the photo.

Only the disc in a template's middle is compared, because that covers the same pixels in every turn. A place that passes
gets a closer look, which tells the template and its turn. The discs are compressed by PCA (eigen-templates).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from calibration.images import Array, Image, Point
from companion.vision.core.geometry import Pose, Pyramid, Window, pose_at
from companion.vision.core.photometry import NOISE_CONTRAST, energy, log_opponent, texture
from companion.vision.core.templates import Template

TURNS = 24  # half a step moves the disc's rim by about a pixel
CLOSER_PIXELS = 17
CLOSER_LIGHT_PIXELS = 27  # light is judged as for a piece half as large again, which keeps its broad shapes
# Correlations: a piece in plain view reaches the first, and one with a figure on it mostly the second.
PLAIN_DISC, FAINT_DISC = 0.65, 0.45
# Places are judged a strip at a time, small enough for the processor's cache.
STRIP_PLACES = 600
MOST_SIFTED = 1500  # about a place for every check of a fine tablecloth


@dataclass(frozen=True)
class DiscBank:
    """The middle of each template in each turn, as a few numbers."""

    across: int  # the disc's pixels; a template's side has one more, so that the disc keeps clear of the rim
    patterns: Array  # the pictures that they are mixed from, one in each column
    mixes: Array  # a row for each template and turn
    closer: Array  # the same rows, as textures


@dataclass(frozen=True)
class DiscMatch:
    template: int
    pose: Pose
    correlation: float


def learn_discs(templates: Sequence[Template], patterns: int, across: int) -> DiscBank:
    rows, closer, disc = [], [], _disc(across)
    for template in templates:
        # With a margin, so that the blur at the disc's rim is the same as in a photo.
        to_template = pose_at((-0.5, -0.5), 1 / (across + 1))
        for turn in range(TURNS):
            facing = template.pose @ pose_at((0, 0), 1, -360 * turn / TURNS)
            closer.append(_closer(template.pyramid, facing))
            seen = _coarse(template.pyramid.sample(facing @ to_template, (across + 2, across + 2)))[1:-1, 1:-1]
            seen = (seen - seen[disc > 0].mean(axis=0)) * disc[..., None]
            rows.append(seen.ravel() / (np.linalg.norm(seen) + 1e-6))
    discs = np.array(rows)
    basis = np.linalg.eigh(discs.T @ discs)[1][:, -patterns:].copy()
    mixes = discs @ basis
    return DiscBank(across, basis, mixes / (np.linalg.norm(mixes, axis=1, keepdims=True) + 1e-6), np.array(closer))


class DiscSearch:
    """One look over a window of the photo, for pieces with a side of about that many pixels."""

    def __init__(self, photo: Pyramid, bank: DiscBank, side: float, window: Window | None = None) -> None:
        left, top, right, bottom = window or (0, 0, *photo.size)
        across = bank.across
        self.photo, self.window, self._bank = photo, window, bank
        self._side, self._step = side, side / (across + 1)
        width, height = (max(across, int(length / self._step)) for length in (right - left, bottom - top))
        self._first = left + self._step * across / 2, top + self._step * across / 2
        self._columns = width - across + 1
        small = photo.sample(pose_at((left + self._step / 2, top + self._step / 2), self._step), (width, height))
        self._shares = _shares(_coarse(small), bank)
        self._at_best = np.einsum("ij,ij->i", self._shares, self._shares)

    def peaks(self, least: float) -> Iterator[Point]:
        """The places that correlate at least so well with some template; best first."""
        # No template can match better than all the patterns together do, and that rules out much of a table.
        hopeful = np.flatnonzero(self._at_best > least * least)
        scores: Array = np.zeros(len(self._shares), np.float32)
        for start in range(0, len(hopeful), STRIP_PLACES):
            places = hopeful[start : start + STRIP_PLACES]
            scores[places] = (self._bank.mixes @ self._shares[places].T).max(axis=0)
        scores = scores.reshape(-1, self._columns)
        rows, columns = np.nonzero((scores > least) & (scores == cv2.dilate(scores, None)))
        order, padded = np.argsort(-scores[rows, columns]), np.pad(scores, 1)
        for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
            x = column + _summit(*padded[row + 1, column : column + 3].tolist())
            y = row + _summit(*padded[row : row + 3, column + 1].tolist())
            yield self._first[0] + x * self._step, self._first[1] + y * self._step

    def reranked(self, least: float) -> list[Point]:
        """The same places in the order of a closer look. A patterned cloth has hundreds that pass at first."""
        peaks = list(islice(self.peaks(least), MOST_SIFTED))
        if not peaks:
            return []
        step = self._side / (CLOSER_PIXELS + 1)
        corner = np.min(peaks, axis=0) - step * CLOSER_PIXELS
        places = ((np.array(peaks) - corner) / step).astype(np.float32)
        width, height = (int(reach) + CLOSER_PIXELS for reach in places.max(axis=0))
        seen = texture(self.photo.sample(pose_at(corner, step), (width, height)), CLOSER_LIGHT_PIXELS)
        down, along = np.array(np.nonzero(_disc(CLOSER_PIXELS)), np.float32) - CLOSER_PIXELS // 2
        discs = cv2.remap(seen, places[:, :1] + along, places[:, 1:] + down, cv2.INTER_LINEAR).reshape(len(peaks), -1)
        scores = (discs @ self._bank.closer.T).max(axis=1) / (np.linalg.norm(discs, axis=1) + 1e-6)
        return [peaks[number] for number in np.argsort(-scores).tolist()]

    def matches(self, peak: Point, most: int) -> list[DiscMatch]:
        """The likeliest templates at a peak, each in its likeliest turn; best first."""
        by_template = (self._bank.closer @ _closer(self.photo, pose_at(peak, self._side))).reshape(-1, TURNS)
        turns, scores = by_template.argmax(axis=1).tolist(), by_template.max(axis=1)
        return [
            DiscMatch(template, pose_at(peak, self._side, 360 * turns[template] / TURNS), float(scores[template]))
            for template in np.argsort(-scores)[:most].tolist()
        ]


def _summit(before: float, at: float, after: float) -> float:
    """How far from the middle one of three values a parabola through them peaks."""
    return (after - before) / (4 * at - 2 * before - 2 * after + 1e-6) if before and after else 0


def _closer(photo: Pyramid, pose: Pose) -> Array:
    pixel, disc = 1 / (CLOSER_PIXELS + 1), _disc(CLOSER_PIXELS)
    picture = photo.sample(pose @ pose_at((pixel - 0.5, pixel - 0.5), pixel), (CLOSER_PIXELS, CLOSER_PIXELS))
    seen = texture(picture, CLOSER_LIGHT_PIXELS, disc)[disc > 0].ravel()
    unit: Array = seen / (np.linalg.norm(seen) + 1e-6)
    return unit


@cache
def _disc(across: int) -> Array:
    disc: Array = (np.hypot(*np.mgrid[:across, :across] - across // 2) <= across / 2 + 0.2).astype(np.float32)
    return disc


def _coarse(small: Image) -> Array:
    """Blurred enough to forgive half a pixel of place and half a step of turn."""
    blurred: Array = cv2.GaussianBlur(log_opponent(small), (3, 3), 0.7)
    return blurred


def _shares(small: Array, bank: DiscBank) -> Array:
    """For each place of the disc, row by row, its correlation with each pattern."""
    across, disc = bank.across, _disc(bank.across)
    squares = sliding_window_view(small.reshape(len(small), -1), (across, across * 3))[:, ::3]
    rows = max(1, STRIP_PLACES // squares.shape[1])
    strips = (squares[top : top + rows].reshape(-1, len(bank.patterns)) for top in range(0, len(squares), rows))
    shares: Array = np.concatenate([strip @ bank.patterns for strip in strips])
    spread = cv2.filter2D(energy(small), -1, disc) - energy(cv2.filter2D(small, -1, disc)) / disc.sum()
    inner = slice(across // 2, -(across // 2))
    shares /= np.sqrt(np.maximum(spread[inner, inner], 0) + disc.sum() * NOISE_CONTRAST**2).reshape(-1, 1)
    return shares
