"""A pretend box of Save the cat: a crooked town house, its fires, and a ginger cat."""

from collections.abc import Callable
from functools import lru_cache
from random import Random

from calibration.images import Point
from companion.games.cat.rules import FACES, Size
from companion.practice.dice import FACE_PIXELS
from companion.practice.paint import INK, PAPER, Canvas, Colour, Sprite, curve, hue, shade

WIDTH, HEIGHT = 560, 900
EAVES, STOREY, STREET = 190, 150, 790
RED: Colour = (208, 48, 44)
WATER: Colour = (70, 160, 228)
SKIN: Colour = (246, 200, 164)
GINGER: Colour = (238, 148, 58)
LEAF: Colour = (74, 150, 84)
TOKEN_PIXELS: dict[Size, int] = {"small": 42, "large": 62}


class Art:
    def __init__(self, seed: int) -> None:
        chance = Random(f"cat art {seed}")
        self.space_floors = chance.choice([[1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5], [1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5]])
        self.spot_floors = sorted([1, 1, 2, 2, 3, 3, 4, 4, chance.randint(1, 3)])
        self.spaces: list[Point] = [(128, STREET + 48)]  # from the truck
        self.spots: list[Point] = []
        self.roof: Point = (352, 132)
        self.house = self._house(chance)
        backing = chance.choice([(255, 238, 170), (60, 44, 84), PAPER])
        self.fires = {size: _token(pixels, backing) for size, pixels in TOKEN_PIXELS.items()}
        self._coat = chance.choice([(36, 58, 122), (30, 98, 110)])
        self.firefighter = _sprite(44, 60, lambda canvas: _firefighter(canvas, (22, 30), 58, self._coat))
        self.bucket = _sprite(38, 40, lambda canvas: _bucket(canvas, (19, 21), 34))
        self.cat = _sprite(50, 46, _cat)

    def die_faces(self) -> dict[str, Callable[[Canvas], None]]:
        middle = FACE_PIXELS / 2

        def step_or_bucket(canvas: Canvas) -> None:
            _firefighter(canvas, (13, middle), 25, self._coat)
            _bucket(canvas, (30, middle + 3), 16)

        def steps(count: int) -> Callable[[Canvas], None]:
            def paint(canvas: Canvas) -> None:
                _firefighter(canvas, (13, middle), 25, self._coat)
                canvas.text((30, middle), str(count), 21)

            return paint

        def buckets(canvas: Canvas) -> None:
            _bucket(canvas, (13, 15), 17)
            _bucket(canvas, (29, 27), 17)

        def fire(height: int) -> Callable[[Canvas], None]:
            return lambda canvas: canvas.flame((middle, middle + height / 2), height)

        return dict(zip(FACES, (step_or_bucket, steps(2), steps(3), fire(18), fire(32), buckets), strict=True))

    def _house(self, chance: Random) -> Sprite:
        canvas, turn = Canvas(WIDTH, HEIGHT), chance.random()
        for floor in range(1, 5):
            self._storey(canvas, chance, floor, hue(turn + floor * 0.13, 0.28, 0.93))
        _roof(canvas, chance, hue(turn + 0.55, 0.4, 0.5))
        _street(canvas, chance)
        self.spaces.append((250, 132))
        for below, above in zip(self.spaces[1:], self.spaces[2:], strict=False):
            if below[1] - above[1] > STOREY / 2:
                _ladder(canvas, below, (above[0] if above[1] > EAVES else below[0], max(above[1], EAVES - 14)))
        for number, at in enumerate(self.spaces[1:], 1):
            canvas.oval(at, 21, PAPER, edge=2)
            canvas.text(at, str(number), 22)
        for number, (x, y) in enumerate(self.spots, 1):
            canvas.oval((x, y), 22, RED, edge=1.5)
            canvas.flame((x - 8, y + 9), 19)
            canvas.text((x + 9, y), str(number), 18, PAPER)
        return canvas.sprite()

    def _storey(self, canvas: Canvas, chance: Random, floor: int, wall: Colour) -> None:
        top = STREET - floor * STOREY
        canvas.box((24, top), (WIDTH - 48, STOREY), wall)
        for _ in range(26):
            canvas.box((chance.uniform(28, WIDTH - 56), top + 12 * chance.randrange(11)), (24, 9), shade(wall, 0.88), 2)
        canvas.box((14, top + STOREY - 9), (WIDTH - 28, 10), shade(wall, 0.55), 3)
        spaces, spots = self.space_floors.count(floor), self.spot_floors.count(floor)
        lanes = [66 + (WIDTH - 132) * number / (spaces - 1) for number in range(spaces)]
        self.spaces += [(x, top + STOREY - 34) for x in lanes[:: 1 if floor % 2 else -1]]
        for number in range(spots):
            x, y = WIDTH / 2 + (number - (spots - 1) / 2) * (122 if spots > 2 else 200), top + 46
            self.spots.append((x, y))
            shutter = hue(chance.random(), 0.5, 0.7)
            canvas.box((x - 54, y - 34), (108, 70), shutter, 4, edge=1.5)
            for slat in range(-26, 32, 9):
                canvas.line([(x - 51, y + slat), (x + 51, y + slat)], shade(shutter, 0.7), 1.5)
            canvas.box((x - 38, y - 38), (76, 76), (204, 230, 244), 12, edge=2)
            canvas.speckle(chance, (x - 40, y + 37), (80, 5), LEAF, 22, 4.5)
            canvas.speckle(chance, (x - 38, y + 35), (76, 6), hue(chance.uniform(0.75, 0.95), 0.5, 0.9), 7, 3)


