import shutil
from random import Random

import cv2
import numpy as np
import pytest
import tomlkit

from calibration.errors import BadInput, NeedsTap, Retake
from companion.games.cat.floors import guess_floors
from companion.games.cat.lesson import LESSON_FIRES, learn_house
from companion.games.cat.practice.layout import Layout, Lying
from companion.games.cat.reader import HouseReader
from companion.games.cat.steps import PATH, steps
from companion.practice.stage import placed, put
from companion.storage.lessons import Lesson
from companion.vision.board.learning import Survey
from companion.vision.spec.sight import Silent
from tests.games.mishaps import CLOTHS, Clothed, shot
from tests.helpers import SEED
from tests.vision.drawn import cloth as table_cloth
from tests.vision.drawn import photograph, save
from tests.vision.rivers import EDGES, tile

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    Layout(SEED, Random(0)).write_lesson(folder := tmp_path_factory.mktemp("cat"))
    return folder


@pytest.fixture
def folder(good, tmp_path):
    return shutil.copytree(good, tmp_path / "lesson")


def set_out(fires=LESSON_FIRES, space=0, seed=SEED):
    table = Layout(seed, Random(1))
    table.piles, table.space = False, space
    for spot, size in fires.items():
        table.light(spot, size)
    return table


def assert_reads(house, table):
    reading = HouseReader(house).read(shot(table.draw()))
    assert (reading.verdict, reading.firefighter) == ("seen", table.space)
    assert reading.fires == {spot: size for spot, (size, _lying) in table.fires.items()}


def cut_off(table):
    table.centre = (880, 740)
    return table.scene()


