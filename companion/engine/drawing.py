"""How a game is drawn for those who cannot read: a few kinds of shape, which the page turns into SVG."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from companion.engine.rules import Event
from companion.engine.rulings import Point

S = TypeVar("S")
M = TypeVar("M")
R = TypeVar("R")

INK, WHITE, SAND, GREY = "#2d2630", "#ffffff", "#f3e3bd", "#847a70"
RED, GREEN, AMBER, BLUE = "#d6362c", "#1d7a3a", "#ffc63a", "#1f5fae"
SEAT_ANIMALS = ("🦊", "🐸", "🐼", "🦁", "🐰", "🐙")
PICTURE_SIDE = 100  # a choice's picture is a square of this size
MIDDLE = PICTURE_SIDE / 2, PICTURE_SIDE / 2


@dataclass(frozen=True)
class Shape:
    """An SVG element. An image's `href` is the name of a cutting."""

    tag: str
    attributes: Mapping[str, str | float]
    text: str = ""


Shapes = Sequence[Shape]


@dataclass(frozen=True)
class Place:
    """A part of the drawing that can be tapped."""

    name: str
    words: str  # for a screen reader
    middle: Point
    size: Point


@dataclass(frozen=True)
class Drawing:
    size: Point
    shapes: Shapes
    places: Sequence[Place] = ()


@dataclass(frozen=True)
class Artist(Generic[S, M, R]):
    # The game as the referee knows it. There is no reading where the camera is gone.
    draw: Callable[[S, M, R | None], Drawing]
    # Of a choice's label, in a question with that event. None leaves it to the pictures that all games share.
    picture: Callable[[Event, Event, S, M], Shapes | None]
    # Pictures from the family's lesson, by name.
    cuttings: Callable[[M], Mapping[str, Any]] = lambda model: {}
    # The place that a fault's mend, or a step of putting back, is about.
    points_at: Callable[[S, Event], str | None] = lambda state, told: None
    # The state to draw once that label has answered a question with that event, while further questions follow.
    sketch: Callable[[S, Event, Event], S] = lambda state, label, asking: state


def _shape(tag: str, text: str = "", **attributes: str | float) -> Shape:
    rounded = {name: value if isinstance(value, str) else round(value, 1) for name, value in attributes.items()}
    return Shape(tag, {name.replace("_", "-"): value for name, value in rounded.items()}, text)


def _frame(middle: Point, size: Point) -> dict[str, Any]:
    return {"x": middle[0] - size[0] / 2, "y": middle[1] - size[1] / 2, "width": size[0], "height": size[1]}


def box(middle: Point, size: Point, fill: str = WHITE, rim: str = INK, pen: float = 3, dashed: bool = False) -> Shape:
    corner, dashes = min(12, min(size) / 6), f"{2 * pen} {1.5 * pen}" if dashed else "none"
    return _shape(
        "rect", **_frame(middle, size), rx=corner, fill=fill, stroke=rim, stroke_width=pen, stroke_dasharray=dashes
    )


def disc(middle: Point, radius: float, fill: str = WHITE, rim: str = INK, pen: float = 3) -> Shape:
    return _shape("circle", cx=middle[0], cy=middle[1], r=radius, fill=fill, stroke=rim, stroke_width=pen)


def line(points: Iterable[Point], colour: str = INK, pen: float = 3) -> Shape:
    through = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return _shape("polyline", points=through, fill="none", stroke=colour, stroke_width=pen)


def sign(text: str, middle: Point = MIDDLE, size: float = 72, colour: str = INK) -> Shape:
    """An emoji or a number. Words do not belong in a drawing."""
    return _shape("text", text, x=middle[0], y=middle[1], font_size=size, fill=colour)


def cutting(name: str, middle: Point = MIDDLE, size: Point = (96, 96), degrees: int = 0) -> Shape:
    turn = f"rotate({degrees} {middle[0]:.1f} {middle[1]:.1f})"
    return _shape("image", href=name, **_frame(middle, size), transform=turn)


def badge(text: str, middle: Point = (80, 80), radius: float = 17, fill: str = WHITE) -> Shapes:
    return disc(middle, radius, fill, pen=radius / 7), sign(text, middle, 1.25 * radius)


def several(emojis: Sequence[str]) -> Shapes:
    """Up to nine, to be counted at a glance."""
    across = 1 if len(emojis) < 2 else 2 if len(emojis) < 5 else 3
    rows, pitch = [emojis[at : at + across] for at in range(0, len(emojis), across)], PICTURE_SIDE / across
    return [
        sign(emoji, (50 + (x - (len(row) - 1) / 2) * pitch, 50 + (y - (len(rows) - 1) / 2) * pitch), 0.76 * pitch)
        for y, row in enumerate(rows)
        for x, emoji in enumerate(row)
    ]


def crossed_out(shapes: Shapes) -> Shapes:
    return *shapes, line([(14, 86), (86, 14)], WHITE, 15), line([(14, 86), (86, 14)], RED, 9)
