"""What a lesson teaches about one box."""

from dataclasses import dataclass

from calibration.images import Array
from companion.vision.register.search import BoardModel
from companion.vision.rows.marker import Marker
from companion.vision.rows.row import EmptyBoard, Row
from companion.vision.rows.tiles import Tiles

POSITIONS = 5
MOST_BOARDS = 4
TILES_IN_A_BOX = 60


@dataclass(frozen=True)
class Model:
    longest_hose: int
    hydrant_spaces: int
    boards: BoardModel
    row: Row  # place 0 is the starting tile's when the hose is longest, and the last is next to the fire
    empty: tuple[EmptyBoard, ...]
    levels: Array  # of the five positions, as shares of a tile's height from its middle
    tiles: Tiles
    grey_tiles: Tiles  # for a photo without colour
    nozzle: Marker
