"""One step in the making: the next session, and the effects so far. It lives only within `session.step`."""

from collections.abc import Iterable
from dataclasses import replace
from random import Random
from typing import Any

from companion.engine.answers import ways
from companion.engine.rules import Action, Event, Refusal, Roll, event
from companion.engine.rulings import Question, RollForUs
from companion.table import dialogue
from companion.table.match import Match
from companion.table.state import Asked, Effect, Hush, Keep, Memory, Session, Why

DOUBT_MOVES = 6  # for so many moves a guess can still be put right


class Draft:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.effects: list[Effect] = []

    @property
    def match(self) -> Match:
        assert self.session.match
        return self.session.match

    @property
    def memory(self) -> Memory:
        assert self.session.memory
        return self.session.memory

    def change(self, **changes: Any) -> None:
        self.session = replace(self.session, **changes)

    def note(self, **changes: Any) -> None:
        self.change(memory=replace(self.memory, **changes))

    def do(self, *effects: Effect) -> None:
        self.effects += effects

    def ask(self, question: Question, why: Why, move: int = 0) -> None:
        number = self.session.questions + 1
        self.change(asked=Asked(question, why, number, move=move) if question.choices else None, questions=number)
        self.do(question.event)
        if self.session.asked:
            self.do(dialogue.offer(self.session.asked))

    def close(self) -> None:
        """A doubt about a guess stays open for a while, since play does not wait for it."""
        asked = self.session.asked
        if not asked or asked.why != "doubt" or self.match.moves > asked.move + DOUBT_MOVES or self.match.is_over:
            self.change(asked=None)

    def prompt(self) -> None:
        """Says what to do now."""
        match, memory = self.match, self.memory
        self.look_again()
        self.close()
        if match.is_over:
            return
        if memory.mode == "putting_back":
            self.do(event("go_when_put_back"))
            return
        prompt = match.game.prompt(match.state)
        if memory.blind or memory.flaws or (not memory.sees_die and roll_is_due(match)):
            by_hand = match.game.by_hand(match.state)
            if by_hand.event != prompt.event and not prompt.choices:
                self.do(prompt.event)
            self.ask(by_hand, "prompt")
        elif self.session.asked and not prompt.choices:
            self.do(prompt.event)
        elif not match.game.races(match.state):
            self.ask(prompt, "prompt")

    def ask_by_hand(self, why: Why) -> None:
        self.ask(self.match.game.by_hand(self.match.state), why)

    def play(self, actions: Iterable[Action], quietly: bool = False) -> bool:
        """As one move. `quietly` leaves out all but the game's end: a guess is not told as if it had been seen."""
        try:
            match = self.match.after([self._roll() if isinstance(action, RollForUs) else action for action in actions])
        except Refusal as refusal:
            self.do(refusal.reason)
            return False
        self.go_on_with(match, *(told for told in match.events if not quietly or told.name == "game_over"))
        return True

    def go_on_with(self, match: Match, *events: Event) -> None:
        self.change(match=match)
        self.do(Hush(), Keep(match), *events)
        self.note(standing=None, seen=None, called=False)
        self.close()

    def look_again(self) -> None:
        self.note(settled=False, looks=0)

    def _roll(self) -> Roll:
        chance, faces = Random(self.memory.seed), list(self.match.game.faces())
        self.note(draws=self.memory.draws + 1)
        return Roll([chance.choice(faces) for _ in range(self.memory.draws)][-1])


def roll_is_due(match: Match) -> bool:
    if not match.game.faces() or match.is_over:
        return False
    return any(isinstance(action, Roll) for _, way in ways(match.game.by_hand(match.state)) for action in way)
