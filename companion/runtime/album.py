"""A picture of each ruling, for `--draw`."""

from pathlib import Path

from calibration.images import Image, jpeg_bytes
from companion.engine.rules import Event
from companion.runtime.snapshot import TableSnapshot
from companion.storage.saving import save_bytes
from companion.vision.spec.marks import draw_marks
from companion.vision.spec.sight import Reading

JPEG_QUALITY = 80


class Album:
    """Without a folder it keeps nothing."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._looks, self._said = 0, tuple[Event, ...]()
        self.pictures = 0

    def add(self, snapshot: TableSnapshot) -> None:
        is_ruling = snapshot.looks != self._looks and snapshot.said is not self._said
        self._looks, self._said = snapshot.looks, snapshot.said
        if is_ruling and snapshot.judged and snapshot.wording.game:
            self.draw(snapshot.wording.game.name, snapshot.said[0].name, *snapshot.judged)

    def draw(self, game: str, ruling: str, photo: Image, reading: Reading) -> None:
        if self._folder:
            self.pictures += 1
            name = f"{game}-{self.pictures:03}-{ruling}.jpg"
            save_bytes(self._folder / name, jpeg_bytes(draw_marks(photo, reading.marks()), JPEG_QUALITY))
