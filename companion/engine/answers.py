"""Questions that several games ask, and menus from their legal actions."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from companion.engine.rules import Action, Event, Roll, event
from companion.engine.rulings import Choice, Fault, Question, RollForUs

# The way through a menu to one action: each question on it, with the label that answers it.
Path = Sequence[tuple[Event, Event]]
Entry = tuple[Path, tuple[Action, ...]]


def menu(entries: Sequence[Entry]) -> Question:
    """Paths that begin alike share their choice. A further question with only one answer is not asked."""
    branches: dict[str, list[Entry]] = {}
    for entry in entries:
        branches.setdefault(repr(entry[0][0][1]), []).append(entry)
    choices = []
    for branch in branches.values():
        path, actions = branch[0]
        further = menu([(rest[1:], theirs) for rest, theirs in branch]) if len(branch) > 1 else None
        choices.append(Choice(path[0][1], then=further) if further else Choice(path[-1][1], actions))
    return Question(entries[0][0][0][0], tuple(choices))


def roll_entries(rolls: Sequence[Roll]) -> list[Entry]:
    labels = [(event("face", face=roll.face), roll) for roll in rolls]
    return [([(event("which_roll"), label)], (way,)) for label, way in (*labels, (event("roll_for_us"), RollForUs()))]


def what_was_rolled(
    seat: int,
    rolls: Iterable[Roll],
    likely: Mapping[Action, tuple[Action, ...]],
    fault: Event | None,
    before: tuple[Action, ...] = (),
) -> Question:
    """`likely` rolls come first, with all that they explain. If nobody rolled, it is that fault."""
    ranked = sorted(rolls, key=lambda roll: roll not in likely)
    choices = [Choice(event("face", face=roll.face), likely.get(roll, (*before, roll))) for roll in ranked]
    choices += [Choice(event("nobody_rolled"), then=Question(fault))] if fault else []
    return Question(event("what_was_rolled", seat=seat), tuple(choices), goes_on=True)


def ways(question: Question) -> Iterator[tuple[tuple[int, ...], tuple[Action, ...]]]:
    """Each way through a question and those that follow it: the choices taken, and the actions at the end."""
    for index, choice in enumerate(question.choices):
        if choice.then is None:
            yield (index,), choice.actions
        else:
            yield from (((index, *path), actions) for path, actions in ways(choice.then))


def was_it_a_roll(face: str) -> Question:
    """For a die that was set down where a roll is due."""
    choices = Choice(event("yes"), (Roll(face),)), Choice(event("no"))
    return Question(event("was_it_a_roll", face=face), choices, can_wait=True)


def which_player(asking: str, seats: Iterable[int], actions: Callable[[int], tuple[Action, ...]]) -> Question:
    return Question(event(asking), tuple(Choice(event("player", seat=seat), actions(seat)) for seat in seats))


def lost_track(as_it_lies: tuple[Action, ...], otherwise: Fault) -> Question:
    """For a fault that the family does not mend: it may be the referee's own."""
    choices = Choice(event("yes"), as_it_lies), Choice(event("no"), then=Question(otherwise.event))
    return Question(event("lost_track"), choices, goes_on=True)
