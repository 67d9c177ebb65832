"""A made-up edge-matching game of rivers and woods. `docs/rivers` is its lesson."""

from random import Random

import numpy as np

from companion.practice.paint import Canvas
from companion.practice.stage import placed, put
from tests.vision.drawn import cloth

SIDE = 96
MIDDLES = ((48, 0), (96, 48), (48, 96), (0, 48))
EDGES = {
    "bend": ("river", "river", "meadow", "meadow"),
    "straight": ("river", "meadow", "river", "meadow"),
    "fork": ("river", "river", "river", "meadow"),
    "spring": ("river", "meadow", "wood", "meadow"),
    "ford": ("wood", "river", "meadow", "river"),
    "copse": ("wood", "wood", "meadow", "meadow"),
    "glade": ("wood", "meadow", "meadow", "meadow"),
}
# Rows of tiles, each with its quarter turns clockwise. Every joint fits.
LAID = (
    (("spring", 1), ("straight", 1), ("bend", 2)),
    (("glade", 3), ("bend", 1), ("fork", 2)),
    (("copse", 2), ("bend", 0), ("bend", 3)),
)


def tile(edges, printing=0):
    """Another printing has its flowers and trees elsewhere."""
    chance, canvas = Random(f"{edges} {printing}"), Canvas(SIDE, SIDE)
    canvas.box((0, 0), (SIDE, SIDE), (160, 200, 105), 3)
    for _ in range(16):
        canvas.oval(
            (chance.uniform(8, 88), chance.uniform(8, 88)), 2.2, chance.choice([(250, 240, 130), (245, 245, 245)])
        )
    for side, kind in enumerate(edges):
        for along in range(-32, 33, 16) if kind == "wood" else ():
            at = placed((along + chance.uniform(-2, 2), -39 + chance.uniform(-2, 5)), (48, 48), 90 * side)
            canvas.oval(at, 11, (25, 85, 50))
            canvas.oval(at, 6, (50, 125, 65))
    for width, colour in ((20, (225, 205, 150)), (13, (50, 120, 210))):
        for middle in (middle for middle, kind in zip(MIDDLES, edges, strict=True) if kind == "river"):
            canvas.line([middle, (48, 48)], colour, width)
    return canvas.sprite()


def table(turned=None, reprinted=None):
    """With the tile at one row and column turned a quarter, or from another printing; "all" may be."""
    scene = cloth("plain", (560, 420), seed=5)
    for row, column in np.ndindex(3, 3):
        name, quarters = LAID[row][column]
        sprite = tile(EDGES[name], int(reprinted in ((row, column), "all")))
        put(scene, sprite, place(row, column), 6 + 90 * (quarters + ((row, column) == turned)))
    return scene


def place(row, column):
    return placed(((column - 1) * (SIDE + 2), (row - 1) * (SIDE + 2)), (280, 210), 6)
