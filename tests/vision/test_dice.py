import math
import shutil
from dataclasses import replace
from itertools import product
from random import Random

import cv2
import numpy as np
import pytest

from calibration.errors import BadInput, NeedsTap
from companion.games.ambulance.practice.art import art_of as ambulance_art
from companion.games.cat.practice.art import art_of as cat_art
from companion.games.cat.practice.layout import ROLLING_AREA, Layout
from companion.practice.dice import FACE_PIXELS
from companion.practice.hands import Hand
from companion.practice.paint import INK, Canvas
from companion.practice.stage import placed, put
from companion.storage.lessons import Lesson
from companion.vision.cameras import CheckedReader
from companion.vision.core.templates import Template
from companion.vision.dice import finding
from companion.vision.dice.lesson import learn_die
from companion.vision.dice.photos import candidates_in
from companion.vision.dice.reader import DieReader
from companion.vision.dice.sight import die_sight
from companion.vision.spec.sight import Silent
from tests.vision.drawn import CLOTHS, Die, cloth, photograph, save

TRAY, MIDDLE = (400, 300), (200, 150)
PICTURES, DOTS = cat_art(1).die_faces(), ambulance_art(1).die_faces()


def pips(*centres):
    return lambda canvas: [canvas.oval((21 + 11 * x, 21 + 11 * y), 4, INK) for x, y in centres]


FOUR = [(-1, -1), (1, 1), (-1, 1), (1, -1)]
PIPS = {"1": pips((0, 0)), "2": pips(*FOUR[:2]), "4": pips(*FOUR), "5": pips(*FOUR, (0, 0))}


def lesson_in(folder, die, table, around=MIDDLE):
    chance = Random(1)
    return die.write_lesson(folder, table, lambda: placed((chance.uniform(20, 90), 0), around, chance.uniform(0, 360)))


def learnt(folder):
    return learn_die(Lesson(folder), Silent(), None)


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    die = Die(PICTURES, 44)
    return die, learnt(lesson_in(tmp_path_factory.mktemp("pictures"), die, cloth("plain", TRAY)))


@pytest.fixture(scope="module")
def dots_lesson(tmp_path_factory):
    return lesson_in(tmp_path_factory.mktemp("dots"), Die(DOTS, 44), cloth("plain", TRAY))


@pytest.fixture(scope="module")
def dots(dots_lesson):
    return Die(DOTS, 44), learnt(dots_lesson)


def rolled(die, face, kind="plain", angle=20, tilt=0, at=MIDDLE):
    return die.lay(cloth(kind, TRAY), face, at, angle, tilt)


def finger(scene, tip, angle):
    canvas = Canvas(260, 26)
    canvas.box((0, 0), (260, 26), (222, 166, 124), 13)
    put(scene, canvas.sprite(), placed((130, 0), tip, angle), angle, thick=4)
    return scene


@pytest.mark.parametrize("kind", CLOTHS)
def test_every_face_is_read_on_any_cloth_under_another_lamp(pictures, kind):
    die, model = pictures
    reader = DieReader(model)
    for number, face in enumerate(die.sprites):
        at = 120 + 31 * number, 90 + 23 * number
        reading = reader.read(photograph(rolled(die, face, kind, 53 * number, at=at), number, (0.6, 0.75, 0.9)))
        assert reading.face == face
        assert math.dist(reading.centre, at) < 4


@pytest.mark.parametrize("kind", CLOTHS)
def test_an_empty_cloth_shows_no_face(pictures, dots, kind):
    assert [DieReader(model).read(photograph(cloth(kind, TRAY))).face for _, model in (pictures, dots)] == [None, None]


def test_the_empty_table_is_an_answer_and_a_hand_on_it_is_not(pictures):
    die, model = pictures
    assert DieReader(model).read(photograph(cloth("plain", TRAY))).verdict == "seen"
    Hand(Random(1)).draw(scene := rolled(die, "move-2"), MIDDLE)
    assert DieReader(model).read(photograph(scene)).verdict == "unsure"


@pytest.mark.parametrize("tilt", [35, 45])
def test_a_cocked_die_is_found_and_not_read(pictures, dots, tilt):
    for die, model in (pictures, dots):
        for number, face in enumerate(die.sprites):
            reading = DieReader(model).read(photograph(rolled(die, face, angle=67 * number, tilt=tilt)))
            assert (reading.verdict, reading.face) == ("unsure", None)
            assert math.dist(reading.centre, MIDDLE) < die.pixels


