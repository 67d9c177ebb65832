"""What the cards and their colours are called."""

from collections.abc import Iterable

from companion.games.ambulance.deck import BILLBOARDS, HOSPITAL
from companion.words import _, listed


def colour_words(colour: str) -> str:
    return {"red": _("red"), "yellow": _("yellow"), "blue": _("blue"), "purple": _("purple")}[colour]


def card_words(card: str) -> str:
    """A name that stands by itself, after a colon or on a button."""
    if card == HOSPITAL:
        return _("hospital")
    kind, number = card.split("-")
    if card in BILLBOARDS:
        return _("billboard {number}").format(number=number)
    return {
        "red": _("red house {number}"),
        "yellow": _("yellow house {number}"),
        "blue": _("blue house {number}"),
        "purple": _("purple house {number}"),
    }[kind].format(number=number)


def cards_words(cards: Iterable[str]) -> str:
    return listed([card_words(card) for card in cards])


def card_label(card: str) -> str:
    """Short enough to be drawn on the card, which shows its own colour: the house number, H, or * for a billboard."""
    return "H" if card == HOSPITAL else "*" if card in BILLBOARDS else card[-1]
