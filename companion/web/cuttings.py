"""Pictures cut from the family's own lessons, for the game that is on."""

import threading
from collections.abc import Mapping
from typing import Any

from calibration.images import Image
from companion.runtime.snapshot import TableSnapshot
from companion.storage.box import Box
from companion.teaching.model_store import model_of
from companion.teaching.subjects import die_of


def face_cutting(face: str) -> str:
    return f"face-{face}"


def has_die(snapshot: TableSnapshot) -> bool:
    return bool(snapshot.session.memory and snapshot.session.memory.sees_die)


class Cuttings:
    def __init__(self, box: Box) -> None:
        self._box, self._lock = box, threading.Lock()
        self._model: Any = None
        self._pictures: Mapping[str, Image] = {}

    def of(self, snapshot: TableSnapshot) -> Mapping[str, Image]:
        """By name. A game's lessons are loaded together, so the die is new only when the model is."""
        game = snapshot.wording.game
        if game is None or snapshot.model is None:
            return {}
        with self._lock:
            if snapshot.model is not self._model:
                faces = model_of(self._box, die_of(game.name)).faces if has_die(snapshot) else ()
                rolls = {face_cutting(face.name): face.templates[0].picture for face in faces}
                self._model, self._pictures = snapshot.model, {**game.artist.cuttings(snapshot.model), **rolls}
            return self._pictures
