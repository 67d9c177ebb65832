"""What each of the lesson's two photos shows, card by card.

The lesson keeps the four corners of each card under its name, and the ambulance's outline. A lost card has none.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from calibration.images import Array, Image
from companion.games.ambulance.deck import HOSPITAL, HOUSES, STREETS
from companion.games.ambulance.deck_words import card_words, cards_words
from companion.games.ambulance.lesson.layout import card_pictures, cards_in, levelled
from companion.storage.lessons import Lesson
from companion.vision.board.cutouts import Cutout
from companion.vision.board.figures import figure_at
from companion.vision.core.geometry import Pyramid, transform
from companion.vision.detect.instances import quadrilateral, sides_of
from companion.vision.detect.rectangles import enlarged, rectangle_over, thing_near
from companion.vision.pieces.pack import BACK, laid_like, same_prints, twins_in
from companion.words import _

STREETS_PHOTO, EMERGENCIES_PHOTO = "streets", "emergencies"
STREET_BACK, AMBULANCE = "street-back", "ambulance"
ALL_STREETS = (*STREETS, HOSPITAL)
# The ambulance covers more of a card than a crumb or a speck of glare does, and leaves some of it to be seen.
LEAST_AREA_CARDS, LARGEST_AMBULANCE_CARDS = 0.06, 0.7
# Cut-outs of one size differ by less than this factor, so beyond it the two backs can be told by their sizes.
OTHER_SIZE = 1.12


@dataclass(frozen=True)
class Cards:
    """Of one size, by name."""

    places: dict[str, Array]  # the corners of each in its photo
    pictures: dict[str, Image]
    side: float  # the shorter one, in the pixels of the photo of the streets
    lost: list[str]


@dataclass(frozen=True)
class Extras:
    """What lies beside the emergency cards."""

    places: tuple[Array, ...]
    street_back: Image
    ambulance: Cutout


def cut_streets(lesson: Lesson, lost: Collection[str] = ()) -> Cards:
    def find() -> dict[str, Array]:
        cards = cards_in(lesson, STREETS_PHOTO, ALL_STREETS, len(ALL_STREETS) - len(lost), lost)[1]
        if HOSPITAL not in cards:
            raise lesson.needs_tap(STREETS_PHOTO, _("I can't see the hospital. Is it lost? The game needs it."))
        return {card: thing.corners for card, thing in cards.items()}

    places = {card: corners for card, corners in lesson.found(STREETS_PHOTO, find).items() if card not in lost}
    photo, corners = Pyramid(lesson.photo(STREETS_PHOTO)), list(places.values())
    to_table, size = levelled(photo, corners)
    pictures = dict(zip(places, card_pictures(photo, to_table, corners, size), strict=True))
    return Cards(places, pictures, float(size[0]), [card for card in STREETS if card not in places])


def turned_round(streets: Cards) -> Cards:
    """As they are if the photo is upside down."""
    names = dict(zip(ALL_STREETS, reversed(ALL_STREETS), strict=True))
    held = [card for card in ALL_STREETS if names[card] in streets.places]
    return Cards(
        {card: np.roll(streets.places[names[card]], 2, axis=0) for card in held},
        {card: streets.pictures[names[card]][::-1, ::-1].copy() for card in held},
        streets.side,
        [card for card in ALL_STREETS if card not in held],
    )


def cut_emergencies(lesson: Lesson, streets: Cards, lost: Collection[str] = ()) -> tuple[Cards, Extras]:
    name, (street, long) = EMERGENCIES_PHOTO, sorted(streets.pictures[HOSPITAL].shape[:2])
    found = lesson.found(name, lambda: _find_emergencies(lesson, long / street, lost))
    places = {card: found[card] for card in (*HOUSES, BACK) if card in found and card not in lost}
    photo, corners = Pyramid(lesson.photo(name)), list(places.values())
    to_table, size = levelled(photo, corners)
    pictures = dict(zip(places, card_pictures(photo, to_table, corners, size), strict=True))
    check_face_up(lesson, name, pictures)
    if pair := next(same_prints({card: picture for card, picture in pictures.items() if card != BACK}), None):
        why = _("two cards look the same: {cards}. Check the cards, the light and the focus.")
        lesson.object_to(name, why.format(cards=cards_words(pair)))
    as_street = float(np.sqrt(sides_of(transform(to_table, found[STREET_BACK])).prod() * street / long))
    (back,) = card_pictures(photo, to_table, [found[STREET_BACK]], as_street * np.array([1, long / street]))
    ambulance = figure_at(photo, to_table, found[AMBULANCE], as_street**2 * long / street)
    gaps = [house for house in HOUSES if house not in places]
    cards = Cards(places, pictures, streets.side * float(size[0]) / as_street, gaps)
    return cards, Extras((found[STREET_BACK], quadrilateral(found[AMBULANCE], 1)), back, ambulance)


def _find_emergencies(lesson: Lesson, street_length: float, lost: Collection[str]) -> dict[str, Array]:
    name = EMERGENCIES_PHOTO
    spread, houses, places = cards_in(lesson, name, HOUSES, len(HOUSES) + 1 - len(lost), lost)
    lengths = street_length, spread.size[1] / spread.size[0], None
    street_back, back, figure = (
        thing_near(spread, at, LEAST_AREA_CARDS, length) for at, length in zip(places, lengths, strict=True)
    )
    # A back of the faces' own size needs no other outline, and a looser one would make them all seem cut short.
    back = next((card for card in spread.rectangles if card not in houses.values() and card.holds(places[1])), back)
    why = _("the last column needs a street card face down, an emergency card face down, and the ambulance.")
    if not (street_back and back):
        raise lesson.needs_tap(name, why)
    if not figure:
        raise lesson.needs_tap(name, _("I can't see the ambulance. Is it lost? Any small toy may stand in for it."))
    if spread.share_of(back) < 1 / OTHER_SIZE**2:  # only its emblem stands out from the cloth
        back = rectangle_over(spread, back)[1]
    elif min(spread.share_of(back), spread.share_of(street_back)) > OTHER_SIZE**2:  # or only the faces' print does
        spread = replace(spread, size=np.sort(spread.size_of(back)))
        houses = {house: enlarged(spread, thing) for house, thing in houses.items()}
    own, streets = np.abs(np.log([spread.share_of(back), spread.share_of(street_back)])) / 2
    too_large = spread.share_of(figure) > LARGEST_AMBULANCE_CARDS * spread.share_of(street_back)
    if own > np.log(OTHER_SIZE) + streets / 2 or too_large:
        lesson.object_to(name, why)
    found = {house: thing.corners for house, thing in houses.items()}
    for house in houses:
        suit = [corners for other, corners in found.items() if other != house and other[:-1] == house[:-1]]
        found[house] = laid_like(spread.found.photo, found[house], suit)
    return found | {BACK: back.corners, STREET_BACK: street_back.corners, AMBULANCE: figure.outline}


def check_face_up(lesson: Lesson, name: str, pictures: dict[str, Image]) -> None:
    for card in twins_in(pictures, BACK):
        lesson.object_to(name, _("this card lies face down: {card}.").format(card=card_words(card)))


def lost_words(name: str, cards: Cards) -> str:
    """Empty where none is."""
    streets = _("I see a gap in the street cards: {cards}. Is it lost? Then we play without it.")
    others = _("I see a gap in the emergency cards: {cards}. Is it lost? Then we play without it.")
    return (streets if name == STREETS_PHOTO else others).format(cards=cards_words(cards.lost)) if cards.lost else ""
