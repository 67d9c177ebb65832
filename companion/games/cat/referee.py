"""Compares the house with the game: which moves were made, or what went wrong."""

from collections.abc import Sequence

from companion.engine.answers import what_was_rolled
from companion.engine.rules import Roll, event
from companion.engine.rulings import Choice, Fault, Moves, Question, Remark, Ruling, Unsure, View
from companion.games.cat import questions, rules
from companion.games.cat.reading import HouseReading
from companion.games.cat.rules import FACES, SPOTS, TRUCK, Move, PlaceFire, PutOut, Size, State
from companion.games.cat.stories import Story, Table, stories


class CatReferee:
    def __init__(self) -> None:
        # Readings that the family has overruled. Each is passed over for as long as it stays the same.
        self._misread_fires: dict[int, Size | None] = {}
        self._misread_space: int | None = None

    def judge(self, state: State, view: View[HouseReading]) -> Ruling | None:
        if rules.is_over(state):
            return None
        reading, table = view.reading, self._table(state, view.reading)
        if state.phase == "setting-up" and _is_hidden(reading, SPOTS):
            return _cannot_see(reading, SPOTS)
        if view.roll and _is_hidden(reading, rules.within_reach(state)) and not table.differences(state):
            return _cannot_see(reading, rules.within_reach(state))  # water may have been used before that roll
        if not view.roll and not table.differences(state):
            return _nothing_new(state, reading)
        told = stories(state, table, [view.roll] if view.roll else [])
        if whole := [story for story in told if not table.differences(story.end) and (story.roll or not view.roll)]:
            return _accept(whole)
        if state.phase == "setting-up":
            return _setting_up(table, told)
        if not view.roll and (missed := _missed_roll(state, table)):
            return missed
        # What was right is played first, so that the fault is told from where it happened.
        sound = (story for story in told if all(a.to == table.space for a in story.actions if isinstance(a, Move)))
        nearest = min(sound, key=lambda story: (table.differences(story.end), not story.roll))
        if nearest.actions:
            return Moves(nearest.actions, harsh=rules.is_over(nearest.end))
        if table.differences(state):
            return _fault(state, table)
        return _nothing_new(state, reading) or Remark(questions.prompt(state).event)  # a roll came before its time

    def agrees(self, state: State, reading: HouseReading) -> bool:
        if not reading.found:
            return False
        if state.phase == "setting-up":
            return len(reading.fires) < 3
        return not self._table(state, reading).differences(state)

    def believe(self, state: State, reading: HouseReading) -> None:
        if reading.found:
            seen = {spot: reading.fires.get(spot) for spot in SPOTS if spot not in reading.unclear}
            self._misread_fires = {spot: size for spot, size in seen.items() if size != state.fire_on(spot)}
            self._misread_space = None if reading.firefighter == state.space else reading.firefighter

    def _table(self, state: State, reading: HouseReading) -> Table:
        """What cannot be seen is taken to be as the game knows it."""
        seen = {spot: reading.fires.get(spot) for spot in SPOTS if reading.found and spot not in reading.unclear}
        self._misread_fires = {spot: size for spot, size in self._misread_fires.items() if seen.get(spot, size) == size}
        if reading.firefighter not in (None, self._misread_space):
            self._misread_space = None
        fires = tuple(
            seen[spot] if spot in seen and spot not in self._misread_fires else state.fire_on(spot) for spot in SPOTS
        )
        space = reading.firefighter
        return Table(fires, state.space if space is None or space == self._misread_space else space)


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


def _accept(whole: Sequence[Story]) -> Ruling:
    shortest = min(story.length for story in whole)
    endings: dict[State, Story] = {}
    for story in whole:
        if story.length == shortest:
            endings.setdefault(story.end, story)
    first, *others = endings.values()
    for action in first.actions:
        if isinstance(action, PutOut | Move):
            by_seat = {s.seats[s.actions.index(action)]: s for s in (*others, first) if action in s.actions}
            if len(by_seat) > 1:
                choices = tuple(Choice(event("player", seat=seat), by_seat[seat].actions) for seat in sorted(by_seat))
                return Question(event("who_put_out" if isinstance(action, PutOut) else "who_moved"), choices)
    return Moves(first.actions, harsh=rules.is_over(first.end))


def _setting_up(table: Table, told: Sequence[Story]) -> Ruling | None:
    large, small = len(table.spots("large")), len(table.spots("small"))
    if large > 1 or small > 2:
        return Fault(event("wrong_first_fires"))
    if table.space != TRUCK:
        return Fault(event("no_step_due", space=TRUCK)) if large + small == 3 else Remark(event("set_up_house"))
    return Moves(told[1].actions) if len(told) > 1 else None


def _missed_roll(state: State, table: Table) -> Question | None:
    """The table has gone on as after a roll, but none was seen."""
    if state.phase != "rolling" and (state.phase != "choosing" or table.space != state.space):
        return None
    likely: dict[Roll, Story] = {}
    for story in stories(state, table, FACES):
        shown = story.roll and any(
            isinstance(a, Move | PlaceFire) for a in story.actions[story.actions.index(story.roll) :]
        )
        if story.roll and shown and not table.differences(story.end):
            likely.setdefault(story.roll, story)
    if not likely:
        return None
    roll, story = next(iter(likely.items()))
    upto = story.actions.index(roll)
    explained = {roll: story.actions for roll, story in likely.items()}
    return what_was_rolled(story.seats[upto], FACES, explained, _fault(state, table).event, story.actions[:upto])


def _fault(state: State, table: Table) -> Fault:
    changed = [(spot, state.fire_on(spot), seen) for spot, seen in zip(SPOTS, table.fires, strict=True)]
    changed = [(spot, known, seen) for spot, known, seen in changed if known != seen]
    for spot, known, seen in changed:
        if known and not seen:
            return Fault(rules.why_not_put_out(state, spot) or event("wrong_fire", spot=spot, size=known))
    for spot, known, _seen in changed:
        if known:
            return Fault(event("wrong_fire", spot=spot, size=known))
        if state.due:
            return Fault(event("wrong_fire", spot=spot, size=state.due[0]), (PlaceFire(spot, state.due[0]),))
        return Fault(event("no_fire_due", spot=spot))
    right = rules.destination(state, state.steps)
    reason = rules.why_not_move(state, table.space) or event("wrong_steps", space=right)
    return Fault(reason, (Move(right),) if state.steps else ())
