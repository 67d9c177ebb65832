"""A pretend box of the ambulance game: a village of little houses, seen from above."""

import math
from collections.abc import Callable
from functools import lru_cache
from random import Random

from calibration.images import Point
from companion.games.ambulance.deck import BILLBOARDS, COLOURS, HOSPITAL, HOUSES, SIDES, STREETS
from companion.practice.dice import FACE_PIXELS
from companion.practice.paint import INK, PAPER, Canvas, Colour, Sprite, hue, shade
from companion.practice.stage import placed

CARD, EMERGENCY = 116, (84, 108)
MIDDLE: Point = (CARD / 2, CARD / 2)
ROOFS: dict[str, Colour] = {
    "red": (216, 52, 46),
    "yellow": (250, 208, 48),
    "blue": (48, 112, 214),
    "purple": (146, 70, 176),
}
FLASH: Colour = (60, 150, 250)
LEAF: Colour = (52, 124, 70)
# Each card's two colours, by number. The last colour is on three cards only, so that a road can run into a dead end.
DOMINOES = ("01", "01", "01", "02", "02", "02", "12", "12", "00", "11", "22", "03", "13", "23")


class Art:
    def __init__(self, seed: int) -> None:
        chance = Random(f"ambulance art {seed}")
        colours = chance.sample(COLOURS, len(COLOURS))
        self.ends: dict[str, dict[str, str]] = {HOSPITAL: {"right": colours[0]}}
        for card, domino in zip(STREETS, chance.sample(DOMINOES, len(DOMINOES)), strict=True):
            first = chance.randrange(4)
            sides = SIDES[first], SIDES[(first + chance.choice((1, 2, 2, 3))) % 4]
            self.ends[card] = {side: colours[int(number)] for side, number in zip(sides, domino, strict=True)}
        self._grass = hue(chance.uniform(0.2, 0.36), chance.uniform(0.28, 0.42), chance.uniform(0.78, 0.9))
        self._tarmac = shade((128, 126, 134), chance.uniform(0.8, 1.25))
        self.streets = {card: self._street(card, chance) for card in self.ends}
        self.emergencies = {house: _emergency(house) for house in HOUSES}
        self.street_back = _back((CARD, CARD), hue(chance.uniform(0.45, 0.55), 0.3, 0.95), "?")
        self.emergency_back = _back(EMERGENCY, hue(chance.uniform(0.04, 0.1), 0.65, 0.98), "!")
        self.lights = {intact: _light_card(intact) for intact in (True, False)}
        self.ambulance = _ambulance()

    def die_faces(self) -> dict[str, Callable[[Canvas], None]]:
        middle = FACE_PIXELS / 2

        def dots(*centres: Point) -> Callable[[Canvas], None]:
            def paint(canvas: Canvas) -> None:
                for centre in centres:
                    canvas.oval(centre, 6, ROOFS["blue"])

            return paint

        def car(canvas: Canvas) -> None:
            canvas.box((13, 11), (17, 12), ROOFS["red"], 4)
            canvas.box((6, 19), (30, 10), ROOFS["red"], 3)
            canvas.box((16, 14), (11, 5), PAPER, 1)
            for x in (13, 29):
                canvas.oval((x, 29), 4, INK)

        return {"one": dots((middle, middle)), "two": dots((13, 13), (29, 29)), "car": car}

    def _street(self, card: str, chance: Random) -> Sprite:
        canvas, ends = Canvas(CARD, CARD), self.ends[card]
        canvas.box((0, 0), (CARD, CARD), self._grass, 4)
        canvas.speckle(chance, (6, 6), (CARD - 12, CARD - 12), shade(self._grass, 0.88), 40, 2.5)
        canvas.speckle(chance, (12, 12), (CARD - 24, CARD - 24), LEAF, 6, 8)
        turns = [90 * SIDES.index(side) for side in ends]
        for width, colour in ((30, PAPER), (24, self._tarmac)):
            for turn in turns:
                canvas.line([MIDDLE, placed((0, -CARD / 2), MIDDLE, turn)], colour, width)
        for turn, roof in zip(turns, ends.values(), strict=True):
            for along in (14, 30, 46):
                canvas.line([placed((0, -along), MIDDLE, turn), placed((0, -along - 7), MIDDLE, turn)], PAPER, 2)
            for across in (-28, 28):
                _house(canvas, placed((across, -45), MIDDLE, turn), 18, ROOFS[roof])
        # What names the card stands where the road is not.
        taken = [placed((0, -1), (0, 0), turn) for turn in turns]
        away = -sum(x for x, _y in taken), -sum(y for _x, y in taken)
        away = placed((0, -1.5), (0, 0), turns[0] + 90) if math.hypot(*away) < 0.5 else away
        at = MIDDLE[0] + 24 * away[0], MIDDLE[1] + 24 * away[1]
        if card == HOSPITAL:
            canvas.box((8, 20), (62, 76), PAPER, 6, edge=2)
            _cross(canvas, (39, 58), 40)
        elif card in BILLBOARDS:
            canvas.box((at[0] - 17, at[1] - 17), (34, 34), PAPER, 3, edge=2)
            _lamp(canvas, at, 24, FLASH)
        else:
            _numbered_house(canvas, at, 36, card)
        return canvas.sprite()


