import cv2
import numpy as np

from companion.vision.cards.numbers import numbers_on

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
