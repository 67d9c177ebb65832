import math
from random import Random

import cv2
import numpy as np
import pytest

from calibration.errors import BadInput
from companion.games.ambulance.practice.art import art_of
from companion.practice.paint import INK, PAPER, Canvas
from companion.practice.stage import placed, put
from companion.storage.lessons import Lesson
from companion.vision.pieces.sight import PiecesReader, learn
from companion.vision.spec.sight import Silent
from tests.vision.drawn import CLOTHS, cloth, photograph, save

TABLE = (720, 520)
STREETS = dict(list(art_of(1).streets.items())[:9])


def letter(text, round_token=False):
    canvas = Canvas(72, 72)
    if round_token:
        canvas.oval((36, 36), 35, (225, 185, 125))
    else:
        canvas.box((0, 0), (72, 72), PAPER, 4)
    canvas.text((36, 36), text, 46)
    return canvas.sprite()


def domino(*halves):
    two, canvas = [(-1, -1), (1, 1)], Canvas(112, 56)
    spots = [[], [(0, 0)], two, [*two, (0, 0)], [*two, (1, -1), (-1, 1)]]
    canvas.box((0, 0), (112, 56), PAPER, 4)
    canvas.line([(56, 6), (56, 50)], INK, 2)
    for middle, count in zip((28, 84), halves, strict=True):
        for x, y in spots[count]:
            canvas.oval((middle + 14 * x, 28 + 14 * y), 5, INK)
    return canvas.sprite()


LETTERS = {text: letter(text) for text in "CDEFGOPQ"}
TOKENS = {text: letter(text, round_token=True) for text in "AKMRSY"}
DOMINOES = {f"{a}-{b}": domino(a, b) for a, b in ((0, 1), (1, 1), (1, 2), (2, 3), (3, 4), (4, 4), (0, 4))}


def reader_of(sprites, folder, off=(0, 0)):
    """Each crop is cut from a photo, that many pixels off."""
    for name, sprite in sprites.items():
        high, wide = sprite.shape[:2]
        scene = np.full((high + 40, wide + 40, 3), (50, 80, 120), np.uint8)
        put(scene, sprite, (wide / 2 + 19.5 + off[0], high / 2 + 19.5 + off[1]))
        save(photograph(scene)[20:-20, 20:-20], folder / f"{name}.jpg")
    return PiecesReader(learn(Lesson(folder), Silent()))


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    return reader_of(STREETS, tmp_path_factory.mktemp("streets"))


@pytest.fixture(scope="module")
def letters(tmp_path_factory):
    return reader_of(LETTERS, tmp_path_factory.mktemp("letters"))


