"""What each of the lesson's two photos shows, card by card."""

from dataclasses import dataclass, replace

import numpy as np

from calibration.images import Image
from companion.games.ambulance.deck import HOSPITAL, HOUSES, STREETS
from companion.games.ambulance.deck_words import card_words, cards_words
from companion.games.ambulance.lesson.layout import (
    COLUMNS,
    LEAST_AREA_CARDS,
    ROWS,
    card_pictures,
    cards_in,
    in_columns,
    miscounted,
)
from companion.storage.lessons import Lesson
from companion.vision.cards.pack import BACK, same_prints, twins_in
from companion.vision.core.templates import Template
from companion.vision.detect.figures import figure_template
from companion.vision.detect.instances import Instance
from companion.vision.detect.rectangles import enlarged, rectangle_over, thing_near
from companion.words import _

STREETS_PHOTO, EMERGENCIES_PHOTO = "streets", "emergencies"
# It has to stand on a card and leave some of it to be seen.
LARGEST_AMBULANCE_CARDS = 0.7
# Cut-outs of one size differ by less than this factor, so beyond it the two backs can be told by their sizes.
OTHER_SIZE = 1.12


@dataclass(frozen=True)
class Cards:
    """Of one size, by name."""

    places: dict[str, Instance]
    pictures: dict[str, Image]
    side: float  # the shorter one, in the pixels of the photo of the streets


@dataclass(frozen=True)
class Extras:
    """What lies beside the emergency cards."""

    places: tuple[Instance, ...]
    street_back: Image
    ambulance: Template


def cut_streets(lesson: Lesson) -> Cards:
    spread = cards_in(lesson, STREETS_PHOTO, COLUMNS * ROWS, COLUMNS * ROWS)
    if len(spread.rectangles) > COLUMNS * ROWS:
        raise miscounted(lesson, STREETS_PHOTO, len(spread.rectangles))
    names, (things, _beyond) = (*STREETS, HOSPITAL), in_columns(lesson, STREETS_PHOTO, spread, COLUMNS)
    pictures = dict(zip(names, card_pictures(spread, things, spread.size), strict=True))
    return Cards(dict(zip(names, things, strict=True)), pictures, float(spread.size[0]))


def cut_emergencies(lesson: Lesson, streets: Cards) -> tuple[Cards, Extras]:
    name, street = EMERGENCIES_PHOTO, min(streets.pictures[HOSPITAL].shape[:2])
    spread = cards_in(lesson, name, len(HOUSES) + 1, len(HOUSES))
    houses, places = in_columns(lesson, name, spread, COLUMNS - 1)
    length = max(streets.pictures[HOSPITAL].shape[:2]) / street
    last = [
        thing_near(spread, at, LEAST_AREA_CARDS, shape)
        for at, shape in zip(places, (length, spread.size[1] / spread.size[0], None), strict=True)
    ]
    street_back, back, figure = last
    # A back of the faces' own size needs no other outline, and a looser one would make them all seem cut short.
    back = next((card for card in spread.rectangles if card not in houses and card.holds(places[1])), back)
    why = _("the last column needs a street card face down, an emergency card face down, and the ambulance.")
    if not (street_back and back and figure):
        raise lesson.needs_tap(name, why)
    if spread.share_of(back) < 1 / OTHER_SIZE**2:  # only its emblem stands out from the cloth
        back = rectangle_over(spread, back)[1]
    elif (
        min(spread.share_of(back), spread.share_of(street_back)) > OTHER_SIZE**2
    ):  # of the faces, only their print does
        spread = replace(spread, size=np.sort(spread.size_of(back)))
        houses = [enlarged(spread, house) for house in houses]
    as_street = float(np.sqrt(spread.size_of(street_back).prod() / length))
    swapped = (
        abs(np.log(spread.share_of(back))) / 2 > np.log(OTHER_SIZE) + abs(np.log(spread.share_of(street_back))) / 4
    )
    if swapped or spread.share_of(figure) > LARGEST_AMBULANCE_CARDS * spread.share_of(street_back):
        raise lesson.retake(name, why)
    cards = dict(zip((*HOUSES, BACK), (*houses, back), strict=True))
    pictures = dict(zip(cards, card_pictures(spread, list(cards.values()), spread.size), strict=True))
    check_face_up(lesson, name, pictures)
    if pair := next(same_prints({house: pictures[house] for house in HOUSES}), None):
        why = _("two cards look the same: {cards}. Check the cards, the light and the focus.")
        raise lesson.retake(name, why.format(cards=cards_words(pair)))
    (picture,) = card_pictures(spread, [street_back], as_street * np.array([1, length]))
    extras = Extras((street_back, figure), picture, figure_template("ambulance", spread, figure, street / as_street))
    return Cards(cards, pictures, streets.side * float(spread.size[0]) / as_street), extras


def check_face_up(lesson: Lesson, name: str, pictures: dict[str, Image]) -> None:
    for card in twins_in(pictures, BACK):
        raise lesson.retake(name, _("this card lies face down: {card}.").format(card=card_words(card)))
