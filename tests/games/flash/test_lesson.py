import shutil
from dataclasses import replace
from random import Random

import cv2
import numpy as np
import pytest

from calibration.errors import BadInput, Retake
from companion.games.flash.lesson import learning
from companion.games.flash.lesson.answers import Answers
from companion.games.flash.lesson.boards import cut_boards, find_outlines, learn_frames, tapped_run
from companion.games.flash.lesson.learning import learn, learn_tiles
from companion.games.flash.lesson.steps import steps
from companion.games.flash.lesson.tiles import find_starts, find_tiles
from companion.games.flash.practice.art import Art
from companion.games.flash.practice.layout import MIDDLE, Board, Piece, all_pieces, write_lesson
from companion.games.flash.reader import FlashReader
from companion.practice.stage import Stage, put
from companion.storage.lessons import Lesson
from companion.vision.board.frames import find_frames, trued
from companion.vision.core.geometry import Pyramid, between, pose_at, transform
from companion.vision.detect.instances import Instance, Segmentation, sides_of
from companion.vision.joints.end_reader import learn_ends
from companion.vision.joints.ends import Ends
from companion.vision.register.search import BoardFinder
from companion.vision.spec.sight import Silent
from tests.games.flash.tables import ART, STAGE, drawn, laid, sure, truths
from tests.games.mishaps import CLOTHS, Clothed, shot
from tests.helpers import SEED

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    write_lesson(ART, STAGE, Random(0), folder := tmp_path_factory.mktemp("flash"))
    return folder


@pytest.fixture
def folder(good, tmp_path):
    return shutil.copytree(good, tmp_path / "lesson")


