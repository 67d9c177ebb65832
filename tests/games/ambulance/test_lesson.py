import cv2
import numpy as np
import pytest

from calibration.errors import BadInput, Retake
from companion.engine.rules import Setup
from companion.games.ambulance.deck import COLOURS, HOSPITAL, HOUSES, SIDES, STREETS
from companion.games.ambulance.deck_words import card_words
from companion.games.ambulance.game import GAME
from companion.games.ambulance.lesson import layout
from companion.games.ambulance.lesson.order import miscoloured, order_doubts, propose_ends
from companion.games.ambulance.lesson.packs import cut_emergencies, cut_streets
from companion.games.ambulance.practice.art import art_of
from companion.games.ambulance.reader.table import TableReader
from companion.games.ambulance.sight import SIGHT
from companion.practice.paint import PAPER
from companion.practice.stage import HEIGHT, WIDTH, write_answers
from companion.storage.lessons import Lesson
from companion.vision.spec.sight import Silent
from tests.games.ambulance.tables import checks, flowers, learnt, photo_of, said, spread, table_with, truth_of

pytestmark = pytest.mark.slow


def pictures(sprites, lamp=(1, 1, 1)):
    return {name: cv2.transform(sprite[..., :3].copy(), np.diag(lamp)) for name, sprite in sprites.items()}


def refusal(folder):
    with pytest.raises(Retake) as raised:
        SIGHT.learn(Lesson(folder), Silent())
    return raised.value.photo, raised.value.why


def warnings_of(table, folder):
    learnt(table, folder, progress := Silent())
    return progress.warnings


@pytest.mark.parametrize("seed", range(1, 13))
def test_the_ends_are_proposed_as_they_are_printed(seed):
    art, lamp = art_of(seed), [(1.0, 1, 1), (0.6, 0.85, 1), (0.6, 0.5, 0.45)][seed % 3]
    assert propose_ends(pictures(art.streets, lamp)) == art.ends
    assert miscoloured(pictures(art.emergencies, lamp)) == []


def test_a_house_that_no_road_reaches_is_a_warning(tmp_path):
    table = table_with(0)
    near, far = table.art.ends[HOSPITAL]["right"], next(c for c in COLOURS if c != table.art.ends[HOSPITAL]["right"])
    for card, ends in table.art.ends.items():
        ends.update(dict.fromkeys(ends, far if card == "blue-3" else near))
    assert "no road leads to: blue house 3. " in warnings_of(table, tmp_path)[-1]


def test_a_card_that_lies_otherwise_than_its_answers_say_is_a_warning(tmp_path):
    table = table_with(0)
    table.art.streets["red-2"] = np.rot90(table.art.streets["red-2"]).copy()
    (warning,) = warnings_of(table, tmp_path)
    assert warning.endswith("look different to me: red house 2.")


def test_emergency_cards_in_the_wrong_column_are_a_warning(tmp_path):
    table = table_with(0)
    cards = table.art.emergencies
    cards["blue-1"], cards["purple-1"] = cards["purple-1"], cards["blue-1"]
    (warning,) = warnings_of(table, tmp_path)
    assert warning.endswith("another colour: blue house 1 and purple house 1.")


@pytest.mark.parametrize(
    ("pack", "one", "other", "said"),
    [
        ("streets", "red-1", "red-3", "match their emergency cards: red house 1 and red house 3."),
        ("streets", "yellow-2", "blue-2", "match their emergency cards: yellow house 2 and blue house 2."),
        ("emergencies", "blue-1", "blue-2", "another number: blue house 1 and blue house 2."),
    ],
)
def test_two_cards_that_changed_places_are_named(tmp_path, pack, one, other, said):
    table = table_with(0)
    for cards in (getattr(table.art, pack), *([table.art.ends] if pack == "streets" else [])):
        cards[one], cards[other] = cards[other], cards[one]
    assert warnings_of(table, tmp_path)[0].endswith(said)


@pytest.mark.parametrize("cloth", [pytest.param(checks, marks=pytest.mark.long), flowers])
def test_it_is_taught_on_a_patterned_cloth(tmp_path, cloth):
    spread(table := table_with(3, 2), cloth())
    table.stage.save(table.stage.empty(), tmp_path / "table.jpg")
    assert said(TableReader(learnt(table, tmp_path)).read(photo_of(table))) == truth_of(table)


def test_a_flowery_cloth_with_no_photo_of_it_is_named_as_the_cause(tmp_path):
    spread(table := table_with(3, 2), flowers())
    table.write_lesson(tmp_path)
    assert "the cloth's pattern" in refusal(tmp_path)[1]


@pytest.mark.long
def test_pale_cards_on_a_pale_cloth_are_cut_out_whole(tmp_path):
    spread(table := table_with(), np.full((HEIGHT, WIDTH, 3), PAPER[::-1]))
    for card in table.art.emergencies.values():
        for frame in (card[:8], card[:100, :7], card[:100, -7:]):  # only its lower edge stays red
            frame[..., :3] = PAPER[::-1] * (frame[..., 3:] / 255)
    model = learnt(table, tmp_path)
    assert {card.extent[1] > card.extent[0] for card in model.emergencies.templates.values()} == {True}
    assert model.emergencies.side == pytest.approx(84, abs=3)
    table.stage = table_with().stage
    assert said(TableReader(model).read(photo_of(table))) == truth_of(table)


