from dataclasses import replace
from random import Random

import cv2
import numpy as np
import pytest

from companion.games import practice_of
from companion.games.ambulance.deck import BILLBOARDS, HOSPITAL, HOUSES, SIDES
from companion.games.ambulance.practice.art import CARD
from companion.games.ambulance.practice.layout import CALLED
from companion.games.ambulance.practice.roads import course
from companion.games.ambulance.reader.search import CardSearch
from companion.games.ambulance.reader.table import TableReader
from companion.practice.hands import Hand
from companion.practice.stage import put
from companion.storage.box import Box
from companion.teaching.model_store import model_of
from companion.vision.core.geometry import Pyramid, pose_at
from companion.vision.core.plane import TopView
from companion.vision.core.templates import Detection, Template
from companion.vision.spec.marks import draw_marks
from tests.games.ambulance.tables import (
    checks,
    fitting,
    flowers,
    learnt,
    photo_of,
    road_of,
    said,
    shaken,
    spread,
    stripes,
    table_with,
    truth_of,
)
from tests.helpers import SEED


@pytest.fixture(scope="module")
def model(taught_folder):
    return model_of(Box(taught_folder("ambulance")), "ambulance")


@pytest.fixture
def reader(model):
    return TableReader(model)


def right_or_unsure(reading, table):
    return said(reading)["verdict"] == "unsure" or said(reading) == truth_of(table)


def at(point):
    return round(point[0]), round(point[1])


@pytest.mark.parametrize(("cards", "ambulance"), [(0, 0), (1, 1), (3, 0), (5, 2), (5, 5)])
def test_it_reads_the_road_the_row_the_emergency_and_the_ambulance(reader, cards, ambulance):
    table = table_with(cards, ambulance)
    table.face_up = {next(card for card in table.row if card not in table.road)}
    assert said(reader.read(photo_of(table))) == truth_of(table)


def test_it_names_every_emergency(reader):
    table = table_with()
    for table.emergency in HOUSES:
        assert [(card.name, card.maybe) for card in reader.follow(photo_of(table)).emergencies] == [
            (table.emergency, ())
        ]


@pytest.mark.parametrize("flaw", ["wrong_colour", "no_road"])
def test_a_bad_joint_is_named_and_ringed(reader, flaw):
    table = table_with(2)
    card = next(card for card in table.row if card not in (*table.road, *fitting(table, table.road)))
    table.misjoined = card, next(side for side in SIDES if (side in table.art.ends[card]) == (flaw == "wrong_colour"))
    reading = reader.read(photo := photo_of(table))
    assert said(reading) == truth_of(table)
    assert reading.road[-1].flaw == flaw
    assert reading.words() == "Card 3 of the road does not join. Emergency: blue house 2!"
    (ring,) = [mark for mark in reading.marks() if mark.tone == "fault" and mark.radius]
    assert np.allclose(ring.points[0], np.mean([table.stop(2), table.stop(3)], axis=0), atol=8)
    assert (draw_marks(photo, reading.marks()) != photo).any()


@pytest.mark.parametrize("cloth", [checks, stripes, flowers])
@pytest.mark.parametrize("cards", [0, 3])
def test_a_patterned_cloth_hides_nothing(reader, cloth, cards):
    spread(table := table_with(cards), cloth())
    assert said(reader.read(photo_of(table))) == truth_of(table)


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda photo: cv2.resize(photo, None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA), id="small"),
        pytest.param(lambda photo: cv2.resize(photo, None, fx=1.2, fy=1.2), id="large"),
        pytest.param(lambda photo: cv2.rotate(photo, cv2.ROTATE_90_CLOCKWISE), id="portrait"),
        pytest.param(lambda photo: cv2.copyMakeBorder(photo, 200, 200, 400, 400, cv2.BORDER_REPLICATE), id="far"),
        pytest.param(lambda photo: cv2.transform(photo, np.diag([0.5, 0.8, 1.1])), id="warm lamp"),
        pytest.param(lambda photo: photo // 4, id="dusk"),
        pytest.param(lambda photo: shaken(photo, 4), id="a little shaken"),
    ],
)
def test_another_camera_or_light_reads_the_same(reader, change):
    table = table_with(4, 2)
    assert said(reader.read(change(photo_of(table)))) == truth_of(table)


@pytest.mark.parametrize("pixels", [9, 15, 22, 30])
def test_a_shaken_photo_names_no_card_wrongly(reader, pixels):
    table = table_with(5, 0)
    reading = reader.read(shaken(photo_of(table), pixels))
    assert right_or_unsure(reading, table)
    assert {card.name for card in reading.cards if not card.maybe} <= {HOSPITAL, *table.road}
    assert reading.ambulance_on in (None, HOSPITAL)