def test_a_finger_on_what_tells_two_faces_apart_is_a_doubt(pictures, dots):
    for (die, model), face, tip, angle in ((pictures, "move-2", (3, 0), 0), (dots, "two", (1, 1), 45)):
        scene = finger(rolled(die, face, angle=0), np.add(MIDDLE, tip), angle)
        assert DieReader(model).read(photograph(scene)).verdict == "unsure"


def test_one_of_two_pips_is_not_taken_for_the_one(dots):
    die, model = dots
    reader = DieReader(model)
    for number in range(12):
        scene = rolled(die, "two", ("checks", "dots")[number % 2], 29 * number, at=(150 + 7 * number, 130 + 5 * number))
        assert reader.read(photograph(scene, number)).face == "two"


def test_a_token_with_a_faces_picture_is_no_die(pictures):
    reader, canvas = DieReader(pictures[1]), Canvas(FACE_PIXELS, FACE_PIXELS)
    PICTURES["large-fire"](canvas)
    for number in range(24):
        scene = cloth("checks", (150, 150), number, 40 + 3 * number)
        put(scene, canvas.sprite(), (60 + number, 90 - number), 37 * number, thick=1)
        assert reader.read(photograph(scene, number)).face is None


@pytest.mark.parametrize("smear", [5, 11, 21])
def test_a_tumbling_die_is_right_or_unsure(pictures, smear):
    die, model = pictures
    reader = DieReader(model)
    for face in die.sprites:
        assert reader.follow(photograph(cv2.blur(rolled(die, face), (smear, 1)))).face in (face, None)


def test_a_die_that_arrives_is_followed_instead_of_a_look_alike_that_lay_there(pictures):
    die, model = pictures
    reader, table = DieReader(model), rolled(die, "move-2", at=(90, 90))
    assert reader.follow(photograph(table)).face == "move-2"
    assert reader.follow(photograph(die.lay(table, "move-3", (290, 200), 70), 1)).face == "move-3"


def test_a_token_that_passed_for_the_die_gives_way_to_one_of_the_taught_size(pictures):
    die, model = pictures
    reader, table = DieReader(model), cloth("plain", TRAY)
    reader.follow(photograph(table))
    table = Die(PICTURES, round(1.5 * die.pixels)).lay(table, "large-fire", (90, 90), 0)
    assert reader.follow(photograph(table, 1)).face == "large-fire"
    assert reader.follow(photograph(die.lay(table, "move-3", (290, 200), 70), 2)).face == "move-3"


def test_a_plain_roll_is_seen_before_it_is_awaited_and_from_then_on_a_cocked_one(pictures):
    die, model = pictures
    reader = DieReader(model)
    reader.follow(photograph(cloth("plain", TRAY)), awaited=False)
    assert reader.follow(photograph(rolled(die, "move-3"), 1), awaited=False).face == "move-3"
    cocked = reader.follow(photograph(rolled(die, "move-2", tilt=45, at=(90, 90)), 2), awaited=False)
    assert (cocked.face, math.dist(cocked.centre, (90, 90)) < die.pixels) == (None, True)


@pytest.mark.parametrize("zoom", [0.7, 1.6, 3])
def test_a_photo_of_another_size_and_way_up(pictures, zoom):
    die, model = pictures
    photo = cv2.rotate(cv2.resize(photograph(rolled(die, "move-3")), None, fx=zoom, fy=zoom), cv2.ROTATE_90_CLOCKWISE)
    assert DieReader(model).read(photo).face == "move-3"


