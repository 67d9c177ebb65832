"""What the table shows of a round, for the inference."""

from dataclasses import dataclass

from companion.engine.rules import Action
from companion.games.ambulance import rules
from companion.games.ambulance.rules import Drive, GiveRepair, Lay, PassDie, Picture, State, TurnBack, TurnUp, UseLight


@dataclass(frozen=True)
class StreetEvidence:
    picture: Picture
    counted: bool  # every card is in view, so one that is not face up has been turned back
    parked: bool  # the ambulance has been seen on this road

    def differences(self, state: State) -> int:
        seen, expected = self.picture, rules.expected_view(state)
        unlaid = len(seen.road) - len(expected.road)
        lights = state.phase in ("blocked", "giving") and seen.lights not in (None, expected.lights)
        if state.phase not in rules.RIDING:
            in_hand = expected.up - seen.up if not self.counted else frozenset()
            cards = 0 if state.emergency is None else len((seen.up ^ expected.up) - in_hand)
            return 2 * unlaid + cards + lights
        # It waits at the hospital until somebody remembers to bring it to the house.
        waiting = seen.ambulance == 0 and not self.parked and state.ambulance == len(state.road) and not state.steps
        return lights + (seen.ambulance not in (None, expected.ambulance) and not waiting)

    def allows(self, state: State, action: Action, unseen: bool) -> bool:
        seen = self.picture
        following, lights = seen.road[len(state.road) :][:1], seen.lights
        match action:
            case TurnUp(card):
                return (card,) == following if following else seen.up == {card}
            case Lay():
                return (state.turned,) == following
            case TurnBack():
                played_on = bool(seen.up or following)
                return state.turned not in seen.up and (self.counted or played_on)
            case Drive(to):
                return seen.ambulance is not None and seen.ambulance <= to
            case UseLight():
                return lights is None or lights < state.lights
            case PassDie():
                return lights is None or lights >= state.lights
            case GiveRepair(seat):
                return lights is None or (lights > state.lights) == (seat is not None)
        return False

    def shows(self, action: Action) -> bool:
        if isinstance(action, UseLight) or (isinstance(action, GiveRepair) and action.seat is not None):
            return self.picture.lights is not None
        return not isinstance(action, PassDie | GiveRepair)
