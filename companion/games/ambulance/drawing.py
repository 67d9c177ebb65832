"""The road as the referee knows it, laid with the family's own cards."""

from typing import TYPE_CHECKING, Any

from companion.engine.drawing import (
    AMBER,
    GREEN,
    GREY,
    INK,
    MIDDLE,
    RED,
    WHITE,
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
    line,
    several,
    sign,
)
from companion.engine.rules import Event
from companion.engine.rulings import Point
from companion.games.ambulance.deck import BILLBOARDS, COLOURS, HOSPITAL, HOUSES, SIDES
from companion.games.ambulance.deck_words import card_words
from companion.games.ambulance.questions import BUILDING, EMERGENCY, ROAD_END, TURNED, end_of, stop_place
from companion.games.ambulance.reading import Streets
from companion.games.ambulance.rules import ANY, RIDING, State
from companion.words import _

if TYPE_CHECKING:
    from companion.games.ambulance.model import Model

PAINTS = {"red": RED, "yellow": AMBER, "blue": "#2f7de1", "purple": "#8e44c4", ANY: GREY}
AMBULANCE, BACK = "🚑", "back"
STAND_INS = {
    HOSPITAL: "🏥",
    BACK: "⬛",
    **dict.fromkeys(BILLBOARDS, "🚨"),
}  # under a cutting, for where nothing is taught
ACROSS, PITCH, CARD = 5, 100, 78
FACES = {"one": several(["👣"]), "two": several(["👣"] * 2), "car": several(["🚗"])}


def cuttings(model: "Model") -> dict[str, Any]:
    packs = {"street": model.streets, "call": model.emergencies}
    return {f"{kind}-{name}": one.picture for kind, pack in packs.items() for name, one in pack.templates.items()}


def card(name: str, at: Point = MIDDLE, side: float = 92, pack: str = "street", degrees: int = 0) -> Shapes:
    """A house's number is small in print, so it is repeated in the house's colour."""
    stand_in = sign(STAND_INS.get(name, "🏠"), at, 0.6 * side)
    shapes = [
        box(at, (side + 4, side + 4), pen=2),
        stand_in,
        cutting(f"{pack}-{name}", at, (side - 2, side - 2), degrees),
    ]
    if name not in HOUSES:
        return shapes
    colour, number = name.split("-")
    corner, radius = (at[0] + 0.36 * side, at[1] + 0.36 * side), 0.17 * side
    figure = sign(number, corner, 1.4 * radius, INK if colour == "yellow" else WHITE)
    return *shapes, disc(corner, radius, PAINTS[colour], WHITE, 2), figure


def _stop_at(stop: int) -> Point:
    """The road winds to and fro, under a row for the emergency and the card in hand."""
    row, along = divmod(stop, ACROSS)
    return (0.5 + (ACROSS - 1 - along if row % 2 else along)) * PITCH, (1.55 + row) * PITCH


def _degrees(state: State, model: "Model | None", stop: int) -> int:
    """Turns a card so that the end by which it was joined faces the card before it; the hospital faces the first."""
    colour = end_of(state, state.road[: max(stop - 1, 0)])
    ends = model.ends[state.stops[stop]] if model else {}
    side = next((side for side, houses in ends.items() if houses == colour), None)
    (x, y), (other_x, other_y) = _stop_at(stop), _stop_at(stop - 1 if stop else 1)
    facing = "top" if other_y < y else "left" if other_x < x else "right"
    return 90 * (SIDES.index(facing) - SIDES.index(side)) if side else 0


