"""Tells, untaught, whether the table is at rest with no hand over it; and a hands-free shutter that waits for that."""

from calibration.images import Image
from companion.vision.motion.arms import Thumbnail, thumbnail
from companion.vision.motion.background import BackgroundModel

CALM_SECONDS = 0.2  # a hand pauses for a moment when it turns round
PIXELS = 576  # along the frame: a die is about twelve wide, so a new roll shows even where the last one lay
LEAST_SHRINK = 3  # a small webcam's noise has to be averaged away too


class Watcher:
    def __init__(self) -> None:
        self._background, self._busy_at = BackgroundModel(CALM_SECONDS), 0.0

    def is_still(self, frame: Image, now: float) -> bool:
        self._background.update(frame, now)
        if not self._background.is_ready or self._background.is_covered_past_the_rim():
            self._busy_at = now
        return now - self._busy_at >= CALM_SECONDS - 1e-6


class Trigger:
    """Fires once each time that the table has changed and come to rest."""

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
        at_rest = self._watcher.is_still(frame, now) and self._last is not None and view.is_like(self._last)
        self._frame, self._last = frame, view
        if not at_rest or (self._taken is not None and view.is_like(self._taken)):
            return False
        self._taken, self.shots = view, self.shots + 1
        return True
