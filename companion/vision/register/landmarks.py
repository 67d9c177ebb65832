"""The patches of a taught thing that are least like anything else. Each one seen says roughly where the thing lies.

A landmark is a linear filter, in every turn, that is run over a very small copy of the photo.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from calibration.images import Array, Image
from companion.vision.core.geometry import Pyramid
from companion.vision.core.photometry import log_opponent
from companion.vision.register.board import ANY_TABLES, Board

PATCH_PIXELS = 13
DISC = (PATCH_PIXELS / 2 + 0.5 - np.hypot(*np.mgrid[:PATCH_PIXELS, :PATCH_PIXELS] - PATCH_PIXELS // 2)).clip(0, 1)
STRIDE_PIXELS = 2
TURNS = 24  # half a step moves a patch's rim by less than a pixel
LANDMARKS_EACH = 4  # so that one is left when something covers the others
LEAST_LANDMARKS = 12  # in all: loose pieces may look like the best few
BASIS_FILTERS = 88  # all landmarks in all turns are mixtures of about this many
MOST_PEAKS = 100
FAINT_CONTRAST = 0.08  # of the logarithm: below it a patch is plain, and is not made to look otherwise
LIGHT_PIXELS, CONTRAST_PIXELS = 11, 9  # over which the light, and the strength of the print, are evened out
PLAIN_ENERGY = 0.1  # keeps a patch with nothing in it from being scaled up to look like something
POSES_EACH_PEAK = 2
HANDICAP_SHARE = 0.3  # of what clutter answers to a landmark
# Other tables will bring other clutter, so this much plain noise is added to each unit of the lesson's.
UNKNOWN_CLUTTER = 1.5
GLANCE_FILTERS = 32
LOOKED_AT = 1200  # patches, of about 14000, that are compared with every landmark


@dataclass(frozen=True)
class Landmarks:
    owners: Array  # for each landmark, which thing it is on
    places: Array  # and where in that thing's picture, as x + iy
    handicaps: Array  # taken off its answer, for what clutter answers too
    basis: Array  # a patch's numbers by BASIS_FILTERS
    mixtures: Array  # those by each landmark in each turn


@dataclass(frozen=True)
class Proposal:
    """The thing's point `taught` lies at `seen`, and the rest is turned and scaled about it by `turn`."""

    which: int
    taught: complex
    seen: complex
    turn: complex


def _contrasts(small: Image) -> Array:
    """What is left of the picture without its light."""
    colours = cv2.GaussianBlur(log_opponent(small), (3, 3), 0.7)
    detail = colours - cv2.blur(colours, (LIGHT_PIXELS, LIGHT_PIXELS))
    usual = cv2.blur(np.einsum("ijk,ijk->ij", detail, detail), (CONTRAST_PIXELS, CONTRAST_PIXELS))
    even: Array = detail / np.sqrt(usual + FAINT_CONTRAST**2)[..., None]
    return even


def _patches(contrasts: Array, stride: int) -> Array:
    """Rows and columns of patches, as a view."""
    window = (PATCH_PIXELS, PATCH_PIXELS, contrasts.shape[2])
    return np.asarray(sliding_window_view(contrasts, window)[::stride, ::stride, 0])


def _rows(patches: Array) -> Array:
    return patches.reshape(-1, int(np.prod(patches.shape[-3:])))