BAD_PIECES = {
    "no house": (lambda: set_out().stage.empty(), "can't see the house"),
    "a fire missing": (lambda: set_out({n: size for n, size in LESSON_FIRES.items() if n != 7}).scene(), "spot 7"),
    "sizes mixed up": (
        lambda: set_out({**LESSON_FIRES, 2: "small", 8: "large"}).scene(),
        "large fires on spots 1 to 4",
    ),
    "blurred": (lambda: cv2.GaussianBlur(set_out().scene(), (0, 0), 6), "blurred"),
    "dark": (lambda: set_out().scene() // 10, "too dark"),
    "cut off": (lambda: cut_off(set_out()), "cut off"),
    "no firefighter": (lambda: set_out(space=None).scene(), "on the truck"),
    "he has set off": (lambda: set_out(space=6).scene(), "on the truck"),
}


@pytest.mark.parametrize(("scene", "why"), BAD_PIECES.values(), ids=BAD_PIECES)
def test_a_bad_photo_of_the_pieces_is_named_with_the_reason(folder, scene, why):
    set_out().stage.save(scene(), folder / "pieces.jpg")
    with pytest.raises(Retake, match=rf"pieces\.jpg.*{why}"):
        learn_house(Lesson(folder), Silent())


def test_a_firefighter_who_is_not_found_is_tapped(folder):
    table = set_out(space=None)
    table.stage.save(table.scene(), folder / "pieces.jpg")
    with pytest.raises(NeedsTap, match="firefighter"):
        learn_house(Lesson(folder), Silent())
    # At the far end of the truck.
    table.space, table.stance = 0, Lying((105, 0))
    table.stage.save(table.scene(), folder / "pieces.jpg")
    answers = tomlkit.parse((folder / "lesson.toml").read_text()).unwrap()
    x, y = table.art.spaces[0]
    answers["taps"] = {"pieces": [[round(at) for at in table.on_table((x + 105, y))]]}
    (folder / "lesson.toml").write_text(tomlkit.dumps(answers))
    assert_reads(learn_house(Lesson(folder), Silent()), set_out({3: "small"}, 7))


@pytest.mark.parametrize(("seed", "angle"), [(2, 0), (3, 95), (5, 180)])
def test_the_spots_are_proposed_from_the_photos_in_their_order(tmp_path, seed, angle):
    table = Layout(seed, Random(0))
    table.angle = angle
    table.write_lesson(tmp_path)
    answers = tomlkit.parse((tmp_path / "lesson.toml").read_text()).unwrap()
    given = dict(zip(PATH, [answers["truck"], *answers["spaces"]], strict=True))
    (step,) = (step for step in steps() if step.name == "spots")
    assert np.array(step.propose(Lesson(tmp_path), given)) == pytest.approx(np.array(answers["spots"]), abs=12)


def test_the_two_photos_the_wrong_way_round_are_refused(folder):
    house, pieces = ((folder / f"{name}.jpg").read_bytes() for name in ("house", "pieces"))
    (folder / "house.jpg").write_bytes(pieces)
    (folder / "pieces.jpg").write_bytes(house)
    with pytest.raises(Retake):
        learn_house(Lesson(folder), Silent())


def test_a_grey_photo_is_refused(folder):
    cv2.imwrite(str(folder / "house.jpg"), cv2.imread(str(folder / "house.jpg"), cv2.IMREAD_GRAYSCALE))
    with pytest.raises(Retake, match=r"house\.jpg.*grey"):
        learn_house(Lesson(folder), Silent())


def test_one_place_tapped_twice_is_named(folder):
    answers = tomlkit.parse((folder / "lesson.toml").read_text()).unwrap()
    answers["spots"][3] = answers["spots"][2]
    (folder / "lesson.toml").write_text(tomlkit.dumps(answers))
    with pytest.raises(BadInput, match=r"spots\.3 and spots\.4"):
        learn_house(Lesson(folder), Silent())


@pytest.mark.long
def test_the_empty_table_may_be_left_out(folder):
    (folder / "table.jpg").unlink()
    assert_reads(learn_house(Lesson(folder), Silent()), set_out({3: "small", 8: "large"}, 9))


def test_a_house_taught_standing_is_read_lying(tmp_path):
    Layout(2, Random(0)).write_lesson(tmp_path)
    table, lying = set_out({1: "small", 5: "large", 9: "large"}, 11, seed=2), set_out()
    lying.art, lying.fires, lying.space = table.art, table.fires, table.space
    assert_reads(learn_house(Lesson(tmp_path), Silent()), lying)


@pytest.mark.parametrize("angle", [0, 100, 180])
def test_floors_are_guessed_from_the_taps(angle):
    art = set_out().art
    spaces, spots = ([placed(at, (0, 0), angle) for at in places] for places in (art.spaces[1:], art.spots))
    assert guess_floors(spaces, spots) == (list(art.space_floors), list(art.spot_floors))


@pytest.mark.long
@pytest.mark.parametrize(("seed", "cloth"), list(enumerate(CLOTHS * 2, 2)))
def test_other_art_taught_on_a_patterned_cloth(tmp_path, seed, cloth):
    taught = Layout(seed, Random(0))
    taught.stage = Clothed(cloth)
    taught.write_lesson(tmp_path)
    house = learn_house(Lesson(tmp_path), Silent())
    for stage in (taught.stage, set_out().stage):
        table = set_out({2: "small", 3: "small", 6: "large", 9: "large"}, seed, seed)
        table.stage = stage
        assert_reads(house, table)


def test_tiles_that_are_laid_together_are_not_taken_for_the_house(tmp_path):
    scene = table_cloth("plain", (1000, 800))
    for at in [(0, 0), (1, 0), (2, 0), (3, 0), (0, 1), (0, 2), (1, 2), (3, 1), (0, 3)]:
        put(scene, tile(EDGES["ford"]), (350 + 96 * at[0], 250 + 96 * at[1]))
    save(photograph(scene), tmp_path / "house.jpg")
    assert steps()[0].look(Lesson(tmp_path), "house", {}).odd


def test_a_lost_fire_is_asked_about_and_its_bare_spot_is_not_learnt_as_one(folder):
    table = set_out({n: size for n, size in LESSON_FIRES.items() if n != 7})
    table.stage.save(table.scene(), folder / "pieces.jpg")
    with pytest.raises(NeedsTap, match="Is it lost"):
        learn_house(Lesson(folder), Silent())
    answers = tomlkit.parse((folder / "lesson.toml").read_text()).unwrap()
    (folder / "lesson.toml").write_text(tomlkit.dumps(answers | {"taps": {"pieces": [answers["spots"][6]]}}))
    assert_reads(learn_house(Lesson(folder), Silent()), set_out({3: "small", 8: "large"}, 9))


def test_a_stored_lesson_is_not_refused_for_what_its_photo_lacks(folder, monkeypatch):
    monkeypatch.setattr(Survey, "learn", lambda survey: survey)
    table = set_out({**LESSON_FIRES, 2: "small", 8: "large"}, space=None)
    table.stage.save(cv2.GaussianBlur(table.scene(), (0, 0), 4), folder / "pieces.jpg")
    survey = learn_house(Lesson(folder, accepted=True), Silent()).board
    assert survey.sizes("area").keys() == {"large", "small", "firefighter"}