@lru_cache(maxsize=4)
def art_of(seed: int) -> Art:
    return Art(seed)


def _sprite(width: int, height: int, paint: Callable[[Canvas], None]) -> Sprite:
    paint(canvas := Canvas(width, height))
    return canvas.sprite()


def _roof(canvas: Canvas, chance: Random, tiles: Colour) -> None:
    canvas.box((416, 30), (44, 100), (176, 96, 76), edge=2)
    canvas.box((409, 22), (58, 16), (140, 74, 60), 3, edge=2)
    canvas.shape([(2, EAVES), (130, 62), (WIDTH / 2, 6), (WIDTH - 130, 62), (WIDTH - 2, EAVES)], tiles, 2)
    for y in range(78, EAVES - 8, 19):
        for x in range(EAVES + 26 - y, WIDTH - (EAVES + 16 - y), 24):
            canvas.oval((x, y), (11, 8), shade(tiles, chance.uniform(1.05, 1.3)))
    canvas.oval((WIDTH / 2, 50), 20, (255, 232, 150), edge=2.5)
    canvas.line([(WIDTH / 2 - 19, 50), (WIDTH / 2 + 19, 50)], INK, 2)
    canvas.line([(WIDTH / 2, 31), (WIDTH / 2, 69)], INK, 2)


def _street(canvas: Canvas, chance: Random) -> None:
    canvas.box((0, STREET), (WIDTH, HEIGHT - STREET), (168, 166, 172), 10)
    canvas.speckle(chance, (12, STREET + 12), (WIDTH - 24, 88), (186, 184, 188), 130, 7)
    canvas.box((36, STREET + 16), (168, 64), RED, 8, edge=2)
    canvas.box((196, STREET + 28), (66, 52), RED, 14, edge=2)
    canvas.box((214, STREET + 35), (36, 21), (204, 230, 244), 6, edge=1.5)
    canvas.box((210, STREET + 17), (16, 12), WATER, 4, edge=1.5)
    canvas.line([(40, STREET + 66), (258, STREET + 66)], PAPER, 4)
    for x in (72, 218):
        canvas.oval((x, STREET + 82), 18, INK)
        canvas.oval((x, STREET + 82), 8, PAPER)
    canvas.line(
        curve([(262, STREET + 72), (310, STREET + 92), (350, STREET + 52), (400, STREET + 70)]), (240, 210, 90), 6
    )
    canvas.box((398, STREET + 42), (24, 46), RED, 9, edge=2)
    canvas.speckle(chance, (466, STREET + 26), (62, 48), LEAF, 46, 14)
    canvas.speckle(chance, (466, STREET + 22), (62, 52), (240, 220, 226), 12, 4)


