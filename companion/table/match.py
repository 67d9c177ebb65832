"""One game's moves, and the states that they lead through."""

from collections.abc import Iterable, Sequence
from typing import Any

from companion.engine.game import Game
from companion.engine.rules import Action, Event, Roll, Setup
from companion.games import NAMES, game_named
from companion.table.lines import action_from_json, action_to_json, from_json

FORMAT = 1


class Match:
    """`lines` is its journal: a head, then one line for each move and each take-back."""

    def __init__(self, game: Game[Any, Any, Any], setup: Setup) -> None:
        self.game, self.setup = game, setup
        opening = game.start(setup)
        self.opening = opening.events
        self._states = [opening.state]
        self.lines: list[dict[str, Any]] = [{"format": FORMAT, "game": game.name, "setup": setup}]

    @classmethod
    def from_head(cls, head: dict[str, Any]) -> "Match":
        game, setup = game_named(NAMES[NAMES.index(head["game"])]), from_json(head["setup"], Setup)
        if setup.players not in game.players:
            raise ValueError(f"{game.name} is not for {setup.players}")
        return cls(game, setup)

    @property
    def state(self) -> Any:
        return self._states[-1]

    @property
    def is_over(self) -> bool:
        return self.game.is_over(self.state)

    @property
    def moves(self) -> int:
        return len(self._states) - 1

    def play(self, actions: Iterable[Action]) -> Sequence[Event]:
        """All of them as one move, or with a Refusal none."""
        state, events, stored = self.state, list[Event](), []
        for action in actions:
            outcome = self.game.apply(state, action)
            state = outcome.state
            events += outcome.events
            stored.append(action_to_json(action))
        self._states.append(state)
        self.lines.append({"play": stored})
        return events

    def take_back(self) -> None:
        if not self.moves:
            raise ValueError("there is no move to take back")
        self._states.pop()
        self.lines.append({"undo": 1})

    def replay(self, line: dict[str, Any]) -> None:
        if "undo" in line:
            self.take_back()
        else:
            kinds: tuple[type[Action], ...] = (Roll, *self.game.actions)
            self.play(action_from_json(stored, kinds) for stored in line["play"])
