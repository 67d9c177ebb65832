"""A lesson in the making: what is checked where, and what is kept."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import tomlkit

from calibration.errors import BadInput
from calibration.photos import Photo, load_photo
from companion.games.flash.practice.art import Art
from companion.games.flash.practice.layout import Board
from companion.practice.stage import Stage
from companion.storage.box import Box
from companion.storage.lessons import ANSWERS, Lesson
from companion.teaching import draft as drafts
from companion.teaching import model_store
from companion.teaching.draft import MOST_HINTS, Draft, OutOfDate
from companion.teaching.draft_lessons import as_lesson, sorted_into_folders
from companion.teaching.earlier import bring_back
from companion.vision.spec.sight import FolderWarning, Sight
from companion.vision.spec.steps import NOTHING, Found, OddAnswer, PhotoStep, WrongAnswer
from tests.helpers import SEED
from tests.teaching.lessons import answers_of, blurred, drafted, drawn_lessons

pytestmark = pytest.mark.slow
BLANK = Photo(np.full((60, 80, 3), 128, np.uint8))


@pytest.fixture
def lessons(tmp_path_factory):
    return drawn_lessons(tmp_path_factory.getbasetemp())


@pytest.fixture
def box(tmp_path):
    return Box(tmp_path / "box")


@pytest.fixture(scope="module")
def ready_folder(tmp_path_factory):
    box = Box(tmp_path_factory.mktemp("ready"))
    return lambda subject: drafted(box, drawn_lessons(tmp_path_factory.getbasetemp()), subject).file.folder


@pytest.fixture
def ready(ready_folder, box):
    """A draft of this test's own, with every step done."""

    def draft_of(subject):
        shutil.copytree(ready_folder(subject), box.folder / "drafts" / subject)
        return Draft.load(box, subject)

    return draft_of


@pytest.fixture
def toy(box, monkeypatch):
    """A lesson of one photo, with that first look and that learning."""

    def draft_with(look=lambda *_: Found("Got it."), learn=lambda *_: None):
        sight = Sight(learn, None, lambda: [PhotoStep("boards", "Boards", "Lay the boards.", look)])
        for module in (drafts, model_store):
            monkeypatch.setattr(module, "sight_of", lambda subject: sight)
        return Draft.begin(box, "flash")

    return draft_with


def step_named(draft, name):
    return next(step for step in draft.steps if step.name == name)


def values(draft, name):
    return {pick.key: pick.proposed for pick in draft.picks(step_named(draft, name))}


@pytest.mark.parametrize("sigma", [2.5, 8])
def test_a_blurred_photo_never_takes_the_place_of_a_good_one(ready, box, lessons, tmp_path, sigma):
    draft = ready("cat")
    before = draft.kept.photos["house"]
    trial = draft.take("house", load_photo(blurred(lessons / "cat/house.jpg", tmp_path, sigma)))
    assert "blurred" in trial.shot.words
    again = Draft.load(box, "cat")
    assert (again.kept.photos["house"], again.kept.trial, again.is_ready()) == (before, trial, True)
    again.dismiss()
    assert len(list(again.file.folder.glob("*.jpg"))) == 2


def test_a_new_photo_keeps_the_familys_answers_and_asks_again_only_for_what_was_proposed(ready, lessons):
    draft = ready("cat")
    draft.pick("floors", [("spot_floors", 0)], 3)
    spaces = draft.points(step_named(draft, "spaces"))
    moved = cv2.getRotationMatrix2D((800, 500), 12, 0.85)
    house = cv2.warpAffine(cv2.imread(str(lessons / "cat/house.jpg")), moved, (1700, 1080), borderMode=cv2.BORDER_WRAP)
    assert draft.take("house", Photo(house)) is None
    assert (draft.kept.at, set(draft.kept.done)) == ("spaces", {"house", "pieces"})
    assert np.abs(draft.points(step_named(draft, "spaces")) - cv2.transform(np.array([spaces]), moved)[0]).max() < 3
    with pytest.raises(OutOfDate):
        draft.visit("floors")
    for name in ("spaces", "spots"):
        draft.confirm(name)
    assert values(draft, "floors")["spot_floors", 0] == 3


def test_taps_do_not_follow_onto_a_photo_of_something_else(ready, lessons):
    draft = ready("cat")
    draft.take("house", load_photo(lessons / "flash/boards.jpg"))
    draft.insist("house")
    assert set(draft.points(step_named(draft, "spaces"))) == {None}


