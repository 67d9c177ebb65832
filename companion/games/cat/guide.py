"""How to play Save the cat."""

from collections.abc import Mapping

from companion.engine.drawing import GREEN, RED, SAND, Shape, box, line, sign
from companion.engine.guide import Page, arrow, die
from companion.games.cat.drawing import CAT, FIRE, FIREFIGHTER, STEP, WATER
from companion.words import _

FLOOR_HEIGHT = 46


def _house(things: Mapping[tuple[int, int], str]) -> list[Shape]:
    """`things` are by floor and by window, from the left. The fourth floor is the roof."""
    floors = [box((250, 174 - FLOOR_HEIGHT * floor), (180, FLOOR_HEIGHT), SAND) for floor in range(3)]
    roof = line([(154, 58), (250, 6), (346, 58)], RED, 7)
    inside = (sign(thing, (195 + 55 * x, 174 - FLOOR_HEIGHT * floor), 34) for (floor, x), thing in things.items())
    return [*floors, roof, *inside]


def pages() -> list[Page]:
    burning, truck = {(3, 1): CAT, (2, 0): FIRE, (1, 2): FIRE}, sign("🚒", (70, 158), 84)
    walking = *_house({**burning, (0, 0): FIREFIGHTER}), *arrow((225, 174), (315, 174), GREEN)
    nine = {(floor, x): FIRE for floor in range(3) for x in range(3)}
    return [
        Page(
            _("The house is on fire, and the cat is on the roof! You all play together, with one firefighter."),
            [truck, sign(FIREFIGHTER, (70, 85), 56), *_house(burning)],
        ),
        Page(
            _("Take turns to roll. Steps move the firefighter. Buckets are yours to keep."),
            [*die(STEP * 2, (70, 55)), *die(WATER * 2, (70, 145)), *walking],
        ),
        Page(
            _("If you roll a fire, put it on the house. The firefighter can't climb up from a floor that burns."),
            [*die(FIRE, (70, 100), 90), *_house({**burning, (1, 0): FIREFIGHTER, (2, 1): "⛔"})],
        ),
        Page(
            _("Before you roll, you may put out a fire on his floor. It takes a bucket. A large fire takes two."),
            [
                sign(WATER, (110, 50), 48),
                *arrow((160, 50), (215, 50)),
                sign(FIRE, (275, 50), 44),
                sign(WATER * 2, (85, 140), 48),
                *arrow((160, 140), (215, 140)),
                sign(FIRE, (275, 140), 88),
            ],
        ),
        Page(
            _("Fetch the cat, and bring it back to the truck. Then you all win!"),
            [truck, sign(FIREFIGHTER, (48, 85), 52), sign(CAT, (102, 92), 40), *_house({(3, 1): "🎉"})],
        ),
        Page(
            _("But be quick. With nine fires, the fire wins."),
            [sign("⏰", (70, 100)), *_house({(3, 1): "🙀", **nine})],
        ),
    ]