@lru_cache(maxsize=4)
def art_of(seed: int) -> Art:
    return Art(seed)


def _house(canvas: Canvas, centre: Point, size: float, colour: Colour) -> None:
    corners = ((-0.5, 0.5), (-0.5, -0.15), (0, -0.56), (0.5, -0.15), (0.5, 0.5))
    canvas.shape([(centre[0] + x * size, centre[1] + y * size) for x, y in corners], colour, 1)


def _numbered_house(canvas: Canvas, centre: Point, size: float, house: str) -> None:
    colour, number = house.split("-")
    _house(canvas, centre, size, ROOFS[colour])
    plate = centre[0], centre[1] + size * 0.1
    canvas.oval(plate, size * 0.32, PAPER)
    canvas.text(plate, number, size * 0.56)


def _cross(canvas: Canvas, centre: Point, size: float) -> None:
    for wide, high in ((size, size / 3), (size / 3, size)):
        canvas.box((centre[0] - wide / 2, centre[1] - high / 2), (wide, high), ROOFS["red"])


def _lamp(canvas: Canvas, centre: Point, size: float, colour: Colour) -> None:
    x, y = centre
    canvas.box((x - size * 0.28, y - size * 0.3), (size * 0.56, size * 0.7), colour, size * 0.24)
    canvas.box((x - size * 0.4, y + size * 0.24), (size * 0.8, size * 0.18), INK)
    if colour == FLASH:
        for turn in (-70, -35, 0, 35, 70):
            canvas.line([placed((0, -size * reach), centre, turn) for reach in (0.42, 0.56)], colour, size * 0.06)


def _emergency(house: str) -> Sprite:
    canvas = Canvas(*EMERGENCY)
    canvas.box((0, 0), EMERGENCY, ROOFS["red"], 6)
    canvas.box((5, 5), (EMERGENCY[0] - 10, EMERGENCY[1] - 10), PAPER, 4)
    _numbered_house(canvas, (EMERGENCY[0] / 2, 66), 56, house)
    _lamp(canvas, (EMERGENCY[0] / 2, 22), 22, FLASH)
    return canvas.sprite()


def _back(size: tuple[int, int], colour: Colour, sign: str) -> Sprite:
    canvas, middle = Canvas(*size), (size[0] / 2, size[1] / 2)
    canvas.box((0, 0), size, colour, 5)
    canvas.box((8, 8), (size[0] - 16, size[1] - 16), shade(colour, 0.7), 8)
    canvas.oval(middle, size[0] * 0.3, PAPER)
    canvas.text(middle, sign, size[0] * 0.45, shade(colour, 0.45))
    return canvas.sprite()


def _light_card(intact: bool) -> Sprite:
    canvas = Canvas(52, 52)
    canvas.box((0, 0), (52, 52), (255, 240, 190) if intact else (206, 204, 208), 8, edge=1)
    _lamp(canvas, (26, 28), 36, FLASH if intact else (120, 124, 136))
    if not intact:
        canvas.line([(29, 17), (22, 25), (29, 28), (24, 36)], INK, 1.5)
    return canvas.sprite()


def _ambulance() -> Sprite:
    canvas = Canvas(62, 36)
    canvas.box((0, 0), (62, 36), (252, 252, 250), 8, edge=1.5)
    canvas.box((45, 5), (9, 26), (70, 96, 130), 3)
    for y in (10, 26):
        canvas.oval((39, y), 4, FLASH)
    _cross(canvas, (19, 18), 22)
    return canvas.sprite()
