"""A small world for the rules and the referee: every card is a straight road, from left to right."""

from companion.engine.rules import Setup
from companion.games.ambulance import rules
from companion.games.ambulance.deck import STREETS

# Only red-3 has purple on it, so it leads into a dead end.
COLOURS = dict.fromkeys(STREETS, ("blue", "blue")) | {
    "hospital": ("red",),
    "red-1": ("red", "yellow"),
    "red-2": ("blue", "yellow"),
    "red-3": ("red", "purple"),
    "billboard-1": ("red", "red"),
    "billboard-2": ("red", "red"),
}
ENDS = {card: dict(zip(("right", "left")[: len(ends)], reversed(ends), strict=True)) for card, ends in COLOURS.items()}


def play(*actions, state=None, players=3, colours=COLOURS):
    """The last outcome."""
    outcome = rules.start(Setup(players, {"colours": colours}))
    state = state or outcome.state
    for action in actions:
        outcome = rules.apply(state, action)
        state = outcome.state
    return outcome


def laid(*cards):
    return [action for card in cards for action in (rules.TurnUp(card), rules.Lay())]


def riding():
    """The ambulance is at the house, three cards from the hospital."""
    return play(rules.Call("blue-1"), *laid("red-1", "red-2", "blue-1")).state
