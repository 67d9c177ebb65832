"""What a kitchen does to the practice table's film. Trouble is named, or needs no word; nobody is blamed for it."""

from random import Random

import cv2
import numpy as np
import pytest

from companion.announce.announcer import Announcer
from companion.games import practice_of
from companion.practice.hands import Hand
from companion.practice.stage import HEIGHT, WIDTH, Sensor
from companion.runtime.table import Table
from companion.session import commands
from hardware.cameras import Frame
from tests.helpers import SEED, Ear

pytestmark = pytest.mark.slow


class Kitchen:
    """The house is on fire, the die lies there, and a roll is due."""

    def __init__(self, box):
        self.ear, self.sensor, self.seconds, self.layout = Ear(), Sensor(0), 0, practice_of("cat", SEED, 2).table
        self.table = Table(box, Announcer(self.ear), Random(0), keeps=False)
        self.table.obey(commands.Begin("cat", 2))
        for spot, size in ((7, "large"), (8, "small"), (9, "small")):
            self.layout.light(spot, size)
        self.layout.die.roll("move-2")
        assert "house_ready" in self.show([self.layout.draw()] * 12)

    def show(self, images, live=True):
        self.ear.take()
        for image in images:
            self.seconds += 0.2
            self.table.see(Frame(self.sensor.expose(image) if live else image, self.seconds))
        return self.ear.take()

    def thrown(self, face):
        Hand(Random(0)).draw(reaching := self.layout.draw(), self.layout.die.at)
        beats = self.layout.die.throw(face)
        next(beats)
        return [reaching, *(self.layout.draw() for _ in beats), *[self.layout.draw()] * 3]


@pytest.fixture
def kitchen(taught):
    return Kitchen(taught("cat"))


def test_a_frozen_picture_is_named_and_what_was_played_meanwhile_is_no_fault(kitchen):
    frozen = kitchen.sensor.expose(kitchen.layout.draw())
    assert kitchen.show([frozen] * 30, live=False)[0] == "picture_frozen"
    kitchen.layout.walk(3)
    said = kitchen.show([kitchen.layout.draw()] * 8)
    assert ("camera_back" in said, "caught_up" in said, kitchen.table.snapshot.state.space) == (True, True, 3)


def test_a_lens_that_hunts_is_waited_for(kitchen):
    frames = [cv2.GaussianBlur(frame, (0, 0), 6) for frame in kitchen.thrown("two-buckets")]
    assert kitchen.show([*frames, *frames[-1:] * 25]) == ["picture_blurred"]
    assert kitchen.show([kitchen.layout.draw()] * 4)[0] == "rolled"


def test_a_glow_that_blinks_is_named_once(kitchen):
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    glow = (np.exp(-((x - 1500) ** 2 + (y - 700) ** 2) / 500_000)[..., None] * (5, 60, 10)).astype(np.uint8)
    dark = kitchen.layout.draw()
    assert kitchen.show([dark, dark, *[cv2.add(dark, glow)] * 2] * 8) == ["light_blinks"]
    assert kitchen.show(kitchen.thrown("two-buckets"))[0] == "rolled"


def test_a_spare_die_is_named_and_its_throws_count_and_the_other_is_no_roll(kitchen):
    assert kitchen.show(kitchen.thrown("two-buckets"))[0] == "rolled"
    die, first = kitchen.layout.die, kitchen.layout.draw()
    x, y = map(round, die.at)
    near = np.s_[y - 45 : y + 45, x - 45 : x + 45]

    def with_the_first(frames):
        for frame in frames:
            frame[near] = first[near]
        return frames

    die._area, die._reach, die.at = (x, y + 250), 20, (x, y + 300)
    said = kitchen.show(with_the_first([*kitchen.thrown("two-buckets"), *[kitchen.layout.draw()] * 8]))
    assert (said.count("rolled"), said.count("second_die")) == (1, 1)
    die.face = None
    assert kitchen.show(with_the_first([kitchen.layout.draw()]) * 70) == []


def test_a_lamp_a_passing_shadow_and_a_knock_need_no_word(kitchen):
    table, across = kitchen.layout.draw(), np.arange(WIDTH, dtype=np.float32)[:, None]
    lamp = cv2.transform(table, np.diag([1.05, 1.25, 1.4]))
    shadows = (
        (lamp * (1 - 0.3 * np.clip(2 - abs(across - at) / 150, 0, 1))).astype(np.uint8) for at in range(0, WIDTH, 200)
    )

    def knocked(image, swing=1):
        move = (
            cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 0.5 * swing, 1)
            + np.array([[0, 0, 13], [0, 0, -9]]) * swing
        )
        return cv2.warpAffine(image, move, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)

    assert (
        kitchen.show([*[lamp] * 4, *shadows, *[table] * 4, *(knocked(table, s) for s in (1.7, 0.6, 1.2, 1, 1, 1, 1))])
        == []
    )
    assert kitchen.show(map(knocked, kitchen.thrown("two-buckets")))[0] == "rolled"
