from random import Random

import cv2
import numpy as np
import pytest

from companion.games.cat.practice.layout import Layout, Lying
from companion.games.cat.reader import HouseReader
from companion.games.cat.sight import SIGHT
from companion.games.flash.practice.art import Art
from companion.practice.hands import Hand
from companion.practice.stage import put
from companion.storage.box import Box
from companion.storage.lessons import Lesson
from companion.teaching.model_store import model_of
from companion.vision.spec.sight import Silent
from tests.games.flash.tables import drawn, laid
from tests.games.mishaps import BLIND, CLOTHS, REFRAMINGS, Clothed, glare, shadow, shot, sleeve, smeared
from tests.helpers import SEED


@pytest.fixture(scope="module")
def house(taught_folder):
    return model_of(Box(taught_folder("cat")), "cat")


@pytest.fixture
def reader(house):
    return HouseReader(house)


def burning(seed, space=5, fires=((1, "large"), (2, "small"), (5, "large"), (6, "small"), (9, "small"))):
    table = Layout(SEED, Random(seed))
    for spot, size in fires:
        table.light(spot, size)
    table.walk(space)
    return table


def truth(table):
    return "seen", {spot: size for spot, (size, _lying) in table.fires.items()}, table.space


def told(reading):
    return reading.verdict, reading.fires, reading.firefighter


def assert_true_as_far_as_it_goes(reading, table):
    """The referee uses the clear spots of an unsure reading too."""
    if reading.found:
        assert reading.fires == {spot: size for spot, size in truth(table)[1].items() if spot not in reading.unclear}
        assert reading.firefighter in (None, table.space)


def spot_of(table, spot):
    return table.on_table(table.art.spots[spot - 1])


@pytest.mark.parametrize("space", range(13))
def test_each_space_with_fires_in_any_turn(reader, space):
    chance = Random(space)
    fires = zip(chance.sample(range(1, 10), space % 9), chance.sample(["large"] * 4 + ["small"] * 5, 9), strict=False)
    table = burning(space, space, fires)
    table.cat = "carried" if space % 2 else "roof"
    assert told(reader.read(shot(table.draw()))) == truth(table)


def test_the_cat_is_not_taken_for_the_firefighter(reader):
    table = burning(0)
    table.space, table.cat = None, "carried"
    assert told(reader.read(shot(table.draw()))) == ("unsure", truth(table)[1], None)


@pytest.mark.parametrize("angle", [70, 180, 235])
def test_a_house_turned_any_way(reader, angle):
    table = burning(1)
    table.angle, table.piles = angle, False
    assert told(reader.read(shot(table.draw()))) == truth(table)


@pytest.mark.parametrize("cloth", CLOTHS)
def test_a_patterned_cloth_that_the_lesson_never_showed(reader, cloth):
    table = burning(2)
    table.stage = Clothed(cloth)
    assert told(reader.read(shot(table.draw()))) == truth(table)


@pytest.mark.parametrize("reframe", REFRAMINGS.values(), ids=REFRAMINGS)
def test_a_photo_framed_unlike_the_lesson(reader, reframe):
    table = burning(3)
    assert told(reader.read(reframe(shot(table.draw())))) == truth(table)


@pytest.mark.parametrize("through", ["the firefighter", "a bare spot"])
def test_a_shadows_edge_hides_nothing(reader, through):
    table = burning(4)
    places = {"the firefighter": table.art.spaces[5], "a bare spot": table.art.spots[2]}
    assert told(reader.read(shot(table.draw(), shadow(table.on_table(places[through])[0])))) == truth(table)


@pytest.mark.parametrize("spot", [1, 2])
def test_a_hard_shadows_edge_across_a_fire_is_right_or_unsure(reader, spot):
    table = burning(4)
    reading = reader.read(shot(table.draw(), shadow(spot_of(table, spot)[0])))
    assert len(reading.unclear) <= 1
    assert_true_as_far_as_it_goes(reading, table)


def test_glare_on_a_warm_dim_house(reader):
    table = burning(5)
    assert told(reader.read(shot(table.draw(), (0.45, 0.6, 0.7), glare(spot_of(table, 5)), 3))) == truth(table)


@pytest.mark.parametrize("pixels", [5, 13, 21, 35])
def test_motion_blur_is_right_or_unsure(reader, pixels):
    table = burning(pixels)
    reading = reader.read(shot(smeared(table.draw(), pixels)))
    assert_true_as_far_as_it_goes(reading, table)
    assert reading.verdict == "seen" or pixels > 5


@pytest.mark.parametrize("size", ["small", "large"])
@pytest.mark.parametrize("offset", [(24, 0), (-22, 22), (0, -34)])
def test_a_fire_half_off_its_spot_is_right_or_unsure(reader, size, offset):
    table = burning(6)
    table.fires[3] = size, Lying(offset, 40)
    assert_true_as_far_as_it_goes(reader.read(shot(table.draw())), table)


