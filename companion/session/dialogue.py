"""Asks a question so that two buttons, or one tap, can answer it."""

from dataclasses import replace

from companion.engine.rules import Event, event
from companion.engine.rulings import Choice
from companion.session.state import Asked


def offer(asked: Asked) -> Event:
    choices = asked.question.choices
    if len(choices) == 2:
        return event("either", go=choices[0].label, other=choices[1].label)
    return event("offer", choice=choices[asked.offered].label, number=asked.offered + 1)


def pressed(asked: Asked, go: bool) -> Choice | Asked:
    """The choice taken, or the question with the next one on offer."""
    choices = asked.question.choices
    if go or len(choices) == 2:
        return choices[asked.offered if go else 1]
    return replace(asked, offered=(asked.offered + 1) % len(choices))


def tapped(asked: Asked, number: int, path: tuple[int, ...]) -> Choice | None:
    """None for a late or impossible answer."""
    if asked.number != number or not path:
        return None
    choice = Choice(asked.question.event, then=asked.question)
    for index in path:
        if choice.then is None or index not in range(len(choice.then.choices)):
            return None
        choice = choice.then.choices[index]
    return choice
