"""What a lesson teaches about one box."""

from dataclasses import dataclass

import numpy as np

from calibration.images import Image
from companion.vision.board.api import BoardModel
from companion.vision.board.row_classifier import Face, RowClassifier, RowLesson

POSITIONS = 5
MOST_BOARDS = 4
TILES_IN_A_BOX = 60
# What may be in a place. The last is a hand, a stranger, or a tile that is half out of it.
KINDS = EMPTY, TILE, TURNED, START, NOZZLE, UNCLEAR = range(6)


@dataclass(frozen=True)
class Model:
    longest_hose: int
    hydrant_spaces: int
    boards: BoardModel
    track: RowLesson  # place 0 is the starting tile's when the hose is longest, and the last is next to the fire
    classifier: RowClassifier


def faces_of(picture: Image, ends: tuple[int, int], piece: int) -> list[Face]:
    """Either way round, and mirrored, as its back may be. A square tile also fits crosswise."""
    left, right = ends
    low_left, low_right = (end and POSITIONS + 1 - end for end in ends)
    faces = [
        Face(picture, TILE, (left, right), piece),
        Face(picture[:, ::-1].copy(), TILE, (right, left), piece),
        Face(picture[::-1].copy(), TILE, (low_left, low_right), piece),
        Face(picture[::-1, ::-1].copy(), TILE, (low_right, low_left), piece),
    ]
    square = picture.shape[0] == picture.shape[1]
    return faces + [Face(np.rot90(face.picture).copy(), TURNED, (0, 0), piece) for face in faces if square]