def propose(landmarks: Landmarks, small: Image, shrink: float, scale: float) -> list[Proposal]:
    """The likeliest first. `small` is the photo shrunk so; a thing in the photo is `scale` times its picture's size."""
    if min(small.shape[:2]) < PATCH_PIXELS:
        return []
    patches = _patches(_contrasts(small), STRIDE_PIXELS)
    handicaps, columns = landmarks.handicaps.repeat(TURNS), patches.shape[1]
    # A glance, at every other turn and only the broadest filters, rules out most patches.
    filters = landmarks.basis[:, -GLANCE_FILTERS:].copy()
    rows = _unit(np.concatenate([_rows(row) @ filters for row in patches]))
    rows = np.column_stack([rows, np.ones(len(rows), np.float32)])
    broad = np.vstack([landmarks.mixtures[-GLANCE_FILTERS:], -handicaps])[:, ::2].T.copy()
    glance = np.concatenate([(broad @ rows[at : at + 256].T).max(axis=0) for at in range(0, len(rows), 256)])
    looked_at = np.argsort(-glance)[:LOOKED_AT]
    mixed = np.zeros((len(rows), landmarks.basis.shape[1]), np.float32)
    mixed[looked_at] = _unit(_rows(patches[np.divmod(looked_at, columns)]) @ landmarks.basis)
    best: Array = np.full(len(rows), -1, np.float32)
    best[looked_at] = (mixed[looked_at] @ landmarks.mixtures - handicaps).max(axis=1)
    best = best.reshape(-1, columns)
    peaks = np.flatnonzero((best >= cv2.dilate(best, np.ones((3, 3)))) & (best > -1))
    peaks = peaks[np.argsort(-best.ravel()[peaks])[:MOST_PEAKS]]
    answers = (mixed[peaks] @ landmarks.mixtures - handicaps).reshape(len(peaks), -1, TURNS)
    seen = ((peaks % columns + 1j * (peaks // columns)) * STRIDE_PIXELS + PATCH_PIXELS / 2 * (1 + 1j)) * shrink
    ranked = []
    for _ in range(POSES_EACH_PEAK):
        marks, turns = np.divmod(answers.reshape(len(peaks), -1).argmax(axis=1), TURNS)
        for peak, (mark, turn) in enumerate(zip(marks, turns, strict=True)):
            turning = scale * np.exp(2j * np.pi * turn / TURNS)
            proposal = Proposal(int(landmarks.owners[mark]), landmarks.places[mark], seen[peak], turning)
            ranked.append((float(answers[peak, mark, turn]), proposal))
        # The runner-up has to be another pose, and not the same one by a like landmark.
        near = np.abs(landmarks.places - landmarks.places[marks, None]) < 2.5 * shrink / scale
        alike = np.abs((np.arange(TURNS) - turns[:, None] + 1) % TURNS) <= 2
        answers[near[:, :, None] & alike[:, None, :]] = -1
    return [proposal for _, proposal in sorted(ranked, key=lambda pair: -pair[0])]


def _unit(rows: Array) -> Array:
    unit: Array = rows / np.sqrt(np.einsum("...i,...i->...", rows, rows) + PLAIN_ENERGY)[..., None]
    return unit


def learn_landmarks(boards: Sequence[Board], shrink: float, others: Sequence[Image]) -> Landmarks:
    """`others` are photos of what else will lie about, already shrunk."""
    bare = [_views(board, shrink) for board in boards]
    clutter = [_contrasts(np.ascontiguousarray(np.rot90(other, k))) for other in others for k in range(4)]
    clutter += [np.rot90(view, k) for views in bare for k, view in enumerate(views)]
    strangers = np.concatenate([_rows(_patches(contrasts, 5)) for contrasts in clutter])
    disc = np.repeat(DISC.ravel(), 3)
    spreads, ways = np.linalg.eigh(strangers.T @ strangers / len(strangers) * np.outer(disc, disc))
    whitening = (disc[:, None] * ways / np.sqrt(spreads + UNKNOWN_CLUTTER * spreads.mean()) @ ways.T).astype(np.float32)
    strangers = _unit(strangers[:: len(strangers) // 4000 + 1] @ whitening)
    chosen, each = [], max(LANDMARKS_EACH, LEAST_LANDMARKS // len(boards))
    for which, (board, views) in enumerate(zip(boards, bare, strict=True)):
        own = board.solid & board.steady
        chosen += [(which, *mark) for mark in _choose(own, shrink, views, whitening, strangers, each)]
        for look in board.looks:
            changed = cv2.blur((look != board.picture).any(axis=2).astype(np.float32), (round(8 * shrink),) * 2) > 0
            views = _views(replace(board, picture=look), shrink)
            chosen += [(which, *mark) for mark in _choose(own & changed, shrink, views, whitening, strangers, 1)]
    owners, places, rivals, patches = (np.array(column) for column in zip(*chosen, strict=True))
    filters = _unit(np.array([_turned(patch, 360 * k / TURNS) for patch in patches for k in range(TURNS)]) @ whitening)
    basis = np.linalg.eigh(filters.T @ filters)[1][:, -BASIS_FILTERS:]
    return Landmarks(owners, places, HANDICAP_SHARE * rivals, whitening @ basis, (filters @ basis).T.copy())


def _views(board: Board, shrink: float) -> Array:
    """On some tables, with half a patch of room around it: bare, and laid with pieces that are printed like it."""
    usual, room = np.median(board.picture[board.solid & board.steady][::50], axis=0), (PATCH_PIXELS // 2,) * 2
    laid = Board(replace(board, solid=board.steady).on(usual), board.solid | ~board.steady, board.steady)
    small = (Pyramid(one.on(table)).shrunk(shrink) for one in (board, laid) for table in ANY_TABLES)
    return np.stack([_contrasts(np.pad(view, (room, room, (0, 0)), "edge")) for view in small])


def _choose(
    allowed: Array, shrink: float, views: Array, whitening: Array, strangers: Array, count: int
) -> Iterator[tuple[complex, float, Array]]:
    """The patches that are told best from the clutter and from the rest of the thing, and their nearest rivals."""
    mean = _patches(views.mean(axis=0), 1)
    allowed = cv2.resize(allowed.view(np.uint8), mean.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    y, x = (2 * index for index in np.nonzero(allowed[::2, ::2]))
    if not len(x):
        return
    spots, patches = x + 1j * y, mean[y, x]
    filters = _unit(_rows(patches) @ whitening)
    answers = [np.einsum("ij,ij->i", _unit(_rows(_patches(view, 1)[y, x]) @ whitening), filters) for view in views]
    own = np.mean(answers, axis=0) - np.std(answers, axis=0)
    elsewhere = (filters @ filters.T * (np.abs(spots - spots[:, None]) > 3)).max(axis=1)
    askew = np.max([(_unit(_rows(np.rot90(patches, k, (1, 2))) @ whitening) * filters).sum(1) for k in (1, 2)], axis=0)
    clutter = np.quantile(filters @ strangers.T, 0.999, axis=1)
    rival = np.maximum.reduce([clutter, 0.8 * elsewhere, 0.8 * askew])
    worth = np.exp(3 * (own - rival))
    for _ in range(count):
        best = int(worth.argmax())
        yield (spots[best] + 0.5 + 0.5j) * shrink, clutter[best], patches[best]
        worth = worth * (np.abs(spots - spots[best]) / (0.5 * PATCH_PIXELS)).clip(0, 1)


def _turned(patch: Array, degrees: float) -> Array:
    """Clockwise, as one row."""
    turning = cv2.getRotationMatrix2D((PATCH_PIXELS // 2, PATCH_PIXELS // 2), -degrees, 1)
    row: Array = cv2.warpAffine(np.ascontiguousarray(patch), turning, patch.shape[:2], flags=cv2.INTER_CUBIC).ravel()
    return row
