"""The readers of one game."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from calibration.errors import BadInput
from calibration.images import Image
from companion.storage.box import Box
from companion.table.rolls import Area, Rolls
from companion.table.state import Circumstances, Seen
from companion.teaching import shelf
from companion.teaching.examples import Example
from companion.teaching.subjects import die_of
from companion.vision.cameras import SOUND, CheckedReader, Flaws
from companion.vision.dice.reader import DieReader
from companion.vision.spec.sight import Reader


@dataclass(frozen=True)
class Look:
    image: Image
    circumstances: Circumstances = field(default_factory=Circumstances)


@dataclass
class Eyes:
    """These trust the camera, and learn nothing."""

    reader: Reader[Any]
    model: Any
    rolls: Rolls | None = None
    journal: str = ""  # the name of this game's, which tells its examples from those of other games

    @property
    def flaws(self) -> Flaws:
        """Of the camera, at the last look."""
        return SOUND

    def see(self, look: Look, roll_is_due: bool = True) -> Seen:
        if look.circumstances.glimpse:
            return Seen(self.reader.read(look.image), look.circumstances)
        reading = self.reader.follow(look.image)
        if self.flaws or not self.rolls:
            return Seen(reading, look.circumstances, self.flaws)
        die = self.rolls.see(look.image, look.circumstances, roll_is_due)
        return Seen(reading, look.circumstances, SOUND, die, self.rolls.wants_look)

    def is_outdated(self) -> bool:
        """Whether the box has been taught anew."""
        return False

    def examples(self) -> Mapping[str, Sequence[Example]]:
        """By subject."""
        return {}

    def learn(self, frame: Image, move: int, answer: object | None, face: str | None) -> None:
        """With that move, the family has said what the last frame shows on the table, or on the die."""

    def take_back(self, move: int) -> None:
        """Unlearns what that move taught."""

    def forget(self, subject: str) -> None:
        """Unlearns all of that subject's examples."""


class LearningEyes(Eyes):
    """With `keeps` false, the box is left as it is."""

    def __init__(self, box: Box, game: str, rolling_area: Area | None, journal: str = "", keeps: bool = True) -> None:
        self._game, self._die = game, die_of(game)
        self._box = box
        self._lessons, model = self._newest_lessons(), shelf.model_of(box, game)
        self._pupils = {game: shelf.pupil_of(box, game, model, keeps)}
        if shelf.is_taught(box, self._die):
            with suppress(*[BadInput] * box.forgiving):  # rolls are then told by hand
                self._pupils[self._die] = shelf.pupil_of(box, self._die, shelf.model_of(box, self._die), keeps)
        super().__init__(shelf.checked(game, self._pupils[game].reader), model, self._rolls(rolling_area), journal)

    @property
    def flaws(self) -> Flaws:
        return self.reader.flaws if isinstance(self.reader, CheckedReader) else SOUND

    def is_outdated(self) -> bool:
        return self._newest_lessons() != self._lessons

    def examples(self) -> Mapping[str, Sequence[Example]]:
        return {subject: pupil.examples for subject, pupil in self._pupils.items()}

    def learn(self, frame: Image, move: int, answer: object | None, face: str | None) -> None:
        if answer is not None:
            self._pupils[self._game].learn(frame, answer, self.journal, move)
        if face and self.rolls:
            self._pupils[self._die].learn(self.rolls.rolling_area(frame), face, self.journal, move)

    def take_back(self, move: int) -> None:
        for subject in self._pupils:
            self._unlearn(subject, lambda example: example.journal == self.journal and example.move >= move)

    def forget(self, subject: str) -> None:
        if subject in self._pupils:
            self._unlearn(subject, lambda example: True)

    def _newest_lessons(self) -> list[Path | None]:
        return [self._box.lesson_folder(subject) for subject in (self._game, self._die)]

    def _unlearn(self, subject: str, wrong: Callable[[Example], bool]) -> None:
        pupil, before = self._pupils[subject], self._pupils[subject].reader
        pupil.unlearn(wrong)
        if pupil.reader is before:
            return
        if subject == self._game:
            self.reader = shelf.checked(subject, pupil.reader)
        elif self.rolls:
            self.rolls = self._rolls(self.rolls.area)

    def _rolls(self, area: Area | None) -> Rolls | None:
        reader = self._pupils[self._die].reader if self._die in self._pupils else None
        return Rolls(reader, area) if isinstance(reader, DieReader) else None