def test_darkness_and_a_grey_photo_are_named(pictures):
    die, model = pictures
    scene = rolled(die, "large-fire")
    grey = cv2.cvtColor(cv2.cvtColor(scene, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    assert "dark" in DieReader(model).read(photograph(scene, light=(0.03,) * 3)).reason
    assert "grey" in DieReader(model).read(grey).reason


def test_another_games_die_is_not_read(pictures, dots):
    for (die, _), (_, model) in ((pictures, dots), (dots, pictures)):
        assert {DieReader(model).read(photograph(rolled(die, face))).face for face in die.sprites} == {None}


def test_a_wooden_die_is_learnt_on_its_own_wood_and_pips_have_their_symmetries(tmp_path):
    die, table = Die(PIPS, 48, body=(205, 170, 120)), np.full((*TRAY[::-1], 3), (120, 172, 190), np.uint8)
    model = learnt(lesson_in(tmp_path, die, table))
    assert {face.name: face.symmetry for face in model.faces} == {"1": 0, "2": 180, "4": 90, "5": 90}
    for face in PIPS:
        assert DieReader(model).read(photograph(die.lay(table.copy(), face, (130, 170), 25))).face == face


def test_the_shadow_of_a_white_die_on_a_white_table_is_not_learnt_for_its_face(tmp_path):
    class LitFromTheSide(Die):
        def lay(self, scene, face, at, angle):
            shadow = cv2.boxPoints(((at[0] + 13, at[1] + 15), (self.pixels,) * 2, angle))
            cv2.fillConvexPoly(scene, shadow.astype(np.int32), (135, 135, 135))
            put(scene, self.sprites[face], at, angle, thick=0)
            return scene

    die, table = LitFromTheSide(DOTS, FACE_PIXELS, body=(230, 230, 230)), np.full((*TRAY[::-1], 3), 220, np.uint8)
    reader = DieReader(learnt(lesson_in(tmp_path, die, table)))
    assert [reader.read(photograph(rolled(Die(DOTS, 44), face))).face for face in DOTS] == list(DOTS)


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda folder: shutil.copy(folder / "car/1.jpg", folder / "two/3.jpg"), "two/3.jpg.*another face"),
        (lambda folder: [save(cloth("plain", TRAY), path) for path in folder.glob("one/*")], "one/1.jpg.*no die"),
        (lambda folder: [shutil.rmtree(folder / face) for face in ("one", "two")], "a folder for each face"),
    ],
)
def test_a_bad_lesson_is_refused_with_its_photo(dots_lesson, tmp_path, spoil, said):
    spoil(folder := shutil.copytree(dots_lesson, tmp_path / "lesson"))
    with pytest.raises(BadInput, match=said):
        learnt(folder)


@pytest.mark.parametrize(
    "pixels", [30, pytest.param(40, marks=pytest.mark.long), pytest.param(50, marks=pytest.mark.long)]
)
def test_a_small_die_is_followed_beside_the_board(tmp_path, pixels):
    chance, die = Random(2), Die(PICTURES, pixels)
    table = Layout(1, chance)
    reader = DieReader(learnt(lesson_in(tmp_path, die, table.stage.empty(), ROLLING_AREA)))
    assert reader.follow(photograph(table.scene())).centre is None
    for spot, face in enumerate(die.sprites, 1):
        lying = face, placed((120, 0), ROLLING_AREA, 60 * spot), 47 * spot
        assert reader.follow(photograph(die.lay(table.scene(), *lying), spot)).face == face
        table.light(spot, chance.choice(list(table.art.fires)))
        assert reader.follow(photograph(die.lay(table.scene(), *lying), -spot)).face == face
    bumped = np.roll(die.lay(table.scene(), *lying), (25, 40), (0, 1))
    assert reader.follow(photograph(bumped)).face == face
    # Without the die, neither the fires nor anything else may pass for a roll, or for a die that needs rolling again.
    gone = np.roll(table.scene(), (25, 40), (0, 1))
    assert {reader.follow(photograph(gone, look)).centre for look in range(12)} == {None}


def cube(scene, die, faces, slant, at=MIDDLE, beyond=False):
    """From that many degrees aside: the top, and a side below it, or `beyond` it in the picture."""
    heights = [round(die.pixels * part(math.radians(slant))) for part in (math.cos, math.sin)]
    top, side = (cv2.resize(die.sprites[face], (die.pixels, high)) for face, high in zip(faces, heights, strict=True))
    down = sum(heights) / (-2 if beyond else 2)
    put(scene, (side * [0.75, 0.75, 0.75, 1]).astype(np.uint8), (at[0], at[1] + down), 0, thick=5)
    put(scene, top, at, 0, thick=0)
    return scene


