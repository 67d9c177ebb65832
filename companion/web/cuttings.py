"""Pictures cut from the family's own lessons, for the game that is on."""

import threading
from collections.abc import Mapping
from typing import Any

from calibration.images import Image
from companion.runtime.snapshot import TableSnapshot


class Cuttings:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._model: Any = None
        self._pictures: Mapping[str, Image] = {}

    def of(self, snapshot: TableSnapshot) -> Mapping[str, Image]:
        """By name."""
        game = snapshot.wording.game
        if game is None or snapshot.model is None:
            return {}
        with self._lock:
            if snapshot.model is not self._model:
                self._model, self._pictures = snapshot.model, game.artist.cuttings(snapshot.model)
            return self._pictures
