"""Choices that several games offer."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from companion.engine.rules import Action, Event, Roll, event
from companion.engine.rulings import Choice, Fault, Question, RollForUs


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


def was_it_a_roll(face: str) -> Question:
    """For a die that was set down where a roll is due."""
    return Question(event("was_it_a_roll", face=face), (Choice(event("yes"), (Roll(face),)), Choice(event("no"))))


def which_player(asking: Event, seats: Iterable[int], actions: Callable[[int], tuple[Action, ...]]) -> Question:
    return Question(asking, tuple(Choice(event("player", seat=seat), actions(seat)) for seat in seats))


def lost_track(as_it_lies: tuple[Action, ...], otherwise: Fault) -> Question:
    """After a lapse, for a table that no legal play within reach explains."""
    choices = Choice(event("yes"), as_it_lies), Choice(event("no"), then=Question(otherwise.event))
    return Question(event("lost_track"), choices)
