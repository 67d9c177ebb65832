"""Tells when a held exposure no longer fits the room."""

from hardware.cameras import Frame

# A held exposure is found again once the picture has been this much lighter or darker for a while.
RELIGHT_FACTOR = 1.6
RELIGHT_SECONDS = 3.0


class LightMeter:
    """The first frame that it sees sets the brightness that is held."""

    def __init__(self) -> None:
        self._held: float | None = None
        self._well_lit_at = 0.0

    def has_changed(self, frame: Frame) -> bool:
        brightness = float(frame.image[::32, ::32].mean()) + 1
        self._held = self._held or brightness
        if 1 / RELIGHT_FACTOR < brightness / self._held < RELIGHT_FACTOR:
            self._well_lit_at = frame.seconds
        return frame.seconds - self._well_lit_at > RELIGHT_SECONDS
