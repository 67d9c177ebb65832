"""A picture of each ruling, for `--draw`."""

from pathlib import Path

from calibration.images import Image, jpeg_bytes
from companion.runtime.recording import Report
from companion.runtime.snapshot import TableSnapshot
from companion.storage.saving import save_bytes
from companion.vision.spec.marks import draw_marks
from companion.vision.spec.sight import Reading

JPEG_QUALITY = 80


class Album:
    """Without a folder it keeps nothing."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._drawn: Report | None = None
        self.pictures = 0

    def add(self, snapshot: TableSnapshot) -> None:
        if self._folder and snapshot.judged and snapshot.wording.game and snapshot.report is not self._drawn:
            self._drawn = snapshot.report
            self.draw(snapshot.wording.game.name, snapshot.said[0].name, *snapshot.judged)

    def draw(self, game: str, ruling: str, photo: Image, reading: Reading) -> None:
        if self._folder:
            self.pictures += 1
            name = f"{game}-{self.pictures:03}-{ruling}.jpg"
            save_bytes(self._folder / name, jpeg_bytes(draw_marks(photo, reading.marks()), JPEG_QUALITY))
