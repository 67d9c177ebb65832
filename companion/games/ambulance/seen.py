"""A reading, completed by what the game knows: a card that is hidden is still there."""

import math
from dataclasses import dataclass, replace
from itertools import takewhile

from companion.games.ambulance.deck import HOSPITAL
from companion.games.ambulance.reading import Card, Joint, Outline, Streets
from companion.games.ambulance.rules import State

# A card that is picked up and put back lands this far off, in widths of a card. A knock moves it less.
MOVED_SIDES = 0.25
TOUCHED_SIDES = 0.02  # however carefully it is put back


@dataclass(frozen=True)
class Seen:
    up: frozenset[str]  # street cards face up off the known road
    unclear: bool  # and one more, which cannot be named
    gone: tuple[str, ...]  # cards of the road that are not in view
    end_in_view: bool
    joint: Joint | None  # what lies at the road's open end
    ahead: tuple[str, ...]  # the cards that follow on properly from there
    cards: int  # street cards in view, either side up
    emergencies: tuple[Card, ...]  # face up, and not yet called
    ambulance: int | None


def seen(state: State, reading: Streets, misread: frozenset[str] = frozenset()) -> Seen:
    """`misread` cards are passed over: the family has said that they may lie as they do."""
    cards = _named(state, reading.cards)
    reading = replace(reading, cards=tuple(cards))
    last = reading.card(state.stops[-1])
    if last and last.maybe:  # it is there, but which way round it lies is not known
        last = None
    sides = [side for side, colour in reading.ends[state.stops[-1]].items() if colour == state.open_end]
    joints = max((list(reading.joints(last, side, state.stops)) for side in sides if last), key=len, default=[])
    ahead = tuple(joint.card.name for joint in takewhile(lambda j: _is_sound(j) and j.card.name not in misread, joints))
    new = [card for card in cards if card.name not in state.stops and card.name not in misread]
    stops = *state.stops, *ahead
    return Seen(
        up=frozenset(card.name for card in new if not card.maybe),
        unclear=any(card.maybe for card in new),
        gone=tuple(card for card in state.road if card not in misread and reading.card(card) is None),
        end_in_view=last is not None,
        joint=joints[0] if joints else None,
        ahead=ahead,
        cards=len(reading.backs) + sum(card.name != HOSPITAL for card in cards),
        emergencies=tuple(card for card in reading.emergencies if {card.name, *card.maybe} & set(state.pile)),
        ambulance=stops.index(reading.ambulance_on) if reading.ambulance_on in stops else None,
    )


def last_joint(state: State, reading: Streets) -> Joint | None:
    """How the road's last card joins the one before it, if both are plain to see."""
    before, last = (reading.card(name) for name in state.stops[-2:]) if state.road else (None, None)
    if not before or not last or before.maybe or last.maybe:
        return None
    pair = replace(reading, cards=(before, last))
    joints = (joint for side in reading.ends[before.name] for joint in pair.joints(before, side, ()))
    return next((joint for joint in joints if joint.close), None)


def far_colour(joint: Joint, reading: Streets, rather_not: str = "") -> str:
    """Of the end by which the road goes on. A card that is joined by a side with no road has two."""
    far = [colour for side, colour in reading.ends[joint.card.name].items() if side != joint.side]
    return min(far, key=lambda colour: colour == rather_not)


def whole_road(reading: Streets) -> list[Joint]:
    """From the hospital, across bad joints too."""
    road: list[Joint] = []
    last, near = reading.card(HOSPITAL), ""
    while last:
        laid = [HOSPITAL, *(joint.card.name for joint in road)]
        onward = (
            joint for side in reading.ends[last.name] if side != near for joint in reading.joints(last, side, laid)
        )
        joint = next(onward, None)
        if joint is None or not joint.close:
            break
        road.append(joint)
        last, near = joint.card, joint.side
    return road


def _is_sound(joint: Joint) -> bool:
    return joint.close and not joint.flaw and not joint.card.maybe


def moved(before: tuple[Outline, ...], now: tuple[Outline, ...], sides: float = MOVED_SIDES) -> int:
    """How many face-down cards lie where none lay before."""
    earlier = [Card("", outline).centre for outline in before]
    backs = [Card("", outline) for outline in now]
    return sum(all(math.dist(back.centre, at) > sides * back.width for at in earlier) for back in backs)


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