def draw(state: State, model: "Model", reading: Streets | None) -> Drawing:
    building, size = state.phase in BUILDING, (CARD + 12, CARD + 12)
    stops = [_stop_at(stop) for stop in range(len(state.stops) + building)]
    shapes: list[Shape] = []
    for stop in range(1, len(stops)):
        colour = state.open_end if stop == len(state.stops) else end_of(state, state.road[: stop - 1])
        shapes += [line(stops[stop - 1 : stop + 1], INK, 34), line(stops[stop - 1 : stop + 1], PAINTS[colour], 28)]
    places = []
    for stop, name in enumerate(state.stops):
        shapes += card(name, stops[stop], CARD, degrees=_degrees(state, model, stop))
        places.append(Place(stop_place(stop), card_words(name), stops[stop], size))
    if building:
        paint = PAINTS[state.open_end]
        shapes += [box(stops[-1], (CARD, CARD), WHITE, paint, 7, dashed=True), sign("?", stops[-1], 48, paint)]
        places.append(Place(ROAD_END, _("The end of the road"), stops[-1], size))
    if state.steps:
        shapes += [disc(stops[state.destination], 26, rim=GREEN, pen=6), sign("👣", stops[state.destination], 30)]
    if state.phase in RIDING or not state.emergency:
        shapes += [disc(stops[state.ambulance], 32), sign(AMBULANCE, stops[state.ambulance], 44)]

    called, turned, row = ((column * PITCH, PITCH / 2) for column in (1.4, 4.5, 3.5))
    shapes += [sign("🚨", (0.5 * PITCH, PITCH / 2), 52), *card(state.emergency or BACK, called, CARD, "call")]
    places.append(Place(EMERGENCY, _("The emergency card"), called, size))
    if building:
        shapes += [*card(BACK, row, CARD), *badge(str(len(state.row)), (row[0] + 28, row[1] + 28), 16)]
    if state.turned:
        shapes += card(state.turned, turned, CARD)
        places.append(Place(TURNED, card_words(state.turned), turned, size))
    return Drawing((ACROSS * PITCH, stops[-1][1] + PITCH / 2), shapes, places)


def picture(label: Event, asking: Event, state: State, model: "Model") -> Shapes | None:
    pack = "call" if asking.name == "which_emergency" else "street"
    match label.name:
        case "face":
            return FACES[label["face"]]
        case "card":
            return card(label["card"], pack=pack)
        case "kind" if label["kind"] in COLOURS:
            paint = box(MIDDLE, (96, 96), PAINTS[label["kind"]])
            fan = [
                cutting(f"{pack}-{label['kind']}-{number}", (50 + 21 * way, 46 + 6 * abs(way)), (42, 42), 14 * way)
                for number, way in enumerate((-1, 0, 1), 1)
                if f"{label['kind']}-{number}" in (state.emergencies if pack == "call" else state.streets)
            ]
            return [paint] if asking.name == "which_end" else [paint, *fan]
        case "kind":
            return card(BILLBOARDS[0])
        case "it_did_not_fit":
            return crossed_out(card(BACK))
        case "none_fits":
            return [sign("🚧")]
        case "road_ends_before":
            return crossed_out(card(label["card"]))
        case "done" if state.phase == "driving":
            return *card(state.stops[state.destination]), *badge(AMBULANCE, MIDDLE, 30)
        case "done":
            return card(state.turned if state.turned and state.phase == "laying" else BACK)
        case "patient_missing":
            return [sign("🤕")]
        case "ambulance_is_there":
            return *card(label["card"]), *badge(AMBULANCE, MIDDLE, 30)
        case "use_light":
            return [sign("🚨")]
        case "pass_die":
            return several(["🎲", "👉"])
    return None


def points_at(state: State, told: Event) -> str | None:
    if (name := told.facts.get("card")) in state.stops:
        return stop_place(state.stops.index(name))
    if told.name in ("road_needs", "join_card") and state.phase != "returning":
        return ROAD_END
    if told.name in ("turn_card_back", "turn_up_emergency"):
        return TURNED if state.turned else EMERGENCY
    return ROAD_END if told.facts.get("fits") else TURNED if "fits" in told.facts else None


ARTIST: Artist[State, "Model", Streets] = Artist(draw, picture, cuttings, points_at)
