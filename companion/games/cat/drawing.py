"""The family's own house, with the fires and the firefighter as the referee knows them."""

from dataclasses import dataclass, replace
from itertools import combinations, cycle
from math import dist
from typing import TYPE_CHECKING

from companion.engine.drawing import (
    AMBER,
    BLUE,
    GREEN,
    MIDDLE,
    PICTURE_SIDE,
    Artist,
    Drawing,
    Place,
    Shape,
    Shapes,
    badge,
    box,
    crossed_out,
    cutting,
    disc,
    several,
    sign,
)
from companion.engine.rules import Event
from companion.engine.rulings import Point
from companion.games.cat import rules
from companion.games.cat.questions import SPACES, space_place, spot_place
from companion.games.cat.reading import HouseReading
from companion.games.cat.rules import CAT_SPACE, SPOTS, TRUCK, State
from companion.words import _

if TYPE_CHECKING:
    from companion.games.cat.house import House

FIREFIGHTER, CAT, FIRE, WATER, STEP = "🧑‍🚒", "🐱", "🔥", "💧", "👣"
FIRE_SIZES = {"small": 0.62, "large": 1.05}  # of the room that a place has
ROOM_PIXELS = 34, 52  # of the plan: the least that a finger can hit, and the most that looks like a token
PAINTS = BLUE, "#e0409a", AMBER, GREEN
FACES = {
    "move-or-bucket": several([STEP, WATER]),
    "move-2": several([STEP] * 2),
    "move-3": several([STEP] * 3),
    "small-fire": [sign(FIRE, size=44)],
    "large-fire": [sign(FIRE, size=80)],
    "two-buckets": several([WATER] * 2),
}


@dataclass(frozen=True)
class Layout:
    """The house upright, however it lay when it was taught."""

    size: Point
    backdrop: Shape
    spots: dict[int, Point]
    spaces: list[Point]


def layout_of(house: "House", longest: float | None = None) -> Layout:
    """In the plan's pixels; or so long, in the middle of a choice's picture."""
    height, width = house.board.plan.empty.shape[:2]
    places = [complex(*point) for point in house.board.plan.places + 0.5]
    spots, spaces = places[: len(SPOTS)], places[len(SPOTS) :]
    lowest, highest = sorted(zip(house.spot_floors, range(len(spots)), strict=True))[:: len(spots) - 1]
    ground = [at for at, floor in zip(spaces[1:], house.space_floors, strict=True) if floor == house.space_floors[0]]
    up = spaces[CAT_SPACE] + spots[highest[1]] - sum(ground) / len(ground) - spots[lowest[1]]
    quarters = min(range(4), key=lambda quarter: (up * 1j**quarter).imag)
    scale = longest / max(width, height) if longest else 1
    size = (PICTURE_SIDE, PICTURE_SIDE) if longest else (height, width) if quarters % 2 else (width, height)

    def upright(point: complex) -> Point:
        turned = (point - complex(width, height) / 2) * 1j**quarters * scale
        return turned.real + size[0] / 2, turned.imag + size[1] / 2

    backdrop = cutting("house", (size[0] / 2, size[1] / 2), (width * scale, height * scale), 90 * quarters)
    return Layout(size, backdrop, dict(zip(SPOTS, map(upright, spots), strict=True)), [*map(upright, spaces)])


def _paints(state: State) -> dict[int, str]:
    """Tells the fires that may be put out apart, for a child who knows no numbers."""
    return dict(zip(rules.within_reach(state), cycle(PAINTS)))


def draw(state: State, house: "House", reading: HouseReading | None) -> Drawing:
    layout = layout_of(house)
    nearest = min(dist(*pair) for pair in combinations([*layout.spots.values(), *layout.spaces], 2))
    room = min(max(nearest, ROOM_PIXELS[0]), ROOM_PIXELS[1])
    shapes = [layout.backdrop]
    for spot, at in layout.spots.items():
        if size := state.fire_on(spot):
            wide = FIRE_SIZES[size] * room
            shapes += [disc(at, 0.62 * wide + 5, paint, pen=2)] if (paint := _paints(state).get(spot)) else []
            shapes += [disc(at, 0.62 * wide, pen=2), sign(FIRE, at, 0.85 * wide)]
    if state.steps:
        goal = layout.spaces[rules.destination(state, state.steps)]
        shapes += [disc(goal, 0.45 * room, rim=GREEN, pen=4), sign(STEP, goal, 0.55 * room)]
    if not state.has_cat:
        shapes += badge(CAT, layout.spaces[CAT_SPACE], 0.5 * room)
    x, y = layout.spaces[state.space]
    shapes += [disc((x, y), 0.58 * room, "#bfe0ff", pen=3), sign(FIREFIGHTER, (x, y), 0.82 * room)]
    if state.has_cat:
        shapes += badge(CAT, (x + 0.5 * room, y - 0.4 * room), 0.33 * room)
    places = [
        Place(spot_place(spot), _("Spot {spot}").format(spot=spot), at, (room, room))
        for spot, at in layout.spots.items()
    ]
    places += [Place(space_place(space), _space_words(space), layout.spaces[space], (room, room)) for space in SPACES]
    return Drawing(layout.size, shapes, places)


def _space_words(space: int) -> str:
    return _("The truck") if space == TRUCK else _("Space {space}.").format(space=space)


def picture(label: Event, asking: Event, state: State, house: "House") -> Shapes | None:
    match label.name:
        case "face":
            return FACES[label["face"]]
        case "where_is_fire" | "where_instead":
            return FACES[f"{label['size']}-fire"]
        case "spot":
            layout, radius = layout_of(house, PICTURE_SIDE), 22 * FIRE_SIZES[asking.facts.get("size", "small")]
            return layout.backdrop, *badge(FIRE, layout.spots[label["spot"]], radius)
        case "put_out":
            layout, spot = layout_of(house, 0.8 * PICTURE_SIDE), label["spot"]
            fire = badge(FIRE, layout.spots[spot], 22 * FIRE_SIZES[state.fire_on(spot) or "small"])
            return (
                box(MIDDLE, (98, 98), _paints(state).get(spot, BLUE), pen=0),
                layout.backdrop,
                *fire,
                *badge(WATER, (82, 18)),
            )
        case "done":
            layout = layout_of(house, PICTURE_SIDE)
            return layout.backdrop, *badge(FIREFIGHTER, layout.spaces[rules.destination(state, state.steps)], 15)
        case "a_fire":
            return FACES[f"{label['size']}-fire"]
        case "no_fire":
            return crossed_out([sign(FIRE)])
        case "fire_elsewhere":
            return several([FIRE, "👉"])
        case "he_is_there":
            return sign(FIREFIGHTER), *(badge(CAT, (76, 76), 22) if label["has_cat"] else ())
        case "step":
            return [sign(STEP)]
        case "bucket":
            return [sign(WATER)]
    return None


def points_at(state: State, told: Event) -> str | None:
    if "spot" in told.facts:
        return spot_place(told["spot"])
    return space_place(told["space"]) if "space" in told.facts else None


def sketch(state: State, label: Event, asking: Event) -> State:
    """The first three fires are one move, but each shows as soon as it is tapped."""
    if asking.name != "where_is_fire":
        return state
    return replace(state, fires=tuple(asking["size"] if at == label["spot"] else state.fire_on(at) for at in SPOTS))


ARTIST: Artist[State, "House", HouseReading] = Artist(
    draw, picture, lambda house: {"house": house.board.plan.empty}, points_at, sketch
)
