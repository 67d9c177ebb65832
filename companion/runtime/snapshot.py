"""How things stand at the table. It never changes, so any thread may read it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from calibration.images import Image
from companion.announce.announcer import Wording
from companion.engine.rules import Event, Setup
from companion.engine.rulings import Fault
from companion.runtime.reports import Report
from companion.runtime.system_events import Learning
from companion.session.state import Asked, Session
from companion.vision.spec.sight import Reading


@dataclass(frozen=True)
class TableSnapshot:
    session: Session = field(default_factory=Session)
    wording: Wording = field(default_factory=Wording)
    said: tuple[Event, ...] = ()
    asked: Asked | None = None
    troubles: Mapping[str, str] = field(default_factory=dict)
    games: int = 0  # counts those that have begun
    judged: tuple[Image, Reading] | None = None
    looks: int = 0  # counts the pictures in `judged`
    report: Report | None = None
    model: Any = None  # what was learnt of the game that is on
    learning: Learning | None = None
    waiting: bool = False  # a game has been chosen, and its readers are being made
    reported: str | None = None  # the name of the last correction's report
    asides: tuple[Event, ...] = ()  # what the coach has said since the last move

    @property
    def setup(self) -> Setup | None:
        return self.session.match.setup if self.session.match else None

    @property
    def state(self) -> Any:
        return self.session.match.state if self.session.match else None

    @property
    def moves(self) -> int:
        return self.session.match.moves if self.session.match else 0

    @property
    def mode(self) -> str:
        """A session's mode, or "lobby" or "over"."""
        match, memory = self.session.match, self.session.memory
        if match is None or memory is None:
            return "lobby"
        return "over" if match.is_over and memory.mode != "paused" else memory.mode

    @property
    def fault(self) -> Event | None:
        standing = self.session.memory and self.session.memory.standing
        return standing.event if isinstance(standing, Fault) else None

    @property
    def era(self) -> tuple[int, int]:
        """It changes with each new game, and whenever the family corrects one."""
        return self.games, self.session.memory.corrections if self.session.memory else 0
