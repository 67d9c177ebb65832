"""Settles doubts between cards by what is known of the box: it holds each card once."""

from collections.abc import Sequence

from companion.games.ambulance.deck import SIDES, Ends
from companion.games.ambulance.reading import Card, Outline
from companion.vision.aligning import Fit, degrees_of
from companion.vision.pieces.naming import Named


def outline_of(fit: Fit) -> Outline:
    return tuple((x, y) for x, y in fit.corners.tolist())


def as_cards(found: Sequence[Named], ends: Ends) -> tuple[Card, ...]:
    certain = {card.fit.face.name for card in found if card.sure}
    cards = []
    for card in found:
        fits = [card.fit, *card.rivals]
        best, *others = fits if card.sure else [fit for fit in fits if fit.face.name not in certain] or fits
        maybe = {
            other.face.name for other in others if other.face is not best.face or _leads_elsewhere(best, other, ends)
        }
        cards.append(Card(best.face.name, outline_of(best), tuple(sorted(maybe))))
    return tuple(cards)


def _leads_elsewhere(fit: Fit, turned: Fit, ends: Ends) -> bool:
    """Whether it matters which of two ways round a card lies."""
    own = ends.get(fit.face.name, {})
    quarters = round((degrees_of(turned.pose) - degrees_of(fit.pose)) / 90)
    return own != {SIDES[(SIDES.index(side) + quarters) % 4]: colour for side, colour in own.items()}
