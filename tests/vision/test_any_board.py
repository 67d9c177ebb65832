"""`board` as a subject of its own, taught from `docs/grid`."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from calibration.errors import BadInput, Retake
from companion.cli.main import app
from companion.storage.box import Box
from companion.storage.lessons import Lesson
from companion.teaching import model_store
from companion.vision.board.answers import declared_in
from companion.vision.board.learning import Survey
from companion.vision.board.locating import Locator
from companion.vision.board.sight import BOARD
from companion.vision.spec.sight import Silent
from tests.vision.drawn import cloth, save
from tests.vision.grids import SIZE, TAUGHT, camera, photo

pytestmark = pytest.mark.xdist_group("grid")

LESSON = Path(__file__).parents[2] / "docs" / "grid"
LATER = {"a1": "red", "b1": "red", "g7": "blue", "d4": "red", "d5": "blue", "e4": "blue", "g2": "red"}


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    model_store.teach(box := Box(tmp_path_factory.mktemp("grid")), "board", LESSON, progress := Silent())
    assert not progress.warnings
    return box


@pytest.fixture(scope="module")
def reader(box):
    return model_store.reader_of(box, "board")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(LESSON, tmp_path / "lesson")


def edit(folder, old, new):
    text = (folder / "lesson.toml").read_text()
    assert old in text
    (folder / "lesson.toml").write_text(text.replace(old, new))


def run(*arguments):
    printed = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False).stdout
    return [json.loads(line) for line in printed.splitlines() if line.startswith("{")]


@pytest.mark.parametrize("view", [(0, 0, 0), (25, -10, 20), (-10, 35, -30), (5, 5, 12, 1100), (-28, -22, -10, 820)])
@pytest.mark.parametrize("table", ["plain", "checks"])
def test_a_bare_grid_is_read_from_wherever_the_photo_was_taken(reader, view, table):
    assert reader.read(photo(LATER, camera(*view), table=table)).on == LATER


def test_a_hand_leaves_its_places_in_doubt(reader):
    on = reader.read(photo(LATER, hand="d4")).on
    assert on["d4"] is None
    assert all(kind in (None, LATER.get(place)) for place, kind in on.items())
    assert set(LATER) <= set(on)


@pytest.mark.parametrize("table", ["plain", "checks", "flowers"])
def test_a_table_with_no_board_is_unsure(reader, table):
    assert reader.read(cloth(table, SIZE)).as_json(list) == {"verdict": "unsure", "reason": "I can't see any board."}


def test_read_gives_json_and_a_picture(box, tmp_path):
    save(photo(LATER), tmp_path / "later.jpg")
    (told,) = run("read", "board", tmp_path / "later.jpg", "--box", box.folder, "--draw", tmp_path)
    assert (told["verdict"], told["on"]) == ("seen", LATER)
    assert cv2.imread(str(tmp_path / "later-read.jpg")).shape[1::-1] == SIZE


def test_a_film_is_followed_move_by_move(box, tmp_path):
    positions = [{"a1": "red"}, {"a1": "red", "d4": "blue"}, {"c2": "red", "d4": "blue"}, {"c2": "red"}]
    film = cv2.VideoWriter(str(tmp_path / "film.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 5, SIZE)
    for before, after, hand in zip([None, *positions], positions, [None, "d4", "c2", "d4"], strict=False):
        reaching = [photo(before, hand="f1"), photo(before, hand=hand), photo(after, hand="f2")] if before else []
        for frame in reaching + [photo(after)] * 12:
            film.write(frame)
    film.release()
    told = run("referee", "board", tmp_path / "film.avi", "--box", box.folder, "--players", 9)
    assert [line["text"] for line in told] == [
        "blue is put on d4.",
        "red moves from a1 to c2.",
        "blue is taken off d4.",
    ]
    assert told[1].items() >= {"event": "piece_moved", "kind": "red", "from": "a1", "to": "c2"}.items()


def test_a_stored_lesson_needs_no_search_of_its_photos(box, monkeypatch):
    monkeypatch.setattr(Locator, "likeliest", None)
    lesson = Lesson(model_store.lesson_of(box, "board"), accepted=True)
    assert len(Survey(lesson, declared_in(lesson)[1]).cutouts["counters"]) == len(TAUGHT)


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ('b2 = "red"', 'b9 = "red"', r"photos\.1\.on: the place 'b9' is not known"),
        ('b2 = "red"', 'b2 = "red", B2 = "blue"', "two spellings"),
        ('b2 = "red"', 'b2 = " "', r"photos\.1\.on\.b2"),
        ('"counters.jpg"', '"empty.jpg"', "there twice"),
        ('"empty.jpg"', '"bare.jpg"', r"no photo bare\.jpg"),
        ("[places]", "[places]\nfar = [9000, 10]", "outside"),
        ("[places]", "[places]\nhere = [10, 10]\nthere = [11, 10]", "here and there are the same place"),
    ],
)
def test_a_mistake_in_the_answers_is_named(folder, old, new, why):
    edit(folder, old, new)
    with pytest.raises(BadInput, match=why):
        declared_in(Lesson(folder))


@pytest.mark.parametrize(
    ("picture", "why"),
    [
        (lambda: cloth("flowers", SIZE), "any board"),
        (lambda: np.roll(photo(TAUGHT), 300, axis=1)[:, 300:], "cut off|any board"),
        (lambda: photo(LATER), "not what the lesson says"),
    ],
)
def test_a_photo_that_does_not_show_its_answers_is_named(folder, picture, why):
    save(picture(), folder / "counters.jpg")
    with pytest.raises(Retake, match=rf"counters\.jpg.*({why})"):
        BOARD.learn(Lesson(folder), Silent())
