"""A hands-free shutter: it fires once each time that the table has changed and come to rest, with no hand over it."""

from calibration.images import Image
from companion.vision.motion.stillness import Thumbnail, Watcher, thumbnail

PIXELS = 576  # along the frame: a die is about twelve wide, so a new roll shows even where the last one lay
LEAST_SHRINK = 3  # a small webcam's noise has to be averaged away too


class Trigger:
    def __init__(self) -> None:
        self._watcher = Watcher()
        self._frame: Image | None = None
        self._last: Thumbnail | None = None
        self._taken: Thumbnail | None = None
        self.shots = 0  # the first is of the table as it was found

    def fires(self, frame: Image, now: float) -> bool:
        if frame is self._frame:  # a camera that is slow to deliver is no table at rest
            return False
        view = thumbnail(frame, min(PIXELS, max(frame.shape) // LEAST_SHRINK))
        still = self._watcher.see(frame, now).still
        at_rest = still and self._last is not None and view.is_like(self._last)
        self._frame, self._last = frame, view
        if not at_rest or (self._taken is not None and view.is_like(self._taken)):
            return False
        self._taken, self.shots = view, self.shots + 1
        return True
