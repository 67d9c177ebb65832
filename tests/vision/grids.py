"""Four in a row, on a sheet that is only a grid of lines. `docs/grid` is its lesson."""

from random import Random

import cv2
import numpy as np
import tomlkit

from companion.practice.hands import Hand
from companion.practice.paint import Canvas, shade
from companion.practice.stage import put
from companion.vision.core.geometry import transform
from tests.vision.drawn import cloth, photograph, save

SIZE, TABLE, PITCH, LINES = (800, 600), 1400, 56, 7
PLACES = {
    f"{column}{row + 1}": (TABLE / 2 + PITCH * (x - 3), TABLE / 2 - PITCH * (row - 3))
    for x, column in enumerate("abcdefg")
    for row in range(LINES)
}
COLOURS = {"red": (205, 50, 45), "blue": (45, 90, 190)}
TAUGHT = {"b2": "red", "c5": "red", "f3": "red", "e6": "red", "d4": "blue", "c3": "blue", "a6": "blue", "f5": "blue"}


def camera(across=0, down=0, degrees=0, distance=700):
    """The homography from the table to the photo of a camera that is tilted by so many degrees."""
    turn = cv2.Rodrigues(np.radians([down, across, 0]))[0] @ cv2.Rodrigues(np.radians([0, 0, degrees]))[0]
    lens = np.array([[640, 0, SIZE[0] / 2], [0, 640, SIZE[1] / 2], [0, 0, 1]])
    return lens @ np.column_stack([turn[:, :2], (0, 0, distance) - turn[:, :2] @ (TABLE / 2, TABLE / 2)])


def counter(kind):
    canvas = Canvas(42, 42)
    for radius, light in ((20, 0.75), (17, 1), (9, 1.2)):
        canvas.oval((21, 21), radius, shade(COLOURS[kind], light))
    return canvas.sprite()


def photo(on, view=None, hand=None, table="plain"):
    scene, side = cloth(table, (TABLE, TABLE), seed=3), PITCH * (LINES + 0.6)
    sheet = Canvas(round(side), round(side))
    sheet.box((0, 0), (side, side), (235, 222, 190))
    for at in 0.8 * PITCH + PITCH * np.arange(LINES):
        sheet.line([(0.8 * PITCH, at), (side - 0.8 * PITCH, at)], (50, 40, 35), 2.5)
        sheet.line([(at, 0.8 * PITCH), (at, side - 0.8 * PITCH)], (50, 40, 35), 2.5)
    put(scene, sheet.sprite(), (TABLE / 2, TABLE / 2), thick=1)
    for place, kind in on.items():
        chance = Random(place + kind)
        put(scene, counter(kind), tuple(at + chance.uniform(-5, 5) for at in PLACES[place]))
    if hand:
        Hand(Random(1)).draw(scene, PLACES[hand])
    return photograph(
        cv2.warpPerspective(scene, camera() if view is None else view, SIZE, borderMode=cv2.BORDER_REFLECT)
    )


def write_lesson(folder):
    view = camera(4, 14)
    save(photo({}, view), folder / "empty.jpg")
    save(photo(TAUGHT, camera(-12, 6, 8)), folder / "counters.jpg")
    places = dict(zip(PLACES, np.rint(transform(view, list(PLACES.values()))).astype(int).tolist(), strict=True))
    (on := tomlkit.inline_table()).update(TAUGHT)
    answers = {"empty": "empty.jpg", "places": places, "photos": [{"file": "counters.jpg", "on": on}]}
    (folder / "lesson.toml").write_text(tomlkit.dumps(answers))
