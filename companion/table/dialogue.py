"""Asks a question so that two buttons, or one tap, can answer it."""

from dataclasses import dataclass, replace
from typing import Literal

from companion.announce.announcer import Announcer
from companion.engine.rules import Action, event
from companion.engine.rulings import Choice, Question

Why = Literal["prompt", "ruling", "hand", "menu"]


@dataclass(frozen=True)
class Asked:
    question: Question
    why: Why
    number: int
    offered: int = 0


class Dialogue:
    def __init__(self, announcer: Announcer, count: int = 0) -> None:
        self._announcer = announcer
        self.count = count
        self.asked: Asked | None = None

    def ask(self, question: Question, why: Why) -> None:
        self.count += 1
        self.asked = Asked(question, why, self.count) if question.choices else None
        self._announcer.say(question.event)
        self._offer()

    def close(self) -> None:
        self.asked = None

    def press(self, go: bool) -> tuple[Action, ...] | None:
        """The actions chosen, or None while the asking goes on."""
        asked = self.asked
        if asked is None:
            return None
        self._announcer.hush()
        choices = asked.question.choices
        if go or len(choices) == 2:
            return self._choose(asked, choices[asked.offered if go else 1])
        self.asked = replace(asked, offered=(asked.offered + 1) % len(choices))
        self._offer()
        return None

    def answer(self, number: int, path: tuple[int, ...]) -> tuple[Action, ...] | None:
        asked = self.asked
        if asked is None or asked.number != number or not path:
            return None
        choice = Choice(asked.question.event, then=asked.question)
        for index in path:
            if choice.then is None or index not in range(len(choice.then.choices)):
                return None
            choice = choice.then.choices[index]
        self._announcer.hush()
        return self._choose(asked, choice)

    def _choose(self, asked: Asked, choice: Choice) -> tuple[Action, ...] | None:
        if choice.then:
            self.ask(choice.then, asked.why)
            return None
        self.close()
        return choice.actions

    def _offer(self) -> None:
        if self.asked is None:
            return
        choices, offered = self.asked.question.choices, self.asked.offered
        if len(choices) == 2:
            self._announcer.say(event("either", go=choices[0].label, other=choices[1].label))
        else:
            self._announcer.say(event("offer", choice=choices[offered].label, number=offered + 1))
