"""Where everything lies on Flash's practice table, and the photos of its lesson."""

from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from random import Random

from calibration.images import Image, Point
from companion.games.flash.practice.art import COPIES, POSITIONS, Art
from companion.games.flash.rules import Tile
from companion.practice.stage import HEIGHT, WIDTH, Stage, placed, put, write_answers

MIDDLE = (WIDTH / 2, HEIGHT / 2)
SEATS = {"near": ((960, 930), 0), "left": ((190, 540), 90), "far": ((960, 150), 180), "right": ((1730, 540), 270)}
SEATINGS = {2: ("near", "far"), 3: ("near", "left", "right"), 4: ("near", "left", "far", "right")}


@dataclass(frozen=True)
class Piece:
    """One hose tile, and whether it lies upside down."""

    printed: Tile
    copy: int
    turned: bool = False

    @property
    def ends(self) -> Tile:
        return (6 - self.printed[1], 6 - self.printed[0]) if self.turned else self.printed


def all_pieces() -> list[Piece]:
    pairs = [ends for ends in product(POSITIONS, POSITIONS) if sum(ends) <= 6]
    return [Piece(ends, copy) for ends in pairs for copy in range(COPIES)]


@dataclass
class Board:
    number: int
    centre: Point
    angle: float
    places: int
    start: int | None = None
    tiles: list[Piece | None] = field(default_factory=list)
    nozzle: bool = False
    medals: int = 0

    def spot(self, offset: Point) -> Point:
        return placed(offset, self.centre, self.angle)

    def draw(self, scene: Image, art: Art) -> None:
        put(scene, art.board(self.number), self.centre, self.angle, thick=2.5)
        wobble = Random(self.number)
        for number, piece in enumerate(self.tiles):
            x, y = art.place(self.places - number)
            at, askew = self.spot((x + wobble.uniform(-1, 1), y + wobble.uniform(-1, 1))), wobble.uniform(-1, 1)
            if piece:
                put(scene, art.tile(piece.printed, piece.copy), at, self.angle + askew + 180 * piece.turned)
        if self.start:
            x, y = art.place(self.places + 1)
            put(scene, art.start(self.start), self.spot((x, y)), self.angle)
            put(scene, art.hydrant, self.spot((x - 0.16 * art.tile_width, y)), self.angle, thick=6)
        if self.nozzle:
            put(scene, art.nozzle, self.spot(art.place(0)), self.angle)
        for medal in range(self.medals):
            put(scene, art.medal, self.spot(art.medal_hole(medal)), self.angle)


def seated_boards(players: int, places: int, chance: Random) -> list[Board]:
    boards = []
    for number, seat in enumerate(SEATINGS[players]):
        (x, y), angle = SEATS[seat]
        centre = x + chance.uniform(-25, 25), y + chance.uniform(-15, 15)
        boards.append(Board(number, centre, angle + chance.uniform(-6, 6), places))
    return boards


def joining(end: int, pile: list[Piece], fits: bool = True) -> Piece:
    """Takes the first tile from the pile that can be laid so that it joins that end, or so that it does not."""
    for piece in pile:
        for laid in (piece, Piece(piece.printed, piece.copy, turned=True)):
            if (laid.ends[0] == end) == fits:
                pile.remove(piece)
                return laid
    raise LookupError(f"no tile left for position {end}")


def write_lesson(art: Art, stage: Stage, chance: Random, folder: Path) -> None:

    scene = stage.empty()
    for number in range(4):
        centre = MIDDLE[0] + chance.uniform(-30, 30), MIDDLE[1] + (number - 1.5) * (art.height + 50)
        Board(number, centre, chance.uniform(-2, 2), art.longest_hose).draw(scene, art)
    stage.save(scene, folder / "boards.jpg")

    pile = all_pieces()
    chance.shuffle(pile)
    for photo in range(2):
        scene = stage.empty()
        for index, piece in enumerate(pile[photo::2]):
            at = 330 + index % 8 * 175 + chance.uniform(-18, 18), 270 + index // 8 * 175 + chance.uniform(-18, 18)
            put(scene, art.tile(piece.printed, piece.copy), at, chance.uniform(0, 360))
        stage.save(scene, folder / f"tiles-{photo + 1}.jpg")

    scene = stage.empty()
    for index, sprite in enumerate([*map(art.start, chance.sample(POSITIONS, 5)), art.nozzle]):
        put(scene, sprite, (585 + index * 150, MIDDLE[1] + chance.uniform(-8, 8)), chance.uniform(-4, 4))
    stage.save(scene, folder / "starts.jpg")

    end = chance.choice(POSITIONS)
    board = Board(0, MIDDLE, chance.uniform(-3, 3), art.longest_hose, end, nozzle=True)
    for _ in range(art.longest_hose):
        board.tiles.append(piece := joining(end, pile))
        end = piece.ends[1]
    board.draw(scene := stage.empty(), art)
    stage.save(scene, folder / "hose.jpg")
    left, right = (art.place(place)[0] - art.tile_width / 2 for place in (art.longest_hose, 0))
    top, bottom = -art.tile_height / 2, art.tile_height / 2
    corners = [board.spot(corner) for corner in ((left, top), (right, top), (right, bottom), (left, bottom))]
    taps = [[round(along + chance.uniform(-2, 2)) for along in corner] for corner in corners]
    write_answers(
        folder, {"longest_hose": art.longest_hose, "hydrant_spaces": art.hydrant_spaces, "hose_corners": taps}
    )
