"""The lesson as the page's wizard asks for it, with a first look at each photo."""

from collections.abc import Sequence

from calibration.images import Point
from calibration.lessons import Lesson
from companion.games.ambulance.deck import COLOURS, SIDES
from companion.games.ambulance.deck_words import card_label, card_words, colour_words
from companion.games.ambulance.lesson.order import miscoloured, order_doubts, propose_ends, seems_upside_down
from companion.games.ambulance.lesson.packs import EMERGENCIES_PHOTO, STREETS_PHOTO, cut_emergencies, cut_streets
from companion.games.ambulance.reading import Card, Outline
from companion.vision.cards.pack import BACK
from companion.vision.geometry import outline_of
from companion.vision.marks import Mark
from companion.vision.segment.things import Thing
from companion.vision.sight import Found, Pick, Step
from companion.words import _

ARROWS = dict(zip(SIDES, "↑→↓←", strict=True))


def steps() -> Sequence[Step]:
    columns = _("Make a column for each colour: red, yellow, blue, purple. Numbers 1 to 3 go downwards, with gaps.")
    streets = (_("Lay out the street cards."), columns, _("In a fifth column: the two billboards, then the hospital."))
    emergencies = (
        _("Lay out the emergency cards."),
        columns,
        _("In a fifth column: a street card face down, the back of an emergency card, then the small ambulance."),
    )
    return (
        Step(STREETS_PHOTO, " ".join(streets), look=_streets),
        Step(EMERGENCIES_PHOTO, " ".join(emergencies), look=_emergencies),
    )


def _streets(lesson: Lesson, name: str, taps: Sequence[Point]) -> Found:
    streets = cut_streets(lesson)
    marks: list[Mark] = []
    picks: list[Pick] = []
    for card_name, ends in propose_ends(streets.pictures).items():
        card = Card(card_name, _outline(streets.places[card_name]))
        marks.append(Mark(card.outline, "right", card_label(card_name)))
        marks += [Mark((card.middle_of(side),), radius=card.width / 8) for side in ends]
        picks += [
            Pick(("ends", card_name, side), card_words(card_name), _options(side), ends.get(side), card.centre)
            for side in SIDES
        ]
    words = _("Check each card: where does its road leave it, and what colour are the houses there?")
    if seems_upside_down(streets.pictures):
        words = f"{_('Is this photo upside down? The hospital belongs at the bottom right.')} {words}"
    return Found(words, marks, picks)


def _emergencies(lesson: Lesson, name: str, taps: Sequence[Point]) -> Found:
    streets = cut_streets(lesson)
    emergencies, extras = cut_emergencies(lesson, streets)
    odd = miscoloured(emergencies.pictures)
    marks = [Mark(_outline(thing), "right") for thing in extras.places] + [
        Mark(_outline(thing), "unsure" if card in odd else "right", "" if card == BACK else card_label(card))
        for card, thing in emergencies.places.items()
    ]
    doubts = " ".join(order_doubts(lesson, STREETS_PHOTO, streets.pictures, emergencies.pictures))
    return Found(doubts or _("I see 12 emergency cards, two backs and the ambulance."), marks)


def _options(side: str) -> tuple[tuple[str | None, str], ...]:
    choices = ((None, _("no road")), *((colour, colour_words(colour)) for colour in COLOURS))
    return tuple((value, f"{ARROWS[side]} {words}") for value, words in choices)


def _outline(thing: Thing) -> Outline:
    return outline_of(thing.corners)
