"""Choices that several games offer."""

from collections.abc import Iterable, Iterator, Mapping

from companion.engine.rules import Action, Event, Roll, event
from companion.engine.rulings import Choice, Question, RollForUs


def which_roll(faces: Iterable[str]) -> Question:
    """For `by_hand`. The table has the words for all of it."""
    rolled = (Choice(event("face", face=face), (Roll(face),)) for face in faces)
    return Question(event("which_roll"), (*rolled, Choice(event("roll_for_us"), (RollForUs(),))))


def what_was_rolled(
    seat: int,
    faces: Iterable[str],
    likely: Mapping[Roll, tuple[Action, ...]],
    fault: Event,
    before: tuple[Action, ...] = (),
) -> Question:
    """The table has gone on as after a roll, but none was seen. `likely` rolls come with what they explain."""
    choices = [Choice(event("face", face=roll.face), actions) for roll, actions in likely.items()]
    choices += [Choice(event("face", face=face), (*before, Roll(face))) for face in faces if Roll(face) not in likely]
    nobody = Choice(event("nobody_rolled"), then=Question(fault))
    return Question(event("what_was_rolled", seat=seat), (*choices, nobody))


def ways(question: Question) -> Iterator[tuple[tuple[int, ...], tuple[Action, ...]]]:
    """Each way through a question and those that follow it: the choices taken, and the actions at the end."""
    for index, choice in enumerate(question.choices):
        if choice.then is None:
            yield (index,), choice.actions
        else:
            yield from (((index, *path), actions) for path, actions in ways(choice.then))
