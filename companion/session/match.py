"""One game's moves, and the states that they lead through."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any

from companion.engine.game import Game
from companion.engine.rules import COMMON_ACTIONS, Action, Event, Refusal, Setup, SitOut, roll_is_due
from companion.games import NAMES, game_named
from companion.storage.serialising import from_named, named, validated

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Match:
    """It never changes: a move gives a new one, which is linked to those before it."""

    game: Game[Any, Any, Any]
    setup: Setup
    state: Any
    line: dict[str, Any]  # the last of its journal
    events: tuple[Event, ...] = ()  # of the last move, or of the opening
    actions: tuple[Action, ...] = ()  # of the last move
    moves: int = 0
    earlier: "Match | None" = field(default=None, repr=False)  # before the last move
    written: "Match | None" = field(default=None, repr=False)  # before the last line

    @classmethod
    def begin(cls, game: Game[Any, Any, Any], setup: Setup) -> "Match":
        opening = game.rules.start(setup)
        state = opening.state
        for seat in setup.away:
            state = game.rules.apply(state, SitOut(seat)).state
        return cls(game, setup, state, {"format": FORMAT, "game": game.name, "setup": setup}, opening.events)

    @classmethod
    def from_head(cls, head: dict[str, Any]) -> "Match":
        game, setup = game_named(NAMES[NAMES.index(head["game"])]), validated(head["setup"], Setup)
        if setup.players not in game.rules.PLAYERS:
            raise ValueError(f"{game.name} is not for {setup.players}")
        return cls.begin(game, setup)

    @classmethod
    def from_lines(cls, lines: Sequence[dict[str, Any]]) -> "Match":
        return reduce(cls.replayed, lines[1:], cls.from_head(lines[0]))

    @property
    def is_over(self) -> bool:
        return self.game.rules.is_over(self.state)

    @property
    def winners(self) -> list[int]:
        """Once it is over."""
        return [seat for told in self.events if told.name == "game_over" for seat in told["winners"]]

    @cached_property
    def roll_is_due(self) -> bool:
        return roll_is_due(self.game.rules, self.state)

    @property
    def lines(self) -> list[dict[str, Any]]:
        """Its journal: a head, then one line for each move and each take-back."""
        return list(self._lines_backwards())[::-1]

    def after(self, actions: Iterable[Action]) -> "Match":
        """All of them as one move, or a Refusal."""
        played, state, events = tuple(actions), self.state, list[Event]()
        for action in played:
            outcome = self.game.rules.apply(state, action)
            state = outcome.state
            events += outcome.events
        line = {"play": [named(action) for action in played]}
        return Match(self.game, self.setup, state, line, tuple(events), played, self.moves + 1, self, self)

    def allows(self, action: Action) -> bool:
        try:
            self.game.rules.apply(self.state, action)
        except Refusal:
            return False
        return True

    def taken_back(self) -> "Match":
        if (then := self.earlier) is None:
            raise ValueError("there is no move to take back")
        return Match(self.game, self.setup, then.state, {"undo": 1}, (), then.actions, then.moves, then.earlier, self)

    def revised(self, move: int, actions: Iterable[Action]) -> "Match":
        """With those actions as that move, and as many of the later moves as can follow it; or a Refusal."""
        match, later = self, []
        while match.moves >= move:
            later.append(match.actions)
            match = match.taken_back()
        match = match.after(actions)
        with suppress(Refusal):
            for played in later[-2::-1]:
                match = match.after(played)
        return match

    def replayed(self, line: dict[str, Any]) -> "Match":
        if "undo" in line:
            return self.taken_back()
        kinds: tuple[type[Action], ...] = (*COMMON_ACTIONS, *self.game.rules.ACTIONS)
        return self.after(from_named(stored, kinds) for stored in line["play"])

    def _lines_backwards(self) -> Iterator[dict[str, Any]]:
        match: Match | None = self
        while match:
            yield match.line
            match = match.written
