"""A reading, completed by what the game knows: a card that is hidden is still there."""

import math
from dataclasses import dataclass, replace

from companion.games.ambulance.deck import HOSPITAL
from companion.games.ambulance.reading import Card, Joint, Outline, Streets
from companion.games.ambulance.rules import State

# A card that is picked up and put back lands this far off, in widths of a card. A knock moves it less.
MOVED_SIDES = 0.25


@dataclass(frozen=True)
class Seen:
    up: frozenset[str]  # street cards face up off the known road
    unclear: bool  # and one more, which cannot be named
    gone: tuple[str, ...]  # cards of the road that are not in view
    end_in_view: bool
    joint: Joint | None  # what lies at the road's open end
    cards: int  # street cards in view, either side up
    emergencies: tuple[Card, ...]  # face up, and not yet called
    ambulance: int | None


def seen(state: State, reading: Streets, misread: frozenset[str] = frozenset()) -> Seen:
    """`misread` cards are passed over: the family has said that they are not what they seem."""
    cards = _named(state, reading.cards)
    reading = replace(reading, cards=tuple(card for card in cards if card.name not in misread))
    new = [card for card in reading.cards if card.name not in state.stops]
    last = reading.card(state.stops[-1])
    if last and last.maybe:  # it is there, but which way round it lies is not known
        last = None
    joints = (
        joint
        for side, colour in reading.ends[state.stops[-1]].items()
        if last and colour == state.open_end
        for joint in reading.joints(last, side, state.stops)
    )
    return Seen(
        up=frozenset(card.name for card in new if not card.maybe),
        unclear=any(card.maybe for card in new),
        gone=tuple(card for card in state.road if all(card != there.name for there in cards)),
        end_in_view=last is not None,
        joint=next(joints, None),
        cards=len(reading.backs) + sum(card.name != HOSPITAL for card in cards),
        emergencies=tuple(card for card in reading.emergencies if {card.name, *card.maybe} & set(state.pile)),
        ambulance=state.stops.index(reading.ambulance_on) if reading.ambulance_on in state.stops else None,
    )


def moved(before: tuple[Outline, ...], now: tuple[Outline, ...]) -> int:
    """How many face-down cards lie where none lay before."""
    earlier = [Card("", outline).centre for outline in before]
    backs = [Card("", outline) for outline in now]
    return sum(all(math.dist(back.centre, at) > MOVED_SIDES * back.width for at in earlier) for back in backs)


def _named(state: State, cards: tuple[Card, ...]) -> list[Card]:
    """A doubtful card that may be one of the road's, which is seen nowhere else, is that one."""
    missing = set(state.stops) - {card.name for card in cards if not card.maybe}
    named = []
    for card in cards:
        known = [name for name in (card.name, *card.maybe) if name in missing] if card.maybe else []
        missing -= set(known[:1])
        # Under its own name it still lies as it was seen, unless its turn was in doubt too.
        as_seen = known[:1] == [card.name] and card.name not in card.maybe
        named.append(replace(card, name=known[0], maybe=() if as_seen else (known[0],)) if known else card)
    return named
