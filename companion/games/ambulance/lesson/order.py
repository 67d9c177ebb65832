"""Whether the cards lie in the order that gives them their names."""

from collections.abc import Mapping

from calibration.errors import Retake
from calibration.images import Image
from companion.games.ambulance.deck import COLOURS, HOSPITAL, HOUSES, SIDES, Ends
from companion.games.ambulance.deck_words import cards_words
from companion.storage.lessons import Lesson
from companion.vision.cards.numbers import numbers_on
from companion.vision.joints.roads import house_colours, road_ends, road_sides
from companion.words import _

# What the colours' names mean, in degrees of hue.
HUES = dict(zip(COLOURS, (0, 50, 212, 283), strict=True))
NUMBERS = (1, 2, 3)
# By how much more clearly the first card than the last has to be the one with a single road, as a logarithm.
UPSIDE_DOWN_LEAD = 0.4


def propose_ends(pictures: Mapping[str, Image]) -> dict[str, dict[str, str]]:
    ends = road_ends(pictures, HOSPITAL, HUES)
    return {name: {SIDES[side]: colour for side, colour in own.items()} for name, own in ends.items()}


def miscoloured(emergencies: Mapping[str, Image]) -> list[str]:
    """The emergency cards whose house does not seem to have the colour in their name."""
    seen = house_colours([emergencies[house] for house in HOUSES], None, HUES)
    return [house for house, colour in zip(HOUSES, seen, strict=True) if not house.startswith(colour)]


def seems_upside_down(streets: Mapping[str, Image]) -> bool:
    """The hospital, with its single road, then comes first. A busy print can mislead this."""
    return road_sides(streets, HOUSES[0])[0] > road_sides(streets, HOSPITAL)[0] + UPSIDE_DOWN_LEAD


def upside_down(lesson: Lesson, name: str) -> Retake:
    return lesson.retake(name, _("it is upside down. Red belongs on the left, and the hospital at the bottom right."))


def check_upright(lesson: Lesson, name: str, streets: Mapping[str, Image], ends: Ends) -> None:
    """Refuses a photo whose roads suit the family's answers far better when it is turned round."""
    turned = {
        card: picture[::-1, ::-1].copy()
        for card, picture in zip(streets, reversed(list(streets.values())), strict=True)
    }
    straight, round_ = (
        sum(own.keys() == ends[card].keys() for card, own in propose_ends(way).items()) for way in (streets, turned)
    )
    if 2 * round_ > len(streets) and round_ > 1.5 * straight:
        raise upside_down(lesson, name)


def order_doubts(
    lesson: Lesson, name: str, streets: Mapping[str, Image], emergencies: Mapping[str, Image]
) -> list[str]:
    """What to check. With most of the streets out of order, their photo is refused."""
    doubts = []
    if odd := miscoloured(emergencies):
        words = _("Check the order of the emergency cards. These seem to have another colour: {cards}.")
        doubts.append(words.format(cards=cards_words(odd)))
    if odd := _misplaced(emergencies, emergencies, by_colour=False):
        words = _("Check the order of the emergency cards. These seem to have another number: {cards}.")
        doubts.append(words.format(cards=cards_words(odd)))
    if odd := _misplaced(streets, emergencies, by_colour=True):
        words = _("Check the order of the street cards. These do not match their emergency cards: {cards}.")
        doubts.append(words.format(cards=cards_words(odd)))
    # Colours are judged by their names, which this print may not suit. Numbers are held against the print itself.
    if 2 * len(odd) >= len(HOUSES) and 3 * len(_misplaced(streets, emergencies, by_colour=False)) > len(HOUSES):
        why = _("the cards are in another order. Numbers 1 to 3 go downwards, with red on the left.")
        raise upside_down(lesson, name) if seems_upside_down(streets) else lesson.retake(name, why)
    return doubts


def _misplaced(cards: Mapping[str, Image], emergencies: Mapping[str, Image], by_colour: bool) -> list[str]:
    """The cards that show another number than the emergency card of their name does, or another colour around it."""
    rows = [[emergencies[f"{colour}-{number}"] for colour in COLOURS] for number in NUMBERS]
    numbers = numbers_on({house: cards[house] for house in HOUSES}, rows)
    colours = [name.partition("-")[0] for name in numbers]
    if numbers and by_colour:
        colours = house_colours([cards[name] for name in numbers], [number.around for number in numbers.values()], HUES)
    seen = (f"{colour}-{NUMBERS[number.index]}" for colour, number in zip(colours, numbers.values(), strict=True))
    return [name for name, shown in zip(numbers, seen, strict=True) if name != shown]
