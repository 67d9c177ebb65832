import math

import cv2
import numpy as np

from companion.vision.cards.numbers import numbers_on
from companion.vision.cards.pack import learn_pack
from companion.vision.geometry import degrees_of
from tests.vision.drawn import cloth

INKS = (60, 60, 200), (40, 190, 230), (200, 110, 50), (160, 60, 130)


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
    twins = learn_pack(pictures, 160, 8, [list(pictures)]).twins["1"]
    assert {name for name, pose, _ in twins if math.cos(math.radians(degrees_of(pose))) > 0.9} == {"2", "3"}
