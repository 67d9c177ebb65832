"""One step in the making: the next session, and the effects so far. It lives only within `session.step`."""

from collections.abc import Iterable
from dataclasses import replace
from random import Random
from typing import Any

from companion.engine.answers import ways
from companion.engine.rules import Action, Event, Refusal, Roll, event
from companion.engine.rulings import Question, RollForUs
from companion.table import dialogue, menus
from companion.table.match import Match
from companion.table.state import Asked, Effect, Hush, Keep, Memory, Session, Why

DOUBT_MOVES = 6  # for so many moves a guess can still be put right


class Draft:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.effects: list[Effect] = []
        self._verdict: tuple[Event, ...] = ()  # of all the moves of this step

    @property
    def match(self) -> Match:
        assert self.session.match
        return self.session.match

    @property
    def memory(self) -> Memory:
        assert self.session.memory
        return self.session.memory

    @property
    def must_be_told(self) -> bool:
        """The camera cannot see the next move."""
        memory = self.memory
        return bool(memory.blind or memory.flaws or (not memory.sees_die and roll_is_due(self.match)))

    def change(self, **changes: Any) -> None:
        self.session = replace(self.session, **changes)

    def note(self, **changes: Any) -> None:
        self.change(memory=replace(self.memory, **changes))

    def do(self, *effects: Effect) -> None:
        self.effects += effects

    def ask(self, question: Question, why: Why, move: int = 0) -> None:
        self.put(Asked(question, why, 0, move=move))

    def put(self, asked: Asked, aloud: bool = True) -> None:
        """Under a new number, so that a late answer to another question does nothing."""
        number = self.session.questions + 1
        self.change(asked=replace(asked, number=number) if asked.question.choices else None, questions=number)
        if aloud:
            self.do(asked.question.event, *([dialogue.offer(asked)] if asked.question.choices else []))

    def close(self) -> None:
        """A doubt about a guess stays open for a while, since play does not wait for it."""
        asked = self.session.asked
        if self.match.is_over:  # `game_over` is a game's last event, so this question has none
            self.put(Asked(menus.PLAY_AGAIN, "menu", 0), aloud=False)
        elif not asked or asked.why != "doubt" or self.match.moves > asked.move + DOUBT_MOVES:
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
        if self.must_be_told:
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
        events = tuple(told for told in match.events if not quietly or told.name == "game_over")
        self.go_on_with(match, *events)
        if not all(isinstance(action, match.game.follow_ups) for action in match.actions):
            self._verdict += events
            self.note(verdict=self._verdict)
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