def scattered(sprites, scene):
    chance, truth = Random(3), []
    for number, (name, sprite) in enumerate(list(sprites.items())[:8]):
        at, angle = (105 + 170 * (number % 4), 160 + 200 * (number // 4)), chance.uniform(0, 360)
        put(scene, sprite, at, angle)
        truth.append((name, at, angle))
    return scene, truth


def named(reading):
    return sorted(piece.name for piece in reading.pieces if piece.name)


def assert_all_read(reading, truth, turned=True):
    assert named(reading) == sorted(name for name, _, _ in truth)
    for name, at, angle in truth:
        (piece,) = (piece for piece in reading.pieces if piece.name == name)
        assert math.dist(piece.centre, at) < 8
        assert not turned or abs(math.remainder(piece.angle - angle, 360)) < 5


@pytest.mark.parametrize("kind", CLOTHS)
def test_look_alike_cards_are_told_apart_on_any_cloth(streets, kind):
    scene, truth = scattered(STREETS, cloth(kind, TABLE))
    assert_all_read(streets.read(photograph(scene, light=(0.6, 0.75, 0.9))), truth)


@pytest.mark.parametrize("kind", ["checks", "flowers"])
def test_a_bare_cloth_has_no_pieces(streets, kind):
    assert named(streets.read(photograph(cloth(kind, TABLE)))) == []


def test_touching_cards_with_figures_on_them(streets):
    scene, truth, figure = cloth("plain", TABLE), [], Canvas(40, 40)
    figure.oval((20, 20), 19, (150, 20, 140))
    for number, (name, sprite) in enumerate(STREETS.items()):
        at = placed(((number % 3 - 1) * len(sprite), (number // 3 - 1) * len(sprite)), (360, 260), 8)
        put(scene, sprite, at, 8 + 90 * number)
        if number % 3 == 1:
            put(scene, figure.sprite(), at, thick=4)
        truth.append((name, at, 8 + 90 * number))
    assert_all_read(streets.read(photograph(scene)), truth)


def test_a_camera_at_the_side_of_the_table(letters):
    scene, truth = scattered(LETTERS, cloth("stripes", TABLE))
    corners = np.float32([(0, 0), (720, 0), (720, 520), (0, 520)])
    view = cv2.getPerspectiveTransform(corners, np.float32([(110, 190), (610, 190), (720, 520), (0, 520)]))
    seen = [(name, cv2.perspectiveTransform(np.float32([[at]]), view)[0, 0], 0) for name, at, _ in truth]
    assert_all_read(letters.read(photograph(cv2.warpPerspective(scene, view, TABLE))), seen, turned=False)


def test_a_piece_that_was_never_taught_is_not_named_after_its_look_alike(letters):
    strangers = {text: letter(text) for text in "RBL"}
    scene, _ = scattered({**strangers, **{text: LETTERS[text] for text in "CDEGP"}}, cloth("plain", TABLE))
    assert named(letters.read(photograph(scene))) == list("CDEGP")


def test_a_covered_mark_leaves_both_faces_open(letters):
    scene, truth = scattered(LETTERS, cloth("plain", TABLE))
    _, at, angle = truth[list(LETTERS).index("E")]
    figure = Canvas(44, 22)
    figure.box((0, 0), (44, 22), (200, 30, 30), 6)
    put(scene, figure.sprite(), placed((0, 19), at, angle), angle, thick=3)
    assert named(letters.read(photograph(scene))) == list("CDFGOPQ")


def test_the_dots_of_a_cloth_are_no_pips_and_careless_crops_will_do(tmp_path):
    reader = reader_of(DOMINOES, tmp_path, off=(4, 4))
    scene, truth = scattered(DOMINOES, cloth("dots", TABLE, pitch=30))
    assert_all_read(reader.read(photograph(scene)), truth, turned=False)
    assert named(reader.read(photograph(cloth("dots", TABLE, pitch=30)))) == []


def test_round_tokens_on_another_cloth_than_their_crops(tmp_path):
    scene, truth = scattered(TOKENS, cloth("checks", TABLE, pitch=36))
    assert_all_read(reader_of(TOKENS, tmp_path).read(photograph(scene)), truth, turned=False)


def outline_card(count, ink):
    card = np.full((96, 150, 4), (235, 235, 235, 255), np.uint8)
    for number in range(count):
        middle = round(75 + 42 * (number - (count - 1) / 2)), 48
        cv2.ellipse(card, middle, (14, 32), 0, 0, 360, (*ink, 255), 2, cv2.LINE_AA)
    return card


@pytest.mark.parametrize("saturation", [1, 2.2])
def test_white_cards_with_thin_print_are_found_by_their_outlines_and_named_by_their_ink(tmp_path, saturation):
    inks = {"red": (130, 120, 210), "orange": (120, 170, 220), "purple": (150, 110, 130)}
    cards = {f"{count}-{name}": outline_card(count, ink) for count in (1, 2) for name, ink in inks.items()}
    scene, truth = scattered(cards, np.full((*TABLE[::-1], 3), 20, np.uint8))
    photo = cv2.transform(photograph(scene), saturation * np.eye(3) + (1 - saturation) / 3)
    assert_all_read(reader_of(cards, tmp_path).read(photo), truth, turned=False)


def test_a_stored_blank_crop_is_not_refused(tmp_path):
    save(np.full((80, 80, 3), 200, np.uint8), tmp_path / "blank.jpg")
    assert list(learn(Lesson(tmp_path, accepted=True), Silent()).pack.templates) == ["blank"]


def test_a_larger_photo_in_portrait(letters):
    scene, _ = scattered(LETTERS, cloth("plain", TABLE))
    photo = cv2.rotate(cv2.resize(photograph(scene), None, fx=2.2, fy=2.2), cv2.ROTATE_90_CLOCKWISE)
    assert named(letters.read(photo)) == list(LETTERS)


@pytest.mark.parametrize(
    ("spoil", "plain"),
    [
        (lambda scene: cv2.blur(scene, (11, 1)), "DEFGOP"),
        (lambda scene: scene[:, :450], "CDGO"),
        (lambda scene: scene // 25, "CDEFGOPQ"),
    ],
    ids=["smeared", "half out of view", "dark"],
)
def test_a_poor_photo_gives_what_is_plain_in_it_and_no_wrong_name(letters, spoil, plain):
    scene, truth = scattered(LETTERS, cloth("plain", TABLE))
    reading = letters.read(photograph(spoil(scene)))
    assert set(named(reading)) >= set(plain)
    nearest = [min(truth, key=lambda one: math.dist(one[1], piece.centre))[0] for piece in reading.pieces]
    assert all(piece.name in (None, name) for piece, name in zip(reading.pieces, nearest, strict=True))


def test_the_pieces_of_another_game_are_not_named(streets, letters):
    assert named(streets.read(photograph(scattered(DOMINOES, cloth("plain", TABLE))[0]))) == []
    assert named(letters.read(photograph(scattered(STREETS, cloth("plain", TABLE))[0]))) == []


def test_a_grey_photo_is_named_as_the_trouble(streets):
    grey = cv2.cvtColor(scattered(STREETS, cloth("plain", TABLE))[0], cv2.COLOR_BGR2GRAY)
    assert "grey" in streets.read(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)).reason


@pytest.mark.parametrize(
    ("crop", "said"), [(np.full((80, 80, 3), 200, np.uint8), "blank"), (cloth("checks", (400, 20)), "thin strip")]
)
def test_a_useless_crop_is_refused_by_name(tmp_path, crop, said):
    save(photograph(crop), tmp_path / "bad.jpg")
    with pytest.raises(BadInput, match=f"bad.jpg.*{said}"):
        learn(Lesson(tmp_path), Silent())