def test_a_tap_is_checked_at_once_and_the_family_may_insist_on_an_odd_one(ready, lessons):
    draft, answers = ready("cat"), answers_of(lessons / "cat")
    with pytest.raises(OddAnswer, match="no fire there"):
        draft.tap("spots", {0: tuple(np.add(answers["truck"], (250, 0)).tolist())})
    draft.tap("spots", {0: tuple(answers["spots"][8]), 8: tuple(answers["spots"][0])})
    with pytest.raises(OddAnswer, match="large fires"):
        draft.confirm("spots")
    with pytest.raises(WrongAnswer, match="taken already"):
        draft.tap("spaces", {3: tuple(answers["truck"])}, insist=True)
    with pytest.raises(OddAnswer, match="the table"):
        draft.tap("spaces", {3: (200, 200)})
    with pytest.raises(OutOfDate):
        draft.tap("spaces", {3: (5000, 200)}, insist=True)
    draft.tap("spaces", {3: (200, 200)}, insist=True)
    assert draft.points(step_named(draft, "spaces"))[3] == (200, 200)


@pytest.mark.parametrize(
    ("subject", "step", "key", "value", "said"),
    [
        ("cat", "floors", ("space_floors", 0), 2, "Space 1 has to be on the ground floor"),
        ("cat", "floors", ("space_floors", 9), 1, "Space 10 is on a lower floor"),
        ("ambulance", "ends", ("ends", "red-1", "left"), NOTHING, "Check: red house 1"),
        ("flash", "counts", ("longest_hose",), 11, "don't fit between"),
        ("flash", "counts", ("hydrant_spaces",), 7, "cannot have more spaces"),
    ],
)
def test_a_wrong_choice_is_named_at_its_step(ready, subject, step, key, value, said):
    draft = ready(subject)
    if key == ("hydrant_spaces",):
        draft.pick(step, [("longest_hose",)], 6)
    draft.pick(step, [key], value)
    with pytest.raises(WrongAnswer, match=said):
        draft.confirm(step)
    assert not draft.is_ready()


def test_corners_in_the_wrong_order_are_named_at_their_step(ready):
    draft = ready("flash")
    first, second, *_ = draft.points(step_named(draft, "corners"))
    draft.tap("corners", {0: second, 1: first})
    with pytest.raises(WrongAnswer, match="clockwise"):
        draft.confirm("corners")


def test_the_tiles_are_counted_and_none_twice(ready, lessons):
    draft = ready("flash")
    tiles = step_named(draft, "tiles")
    draft.remove("tiles-2")
    assert (draft.kept.at, draft.tally(tiles).words) == ("tiles", "30 of 60 tiles")
    for wrong, said in [
        ("flash/tiles-1", "seen these"),
        ("flash/starts", "starting tiles"),
        ("cat/house", "look like"),
    ]:
        assert said in draft.take("tiles", load_photo(lessons / f"{wrong}.jpg")).shot.words
    assert draft.take("tiles", load_photo(lessons / "flash/tiles-2.jpg")) is None
    assert draft.tally(tiles).words == "60 of 60 tiles"
    assert draft.is_ready()


def test_an_empty_board_is_no_hose_and_the_firefighter_is_missed(ready, lessons):
    stage, scene = Stage(SEED), Stage(SEED).empty()
    Board(0, (900, 500), 4, Art(SEED).longest_hose).draw(scene, Art(SEED))
    assert "with the hose on it" in ready("flash").take("hose", Photo(stage.lit(scene))).shot.words
    house, pieces = (cv2.imread(str(lessons / f"cat/{name}.jpg")) for name in ("house", "pieces"))
    x, y = answers_of(lessons / "cat")["truck"]
    pieces[y - 50 : y + 50, x - 50 : x + 50] = house[y - 50 : y + 50, x - 50 : x + 50]
    assert ready("cat").take("pieces", Photo(pieces)).shot.words == "Put the firefighter on the truck."


def test_a_house_with_the_fires_on_can_be_mended_without_tapping_again(box, ready, lessons):
    draft = ready("cat")
    draft.take("house", load_photo(lessons / "cat/pieces.jpg"))
    draft.confirm("spaces")
    assert "not on that of the empty house" in draft.take("pieces", load_photo(lessons / "cat/pieces.jpg")).shot.words
    draft.take("house", load_photo(lessons / "cat/house.jpg"))
    for name in ("spaces", "spots", "floors"):
        draft.confirm(name)
    assert draft.is_ready()