def test_a_dark_room_is_read_right_or_not_at_all(reader):
    table = table_with()
    noise = np.random.default_rng(SEED).normal(0, 4, (1080, 1920, 3))
    assert right_or_unsure(reader.read(np.clip(photo_of(table) * 0.05 + noise, 0, 255).astype(np.uint8)), table)


@pytest.mark.parametrize(
    ("photo", "trouble"),
    [
        pytest.param(lambda: np.full((1080, 1920, 3), (20, 20, 60), np.uint8), "no_cards", id="a finger on the lens"),
        pytest.param(lambda: np.full((3, 5, 3), (20, 20, 60), np.uint8), "no_cards", id="a few pixels"),
        pytest.param(lambda: np.repeat(photo_of(table_with())[..., 1:2], 3, axis=2), "grey", id="grey"),
        pytest.param(lambda: practice_of("flash", SEED, 4).draw(), "no_cards", id="Flash"),
        pytest.param(lambda: practice_of("cat", SEED, 2).draw(), "no_cards", id="Save the cat"),
        pytest.param(lambda: photo_of(table_with())[:, :1100].copy(), "card_count", id="half out of view"),
    ],
)
def test_what_cannot_be_judged_gets_its_reason(reader, photo, trouble):
    for reading in (reader.read(image := photo()), reader.follow(image)):
        assert reading.trouble == trouble
        assert said(reading)["reason"] == reading.words()


def test_a_sleeve_over_the_last_card_is_no_shorter_road(reader):
    table = table_with(3)
    cv2.circle(scene := table.scene(), at(table.stop(3)), round(0.7 * CARD), (150, 60, 40), -1)
    assert reader.read(photo_of(table, scene)).trouble == "card_count"


def test_no_card_is_seen_where_the_road_runs_out_of_the_picture(reader):
    table = table_with(5)
    photo, (left, _), (right, _) = photo_of(table), table.stop(0), table.stop(3)
    for edge in range(round(left), round(max(right, left + 3 * CARD)), 25):
        assert all(card.centre[0] < edge for card in reader.read(photo[:, :edge].copy()).cards)


def test_a_thumb_on_the_emergency_s_number_is_a_doubt(reader):
    table = table_with()
    cv2.circle(scene := table.scene(), at((CALLED[0], CALLED[1] + 18)), 19, (140, 170, 220), -1)
    assert reader.read(photo_of(table, scene)).trouble == "emergency"


@pytest.mark.parametrize(("sides", "degrees"), [(0.5, 0), (0.6, 0), (0.25, 38)])
def test_a_card_half_out_of_place_is_neither_joined_nor_loose(reader, sides, degrees):
    table = table_with(2)
    card, last, place = fitting(table, table.road)[0], np.array(table.stop(2)), np.array(table.stop(3))
    quarters = course(table.art.ends, (*table.road, card))[-1].quarters
    table.row[card] = tuple(place + sides * (place - last)), table.slant + 90 * quarters + degrees
    table.face_up = {card}
    assert reader.read(photo_of(table)).trouble == "gap"


def test_pieces_of_another_game_are_passed_over(reader):
    table, other = table_with(), practice_of("flash", SEED, 4).draw()
    scene = table.scene()
    scene[20:200, 400:1400] = other[100:280, 400:1400]
    put(scene, table.art.lights[True], table.stop(4), 20)
    assert said(reader.read(photo_of(table, scene))) == truth_of(table)


def test_a_lone_hospital_is_found_however_the_ambulance_stands_on_it(reader):
    table = table_with(0)
    for turn in range(0, 360, 45):
        table.parked = (turn % 20 - 10, turn % 14 - 7), turn
        assert said(reader.read(photo_of(table))) == truth_of(table)


def test_an_ambulance_printed_on_a_card_is_not_the_ambulance(tmp_path):
    table = table_with(2)
    put(printed := table.art.streets[HOSPITAL][..., :3].copy(), table.art.ambulance, (38, 58), 90, thick=0)
    table.art.streets[HOSPITAL][..., :3] = printed
    reader = TableReader(learnt(table, tmp_path))
    table.parked = (500, -300), 0
    cv2.circle(scene := table.scene(), at(np.add(table.stop(0), (35, 35))), 17, (30, 30, 30), -1)
    assert reader.read(photo_of(table, scene)).trouble == "ambulance"


@pytest.mark.long
def test_a_plain_cube_may_stand_in_for_the_ambulance(tmp_path):
    table = table_with(3)
    table.art.ambulance = np.full((44, 44, 4), (160, 40, 230, 255), np.uint8)
    reader = TableReader(learnt(table, tmp_path))
    for stop in range(4):
        table.drive(stop)
        assert said(reader.read(photo_of(table))) == truth_of(table)
    table.parked = (500, -300), 0
    assert reader.read(photo_of(table)).trouble == "ambulance"


