"""Pictures cut from the family's own lessons, for the game that is on."""

import threading
from collections.abc import Mapping
from typing import Any

from calibration.images import Image
from companion.storage.box import Box
from companion.table.table import Scene
from companion.teaching.shelf import model_of
from companion.teaching.subjects import die_of


def face_cutting(face: str) -> str:
    return f"face-{face}"


def has_die(scene: Scene) -> bool:
    return bool(scene.session.memory and scene.session.memory.sees_die)


class Cuttings:
    def __init__(self, box: Box) -> None:
        self._box, self._lock = box, threading.Lock()
        self._model: Any = None
        self._pictures: Mapping[str, Image] = {}

    def of(self, scene: Scene) -> Mapping[str, Image]:
        """By name. A game's lessons are loaded together, so the die is new only when the model is."""
        game = scene.wording.game
        if game is None or scene.model is None:
            return {}
        with self._lock:
            if scene.model is not self._model:
                faces = model_of(self._box, die_of(game.name)).faces if has_die(scene) else ()
                rolls = {face_cutting(face.name): face.templates[0].picture for face in faces}
                self._model, self._pictures = scene.model, {**game.artist.cuttings(scene.model), **rolls}
            return self._pictures
