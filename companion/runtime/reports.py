"""Reports: a short recording or one photo, with what the family said was right. Nothing sends them anywhere."""

import hashlib
import shutil
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from calibration.errors import BadInput
from companion.engine.rules import Action, Event
from companion.runtime.recording import FORMAT, Head, Recording, recordings_in
from companion.session.state import Circumstances
from companion.storage.box import Box, check_formats, read_json
from companion.storage.saving import save_bytes
from companion.teaching.model_store import examples_of
from companion.vision.spec.parts import Answer, Where

FOLDER, FILE, FILE_FORMAT = "reports", "report.json", 1
MOST_REPORTS, LONGEST_NOTE = 10, 2000

_saving = threading.Lock()  # the page and the table both save


@cache
def version() -> str:
    """The release's number, and a digest that tells two states of its code apart."""
    source = Path(__file__).parents[1]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(source.rglob("*.py"), key=Path.as_posix)))
    return f"{metadata.version('tabletop-companion')}+{digest.hexdigest()[:8]}"


class FamilyWord(BaseModel):
    """What was right. At most one of the last four is given."""

    format: int = FILE_FORMAT
    version: str = ""
    subject: str = ""
    note: Annotated[str, Field(max_length=LONGEST_NOTE)] = ""
    no_fault: str | None = None  # the name of a fault that was none
    journal: list[dict[str, Any]] | None = None  # the game as they put it right
    answers: list[tuple[Where, Answer]] | None = None  # of a checked photo: places in its JSON, and their right values
    not_this: dict[str, Any] | None = None  # or only that this JSON is wrong

    @property
    def corrects(self) -> bool:
        return bool(self.no_fault or self.journal or self.answers or self.not_this)

    @classmethod
    def of(cls, folder: Path) -> "FamilyWord":
        """Recordings and older reports have none."""
        if not (path := folder / FILE).exists():
            return cls()
        check_formats(stored := read_json(path, mend := "Copy the report again."), FILE_FORMAT, path)
        try:
            return cls.model_validate(stored)
        except ValidationError:
            raise BadInput(f"{path} is damaged. {mend}") from None

    def save(self, folder: Path) -> None:
        save_bytes(folder / FILE, self.model_dump_json(indent=1, exclude_none=True).encode())


@dataclass(frozen=True, eq=False)
class Seen:
    head: Head  # how things stood before it
    before: Future[bytes] | None  # the picture before
    jpeg: Future[bytes]
    circumstances: Circumstances
    said: Sequence[Event]


@dataclass(frozen=True, eq=False)
class Ordered:
    command: Action
    said: Sequence[Event]


@dataclass(frozen=True)
class Report:
    """The last minute of a game. It is in memory only, until the family corrects something."""

    first: Seen
    later: Sequence[Seen | Ordered]

    def save(self, box: Box, word: FamilyWord | None = None) -> Path:
        def write(shelf: Path) -> Recording:
            report = Recording.of_game(shelf, box, self.first.head)
            if self.first.before:
                report.prime(self.first.before.result())
            for step in (self.first, *self.later):
                if isinstance(step, Seen):
                    report.keyframe(step.circumstances, step.jpeg.result(), step.said)
                else:
                    report.command(step.command, step.said)
            return report

        match = self.first.head.session.match
        assert match
        return _saved(box, write, word or FamilyWord(subject=match.game.name))


def save_checked_photo(box: Box, jpeg: bytes, word: FamilyWord) -> Path:
    def write(shelf: Path) -> Recording:
        examples = {word.subject: examples_of(box, word.subject).load()}
        report = Recording(shelf, box, {"format": FORMAT, "check": word.subject}, examples)
        report.prime(jpeg)
        return report

    return _saved(box, write, word)


def amend(folder: Path, **changes: Any) -> None:
    with _saving:
        if folder.is_dir():
            FamilyWord.of(folder).model_copy(update=changes).save(folder)


def _saved(box: Box, write: Callable[[Path], Recording], word: FamilyWord) -> Path:
    with _saving:
        folder = write(shelf := box.folder / FOLDER).folder
        word.model_copy(update={"version": version()}).save(folder)
        for old in recordings_in(shelf)[:-MOST_REPORTS]:
            shutil.rmtree(old, ignore_errors=True)
    return folder
