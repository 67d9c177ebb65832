"""All that can be asked of the table. Buttons, the page and the devices put these on its queue."""

from dataclasses import dataclass
from typing import Literal

from companion.engine.rules import Action

Device = Literal["camera", "panel", "voice"]


@dataclass(frozen=True)
class Command(Action):
    """An action on the table rather than in the game, so that a question's choice can hold one too."""


@dataclass(frozen=True)
class Press(Command):
    button: str
    held: bool = False


@dataclass(frozen=True)
class Answer(Command):
    question: int  # its number, so that a slow phone cannot answer the next one
    path: tuple[int, ...]


@dataclass(frozen=True)
class Begin(Command):
    game: str
    players: int
    away: tuple[int, ...] = ()  # the seats that sit out


@dataclass(frozen=True)
class Resume(Command):
    pass


@dataclass(frozen=True)
class TakeBack(Command):
    pass


@dataclass(frozen=True)
class Overrule(Command):
    """The standing fault is none; or, with no fault, the last ruling was wrong."""


@dataclass(frozen=True)
class FromTheTable(Command):
    """Carry on from the table as it is."""


@dataclass(frozen=True)
class Players(Command):
    """The family wants to say whose turn it is, or who joins, leaves or sits out."""


@dataclass(frozen=True)
class Tell(Command):
    """The family wants to enter a move by hand."""


@dataclass(frozen=True)
class Touch(Command):
    """The family wants to put that place of the game's drawing right."""

    place: str


@dataclass(frozen=True)
class Repeat(Command):
    pass


@dataclass(frozen=True)
class Pause(Command):
    pass


@dataclass(frozen=True)
class CarryOn(Command):
    pass


@dataclass(frozen=True)
class StartOver(Command):
    pass


@dataclass(frozen=True)
class Rematch(Command):
    """The same game, with those who played at its end."""


@dataclass(frozen=True)
class LeaveGame(Command):
    pass


@dataclass(frozen=True)
class Pair(Command):
    pass


@dataclass(frozen=True)
class AskToSwitchOff(Command):
    pass


@dataclass(frozen=True)
class SwitchOff(Command):
    pass


@dataclass(frozen=True)
class Refresh(Command):
    """The settings, a lesson or the lens have changed on disk."""

    language: str | None = None  # just chosen, and so ahead of --language


@dataclass(frozen=True)
class Forget(Command):
    """That subject's examples are gone from the box."""

    subject: str


@dataclass(frozen=True)
class Say(Command):
    event: str


@dataclass(frozen=True)
class Hold(Command):
    """Those seats, and no others, are waiting for their green light."""

    seats: tuple[int, ...] = ()


@dataclass(frozen=True)
class AskForHelp(Command):
    seat: int | None = None


@dataclass(frozen=True)
class Health(Command):
    device: Device
    trouble: str | None = None


# What bears on a game in progress, and so what a recording may hold.
IN_GAME = (
    Press,
    Answer,
    Touch,
    AskToSwitchOff,
    TakeBack,
    Overrule,
    FromTheTable,
    Players,
    Tell,
    Repeat,
    Pause,
    CarryOn,
    Health,
    Forget,
    Say,
    Hold,
)