def test_lost_cards_are_named_and_the_rest_is_read(tmp_path):
    table = table_with(3, 1)
    lost = next(card for card in HOUSES if card not in table.road)
    table.art.streets[lost] *= 0
    table.art.emergencies["yellow-3"] *= 0
    model = learnt(table, tmp_path, progress := Silent())
    assert f"street cards: {card_words(lost)}. Is it lost?" in progress.warnings[0]
    assert "emergency cards: yellow house 3. Is it lost?" in progress.warnings[1]
    del table.row[lost]
    assert said(TableReader(model).read(photo_of(table))) == truth_of(table) | {"face_down": 10}
    state = GAME.rules.start(Setup(2, GAME.taught(model))).state
    assert (set(STREETS) - set(state.row), set(HOUSES) - set(state.pile)) == ({lost}, {"yellow-3"})
    asked = SIGHT.steps()[0].look(Lesson(tmp_path), "streets", {})
    assert (asked.odd, asked.words) == (True, progress.warnings[0])
    write_answers(tmp_path, {"ends": model.ends, "lost_streets": [lost], "lost_emergencies": ["yellow-3"]})
    SIGHT.learn(Lesson(tmp_path), progress := Silent())
    assert not any("lost" in warning for warning in progress.warnings)


def test_a_stored_lesson_needs_no_finder_and_is_turned_if_it_is_upside_down(tmp_path, monkeypatch):
    (table := table_with(3, 1)).write_lesson(tmp_path)
    cv2.imwrite(path := str(tmp_path / "streets.jpg"), cv2.imread(path)[::-1, ::-1])
    lesson = Lesson(tmp_path, accepted=True)
    streets = cut_streets(lesson)
    emergencies, _extras = cut_emergencies(lesson, streets)
    with pytest.raises(Retake, match="upside down"):  # with no answers to go by, as in the wizard
        order_doubts(Lesson(tmp_path), streets, emergencies)
    monkeypatch.setattr(layout, "spread_of", lambda *_, **__: pytest.fail("the cards were searched for again"))
    assert said(TableReader(SIGHT.learn(lesson, Silent())).read(photo_of(table))) == truth_of(table)


def lose_the_hospital(art):
    art.streets[HOSPITAL] *= 0


def lose_the_ambulance(art):
    art.ambulance *= 0


def leave_a_street_face_down(art):
    art.streets["yellow-3"] = art.street_back


def leave_an_emergency_face_down(art):
    art.emergencies["red-3"] = art.emergency_back


def show_one_number_twice(art):
    art.emergencies["red-3"] = art.emergencies["red-2"]


def swap_the_backs(art):
    art.street_back, art.emergency_back = art.emergency_back, art.street_back


def put_the_ambulance_first(art):
    art.street_back, art.ambulance = art.ambulance, art.street_back


@pytest.mark.parametrize(
    ("slip", "photo", "why"),
    [
        (lose_the_hospital, "streets.jpg", "the hospital. Is it lost?"),
        (lose_the_ambulance, "emergencies.jpg", "the ambulance. Is it lost?"),
        (leave_a_street_face_down, "streets.jpg", "face down: yellow house 3"),
        (leave_an_emergency_face_down, "emergencies.jpg", "face down: red house 3"),
        (show_one_number_twice, "emergencies.jpg", "look the same: red house 2 and red house 3"),
        (swap_the_backs, "emergencies.jpg", "the last column"),
        (put_the_ambulance_first, "emergencies.jpg", "the last column"),
    ],
)
def test_a_slip_in_laying_out_names_the_photo_to_take_again(tmp_path, slip, photo, why):
    table = table_with(0)
    slip(table.art)
    table.write_lesson(tmp_path)
    named, said_why = refusal(tmp_path)
    assert named == photo
    assert why in said_why


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda photo, folder: photo[::-1, ::-1], "upside down"),
        (lambda photo, folder: cv2.GaussianBlur(photo, (0, 0), 4), "blurred"),
        (lambda photo, folder: photo // 12, "too dark"),
        (lambda photo, folder: photo[:, : WIDTH // 2 + 420], "out of the picture"),
        (lambda photo, folder: np.repeat(photo[..., 1:2], 3, axis=2), "grey"),
        (lambda photo, folder: table_with(0).stage.empty(), "I count 0 things"),
        (lambda photo, folder: cv2.imread(str(folder / "emergencies.jpg")), "larger or smaller"),
    ],
)
def test_a_photo_that_will_not_do_is_refused(tmp_path, spoil, why):
    table_with(0).write_lesson(tmp_path)
    path = str(tmp_path / "streets.jpg")
    cv2.imwrite(path, spoil(cv2.imread(path), tmp_path))
    named, said_why = refusal(tmp_path)
    assert named == "streets.jpg"
    assert why in said_why


def test_a_road_with_too_many_ends_is_refused_by_its_card(tmp_path):
    table = table_with(0)
    write_answers(tmp_path, {"ends": table.art.ends | {"red-1": dict.fromkeys(SIDES, "red")}})
    with pytest.raises(BadInput, match="red-1 needs 2"):
        SIGHT.learn(Lesson(tmp_path), Silent())
