"""A board of no game: six slots, eight stands, square tokens in two sizes, and a pawn."""

import cv2
import numpy as np
import pytest

from companion.storage.lessons import Lesson
from companion.vision.core.geometry import linearised, pose_at, transform
from companion.vision.slots.learn import SetOut, learn_slots
from companion.vision.slots.lighting import Lighting
from companion.vision.slots.reader import SlotReader
from companion.vision.slots.slant import FOCAL_SIDES, rectifying
from companion.vision.slots.tokens import BARE, TokenReader

SIZE, BOARD = (1000, 800), 560
SLOTS = np.array([(x, y) for y in (90, 370) for x in (110, 270, 450)])
STANDS = np.array([(x, y) for y in (200, 480) for x in (70, 210, 350, 490)])
SIDES = {"big": 46, "little": 33}
TAUGHT = ["big"] * 3 + ["little"] * 3
LATER = ["little", BARE, "little", "big", BARE, "big"]
SEAM = 280


def camera(across, down, degrees=0):
    """The homography from the board to the photo of a camera that is tilted by so many degrees."""
    focal = FOCAL_SIDES * SIZE[0]
    turn = cv2.Rodrigues(np.radians([down, across, degrees]))[0]
    lens = np.array([[focal, 0, SIZE[0] / 2], [0, focal, SIZE[1] / 2], [0, 0, 1]])
    return lens @ np.column_stack([turn[:, :2], (0, 0, focal) - turn[:, :2] @ (BOARD / 2, BOARD / 2)])


def board(tokens=(), stand=None, pawn=(150, 70, 20)):
    random, picture = np.random.default_rng(0), np.full((BOARD, BOARD, 3), (170, 200, 190), np.uint8)
    for _ in range(260):
        cv2.circle(picture, random.integers(0, BOARD, 2), random.integers(4, 16), random.uniform(60, 240, 3), -1)
    for places, colour in ((SLOTS, (50, 50, 200)), (STANDS, (235, 235, 235))):
        for number, at in enumerate(places):
            cv2.circle(picture, at, 24, colour, -1, cv2.LINE_AA)
            cv2.putText(picture, str(number), at + np.array([-8, 8]), 0, 0.8, (20, 20, 20), 2, cv2.LINE_AA)
    for at, label in zip(SLOTS, tokens, strict=False):
        pose = pose_at(at + random.uniform(-5, 5, 2), SIDES.get(label, 0) / 2, random.uniform(0, 360))
        shapes = [(-1, -1), (1, -1), (1, 1), (-1, 1)], [(-0.6, 0.6), (0, -0.8), (0.7, 0.4)]
        for shape, colour in zip(shapes, ((110, 60, 40), (60, 220, 250)), strict=True) if label else ():
            cv2.fillPoly(picture, [np.rint(16 * transform(pose, shape)).astype(np.int32)], colour, cv2.LINE_AA, 4)
    if stand is not None:
        cv2.circle(picture, STANDS[stand], 19, pawn, -1, cv2.LINE_AA)
        cv2.circle(picture, STANDS[stand] - (0, 16), 12, (40, 170, 40), -1, cv2.LINE_AA)
    return picture


def photo(picture, view, cloth=(90, 120, 160)):
    seen = cv2.GaussianBlur(cv2.warpPerspective(picture, view, SIZE, borderValue=cloth), (0, 0), 0.7)
    return (seen + np.random.default_rng(1).normal(0, 2, seen.shape)).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Taught by hand, from two steep slants."""
    folder, view = tmp_path_factory.mktemp("slots"), camera(5, 28)
    cv2.imwrite(str(folder / "empty.jpg"), photo(board(), view))
    cv2.imwrite(str(folder / "full.jpg"), photo(board(TAUGHT, 0), camera(-22, -8, 20)) // 4 * 3)
    taps = transform(view, SLOTS), transform(view, STANDS)
    return learn_slots(Lesson(folder), SetOut("empty", "full", *taps, TAUGHT, "pawn"))[0]


def test_tokens_keep_their_size_where_the_lesson_had_the_other_kind(model):
    assert SlotReader(model).read(photo(board(LATER, 5), camera(10, -20, 100))).answers == (*LATER, 5)


def test_a_board_whose_two_parts_lie_apart(model):
    picture = board(LATER, 2)
    picture[:SEAM] = np.roll(picture[:SEAM], (-4, 7), (0, 1))
    assert SlotReader(model).read(photo(picture, camera(0, 0))).answers == (*LATER, 2)


def test_a_figure_that_shows_another_side_on_a_cloth_of_its_colour(model):
    seen = photo(board(LATER, 7, pawn=(140, 40, 140)), camera(0, 0), cloth=(150, 70, 20))
    assert SlotReader(model).read(seen).answers == (*LATER, 7)


def test_a_slot_is_read_twice_before_it_is_remembered(model, monkeypatch):
    judged, read = [], TokenReader.read
    monkeypatch.setattr(TokenReader, "read", lambda *arguments: judged.append(1) or read(*arguments))
    reader, counts = SlotReader(model), []
    for tokens in [LATER] * 3 + [["big", *LATER[1:]]] * 3:
        assert reader.follow(photo(board(tokens, 5), camera(0, 0))).answers == (*tokens, 5)
        counts.append(len(judged))
        judged.clear()
    assert counts == [6, 6, 0, 1, 1, 0]


def test_the_light_is_fitted_again_only_when_the_frame_differs(model, monkeypatch):
    fitted, scene_at = [], Lighting.scene_at
    monkeypatch.setattr(Lighting, "scene_at", lambda *arguments: fitted.append(1) or scene_at(*arguments))
    reader, counts = SlotReader(model), []
    for stand, light in ((5, 1), (5, 1), (2, 1), (2, 0.7)):
        frame = (photo(board(LATER, stand), camera(0, 0)) * light).astype(np.uint8)
        assert reader.follow(frame).answers == (*LATER, stand)
        counts.append(bool(fitted))
        fitted.clear()
    assert counts == [True, False, True, True]


def test_like_things_show_the_slant():
    view = camera(12, 25)
    poses = [view @ pose_at(at, 40, 50 * number) for number, at in enumerate(STANDS)]
    flat = rectifying([poses], SIZE)
    sides = np.array([np.linalg.svd(linearised(flat @ pose)[:2, :2])[1] for pose in poses])
    assert sides.max() / sides.min() < 1.02


def test_another_cameras_colours_are_no_change():
    empty = board()[:280, :400]
    lighting = Lighting(empty, np.ones(empty.shape[:2], bool), np.zeros(empty.shape[:2], bool))
    seen = board(["big"])[:280, :400].astype(np.float32)
    seen = 255 * (cv2.transform(seen, 1.3 * np.eye(3) - 0.1).clip(0, 255) / 255) ** 1.2 * (0.6, 0.7, 0.8)
    changed = np.argwhere(lighting.scene(seen.astype(np.uint8), np.ones(empty.shape[:2], bool)).changed)
    on_token = np.linalg.norm(changed[:, ::-1] - SLOTS[0], axis=1) < SIDES["big"]
    assert on_token.sum() > 0.8 * SIDES["big"] ** 2
    assert (~on_token).sum() < 0.005 * empty[..., 0].size
