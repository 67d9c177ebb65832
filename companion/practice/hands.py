"""A pretend child's arm, reaching in from a seat, or from the nearest edge."""

import math
from random import Random

from calibration.images import Image, Point
from companion.practice.paint import PAPER, Canvas, Colour, hue, shade
from companion.practice.stage import HEIGHT, WIDTH, placed, put

SKINS: list[Colour] = [(244, 204, 174), (222, 166, 124), (176, 120, 84), (120, 80, 58)]
ARM_PIXELS = 2200  # from the fingertips to past any edge
BEHIND_THE_SEAT = 1.3  # the shoulder is so many times as far from the table's middle
PALM_PIXELS = 85  # from the fingertips to where a piece is held


class Hand:
    def __init__(self, chance: Random) -> None:
        skin, sleeve = chance.choice(SKINS), hue(chance.random(), 0.7, 0.75)
        canvas = Canvas(ARM_PIXELS, 160)
        for length, y in ((34, 44), (14, 67), (18, 90), (40, 112)):
            canvas.line([(length, y), (120, 80 + (y - 80) * 0.8)], shade(skin, 0.8), 23)
            canvas.line([(length, y), (120, 80 + (y - 80) * 0.8)], skin, 20)
        canvas.line([(100, 14), (160, 60)], skin, 25)
        canvas.oval((138, 80), (58, 48), skin)
        canvas.box((160, 46), (90, 68), skin)
        canvas.box((230, 28), (ARM_PIXELS, 104), sleeve, rounding=20)
        for x in range(262, ARM_PIXELS, 70):
            canvas.box((x, 28), (20, 104), PAPER)
        self._arm = canvas.sprite()

    def draw(self, scene: Image, at: Point, lean: float = 0, seat: Point | None = None) -> None:
        x, y = at
        edges = {0: WIDTH - x, 90: HEIGHT - y, 180: x, 270: y}
        angle = min(edges, key=edges.__getitem__) + lean
        if seat:
            across, down = (
                mid + BEHIND_THE_SEAT * (sits - mid) for sits, mid in zip(seat, (WIDTH / 2, HEIGHT / 2), strict=True)
            )
            angle = math.degrees(math.atan2(down - y, across - x)) + lean / 5
        put(scene, self._arm, placed((ARM_PIXELS / 2 - PALM_PIXELS, 0), at, math.fmod(angle, 360)), angle, thick=12)
