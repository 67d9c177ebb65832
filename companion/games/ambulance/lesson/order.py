"""Whether the cards lie in the order that gives them their names."""

from collections.abc import Mapping

import numpy as np

from calibration.images import Image
from companion.games.ambulance.deck import COLOURS, HOSPITAL, HOUSES, SIDES, Ends
from companion.games.ambulance.deck_words import cards_words
from companion.games.ambulance.lesson.packs import STREETS_PHOTO, Cards, turned_round
from companion.storage.lessons import Lesson
from companion.vision.classify.numbers import numbers_on
from companion.vision.joints.roads import house_colours, road_ends, unlike_road
from companion.words import _

# What the colours' names mean, in degrees of hue.
HUES = dict(zip(COLOURS, (0, 50, 212, 283), strict=True))
NUMBERS = "123"
# In logarithms: by so much a photo has to show its roads more clearly when it is turned round. Chance makes less.
UPSIDE_DOWN_LEAD = 0.35


def propose_ends(pictures: Mapping[str, Image]) -> dict[str, dict[str, str]]:
    ends = road_ends(pictures, HOSPITAL, HUES)
    return {name: {SIDES[side]: colour for side, colour in own.items()} for name, own in ends.items()}


def miscoloured(emergencies: Mapping[str, Image]) -> list[str]:
    """The emergency cards whose house does not seem to have the colour in their name."""
    houses = [house for house in HOUSES if house in emergencies]
    seen = house_colours([emergencies[house] for house in houses], None, HUES)
    return [house for house, colour in zip(houses, seen, strict=True) if not house.startswith(colour)]


def seems_upside_down(streets: Cards) -> bool:
    """The hospital, with no second road, then comes first. A busy print can hide that."""
    second_roads = np.sort(unlike_road(list(streets.pictures.values())), axis=1)[:, 1]
    return bool(second_roads[0] > second_roads[-1] + UPSIDE_DOWN_LEAD)


def suits_answers_upside_down(streets: Cards, ends: Ends) -> bool:
    """Whether the sides that the family calls roads are far more alike when the photo is turned round."""

    def clarity(cards: Cards) -> float:
        roads = np.array([[side in ends.get(card, ()) for side in SIDES] for card in cards.pictures])
        unlike = unlike_road(list(cards.pictures.values()), roads) if roads.any() else None
        return 0 if unlike is None else float(unlike[~roads].mean() - unlike[roads].mean())

    turned = turned_round(streets)
    return HOSPITAL in turned.places and clarity(turned) > clarity(streets) + UPSIDE_DOWN_LEAD


def upside_down_words() -> str:
    return _("it is upside down. Red belongs on the left, and the hospital at the bottom right.")


def order_doubts(lesson: Lesson, streets: Cards, emergencies: Cards) -> list[str]:
    """Holds the two photos against each other, and says what to check. Streets that are mostly astray are refused."""
    doubts, others = [], emergencies.pictures
    if odd := miscoloured(others):
        words = _("Check the order of the emergency cards. These seem to have another colour: {cards}.")
        doubts.append(words.format(cards=cards_words(odd)))
    if odd := [card for card, shown in _shown(others, others).items() if card[-1] != shown[-1]]:
        words = _("Check the order of the emergency cards. These seem to have another number: {cards}.")
        doubts.append(words.format(cards=cards_words(odd)))
    seen = _shown(streets.pictures, others)
    if odd := [card for card, shown in seen.items() if card != shown]:
        words = _("Check the order of the street cards. These do not match their emergency cards: {cards}.")
        doubts.append(words.format(cards=cards_words(odd)))
    # Colours are judged by their names, which this print may not suit. Numbers are held against the print itself.
    right = sum(card[-1] == shown[-1] for card, shown in seen.items())
    if 2 * right < len(HOUSES):
        turned = _shown(turned_round(streets).pictures, others)
        if 2 * sum(card[-1] == shown[-1] for card, shown in turned.items()) >= len(HOUSES):
            lesson.object_to(STREETS_PHOTO, upside_down_words())
    if 2 * len(odd) >= len(HOUSES) and 3 * (len(seen) - right) > len(HOUSES):
        why = _("the cards are in another order. Numbers 1 to 3 go downwards, with red on the left.")
        lesson.object_to(STREETS_PHOTO, why)
    return doubts


def _shown(cards: Mapping[str, Image], emergencies: Mapping[str, Image]) -> dict[str, str]:
    """The house that each clear card shows: by the emergency cards' numbers, and the colour around its own."""
    rows = [[picture for name, picture in emergencies.items() if name[-1] == number] for number in NUMBERS]
    numbers = numbers_on({house: cards[house] for house in HOUSES if house in cards}, rows)
    if not numbers:
        return {}
    colours = house_colours([cards[name] for name in numbers], [number.around for number in numbers.values()], HUES)
    return {name: f"{colour}-{NUMBERS[numbers[name].index]}" for name, colour in zip(numbers, colours, strict=True)}