def test_a_firefighter_between_two_spaces_is_on_neither(reader):
    table = burning(7, 4)
    (x, y), (next_x, next_y) = table.art.spaces[4:6]
    table.stance = Lying(((next_x - x) / 2, (next_y - y) / 2))
    assert reader.read(shot(table.draw())).firefighter is None


def test_pieces_from_another_game_are_no_fires(reader):
    table, flash = burning(8), Art(SEED)
    scene = table.scene()
    for spot, stranger in {3: flash.hydrant, 4: flash.tile((1, 3), 0), 7: flash.medal, 8: flash.nozzle}.items():
        put(scene, stranger, spot_of(table, spot))
    reading = reader.read(shot(table.stage.lit(scene)))
    assert reading.verdict == "unsure"
    assert_true_as_far_as_it_goes(reading, table)


@pytest.mark.parametrize("centre", [(40, 540), (880, 130), (880, 960)])
def test_a_house_half_out_of_view_is_unsure(reader, centre):
    table = burning(9)
    table.centre, table.piles = centre, False
    reading = reader.read(shot(table.draw()))
    assert reading.verdict == "unsure"
    assert_true_as_far_as_it_goes(reading, table)


@pytest.mark.parametrize("colour", [(150, 180, 230), (30, 60, 225), (30, 150, 250), (110, 50, 30), (235, 235, 235)])
def test_a_sleeve_over_a_fire_leaves_it_in_doubt(reader, colour):
    table = burning(10)
    reading = reader.read(shot(table.stage.lit(sleeve(table.scene(), spot_of(table, 2), colour, 110))))
    assert 2 in reading.unclear
    assert_true_as_far_as_it_goes(reading, table)


@pytest.mark.parametrize("seed", range(3))
def test_a_hand_over_the_firefighter_leaves_him_in_doubt(reader, seed):
    table = burning(seed, 2 + 3 * seed)
    Hand(Random(seed)).draw(scene := table.scene(), table.on_table(table.art.spaces[table.space]))
    reading = reader.read(shot(table.stage.lit(scene)))
    assert reading.firefighter is None
    assert_true_as_far_as_it_goes(reading, table)


@pytest.mark.parametrize("blind", BLIND.values(), ids=BLIND)
def test_a_blind_camera_says_why(reader, blind):
    reading = reader.read(blind(burning(11).draw()))
    assert not reading.found
    assert reading.reason


def test_a_grey_photo_is_called_grey(reader):
    grey = cv2.cvtColor(cv2.cvtColor(burning(12).draw(), cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    assert "grey" in reader.read(grey).reason


def test_the_wrong_game_shows_no_house(reader):
    assert not reader.read(shot(drawn(laid(0), Clothed("flowers")))).found


@pytest.mark.parametrize("odd", [np.s_[:, ::-1], np.s_[::-1], np.s_[..., ::-1]], ids=["mirrored", "flipped", "swapped"])
def test_an_odd_camera_is_right_or_unsure(reader, odd):
    table = burning(14, 4)
    assert_true_as_far_as_it_goes(reader.read(np.ascontiguousarray(shot(table.draw())[odd])), table)


def test_a_spot_that_shows_none_of_its_print_is_not_called_empty(reader):
    table = burning(15)
    scene, at = table.scene(), np.rint(spot_of(table, 3)).astype(int)
    cv2.circle(scene, at, 17, scene[at[1] + 14, at[0]].tolist(), -1)  # in the spot's own red
    assert reader.read(shot(table.stage.lit(scene))).unclear == {3}


def test_following_sees_each_change(reader):
    table = burning(13)
    changes = [
        lambda: None,
        lambda: table.light(3, "small"),
        lambda: table.light(3, "large"),
        lambda: table.fires.pop(1),
        lambda: table.walk(8),
        lambda: setattr(table, "centre", (892, 531)),
        lambda: setattr(table, "angle", 180),
    ]
    third = None
    for change in changes:
        change()
        before, frame = third, shot(table.draw())
        first, second, third = (reader.follow(frame) for _ in range(3))
        assert told(first) == truth(table)
        assert second is not first or first == before  # a fault needs two witnesses
        assert third is second


def test_the_cat_on_a_roof_of_his_coats_colour_is_no_second_firefighter(tmp_path):
    table = Layout(6, Random(0))  # this box has both in teal
    Layout(6, Random("cat lesson 6")).write_lesson(tmp_path)
    reader = HouseReader(SIGHT.learn(Lesson(tmp_path), Silent()))
    table.fires, table.space, table.stance = {1: ("large", Lying((0, 8)))}, 2, Lying((0, -6))  # it touches his helmet
    assert told(reader.read(shot(table.draw()))) == truth(table)
