import math

import cv2
import numpy as np
import pytest

from companion.vision.classify.numbers import numbers_on
from companion.vision.core.geometry import UNIT_CORNERS, Pyramid, degrees_of, pose_at, transform
from companion.vision.core.templates import Template
from companion.vision.pieces.finder import Finder
from companion.vision.pieces.identify import named
from companion.vision.pieces.pack import BACK, TaughtCatalogue, laid_like, learn_pack
from companion.vision.register.aligner import align, occlusion_masked
from tests.vision.drawn import cloth

INKS = (60, 60, 200), (40, 190, 230), (200, 110, 50), (160, 60, 130)


def pack_of(pictures, suits=()):
    return learn_pack([Template(*pair) for pair in pictures.items()], 160, 8, suits)


def numbered(number, ink, size=2.0, at=(80, 80), card=None):
    card = np.full((160, 160, 3), ink, np.uint8) if card is None else card
    cv2.circle(card, at, round(22 * size), (245, 245, 245), -1, cv2.LINE_AA)
    origin = round(at[0] - 10 * size), round(at[1] + 10 * size)
    return cv2.putText(card, str(number), origin, 0, size, (20, 20, 20), round(2.5 * size), cv2.LINE_AA)


def test_a_stroke_that_every_card_has_is_not_taken_for_its_number():
    rows = [[numbered(number, ink) for ink in INKS] for number in (1, 2, 3)]
    cards = {}
    for number in (1, 2, 3):
        for colour, ink in enumerate(INKS):
            small = cv2.GaussianBlur(numbered(number, ink, 0.8, (135, 135)), (0, 0), 1.3)
            cards[f"{colour}-{number}"] = numbered(1, ink, 2, (55, 55), small)
    read = {name: number.index + 1 for name, number in numbers_on(cards, rows).items()}
    assert len(read) >= 8
    assert read == {name: int(name[-1]) for name in read}


def test_the_cards_of_a_suit_are_twins_even_with_cloth_in_their_pictures():
    pictures = {str(number): numbered(number, INKS[0]) for number in (1, 2, 3)}
    for number, picture in enumerate(pictures.values()):
        inner = picture[14:-14, 14:-14].copy()
        picture[:] = np.roll(cloth("checks", (160, 160), pitch=40), 13 * number, (0, 1))
        picture[14:-14, 14:-14] = inner
    twins = pack_of(pictures, [list(pictures)]).twins["1"]
    assert {name for name, pose, _ in twins if math.cos(math.radians(degrees_of(pose))) > 0.9} == {"2", "3"}


def street(houses, off=0):
    """A straight road on a busy ground, cut out so many pixels off."""
    ground = np.random.default_rng(0).integers(70, 190, (25, 25, 3), np.uint8)
    card = cv2.resize(ground, (200, 200), interpolation=cv2.INTER_CUBIC)
    cv2.rectangle(card, (0, 80), (200, 120), (50, 50, 50), -1)
    for at, ink in zip(((45, 50), (100, 50)), houses, strict=True):
        cv2.circle(card, at, 22, ink, -1, cv2.LINE_AA)
    return card[20 + off : 180 + off, 20 + off : 180 + off].copy()


def test_another_faces_houses_are_not_taken_for_something_that_lies_on_the_card():
    pictures = {"own": street(INKS[:2], 9), "other": street(INKS[2:]), BACK: numbered(0, INKS[3])}
    finder = Finder(pack_of(pictures))
    photo = Pyramid(np.pad(street(INKS[:2]), ((40, 40), (40, 40), (0, 0)), "edge"))
    mistaken = occlusion_masked(photo, align(photo, finder.pack.templates["other"], pose_at((119.5, 119.5), 160)))
    assert mistaken.visible < 1
    card = named(photo, finder.classifier, mistaken)
    assert (card.label, card.visible, card.sure) == ("own", 1, True)


def test_a_card_that_was_cut_with_one_corner_astray_is_set_against_its_twins_in_perspective():
    whole = {str(number): numbered(number, INKS[2], 1.2) for number in (1, 2, 3)}
    for card in whole.values():
        house = np.array([(22, 138), (22, 60), (80, 12), (138, 60), (138, 138)])
        cv2.polylines(card, [house], True, (235, 235, 235), 5, cv2.LINE_AA)
    square = np.float32([(0, 0), (160, 0), (160, 160), (0, 160)])
    astray = cv2.getPerspectiveTransform(square + np.float32([(0, 0), (18, -4), (0, 0), (0, 0)]), square)
    pictures = {**whole, "2": cv2.warpPerspective(whole["2"], astray, (160, 160), borderMode=cv2.BORDER_REPLICATE)}
    pack = pack_of(pictures, [list(pictures)])
    photo = Pyramid(np.pad(whole["2"], ((40, 40), (40, 40), (0, 0)), "edge"))
    affine = [align(photo, pack.templates[name], pose_at((119.5, 119.5), 160)) for name in "32"]
    assert affine[0].correlation > affine[1].correlation
    assert max(TaughtCatalogue(pack).contenders(photo, affine), key=lambda match: match.correlation).label == "2"


@pytest.mark.parametrize("astray", [pose_at((0, 0)), pose_at((0.2, -0.25), 1, 42)], ids=["as it lies", "by the cloth"])
def test_a_card_whose_outline_is_astray_is_laid_like_the_others_of_its_suit(astray):
    photo, poses = cloth("checks", (700, 360), pitch=40), [pose_at((x - 0.5, 179.5), 160) for x in (150, 500)]
    for number, left in ((1, 70), (3, 420)):
        card = np.full((160, 160, 3), 240, np.uint8)
        cv2.fillPoly(card, [np.array([(25, 140), (25, 65), (80, 15), (135, 65), (135, 140)])], INKS[3])
        photo[100:260, left : left + 160] = numbered(number, None, 1.2, (80, 95), card)
    mate, true, seen = (transform(pose, UNIT_CORNERS) for pose in (*poses, poses[1] @ astray))
    assert laid_like(Pyramid(photo), seen, [mate]) == pytest.approx(true, abs=3)
