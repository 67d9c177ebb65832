from dataclasses import replace
from random import Random

import cv2
import numpy as np
import pytest

from companion.games.cat.practice.layout import Layout
from companion.games.flash.lesson.learning import learn
from companion.games.flash.model import START
from companion.games.flash.practice.art import Art
from companion.games.flash.practice.layout import Piece, write_lesson
from companion.games.flash.reader import FlashReader
from companion.practice.hands import Hand
from companion.practice.stage import put
from companion.storage.box import Box
from companion.storage.lessons import Lesson
from companion.teaching.model_store import model_of
from companion.vision.joints.ends import TILE_ROWS
from companion.vision.register.search import BoardFinder
from companion.vision.spec.sight import Silent
from tests.games.flash.tables import ART, STAGE, drawn, laid, reading_of, sure, told, truth, truths
from tests.games.mishaps import BLIND, CLOTHS, REFRAMINGS, Clothed, glare, shadow, shot, sleeve, smeared
from tests.helpers import SEED


@pytest.fixture(scope="module")
def model(taught_folder):
    return model_of(Box(taught_folder("flash")), "flash")


@pytest.fixture
def reader(model):
    return FlashReader(model)


@pytest.fixture(scope="module")
def faint(tmp_path_factory):
    """A box whose tiles differ from its printed track by little more than the camera's noise."""
    art, folder = Art(SEED), tmp_path_factory.mktemp("faint")
    floor = np.array(ART.board(0)[ART.height // 2, ART.width - 120, :3], np.float32)

    def faded(sprite):
        print_ = sprite[..., :3] - np.median(sprite[..., :3], axis=(0, 1))
        return np.dstack([(floor + 0.16 * print_).clip(0, 255).astype(np.uint8), sprite[..., 3]])

    art.tile, art.start = lambda *which: faded(ART.tile(*which)), lambda position: faded(ART.start(position))
    write_lesson(art, stage := Clothed((200, 190, 215)), Random(0), folder)
    return art, stage, FlashReader(learn(Lesson(folder), Silent()))


def photo(scene, **light):
    return shot(STAGE.lit(scene), **light)


def middle_of(board, number, along=0.0, across=0.0):
    """Of that tile's place, moved by shares of a tile."""
    x, y = ART.place(board.places + 1 - number)
    return board.spot((x + along * ART.tile_width, y + across * ART.tile_height))


@pytest.mark.parametrize("seed", range(3))
def test_every_board_is_read_and_ruled(reader, seed):
    boards = laid(seed)
    reading = reader.read(photo(drawn(boards)))
    seen = [reading_of(reading, board) for board in boards]
    assert list(map(told, seen)) == list(map(truth, boards))
    rulings = [(one.verdict, one.first_wrong) for one in seen]
    assert rulings == [("complete", None), ("broken", 3), ("short", None), ("broken", 3)]


@pytest.mark.parametrize("doubt", ["it is unlike all", "its end was never made out", "its end meets the other"])
def test_no_hose_is_called_broken_on_the_word_of_a_doubtful_tile(reader, model, monkeypatch, doubt):
    boards, read = laid(0), reader.rows.read
    place, levels = ART.longest_hose - boards[1].places + 3, TILE_ROWS * model.ends.levels
    before, after = boards[1].tiles[1].ends[1], boards[1].tiles[2].ends[0]

    def with_tile_3_in_doubt(photo, board):
        seen = read(photo, board)
        if doubt == "it is unlike all":
            seen.tiles.correlations[place] *= 0.55
        elif doubt == "its end was never made out":
            seen.tiles.untaught[place, 0] = True
        else:
            seen.tiles.drops[place] = round(levels[before - 1] - levels[after - 1])
        return seen

    monkeypatch.setattr(reader.rows, "read", with_tile_3_in_doubt)
    reading = reader.read(photo(drawn(boards)))
    assert (reading_of(reading, boards[1]).verdict, reading_of(reading, boards[1]).hidden) == ("unsure", (3,))
    assert reading_of(reading, boards[0]).verdict == "complete"


@pytest.mark.parametrize(("in_the_lesson", "verdict"), [(1, "unsure"), (0.35, "broken")])
def test_no_hose_is_called_broken_at_a_starting_tile_that_is_more_hidden_than_in_the_lesson(
    model, monkeypatch, in_the_lesson, verdict
):
    reader = FlashReader(replace(model, start_correlation=in_the_lesson * model.start_correlation))
    board, read = replace(laid(0)[0], start=1, tiles=[Piece((3, 3), 0)]), reader.rows.read
    assert reader.read(frame := photo(drawn([board]))).boards[0].first_wrong == 1

    def with_the_start_hidden(photo, found):
        (seen := read(photo, found)).tiles.correlations[:, START] *= 0.35
        return seen

    monkeypatch.setattr(reader.rows, "read", with_the_start_hidden)
    assert reader.read(frame).boards[0].verdict == verdict


@pytest.mark.parametrize("start", range(1, 6))
def test_a_starting_tile_is_not_taken_for_a_hose_tile(reader, start):
    boards = [replace(board, start=start, tiles=[]) for board in laid(0)]
    assert sure(reader.read(photo(drawn(boards)))) == truths(boards)


@pytest.mark.slow
def test_a_busy_print_tells_a_tile_whose_end_cannot_be_made_out(tmp_path):
    def cobbled(sprite, *seed):
        grain = cv2.GaussianBlur(np.random.default_rng(seed).normal(0, 0.8, sprite.shape[:2]), (0, 0), 0.8)
        grey = (sprite[..., :3].mean(axis=2) * 0.6 + 50) * np.exp(grain.clip(-1, 0.4))
        return np.dstack([*[grey.clip(0, 255).astype(np.uint8)] * 3, sprite[..., 3]])

    art, board = Art(SEED), laid(0)[0]
    art.tile = lambda ends, copy: cobbled(ART.tile(ends, copy), *ends, copy)
    art.start = lambda position: cobbled(ART.start(position), position)
    write_lesson(art, STAGE, Random(0), tmp_path)
    reader = FlashReader(learn(Lesson(tmp_path), Silent()))
    scuff = cobbled(np.full((ART.tile_height, 8, 4), (160, 160, 160, 255), np.uint8), 0)
    put(scene := drawn([board], art=art), scuff, middle_of(board, 2, along=-0.43), board.angle, thick=0)
    assert sure(reader.read(photo(scene))) == truths([board])


def test_a_straight_first_tile_is_not_taken_for_the_starting_tile(reader):
    boards = [replace(board, start=3, tiles=[Piece((3, 3), board.number)]) for board in laid(0)]
    assert sure(reader.read(photo(drawn(boards)))) == truths(boards)
    assert not sure(
        reader.read(photo(drawn([replace(board, start=None, places=ART.longest_hose) for board in boards])))
    )


def test_a_tile_pushed_along_its_row_is_read(reader):
    board = replace(laid(10)[0], tiles=[])
    put(scene := drawn([board]), ART.tile((2, 4), 0), middle_of(board, 1, along=0.18), board.angle)
    assert reader.read(photo(scene)).boards[0].tiles[0] == (2, 4)


def without(model, *printed):
    """As if the tiles with those ends had never been taught."""
    unknown = {way for a, b in printed for way in ((a, b), (b, a), (6 - b, 6 - a), (6 - a, 6 - b))}
    known = tuple(face for face in model.faces if face.ends not in unknown)
    return replace(model, faces=known)


@pytest.mark.parametrize("along", [0, 0.18])
def test_a_tile_that_was_never_taught_is_read_by_its_ends_or_not_at_all(model, along):
    board, reader = replace(laid(10)[0], tiles=[]), FlashReader(without(model, (2, 4)))
    put(scene := drawn([board]), ART.tile((2, 4), 0), middle_of(board, 1, along=along), board.angle)
    (seen,) = reader.read(photo(scene)).boards
    assert seen.tiles[0] == (2, 4) or (along and seen.unseen == 1)


def test_neither_a_hose_tile_nor_a_bare_track_is_taken_for_a_starting_tile(reader):
    boards = [replace(board, start=None) for board in laid(1)]
    boards[0].tiles = []
    reading = reader.read(photo(drawn(boards)))
    assert [(seen.start, seen.verdict) for seen in reading.boards] == [(None, "unsure")] * 4


@pytest.mark.parametrize("cloth", CLOTHS)
def test_a_patterned_cloth_that_the_lesson_never_showed(reader, cloth):
    boards = laid(3)
    reading = reader.read(photo(drawn(boards, Clothed(cloth))))
    assert sure(reading) == truths(boards)
    assert len(reading.boards) == 4


@pytest.mark.parametrize("reframe", REFRAMINGS.values(), ids=REFRAMINGS)
def test_a_photo_framed_unlike_the_lesson(reader, reframe):
    boards = laid(4)
    assert sure(reader.read(reframe(photo(drawn(boards))))) == truths(boards)


@pytest.mark.parametrize("before_fire", [-0.4, 0.3, 2, 4.5])
def test_a_shadows_edge_hides_nothing(reader, before_fire):
    boards = laid(5, 2)
    boards[0].tiles[3:], boards[0].nozzle = [], before_fire == 0.3
    edge = boards[0].spot(ART.place(before_fire))[0]
    assert sure(reader.read(photo(drawn(boards), gain=shadow(edge)))) == truths(boards)


@pytest.mark.parametrize("gain", [(0.6, 0.9, 1.45), (0.3, 0.3, 0.3)], ids=["red past the sensor's range", "dim"])
def test_another_lamp(reader, gain):
    boards = laid(6)
    assert sure(reader.read(photo(drawn(boards), gain=gain, noise=3))) == truths(boards)


def test_glare_does_not_pass_for_the_lamps_colour(reader):
    boards = laid(7, 2)
    boards[0].tiles[2:] = []
    assert sure(reader.read(photo(drawn(boards), gain=0.7, veil=glare(boards[0].centre)))) == truths(boards)


def test_a_grey_photo(reader):
    boards = laid(8)
    grey = cv2.cvtColor(cv2.cvtColor(photo(drawn(boards)), cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    seen = sure(reader.read(grey))
    assert (seen <= truths(boards), len(seen) >= 3) == (True, True)


@pytest.mark.parametrize("tiles", [3, 4])
def test_the_nozzle_at_the_end_of_a_short_hose(reader, tiles):
    boards = laid(9, 2)
    boards[0].tiles[tiles:], boards[0].nozzle = [], False
    put(scene := drawn(boards), ART.nozzle, middle_of(boards[0], tiles + 1), boards[0].angle)
    seen = reading_of(reader.read(photo(scene)), boards[0])
    assert (seen.verdict, seen.nozzle) == ("short", True)


@pytest.mark.slow
def test_a_small_thing_stands_in_for_the_nozzle_and_is_no_claim_beside_the_board(tmp_path):
    art, board, claims = Art(SEED), replace(laid(9, 2)[0], nozzle=False), []
    art.nozzle = small = cv2.resize(ART.hydrant, None, None, 1.7, 0.9)
    write_lesson(art, STAGE, Random(0), tmp_path)
    reader = FlashReader(learn(Lesson(tmp_path), Silent()))
    for across in (0, -ART.height / 2 - len(small) / 2 - 2):
        put(scene := drawn([board]), small, board.spot((ART.place(0)[0], across)), board.angle)
        claims.append(reader.read(photo(scene)).boards[0].nozzle)
    assert claims == [True, False]


@pytest.mark.parametrize(("pixels", "least"), [(5, 4), (11, 4), (17, 2), (27, 1)])
def test_in_motion_blur_every_board_is_found_and_is_right_or_unsure(reader, pixels, least):
    boards = laid(pixels)
    reading = reader.read(shot(smeared(STAGE.lit(drawn(boards)), pixels)))
    assert sure(reading) <= truths(boards)
    assert (len(reading.boards), len(sure(reading)) >= least) == (4, True)


@pytest.mark.parametrize(
    ("along", "across", "degrees"), [(0, 0.5, 0), (0, -0.33, 0), (0.5, 0, 0), (0, 0, 25), (0.2, 0.3, 40)]
)
def test_a_tile_half_out_of_its_place_is_asked_about(reader, along, across, degrees):
    boards = laid(10)
    for board, ends in zip(boards, [(3, 3), (2, 3), (2, 2), (2, 4)], strict=True):
        board.tiles = [Piece(ends, 0)]
    scene = drawn([replace(board, tiles=[]) for board in boards])
    for board in boards:
        put(scene, ART.tile(board.tiles[0].printed, 0), middle_of(board, 1, along, across), board.angle + degrees)
    assert [(seen.verdict, seen.unseen) for seen in reader.read(photo(scene)).boards] == [("unsure", 1)] * 4


def test_a_tile_that_has_slipped_by_one_position_is_unsure_or_read_as_it_lies(reader):
    board = replace(laid(10)[0], tiles=[])
    for left, right in [(3, 3), (2, 3), (2, 2), (2, 4)]:
        put(scene := drawn([board]), ART.tile((left, right), 0), middle_of(board, 1, 0, 1 / 6), board.angle)
        (seen,) = reader.read(photo(scene)).boards
        assert seen.unseen == 1 or seen.tiles[0] == (left + 1, right + 1)


def test_pieces_from_other_games_are_neither_tiles_nor_empty_places(reader):
    boards, cat = laid(11), Layout(SEED, Random(0)).art
    for board in boards:
        board.tiles[1] = None
    scene = drawn(boards)
    strangers = (
        cat.fires["large"],
        cat.firefighter,
        cat.house[300:380, 200:258].copy(),
        Art(SEED + 1).board(0)[:80, -58:],
    )
    for board, stranger in zip(boards, strangers, strict=True):
        put(scene, np.ascontiguousarray(stranger), middle_of(board, 2), board.angle)
    assert [seen.unseen for seen in reader.read(photo(scene)).boards] == [2] * 4


@pytest.mark.parametrize("centre", [(60, 930), (1850, 930), (960, 1075)])
def test_a_board_half_out_of_view_gets_no_ruling(reader, centre):
    boards = laid(12, 2)
    boards[0].centre = centre
    assert sure(reader.read(photo(drawn(boards)))) == {truth(boards[1])}


@pytest.mark.parametrize("width", [26, 110])
@pytest.mark.parametrize("like", ["skin", "the tiles", "the hose", "the track"])
def test_a_sleeve_over_a_bad_joint_is_right_or_unsure(reader, like, width):
    boards = laid(13, 2)
    boards[0].tiles[:] = [Piece((boards[0].start, 1), 0), Piece((1, 3), 0), Piece((2, 3), 0)]
    tile, track = ART.tile((3, 3), 0), ART.board(0)[ART.height // 2 - 20, 60]
    colour = {
        "skin": (150, 180, 230),
        "the tiles": tile[4, 12],
        "the hose": tile[len(tile) // 2, 8],
        "the track": track,
    }
    scene = sleeve(drawn(boards), middle_of(boards[0], 3, -0.5), [int(level) for level in colour[like][:3]], width)
    assert {truth(boards[1])} <= sure(reader.read(photo(scene))) <= truths(boards)


def test_a_hand_in_the_colour_of_the_track_does_not_pass_for_an_empty_place(reader):
    board = replace(laid(13, 2)[0], angle=0)
    x, y = map(round, middle_of(board, 5))
    skin, scene = drawn([replace(board, tiles=[])])[y - 20, x], drawn([board])
    scene[y - ART.tile_height // 2 + 5 :, x - ART.tile_width // 2 : x + ART.tile_width // 2] = skin
    assert reader.read(photo(scene)).boards[0].unseen == 5


def test_a_hand_over_the_fire_leaves_the_nozzle_in_doubt(reader):
    boards = laid(14, 2)
    Hand(Random(0)).draw(scene := drawn(boards), boards[0].spot(ART.place(-0.4)))
    assert sure(reader.read(photo(scene))) == {truth(boards[1])}


@pytest.mark.parametrize("blind", BLIND.values(), ids=BLIND)
def test_a_blind_camera_says_why(reader, blind):
    reading = reader.read(blind(STAGE.lit(drawn(laid(15)))))
    assert not reading.boards
    assert reading.reason


@pytest.mark.parametrize("cloth", CLOTHS)
def test_the_wrong_game_shows_no_board(reader, cloth):
    table = Layout(SEED, Random(0))
    table.stage = Clothed(cloth)
    assert not reader.read(shot(table.draw())).boards


def test_following_sees_each_change(reader):
    boards = laid(16)
    shown, late = boards[:3], boards[3]
    changes = [
        lambda: None,
        lambda: shown[2].tiles.pop(),
        lambda: shown[1].tiles.__setitem__(0, replace(shown[1].tiles[0], turned=not shown[1].tiles[0].turned)),
        lambda: setattr(shown[2], "nozzle", True),
        lambda: setattr(shown[1], "centre", (shown[1].centre[0] + 9, shown[1].centre[1] - 6)),
        lambda: setattr(shown[0], "centre", (900, 560)),
        lambda: shown.append(late),
        lambda: shown.pop(0),
    ]
    for change in changes:
        change()
        reading = reader.follow(photo(drawn(shown)))
        assert sure(reading) == truths(shown)
        assert all(reading_of(reading, board) for board in shown)


def test_following_recovers_from_the_dark(reader):
    frame = photo(drawn(boards := laid(17)))
    assert [len(reader.follow(seen).boards) for seen in (frame, shot(frame, 0))] == [4, 0]
    assert sure(reader.follow(frame)) == truths(boards)


def test_following_does_not_search_a_table_on_which_only_tiles_moved(reader, monkeypatch):
    boards = laid(18, 2)
    reader.follow(photo(drawn(boards)))
    monkeypatch.delattr(BoardFinder, "find")
    boards[1].tiles.pop()
    assert sure(reader.follow(photo(drawn(boards)))) == truths(boards)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.slow
def test_tiles_in_the_colours_of_the_track_are_no_empty_places(faint, seed):
    art, stage, reader = faint
    boards = laid(seed, art=art)
    assert sure(reader.read(shot(stage.lit(drawn(boards, stage, art))))) == truths(boards)


def test_a_hose_tile_is_no_starting_tile_where_something_lies_across_the_board_behind_it(reader):
    """As with a hand in the colour of the table that an open track shows."""
    board = replace(laid(0)[0], nozzle=False)
    cover = np.full((ART.height, int(2.4 * ART.tile_width), 4), (120, 150, 205, 255), np.uint8)
    put(scene := drawn([board]), cover, middle_of(board, 1, along=-0.3), board.angle, thick=0)
    assert [seen.start for seen in reader.read(photo(scene)).boards] == [None]
