"""Recordings: the frames that were judged and the presses, kept so that a game's rulings can be made again.

A recording is a folder with `recording.jsonl`, `frames/` and `box/`, which holds its lessons and their examples.
"""

import io
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

from calibration.errors import BadInput
from calibration.images import Image, jpeg_bytes
from calibration.photos import decode_photo, is_photo
from companion.engine.rules import Action, Event
from companion.runtime.die_tracker import Area, Traces
from companion.runtime.perception import Perception
from companion.session.state import Circumstances, Session
from companion.storage.box import Box
from companion.storage.lessons import Lesson
from companion.storage.saving import saving
from companion.storage.serialising import line, named, tagged
from companion.teaching.examples import Example, ExampleFolder

FORMAT = 3
SCRIPT = "recording.jsonl"
MOST_RECORDED_BYTES = 2_000_000_000  # in one --record folder

Examples = Mapping[str, Sequence[Example]]  # by subject


@dataclass(frozen=True)
class Head:
    """How things stood when a recording began."""

    session: Session
    journal_name: str
    examples: Examples
    rolling_area: Area | None
    traces: Traces

    @classmethod
    def of(cls, session: Session, perception: Perception) -> "Head":
        die = perception.die
        area, traces = (die.area, die.traces) if die else (None, Traces())
        return cls(session, perception.journal, perception.examples(), area, traces)

    def as_json(self) -> dict[str, Any]:
        session = self.session
        assert session.match
        return {
            "format": FORMAT,
            "journal": session.match.lines,
            "memory": tagged(session.memory, attrgetter("__name__")),
            "asked": tagged(session.asked, attrgetter("__name__")),
            "questions": session.questions,
            "journal_name": self.journal_name,
            "rolling_area": self.rolling_area,
            "traces": self.traces,
        }


class Recording:
    """Raises CannotSave when the disk refuses. It takes along the lessons that `examples` names."""

    def __init__(self, shelf: Path, box: Box, head: Mapping[str, Any], examples: Examples) -> None:
        earlier = recordings_in(shelf)
        taken = [int(path.name) for path in shelf.glob("*") if path.name.isdecimal()]
        self.folder = shelf / f"{max(taken, default=0) + 1:04}"
        self._sizes = {folder: _size(folder) for folder in earlier}
        self._frames, self._last = 0, b""
        with saving(f"the recording in {shelf}"):
            (self.folder / "frames").mkdir(parents=True)
            own = Box(self.folder / "box")
            own.create()
            for subject, own_examples in examples.items():
                if lesson := box.lesson_folder(subject):
                    ExampleFolder(own.keep_lesson(subject, Lesson(lesson))).keep(own_examples)
            if lens := box.lens():
                own.keep_lens(lens)
        self._bytes = _size(self.folder)
        self._write(SCRIPT, line(head))

    @classmethod
    def of_game(cls, shelf: Path, box: Box, head: Head) -> "Recording":
        return cls(shelf, box, head.as_json(), head.examples)

    def prime(self, jpeg: bytes) -> None:
        self._write(SCRIPT, line({"prime": self._frame(jpeg)}))

    def keyframe(self, circumstances: Circumstances, jpeg: bytes, said: Sequence[Event]) -> None:
        self._write(SCRIPT, line({"look": self._frame(jpeg), **asdict(circumstances), "said": said}))

    def command(self, command: Action, said: Sequence[Event]) -> None:
        self._write(SCRIPT, line({"order": named(command), "said": said}))

    def _frame(self, jpeg: bytes) -> int:
        if jpeg != self._last:
            self._frames, self._last = self._frames + 1, jpeg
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


def as_recorded(image: Image) -> tuple[Image, bytes]:
    """The frame as a replay will see it. Judging that one makes the replay exact."""
    jpeg = jpeg_bytes(image)
    return decode_photo(io.BytesIO(jpeg), "a frame").image, jpeg


def frame_name(number: int) -> str:
    return f"frames/{number:05}.jpg"


def recordings_in(shelf: Path) -> list[Path]:
    found = (script.parent for script in shelf.glob(f"*/{SCRIPT}") if script.parent.name.isdecimal())
    return sorted(found, key=lambda folder: int(folder.name))


def pictures_in(folder: Path) -> list[Path]:
    """All that a recording shows of the family's table: its frames, and then its lessons' photos."""
    return [
        *sorted(folder.glob("frames/*.jpg")),
        *(path for path in sorted(folder.glob("box/lessons/**/*")) if is_photo(path)),
    ]


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
