"""What was found in a lesson's photos, kept beside them so that no later finder has to succeed again."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from calibration.images import Array

FORMAT = 1
FINDINGS = "found.json"
MOST_BYTES = 20_000_000  # a hundred times those of a long lesson
DECIMALS = 3  # of a pixel

Points = dict[str, Array]  # each (n, 2)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """The photo's file and the taps on it. Findings hold only while these stay the same."""

    size: int
    crc32: int
    taps: list[list[float]]


class Findings:
    """By photo and by what was looked for, in the pixels of the photo's file."""

    def __init__(self, path: Path) -> None:
        self._photos: dict[str, tuple[Source, dict[str, Points]]] = {}
        self.has_news = False
        self.is_unreadable = False  # damaged, or of a newer format
        try:
            with path.open("rb") as file:
                self._photos = _parsed(json.loads(file.read(MOST_BYTES)))
        except FileNotFoundError:
            pass
        except (OSError, ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError) as error:
            log.info("The findings are looked for again: %r", error)
            self.is_unreadable = True

    def of(self, photo: str, source: Source) -> dict[str, Points]:
        stored_source, found = self._photos.get(photo, (None, {}))
        return found if stored_source == source else {}

    def add(self, photo: str, source: Source, what: str, points: Points) -> None:
        rounded = {name: rows.round(DECIMALS) for name, rows in points.items()}
        self._photos[photo] = source, self.of(photo, source) | {what: rounded}
        self.has_news = True

    def content(self) -> bytes:
        photos = {
            photo: vars(source)
            | {"found": {what: {name: rows.tolist() for name, rows in each.items()} for what, each in found.items()}}
            for photo, (source, found) in self._photos.items()
        }
        return json.dumps({"format": FORMAT, "photos": photos}).encode()


def _parsed(stored: Any) -> dict[str, tuple[Source, dict[str, Points]]]:
    if stored["format"] != FORMAT:
        raise ValueError("another format")
    return {
        photo: (
            Source(entry["size"], entry["crc32"], entry["taps"]),
            {what: {name: _rows(rows) for name, rows in each.items()} for what, each in entry["found"].items()},
        )
        for photo, entry in stored["photos"].items()
    }


def _rows(stored: list[list[float]]) -> Array:
    rows = np.array(stored, np.float64).reshape(len(stored), 2)
    if not np.isfinite(rows).all():
        raise ValueError("no points")
    return rows
