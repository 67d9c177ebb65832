import cv2
import numpy as np
import pytest

from companion.games.flash.practice.art import Art
from companion.practice.stage import WIDTH, placed, put
from companion.vision.core.geometry import Pyramid, between, corners_of, shifting
from companion.vision.core.templates import Detection
from companion.vision.register.board import Board
from companion.vision.register.search import BoardFinder, learn_boards
from tests.games.mishaps import CLOTHS, Clothed, shot

THING = np.pad(Art(1).board(0), ((14, 14), (14, 14), (0, 0)))
SIZE = THING.shape[1::-1]


@pytest.fixture(scope="module")
def finder():
    flat = Board(THING[..., :3].copy(), THING[..., 3] > 250, np.ones(THING.shape[:2], bool))
    return BoardFinder(learn_boards([flat], WIDTH))


def table(*places, cloth="checks"):
    scene = Clothed(cloth).empty()
    for centre, angle in places:
        put(scene, THING, centre, angle)
    return Pyramid(shot(scene))


def pixels_off(pose, centre, angle):
    corners = [placed(corner, centre, angle) for corner in corners_of(SIZE) - (np.array(SIZE) - 1) / 2]
    return np.abs(pose.corners - corners).max()


@pytest.mark.parametrize("cloth", CLOTHS)
def test_each_thing_is_found_exactly_in_any_turn(finder, cloth):
    places = [((420, 300), 0), ((1000, 700), 128), ((1600, 450), 263)]
    poses = sorted(finder.find(table(*places, cloth=cloth), 4), key=lambda pose: pose.corners[:, 0].mean())
    assert all(pixels_off(pose, *place) < 4 for pose, place in zip(poses, places, strict=True))


@pytest.mark.parametrize("cloth", CLOTHS)
def test_a_bare_cloth_holds_nothing(finder, cloth):
    assert finder.find(table(cloth=cloth), 4) == []


def test_a_nudged_thing_is_found_again_and_a_removed_one_is_not(finder):
    (last,) = finder.find(table(((900, 500), 20)), 1)
    assert pixels_off(finder.refind(table(((914, 491), 22)), last), (914, 491), 22) < 4
    assert finder.refind(table(), last) is None


@pytest.mark.parametrize("stretch", [(1.12, 1), (0.89, 1), (1, 1.16)])
def test_a_pose_that_is_stuck_out_of_shape_is_freed(finder, stretch):
    photo = table(((900, 500), 0))
    (true,) = finder.find(photo, 1)
    stuck = Detection(true.template, true.from_picture @ np.diag([*stretch, 1]) @ true.template.pose, 0.4)
    assert pixels_off(finder.unstuck(photo, stuck), (900, 500), 0) < 4


@pytest.mark.parametrize("end", [0, 1])
def test_one_end_alone_that_is_drawn_out_is_freed(finder, end):
    photo, (width, height) = table(((900, 500), 0)), SIZE
    (true,) = finder.find(photo, 1)
    drawn_out = corners_of(SIZE) + np.array(
        [(-0.14 * width, -0.15 * height), (0, 0), (0, 0), (-0.14 * width, 0.15 * height)]
    )
    drawn_out = (width - 1, height - 1) - np.roll(drawn_out, 2, axis=0) if end else drawn_out
    stuck = Detection(true.template, true.from_picture @ between(corners_of(SIZE), drawn_out) @ true.template.pose, 0.4)
    assert pixels_off(finder.unstuck(photo, stuck), (900, 500), 0) < 4


def test_a_sharp_view_keeps_detail_that_a_quick_one_loses():
    photo = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8), (0, 0), 1)
    pyramid, to_photo = Pyramid(photo), shifting(10, 10) @ np.diag([1.65, 1.65, 1])
    assert pyramid.supersample(to_photo, (100, 100)).std() > 1.05 * pyramid.sample(to_photo, (100, 100)).std()