def test_the_lights_are_found_within_a_few_looks_and_followed(reader):
    table = table_with(1)
    for _ in range(3):
        reader.follow(photo_of(table))
    for table.lights in ([1, 2, 0], [0, 2, 0]):
        names = [card.name for card in reader.follow(photo_of(table)).lights]
        assert (len(names), names.count("working")) == (6, sum(table.lights))


def test_an_oblong_card_is_looked_for_crosswise_too(model):
    pictures = {name: cv2.resize(card.picture, (150, 116)) for name, card in model.streets.templates.items()}
    oblong = replace(model.streets, templates={name: Template(name, picture) for name, picture in pictures.items()})
    search = CardSearch(replace(model, streets=oblong))
    photo = np.full((600, 600, 3), (90, 60, 120), np.uint8)
    photo[242:358, 100:250], photo[225:375, 250:366] = pictures[HOSPITAL], np.rot90(pictures["red-1"])
    scene = search.afresh(TopView(Pyramid(photo)), 1)
    scene.streets = [Detection(oblong.templates[HOSPITAL], pose_at((175, 300), 116))]
    search.follow_roads(scene)
    assert [card.label for card in scene.face_up] == [HOSPITAL, "red-1"]


@pytest.mark.parametrize(
    "pattern",
    [
        pytest.param(lambda x, y: x < 0, id="plain"),
        pytest.param(lambda x, y: np.hypot(x % 29 - 14, y % 29 - 14) < 7, id="dotted"),
        pytest.param(lambda x, y: np.hypot(x - 58, y - 58) < 12, id="one dot", marks=pytest.mark.long),
    ],
)
def test_backs_with_no_picture_are_counted(tmp_path, pattern):
    table = table_with(2, 2)
    back = table.art.street_back
    paint = np.where(pattern(*np.mgrid[:CARD, :CARD])[..., None], (230, 230, 240), (170, 90, 30))
    back[..., :3] = paint * (back[..., 3:] / 255)
    reader = TableReader(learnt(table, tmp_path))
    assert said(reader.follow(photo_of(table))) == truth_of(table)
    table.face_up = {fitting(table, table.road)[0]}
    assert said(reader.follow(photo_of(table))) == truth_of(table)


def test_in_play_only_what_changed_is_searched(reader, monkeypatch):
    table = table_with(1)
    reader.follow(photo_of(table))
    monkeypatch.setattr(CardSearch, "afresh", lambda *_: pytest.fail("the whole table was searched"))
    for card in road_of(table, 3)[1:]:
        table.face_up = {card}
        assert said(reader.follow(photo_of(table))) == truth_of(table)
        table.road, table.face_up = (*table.road, card), set()
        table.drive(len(table.road))
        assert said(reader.follow(photo_of(table))) == truth_of(table)


def test_play_goes_on_after_an_arm_and_a_bumped_camera(reader):
    table = table_with(3, 3)
    reader.follow(photo_of(table))
    Hand(Random(SEED)).draw(scene := table.scene(), table.stop(2))
    assert reader.follow(photo_of(table, scene)).trouble
    table.drive(1)
    assert said(reader.follow(photo_of(table))) == truth_of(table)
    assert said(reader.follow(np.roll(photo_of(table), (-25, 20), (0, 1)))) == truth_of(table)


def test_a_card_that_the_ambulance_hides_is_still_there_when_the_road_is_slid(tmp_path):
    table = table_with(3)
    table.art.ambulance = cv2.resize(table.art.ambulance, None, fx=1.65, fy=1.65)
    reader = TableReader(learnt(table, tmp_path))
    table.parked = (300, -300), 0
    assert len(reader.follow(photo_of(table)).road) == 3
    table.drive(2)
    assert reader.read(photo_of(table)).trouble == "card_count"
    assert said(reader.follow(photo_of(table))) == truth_of(table)
    slid = photo_of(table)
    slid[:900, 300:1500] = np.roll(slid[:900, 300:1500], (30, 170), (0, 1))
    assert said(reader.follow(slid)) == truth_of(table)
    # But an ambulance on the bare table brings back no card.
    table.art.streets[table.road[1]] *= 0
    assert reader.follow(photo_of(table)).card(table.road[1]) is None


def test_billboards_of_one_print_are_numbered_as_they_come(tmp_path):
    table, (first, second) = table_with(0), BILLBOARDS
    art, colour = table.art, table.art.ends[HOSPITAL]["right"]
    art.ends[first] = dict.fromkeys(art.ends[first], colour)
    art.ends[second] = {SIDES[SIDES.index(side) - 1]: colour for side in art.ends[first]}
    art.streets[second] = np.rot90(art.streets[first]).copy()
    reader = TableReader(learnt(table, tmp_path))
    table.face_up = {second}
    assert said(reader.follow(photo_of(table)))["loose"] == [first]
    table.road, table.face_up = (second, first), set()
    assert said(reader.follow(photo_of(table))) == truth_of(table) | {"road": [first, second]}
