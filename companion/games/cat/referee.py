"""What the house shows of Save the cat, and its faults."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from companion.engine.infer import Evidence, Hypothesis
from companion.engine.referee import Places, TurnReferee
from companion.engine.rules import Action, Rules, event
from companion.engine.rulings import Choice, Fault, Moves, Outline, Question, Remark, Ruling, Unsure, View
from companion.games.cat import rules
from companion.games.cat.reading import HouseReading
from companion.games.cat.rules import (
    CAT_SPACE,
    FIRES,
    SPOTS,
    STEPS,
    TRUCK,
    AsItLies,
    Move,
    MoveFire,
    PlaceFire,
    PutOut,
    PutOutAnyway,
    SetUp,
    Size,
    State,
    TakeBucket,
)

FIREFIGHTER = "firefighter"  # among the places; a spot's is its number
# From this space on, unseen turns can have taken him up to the cat and all the way back.
NEAR_THE_CAT = CAT_SPACE - 2 * max(STEPS.values())


SOME_FIRE: frozenset[Size | None] = frozenset(FIRES)
ANYTHING = SOME_FIRE | {None}


@dataclass(frozen=True)
class HouseEvidence(Evidence[State]):
    spots: tuple[frozenset[Size | None], ...]  # what may be on each
    space: int | None
    gap: bool = False  # the firefighter may have gone and come back
    guessed: bool = False  # nobody knows the buckets

    def differences(self, state: State) -> int:
        fires = sum(fire not in seen for fire, seen in zip(state.fires, self.spots, strict=True))
        return fires + (self.space not in (None, state.space))

    def fires(self, state: State) -> tuple[Size | None, ...]:
        """As like the game's as they can be."""
        likeliest: tuple[Size | None, ...] = (*state.due, "small", "large", None)
        pairs = zip(state.fires, self.spots, strict=True)
        return tuple(next(one for one in (fire, *likeliest) if one in seen) for fire, seen in pairs)

    def allows(self, state: State, action: Action) -> bool:
        match action:
            case SetUp(large, small):
                return self._burns(large, "large") and all(self._burns(spot, "small") for spot in small)
            case PutOut(spot) | PutOutAnyway(spot):
                return state.fire_on(spot) not in self.spots[spot - 1]
            case PlaceFire(spot, size):
                return self._burns(spot, size)
            case MoveFire(spot, to):
                return self.spots[spot - 1] == {None} and self._burns(to, state.fire_on(spot))
            case Move():
                return self.space != state.space or self.gap
        return isinstance(action, TakeBucket)

    def shows(self, action: Action) -> bool:
        """A bucket is taken out of the camera's sight."""
        return not isinstance(action, TakeBucket)

    def excused(self, state: State) -> Iterator[Action]:
        for spot in SPOTS if self.guessed else ():
            is_gone = state.fire_on(spot) not in self.spots[spot - 1]
            if is_gone and (why := rules.why_not_put_out(state, spot)) and why.name == "too_few_buckets":
                yield PutOutAnyway(spot)

    def is_traceless(self, state: State, action: Action) -> bool:
        if isinstance(action, PlaceFire) and self.spots[action.spot - 1] == {None}:  # it may have been put out at once
            return state.spot_floors[action.spot - 1] == state.space_floors[state.space]
        return self.hints_at(state, action)

    def hints_at(self, state: State, action: Action) -> bool:
        """It would have been made just where the house cannot be read."""
        if isinstance(action, PlaceFire | PutOut):
            return self.spots[action.spot - 1] == ANYTHING
        return isinstance(action, Move) and self.space is None

    def question_of_who(self, action: Action) -> str | None:
        return "who_put_out" if isinstance(action, PutOut | PutOutAnyway) else None

    def is_overshot(self, actions: Sequence[Action]) -> bool:
        return [action.to for action in actions if isinstance(action, Move)][-1:] not in ([], [self.space])

    def _burns(self, spot: int, size: Size | None) -> bool:
        return size in self.spots[spot - 1] and None not in self.spots[spot - 1]


