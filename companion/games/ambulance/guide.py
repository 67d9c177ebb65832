"""How to play the ambulance game."""

from companion.engine.drawing import BLUE, GREY, INK, WHITE, Shape, box, line, sign
from companion.engine.guide import Page, arrow, die
from companion.engine.rulings import Point
from companion.games.ambulance.drawing import AMBULANCE, PAINTS
from companion.words import _

SIDE = 80


def _street(at: Point, left: str, right: str, emblem: str = "") -> list[Shape]:
    x, y = at
    ends = (-1, left), (1, right)
    houses = [box((x + 26 * end, y + 25 * row), (20, 20), PAINTS[c], pen=2) for end, c in ends if c for row in (-1, 1)]
    road = line([(x - SIDE / 2 + 9 if left else x, y), (x + SIDE / 2 - 9, y)], GREY, 16)
    return [box(at, (SIDE, SIDE), "#cdeab5"), road, *houses, sign(emblem, (x - 10 * (not left), y), 40)]


def _back(at: Point) -> list[Shape]:
    return [box(at, (60, 60), BLUE, INK), sign("?", at, 38, WHITE)]


def _road(y: float, *emblems: str) -> list[Shape]:
    ends = ("", "yellow"), ("yellow", "red"), ("red", "blue"), ("blue", "purple")
    cards = enumerate(("🏥", *emblems))
    return [shape for n, emblem in cards for shape in _street((60 + SIDE * n, y), *ends[n], emblem)]


def pages() -> list[Page]:
    row = [shape for n in range(4) for shape in _back((60 + 80 * n, 42))]
    return [
        Page(
            _("Somebody is ill! Turn up an emergency card. It shows the house that you have to find."),
            [
                sign("🤒", (80, 100), 90),
                *arrow((140, 100), (195, 100)),
                box((270, 100), (110, 110)),
                sign("🏠", (270, 100)),
            ],
        ),
        Page(
            _("Turn up a street card. Do its colours match the end of the road? Then lay it, and turn up another."),
            [*row, *_road(145, ""), sign("👍", (250, 145), 56)],
        ),
        Page(
            _("If it doesn't fit, turn it back and remember it. Then it is the next player's turn."),
            [*_road(100), *_street((160, 100), "blue", "red"), *arrow((215, 100), (265, 100)), *_back((310, 100))],
        ),
        Page(
            _("Have you laid the house? Put the ambulance on it. Roll the die and drive back, again and again."),
            [*die("••", (60, 48)), *arrow((290, 60), (140, 60)), *_road(145, "", "", AMBULANCE)],
        ),
        Page(
            _("A car is in the way! Spend a warning light, or pass the die on. Billboards repair a light."),
            [
                *die("🚗", (70, 100), 96),
                sign("🚨", (250, 50), 64),
                sign("🎲👉", (250, 150), 48),
                *arrow((135, 85), (195, 58)),
                *arrow((135, 115), (180, 138)),
            ],
        ),
        Page(
            _("Whoever reaches the hospital sticks a patient on the big ambulance. The first with three wins."),
            [sign(AMBULANCE, (180, 130), 120), *(sign("🤕", (120 + 60 * n, 40), 50) for n in range(3))],
        ),
    ]
