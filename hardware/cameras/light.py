"""Tells when a held exposure no longer fits the room."""

from hardware.cameras import Frame

# A held exposure is found again once the picture has been this much lighter or darker for a while.
RELIGHT_FACTOR = 1.6
RELIGHT_SECONDS = 3.0
# A light table cannot get that much lighter, but washes out: so much more of it is clipped than a sleeve would make.
CLIPPED_LEVEL, MORE_CLIPPED_SHARE = 250, 0.2


class LightMeter:
    """The first frame that it sees sets the brightness that is held."""

    def __init__(self) -> None:
        self._held: tuple[float, float] | None = None
        self._well_lit_at = 0.0

    def has_changed(self, frame: Frame) -> bool:
        sample = frame.image[::32, ::32]
        brightness, clipped = float(sample.mean()) + 1, float((sample >= CLIPPED_LEVEL).mean())
        held_brightness, held_clipped = self._held = self._held or (brightness, clipped)
        is_washed_out = clipped - held_clipped > MORE_CLIPPED_SHARE
        if 1 / RELIGHT_FACTOR < brightness / held_brightness < RELIGHT_FACTOR and not is_washed_out:
            self._well_lit_at = frame.seconds
        return frame.seconds - self._well_lit_at > RELIGHT_SECONDS
