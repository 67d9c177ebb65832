"""How to play: a few pages, each with one picture and what is said of it."""

from dataclasses import dataclass

from companion.engine.drawing import INK, Shape, Shapes, box, line, sign
from companion.engine.rulings import Point

SIZE = 360, 200


@dataclass(frozen=True)
class Page:
    words: str
    shapes: Shapes  # within SIZE


def arrow(start: Point, tip: Point, colour: str = INK) -> list[Shape]:
    way = complex(*tip) - complex(*start)
    left, right = (complex(*tip) - way / abs(way) * barb for barb in (11 + 9j, 11 - 9j))
    return [line([start, tip], colour, 5), line([(left.real, left.imag), tip, (right.real, right.imag)], colour, 5)]


def die(face: str, at: Point, side: float = 72) -> list[Shape]:
    return [box(at, (side, side), pen=4), sign(face, at, side * (0.6 if len(face) == 1 else 0.8 / len(face)))]
