"""The legal ways from a state to what lies on the table. Children don't wait, so there may be several steps."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations

from companion.engine.rules import Action, Refusal, Roll
from companion.games.cat import rules
from companion.games.cat.rules import SPOTS, Move, PlaceFire, PutOut, SetUp, Size, State, TakeBucket


@dataclass(frozen=True)
class Table:
    fires: tuple[Size | None, ...]
    space: int

    def differences(self, state: State) -> int:
        return sum(seen != known for seen, known in zip(self.fires, state.fires, strict=True)) + (
            self.space != state.space
        )

    def spots(self, size: Size) -> list[int]:
        return [spot for spot in SPOTS if self.fires[spot - 1] == size]


@dataclass(frozen=True)
class Story:
    end: State
    actions: tuple[Action, ...] = ()
    seats: tuple[int, ...] = ()  # who played each

    @property
    def roll(self) -> Roll | None:
        return next((action for action in self.actions if isinstance(action, Roll)), None)

    @property
    def length(self) -> int:
        """In things that the camera can see; a bucket is taken out of its sight."""
        return sum(not isinstance(action, TakeBucket) for action in self.actions)


def stories(state: State, table: Table, faces: Sequence[str]) -> list[Story]:
    """All that heads for the table with at most one roll, of one of those faces. Shorter ones come first."""
    found = [Story(state)]
    for story in found:  # it grows as it is read
        for action in _steps(story.end, table, () if story.roll else faces):
            with suppress(Refusal):
                end = rules.apply(story.end, action).state
                found.append(Story(end, (*story.actions, action), (*story.seats, story.end.turn)))
    # Whether a bucket was taken shows only once the game has gone on.
    return [story for story in found if not story.actions or story.actions[-1] != TakeBucket()]


def _steps(state: State, table: Table, faces: Sequence[str]) -> Iterator[Action]:
    changed = [spot for spot in SPOTS if table.fires[spot - 1] != state.fire_on(spot)]
    match state.phase:
        case "setting-up":
            for large in table.spots("large"):
                yield from (SetUp(large, small) for small in combinations(table.spots("small"), 2))
        case "rolling":
            yield from map(PutOut, changed)
            yield from map(Roll, faces)
        case "placing":
            yield from (PlaceFire(spot, size) for spot in changed if (size := table.fires[spot - 1]))
        case "choosing" | "moving":
            if table.space != state.space:
                yield Move(rules.destination(state, state.steps))
            if state.phase == "choosing":
                yield TakeBucket()