def test_a_lesson_by_hand_needs_no_table_and_serves_another_camera(tmp_path):
    chance = Random(3)
    for number, (face, roll) in enumerate(product(DOTS, (1, 2, 3))):
        die, at = Die(DOTS, chance.randint(70, 130)), (chance.uniform(200, 440), chance.uniform(160, 320))
        scene = die.lay(cloth(CLOTHS[number % 5], (640, 480), number), face, at, chance.uniform(0, 360))
        save(photograph(scene, number, [chance.uniform(0.7, 1)] * 3), tmp_path / face / f"{roll}.jpg")
    reader, die = DieReader(learnt(tmp_path)), Die(DOTS, 34)
    frames = [photograph(die.lay(cloth("plain", (1280, 720)), face, (900, 200), 30)) for face in DOTS]
    assert [reader.follow(frame).face for frame in frames] == list(DOTS)


def test_a_steep_camera_is_named_and_in_play_two_rolls_show_that_the_die_lies_flat(dots):
    die, model = dots
    reader = DieReader(model)
    frames = [photograph(cube(cloth("plain", TRAY), die, ("car", "one"), 37, (x, 120))) for x in (100, 300)]
    assert "too steep" in reader.read(frames[0]).reason
    reader.follow(photograph(cloth("plain", TRAY)))
    assert [reader.follow(frame).face for frame in (frames[0], frames[0], frames[1])] == [None, None, "car"]


@pytest.mark.parametrize("slant", [25, 35, 41])
def test_a_side_that_shows_beyond_the_top_is_not_read(dots, slant):
    die, model = dots
    photo = photograph(cube(cloth("plain", TRAY), die, ("car", "one"), slant, beyond=True))
    reading = DieReader(replace(model, mounted=None)).read(photo)
    assert reading.face == "car" or (slant > 35 and reading.verdict == "unsure")


def test_swapped_colours_never_hide_the_die(pictures):
    die, model = pictures
    for face in die.sprites:
        reading = DieReader(model).read(photograph(rolled(die, face))[..., ::-1].copy())
        assert reading.face in (face, None)
        assert math.dist(reading.centre, MIDDLE) < 4


def test_an_example_settles_a_doubt(dots):
    die, model = dots
    reader, scene = DieReader(model), rolled(die, "one")
    cv2.line(scene, (188, 140), (210, 137), INK, 3)  # a child has drawn on it
    reader.follow(photograph(cloth("plain", TRAY)))
    doubt = reader.follow(photo := photograph(scene)).doubt
    assert (doubt.label, doubt.sure) == ("one", False)
    assert reader.examples_from(photo, "car") == []
    reader.add_example(*reader.examples_from(photo, "one"))
    assert reader.read(photograph(scene, 1)).face == "one"
    with pytest.raises(ValueError, match="no face"):
        reader.add_example(Template("six", photo))


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda scene: cv2.GaussianBlur(scene, (0, 0), 4), "blurred"),
        (lambda scene: scene // 12, "too dark"),
        (lambda scene: scene[:, : MIDDLE[0] + 10], "cut off"),
    ],
)
def test_a_poor_photo_is_left_out_for_its_true_fault_and_refused_only_if_it_is_alone(
    dots_lesson, tmp_path, spoil, said
):
    folder = shutil.copytree(dots_lesson, tmp_path / "lesson")
    save(photograph(spoil(rolled(Die(DOTS, 44), "car"))), folder / "car/2.jpg")
    model = learn_die(Lesson(folder), progress := Silent(), None)
    (warning,) = progress.warnings
    assert "car/2.jpg" in warning and said in warning
    assert len(model.templates) == 8
    look = die_sight(lambda: {"car": "the car"}).steps()[0].look
    assert look(Lesson(folder), "car/1", ()).marks
    for number in (1, 3):
        (folder / f"car/{number}.jpg").unlink()
    for attempt in (lambda: look(Lesson(folder), "car/2", ()), lambda: learnt(folder)):
        with pytest.raises(BadInput, match=f"car/2.jpg.*{said}"):
            attempt()


def test_a_stored_lesson_is_learnt_from_a_poor_photo_and_a_wrong_one(dots_lesson, tmp_path):
    folder = shutil.copytree(dots_lesson, tmp_path / "lesson")
    shutil.copy(folder / "car/1.jpg", folder / "two/3.jpg")
    for path in folder.glob("car/*"):
        save(cv2.GaussianBlur(cv2.imread(str(path)), (0, 0), 3.5), path)
    reader = DieReader(learn_die(Lesson(folder, accepted=True), Silent(), None))
    assert reader.read(photograph(rolled(Die(DOTS, 44), "two"))).face == "two"


