"""The family's wins and best times: from the journals' notes, on top of what `records.json` holds from before."""

import json
import logging
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from calibration.errors import BadInput
from companion.session.journal import MOST_BYTES, NOTE, Journal, Line, paths_in
from companion.storage.box import Box, check_formats, read_json
from companion.storage.serialising import DAMAGE

FILE, FORMAT = "records.json", 1
MEND = "Set it aside on the page. Only the wins and times that it held are lost."

Count = Annotated[int, Field(ge=0)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]

log = logging.getLogger(__name__)


class GameRecords(BaseModel, extra="allow"):
    """Players are kept by name, or as #1, #2… where they have none."""

    played: Count = 0
    wins: dict[str, Count] = {}
    fastest: dict[str, Seconds] = {}
    last_race: Seconds | None = None
    losing: dict[str, Count] = {}  # games running


class Records(BaseModel, extra="allow"):
    format: int = FORMAT
    games: dict[str, GameRecords] = {}


class Note(BaseModel):
    winners: list[str] | None = None  # at a game's end
    players: list[str] = []  # and all who played it
    player: str = ""  # who has won a race,
    seconds: Seconds | None = None  # and in what time


def records_of(box: Box, in_memory: Iterable[Journal] = ()) -> dict[str, GameRecords]:
    """By game. Journals `in_memory` count in place of their files."""
    try:
        games = stored_records(box).games
    except BadInput as error:  # the page names it among its troubles
        log.info("The earlier records are left out: %s", error)
        games = {}
    noted = {path: _notes_in(path, path.stat().st_size, path.stat().st_mtime_ns) for path in paths_in(box)}
    noted |= {journal.path: _standing_notes(list(journal.lines)) for journal in in_memory}
    for _path, (name, notes) in sorted(noted.items()):
        for note in notes:
            game = games.setdefault(name, GameRecords())
            game.played += note.winners is not None
            for winner in set(note.winners or ()):
                game.wins[winner] = game.wins.get(winner, 0) + 1
            for player in note.players:
                game.losing[player] = 0 if player in (note.winners or ()) else game.losing.get(player, 0) + 1
            if seconds := note.seconds:
                game.fastest[note.player], game.last_race = (
                    min(seconds, game.fastest.get(note.player, seconds)),
                    seconds,
                )
    return games


def stored_records(box: Box) -> Records:
    path = box.folder / FILE
    if not path.exists():
        return Records()
    stored = read_json(path, MEND)
    check_formats(stored, FORMAT, path)
    try:
        return Records.model_validate(stored)
    except ValidationError:
        raise BadInput(f"{path} is damaged. {MEND}") from None


@lru_cache(maxsize=4096)
def _notes_in(path: Path, size: int, changed_at: int) -> tuple[str, list[Note]]:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES)
    except OSError as error:
        log.warning("The records leave out %s: %s", path.name, error)
        return "", []
    return _standing_notes(map(json.loads, content.splitlines())) if f'"{NOTE}"'.encode() in content else ("", [])


def _standing_notes(lines: Iterable[Line]) -> tuple[str, list[Note]]:
    """A journal's game, and the notes on those of its moves that were not taken back, as far as it reads."""
    game, moves = "", list[list[Note]]()
    try:
        for line in lines:
            game = game or str(line["game"])
            if NOTE in line:
                moves[-1].append(Note.model_validate(line[NOTE]))
            elif "undo" in line:
                moves.pop()
            else:
                moves.append([])
    except DAMAGE as error:
        log.info("The records leave out the damaged end of a journal: %r", error)
    return game, [note for move in moves for note in move]
