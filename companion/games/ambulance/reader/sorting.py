"""Settles doubts between cards by what is known of the box: it holds each card once."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from companion.games.ambulance.deck import BILLBOARDS, SIDES, Ends
from companion.games.ambulance.reading import Card, Outline, Streets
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


def with_billboards_in_order(reading: Streets) -> Streets:
    """For billboards that are one print: the first to be laid or turned up is called the first."""
    along = [joint.card for joint in reading.road]
    boards = [card for card in reading.cards if card.name in BILLBOARDS and set(card.maybe) <= set(BILLBOARDS)]
    boards.sort(key=lambda card: along.index(card) if card in along else len(along))
    renamed = {card: _renamed(card, name, reading.ends) for card, name in zip(boards, BILLBOARDS, strict=False)}
    return replace(reading, cards=tuple(renamed.get(card, card) for card in reading.cards))


def _renamed(card: Card, name: str, ends: Ends) -> Card:
    """The two were taught lying different ways round, so the outline starts at another corner."""
    for quarters in range(4):
        if _turned(ends[name], quarters) == ends[card.name]:
            return Card(name, card.outline[quarters:] + card.outline[:quarters])
    return card


def _leads_elsewhere(fit: Fit, turned: Fit, ends: Ends) -> bool:
    """Whether it matters which of two ways round a card lies."""
    own = ends.get(fit.face.name, {})
    return own != _turned(own, round((degrees_of(turned.pose) - degrees_of(fit.pose)) / 90))


def _turned(ends: Mapping[str, str], quarters: int) -> dict[str, str]:
    return {SIDES[(SIDES.index(side) + quarters) % 4]: colour for side, colour in ends.items()}
