"""How a road runs over the table's squares, and which roads the pretend players have room for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from companion.games.ambulance import rules
from companion.games.ambulance.deck import HOSPITAL, SIDES, STREETS, Ends

Square = tuple[int, int]
ROOM: Square = (9, 6)  # in cards
AHEAD = ((0, -1), (1, 0), (0, 1), (-1, 0))  # by side


@dataclass(frozen=True)
class Laid:
    square: Square
    quarters: int  # turned clockwise
    heading: int  # the way in which the road leaves it
    colour: str  # of that end

    @property
    def next_square(self) -> Square:
        return self.square[0] + AHEAD[self.heading][0], self.square[1] + AHEAD[self.heading][1]

    def quarters_to_join(self, side: str) -> int:
        return (self.heading + 2 - SIDES.index(side)) % 4


def course(ends: Ends, road: Sequence[str]) -> list[Laid]:
    """From the hospital on."""
    ((side, colour),) = ends[HOSPITAL].items()
    laid = [Laid((0, 0), 0, SIDES.index(side), colour)]
    for card in road:
        last = laid[-1]
        joined, far = sorted(ends[card], key=lambda side: ends[card][side] != last.colour)
        quarters = last.quarters_to_join(joined)
        laid.append(Laid(last.next_square, quarters, (SIDES.index(far) + quarters) % 4, ends[card][far]))
    return laid


def squares(laid: Sequence[Laid]) -> list[Square]:
    """With the one for the next card."""
    return [*(card.square for card in laid), laid[-1].next_square]


def plan(ends: Ends, state: rules.State, chance: Random, dead_end: bool) -> tuple[str, ...]:
    """A road on from the state's: to the emergency or into a dead end, as wanted. Failing that, any card more."""

    def is_stuck(road: tuple[str, ...]) -> bool:
        colour = course(ends, road)[-1].colour
        return road[-1] != state.emergency and not any(colour in ends[c].values() for c in STREETS if c not in road)

    def arrives(road: tuple[str, ...]) -> bool:
        return road[-1] == state.emergency

    goals: list[Callable[[tuple[str, ...]], bool]] = [is_stuck, arrives] if dead_end else [arrives, is_stuck]
    for goal in goals:
        for most in range(chance.randint(2, 4), 6):
            if road := next(filter(goal, _roads(ends, state, state.road, chance, most)), None):
                return road
    return (*state.road, next(filter(state.fits, state.row)))


def _roads(
    ends: Ends, state: rules.State, road: tuple[str, ...], chance: Random, most: int
) -> Iterator[tuple[str, ...]]:
    colour = course(ends, road)[-1].colour if road != state.road else state.open_end
    for card in chance.sample(STREETS, len(STREETS)):
        if card not in road and colour in ends[card].values() and _has_room(course(ends, longer := (*road, card))):
            if most > 1 and card != state.emergency:
                yield from _roads(ends, state, longer, chance, most - 1)
            yield longer


def _has_room(laid: Sequence[Laid]) -> bool:
    taken = squares(laid)
    spans = (max(along) - min(along) + 1 for along in zip(*taken, strict=True))
    return len(set(taken)) == len(taken) and all(span <= room for span, room in zip(spans, ROOM, strict=True))
