"""What each of the lesson's two photos shows, card by card."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.cutting import Cutout
from calibration.images import Image
from calibration.lessons import Lesson
from companion.games.ambulance.deck import HOSPITAL, HOUSES, STREETS
from companion.games.ambulance.deck_words import card_words, cards_words
from companion.games.ambulance.lesson.layout import SIDE_SPREAD, TABLE, card_pictures, figure_picture, things_in
from companion.games.ambulance.lesson.mending import mended
from companion.games.ambulance.model import BACK
from companion.vision.aligning import Face, Fit, within
from companion.vision.pieces.naming import Catalogue, fight
from companion.words import _

STREETS_PHOTO, EMERGENCIES_PHOTO = "streets", "emergencies"
# The ambulance's outline takes in its flanks, which change wherever it stands.
FLANK_SIDES = 0.07
# It has to stand on a card and leave some of it to be seen.
LARGEST_AMBULANCE_CARDS = 0.7
# Cut-outs of one size differ by less than this factor, so beyond it the two backs can be told by their sizes.
OTHER_SIZE = 1.1
# Two photos of one print differ by less than this misfit; an emergency card's large number makes ten times as much.
SAME_PRINT_MISFIT = 0.05


@dataclass(frozen=True)
class Spread:
    """Cards of one size, by name."""

    places: dict[str, Cutout]
    pictures: dict[str, Image]
    side: float  # the shorter one, in the photo's pixels


@dataclass(frozen=True)
class Extras:
    """What lies beside the emergency cards."""

    places: tuple[Cutout, ...]
    street_back: Image
    ambulance: Image
    ambulance_mask: Image


def cut_streets(lesson: Lesson) -> Spread:
    photo, things = things_in(lesson, STREETS_PHOTO)
    things = mended(photo, lesson.photo(TABLE), things)
    return _spread(lesson, STREETS_PHOTO, photo, dict(zip((*STREETS, HOSPITAL), things, strict=True)))


def cut_emergencies(lesson: Lesson, streets: Spread) -> tuple[Spread, Extras]:
    name = EMERGENCIES_PHOTO
    photo, (*houses, street_back, back, figure) = things_in(lesson, name)
    table = lesson.photo(TABLE)
    as_street, as_emergency = (min(thing.size) for thing in (street_back, back))
    *houses, back = mended(photo, table, [*houses, back])
    usual = float(np.median([min(house.size) for house in houses]))
    swapped = _ratio(as_emergency, usual) > OTHER_SIZE * _ratio(as_street, usual)
    too_large = figure.area > LARGEST_AMBULANCE_CARDS * street_back.area
    if swapped or too_large or _ratio(as_street, streets.side) > SIDE_SPREAD:
        why = _("the last column needs a street card face down, an emergency card face down, and the ambulance.")
        raise lesson.retake(name, why)
    spread = _spread(lesson, name, photo, dict(zip((*HOUSES, BACK), (*houses, back), strict=True)))
    check_face_up(lesson, name, spread.pictures)
    if pair := next(same_prints(spread.pictures, HOUSES), None):
        why = _("two cards look the same: {cards}. Check the cards, the light and the focus.")
        raise lesson.retake(name, why.format(cards=cards_words(pair)))
    (picture,), _side = card_pictures(lesson, name, photo, [street_back])
    scale = min(streets.pictures[HOSPITAL].shape[:2]) / as_street
    ambulance, mask = figure_picture(photo, table, figure, scale)
    rim = 2 * round(FLANK_SIDES * min(mask.shape)) + 1
    mask = cv2.erode(mask, np.ones((rim, rim), np.uint8), borderValue=0)
    return spread, Extras((street_back, figure), picture, ambulance, mask)


def check_face_up(lesson: Lesson, name: str, pictures: dict[str, Image]) -> None:
    catalogue = Catalogue([Face(card, picture) for card, picture in pictures.items()])
    for twin in catalogue.twins(catalogue.faces[list(pictures).index(BACK)]):
        if twin.face.name != BACK:
            raise lesson.retake(name, _("this card lies face down: {card}.").format(card=card_words(twin.face.name)))


def same_prints(pictures: dict[str, Image], names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The pairs of those cards that no photo could tell apart."""
    catalogue = Catalogue([Face(name, pictures[name]) for name in names])
    for face in catalogue.faces:
        for twin in (twin for twin in catalogue.twins(face) if twin.face is not face):
            laid_over = Fit(twin.face, within(face.pose, twin.pose), twin.likeness)
            if fight(face.pyramid, Fit(face, face.pose, 1), laid_over).difference < SAME_PRINT_MISFIT:
                yield face.name, twin.face.name


def _spread(lesson: Lesson, name: str, photo: Image, places: dict[str, Cutout]) -> Spread:
    pictures, side = card_pictures(lesson, name, photo, list(places.values()))
    return Spread(places, dict(zip(places, pictures, strict=True)), side)


def _ratio(one: float, other: float) -> float:
    return max(one / other, other / one)
