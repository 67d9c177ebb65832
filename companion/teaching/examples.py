"""Examples: small pictures of what was in doubt, under the name that the family gave. Each is a file in its lesson.

They only spare the family a question, so no trouble with them ever stops a game.
"""

import base64
import json
import logging
import struct
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from calibration.errors import tolerating
from calibration.images import Image
from companion.storage.saving import CannotSave, save_bytes, saving

FORMAT = 1
FOLDER = "examples"
LEAST_PIXELS, MOST_PIXELS = 8, 1024  # along each side of a picture
MOST_BYTES = 5_000_000  # of a file: the largest picture, if it is all noise

# A flush takes an SD card tens of milliseconds, so the loop hands it over. One worker keeps all in order.
_DISK = ThreadPoolExecutor(1, "examples")


@dataclass(frozen=True, eq=False)
class Example:
    number: int  # counts up within its lesson
    label: str
    picture: Image
    journal: str  # with the move, the answer that it came from
    move: int


class ExampleFolder:
    """Of one stored lesson. Files that are damaged, or of a newer format, are passed over and left as they are."""

    def __init__(self, lesson: Path) -> None:
        self._folder = lesson / FOLDER

    def load(self) -> list[Example]:
        """Oldest first."""
        return _DISK.submit(lambda: list(self._examples())).result()

    def damaged(self) -> list[Path]:
        def find() -> list[Path]:
            unread = set(self._numbers()) - {example.number for example in self._examples()}
            return [path for path in map(self._path, sorted(unread)) if path.exists() and not _is_newer(path)]

        return _DISK.submit(find).result()

    def last_number(self) -> int:
        return max(self._numbers(), default=0)

    def keep(self, examples: Iterable[Example]) -> None:
        """Raises CannotSave."""
        for example in examples:
            picture = base64.b64encode(cv2.imencode(".png", example.picture)[1].tobytes()).decode()
            stored = {"format": FORMAT, "label": example.label, "journal": example.journal, "move": example.move}
            save_bytes(self._path(example.number), json.dumps(stored | {"png": picture}).encode())

    def change_soon(self, dropped: list[Example], added: list[Example]) -> None:
        def change() -> None:
            with tolerating(
                CannotSave, then="An example is not kept"
            ):  # the journal, on the same disk, has told the family already
                self._drop(dropped)
                if self._folder.parent.is_dir():  # or newer lessons have taken its place
                    self.keep(added)

        _DISK.submit(change).add_done_callback(_log_failure)

    def forget(self) -> None:
        """Raises CannotSave."""
        _DISK.submit(lambda: self._drop(list(self._examples()))).result()

    def _drop(self, examples: Iterable[Example]) -> None:
        with saving(self._folder):
            for example in examples:
                self._path(example.number).unlink(missing_ok=True)

    def _examples(self) -> Iterator[Example]:
        for number in sorted(self._numbers()):
            with tolerating(
                OSError, ValueError, RecursionError, struct.error, cv2.error, then="An example is left out"
            ):
                yield _read(number, self._path(number))

    def _numbers(self) -> list[int]:
        return [int(path.stem) for path in self._folder.glob("*.json") if path.stem.isdecimal()]

    def _path(self, number: int) -> Path:
        return self._folder / f"{number:06}.json"


def _read(number: int, path: Path) -> Example:
    with path.open("rb") as file:
        stored = json.loads(file.read(MOST_BYTES))
    match stored:
        case {"format": 1, "label": str(label), "journal": str(journal), "move": int(move), "png": str(text)}:
            png = base64.b64decode(text)
            # The size is in the header, and is checked before any memory is spent on it.
            if png[1:4] == b"PNG" and fits(struct.unpack(">II", png[16:24])):
                picture = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR)
                if picture is not None:
                    return Example(number, label, picture, journal, move)
    raise ValueError(f"{path} is no example of format {FORMAT}")


def _is_newer(path: Path) -> bool:
    with (
        tolerating(OSError, ValueError, RecursionError, LookupError, TypeError, then="An example has no version"),
        path.open("rb") as file,
    ):
        return bool(json.loads(file.read(MOST_BYTES))["format"] > FORMAT)
    return False


def _log_failure(change: Future[None]) -> None:
    if error := change.exception():
        logging.getLogger(__name__).error("Examples could not be stored", exc_info=error)


def fits(size: Iterable[int]) -> bool:
    return all(LEAST_PIXELS <= side <= MOST_PIXELS for side in size)
