from random import Random

import cv2
import numpy as np
import pytest

from companion.games.flash.practice.players import FlashPractice
from companion.practice.hands import Hand
from companion.practice.stage import Sensor
from companion.vision.motion.stillness import Watcher

TABLE = FlashPractice(4, 3).draw()


class Film:
    def __init__(self, first=TABLE):
        self.watcher, self.sensor, self.now = Watcher(), Sensor(0), 0.0
        assert self.show(first, 1)[-1]

    def show(self, image, seconds):
        verdicts = []
        for _ in range(round(seconds * 4)):
            self.now += 0.25
            verdicts.append(self.watcher.is_still(self.sensor.expose(image), self.now))
        return verdicts


def with_hand(at, seed=0):
    Hand(Random(seed)).draw(image := TABLE.copy(), at)
    return image


@pytest.mark.parametrize("seed", range(4))
def test_a_resting_hand_is_busy_until_it_leaves(seed):
    film = Film()
    resting = film.show(with_hand((900, 560), seed), 6)
    assert not any(resting)
    assert film.show(TABLE, 1)[::2] == [False, True]


def glow(colour):
    x, y = np.meshgrid(np.arange(1920), np.arange(1080))
    return (TABLE * (1 + np.exp(-((x - 100) ** 2 + (y - 500) ** 2) / 400**2)[..., None] * colour)).clip(0, 255)


@pytest.mark.parametrize(
    "relit",
    [lambda: TABLE * 0.55, lambda: TABLE * (0.7, 0.95, 1.1), lambda: glow((0, 0, 0.4)), lambda: glow((-0.5,) * 3)],
    ids=["exposure", "lamp", "our red LED", "shadow"],
)
def test_a_change_of_light_is_no_hand(relit):
    assert all(Film().show(relit().clip(0, 255).astype(np.uint8), 1))


def test_a_hard_shadow_is_no_hand_once_it_rests():
    shaded = TABLE.copy()
    shaded[500:, 800:1000] = shaded[500:, 800:1000] * 0.6
    assert Film().show(shaded, 1)[-1]


def test_a_mug_is_part_of_the_table_at_once():
    assert Film().show(cv2.circle(TABLE.copy(), (1400, 300), 80, (200, 60, 40), -1), 1)[-1]


def test_a_book_from_the_edge_blocks_only_for_a_while_and_not_again_when_it_goes():
    film = Film()
    lying = film.show(cv2.rectangle(TABLE.copy(), (1250, 0), (1550, 420), (200, 60, 40), -1), 22)
    assert (lying[20], lying[-1]) == (False, True)
    assert film.show(TABLE, 1)[-1]


def test_a_child_fidgeting_at_the_edge_is_soon_overlooked_but_a_move_is_not():
    film, fidgets = Film(), [with_hand((1400 + sway, 1000)) for sway in (0, 25)]
    for _ in range(8):
        last = [film.show(image, 0.25)[0] for image in fidgets]
    assert all(last)
    assert not film.show(with_hand((1300, 600)), 1)[-1]


def test_a_bumped_camera_is_no_hand():
    bumped = cv2.warpAffine(
        TABLE, cv2.getRotationMatrix2D((200, 100), 1.5, 1), (1920, 1080), borderMode=cv2.BORDER_REFLECT
    )
    assert Film().show(bumped, 1.5)[-1]


def test_a_hand_that_was_there_from_the_start_leaves_no_ghost():
    assert Film(with_hand((900, 560))).show(TABLE, 1.5)[-1]


def test_a_tumbling_die_is_busy():
    film = Film()
    tumbling = [
        cv2.rectangle(TABLE.copy(), (x, 150), (x + 40, 190), (240, 240, 240), -1) for x in range(1200, 1500, 50)
    ]
    assert not any(film.show(image, 0.25)[0] for image in tumbling)
