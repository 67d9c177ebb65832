"""A board of no game: six slots, eight stands, square tokens in two sizes, and a pawn."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from companion.storage.lessons import Lesson
from companion.vision.board.kinds import Traits
from companion.vision.board.learning import BoardLesson, Survey
from companion.vision.board.naming import PlaceNamer
from companion.vision.board.plan import draw_plan
from companion.vision.board.reader import NOTHING as BARE
from companion.vision.board.reader import PlaceReader
from companion.vision.board.upright import Rectifier
from companion.vision.core.geometry import Pyramid, pose_at, transform
from companion.vision.core.plane import FOCAL_LENGTH

pytestmark = pytest.mark.xdist_group("board")

SIZE, BOARD = (1000, 800), 560
SLOTS = np.array([(x, y) for y in (90, 370) for x in (110, 270, 450)])
STANDS = np.array([(x, y) for y in (200, 480) for x in (70, 210, 350, 490)])
SIDES = {"big": 46, "little": 33}
TAUGHT = ["big"] * 3 + ["little"] * 3
LATER = ["little", BARE, "little", "big", BARE, "big"]
ON_STANDS = range(len(SLOTS), len(SLOTS) + len(STANDS))
SEAM = 280


def camera(across, down, degrees=0):
    """The homography from the board to the photo of a camera that is tilted by so many degrees."""
    focal = FOCAL_LENGTH * SIZE[0]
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
    token = Traits(range(len(SLOTS)), by_size=True)
    traits = {"big": token, "little": token, "pawn": Traits(ON_STANDS, is_figure=True)}
    on = {**dict(enumerate(TAUGHT)), ON_STANDS[0]: "pawn"}
    return Survey(
        Lesson(folder), BoardLesson("empty", transform(view, [*SLOTS, *STANDS]), {"full": on}, traits)
    ).learn()


def answers(reader, seen):
    stand = reader.place_of(seen, "pawn", ON_STANDS)
    return *seen.on[: len(SLOTS)], stand and ON_STANDS.index(stand)


def read(model, picture):
    return answers(reader := PlaceReader(model), reader.read(picture))


def test_tokens_keep_their_size_where_the_lesson_had_the_other_kind(model):
    assert read(model, photo(board(LATER, 5), camera(10, -20, 100))) == (*LATER, 5)


def test_a_board_whose_two_parts_lie_apart(model):
    picture = board(LATER, 2)
    picture[:SEAM] = np.roll(picture[:SEAM], (-4, 7), (0, 1))
    assert read(model, photo(picture, camera(0, 0))) == (*LATER, 2)


def test_a_figure_that_shows_another_side_on_a_cloth_of_its_colour(model):
    assert read(model, photo(board(LATER, 7, pawn=(140, 40, 140)), camera(0, 0), cloth=(150, 70, 20))) == (*LATER, 7)


def test_a_place_is_read_twice_before_it_is_remembered_and_again_when_it_changes(model, monkeypatch):
    named, chances = [], PlaceNamer.chances
    monkeypatch.setattr(PlaceNamer, "chances", lambda *given: named.append(given[2]) or chances(*given))
    reader, every = PlaceReader(model), list(range(len(SLOTS) + len(STANDS)))
    for tokens in [LATER] * 3 + [["big", *LATER[1:]]] * 3:
        assert answers(reader, reader.follow(photo(board(tokens, 5), camera(0, 0)))) == (*tokens, 5)
    assert named == [every, every, [0], [0]]


def test_a_piece_between_two_close_places_is_believed_on_one_only(model, monkeypatch):
    taps = model.plan.taps.copy()
    taps[1] = taps[0] + 3
    reader = PlaceReader(replace(model, plan=replace(model.plan, taps=taps), sizes={}))
    chances = np.eye(5)[[0] * len(taps)]
    chances[:2] = [[0.02, 0.98, 0, 0, 0], [0.1, 0.9, 0, 0, 0]]
    monkeypatch.setattr(PlaceNamer, "chances", lambda *_: chances)
    assert reader.read(photo(board(), camera(0, 0))).on[:3] == ("big", None, BARE)


def test_places_that_are_printed_alike_show_the_slant():
    view = camera(12, 25)
    places = draw_plan(Pyramid(photo(board(), view)), transform(view, [*SLOTS, *STANDS])).places[len(SLOTS) :]
    apart, truly = (
        np.linalg.norm(at[:, None] - at, axis=2)[np.triu_indices(len(STANDS), 1)] for at in (places, STANDS)
    )
    assert (apart / truly).max() / (apart / truly).min() < 1.08


def test_another_cameras_colours_are_undone():
    plan = draw_plan(Pyramid(board()), np.vstack([SLOTS, STANDS]).astype(float))
    seen = board(["big"]).astype(np.float32)
    seen = 255 * (cv2.transform(seen, 1.3 * np.eye(3) - 0.1).clip(0, 255) / 255) ** 1.2 * (0.6, 0.7, 0.8)
    view = Rectifier(plan).upright(Pyramid(seen.astype(np.uint8)), plan.pose)
    changed = np.argwhere((np.linalg.norm(view.picture - view.empty, axis=2) > 34) & view.shown)
    side = SIDES["big"] * np.linalg.norm(plan.places[0] - plan.places[1]) / np.linalg.norm(SLOTS[0] - SLOTS[1])
    on_token = np.linalg.norm(changed[:, ::-1] - plan.places[0], axis=1) < side
    assert on_token.sum() > 0.8 * side**2
    assert (~on_token).sum() < 0.005 * view.shown.size
