"""Reads a row of places on a board that has been found: what is in each, and where its line ends."""

from dataclasses import dataclass, replace

import numpy as np

from calibration.images import Array, Point, is_grey
from companion.vision.board.row import TILE_ROWS
from companion.vision.board.row_classifier import Evidence, Face, RowClassifier, RowFeatures, RowLesson
from companion.vision.core.geometry import Pyramid, transform
from companion.vision.core.templates import Detection

# An end has two witnesses: the side of the tile, and the taught faces. This is a perfect correlation's log odds.
CORRELATION_LOG_ODDS = 25
FEW_FACES_LOG_ODDS = 50  # of a kind with one face for each position. A figure stands on it and halves its correlation.
MOST_SIDE_LOG_ODDS = 6


@dataclass(frozen=True)
class SeenRow:
    """The last place is past the row's end, and has no tile."""

    chances: Array  # (places + 1, kinds); all 0 out of view
    ends: Array  # (places, kinds, 2, positions): the chances of an end on the left and right, if it is of that kind
    evidence: Evidence
    to_photo: Array
    grey: bool

    def in_photo(self, x: float, y: float) -> Point:
        across, down = transform(self.to_photo, (x, y))[0].tolist()
        return across, down


class RowReader:
    def __init__(self, lesson: RowLesson, classifier: RowClassifier) -> None:
        self.lesson, self._classifier, self._features = lesson, classifier, dict[bool, RowFeatures]()
        self._grey = is_grey(lesson.empty[0].picture)

    def add_faces(self, faces: list[Face]) -> None:
        self.lesson, self._features = replace(self.lesson, faces=(*self.lesson.faces, *faces)), {}

    def read(self, photo: Pyramid, board: Detection) -> SeenRow:
        row = self.lesson.row
        to_photo = board.from_picture @ row.to_board
        strip = photo.supersample(to_photo, row.size)
        if (grey := self._grey or is_grey(strip)) not in self._features:
            self._features[grey] = RowFeatures(self.lesson, grey)
        evidence = self._features[grey].of(strip, int(board.label))
        corners = [(x, y) for x in self.lesson.borders for y in (row.top, row.top + TILE_ROWS)]
        shown = np.logical_and(*photo.shows(transform(to_photo, corners)).reshape(-1, 2).T)
        chances = self._classifier.chances(evidence) * (shown[:-1] & shown[1:])[:, None]
        return SeenRow(chances, self._ends(evidence, chances.shape[1]), evidence, to_photo, grey)

    def _ends(self, evidence: Evidence, kinds: int) -> Array:
        """A product of experts. No end at all has log odds of 0."""
        faces, positions = self.lesson.faces, evidence.ends.shape[2]
        likest = np.full((kinds, 2, positions + 1, len(evidence.ends)), np.nan)
        kind, ends = np.array([face.kind for face in faces]), np.array([face.ends for face in faces])
        for side in (0, 1):
            np.fmax.at(likest, (kind, np.full_like(kind, side), ends[:, side]), evidence.correlations.T)
        likest = likest[:, :, 1:].transpose(3, 0, 1, 2)
        leads = np.nan_to_num(likest - np.sort(np.nan_to_num(likest))[..., -2:-1])
        excess = (evidence.ends.max(axis=2, keepdims=True) - MOST_SIDE_LOG_ODDS).clip(0)
        sides = (evidence.ends - excess).clip(-MOST_SIDE_LOG_ODDS)
        few = np.bincount(kind, minlength=kinds)[:, None, None] <= positions
        odds = np.exp(sides[:, None] + np.where(few, FEW_FACES_LOG_ODDS, CORRELATION_LOG_ODDS) * leads)
        return np.asarray(odds / (1 + odds.sum(axis=3, keepdims=True)))
