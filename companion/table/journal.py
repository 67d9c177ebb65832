"""Matches on disk. Each line is flushed before it is announced, so a pulled plug loses nothing that was heard."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from calibration.errors import BadInput
from companion.engine.rules import Refusal
from companion.storage.box import Box, check_format
from companion.storage.saving import save_bytes, saving
from companion.table.lines import DAMAGE, line
from companion.table.match import FORMAT, Match

MOST_BYTES = 20_000_000  # some hundred thousand moves


class Journal:
    def __init__(self, path: Path, lines_kept: int = 0) -> None:
        self.path = path
        self._kept = lines_kept

    def keep(self, match: Match) -> None:
        """Raises CannotSave. The next call then writes the whole match anew, over whatever was left half done."""
        kept, self._kept = self._kept, 0
        lines = match.lines
        content = b"".join(map(line, lines[kept:]))
        if not kept:
            save_bytes(self.path, content)
        elif content:
            with saving(self.path), self.path.open("ab") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        self._kept = len(lines)


@dataclass(frozen=True)
class Saved:
    match: Match
    path: Path
    damaged: bool

    def journal(self, box: Box) -> Journal:
        """A damaged journal is left as it is, and the game goes on in a new one."""
        return new_journal(box) if self.damaged else Journal(self.path, len(self.match.lines))


def new_journal(box: Box) -> Journal:
    """Numbered, because a Pi has no clock to order them by."""
    last = _last_path(box)
    return Journal(box.folder / "journals" / f"{int(last.stem) + 1 if last else 1:06}.jsonl")


def last_saved(box: Box) -> Saved | None:
    path = _last_path(box)
    return read_journal(path) if path else None


def read_journal(path: Path) -> Saved:
    """Replays it as far as it makes sense."""
    try:
        with path.open("rb") as file:
            head, *moves = file.read(MOST_BYTES).split(b"\n")
        stored = json.loads(head)
        check_format(stored["format"], FORMAT, path)
        match = Match.from_head(stored)
    except (OSError, Refusal, *DAMAGE):
        raise BadInput(f"The saved game {path} is damaged, and is left as it is. Start a new game.") from None
    try:
        for move in filter(None, moves):
            match = match.replayed(json.loads(move))
    except (Refusal, *DAMAGE):
        return Saved(match, path, damaged=True)
    return Saved(match, path, damaged=moves[-1:] != [b""])


def _last_path(box: Box) -> Path | None:
    numbered = (path for path in (box.folder / "journals").glob("*.jsonl") if path.stem.isdecimal())
    return max(numbered, key=lambda path: int(path.stem), default=None)
