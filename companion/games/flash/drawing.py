"""Each player's board, with the hydrant where the rules have it and the hose as it was last seen."""

from collections.abc import Iterator
from typing import Any

from companion.engine.drawing import (
    AMBER,
    GREY,
    INK,
    MIDDLE,
    RED,
    SAND,
    SEAT_ANIMALS,
    WHITE,
    Artist,
    Drawing,
    Place,
    Shape,
    Shapes,
    badge,
    box,
    disc,
    line,
    several,
    sign,
)
from companion.engine.rules import Event
from companion.engine.rulings import Point
from companion.games.flash.questions import fire_place, hydrant_place, tile_place
from companion.games.flash.reading import CROSSWISE, BoardReading, Ends, Reading
from companion.games.flash.rules import PLAYERS, State, seating
from companion.games.flash.seats import boards_of, clockwise
from companion.words import _

TILE = 50, 70
ROW, HEAD, TAIL = 92, 120, 70  # a board's height; the room for its animal and hydrant, and for its fire
WATER, WRONG = "#59b4ff", "#ffd0ca"
MIDDLE_POSITION, CURVE_POINTS = 3, 9


def hose(at: Point, ends: Ends, colour: str = AMBER, size: Point = TILE) -> Shapes:
    """One tile's piece of it: an S from the left end to the right."""
    left, right = ((end - MIDDLE_POSITION) * size[1] / 6 for end in ends)
    shares = [step / (CURVE_POINTS - 1) for step in range(CURVE_POINTS)]
    points = [(at[0] + (t - 0.5) * (size[0] - 9), at[1] + left + (right - left) * t * t * (3 - 2 * t)) for t in shares]
    if ends == CROSSWISE:
        points = [(at[0], at[1] - size[1] / 3), (at[0], at[1] + size[1] / 3)]
    return line(points, INK, 12), line(points, colour, 7)


def hydrant(at: Point) -> Shapes:
    x, y = at
    return (
        disc((x, y - 15), 11, RED),
        box((x, y - 2), (36, 11), RED),
        box((x, y + 5), (22, 42), RED),
        box((x, y + 26), (32, 8), RED),
        disc((x, y - 1), 5, AMBER, pen=2),
    )


def _column(state: State, places: int, tile: float) -> float:
    """Tile 0 is the starting tile. The last one lies next to the fire."""
    return HEAD + (state.longest_hose - places + tile + 0.5) * TILE[0]


def _board(state: State, seat: int, y: float, places: int, seen: BoardReading | None) -> Iterator[Shape]:
    fire, is_caller = _column(state, 0, 0) + TILE[0] / 2 + TAIL / 2, seat == state.caller
    is_out = is_caller and state.phase in ("counting", "over")
    tiles = seen.tiles if seen and len(seen.tiles) == places else (None,) * places
    start = (seen and seen.start) or (state.players[seat].start if state.players else None) or MIDDLE_POSITION
    yield box(((fire + TAIL / 2) / 2, y), (fire + TAIL / 2 - 4, ROW - 8), SAND)
    yield sign(SEAT_ANIMALS[seat], (38, y), 48)
    yield from hydrant((_column(state, places, -1) + 4, y))
    for number, ends in enumerate([(start, start), *tiles]):
        at, is_wrong = (_column(state, places, number), y), is_caller and number == state.first_wrong
        if is_wrong:
            yield box(at, (TILE[0] - 4, TILE[1]), WRONG, RED, 5)
        else:
            yield box(at, (TILE[0] - 2, TILE[1]), WHITE if ends else SAND, INK if ends else GREY, 2, dashed=not ends)
        if ends or is_out:
            yield from hose(at, ends or (start, start), WATER if is_out else AMBER)
        else:
            yield sign(str(number), at, 28, RED if is_wrong else GREY)
    yield sign("💦" if is_out or (seen and seen.nozzle and seen.verdict == "complete") else "🔥", (fire, y), 48)


def draw(state: State, model: Any, reading: Reading | None) -> Drawing:
    found = reading.boards if reading else ()
    boards: dict[int, tuple[int, BoardReading | None]]
    if state.players:
        owned = boards_of(state.players, found)
        boards = {seat: (state.players[seat].places, owned[seat]) for seat in seating(state).playing}
    else:  # nobody has sat down yet
        lying = [*clockwise(found)][: PLAYERS[-1]] if found else [None] * PLAYERS[0]
        boards = {seat: ((seen and seen.places) or state.longest_hose, seen) for seat, seen in enumerate(lying)}
    width = _column(state, 0, 0) + TILE[0] / 2 + TAIL
    shapes: list[Shape] = []
    places: list[Place] = []
    for row, (seat, (count, seen)) in enumerate(boards.items()):
        y = (row + 0.5) * ROW
        shapes += _board(state, seat, y, count, seen)
        places += [
            Place(hydrant_place(seat), _("The hydrant"), (_column(state, count, -0.5), y), (2 * TILE[0], TILE[1])),
            *(
                Place(
                    tile_place(seat, tile), _("Tile {tile}").format(tile=tile), (_column(state, count, tile), y), TILE
                )
                for tile in range(1, count + 1)
            ),
            Place(fire_place(seat), _("The fire"), (width - TAIL / 2, y), (TAIL - 10, TILE[1])),
        ]
    return Drawing((width, len(boards) * ROW), shapes, places)


def picture(label: Event, asking: Event, state: State, model: Any) -> Shapes | None:
    match label.name:
        case "tile" | "tile_is_wrong":
            tile = box(MIDDLE, (66, 90), WRONG, RED, 5), *hose(MIDDLE, (1, 4), size=(66, 90))
            return *tile, *badge(str(label["tile"]), (72, 74), 22)
        case "tiles":
            return *hydrant((24, 50)), *badge(str(label["count"]), (72, 50), 25)
        case "too_short":
            return *hose((20, 50), (2, 4), size=(40, 70)), sign("🔥", (78, 50), 36)
        case "hose_is_right":
            return [sign("🏅")]
        case "water_on_label":
            return [sign("💦")]
        case "start_label" | "start_anyway":
            return [sign("🏁")]
        case "wait":
            return [sign("✋")]
        case "who_has_nozzle":
            return *hose((24, 50), (3, 3), size=(48, 70)), box((56, 50), (26, 20), RED), sign("💦", (82, 42), 34)
        case "who_has_fewest":
            rows = ((28, 4), (72, 1))
            tiles = (box((16 + 22 * n, y), (20, 30), AMBER, pen=2) for y, count in rows for n in range(count))
            return *tiles, sign("👈", (56, 72), 36)
        case "these_players":
            return several([SEAT_ANIMALS[seat] for seat in label["seats"]])
    return None


def points_at(state: State, told: Event) -> str | None:
    return tile_place(told["seat"], told["tile"]) if {"seat", "tile"} <= told.facts.keys() else None


ARTIST: Artist[State, Any, Reading] = Artist(draw, picture, points_at=points_at)
