import json
import math
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibration.errors import BadInput
from companion.practice.stage import placed, put
from companion.storage.lessons import Lesson
from companion.vision.joints.ends import find_ends
from companion.vision.joints.meeting import edges_of, joints_among
from companion.vision.pieces.sight import PiecesReader, learn
from companion.vision.spec.sight import Silent
from tests.vision import rivers
from tests.vision.drawn import cloth, photograph

LESSON = Path(__file__).parents[2] / "docs" / "rivers"


@pytest.fixture(scope="module")
def reader():
    return PiecesReader(learn(Lesson(LESSON), Silent()))


def told(reading):
    return json.loads(json.dumps(reading.as_json(lambda point: [round(along) for along in point])))


def test_a_table_that_fits(reader):
    reading = reader.read(photograph(rivers.table(), light=(0.7, 0.8, 0.95)))
    assert (told(reading)["verdict"], told(reading)["bad_joints"], len(reading.joints)) == ("fits", [], 12)
    assert reading.words().endswith("Every joint fits.")


def test_a_turned_tile_has_its_bad_joints_named_and_ringed(reader):
    reading = reader.read(photograph(rivers.table(turned=(1, 1))))
    wanted = [rivers.place(1, 0.5), rivers.place(1, 1.5)]
    assert told(reading)["verdict"] == "wrong"
    assert np.array(sorted(told(reading)["bad_joints"])) == pytest.approx(np.array(wanted), abs=5)
    assert reading.words().count("A joint is wrong") == sum(mark.tone == "fault" for mark in reading.marks()) == 2


@pytest.mark.parametrize(("turned", "verdict"), [(None, "fits"), ((0, 1), "wrong")])
def test_the_edges_of_another_printing_count(reader, turned, verdict):
    assert told(reader.read(photograph(rivers.table(turned, reprinted=(0, 1)))))["verdict"] == verdict


def test_a_table_of_other_printings_alone_is_not_passed_unseen(reader):
    assert told(reader.read(photograph(rivers.table((1, 1), reprinted="all"))))["verdict"] in ("wrong", "unsure")


def test_a_tile_like_no_other_is_no_gap_in_the_table(reader):
    put(scene := rivers.table(), rivers.tile(["meadow"] * 4), rivers.place(0, 1), 6)
    reading = told(reader.read(photograph(scene)))
    assert reading["verdict"] in ("wrong", "unsure")
    assert len(reading["bad_joints"] + reading["unclear_joints"]) >= 2


def test_a_sheet_of_paper_under_the_tiles_is_no_tile(reader):
    put(scene := rivers.table(), np.full_like(rivers.tile(["meadow"] * 4), 255), rivers.place(0, 1), 6, thick=0)
    reading = reader.read(photograph(scene))
    assert (told(reading)["verdict"], len(reading.pieces)) == ("fits", 8)


def test_a_bare_table_gets_no_verdict(reader):
    assert told(reader.read(photograph(cloth("checks", (560, 420)))))["verdict"] == "unsure"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("bend =", "bent =", "did you mean 'bend'"),
        ("bend =", "# bend =", "edges.bend is missing"),
        ('glade = ["wood", ', "glade = [", "edges.glade"),
        ("[edges]", "[edge]", "did you mean 'edges'"),
    ],
)
def test_a_slip_in_the_edges_is_named(tmp_path, old, new, said):
    answers = shutil.copytree(LESSON, tmp_path / "lesson") / "lesson.toml"
    answers.write_text(answers.read_text().replace(old, new))
    with pytest.raises(BadInput, match=said):
        learn(Lesson(answers.parent), Silent())


@given(st.floats(0, 360), st.integers(0, 3), st.floats(0, 0.3) | st.floats(0.4, 2))
def test_two_squares_meet_in_any_turn_unless_they_lie_apart(degrees, quarters, gap):
    def square(along, turn):
        middle = placed((along, 0), (0, 0), degrees)
        return [placed(corner, middle, degrees + turn) for corner in ((-1, -1), (1, -1), (1, 1), (-1, 1))]

    joints = list(joints_among([edges_of(square(0, 0), "abcd"), edges_of(square(2 + 2 * gap, 90 * quarters), "cdab")]))
    assert [joint.verdict for joint in joints] == (["wrong" if quarters else "fits"] if gap < 0.35 else [])
    assert all(math.dist(joint.middle, (0, 0)) == pytest.approx(1 + gap) for joint in joints)


def test_a_printed_road_that_is_brighter_than_the_hose_is_not_its_end():
    random, tiles, wanted = np.random.default_rng(0), [], []
    for number in range(60):
        left, right = number % 5, number // 5 % 5
        tile = cv2.resize(random.integers(40, 170, (5, 3, 3), np.uint8), (48, 80))
        if number % 6 == 0:
            cv2.line(tile, (0, 14 + 13 * ((left + 2) % 5)), (20, 40), (255, 255, 255), 7, cv2.LINE_AA)
        way = np.array([(0, 14 + 13 * left), (9, 14 + 13 * left), (39, 14 + 13 * right), (48, 14 + 13 * right)])
        tiles.append(cv2.polylines(tile, [way], False, (170, 200, 210), 6, cv2.LINE_AA))
        wanted.append([left + 1, right + 1])
    ends = find_ends(tiles, 5, square=False)
    assert (ends.positions.tolist(), ends.clear.all()) == (wanted, True)
