"""Recordings: the frames that were judged and the presses, kept so that a game's rulings can be made again.

A recording is a folder with `recording.jsonl`, `frames/` and `box/`, which holds its lessons and their examples.
"""

import io
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from calibration.errors import BadInput
from calibration.images import Image, Point, jpeg_bytes
from calibration.photos import decode_photo
from companion.engine.rules import Action, Event
from companion.engine.rulings import Outline
from companion.storage.box import Box
from companion.storage.lessons import Lesson
from companion.storage.saving import saving
from companion.table import snapshots
from companion.table.eyes import Eyes, Look
from companion.table.lines import action_to_json, line
from companion.table.rolls import Area
from companion.table.state import MOST_LOOKS, Session
from companion.teaching.examples import Example, ExampleFolder
from companion.teaching.subjects import die_of

FORMAT = 2
SCRIPT = "recording.jsonl"
MOST_RECORDED_BYTES = 2_000_000_000  # in one --record folder
MOST_REPORTS = 10
REPORT_LOOKS = MOST_LOOKS

Examples = Mapping[str, Sequence[Example]]  # by subject, as they were at the head


@dataclass(frozen=True)
class Head:
    """How things stood when a recording began."""

    session: Session
    journal_name: str
    rolling_area: Area | None = None
    tumbles: tuple[Point, ...] = ()
    handled: tuple[Outline, ...] = ()
    entered: str | None = None

    @classmethod
    def of(cls, session: Session, eyes: Eyes) -> "Head":
        if (rolls := eyes.rolls) is None:
            return cls(session, eyes.journal)
        return cls(session, eyes.journal, rolls.area, rolls.tumbles, rolls.handled, rolls.entered)

    def as_json(self) -> dict[str, Any]:
        session = self.session
        assert session.match
        return {
            "format": FORMAT,
            "journal": session.match.lines,
            "memory": snapshots.to_json(session.memory),
            "asked": snapshots.to_json(session.asked),
            "questions": session.questions,
            **{name: value for name, value in vars(self).items() if name != "session"},
        }


class Recording:
    """Raises CannotSave when the disk refuses."""

    def __init__(self, shelf: Path, box: Box, head: Head, examples: Examples) -> None:
        earlier = recordings_in(shelf)
        taken = [int(path.name) for path in shelf.glob("*") if path.name.isdecimal()]
        self.folder = shelf / f"{max(taken, default=0) + 1:04}"
        self._sizes = {folder: _size(folder) for folder in earlier}
        self._frames = 0
        stored = head.as_json()
        game = stored["journal"][0]["game"]
        with saving(f"the recording in {shelf}"):
            (self.folder / "frames").mkdir(parents=True)
            own = Box(self.folder / "box")
            own.create()
            for subject in (game, die_of(game)):
                if lesson := box.lesson_folder(subject):
                    ExampleFolder(own.keep_lesson(subject, Lesson(lesson))).keep(examples.get(subject, ()))
            if lens := box.lens():
                own.keep_lens(lens)
        self._bytes = _size(self.folder)
        self._write(SCRIPT, line(stored))

    def prime(self, image: Image) -> None:
        self._write(SCRIPT, line({"prime": self._frame(jpeg_bytes(image))}))

    def look(self, look: Look, jpeg: bytes, said: Sequence[Event]) -> None:
        self._write(SCRIPT, line({"look": self._frame(jpeg), **asdict(look.circumstances), "said": said}))

    def order(self, order: Action, said: Sequence[Event]) -> None:
        self._write(SCRIPT, line({"order": action_to_json(order), "said": said}))

    def _frame(self, jpeg: bytes) -> int:
        self._frames += 1
        self._write(frame_name(self._frames), jpeg)
        return self._frames

    def _write(self, name: str, content: bytes) -> None:
        self._bytes += len(content)
        while self._bytes + sum(self._sizes.values()) > MOST_RECORDED_BYTES:
            if not self._sizes:
                raise BadInput(f"The recording has reached {MOST_RECORDED_BYTES // 10**6} MB, so it ends here.")
            oldest = next(iter(self._sizes))
            shutil.rmtree(oldest, ignore_errors=True)
            del self._sizes[oldest]
        with saving(f"the recording in {self.folder}"), (self.folder / name).open("ab") as file:
            file.write(content)


class Evidence:
    """The looks behind the last ruling. They are in memory only, until the family says that it was wrong."""

    def __init__(self, head: Head, before: Image | None, examples: Examples) -> None:
        self._head, self._before, self._examples = head, before, examples
        self._looks: list[tuple[Look, Sequence[Event]]] = []

    def add(self, look: Look, said: Sequence[Event]) -> None:
        if len(self._looks) < REPORT_LOOKS:
            # Looks at one resting table differ only by noise, so only those that led to a ruling are held.
            image = look.image if said or not self._looks else self._looks[-1][0].image
            self._looks.append((Look(image, look.circumstances), said))

    def save(self, box: Box) -> Path:
        shelf = box.folder / "reports"
        report = Recording(shelf, box, self._head, self._examples)
        if self._before is not None:
            report.prime(self._before)
        for look, said in list(self._looks):
            report.look(look, jpeg_bytes(look.image), said)
        for old in recordings_in(shelf)[:-MOST_REPORTS]:
            shutil.rmtree(old, ignore_errors=True)
        return report.folder


def as_recorded(image: Image) -> tuple[Image, bytes]:
    """The frame as a replay will see it. Judging that one makes the replay exact."""
    jpeg = jpeg_bytes(image)
    return decode_photo(io.BytesIO(jpeg), "a frame").image, jpeg


def frame_name(number: int) -> str:
    return f"frames/{number:05}.jpg"


def recordings_in(shelf: Path) -> list[Path]:
    found = (script.parent for script in shelf.glob(f"*/{SCRIPT}") if script.parent.name.isdecimal())
    return sorted(found, key=lambda folder: int(folder.name))


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
