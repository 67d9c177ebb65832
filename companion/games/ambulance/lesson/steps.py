"""The lesson as the page's wizard asks for it, with a first look at each photo."""

from collections.abc import Sequence

from calibration.cutting import Cutout
from calibration.images import Point
from calibration.lessons import Lesson
from companion.games.ambulance.deck import COLOURS, SIDES
from companion.games.ambulance.deck_words import card_label, card_words, cards_words, colour_words
from companion.games.ambulance.lesson.ends import miscoloured, propose_ends
from companion.games.ambulance.lesson.layout import TABLE
from companion.games.ambulance.lesson.packs import EMERGENCIES_PHOTO, STREETS_PHOTO, cut_emergencies, cut_streets
from companion.games.ambulance.model import BACK
from companion.games.ambulance.reading import Card, Outline
from companion.vision.marks import Mark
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
        Step(TABLE, _("Clear the table.")),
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
    return Found(
        _("Check each card: where does its road leave it, and what colour are the houses there?"), marks, picks
    )


def _emergencies(lesson: Lesson, name: str, taps: Sequence[Point]) -> Found:
    emergencies, extras = cut_emergencies(lesson, cut_streets(lesson))
    odd = miscoloured(emergencies.pictures)
    marks = [Mark(_outline(thing), "right") for thing in extras.places] + [
        Mark(_outline(thing), "unsure" if card in odd else "right", "" if card == BACK else card_label(card))
        for card, thing in emergencies.places.items()
    ]
    if odd:
        words = _("Check the order of the emergency cards. These seem to have another colour: {cards}.")
        return Found(words.format(cards=cards_words(odd)), marks)
    return Found(_("I see 12 emergency cards, two backs and the ambulance."), marks)


def _options(side: str) -> tuple[tuple[str | None, str], ...]:
    choices = ((None, _("no road")), *((colour, colour_words(colour)) for colour in COLOURS))
    return tuple((value, f"{ARROWS[side]} {words}") for value, words in choices)


def _outline(thing: Cutout) -> Outline:
    return tuple((x, y) for x, y in thing.corners.tolist())