def test_like_rolls_are_grouped_and_only_the_last_name_is_proposed(box, lessons):
    draft, lesson = Draft.begin(box, "ambulance-die"), Lesson(lessons / "ambulance-die")
    for name in ("one/1", "two/1", "car/1", "car/2", "one/2", "two/2"):
        assert draft.take("rolls", load_photo(lesson.path_of(name))) is None
    assert "have this roll already" in draft.take("rolls", load_photo(lesson.path_of("two/2"))).shot.words
    groups = [list(group) for group in draft.tally(draft.steps[0]).groups]
    assert groups == [["rolls-1", "rolls-5"], ["rolls-2", "rolls-6"], ["rolls-3", "rolls-4"]]
    draft.confirm("rolls")
    draft.pick("faces", [(name,) for name in groups[0]], "one")
    assert list(values(draft, "faces").values()) == ["one", "one", None, None, None, None]
    draft.pick("faces", [(name,) for name in groups[1]], "two")
    assert values(draft, "faces")["rolls-3",] == "car"
    draft.pick("faces", [("rolls-5",)], NOTHING)
    with pytest.raises(WrongAnswer, match="too few rolls of: One step"):
        draft.confirm("faces")
    draft.take("rolls", load_photo(lesson.path_of("one/3")))
    assert (draft.kept.at, draft.kept.done) == ("rolls", ["rolls"])
    draft.confirm("faces")
    names = sorted_into_folders(draft.steps, draft.kept, values(draft, "faces"))[0]
    assert [name for name in names if name.startswith("one")] == ["one/rolls-1", "one/rolls-7"]
    assert len(names) == 6


@pytest.mark.parametrize("subject", [pytest.param("flash", marks=pytest.mark.long), "ambulance", "ambulance-die"])
def test_a_taught_lesson_opens_whole_however_it_was_spelt(box, lessons, subject):
    folder = shutil.copytree(lessons / subject, box.folder / "lessons" / subject / "1")
    if subject == "flash":  # from a phone's folder: twice the size, and other spellings
        answers = answers_of(folder)
        cv2.imwrite(str(folder / "Hose.PNG"), cv2.resize(cv2.imread(str(folder / "hose.jpg")), None, fx=2, fy=2))
        (folder / "hose.jpg").unlink()
        answers["Hose-Corners"] = (2 * np.array(answers.pop("hose_corners"))).tolist()
        (folder / ANSWERS).write_text(tomlkit.dumps(answers))
    draft = Draft.begin(box, subject, adding=True)
    assert (draft.is_ready(), draft.kept.at) == (True, None)
    assert len(draft.kept.photos) == len(Lesson(folder).names())
    if subject == "flash":
        share = np.array(draft.points(step_named(draft, "corners"))) / draft.kept.photos["hose"].size
        assert share * (1920, 1080) == pytest.approx(np.array(answers_of(lessons / subject)["hose_corners"]), abs=1)
        assert draft.tally(step_named(draft, "tiles")).count == 60
    for step in draft.steps:
        draft.confirm(step.name)
    names, answers = sorted_into_folders(draft.steps, draft.kept, {a.key: a.value for a in draft.kept.answers})
    with as_lesson(draft.file, {to: draft.kept.photos[name] for to, name in names.items()}, answers) as lesson:
        if subject == "ambulance":
            assert answers_of(lesson.folder) == answers_of(folder)
        if subject == "ambulance-die":
            assert [len(lesson.names(face)) for face in ("one/", "two/", "car/", "table")] == [3, 3, 3, 1]


def test_road_ends_that_the_family_mended_are_not_proposed_again(box, lessons):
    folder = shutil.copytree(lessons / "ambulance", box.folder / "lessons" / "ambulance" / "1")
    answers = answers_of(folder)
    answers["ends"]["red-1"] = {"top": "blue", "right": "red"}
    (folder / ANSWERS).write_text(tomlkit.dumps(answers))
    ends = values(Draft.begin(box, "ambulance", adding=True), "ends")
    assert [ends["ends", "red-1", side] for side in ("top", "right", "bottom", "left")] == ["blue", "red", "", ""]