def test_a_pattern_that_looks_like_a_die_in_every_photo_is_not_learnt(tmp_path):
    table = Die(PIPS, 50).lay(cloth("plain", TRAY), "5", (55, 55), 10)
    model = learnt(lesson_in(tmp_path, Die(DOTS, 44), table))
    assert [DieReader(model).read(photograph(rolled(Die(DOTS, 44), face))).face for face in DOTS] == list(DOTS)


def test_a_small_numeral_decides_between_two_faces_of_a_small_die(tmp_path):
    die = Die(PICTURES, 34)
    reader = DieReader(learnt(lesson_in(tmp_path, die, cloth("plain", TRAY))))
    for number, face in enumerate(["move-2", "move-3"] * 4):
        assert reader.read(photograph(rolled(die, face, angle=41 * number), number, (0.6, 0.7, 0.8))).face == face


def test_a_small_domino_is_no_die(dots):
    scene, canvas = np.full((*TRAY[::-1], 3), (70, 50, 90), np.uint8), Canvas(2 * FACE_PIXELS, FACE_PIXELS)
    canvas.box((0, 0), (2 * FACE_PIXELS, FACE_PIXELS), (190, 225, 240), 4)
    canvas.box((41, 3), (43, 39), INK, 0)
    pips((0, 0), (3, -1), (5, 1))(canvas)
    put(scene, cv2.resize(canvas.sprite(), None, fx=0.55, fy=0.55), MIDDLE, 0, thick=3)
    assert DieReader(replace(dots[1], mounted=None)).read(photograph(scene)).face is None


def test_a_tap_shows_a_die_that_is_not_found_unaided(dots_lesson, tmp_path, monkeypatch):
    folder = shutil.copytree(dots_lesson, tmp_path / "lesson")
    save(photograph(rolled(Die(DOTS, 44), "car")), folder / "car/1.jpg")
    monkeypatch.setattr(finding, "survey", lambda *_: [])
    with pytest.raises(NeedsTap):
        candidates_in(Lesson(folder), "car/1")
    (folder / "lesson.toml").write_text('[taps]\n"car/1" = [[206, 145]]\n')
    top = candidates_in(Lesson(folder), "car/1")[0].top
    assert (math.dist(top.centre, MIDDLE), top.side) == (pytest.approx(0, abs=3), pytest.approx(44, abs=4))


@pytest.mark.parametrize("edge", [-9, -5, 5, 9])
def test_a_die_with_a_shadows_edge_across_it_is_never_no_die(pictures, edge):
    die, model = pictures
    shade = np.interp(np.arange(TRAY[0]), MIDDLE[0] + edge + np.array([-2, 2]), (0.4, 1))[:, None]
    for face in die.sprites:
        reading = DieReader(model).read(photograph((rolled(die, face, "checks", 8) * shade).astype(np.uint8)))
        assert reading.face == face or reading.verdict == "unsure"


def test_a_die_that_leaves_its_place_and_lands_cocked_is_found_at_once(dots):
    die, model = dots
    for angle in range(0, 360, 60):
        reader = DieReader(model)
        for scene in (cloth("plain", TRAY), rolled(die, "one", at=(90, 90))):
            reader.follow(photograph(scene))
        reading = reader.follow(photograph(rolled(die, "two", angle=angle, tilt=45)))
        assert (reading.face, math.dist(reading.centre, MIDDLE) < die.pixels) == (None, True)


def test_an_empty_black_cloth_is_too_dark_only_if_the_lessons_was_brighter(pictures):
    black, model = photograph(np.full((*TRAY[::-1], 3), (34, 24, 20), np.uint8)), pictures[1]
    assert "dark" in DieReader(model).read(black).reason
    reader = CheckedReader(DieReader(replace(model, table_level=36)), finds_any=True)
    assert reader.read(black).verdict == "seen"
    assert "dark" in reader.read(black // 5).reason


def test_a_die_that_lies_as_it_lay_is_not_searched_for_until_it_is_turned_over(pictures, monkeypatch):
    die, model = pictures
    reader = DieReader(model)
    reader.follow(photograph(rolled(die, "move-2")))
    with monkeypatch.context() as patched:
        patched.setattr(finding.networks, "run", None)
        assert reader.follow(photograph(rolled(die, "move-2"), 1, (0.9, 0.9, 0.9))).face == "move-2"
    assert reader.follow(photograph(rolled(die, "move-3"), 2), awaited=False).face == "move-3"
