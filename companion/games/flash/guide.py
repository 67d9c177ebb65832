"""How to play In a Flash Firefighters."""

from companion.engine.drawing import AMBER, GREEN, GREY, RED, SAND, Shape, box, disc, sign
from companion.engine.guide import Page, arrow
from companion.games.flash.drawing import TILE, WATER, hose, hydrant
from companion.games.flash.reading import Ends
from companion.words import _

WHOLE = (3, 3), (3, 1), (1, 4), (4, 4), (4, 2)


def _board(tiles: tuple[Ends, ...], y: float = 100, end: str = "🔥", colour: str = AMBER) -> list[Shape]:
    shapes = [box((180, y), (354, 84), SAND), *hydrant((28, y)), sign(end, (326, y), 44)]
    for place in range(len(WHOLE)):
        at = 75 + TILE[0] * place, y
        if place < len(tiles):
            shapes += [box(at, (TILE[0] - 2, TILE[1]), pen=2), *hose(at, tiles[place], colour)]
        else:
            shapes += [box(at, (TILE[0] - 2, TILE[1]), SAND, GREY, 2, dashed=True)]
    return shapes


def _joint(x: float, second: Ends, verdict: str) -> list[Shape]:
    tiles = ((x - 36, 80), (3, 1)), ((x + 36, 80), second)
    drawn = (shape for at, ends in tiles for shape in (box(at, (72, 100)), *hose(at, ends, size=(76, 100))))
    return [*drawn, sign(verdict, (x, 166), 44)]


def pages() -> list[Page]:
    lights = [disc((60 + 60 * n, 48), 24, colour) for n, colour in enumerate((RED, AMBER, GREEN))]
    return [
        Page(_("Fire! Everybody builds a hose, from their hydrant to the fire."), _board(WHOLE[:1])),
        Page(
            _("When I say go, all search at once. Use only one hand. Lay tile after tile."),
            [*lights, sign("✋", (290, 48), 60), *_board(WHOLE[:3], 145)],
        ),
        Page(
            _("The ends of the hose must meet exactly. If they don't, try another tile."),
            [*_joint(90, (1, 4), "👍"), *_joint(270, (4, 2), "👎")],
        ),
        Page(
            _("Have you reached the fire? Lay the nozzle there, and shout: water on! Then all hands go off."),
            [sign("📣", (180, 46), 60), *_board(WHOLE, 145, "💦", WATER)],
        ),
        Page(
            _("A right hose wins a medal. Next time, the winner's hose is longer, and the slowest one's is shorter."),
            [sign("🏅", (70, 50), 70), *hydrant((270, 50)), *arrow((240, 50), (170, 50)), *_board(WHOLE, 145, "💦")],
        ),
        Page(_("The first with three medals wins."), [sign("🏅", (80 + 100 * n, 100), 84) for n in range(3)]),
    ]
