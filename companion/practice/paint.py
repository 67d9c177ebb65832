"""A small paint box for the practice table's art. Lengths are pixels of the finished frame."""

import colorsys
from collections.abc import Sequence
from random import Random

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from calibration.images import Array, Point

Colour = tuple[int, int, int]  # red, green, blue
Sprite = Array  # B, G, R and alpha bytes, premultiplied so that its edges stay clean when it is turned

INK: Colour = (45, 38, 48)
PAPER: Colour = (248, 244, 232)
SMOOTH = 3  # drawn this much larger and then shrunk, because Pillow draws no soft edges


def hue(turn: float, strength: float, brightness: float) -> Colour:
    red, green, blue = colorsys.hsv_to_rgb(turn % 1, strength, brightness)
    return round(red * 255), round(green * 255), round(blue * 255)


def shade(colour: Colour, factor: float) -> Colour:
    red, green, blue = (min(255, round(level * factor)) for level in colour)
    return red, green, blue


def curve(through: Sequence[Point], steps: int = 10) -> list[Point]:
    """A smooth line through the points (Catmull-Rom)."""
    knots = np.array([through[0], *through, through[-1]], float)
    t = np.linspace(0, 1, steps)[:, None]
    spans = [
        b + t * ((c - a) / 2 + t * (a - 2.5 * b + 2 * c - d / 2 + t * (1.5 * (b - c) + (d - a) / 2)))
        for a, b, c, d in zip(knots, knots[1:], knots[2:], knots[3:], strict=False)
    ]
    return [(x, y) for x, y in np.concatenate(spans)]


class Canvas:
    """Starts clear. Painting with no colour punches a hole."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self._picture = Pillow.new("RGBA", (width * SMOOTH, height * SMOOTH))
        self._pen = ImageDraw.Draw(self._picture)

    def box(self, corner: Point, size: Point, fill: Colour | None, rounding: float = 0, edge: float = 0) -> None:
        ends = self._fine([corner, (corner[0] + size[0], corner[1] + size[1])])
        self._pen.rounded_rectangle(ends, round(rounding * SMOOTH), fill or (0, 0, 0, 0), *self._edge(edge))

    def oval(self, centre: Point, radius: float | Point, fill: Colour | None, edge: float = 0) -> None:
        (x, y), (wide, high) = centre, radius if isinstance(radius, tuple) else (radius, radius)
        ends = self._fine([(x - wide, y - high), (x + wide, y + high)])
        self._pen.ellipse(ends, fill or (0, 0, 0, 0), *self._edge(edge))

    def shape(self, points: Sequence[Point], fill: Colour, edge: float = 0) -> None:
        self._pen.polygon(self._fine(points), fill)
        if edge:
            self.line([*points, points[0]], INK, edge)

    def line(self, points: Sequence[Point], colour: Colour, width: float) -> None:
        self._pen.line(self._fine(points), colour, max(1, round(width * SMOOTH)))
        for point in points:
            self.oval(point, width / 2, colour)

    def text(self, centre: Point, text: str, size: float, colour: Colour = INK) -> None:
        font = ImageFont.load_default(size * SMOOTH)
        self._pen.text(self._fine([centre])[0], text, colour, font, anchor="mm", stroke_width=round(size / 12))

    def speckle(self, chance: Random, corner: Point, size: Point, colour: Colour, count: int, radius: float) -> None:
        for _ in range(count):
            centre = (corner[0] + chance.uniform(0, size[0]), corner[1] + chance.uniform(0, size[1]))
            self.oval(centre, radius * chance.uniform(0.5, 1), shade(colour, chance.uniform(0.9, 1.1)))

    def flame(self, foot: Point, height: float) -> None:
        outline = [(0, 0), (-0.36, -0.14), (-0.38, -0.6), (-0.2, -0.5), (0, -1), (0.16, -0.58), (0.34, -0.72)]
        for scale, colour in ((1, (226, 58, 32)), (0.68, (250, 150, 30)), (0.38, (255, 226, 90))):
            points = [(foot[0] + x * height * scale, foot[1] + y * height * scale) for x, y in outline]
            self.shape(
                curve([*points, (foot[0] + 0.38 * height * scale, foot[1] - 0.16 * height * scale), foot]), colour
            )

    def sprite(self) -> Sprite:
        sprite: Sprite = cv2.cvtColor(np.asarray(self._picture.convert("RGBa").reduce(SMOOTH)), cv2.COLOR_RGBA2BGRA)
        return sprite

    def _fine(self, points: Sequence[Point]) -> list[Point]:
        return [(x * SMOOTH, y * SMOOTH) for x, y in points]

    def _edge(self, width: float) -> tuple[Colour | None, int]:
        return (INK if width else None), round(width * SMOOTH)
