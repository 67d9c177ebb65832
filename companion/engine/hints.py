"""Help for a player who is stuck, from the legal actions: a nudge, the reason, and the very thing to do."""

from dataclasses import asdict
from typing import Any

from companion.engine.game import Game
from companion.engine.rules import Action, Event, Roll, event
from companion.engine.rulings import Choice

NUDGE, REASON, THE_THING = 1, 2, 3


def hints_for(game: Game[Any, Any, Any], state: Any, reading: Any, seat: int | None, mend: Event | None) -> list[Event]:
    """`mend` is what the table needs before any move: a fault's mend, or a chore."""
    actions = list(game.rules.legal_actions(state))
    if not actions:
        return []
    action = game.help.best(state, actions)
    reason = game.help.reason(state, reading, seat) if mend is None or mend.name in game.help.explains else None
    if game.referee().races(state):  # no move is due: the reason is all the help there is
        return [_hint(THE_THING, seat, reason, None, game.artist.points_at(state, reason))] if reason else []
    thing, move = (mend, None) if mend else (_telling(game, state, action), _named(action))
    place = game.artist.points_at(state, thing) or game.artist.points_at(state, reason or thing)
    if not (place or mend or action.is_secret):
        place = game.questions.place_of(Choice(thing, (action,)))
    steps = (NUDGE, event("nudge", seat=seat)), (REASON, reason), (THE_THING, thing)
    return [_hint(step, seat, told, move, place if step == THE_THING else None) for step, told in steps if told]


def score(game: Game[Any, Any, Any], before: Any, after: Any, seat: int) -> Event | None:
    """Where that seat has come nearer to winning. The first of a seat's tallies is the one that wins."""
    then, now = ([tallies[0] for tallies in game.scoreboard(state).seats] for state in (before, after))
    if len(then) != len(now) or not then[seat].count < now[seat].count < now[seat].most:
        return None
    ahead = [other for other, tally in enumerate(now) if tally.count == max(tally.count for tally in now)]
    return event("score", seat=seat, held=now[seat].words, left=now[seat].most - now[seat].count, ahead=ahead)


def _telling(game: Game[Any, Any, Any], state: Any, action: Action) -> Event:
    """The game's own words; or its prompt, with the answer where that is a choice."""
    prompt = game.questions.prompt(state)
    label = next((choice.label for choice in prompt.choices if choice.actions == (action,)), None)
    return game.help.telling(state, action) or (event("try_this", choice=label) if label else prompt.event)


def _named(action: Action) -> dict[str, Any]:
    """Nobody chooses a roll's face, or may be told what a face-down card is."""
    return {"action": type(action).__name__, **({} if action.is_secret or isinstance(action, Roll) else asdict(action))}


def _hint(step: int, seat: int | None, told: Event, move: dict[str, Any] | None, place: str | None) -> Event:
    return event("hint", step=step, seat=seat, say=told, move=move, place=place)