@dataclass(frozen=True)
class CatReferee(TurnReferee[State, HouseReading]):
    rules: ClassVar[Rules[State]] = rules

    @classmethod
    def from_format_2(cls, fields: Mapping[str, Any]) -> "CatReferee":
        space = [] if fields["misread_space"] is None else [(FIREFIGHTER, fields["misread_space"])]
        return cls(frozenset([*space, *((str(spot), size) for spot, size in fields["misread_fires"])]))

    def shown(self, state: State, reading: HouseReading) -> Places:
        spots = {str(spot): reading.fires.get(spot) for spot in SPOTS if reading.found and spot not in reading.unclear}
        return spots if reading.firefighter is None else {**spots, FIREFIGHTER: reading.firefighter}

    def expected(self, state: State) -> Places:
        return {**{str(spot): state.fire_on(spot) for spot in SPOTS}, FIREFIGHTER: state.space}

    def evidence(self, state: State, view: View[HouseReading]) -> HouseEvidence:
        reading, shown, expected = view.reading, self.shown(state, view.reading), self.expected(state)
        house: dict[str, Any] = {
            at: expected[at] if (at, seen) in self.misreads else seen for at, seen in shown.items()
        }
        unclear = {spot: SOME_FIRE if spot in reading.burning else ANYTHING for spot in SPOTS}
        spots = tuple(frozenset([house[str(spot)]]) if str(spot) in house else unclear[spot] for spot in SPOTS)
        return HouseEvidence(spots, house.get(FIREFIGHTER), view.gap, view.guessed or view.gap)

    def first(self, state: State, view: View[HouseReading]) -> Ruling | None:
        reading = view.reading
        # Of the first three fires, the rules tell the size of one that is in doubt.
        unclear = [spot for spot in SPOTS if spot not in reading.burning or len(reading.burning) > 1]
        return _cannot_see(reading, unclear) if state.phase == "setting-up" or not reading.found else None

    def accepted(
        self, ways: Sequence[Hypothesis[State]], evidence: Evidence[State], view: View[HouseReading]
    ) -> Ruling:
        moves = super().accepted(ways, evidence, view)
        only_laid_out = isinstance(moves, Moves) and isinstance(moves.actions[-1], SetUp)  # the die, with the rest
        return replace(moves, throws=len(view.throws)) if isinstance(moves, Moves) and only_laid_out else moves

    def amiss(self, state: State, view: View[HouseReading]) -> Ruling | None:
        reading, house = view.reading, self.evidence(state, view)
        if state.phase == "setting-up":
            return _setting_up(house.fires(state), house.space)
        if house.differences(state):
            return _fault(state, house)
        if state.steps and reading.firefighter is None:
            return Unsure(event("cannot_see_firefighter"))
        # A doubt matters only where it could hide the move that is due.
        return _cannot_see(reading, [spot for spot in SPOTS if not state.fire_on(spot) and state.phase == "placing"])

    def awaits_a_move(self, state: State) -> bool:
        return state.phase != "setting-up"

    def needed(self, state: State, reading: HouseReading) -> Sequence[Outline]:
        return [reading.outline] if state.phase in ("moving", "placing") and reading.outline else []

    def agrees(self, state: State, reading: HouseReading) -> bool:
        if state.phase == "setting-up":
            return reading.found and len(reading.fires) < 3
        return reading.found and not self.evidence(state, View(reading)).differences(state)

    def as_it_lies(self, state: State, reading: HouseReading, after_gap: bool = False) -> tuple[Action, ...]:
        house = CatReferee().evidence(state, View(reading))
        space = state.space if house.space is None else house.space
        came_down = after_gap and space < state.space and (space != TRUCK or state.space >= NEAR_THE_CAT)
        return (AsItLies(house.fires(state), space, state.has_cat or came_down),) if reading.found else ()

    def unshown(self, state: State) -> Question | None:
        if state.space in (TRUCK, CAT_SPACE):
            return None
        yes, no = ((AsItLies(state.fires, state.space, has_cat),) for has_cat in (True, False))
        return Question(event("has_he_the_cat"), (Choice(event("yes"), yes), Choice(event("no"), no)))


def _cannot_see(reading: HouseReading, spots: Sequence[int]) -> Unsure | None:
    if not reading.found:
        return Unsure(event("cannot_see_house"))
    hidden = reading.unclear.intersection(spots)
    return Unsure(event("cannot_see_spot", spot=min(hidden))) if hidden else None


def _setting_up(fires: Sequence[Size | None], space: int | None) -> Ruling | None:
    large, small = fires.count("large"), fires.count("small")
    if large > 1 or small > 2:
        return Fault(event("wrong_first_fires"))
    if space not in (None, TRUCK):
        return Fault(event("no_step_due", space=TRUCK)) if large + small == 3 else Remark(event("set_up_house"))
    return None


def _fault(state: State, house: HouseEvidence) -> Fault:
    changed = [(spot, state.fire_on(spot), seen) for spot, seen in zip(SPOTS, house.fires(state), strict=True)]
    changed = [(spot, known, seen) for spot, known, seen in changed if known != seen]
    for spot, known, seen in changed:
        if known and not seen:
            return Fault(rules.why_not_put_out(state, spot) or event("wrong_fire", spot=spot, size=known))
    for spot, known, _seen in changed:
        if size := known or next(iter(state.due), None):
            return Fault(event("wrong_fire", spot=spot, size=size))
        return Fault(event("no_fire_due", spot=spot))
    right = rules.destination(state, state.steps)
    return Fault(rules.why_not_move(state, house.space or TRUCK) or event("wrong_steps", space=right))
