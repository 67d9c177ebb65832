import cv2
import numpy as np
import pytest

from calibration.cutting import cut_out, joined, snapped_corners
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


def test_corners_that_took_in_a_things_colour_fringe_snap_back_to_its_edges():
    photo = np.full((200, 200, 3), (50, 120, 200), np.uint8)
    photo[60:144, 70:130] = 135
    true = np.array([[70, 60], [130, 60], [130, 144], [70, 144]]) - 0.5
    wide = true + np.array([[-3, -1], [2, -1], [2, 0], [-3, 0]])
    assert snapped_corners(cv2.GaussianBlur(photo, (0, 0), 1), wide) == pytest.approx(true, abs=0.6)
