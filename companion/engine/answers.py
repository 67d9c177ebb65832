"""Choices that several games offer."""

from collections.abc import Iterable, Iterator

from companion.engine.rules import Action, Roll, event
from companion.engine.rulings import Choice, Question, RollForUs


def which_roll(faces: Iterable[str]) -> Question:
    """For `by_hand`. The table has the words for all of it."""
    rolled = (Choice(event("face", face=face), (Roll(face),)) for face in faces)
    return Question(event("which_roll"), (*rolled, Choice(event("roll_for_us"), (RollForUs(),))))


def ways(question: Question) -> Iterator[tuple[tuple[int, ...], tuple[Action, ...]]]:
    """Each way through a question and those that follow it: the choices taken, and the actions at the end."""
    for index, choice in enumerate(question.choices):
        if choice.then is None:
            yield (index,), choice.actions
        else:
            yield from (((index, *path), actions) for path, actions in ways(choice.then))
