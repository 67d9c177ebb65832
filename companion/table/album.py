"""A picture of each ruling, for `--draw`."""

from pathlib import Path

from calibration.images import jpeg_bytes
from companion.storage.saving import save_bytes
from companion.table.recording import Evidence
from companion.table.table import Scene
from companion.vision.spec.marks import draw_marks

JPEG_QUALITY = 80


class Album:
    """Without a folder it keeps nothing."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._drawn: Evidence | None = None
        self.pictures = 0

    def add(self, scene: Scene) -> None:
        if self._folder and scene.judged and scene.wording.game and scene.evidence is not self._drawn:
            self.pictures, self._drawn, (photo, reading) = self.pictures + 1, scene.evidence, scene.judged
            name = f"{scene.wording.game.name}-{self.pictures:03}-{scene.said[0].name}.jpg"
            save_bytes(self._folder / name, jpeg_bytes(draw_marks(photo, reading.marks()), JPEG_QUALITY))
