from dataclasses import replace

import numpy as np
import pytest

from companion.runtime.die_tracker import DieTracker
from companion.session.state import Arm, Circumstances
from companion.vision.dice.reading import DieReading

TABLE = np.kron(np.random.default_rng(0).integers(0, 255, (45, 80, 3), np.uint8), np.ones((12, 12, 1), np.uint8))
LYING = DieReading("seen", "car", (300, 300), 10, 40)
GONE, COCKED = DieReading("seen"), DieReading("unsure", centre=(400, 300))


class Die:
    def __init__(self, area=None, first=LYING):
        self.tracker, self.seconds = DieTracker(self, area), 0
        assert self.show(first) is None

    def follow(self, frame, awaited, tumbles):
        self.shape = frame.shape
        return self.reading

    def see(self, reading, table=TABLE, later=0.2, **circumstances):
        self.reading, self.seconds = reading, self.seconds + later
        self.news = self.tracker.update(table, Circumstances(self.seconds, **circumstances))
        return self.news.throws[-1] if self.news.throws else self.news.trouble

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


def test_a_die_that_was_only_covered_is_no_roll():
    die = Die()
    assert [die.show(reading) for reading in (GONE, LYING)] == [None, None]


def test_a_bumped_camera_is_no_roll():
    assert Die().show(replace(LYING, centre=(360, 324)), np.roll(TABLE, (24, 60), (0, 1))) is None


def test_a_cocked_or_hidden_die_is_mentioned_once():
    die = Die()
    assert [die.show(COCKED) for _ in range(3)] == [None, "die_unreadable", None]
    assert [die.see(GONE, later=3) for _ in range(7)] == [None] * 4 + ["die_hidden", None, None]


@pytest.mark.parametrize(("tumbles", "said"), [((), None), (((400, 300),), "die_unreadable")])
def test_before_the_die_is_on_the_table_only_what_has_tumbled_is_taken_for_it(tumbles, said):
    die = Die(first=GONE)
    assert [die.see(replace(COCKED, size=40), tumbles=seen) for seen in (tumbles, ())] == [None, said]


@pytest.mark.parametrize(("tumble", "said"), [((600, 100), "die_unreadable"), ((100, 100), "die_hidden")])
def test_what_lies_where_a_tumble_ended_is_the_die_even_if_it_does_not_look_like_one(tumble, said):
    die, table = Die(), TABLE.copy()
    table[80:120, 580:620] = 255 * (TABLE[100, 600].mean() < 128)
    die.see(GONE, table, tumbles=(tumble,))
    assert die.tracker.wants_look == (said == "die_unreadable")
    assert die.see(GONE, table, later=1 if said == "die_unreadable" else 11) == said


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
    die.tracker.lose()
    assert die.show(replace(LYING, face="one", centre=(420, 250))) is None


def test_a_blurred_die_is_waited_for():
    die = Die()
    assert not any(die.see(COCKED, poor=True) for _ in range(20))
    assert die.see(replace(LYING, face="one", centre=(400, 300))).face == "one"


def reaching(side, x, y):
    return {"arms": (Arm(side, ((x - 60, y - 60), (x + 60, y - 60), (x + 60, y + 60), (x - 60, y + 60))),)}


def test_a_throw_has_the_side_of_the_one_arm_that_fetched_the_die():
    landed, near, far = replace(LYING, face="one", centre=(420, 250)), reaching(90, 300, 300), reaching(0, 900, 50)
    assert Die().see(landed, arms=near["arms"] + far["arms"]).side == 90
    assert Die().see(landed, arms=near["arms"] + reaching(200, 420, 250)["arms"]).side == 90
    assert Die().see(landed, arms=near["arms"] + reaching(200, 300, 300)["arms"]).side is None


def test_a_throw_that_is_read_late_is_the_same_one_and_one_that_was_dropped_is_another():
    die, landed, table = Die(), replace(LYING, face="one", centre=(500, 100)), TABLE.copy()
    assert die.see(GONE, tumbles=((900, 100),), **reaching(90, 300, 300)) is None, "it is still in the hand"
    table[80:120, 480:520] = 255 * (TABLE[100, 500].mean() < 128)
    assert die.see(GONE, table, tumbles=((500, 100),)).how == "unread"
    assert (die.see(landed).how, die.news.late) == ("thrown", True)
    first = Circumstances(5, tumbles=((700, 300),), **reaching(180, 500, 100))
    die.see(LYING, later=9, tumbles=(LYING.centre,), dropped=(first,), **reaching(270, 700, 300))
    assert ([throw.how for throw in die.news.throws], die.news.late) == (["unread", "thrown"], False)


def test_a_second_die_is_named_once():
    die, both = Die(), replace(LYING, spares=((600, 300),))
    assert [die.see(both, later=0.6) for _ in range(5)] == [None, None, "second_die", None, None]
