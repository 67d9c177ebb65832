"""What the house shows, for the inference."""

from dataclasses import dataclass

from companion.engine.rules import Action
from companion.games.cat import rules
from companion.games.cat.rules import SPOTS, Move, MoveFire, PlaceFire, PutOut, SetUp, Size, State, TakeBucket


@dataclass(frozen=True)
class HouseEvidence:
    fires: tuple[Size | None, ...]
    space: int
    lapse: bool = False  # with no view for a while, a fire may have come and gone again

    def spots(self, size: Size) -> list[int]:
        return [spot for spot in SPOTS if self.fires[spot - 1] == size]

    def differences(self, state: State) -> int:
        shown = *self.fires, self.space
        return sum(seen != known for seen, known in zip(shown, rules.expected_view(state), strict=True))

    def allows(self, state: State, action: Action, unseen: bool) -> bool:
        match action:
            case SetUp(large, small):
                return self.fires[large - 1] == "large" and all(self.fires[spot - 1] == "small" for spot in small)
            case PutOut(spot):
                return self.fires[spot - 1] != state.fire_on(spot) or (unseen and self.lapse)
            case PlaceFire(spot, size):
                return self.fires[spot - 1] == size
            case MoveFire(spot, to):
                return self.fires[spot - 1] is None and self.fires[to - 1] == state.fire_on(spot)
            case Move():
                return self.space != state.space or (unseen and self.lapse)
        return isinstance(action, TakeBucket)

    def shows(self, action: Action) -> bool:
        """A bucket is taken out of the camera's sight."""
        return not isinstance(action, TakeBucket)
