"""The lesson as the page's wizard asks for it, with a first look at each photo."""

from collections.abc import Sequence

from companion.games.ambulance.deck import COLOURS, HOSPITAL, SIDES
from companion.games.ambulance.deck_words import card_label, card_words, cards_words, colour_words
from companion.games.ambulance.lesson.order import miscoloured, order_doubts, propose_ends, seems_upside_down
from companion.games.ambulance.lesson.packs import (
    EMERGENCIES_PHOTO,
    STREETS_PHOTO,
    Cards,
    cut_emergencies,
    cut_streets,
    lost_words,
)
from companion.storage.lessons import Lesson
from companion.vision.core.geometry import outline_of
from companion.vision.core.memo import per_photo
from companion.vision.pieces.pack import BACK
from companion.vision.spec.marks import Mark
from companion.vision.spec.steps import NOTHING, Found, Given, Option, PhotoStep, Pick, PickStep, Step, WrongAnswer
from companion.words import _

PAINTS = dict(zip(COLOURS, ("#e0352b", "#ffd21f", "#2f7de1", "#9a4fd0"), strict=True))


def steps() -> Sequence[Step]:
    columns = _("Make a column for each colour: red, yellow, blue, purple. Numbers 1 to 3 go downwards, with gaps.")
    columns += " " + _("Leave the place of a lost card empty.")
    streets = (_("Lay out the street cards."), columns, _("In a fifth column: the two billboards, then the hospital."))
    emergencies = (
        _("Lay out the emergency cards."),
        columns,
        _("In a fifth column: a street card face down, the back of an emergency card, then the small ambulance."),
    )
    ends = _("Check each card: where does its road leave it, and what colour are the houses there?")
    return (
        PhotoStep(STREETS_PHOTO, _("Street cards"), " ".join(streets), _streets),
        PickStep("ends", _("Road ends"), ends, "sides", _ends, _check_ends, STREETS_PHOTO, [STREETS_PHOTO]),
        PhotoStep(EMERGENCIES_PHOTO, _("Emergency cards"), " ".join(emergencies), _emergencies, [STREETS_PHOTO]),
    )


@per_photo(2, "table")
def _street_cards(lesson: Lesson, name: str) -> Cards:
    return cut_streets(lesson)


def _streets(lesson: Lesson, name: str, given: Given) -> Found:
    streets = _street_cards(lesson, name)
    marks = [Mark(outline_of(corners), "right", card_label(card)) for card, corners in streets.places.items()]
    if seems_upside_down(streets):
        return Found(
            _("Is this photo upside down? The hospital belongs at the bottom right."), marks, odd=True, kept_by="no"
        )
    return Found(
        lost_words(name, streets) or _("I see 14 street cards and the hospital."),
        marks,
        bool(streets.lost),
        kept_by="yes",
    )


def _ends(lesson: Lesson, given: Given) -> Sequence[Pick]:
    streets = _street_cards(lesson, STREETS_PHOTO)
    options = [Option(colour, colour_words(colour), colour=PAINTS[colour]) for colour in COLOURS]
    options.append(Option(NOTHING, _("no road")))
    return [
        Pick(
            ("ends", card, side),
            card_words(card),
            options,
            NOTHING if _has_its_ends(given, card) else ends.get(side, NOTHING),
            card,
            outline_of(streets.places[card]),
        )
        for card, ends in propose_ends(streets.pictures).items()
        for side in SIDES
    ]


def _has_its_ends(given: Given, card: str) -> bool:
    roads = sum(given.get(("ends", card, side), NOTHING) != NOTHING for side in SIDES)
    return roads == (1 if card == HOSPITAL else 2)


def _check_ends(lesson: Lesson, given: Given) -> None:
    if wrong := [card for card in _street_cards(lesson, STREETS_PHOTO).places if not _has_its_ends(given, card)]:
        words = _("A street has two road ends, and the hospital has one. Check: {cards}.")
        raise WrongAnswer(words.format(cards=cards_words(wrong)))


def _emergencies(lesson: Lesson, name: str, given: Given) -> Found:
    streets = _street_cards(lesson, STREETS_PHOTO)
    emergencies, extras = cut_emergencies(lesson, streets)
    odd = miscoloured(emergencies.pictures)
    marks = [Mark(outline_of(outline), "right") for outline in extras.places] + [
        Mark(outline_of(corners), "unsure" if card in odd else "right", "" if card == BACK else card_label(card))
        for card, corners in emergencies.places.items()
    ]
    misordered = [*order_doubts(lesson, streets, emergencies)]
    doubts = " ".join([*misordered, lost_words(name, emergencies)]).strip()
    words = doubts or _("I see 12 emergency cards, two backs and the ambulance.")
    return Found(words, marks, odd=bool(doubts), kept_by="" if misordered else "yes")