@pytest.mark.parametrize(
    ("file", "content", "at"),
    [
        ("pieces.jpg", b"", "pieces"),
        (ANSWERS, b"", "spaces"),
        (ANSWERS, b"\0\0=", "spaces"),
        (ANSWERS, b"truck = 'here'\nspaces = [[1, -2], true]\nspot_floors = [1.5]", "spaces"),
    ],
)
def test_a_damaged_lesson_opens_at_what_it_has_lost(box, lessons, file, content, at):
    folder = shutil.copytree(lessons / "cat", box.folder / "lessons" / "cat" / "1")
    (folder / file).write_bytes(content)
    draft = Draft.begin(box, "cat", adding=True)
    assert (draft.kept.at, "house" in draft.kept.photos) == (at, True)


def test_taps_on_what_was_missed_go_with_their_photo_and_have_an_end(toy):
    def look(lesson, name, given):
        raise lesson.needs_tap(name, f"{len(lesson.hints(name))} taps")

    draft = toy(look)
    draft.take("boards", BLANK)
    for number in range(MOST_HINTS):
        draft.hint("boards", (number, 2))
    assert draft.kept.trial.shot.words == f"{MOST_HINTS} taps"
    with pytest.raises(WrongAnswer, match="does not help"):
        draft.hint("boards", (1, 3))
    assert draft.take("boards", BLANK).shot.words == "0 taps"


def test_the_error_gives_lines_that_work_in_lesson_toml(tmp_path):
    cv2.imwrite(str(tmp_path / "starts.jpg"), BLANK.image)
    said = str(Lesson(tmp_path).needs_tap("starts", "I can't find the nozzle."))
    assert said.startswith("Take starts.jpg again: I can't find the nozzle.")
    (tmp_path / ANSWERS).write_text(said[said.index("[taps]") :].replace("x, y", "7, 8"))
    assert Lesson(tmp_path).hints("starts").tolist() == [[7, 8]]
    assert not Lesson(tmp_path).has_answers()


def test_a_photo_that_only_seems_wrong_counts_once_the_family_insists(toy):
    draft = toy(lambda *_: Found("I see 1 board.", odd=True))
    draft.take("boards", BLANK)
    assert not draft.is_ready()
    draft.insist("boards")
    assert draft.is_ready()


def test_no_warning_names_a_file_or_doubts_what_was_confirmed(toy):
    def learn(lesson, progress):
        for warning in ("Plain.", FolderWarning("Check the ends."), FolderWarning("pieces.jpg: Glare.", "Glare.")):
            progress.warn(warning)

    draft = toy(learn=learn)
    draft.take("boards", BLANK)
    assert draft.teach() == ["Plain.", "Glare."]


def test_a_lesson_that_no_longer_works_is_not_brought_back(toy, box):
    def learn(lesson, progress):
        if lesson.folder.name == "3":
            raise BadInput("no")

    for _ in range(2):
        (draft := toy(learn=learn)).take("boards", BLANK)
        draft.teach()
    with pytest.raises(BadInput):
        bring_back(box, "flash")
    assert sorted(path.name for path in box.lesson_folder("flash").parent.iterdir()) == ["1", "2"]


@pytest.mark.parametrize("content", [b"", b"\0" * 50, b'{"format": 1, "at', b"[]", b'{"format": 1, "photos": 3}'])
def test_a_damaged_draft_is_set_aside_with_its_photos(toy, box, content):
    (draft := toy()).take("boards", BLANK)
    (draft.file.folder / "draft.json").write_bytes(content)
    assert Draft.load(box, "flash") is None
    assert len(list(box.folder.glob("drafts/flash.damaged-1/*.jpg"))) == 1


def test_a_newer_draft_is_left_untouched(toy, box):
    path = toy().file.folder / "draft.json"
    path.write_text(newer := json.dumps({**json.loads(path.read_text()), "format": 2}))
    with pytest.raises(BadInput, match="newer"):
        Draft.begin(box, "flash")
    assert path.read_text() == newer


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:999])])
def test_a_photo_that_has_gone_or_is_cut_short_is_asked_for_again(ready, box, spoil):
    draft = ready("cat")
    spoil(draft.file.path_of(draft.kept.photos["pieces"]))
    draft = Draft.load(box, "cat")
    assert (draft.kept.at, draft.kept.done) == ("pieces", ["house", "spaces"])
