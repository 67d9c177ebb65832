"""A house for the rules and the referee: three spaces a floor, and two or three spots."""

from dataclasses import replace

from companion.engine.rules import Setup
from companion.games.cat import rules

FLOORS = {"space_floors": [1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5], "spot_floors": [1, 1, 2, 2, 3, 3, 4, 4, 4]}


def empty(players=2, house_rules=()):
    return rules.start(Setup(players, FLOORS, house_rules)).state


def house(small=(), large=(), **more):
    fires = tuple("small" if spot in small else "large" if spot in large else None for spot in rules.SPOTS)
    return replace(empty(), fires=fires, **{"phase": "rolling", **more})


def play(state, *actions):
    """The last outcome."""
    for action in actions:
        outcome = rules.apply(state, action)
        state = outcome.state
    return outcome
