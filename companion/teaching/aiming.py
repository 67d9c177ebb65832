"""Holds the camera against the games that a box was taught."""

from typing import Any

from calibration.aim import Flaw
from calibration.errors import BadInput, tolerating
from calibration.images import Image
from companion import games
from companion.storage.box import Box
from companion.teaching import model_store
from companion.vision.cameras import DARK, CheckedReader


class CameraCheck:
    def __init__(self, box: Box) -> None:
        self._lens, self._first = box.lens(), True
        self._readers: list[CheckedReader[Any]] = []
        for game in games.NAMES:
            with tolerating(
                BadInput, then="The camera is aimed without this game"
            ):  # untaught, or its lesson is damaged: the camera can be aimed all the same
                self._readers.append(model_store.reader_of(box, game))

    def flaws(self, frame: Image) -> list[Flaw]:
        """Whether it mirrors or swaps colours. None are found unless a taught game lies in view."""
        frame = self._lens.straighten(frame) if self._lens and self._lens.took(frame) else frame
        first, self._first = self._first, False
        for reader in self._readers:
            # There may be no second frame, so the first gets all the retries that following spreads out.
            reading = reader.read(frame) if first else reader.follow(frame)
            if reader.flaws or any(one.sure for one in reading.detections):
                self._readers.sort(key=lambda other: other is not reader)
                return sorted(reader.flaws - DARK, reverse=True)
        return []
