"""The box: the folder that holds all that a family has taught and played."""

import json
import logging
import math
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import filelock
import platformdirs

from calibration.errors import BadInput, tolerating
from calibration.lens import Lens
from calibration.problems import Problem, is_too_new
from companion.storage.findings import FINDINGS
from companion.storage.lessons import Lesson
from companion.storage.saving import CannotSave, save_bytes, saving, sync_folder

FORMAT = 1
MARKER, LENS = "box.json", "lens.json"

log = logging.getLogger(__name__)


class Box:
    """A `forgiving` box does without its damaged files, where another refuses them. A newer box is always refused."""

    def __init__(self, folder: Path | None = None, forgiving: bool = False) -> None:
        self.folder, self.forgiving = folder or default_folder(), forgiving
        if self.folder.exists() and not self.folder.is_dir():
            raise BadInput(f"{self.folder} is a file. The box must be a folder.")
        self._marker = self.folder / MARKER
        try:
            self.check_marker()
        except BadInput as error:
            if is_too_new(error) or not forgiving:
                raise

    def check_marker(self) -> None:
        if self._marker.exists():
            stored = read_json(self._marker, f'Make it read {{"format": {FORMAT}}}, or restore a backup.')
            check_formats(stored, FORMAT, self._marker)

    def create(self) -> None:
        if not self._marker.exists():
            self.write_marker()

    def write_marker(self) -> None:
        save_over(self._marker, json.dumps({"format": FORMAT}).encode(), self.check_marker)

    def reserved(self, job: str) -> AbstractContextManager[None]:
        with tolerating(CannotSave, then="The box is not made"):  # whatever is saved later says so
            self.create()
        return reserving(self.folder, job)

    def lesson_folder(self, subject: str) -> Path | None:
        """Lessons are numbered, and the highest counts: one rename is then all that replacing takes."""
        numbered = [path for path in (self.folder / "lessons" / subject).glob("*") if path.name.isdecimal()]
        return max(numbered, key=lambda path: int(path.name), default=None)

    def keep_lesson(self, subject: str, lesson: Lesson) -> Path:
        shelf, earlier = self.folder / "lessons" / subject, self.lesson_folder(subject)
        draft, kept = shelf / ".draft", shelf / str(int(earlier.name) + 1 if earlier else 1)
        shutil.rmtree(draft, ignore_errors=True)
        try:
            with saving(f"the lesson in {self.folder}"):
                for path in lesson.files():
                    save_bytes(draft / path.relative_to(lesson.folder), path.read_bytes())
                if lesson.findings.has_news:
                    save_bytes(draft / FINDINGS, lesson.findings.content())
                draft.rename(kept)
                sync_folder(shelf)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        # The one before stays, in case the family liked it better.
        for old in shelf.iterdir():
            if old.name.isdecimal() and old not in (kept, earlier):
                shutil.rmtree(old, ignore_errors=True)
        return kept

    def lens(self) -> Lens | None:
        try:
            return self.stored_lens()
        except BadInput:
            if not self.forgiving:
                raise
            return None

    def stored_lens(self) -> Lens | None:
        path, mend = self.folder / LENS, "Delete it, or calibrate the lens again."
        if not path.exists():
            return None
        stored = read_json(path, mend)
        check_formats(stored, FORMAT, path)
        try:
            fx, fy, cx, cy = (float(stored[name]) for name in ("fx", "fy", "cx", "cy"))
            k1, k2, p1, p2, k3 = map(float, stored["distortion"])
            width, height, longest = (int(stored[name]) for name in ("width", "height", "longest_in_file"))
            if min(fx, fy, width, height) <= 0 or not math.isfinite(fx + fy + cx + cy + k1 + k2 + p1 + p2 + k3):
                raise ValueError("no camera is like that")
            return Lens(width, height, fx, fy, cx, cy, (k1, k2, p1, p2, k3), longest)
        except (KeyError, TypeError, ValueError, OverflowError):
            raise BadInput(f"{path} is damaged. {mend}") from None

    def keep_lens(self, lens: Lens) -> None:
        self.create()
        content = json.dumps({"format": FORMAT, **asdict(lens)}, indent=1).encode()
        save_over(self.folder / LENS, content, self.stored_lens)


def keep_findings(lesson: Lesson) -> None:
    """Beside a stored lesson that lacked some. A full or read-only box does without."""
    if lesson.findings.has_news and not lesson.findings.is_unreadable and lesson.folder.is_dir():
        with tolerating(CannotSave, then="The findings are not kept"):
            save_bytes(lesson.folder / FINDINGS, lesson.findings.content())


def default_folder() -> Path:
    return platformdirs.user_data_path("tabletop-companion")


@contextmanager
def reserving(folder: Path, job: str) -> Iterator[None]:
    """Keeps a second companion from doing the same job in this box. A killed one holds nothing."""
    with ExitStack() as undo:
        try:
            undo.enter_context(filelock.FileLock(folder / f".{job}.lock", blocking=False, thread_local=False))
        except filelock.Timeout:
            raise Problem(f"Another companion is {job} with the box {folder}. Stop it first.", "busy") from None
        except OSError as error:  # nobody can write to this box, so nobody can spoil it; it can still be played from
            log.info("The box is not reserved: %r", error)
        yield


def read_json(path: Path, mend: str) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        stored = None
    if not isinstance(stored, dict):
        raise BadInput(f"{path} is damaged. {mend}")
    return stored


def save_over(path: Path, content: bytes, read: Callable[[], object]) -> None:
    """A file that `read` finds damaged is set aside first, and one in a newer format is refused."""
    try:
        read()
    except BadInput as error:
        if is_too_new(error):
            raise
        save_bytes(path, content, keep_old=True)
    else:
        save_bytes(path, content)


def check_formats(table: Mapping[str, Any], known: int, what: object, default: int | None = None) -> None:
    """However the key is spelt."""
    for found in [value for key, value in table.items() if key.strip().lower() == "format"] or [default]:
        check_format(found, known, what)


def check_format(found: object, known: int, what: object) -> None:
    number = re.fullmatch(r"([1-9][0-9]{0,8})(\.[0-9]+)?", str(found).strip())
    if number is None:
        raise BadInput(f"{what} does not say which format it has, so it is left untouched. Restore a backup.")
    if float(number[0]) > known:
        raise Problem(
            f"{what} was written by a newer companion, so it is left untouched. Upgrade this one.", "newer_format"
        )
