"""What has been explained to each player, and how often: `explained.json` in the box."""

import logging
from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel, NonNegativeInt, ValidationError

from calibration.errors import BadInput, tolerating
from companion.storage.box import check_formats, read_json, save_over

FILE, FORMAT = "explained.json", 1

log = logging.getLogger(__name__)


class _Stored(BaseModel):
    format: int = FORMAT
    players: dict[str, dict[str, NonNegativeInt]] = {}


class Explained:
    """With no path it lasts one evening. `changed` is called when there is something to save."""

    def __init__(self, path: Path | None = None, changed: Callable[[], None] = lambda: None) -> None:
        self._path, self._changed, self._players = path, changed, dict[str, dict[str, int]]()
        with tolerating(BadInput, then="All is explained anew"):
            self._players = self._stored().players

    def times(self, player: str, line: str) -> int:
        return self._players.get(player, {}).get(line, 0)

    def note(self, player: str, line: str, times: int) -> None:
        if times != self.times(player, line):
            # A new dictionary, since another thread may be saving the old one.
            self._players = {**self._players, player: {**self._players.get(player, {}), line: times}}
            self._changed()

    def save(self) -> None:
        if self._path:
            with tolerating(BadInput, then="What was explained is not kept"):
                save_over(self._path, _Stored(players=self._players).model_dump_json().encode(), self._stored)

    def _stored(self) -> _Stored:
        if self._path is None or not self._path.exists():
            return _Stored()
        check_formats(stored := read_json(self._path, "Delete it."), FORMAT, self._path)
        try:
            return _Stored.model_validate(stored)
        except ValidationError:
            raise BadInput(f"{self._path} is damaged. Delete it.") from None
