"""Finds pieces of unknown size: first those that are plain to see, then the rest by what those have shown."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from calibration.images import Array
from companion.vision.aligning import (
    PLAIN,
    Face,
    Fit,
    Pose,
    Pyramid,
    align,
    centre_of,
    pose_at,
    side_of,
    slant_of,
    within,
)
from companion.vision.pieces.keypoints import Keypoints, guess_poses
from companion.vision.pieces.naming import Catalogue, Named, bared, catch
from companion.vision.pieces.spotting import FAINT_GLIMPSE, PLAIN_GLIMPSE, Glance, Glimpses

# Smaller than this, in pixels or as a share of the photo's longer side, a piece shows no print to tell it by.
LEAST_SIDE_PIXELS, LEAST_SIDE_SHARE = 24, 1 / 50
# A glimpse still matches half a step from its size.
SIZE_STEP = 1.18
# Seen from 45° a square is drawn 1.4 times as wide as deep.
MOST_SLANT = 1.5
# Pieces may touch, and crops may be loose, but two pieces do not share more than this of their area.
MOST_OVERLAP = 0.3
# Scores. A piece is believed on its own evidence; or for being the size of one that is; or for lying beside one.
ON_ITS_OWN, BY_SIZE, BY_NEIGHBOUR = 0.76, 0.52, 0.38
# How far below the photo's usual likeness the uncovered part of a piece believed by its size may fall.
WORSE_BY_SIZE = 0.2
# A size is given up after so many places in a row that hold nothing.
PATIENCE_ANY_SIZE, PATIENCE_KNOWN_SIZE = 6, 60
MOST_PIECES, MOST_SPOTS = 400, 600


def sizes(photo: Pyramid) -> list[float]:
    """Every side that a piece may have in this photo, largest first."""
    shape = photo.photo.shape[:2]
    least = max(LEAST_SIDE_PIXELS, LEAST_SIDE_SHARE * max(shape))
    return [min(shape) / SIZE_STEP**n for n in range(math.ceil(math.log(min(shape) / least, SIZE_STEP)))]


def apart(fits: Iterable[Fit]) -> list[Fit]:
    """Of fits that lie on each other, the first."""
    kept: list[Fit] = []
    for fit in fits:
        if all(fit.overlap(other) < MOST_OVERLAP for other in kept):
            kept.append(fit)
    return kept


class Search:
    def __init__(self, photo: Pyramid, catalogue: Catalogue, glimpses: Glimpses) -> None:
        self._photo, self._catalogue, self._glimpses = photo, catalogue, glimpses
        self._found: list[Fit] = []
        self._looked: dict[tuple[int, int], Fit | None] = {}

    def run(self, keypoints: Sequence[Keypoints]) -> list[Named]:
        faces = self._catalogue.faces
        guessed = [self._caught(faces[number], pose) for number, pose in guess_poses(self._photo.photo, keypoints)]
        matched = [bared(self._photo, fit) for fit in guessed if fit]
        swept = [fit for side in sizes(self._photo) for fit in self._plain_to_see(side)]
        self._found = self._believed([fit for fit in matched + swept if fit.score >= ON_ITS_OWN])
        self._found = self._found or self._believed([fit for fit in matched if fit.score >= BY_SIZE])
        if not self._found:
            return []
        known = list(self._found)
        # A tablecloth can look half like a plain piece. Where it shows, a real piece matches nearly as well as any.
        usual = float(np.median([fit.likeness for fit in known]))
        self._grow(ON_ITS_OWN, 0)
        if self._tiled():
            self._grow(BY_SIZE, usual - WORSE_BY_SIZE)
        weaker = [fit for fit in matched + swept if fit.score >= BY_SIZE and _sized_like(fit, known)]
        for side in sizes(self._photo):
            if any(abs(math.log(side_of(fit.pose) / side, SIZE_STEP)) < 0.75 for fit in known):
                weaker += self._of_known_size(side, known, usual - WORSE_BY_SIZE)
        self._add(fit for fit in weaker if fit.likeness >= usual - WORSE_BY_SIZE)
        if self._tiled():
            self._grow(BY_NEIGHBOUR, 0)
        return [self._catalogue.name(self._photo, fit) for fit in self._found]

    def _plain_to_see(self, side: float) -> Iterator[Fit]:
        misses, glance = 0, Glance(self._photo, self._glimpses, side)
        for spot in islice(glance.spots(PLAIN_GLIMPSE), MOST_SPOTS):
            guesses = [guess for guess in glance.guesses(spot, 2) if guess.likeness > PLAIN_GLIMPSE]
            if not guesses:
                continue
            fits = [self._caught(self._catalogue.faces[guess.face], guess.pose) for guess in guesses]
            best = max(filter(None, fits), key=lambda fit: fit.score, default=None)
            misses = 0 if best and best.score >= ON_ITS_OWN else misses + 1
            if best and best.score >= BY_SIZE:
                yield best
            if misses >= PATIENCE_ANY_SIZE:
                return

    def _believed(self, fits: list[Fit]) -> list[Fit]:
        """A plain face also matches details of other things, but then smaller, and with few of its size around."""
        kept = apart(sorted(fits, key=lambda fit: -fit.score - 0.1 * math.log(side_of(fit.pose))))[:MOST_PIECES]
        best = max((fit.score for fit in kept), default=0)
        leading = [fit for fit in kept if fit.score >= min(best, (1 + ON_ITS_OWN) / 2)]
        return [fit for fit in kept if _sized_like(fit, leading) or self._is_rich(fit)]

    def _is_rich(self, fit: Fit) -> bool:
        """Whether its small print matches too, which chance does not manage."""
        return align(self._photo, fit.face, fit.pose, 2 * PLAIN, 3).likeness >= ON_ITS_OWN - 0.1

    def _of_known_size(self, side: float, known: list[Fit], likeness: float) -> Iterator[Fit]:
        misses, glance = 0, Glance(self._photo, self._glimpses, side)
        for spot in islice(glance.spots(FAINT_GLIMPSE), 2 * MOST_SPOTS):
            if misses >= PATIENCE_KNOWN_SIZE:
                return
            if any(math.dist(spot, fit.centre) < 0.7 * side_of(fit.pose) for fit in self._found):
                continue
            guesses = [guess for guess in glance.guesses(spot, 3) if guess.likeness > FAINT_GLIMPSE]
            if not guesses:
                continue
            fits = [self._caught(self._catalogue.faces[guess.face], guess.pose) for guess in guesses]
            bare = [bared(self._photo, fit) for fit in fits if fit and _sized_like(fit, known)]
            best = max(bare, key=lambda fit: fit.score, default=None)
            misses += 1
            if best and best.score >= BY_SIZE and best.likeness >= likeness:
                misses = 0
                yield best

    def _tiled(self) -> bool:
        """Whether most pieces lie edge to edge with another."""
        joined = sum(
            any(at.overlap(other) > 0.8 for at in _beside(fit) for other in self._found) for fit in self._found
        )
        return 2 * joined >= len(self._found)

    def _grow(self, score: float, likeness: float) -> None:
        """Tiles are laid side by side, so the place beside a piece is worth a look even where nothing showed."""
        edge = list(self._found)
        while edge and len(self._found) < MOST_PIECES:
            places = apart(
                place
                for fit in edge
                for place in _beside(fit)
                if self._in_view(place) and all(place.overlap(other) < MOST_OVERLAP for other in self._found)
            )
            fits = filter(None, map(self._at, places))
            edge = self._add(fit for fit in fits if fit.score >= score and fit.likeness >= likeness)

    def _at(self, place: Fit) -> Fit | None:
        if (key := (round(place.centre[0]), round(place.centre[1]))) not in self._looked:
            self._looked[key] = self._look_at(place)
        return self._looked[key]

    def _look_at(self, place: Fit) -> Fit | None:
        listed = self._catalogue.shortlist(self._photo, place.face, place.pose, 8)
        fits = [
            bared(self._photo, align(self._photo, face, pose, PLAIN, 4)) for alike, face, pose in listed if alike > 0.1
        ]
        stayed = [fit for fit in fits if np.abs(_outline(fit) - _outline(place)).max() < 0.2 * side_of(place.pose)]
        return max(stayed, key=lambda fit: fit.score, default=None)

    def _add(self, fits: Iterable[Fit]) -> list[Fit]:
        before = len(self._found)
        for fit in sorted(fits, key=lambda fit: -fit.score):
            if all(fit.overlap(other) < MOST_OVERLAP for other in self._found):
                self._found.append(fit)
        return self._found[before:]

    def _caught(self, face: Face, pose: Pose) -> Fit | None:
        fit = catch(self._photo, face, pose, 0.3) if side_of(pose) > LEAST_SIDE_PIXELS / SIZE_STEP else None
        return fit if fit and slant_of(fit.pose) < MOST_SLANT and self._in_view(fit) else None

    def _in_view(self, fit: Fit) -> bool:
        margin = side_of(fit.pose) / 4
        return all(
            margin < at < end - margin for at, end in zip(fit.centre, self._photo.photo.shape[1::-1], strict=True)
        )


def _sized_like(fit: Fit, others: Sequence[Fit]) -> bool:
    return any(abs(math.log(side_of(fit.pose) / side_of(other.pose), SIZE_STEP)) < 1 for other in others)


def _beside(fit: Fit) -> list[Fit]:
    steps = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)]) * fit.face.extent
    return [Fit(fit.face, within(fit.pose, pose_at((x, y), 1)), 0) for x, y in steps]


def _outline(fit: Fit) -> Array:
    return np.sort(fit.corners, axis=0)
