"""What the cards and their colours are called."""

from companion.games.ambulance.deck import BILLBOARDS, HOSPITAL
from companion.words import _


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
