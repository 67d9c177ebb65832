"""What the table shows of a round, for the inference."""

from collections.abc import Sequence
from dataclasses import dataclass

from companion.engine.infer import Evidence
from companion.engine.rules import Action, Roll
from companion.games.ambulance.rules import (
    RIDING,
    Drive,
    GiveRepair,
    Lay,
    Miss,
    PassDie,
    State,
    TurnBack,
    TurnUp,
    UseLight,
)


@dataclass(frozen=True)
class StreetEvidence(Evidence[State]):
    road: tuple[str, ...]
    up: frozenset[str]  # street cards face up off the road
    ambulance: int | None
    lights: int | None  # how many work, by the game's count
    counted: bool  # every card is in view, so one that is not face up has been turned back
    parked: bool  # the ambulance has been seen on this road
    shifted: bool  # one card of the row has moved by itself: it may have been turned up and back under one hand
    after_gap: bool  # so a card that is face up may have been turned back, and up again

    def differences(self, state: State) -> int:
        lights = state.phase in ("blocked", "giving") and self.lights not in (None, state.lights)
        if state.phase not in RIDING:
            turned = frozenset(filter(None, [state.turned]))
            in_hand = turned - self.up if not self.counted else frozenset()
            cards = 0 if state.emergency is None else len((self.up ^ turned) - in_hand)
            return 2 * (len(self.road) - len(state.road)) + cards + lights
        # It waits at the hospital until somebody remembers to bring it to the house.
        waiting = self.ambulance == 0 and not self.parked and state.ambulance == len(state.road) and not state.steps
        return (lights or self._is_spent(state)) + (self.ambulance not in (None, state.ambulance) and not waiting)

    def allows(self, state: State, action: Action) -> bool:
        following, lights = self.road[len(state.road) :][:1], self.lights
        match action:
            case TurnUp(card):
                return (card,) == following if following else self.up == {card}
            case Lay():
                return (state.turned,) == following
            case TurnBack():
                if state.turned in self.up:
                    return self.after_gap and bool(following)
                return self.counted or bool(self.up or following)
            case Drive(to):
                return self.ambulance is not None and self.ambulance <= to
            case UseLight():
                return lights is None or lights < state.lights
            case PassDie():
                return lights is None or lights >= state.lights
            case GiveRepair(seat):
                return lights is None or (lights > state.lights) == (seat is not None)
        return False

    def shows(self, action: Action) -> bool:
        if isinstance(action, UseLight) or (isinstance(action, GiveRepair) and action.seat is not None):
            return self.lights is not None
        return not isinstance(action, PassDie | GiveRepair | Miss)

    def is_traceless(self, state: State, action: Action) -> bool:
        return isinstance(action, Miss) or (isinstance(action, Drive) and self.ambulance is None)

    def hints_at(self, state: State, action: Action) -> bool:
        if isinstance(action, Roll):
            return action.face == "car" and self._is_spent(state)
        return self.shifted or isinstance(action, Drive)

    def question_of_who(self, action: Action) -> str | None:
        return "who_turned_it_up" if isinstance(action, TurnUp) else None

    def is_overshot(self, actions: Sequence[Action]) -> bool:
        return [action.to for action in actions if isinstance(action, Drive)][-1:] not in ([], [self.ambulance])

    def _is_spent(self, state: State) -> bool:
        """A light card has been turned over though no car was seen."""
        has_one = state.phase == "rolling" and state.players[state.turn].lights > 0
        return has_one and self.lights is not None and self.lights < state.lights
