"""What a lesson teaches about one box.

All pictures are at one scale, at which a tile is TILE_ROWS pixels high.
"""

from dataclasses import dataclass

from calibration.images import Array, Image
from companion.vision.finding import Findable

TILE_ROWS = 40  # a hose is then about four pixels wide, and its positions six or more apart
POSITIONS = 5
MOST_BOARDS = 4
TILES_IN_A_BOX = 60


@dataclass(frozen=True)
class Track:
    """Where the places lie in a strip, which is an upright view of a board and the table around it.

    Place 0 is the starting tile's when the hose is longest. The last is next to the fire.
    """

    to_flat: Array  # the homography from a strip to the picture by which the board is found
    size: tuple[int, int]  # of a strip
    left: int
    top: int
    tile_width: int
    places: int
    outline: Array  # the board's corners, clockwise from the hydrant end's top

    def left_of(self, place: int) -> int:
        return self.left + place * self.tile_width


@dataclass(frozen=True)
class Board:
    picture: Image  # a strip of the empty board
    solid: Array  # false where the table shows


@dataclass(frozen=True)
class Nozzle:
    picture: Image
    solid: Array  # false around it, if it is no rectangle


@dataclass(frozen=True)
class Eye:
    """How to see this box's hose: in colour, or in a grey photo."""

    mix: Array  # from tones to the plane that shows the hose best
    end: Array  # the filter that answers 1 at a hose's end on a tile's left side, and 0 beside it
    basis: Array  # a tile's pixels by a few dozen patterns
    mixtures: Array  # those patterns by each face
    faces: Array  # the pattern of each, as a unit row
    strengths: Array  # and how long that row was


@dataclass(frozen=True)
class Faces:
    """Every way that every taught tile can lie."""

    pictures: Array
    ends: Array  # left and right; for a face that lies crosswise, as if it were turned back
    crosswise: Array

    @property
    def lacks_tiles(self) -> bool:
        return bool((~self.crosswise).sum() < 4 * TILES_IN_A_BOX)


@dataclass(frozen=True)
class Model:
    longest_hose: int
    hydrant_spaces: int
    findable: Findable
    track: Track
    boards: tuple[Board, ...]
    rows: Array  # of the five positions, down a tile
    faces: Faces
    starts: Array  # pictures of as much of each starting tile as lies in the track, by position
    nozzle: Nozzle
    colour_eye: Eye
    grey_eye: Eye