def _ladder(canvas: Canvas, foot: Point, top: Point) -> None:
    wood = (142, 98, 60)
    for side in (-12, 12):
        canvas.line([(foot[0] + side, foot[1]), (top[0] + side, top[1])], wood, 4)
    for rung in range(1, 9):
        x, y = (low + (high - low) * rung / 9 for low, high in zip(foot, top, strict=True))
        canvas.line([(x - 12, y), (x + 12, y)], wood, 3)


def _token(pixels: int, backing: Colour) -> Sprite:
    canvas, middle = Canvas(pixels, pixels), pixels / 2
    canvas.oval((middle, middle), middle - 1, backing, edge=1)
    canvas.flame((middle, pixels * 0.86), pixels * 0.76)
    for side in (-1, 1):
        canvas.oval((middle + side * pixels * 0.08, pixels * 0.66), pixels * 0.035, INK)
    return canvas.sprite()


def _firefighter(canvas: Canvas, centre: Point, height: float, coat: Colour) -> None:
    def at(x: float, y: float) -> Point:
        return centre[0] + x * height, centre[1] + y * height

    for side in (-1, 1):
        canvas.line([at(side * 0.1, 0.25), at(side * 0.12, 0.42)], INK, height * 0.15)
        canvas.line([at(side * 0.16, 0), at(side * 0.28, 0.16)], coat, height * 0.13)
    canvas.box(at(-0.2, -0.08), (height * 0.4, height * 0.4), coat, height * 0.08)
    canvas.box(at(-0.2, 0.14), (height * 0.4, height * 0.07), (250, 226, 70))
    canvas.oval(at(0, -0.31), height * 0.18, (250, 200, 40))
    canvas.oval(at(0, -0.18), (height * 0.16, height * 0.13), SKIN)
    canvas.line([at(-0.22, -0.28), at(0.22, -0.28)], (226, 160, 20), height * 0.06)
    for side in (-1, 1):
        canvas.oval(at(side * 0.06, -0.19), height * 0.022, INK)


def _bucket(canvas: Canvas, centre: Point, height: float) -> None:
    def at(x: float, y: float) -> Point:
        return centre[0] + x * height, centre[1] + y * height

    canvas.line(curve([at(-0.4, -0.2), at(-0.25, -0.46), at(0.25, -0.46), at(0.4, -0.2)]), INK, height * 0.05)
    canvas.shape([at(-0.42, -0.2), at(0.42, -0.2), at(0.3, 0.46), at(-0.3, 0.46)], WATER, height * 0.04)
    canvas.oval(at(0, -0.2), (height * 0.42, height * 0.12), (200, 234, 252), edge=height * 0.04)


def _cat(canvas: Canvas) -> None:
    canvas.line(curve([(30, 40), (43, 37), (42, 25), (46, 19)]), shade(GINGER, 0.85), 5)
    canvas.oval((22, 33), (14, 12), GINGER, edge=1)
    canvas.oval((20, 35), (6, 8), PAPER)
    for side in (-1, 1):
        canvas.shape([(20 + side * 12, 14), (20 + side * 11, 2), (20 + side * 2, 8)], GINGER, 1)
    canvas.oval((20, 16), (13, 10), GINGER, edge=1)
    for side in (-1, 1):
        canvas.oval((20 + side * 5, 15), 1.8, INK)
        canvas.line([(20 + side * 7, 20), (20 + side * 17, 19)], INK, 0.6)
    canvas.oval((20, 19), 1.5, (226, 100, 120))
