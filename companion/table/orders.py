"""All that can be asked of the table. Buttons, the page and the devices put these on its queue."""

from dataclasses import dataclass
from typing import Literal

from companion.engine.rules import Action

Device = Literal["camera", "panel", "voice"]


@dataclass(frozen=True)
class Order(Action):
    """An action on the table rather than in the game, so that a question's choice can hold one too."""


@dataclass(frozen=True)
class Press(Order):
    button: str
    held: bool = False


@dataclass(frozen=True)
class Answer(Order):
    question: int  # its number, so that a slow phone cannot answer the next one
    path: tuple[int, ...]


@dataclass(frozen=True)
class Begin(Order):
    game: str
    players: int


@dataclass(frozen=True)
class Resume(Order):
    pass


@dataclass(frozen=True)
class TakeBack(Order):
    pass


@dataclass(frozen=True)
class Overrule(Order):
    """The standing fault is none; or, with no fault, the last ruling was wrong."""


@dataclass(frozen=True)
class FromTheTable(Order):
    """Carry on from the table as it is."""


@dataclass(frozen=True)
class Players(Order):
    """The family wants to say whose turn it is, or who joins, leaves or sits out."""


@dataclass(frozen=True)
class Tell(Order):
    """The family wants to enter a move by hand."""


@dataclass(frozen=True)
class Touch(Order):
    """The family wants to put that place of the game's drawing right."""

    place: str


@dataclass(frozen=True)
class Repeat(Order):
    pass


@dataclass(frozen=True)
class Pause(Order):
    pass


@dataclass(frozen=True)
class CarryOn(Order):
    pass


@dataclass(frozen=True)
class StartOver(Order):
    pass


@dataclass(frozen=True)
class Rematch(Order):
    """The same game, with those who played at its end."""


@dataclass(frozen=True)
class LeaveGame(Order):
    pass


@dataclass(frozen=True)
class Pair(Order):
    pass


@dataclass(frozen=True)
class AskToSwitchOff(Order):
    pass


@dataclass(frozen=True)
class SwitchOff(Order):
    pass


@dataclass(frozen=True)
class Refresh(Order):
    """The settings, a lesson or the lens have changed on disk."""

    language: str | None = None  # just chosen, and so ahead of --language


@dataclass(frozen=True)
class Forget(Order):
    """That subject's examples are gone from the box."""

    subject: str


@dataclass(frozen=True)
class Say(Order):
    event: str


@dataclass(frozen=True)
class Health(Order):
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
)