def spread(sprites, apart=150, stage=STAGE):
    scene = stage.empty()
    for index, sprite in enumerate(sprites):
        put(scene, sprite, (400 + index % 8 * apart, 300 + index // 8 * apart), thick=0)
    return scene


def stacked(apart, across=MIDDLE[0]):
    return drawn([Board(n, (across, 200 + n * (ART.height + apart)), 0, ART.longest_hose) for n in range(4)])


def tiles(count):
    return [ART.tile(piece.printed, piece.copy) for piece in all_pieces()[::2][:count]]


def refusal(folder):
    with pytest.raises(Retake) as refused:
        learn(Lesson(folder), Silent())
    return str(refused.value)


BAD_PHOTOS = {
    "no boards": ("boards", STAGE.empty, "empty boards alone"),
    "boards that touch": ("boards", lambda: stacked(-2), "finger's width"),
    "boards cut off": ("boards", lambda: stacked(50, 150), "cut off"),
    "no example": ("hose", STAGE.empty, "can't find a board"),
    "no tiles": ("tiles-1", STAGE.empty, "spread out"),
    "two starts": ("starts", lambda: spread([*map(ART.start, (1, 2))]), "starting tiles"),
    "no nozzle": ("starts", lambda: spread(map(ART.start, range(1, 6))), "nozzle. Is it lost?"),
    "a start twice": ("starts", lambda: spread([*map(ART.start, (1, 2, 2, 4, 5)), ART.nozzle]), "five different"),
}


@pytest.mark.parametrize(("name", "scene", "why"), BAD_PHOTOS.values(), ids=BAD_PHOTOS)
def test_a_bad_photo_is_named_with_the_reason(folder, name, scene, why):
    STAGE.save(scene(), folder / f"{name}.jpg")
    said = refusal(folder)
    assert f"{name}.jpg" in said
    assert why in said


def test_a_wrong_count_of_tiles_is_noticed(folder):
    answers = folder / "lesson.toml"
    answers.write_text(answers.read_text().replace(f"longest_hose = {ART.longest_hose}", "longest_hose = 11"))
    assert "Check the taps and the count" in refusal(folder)


def test_an_example_hose_that_does_not_join_is_refused(folder):
    lesson = Lesson(folder)
    corners = np.array(lesson.answers(Answers).hose_corners)
    (x, y), (along, down) = corners.mean(axis=0), corners[1] + corners[2] - corners[0] - corners[3]
    board = Board(0, (0, 0), np.degrees(np.arctan2(down, along)), ART.longest_hose, 3, nozzle=True)
    board.centre = tuple(np.subtract((x, y), board.spot(ART.place((ART.longest_hose + 1) / 2))))
    board.tiles = [Piece((3, 3) if number != 2 else (1, 3), number % 4) for number in range(ART.longest_hose)]
    STAGE.save(drawn([board]), folder / "hose.jpg")
    said = refusal(folder)
    assert "hose.jpg" in said
    assert "Tile 3 doesn't join" in said


@pytest.mark.long
def test_a_stray_thing_beside_the_starting_tiles_is_not_learnt_as_the_nozzle(folder):
    stray = cv2.resize(ART.medal, (70, 70))
    STAGE.save(spread([*map(ART.start, range(1, 6)), stray, ART.nozzle]), folder / "starts.jpg")
    boards = laid(0)
    assert sure(FlashReader(learn(Lesson(folder), Silent())).read(shot(STAGE.lit(drawn(boards))))) == truths(boards)


@pytest.mark.parametrize("lost", [1, pytest.param(3, marks=pytest.mark.long)])
def test_a_lost_starting_tile_is_named_and_the_others_are_read(folder, lost):
    kept = [position for position in range(1, 6) if position != lost]
    STAGE.save(spread([*map(ART.start, kept), ART.nozzle]), folder / "starts.jpg")
    found = {step.name: step for step in steps()}["starts"].look(Lesson(folder), "starts", {})
    reader = FlashReader(learn(Lesson(folder), progress := Silent()))
    assert (found.odd, "Is it lost?" in found.words, progress.warnings) == (True, True, [found.words])
    boards = [replace(board, start=start) for board, start in zip(laid(0), kept, strict=True)]
    assert sure(reader.read(shot(STAGE.lit(drawn(boards))))) == truths(boards)


def test_a_tap_on_bare_table_is_not_the_lost_nozzle_and_a_stored_lesson_has_it_from_the_example(folder):
    STAGE.save(spread(map(ART.start, range(1, 6))), folder / "starts.jpg")
    with (folder / "lesson.toml").open("a") as answers:
        answers.write("\n[taps]\nstarts = [[1150, 300]]\n")
    with pytest.raises(Retake, match="Is it lost"):
        find_starts(Lesson(folder))
    reader, boards = FlashReader(learn(Lesson(folder, accepted=True), Silent())), laid(0)
    assert sure(reader.read(shot(STAGE.lit(drawn(boards))))) == truths(boards)


def test_a_stored_lesson_needs_no_finder_and_passes_no_check_again(folder, monkeypatch):
    learn(lesson := Lesson(folder), Silent())
    (folder / "found.json").write_bytes(lesson.findings.content())
    monkeypatch.delattr(Segmentation, "__init__")
    monkeypatch.setattr(learning, "LEAST_READ_SHARES", (2, 2))
    reader, boards = FlashReader(learn(Lesson(folder, accepted=True), Silent())), laid(0)
    assert sure(reader.read(shot(STAGE.lit(drawn(boards))))) == truths(boards)


def test_an_end_that_the_other_tiles_contradict_is_not_learnt():
    pieces = all_pieces()
    pictures = [cv2.resize(ART.tile(piece.printed, piece.copy)[..., :3], (60, 80)) for piece in pieces]
    printed = np.array([piece.printed for piece in pieces])
    proposed = printed.copy()
    proposed[7, 0] = proposed[7, 0] % 5 + 1
    ends = Ends(np.arange(-2, 3) / 6, np.zeros(60, bool), 80.0 * np.eye(5)[proposed - 1])
    reader, positions = learn_ends(pictures, ends, 30)
    assert np.argwhere(positions != printed).tolist() in ([], [[7, 0]])
    assert positions[7, 0] in (0, printed[7, 0])
    assert reader.log_odds(cv2.resize(pictures[7], (30, 40))[None])[0, 0].argmax() + 1 == printed[7, 0]


def test_a_missing_photo_is_named(folder):
    (folder / "starts.jpg").unlink()
    with pytest.raises(BadInput, match=r"starts\.jpg"):
        learn(Lesson(folder), Silent())


def test_a_hose_of_the_tables_colour_does_not_cut_its_tile_in_two(tmp_path):
    stage, sprites = Clothed((225, 225, 225)), []
    for position in range(1, 6):
        tile, level = np.full((84, 60, 4), (60, 150, 70, 255), np.uint8), position * 14
        sprites += [cv2.line(tile.copy(), (0, level), (60, end), (225, 225, 225, 255), 8) for end in (level, 28)]
    stage.save(spread(sprites, stage=stage), tmp_path / "tiles-1.jpg")
    sizes = [sorted(tile.size) for tile in find_tiles(Lesson(tmp_path), "tiles-1")[0]]
    assert np.array(sizes) == pytest.approx(np.tile((60, 84), (10, 1)), abs=3)


def test_a_tile_that_the_lens_squeezes_in_a_corner_is_kept(folder):
    scene, (tile, *_others) = spread(tiles(16)), tiles(1)
    for at in ((110, 90), (MIDDLE[0], 700)):
        put(scene, cv2.resize(tile, None, fx=0.76, fy=0.88), at, thick=0)
    STAGE.save(scene, folder / "tiles-1.jpg")
    whole, others = find_tiles(Lesson(folder), "tiles-1")
    assert (len(whole), [round(other.centre[1], -1) for other in others]) == (17, [700])


def test_the_ends_of_narrow_tiles_with_a_faint_winding_hose_are_learnt(folder):
    def narrow(ends, copy):
        tile = np.full((120, 56, 4), (130, 130, 130, 255), np.uint8)
        left, right = (20 * end for end in ends)
        way = np.array([(0, left), (5, left), (14, 110 - 25 * copy), (42, 10 + 25 * copy), (51, right), (56, right)])
        for width, level in ((9, 95), (4, 185)):
            cv2.polylines(tile, [way], False, (level, level, level, 255), width, cv2.LINE_AA)
        return tile

    pieces = all_pieces()
    for number in (1, 2):
        sprites = [narrow(piece.printed, piece.copy) for piece in pieces[number - 1 :: 2]]
        STAGE.save(spread(sprites), folder / f"tiles-{number}.jpg")
    positions = learn_tiles(Lesson(folder), Silent(), 56 / 120)[1]
    assert sorted(map(tuple, positions.tolist())) == sorted(piece.printed for piece in pieces)


def test_two_tiles_that_touch_are_both_cut_out(folder):
    scene, pair = spread(tiles(16)), [(500, 750), (500, 750 + ART.tile_height)]
    for tile, at in zip(tiles(18)[16:], pair, strict=True):
        put(scene, tile, at, thick=0)
    STAGE.save(scene, folder / "tiles-1.jpg")
    centres = sorted((tile.centre for tile in find_tiles(Lesson(folder), "tiles-1")[0]), key=lambda at: at[1])
    assert np.array(centres[16:]) == pytest.approx(np.array(pair), abs=4)


@pytest.mark.long
def test_the_row_is_laid_by_its_tiles_where_the_boards_outline_leans(good):
    model = learn(Lesson(good), Silent())
    row, photo = model.row, Pyramid(Lesson(good).photo("hose"))
    (found,) = BoardFinder(model.boards).find(photo, 1)
    leaning = replace(row, to_board=row.to_board @ np.array([[1, 0.1, -0.1 * (row.top + 20)], [0, 1, 0], [0, 0, 1]]))
    mended = trued(leaning, photo, found, [face.picture for face in model.faces])
    assert mended.to_board[:2, :2] == pytest.approx(row.to_board[:2, :2], abs=0.03)


def test_tiles_in_close_rows_are_not_joined(folder):
    STAGE.save(spread(tiles(24), ART.tile_height + 14), folder / "tiles-1.jpg")
    assert len(find_tiles(Lesson(folder), "tiles-1")[0]) == 24


def test_a_board_whose_rim_is_lost_in_the_table_is_learnt_in_its_true_shape(tmp_path):
    # Its own stage, for the sensor's noise moves a green board's outline on this green cloth by up to 2% of its length.
    write_lesson(ART, stage := Stage(SEED), Random(0), folder := tmp_path / "lesson")
    whole, scene = Lesson(folder), stacked(50)
    taps = tapped_run(whole, whole.answers(Answers).hose_corners)
    stage.save(scene, folder / "boards.jpg")
    wanted = learn_frames(whole, taps).boards[0].picture
    rim = slice(200 + ART.height // 2 - 12, 200 + ART.height // 2 + 10)
    scene[rim] = STAGE.empty()[rim]
    stage.save(scene, folder / "boards.jpg")
    learnt = learn_frames(whole, taps).boards[0].picture
    upper = np.s_[: len(wanted) * 3 // 4, : min(wanted.shape[1], learnt.shape[1])]
    assert cv2.absdiff(wanted[upper], learnt[upper]).mean() < 5


def test_a_board_whose_outline_is_far_off_is_laid_like_the_others(good, monkeypatch):
    lesson = Lesson(good)
    taps, spread = tapped_run(lesson, lesson.answers(Answers).hose_corners), cut_boards(lesson)
    wanted = find_outlines(lesson, taps).boards
    *others, last = sorted(spread.rectangles, key=lambda thing: thing.centre[1])
    askew = transform(pose_at(last.corners[1], 1, 7), last.corners - last.corners[1])
    spread = replace(spread, rectangles=[*others, replace(last, corners=askew)])
    monkeypatch.setattr("companion.games.flash.lesson.boards.cut_boards", lambda _lesson: spread)
    assert find_outlines(lesson, taps).boards["board-4"] == pytest.approx(wanted["board-4"], abs=6)


def test_boards_of_which_only_the_tracks_stand_out_are_learnt_with_their_rails_and_fire(good, monkeypatch):
    lesson = Lesson(good)
    taps, spread = tapped_run(lesson, lesson.answers(Answers).hose_corners), cut_boards(lesson)
    whole = find_outlines(lesson, taps)
    run = whole.on_the_board(taps)
    run[[0, 3], 0] -= (run[1, 0] - run[0, 0]) / ART.longest_hose
    (example,) = whole.example.values()
    tracks = [
        transform(between(whole.on_the_board(example), board), run)
        for name, board in whole.boards.items()
        if "board" in name
    ]
    size = np.sort(sides_of(tracks[0]))
    spread = replace(spread, rectangles=[Instance(one, one) for one in tracks], size=size)
    monkeypatch.setattr("companion.games.flash.lesson.boards.cut_boards", lambda _lesson: spread)
    found = find_outlines(lesson, taps)
    assert found.correlation > 0.5
    assert found.boards["board-1"] == pytest.approx(whole.boards["board-1"], abs=0.5 * ART.tile_height)


def test_slender_boards_are_not_taken_for_their_tracks_because_the_cloth_around_them_matches(good, monkeypatch):
    lesson = Lesson(good)
    taps = tapped_run(lesson, lesson.answers(Answers).hose_corners)
    taps[[0, 3]] = (taps[[0, 3]] + taps[[1, 2]]) / 2  # a run that is less slender than the board
    whole = cut_boards(lesson).size

    def on_a_checked_cloth(spread, *others):
        found = find_frames(spread, *others)
        return found if np.allclose(spread.size, whole) else replace(found, boards={}, correlation=0.55)

    monkeypatch.setattr("companion.games.flash.lesson.boards.find_frames", on_a_checked_cloth)
    assert "board-4" in find_outlines(lesson, taps).boards


def test_a_printed_track_that_the_network_takes_for_a_hole_is_still_printed(tmp_path, monkeypatch):
    write_lesson(ART, Clothed((200, 190, 215)), Random(0), tmp_path)
    lesson = Lesson(tmp_path)
    monkeypatch.setattr(Segmentation, "chances_in", lambda _self, _to_photo, size: np.zeros((*size[::-1], 2)))
    for board in learn_frames(lesson, tapped_run(lesson, lesson.answers(Answers).hose_corners)).boards:
        assert board.solid[~board.steady].all()


def test_the_wizard_counts_what_each_photo_shows(good):
    lesson, step = Lesson(good), {step.name: step for step in steps()}
    assert step["boards"].look(lesson, "boards", {}).words == "I see 4 boards."
    assert step["tiles"].look(lesson, "tiles-1", {}).count == 30
    assert len(step["starts"].look(lesson, "starts", {}).marks) == 6
    corners = {("hose_corners", number): at for number, at in enumerate(lesson.answers(Answers).hose_corners)}
    assert [pick.proposed for pick in step["counts"].picks(lesson, corners)] == [None, ART.longest_hose]


@pytest.mark.long
def test_half_the_tiles_bring_a_warning_and_no_wrong_ruling(folder):
    (folder / "tiles-2.jpg").unlink()
    reader = FlashReader(learn(Lesson(folder), progress := Silent()))
    assert "30 of 60" in progress.warnings[0]
    for boards in map(laid, range(4)):
        assert set() < sure(reader.read(shot(STAGE.lit(drawn(boards))))) <= truths(boards)


@pytest.mark.long
@pytest.mark.parametrize(("seed", "cloth"), list(enumerate(CLOTHS * 2, 2)))
def test_other_art_taught_on_a_patterned_cloth_reads_there_and_elsewhere(tmp_path, seed, cloth):
    art, stage = Art(seed), Clothed(cloth)
    write_lesson(art, stage, Random(seed), tmp_path)
    reader = FlashReader(learn(Lesson(tmp_path), Silent()))
    for number, table in enumerate((stage, Stage(seed))):
        boards = laid(number, art=art)
        assert sure(reader.read(shot(table.lit(drawn(boards, table, art))))) == truths(boards)
