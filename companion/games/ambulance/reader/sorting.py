"""Settles doubts between cards by what is known of the box: it holds each card once."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from companion.games.ambulance.deck import BILLBOARDS, SIDES, Ends
from companion.games.ambulance.reading import Card, Streets
from companion.vision.core.geometry import outline_of
from companion.vision.core.templates import Detection


def as_cards(found: Sequence[Detection], ends: Ends) -> tuple[Card, ...]:
    certain = {card.label for card in found if card.sure}
    cards = []
    for card in found:
        matches = [card, *card.rivals]
        best, *others = matches if card.sure else [match for match in matches if match.label not in certain] or matches
        maybe = {other.label for other in others if other.label != best.label or _leads_elsewhere(best, other, ends)}
        maybe |= set() if card.sure or card.rivals else {best.label}  # it is like no other, but hardly like this one
        cards.append(Card(best.label, outline_of(best.corners), tuple(sorted(maybe))))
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


def _leads_elsewhere(match: Detection, turned: Detection, ends: Ends) -> bool:
    """Whether it matters which of two ways round a card lies."""
    own = ends.get(match.label, {})
    return own != _turned(own, round((turned.degrees - match.degrees) / 90))


def _turned(ends: Mapping[str, str], quarters: int) -> dict[str, str]:
    return {SIDES[(SIDES.index(side) + quarters) % 4]: colour for side, colour in ends.items()}
