"""Matches on disk. Each line is flushed before it is announced, so a pulled plug loses nothing that was heard."""

import json
import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from calibration.errors import BadInput
from companion.engine.rules import Refusal
from companion.session.match import FORMAT, Match
from companion.storage.box import Box, check_format
from companion.storage.saving import save_bytes, saving
from companion.storage.serialising import DAMAGE, line

Line = dict[str, Any]

FOLDER, NOTE = "journals", "note"
MOST_UNSAVED = 100  # games
MOST_BYTES = 20_000_000  # some hundred thousand moves

log = logging.getLogger(__name__)


class Journal:
    """Beside a match's own lines it holds notes, which the rules pass over. Each is about the move before it."""

    def __init__(self, path: Path, lines: Sequence[Line] = (), on_disk: bool = False) -> None:
        self.path, self.lines = path, list(lines)
        self._kept = len(lines) * on_disk

    @property
    def is_saved(self) -> bool:
        return self._kept == len(self.lines)

    def add(self, match: Match) -> bool:
        """Returns whether it had new lines."""
        new = match.lines[sum(NOTE not in own for own in self.lines) :]
        self.lines += new
        return bool(new)

    def note(self, **facts: object) -> None:
        self.lines.append({NOTE: facts})

    def save(self) -> None:
        """Raises CannotSave. The next call then writes it all anew, over whatever was left half done."""
        kept, self._kept = self._kept, 0
        content = b"".join(map(line, self.lines[kept:]))
        if not kept:
            save_bytes(self.path, content)
        elif content:
            with saving(self.path), self.path.open("ab") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        self._kept = len(self.lines)


@dataclass(frozen=True)
class Saved:
    match: Match
    path: Path
    lines: Sequence[Line]
    damaged: bool


class Journals:
    """A box's journals, with those that its disk has not taken yet."""

    def __init__(self, box: Box) -> None:
        self._box = box
        self.current: Journal | None = None
        self.unsaved: tuple[Journal, ...] = ()  # of earlier games

    def begin(self, lines: Sequence[Line] = ()) -> None:
        """They are numbered, because a Pi has no clock to order them by."""
        self._leave()
        last = max((int(path.stem) for path in (*paths_in(self._box), *(one.path for one in self.unsaved))), default=0)
        self.current = Journal(self._box.folder / FOLDER / f"{last + 1:06}.jsonl", lines)

    def resume(self, saved: Saved) -> None:
        """A damaged journal is left as it is, and the game goes on in a new one."""
        if saved.damaged:
            self.begin([own for own in saved.lines if NOTE not in own])
        else:
            self._leave()
            self.unsaved = tuple(journal for journal in self.unsaved if journal.path != saved.path)
            self.current = Journal(saved.path, saved.lines, on_disk=True)

    def save(self) -> None:
        """Raises CannotSave."""
        for journal in (*self.unsaved, *filter(None, [self.current])):
            if not journal.is_saved:
                journal.save()
        self.unsaved = ()

    def _leave(self) -> None:
        if self.current and not self.current.is_saved:
            self.unsaved = (*self.unsaved, self.current)[-MOST_UNSAVED:]


def paths_in(box: Box) -> list[Path]:
    numbered = (path for path in (box.folder / FOLDER).glob("*.jsonl") if path.stem.isdecimal())
    return sorted(numbered, key=lambda path: int(path.stem))


def last_saved(box: Box) -> Saved | None:
    return next(map(read_journal, paths_in(box)[-1:]), None)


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
    lines = [stored]
    try:
        for move in map(json.loads, filter(None, moves)):
            match = match if NOTE in move else match.replayed(move)
            lines.append(move)
    except (Refusal, *DAMAGE) as error:
        log.info("%s is read up to line %d: %r", path.name, len(lines), error)
        return Saved(match, path, lines, damaged=True)
    return Saved(match, path, lines, damaged=moves[-1:] != [b""])
