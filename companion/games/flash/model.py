"""What a lesson teaches about one box."""

from dataclasses import dataclass

import numpy as np

from calibration.images import Image
from companion.vision.board.api import BoardModel, PlaceClassifier
from companion.vision.board.plan import Plan
from companion.vision.board.row import Row
from companion.vision.joints.end_reader import EndReader
from companion.vision.joints.tiles import Face

POSITIONS = 5
MOST_BOARDS = 4
TILES_IN_A_BOX = 60
# What may be in a place. The last is a hand, a stranger, or a tile that is half out of it.
EMPTY, TILE, START, NOZZLE, UNCLEAR = range(5)
TURNED = 0  # the kind of a face that lies crosswise, beside those of a TILE and a START


@dataclass(frozen=True)
class Model:
    longest_hose: int
    hydrant_spaces: int
    boards: BoardModel
    row: Row  # place 0 is the starting tile's when the hose is longest, and the last is next to the fire
    plans: tuple[Plan, ...]  # of each board; their last place is the fire
    classifier: PlaceClassifier
    is_open: bool  # the table shows through its track
    faces: tuple[Face, ...]
    ends: EndReader
    start_correlation: float = 1  # of the example's starting tile, under its hydrant: low where the tiles are plain


def faces_of(picture: Image, ends: tuple[int, int]) -> list[Face]:
    """Either way round, and mirrored, as its back may be. A square tile also fits crosswise."""
    left, right = ends
    low_left, low_right = (end and POSITIONS + 1 - end for end in ends)
    faces = [
        Face(picture, TILE, (left, right)),
        Face(picture[:, ::-1].copy(), TILE, (right, left)),
        Face(picture[::-1].copy(), TILE, (low_left, low_right)),
        Face(picture[::-1, ::-1].copy(), TILE, (low_right, low_left)),
    ]
    square = picture.shape[0] == picture.shape[1]
    return faces + [Face(np.rot90(face.picture).copy(), TURNED, (0, 0)) for face in faces if square]
