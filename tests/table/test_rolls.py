from dataclasses import replace

import numpy as np
import pytest

from companion.table.rolls import HIDDEN_LOOKS, Rolls
from companion.table.state import Circumstances
from companion.vision.dice.reading import DieReading

TABLE = np.kron(np.random.default_rng(0).integers(0, 255, (45, 80, 3), np.uint8), np.ones((12, 12, 1), np.uint8))
LYING = DieReading("seen", "car", (300, 300), 10, 40)
GONE, COCKED = DieReading("seen"), DieReading("unsure", centre=(400, 300))


class Die:
    def __init__(self, area=None):
        self.rolls = Rolls(self, area)
        assert self.show(LYING) is None

    def follow(self, frame, awaited):
        self.shape = frame.shape
        return self.reading

    def see(self, reading, table=TABLE, **circumstances):
        self.reading = reading
        return self.rolls.see(table, Circumstances(**circumstances))

    def show(self, reading, table=TABLE):
        seen = self.see(reading, table)
        return getattr(seen, "face", seen)


@pytest.mark.parametrize(
    ("change", "counted"),
    [
        ({}, None),
        ({"centre": (322, 305), "angle": 16}, None),
        ({"face": "one"}, "one"),
        ({"centre": (420, 250)}, "car"),
        ({"centre": (322, 305), "angle": 80}, "car"),
        ({"centre": (322, 305), "angle": 100, "symmetry": 90}, None),
    ],
)
def test_what_counts_as_a_roll_counts_once(change, counted):
    die = Die()
    assert [die.show(replace(LYING, **change)) for _ in range(2)] == [counted, None]


def test_a_roll_that_was_entered_before_it_was_seen_counts_once():
    die = Die()
    die.rolls.entered = "one"
    assert [die.show(replace(LYING, face="one", centre=(x, 300))) for x in (400, 500)] == [None, "one"]


def test_a_die_that_was_only_covered_is_no_roll():
    die = Die()
    assert [die.show(reading) for reading in (GONE, LYING)] == [None, None]


def test_a_bumped_camera_is_no_roll():
    assert Die().show(replace(LYING, centre=(360, 324)), np.roll(TABLE, (24, 60), (0, 1))) is None


def test_a_cocked_or_hidden_die_is_mentioned_once():
    die = Die()
    assert [die.show(COCKED) for _ in range(3)] == [None, "die_unreadable", None]
    assert [die.show(GONE) for _ in range(HIDDEN_LOOKS + 1)].count("die_hidden") == 1


@pytest.mark.parametrize(("tumble", "said"), [((600, 100), "die_unreadable"), ((100, 100), "die_hidden")])
def test_what_lies_where_a_tumble_ended_is_the_die_even_if_it_does_not_look_like_one(tumble, said):
    die, table = Die(), TABLE.copy()
    table[80:120, 580:620] = 255 * (TABLE[100, 600].mean() < 128)
    die.see(GONE, table, tumbles=(tumble,))
    assert die.rolls.wants_look == (said == "die_unreadable")
    assert [die.see(GONE, table) for _ in range(HIDDEN_LOOKS - 1)][-1] == said


def test_only_the_rolling_area_is_read():
    assert Die((0.5, 0, 1, 0.5)).shape == (270, 480, 3)


HAND = (((350, 200), (500, 200), (500, 540), (350, 540)),)


@pytest.mark.parametrize(
    ("change", "circumstances", "how"),
    [
        ({}, {"handled": HAND}, "pushed"),
        ({"face": "one"}, {"handled": HAND}, "set_down"),
        ({"angle": 80}, {"handled": HAND}, "set_down"),
        ({}, {"handled": HAND, "tumbles": ((440, 270),)}, "thrown"),
        ({}, {"handled": HAND, "tumbles": ((100, 100),)}, "pushed"),
        ({"face": "one"}, {}, "found"),
    ],
)
def test_how_it_came_there_tells_a_throw(change, circumstances, how):
    assert Die().see(replace(LYING, centre=(420, 250), **change), **circumstances).how == how


def test_a_die_that_is_fetched_from_the_floor_was_not_thrown():
    die = Die()
    die.see(GONE, tumbles=((900, 500),))
    assert die.see(replace(LYING, face="one", centre=(420, 250)), handled=HAND).how == "set_down"


def test_a_die_that_was_tidied_in_a_pause_is_no_roll():
    die = Die()
    die.rolls.lose()
    assert die.show(replace(LYING, face="one", centre=(420, 250))) is None
