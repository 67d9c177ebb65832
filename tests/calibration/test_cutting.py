import cv2
import numpy as np
import pytest

from calibration.cutting import cut_out, joined
from companion.practice.stage import put
from tests.games.mishaps import CLOTHS, Clothed, shot

GREEN = (60, 170, 90)
CARD = np.full((200, 80, 4), (*GREEN, 255), np.uint8)


@pytest.mark.parametrize("cloth", CLOTHS)
def test_things_are_cut_from_a_patterned_cloth_in_another_light(cloth):
    stage = Clothed(cloth)
    put(scene := stage.empty(), CARD, (700, 500), 20)
    put(scene, CARD[:120], (10, 800))
    card, cut_off = cut_out(shot(stage.lit(scene), (0.7, 0.8, 0.9)), stage.lit(stage.empty()))
    assert (*card.centre, *card.size) == pytest.approx((700, 500, 80, 200), abs=3)
    assert (card.whole, cut_off.whole) == (True, False)


def test_a_whisker_does_not_widen_a_thing():
    stage = Clothed((200, 200, 200))
    put(scene := stage.empty(), CARD, (700, 500))
    cv2.line(scene, (660, 410), (625, 405), GREEN, 3)
    (card,) = cut_out(shot(scene), stage.empty())
    assert card.size == pytest.approx((80, 200), abs=2)


def test_two_parts_are_joined_into_their_thing():
    stage = Clothed((200, 200, 200))
    put(scene := stage.empty(), CARD, (700, 500), 10, thick=0)
    cv2.line(scene, (600, 470), (800, 540), (200, 200, 200), 12)
    assert joined(*cut_out(shot(scene), stage.empty())).size == pytest.approx((80, 200), abs=2)
