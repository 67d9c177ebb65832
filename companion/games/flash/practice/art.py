"""A pretend edition of Flash: its boards, tiles and tokens."""

from functools import cache
from random import Random

from calibration.images import Point
from companion.games.flash.rules import Tile
from companion.practice.paint import INK, PAPER, Canvas, Sprite, curve, hue, shade

POSITIONS = range(1, 6)
COPIES = 4  # of each of the fifteen pairs of ends, which makes sixty tiles
RED, BRASS, WATER = (214, 48, 40), (226, 178, 60), (110, 190, 245)


class Art:
    """Places on a board are offsets from its middle, with the hydrant on the left."""

    def __init__(self, seed: int) -> None:
        self._seed, chance = seed, Random(f"flash art {seed}")
        self.longest_hose, self.hydrant_spaces = chance.choice([(6, 3), (7, 4), (7, 5)])
        self.tile_width = chance.randint(58, 64)
        self.tile_height = chance.choice([self.tile_width + 8, 80, 88])
        self._rim, self._house = 30, 104
        self.width = 18 + (self.longest_hose + 1) * self.tile_width + self._house
        self.height = self.tile_height + 2 * self._rim
        ground = chance.random()
        self._ground = hue(ground, chance.uniform(0.3, 0.5), chance.uniform(0.7, 0.88))
        self._hose = hue(ground + chance.uniform(0.35, 0.65), chance.uniform(0.6, 0.9), chance.uniform(0.55, 0.95))
        self._open_frame, self._alike = chance.random() < 0.4, chance.random() < 0.5
        self.board, self.tile, self.start = cache(self._board), cache(self._tile), cache(self._start)
        self.nozzle, self.hydrant, self.medal = self._nozzle(), self._hydrant(), self._medal()

    def place(self, before_fire: int) -> Point:
        """The middle of a place: 1 is the last before the fire, and 0 is the nozzle's."""
        return self.width / 2 - self._house + (0.5 - before_fire) * self.tile_width, 0

    def medal_hole(self, number: int) -> Point:
        return (number - 1) * 28, self.height / 2 - self._rim / 2

    def _level(self, position: int) -> float:
        return self.tile_height * position / 6

    def _board(self, number: int) -> Sprite:
        chance = Random(f"flash board {self._seed} {0 if self._alike else number}")
        canvas, rim, wall = Canvas(self.width, self.height), self._rim, self.width - self._house
        canvas.box((0, 0), (self.width, self.height), shade(self._ground, 0.86), rounding=12)
        canvas.box((8, self.height - rim + 3), (self.width - 16, rim - 8), (168, 164, 160), rounding=5)
        for x in range(22, wall - 10, 34):
            _garden(canvas, chance, (x + chance.uniform(-6, 6), rim / 2))
        for x in range(20, wall, 26):
            canvas.line([(x, self.height - rim + 4), (x, self.height - 7)], (120, 116, 114), 1.2)
        canvas.box((18, rim), (wall - 18, self.tile_height), None if self._open_frame else shade(self._ground, 0.6))
        if not self._open_frame:
            for space in range(self.hydrant_spaces):
                canvas.oval((18 + (space + 0.5) * self.tile_width, self.height / 2), 8, shade(self._ground, 0.4))
        for hole in range(3):
            along, down = self.medal_hole(hole)
            canvas.oval((along + self.width / 2, down + self.height / 2), 10, None)
        canvas.box((wall + 12, 44), (80, self.height - 56), hue(chance.random(), 0.35, 0.97), edge=1.5)
        canvas.shape([(wall + 5, 46), (wall + 52, 8), (wall + 99, 46)], (150, 62, 48), edge=1.5)
        canvas.box((wall + 62, self.height - 46), (20, 34), (104, 70, 48), rounding=4, edge=1)
        for x, y in ((24, 58), (62, 58), (24, self.height - 48)):
            canvas.box((wall + x, y), (20, 20), (70, 90, 130), edge=1.5)
        canvas.flame((wall + 36, 80), 50)
        canvas.flame((wall + 74, 76), 38)
        return canvas.sprite()

    def _blank(self, chance: Random) -> Canvas:
        canvas, size = Canvas(self.tile_width, self.tile_height), (self.tile_width, self.tile_height)
        canvas.box((0, 0), size, shade(self._ground, 0.8), rounding=2)
        canvas.box((1, 1), (size[0] - 2, size[1] - 2), self._ground, rounding=2)
        canvas.speckle(chance, (5, 5), (size[0] - 10, size[1] - 10), shade(self._ground, 0.88), 14, 2.2)
        return canvas

    def _lay_hose(self, canvas: Canvas, through: list[Point], couplings: list[Point]) -> None:
        line = curve(through)
        canvas.line(line, shade(self._hose, 0.45), 9.5)
        canvas.line(line, self._hose, 7)
        for x, y in couplings:
            canvas.box((x - 4, y - 6), (8, 12), (205, 208, 214), rounding=1, edge=0.8)

    def _tile(self, ends: Tile, copy: int) -> Sprite:
        chance = Random(f"flash tile {self._seed} {ends} {copy}")
        canvas, width = self._blank(chance), self.tile_width
        left, right = map(self._level, ends)
        bend = (width * chance.uniform(0.42, 0.58), self._level(3) + self.tile_height * chance.uniform(-0.33, 0.33))
        through = [(0, left), (width * 0.17, left), bend, (width * 0.83, right), (width, right)]
        self._lay_hose(canvas, through, [(0, left), (width, right)])
        return canvas.sprite()

    def _start(self, position: int) -> Sprite:
        canvas, width = self._blank(Random(f"flash start {self._seed} {position}")), self.tile_width
        plug, end = (width * 0.34, self.tile_height / 2), (width, self._level(position))
        self._lay_hose(canvas, [plug, (width * 0.6, (plug[1] + end[1]) / 2), (width * 0.84, end[1]), end], [end])
        canvas.oval(plug, 14, (92, 92, 100), edge=1)
        return canvas.sprite()

    def _nozzle(self) -> Sprite:
        canvas, width, middle = self._blank(Random(self._seed)), self.tile_width, self.tile_height / 2
        canvas.shape([(0, 8), (18, middle - 7), (18, middle + 7), (0, self.tile_height - 8)], BRASS, edge=1)
        canvas.box((16, middle - 6), (18, 12), RED, rounding=3, edge=1)
        canvas.shape([(34, middle - 2), (width - 3, middle - 20), (width - 3, middle + 20), (34, middle + 2)], WATER)
        for spread in (-11, 0, 11):
            canvas.line([(38, middle + spread / 5), (width - 7, middle + spread)], PAPER, 1.5)
        return canvas.sprite()

    def _hydrant(self) -> Sprite:
        canvas = Canvas(30, 30)
        canvas.box((1, 11), (28, 8), shade(RED, 0.75), rounding=3)
        canvas.oval((15, 15), 11, RED, edge=0.8)
        canvas.oval((15, 15), 4, BRASS)
        return canvas.sprite()

    def _medal(self) -> Sprite:
        canvas = Canvas(22, 22)
        canvas.oval((11, 11), 10, BRASS, edge=1)
        canvas.flame((11, 17), 13)
        return canvas.sprite()


def _garden(canvas: Canvas, chance: Random, at: Point) -> None:
    x, y = at
    match chance.randrange(3):
        case 0:
            for dx, dy, radius in ((-6, 2, 8), (6, 2, 8), (0, -3, 9)):
                canvas.oval((x + dx, y + dy), radius, hue(chance.uniform(0.25, 0.38), 0.7, 0.5), edge=0.6)
        case 1:
            petals = hue(chance.random(), 0.5, 1)
            for dx, dy in ((-5, -3), (5, -3), (-3, 5), (3, 5), (0, -6)):
                canvas.oval((x + dx, y + dy), 4, petals, edge=0.6)
            canvas.oval(at, 3, BRASS)
        case _:
            canvas.oval(at, (10, 8), RED, edge=0.8)
            canvas.oval((x + 9, y), 4, INK)
            for dx, dy in ((-5, -3), (1, 3), (-4, 4), (2, -3)):
                canvas.oval((x + dx, y + dy), 1.6, INK)
