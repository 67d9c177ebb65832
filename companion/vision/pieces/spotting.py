"""Where pieces of one size may lie: every face, in every turn, at every place of a very small copy of the photo."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from calibration.images import Array
from companion.vision.aligning import Face, Pose, Pyramid, pose_at, within
from companion.vision.comparing import energy, texture

# Half a step of turn moves the rim of a disc this wide by less than a pixel.
DISC_PIXELS, TURNS = 11, 24
SIDE_PIXELS = 12  # the disc keeps clear of the rim
_DISC = (np.hypot(*np.mgrid[:DISC_PIXELS, :DISC_PIXELS] - DISC_PIXELS // 2) <= DISC_PIXELS / 2 + 0.2).astype(np.float32)
# Places are judged a strip at a time, small enough for the processor's cache.
STRIP_PLACES = 4000


@dataclass(frozen=True)
class Glimpses:
    """The middle of each face in each turn, as a few numbers."""

    patterns: Array  # the pictures that they are mixed from: disc row, disc column and channel, pattern
    mixes: Array  # pattern, face and turn


@dataclass(frozen=True)
class Spot:
    score: float
    guesses: list[tuple[int, Pose]]  # the number of a face and its pose, best first


def learn_glimpses(faces: Sequence[Face], patterns: int) -> Glimpses:
    rows = []
    for face in faces:
        width, height = (2 * round(side * SIDE_PIXELS) for side in face.extent)
        small = cv2.resize(face.picture, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
        smooth = cv2.resize(texture(small, 2 * SIDE_PIXELS), (width, height), interpolation=cv2.INTER_CUBIC)
        for turn in range(TURNS):
            facing = pose_at(((width - 1) / 2, (height - 1) / 2), 2, -360 * turn / TURNS)
            to_face = within(facing, pose_at((-(DISC_PIXELS // 2), -(DISC_PIXELS // 2)), 1))
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            disc = cv2.warpAffine(smooth, to_face, _DISC.shape, flags=flags, borderMode=cv2.BORDER_REPLICATE)
            disc = (disc - disc[_DISC > 0].mean(axis=0)) * _DISC[..., None]
            rows.append(disc.ravel() / (np.linalg.norm(disc) + 1e-6))
    discs = np.array(rows)
    basis = np.linalg.eigh(discs.T @ discs)[1][:, -patterns:]
    mixes = discs @ basis
    mixes /= np.linalg.norm(mixes, axis=1, keepdims=True) + 1e-6
    return Glimpses(basis.reshape(DISC_PIXELS, -1, patterns).copy(), mixes.T.copy())


def spot(photo: Pyramid, glimpses: Glimpses, side: float, least: float, most: int, guesses: int = 3) -> list[Spot]:
    """The best places for pieces with a side of about that many pixels, best first."""
    step = side / SIDE_PIXELS
    width, height = (int(length / step) for length in photo.photo.shape[1::-1])
    if min(width, height) < DISC_PIXELS:
        return []
    small = texture(photo.sample(pose_at((step / 2, step / 2), step), (width, height)), 2 * SIDE_PIXELS)
    shares = _shares(small, glimpses.patterns)
    # No face can match better than all the patterns together do, and that rules out most of a table.
    hopeful = np.flatnonzero(np.einsum("ij,ij->i", shares, shares) > least * least)
    scores = np.zeros(len(shares), np.float32)
    for start in range(0, len(hopeful), STRIP_PLACES // 8):
        places = hopeful[start : start + STRIP_PLACES // 8]
        scores[places] = (shares[places] @ glimpses.mixes).max(axis=1)
    columns = width - DISC_PIXELS + 1
    peaks = np.flatnonzero((scores > least) & (scores == cv2.dilate(scores.reshape(-1, columns), None).ravel()))
    spots = []
    for place in peaks[np.argsort(-scores[peaks])[:most]].tolist():
        centre = ((place % columns + DISC_PIXELS / 2) * step, (place // columns + DISC_PIXELS / 2) * step)
        by_face = (shares[place] @ glimpses.mixes).reshape(-1, TURNS)
        best = np.argsort(-by_face.max(axis=1))[:guesses].tolist()
        poses = [(face, pose_at(centre, side, 360 * int(by_face[face].argmax()) / TURNS)) for face in best]
        spots.append(Spot(float(scores[place]), poses))
    return spots


def _shares(small: Array, patterns: Array) -> Array:
    """For each place of the disc, row by row, its correlation with each pattern."""
    columns = small.shape[1] - DISC_PIXELS + 1
    runs = sliding_window_view(small.reshape(len(small), -1), DISC_PIXELS * 3, axis=1)[:, ::3].reshape(
        -1, DISC_PIXELS * 3
    )
    shares = np.zeros((len(runs) - (DISC_PIXELS - 1) * columns, patterns.shape[2]), np.float32)
    for start in range(0, len(shares), STRIP_PLACES):
        strip = shares[start : start + STRIP_PLACES]
        for row, pattern in enumerate(patterns):
            strip += runs[start + row * columns :][: len(strip)] @ pattern
    spread = cv2.filter2D(energy(small), -1, _DISC) - energy(cv2.filter2D(small, -1, _DISC)) / _DISC.sum()
    inner = slice(DISC_PIXELS // 2, -(DISC_PIXELS // 2))
    shares /= np.sqrt(np.maximum(spread[inner, inner], 1)).reshape(-1, 1)
    return shares
