"""A whole game on the practice table, through the real teaching, readers, referee and panel, as fast as it goes."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from random import Random

from gpiozero.pins.mock import MockFactory, MockPWMPin

from companion.announce.announcer import Announcer, Listener
from companion.announce.outlets import Buzzer
from companion.demo.family import Family
from companion.games import game_named, practice_of
from companion.runtime.table import Table
from companion.session import commands
from companion.storage.box import Box
from companion.teaching import model_store
from companion.vision.spec.sight import Progress
from hardware.panel import Pins
from hardware.panel.gpio import HOLD_SECONDS, GpioPanel

MOST_FRAMES = 20_000  # over an hour at the table


def teach_practice_box(box: Box, game: str, seed: int, progress: Progress) -> None:
    chosen = game_named(game)
    with tempfile.TemporaryDirectory() as folder:
        practice_of(game, seed, chosen.rules.PLAYERS[0]).write_lessons(Path(folder))
        for lesson in sorted(Path(folder).iterdir()):
            model_store.teach(box, lesson.name, lesson, progress)


class Demo:
    """The panel is the real one, on gpiozero's mock pins."""

    def __init__(self, box: Box, seed: int, listeners: Iterable[Listener] = (), record: Path | None = None) -> None:
        self.pins, self.factory = Pins(), MockFactory(pin_class=MockPWMPin)
        self._ticks, self._pressed_for = count(), 0.0
        self._panel = GpioPanel(self.pins, self.factory, clock=lambda: next(self._ticks) / 4 + self._pressed_for)
        self.buzzer = Buzzer(self._panel, wait=lambda cut, seconds: False)
        self.family = Family(seed, lambda: self.table.snapshot, self.press)
        self.table: Table = Table(box, Announcer(self.buzzer, self.family, *listeners), Random(seed), record=record)

    @contextmanager
    def plugged_in(self) -> Iterator["Demo"]:
        self._panel.open(lambda button, held: self.table.obey(commands.Press(button, held)))
        try:
            yield self
        finally:
            self.buzzer.tunes.close()
            self._panel.close()
            self.factory.reset()

    def press(self, button: str, held: bool = False) -> None:
        pin = self.factory.pin(self.pins.buttons()[button])
        pin.drive_low()
        self._pressed_for += HOLD_SECONDS * held
        pin.drive_high()

    def frames(self) -> Iterator[None]:
        """Plays on, a frame at a time, until the game is over or the family disagrees with a ruling."""
        for _ in range(MOST_FRAMES):
            if self.table.snapshot.mode == "over" or self.family.disagreements:
                return
            self.table.see(self.family.capture())
            yield
        self.family.disagreements.append("the game never ended")
