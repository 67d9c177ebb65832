import cv2
import numpy as np
import pytest

from companion.games.ambulance.practice.art import art_of
from companion.practice.stage import HEIGHT, WIDTH, put
from companion.vision.core.geometry import Pyramid, between, corners_of, overlap, transform
from companion.vision.detect.instances import Instance, Segmentation
from companion.vision.detect.rectangles import rectangle_over, spread_in, squared
from tests.games.mishaps import CLOTHS, Clothed, shot

pytestmark = pytest.mark.slow
GREEN = (60, 170, 90)
CARD = cv2.resize(art_of(1).streets["red-1"], (80, 130))
PLACES = [(500 + 190 * (n % 5), 330 + 210 * (n // 5)) for n in range(15)]


def laid(cloth, card=CARD, places=PLACES):
    scene = (stage := Clothed(cloth)).empty()
    for number, at in enumerate(places):
        put(scene, card, at, 37 * number)
    return stage.lit(scene)


def assert_found(spread, places, slack=4):
    centres = np.array([thing.centre for thing in spread.rectangles])
    assert len(centres) == len(places)
    assert np.linalg.norm(centres[:, None] - places, axis=2).min(axis=0).max() < slack


@pytest.mark.parametrize("cloth", CLOTHS)
def test_cards_are_cut_from_a_patterned_cloth_and_only_flowers_need_a_photo_of_it(cloth):
    table = shot(laid(cloth, places=()), (0.7, 0.8, 0.9)) if cloth == "flowers" else None
    spread = spread_in(shot(laid(cloth, places=[*PLACES, (10, 800)]), (0.7, 0.8, 0.9)), 15, table=table)
    assert_found(spread, PLACES)
    assert spread.size == pytest.approx((80, 130), abs=3)
    assert any(not thing.whole and abs(thing.centre[1] - 800) < 40 for thing in spread.others)


def test_a_photo_from_the_side_gives_the_cards_their_true_shape():
    corners = corners_of((WIDTH, HEIGHT))
    slant = between(corners, corners + np.array([(240, 130), (-240, 130), (130, -30), (-130, -30)]))
    spread = spread_in(
        shot(cv2.warpPerspective(laid("checks"), slant, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)), 15
    )
    assert_found(spread, transform(slant, PLACES))
    assert spread.size[1] / spread.size[0] == pytest.approx(130 / 80, rel=0.04)


def test_a_card_is_whole_though_its_road_has_the_tables_colour():
    pavement, road, width = 120, 185, 36
    card = np.full((116, 116, 4), (pavement, pavement, pavement, 255), np.uint8)
    card[..., :3] += np.random.default_rng(0).integers(0, 25, (116, 116, 1), np.uint8)
    card[58 - width // 2 : 58 + width // 2, :, :3] = road
    for house in (18, 18), (18, 98), (98, 18), (98, 98):
        cv2.circle(card, house, 12, (40, 40, 200, 255), -1)
    spread = spread_in(shot(laid((215, 215, 215), card)), 15)
    assert_found(spread, PLACES, slack=6)
    assert spread.size == pytest.approx((116, 116), abs=8)


def test_a_whisker_does_not_widen_a_card():
    scene = laid((200, 200, 200))
    cv2.line(scene, (460, 280), (425, 275), GREEN, 3)
    first = min(spread_in(shot(scene), 15).rectangles, key=lambda thing: sum(thing.centre))
    assert first.size == pytest.approx((80, 130), abs=2)


def test_a_corner_that_is_astray_is_put_back():
    spread = spread_in(shot(laid((200, 200, 200))), 15)
    card = spread.rectangles[0]
    astray = card.corners + np.array([(0, 0), (10, -12), (0, 0), (0, 0)])
    assert squared(spread, card) is card
    assert squared(spread, Instance(astray, astray)).corners == pytest.approx(card.corners, abs=3)


def test_a_stripe_of_the_tables_colour_does_not_cut_a_card_in_two():
    card = cv2.line(np.full((130, 80, 4), (*GREEN, 255), np.uint8), (0, 50), (80, 75), (200, 200, 200, 255), 12)
    assert_found(spread_in(shot(laid((200, 200, 200), card)), 15), PLACES)


def test_a_tap_brings_in_a_card_that_is_all_but_the_colour_of_the_cloth():
    scene = laid((200, 200, 200), places=PLACES[1:])
    cv2.line(scene, (475, 300), (525, 360), (120, 120, 120), 5)  # only its print shows
    assert len(spread_in(shot(scene), 15).rectangles) == 14
    assert_found(spread_in(shot(scene), 15, [PLACES[0]]), PLACES, slack=65)


@pytest.mark.parametrize("cloth", ["checks", "stripes", (200, 200, 200)])
def test_a_tap_on_the_bare_table_brings_in_nothing(cloth):
    spread = spread_in(shot(laid(cloth, places=PLACES[1:])), 15, [PLACES[0]])
    assert_found(spread, PLACES[1:])
    assert not any(thing.holds(PLACES[0]) for thing in spread.others)


def test_an_outline_may_be_longer_than_opencv_samples_at_once():
    found = Segmentation(Pyramid(np.zeros((32, 32, 3), np.uint8)), 1, (0, 0, 32, 32), None)
    comb = np.full((400, 400, 2), (0, 0.4), np.float32)
    comb[5:-5, 5:-5:8, 0] = comb[5, 5:-5, 0] = 1
    found._chances = Pyramid(comb)
    assert [len(thing.outline) > 2**15 for thing in found.things()] == [True]


@pytest.mark.parametrize("cloth", ["checks", "stripes", (90, 120, 160)])
def test_a_bare_cloth_has_no_rectangles(cloth):
    assert spread_in(shot(laid(cloth, places=()))).rectangles == []


def test_cards_whose_ground_is_as_common_as_the_cloth_are_found_whole():
    card = np.full((190, 190, 4), (120, 125, 128, 255), np.uint8)
    for x, y, colour in ((35, 35, (200, 60, 30)), (150, 40, (20, 200, 230)), (40, 150, (150, 30, 120))):
        cv2.circle(card, (x, y), 22, (*colour, 255), -1)
    places = [(440 + 260 * (n % 5), 280 + 260 * (n // 5)) for n in range(15)]
    scene = Clothed("checks").empty()
    for at in places:
        put(scene, card, at, 0)
    assert_found(spread_in(shot(scene), 15), places, slack=8)


def test_a_card_that_is_half_lost_in_the_cloth_is_not_laid_over_its_neighbour():
    spread = spread_in(shot(laid("checks", places=PLACES[:1] + PLACES[5:])), 11)
    (first,) = (thing for thing in spread.rectangles if thing.holds(PLACES[0]))
    beside = rectangle_over(spread, Instance(*[first.corners + np.array([55, 0])] * 2))[1]
    assert overlap(beside.corners, first.corners) < 0.1
