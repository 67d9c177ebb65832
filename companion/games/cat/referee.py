"""Compares the house with the game: which moves were made, or what went wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from companion.engine.answers import lost_track, was_it_a_roll, what_was_rolled, which_player
from companion.engine.infer import MOST_UNSEEN_ROLLS, Hypothesis, Inference
from companion.engine.rules import Action, Roll, event
from companion.engine.rulings import Fault, Moves, Outline, Question, Remark, Ruling, SecondThrow, Unsure, View
from companion.games.cat import rules
from companion.games.cat.evidence import HouseEvidence
from companion.games.cat.reading import HouseReading
from companion.games.cat.rules import (
    CAT_SPACE,
    FACES,
    SPOTS,
    STEPS,
    TRUCK,
    AsItLies,
    Move,
    PlaceFire,
    PutOut,
    Size,
    State,
)

# From this space on, unseen turns can have taken him up to the cat and back.
NEAR_THE_CAT = CAT_SPACE - 2 * max(STEPS.values())


@dataclass(frozen=True)
class CatReferee:
    # Readings that the family has gone against. Each is passed over for as long as it stays the same.
    misread_fires: tuple[tuple[int, Size | None], ...] = ()
    misread_space: int | None = None

    def noting(self, state: State, view: View[HouseReading]) -> "CatReferee":
        seen, space = _seen_spots(view.reading), view.reading.firefighter
        fires = tuple((spot, size) for spot, size in self.misread_fires if seen.get(spot, size) == size)
        return CatReferee(fires, self.misread_space if space in (None, self.misread_space) else None)

    def judge(self, state: State, view: View[HouseReading]) -> Ruling | None:
        if rules.is_over(state):
            return None
        reading, house = view.reading, replace(self._house(state, view.reading), lapse=view.lapse)
        thrown = any(throw.is_roll for throw in view.throws)
        if state.phase == "setting-up" and _is_hidden(reading, SPOTS):
            return _cannot_see(reading, SPOTS)
        if thrown and _is_hidden(reading, rules.within_reach(state)) and not house.differences(state):
            return _cannot_see(reading, rules.within_reach(state))  # water may have been used before that roll
        if not thrown and not house.differences(state):
            return _nothing_new(state, reading) or _set_down(state, view)
        inference = Inference(rules.legal_actions, rules.apply, house, view.throws)
        if whole := inference.explanations(state):
            if state.phase == "setting-up" and not whole[0].throws:  # the die was only laid out with the rest
                return replace(whole[0].moves(), throws=len(view.throws))
            # After a lapse, the one question is whose turn it is.
            return _accept(whole[:1] if view.lapse else whole)
        nearest = inference.nearest(state, lambda way: _walks_only_to(way, house.space))
        if behind := _unseen_turns(state, view, house, inference, nearest):
            return behind
        if state.phase == "setting-up" and not nearest.throws:
            return _setting_up(house)
        if nearest.actions:
            return nearest.moves(harsh=rules.is_over(nearest.end))
        if house.differences(state):
            return _benefit_of_the_doubt(state, view, house) or _fault(state, house)
        return _nothing_new(state, reading) or SecondThrow()

    def needed(self, state: State, reading: HouseReading) -> Sequence[Outline]:
        due = state.phase in ("moving", "placing")
        return [reading.outline] if due and reading.outline else []

    def agrees(self, state: State, reading: HouseReading) -> bool:
        if not reading.found:
            return False
        if state.phase == "setting-up":
            return len(reading.fires) < 3
        return not self._house(state, reading).differences(state)

    def as_it_lies(self, state: State, reading: HouseReading) -> tuple[Action, ...]:
        house = CatReferee()._house(state, reading)
        return (AsItLies(house.fires, house.space, state.has_cat),) if reading.found else ()

    def believing(self, state: State, reading: HouseReading) -> "CatReferee":
        if not reading.found:
            return self
        fires = tuple((spot, size) for spot, size in _seen_spots(reading).items() if size != state.fire_on(spot))
        return CatReferee(fires, None if reading.firefighter == state.space else reading.firefighter)

    def _house(self, state: State, reading: HouseReading) -> HouseEvidence:
        """What cannot be seen is taken to be as the game knows it."""
        seen = {spot: size for spot, size in _seen_spots(reading).items() if (spot, size) not in self.misread_fires}
        space = state.space if reading.firefighter in (None, self.misread_space) else reading.firefighter
        return HouseEvidence(tuple(seen.get(spot, state.fire_on(spot)) for spot in SPOTS), space or TRUCK)


def _seen_spots(reading: HouseReading) -> dict[int, Size | None]:
    return {spot: reading.fires.get(spot) for spot in SPOTS if reading.found and spot not in reading.unclear}


def _is_hidden(reading: HouseReading, spots: Sequence[int]) -> bool:
    return any(not reading.found or spot in reading.unclear for spot in spots)


def _cannot_see(reading: HouseReading, spots: Sequence[int]) -> Unsure:
    if not reading.found:
        return Unsure(event("cannot_see_house"))
    return Unsure(event("cannot_see_spot", spot=min(reading.unclear.intersection(spots))))


def _nothing_new(state: State, reading: HouseReading) -> Ruling | None:
    """A doubt matters only where it could hide the move that is due."""
    if not reading.found:
        return _cannot_see(reading, SPOTS)
    free = [spot for spot in SPOTS if not state.fire_on(spot)]
    if state.phase == "placing" and _is_hidden(reading, free):
        return _cannot_see(reading, free)
    if state.steps and reading.firefighter is None:
        return Unsure(event("cannot_see_firefighter"))
    return None


def _set_down(state: State, view: View[HouseReading]) -> Question | None:
    last = view.throws[-1] if view.throws else None
    return was_it_a_roll(last.face) if last and last.how == "set_down" and state.phase == "rolling" else None


def _walks_only_to(way: Hypothesis[State], space: int) -> bool:
    walks = [action.to for action in way.actions if isinstance(action, Move)]
    return not walks or walks[-1] == space


def _accept(whole: Sequence[Hypothesis[State]]) -> Ruling:
    first = whole[0]
    for action in first.actions:
        if isinstance(action, PutOut | Move):
            by_seat = {way.before[way.actions.index(action)].turn: way for way in whole[::-1] if action in way.actions}
            if len(by_seat) > 1:
                asking = event("who_put_out" if isinstance(action, PutOut) else "who_moved")
                doubt = which_player(
                    asking, sorted(by_seat), {s: way.actions for s, way in by_seat.items()}.__getitem__
                )
                return replace(first.moves(harsh=rules.is_over(first.end)), doubt=doubt)
    return first.moves(harsh=rules.is_over(first.end))


def _setting_up(house: HouseEvidence) -> Ruling | None:
    large, small = len(house.spots("large")), len(house.spots("small"))
    if large > 1 or small > 2:
        return Fault(event("wrong_first_fires"))
    if house.space != TRUCK:
        return Fault(event("no_step_due", space=TRUCK)) if large + small == 3 else Remark(event("set_up_house"))
    return None


def _unseen_turns(
    state: State,
    view: View[HouseReading],
    house: HouseEvidence,
    inference: Inference[State],
    nearest: Hypothesis[State],
) -> Ruling | None:
    """The table has gone on as after rolls that were not seen. With a clear view, one slip is likelier than that."""
    then = nearest.end
    missed_a_roll = not any(throw.is_roll for throw in view.throws) and (
        state.phase == "rolling" or (state.phase == "choosing" and house.space == state.space)
    )
    far_off = abs(house.space - rules.destination(then, then.steps)) > 1 and house.space != then.space
    jumped = any(throw.how == "found" for throw in view.throws) and (far_off or house.differences(then) > 1)
    if not (view.lapse or missed_a_roll or jumped):
        return None
    ways = inference.explanations(state, MOST_UNSEEN_ROLLS)
    if not ways:
        lost = view.lapse and state.phase != "setting-up" and house.differences(then) > 1
        return lost_track((AsItLies(house.fires, house.space, state.has_cat),), _fault(state, house)) if lost else None
    if view.lapse or jumped or (ways[0].unseen > 1 and house.differences(then) > 1):
        return ways[0].moves(harsh=True)
    ways = [way for way in ways if way.unseen == 1 and _goes_on_as_rolled(way)]
    if not ways:
        return None
    upto = next(number for number, action in enumerate(ways[0].actions) if isinstance(action, Roll))
    likely = {action: way.actions for way in ways[::-1] for action in way.actions if isinstance(action, Roll)}
    seat, fault = ways[0].before[upto].turn, _fault(state, house).event
    return what_was_rolled(seat, FACES, likely, fault, ways[0].actions[:upto])


def _goes_on_as_rolled(way: Hypothesis[State]) -> bool:
    return any(isinstance(action, Move | PlaceFire) for action in way.actions)


def _benefit_of_the_doubt(state: State, view: View[HouseReading], house: HouseEvidence) -> Moves | None:
    """After unseen turns, neither the buckets nor the cat are known for sure."""
    if not view.guessed or house.differences(state) > 1:
        return None
    if _fault(state, house).event.name == "too_few_buckets":
        return Moves((AsItLies(house.fires, house.space, state.has_cat),), harsh=True)
    on_his_way_down = rules.destination(replace(state, has_cat=True), state.steps)
    if not state.has_cat and state.space >= NEAR_THE_CAT and house.space == on_his_way_down != state.space:
        return Moves((AsItLies(house.fires, house.space, True),), harsh=True)
    return None


def _fault(state: State, house: HouseEvidence) -> Fault:
    changed = [(spot, state.fire_on(spot), seen) for spot, seen in zip(SPOTS, house.fires, strict=True)]
    changed = [(spot, known, seen) for spot, known, seen in changed if known != seen]
    for spot, known, seen in changed:
        if known and not seen:
            return Fault(rules.why_not_put_out(state, spot) or event("wrong_fire", spot=spot, size=known))
    for spot, known, _seen in changed:
        if size := known or next(iter(state.due), None):
            return Fault(event("wrong_fire", spot=spot, size=size))
        return Fault(event("no_fire_due", spot=spot))
    right = rules.destination(state, state.steps)
    return Fault(rules.why_not_move(state, house.space) or event("wrong_steps", space=right))
