"""A Raspberry Pi camera module, through picamera2."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from hardware.cameras import Frame
from hardware.errors import DeviceError

WAIT_SECONDS = 2.0  # without a limit, a capture blocks for ever when the cable comes loose
FOCUS_SECONDS = 5.0
SETTLE_SECONDS = 2.0  # for the automatic exposure
FRAMES_A_SECOND = 10  # enough to follow hands, and it lets a dim room have a long exposure
# A held exposure is found again once the picture has been this much lighter or darker for a while.
RELIGHT_FACTOR = 1.6
RELIGHT_SECONDS = 3.0
FLICKER_MANUAL = 1  # libcamera's AeFlickerModeEnum
FOCUS_MANUAL = 0  # libcamera's AfModeEnum

NO_CAMERA = "No Pi camera was found. Switch the Pi off, and check both ends of the camera's cable."
CAMERA_TAKEN = "Another program is using the Pi camera. Stop it; if it is the service: sudo systemctl stop companion"
CAMERA_STOPPED = "The Pi camera stopped sending pictures. Switch the Pi off, and check its cable."
NO_MEMORY = "The Pi has no memory left for the camera. Restart the Pi."


class PiCamera:
    def __init__(
        self,
        mains_hertz: int = 50,
        lens_position: float | None = None,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.lens_position = lens_position  # in 1 / metres; stays None on a module with a fixed focus
        self._mains_hertz, self._clock, self._sleep = mains_hertz, clock, sleep
        self._camera: Any = None
        self._held_brightness: float | None = None
        self._well_lit_at = 0.0
        self._on_focused: Callable[[float | None], None] | None = None

    def open(self) -> None:
        self._camera = camera = _first_camera()
        try:
            # Asking for the binned sensor mode keeps the full view, which a bare size would crop.
            half = tuple(side // 2 for side in camera.sensor_resolution)
            camera.configure(
                camera.create_video_configuration(
                    sensor={"output_size": half}, main={"size": half, "format": "RGB888"}, buffer_count=3, queue=False
                )
            )
            frame_time = 1_000_000 // FRAMES_A_SECOND
            self._set(FrameDurationLimits=(frame_time, frame_time))
            self._set(AeFlickerMode=FLICKER_MANUAL, AeFlickerPeriod=round(500_000 / self._mains_hertz))
            camera.start()
            self._hold_exposure()
            self._hold_focus()
        except (OSError, RuntimeError) as error:
            self.close()
            raise DeviceError(CAMERA_STOPPED if isinstance(error, TimeoutError) else NO_MEMORY) from error

    def capture(self) -> Frame:
        try:
            if on_focused := self._on_focused:
                self._on_focused = self.lens_position = None
                self._hold_focus()
                self._find_exposure_again()
                on_focused(self.lens_position)
            image = np.ascontiguousarray(self._camera.capture_array("main", wait=WAIT_SECONDS))
            frame = Frame(image, self._clock())
            if self._light_has_changed(float(image[::32, ::32].mean()) + 1, frame.seconds):
                self._find_exposure_again()
        except (OSError, RuntimeError) as error:
            raise DeviceError(CAMERA_STOPPED) from error
        return frame

    def refocus(self, on_focused: Callable[[float | None], None]) -> None:
        """From any thread: the next capture finds focus and exposure anew, and reports the lens's position."""
        self._on_focused = on_focused

    def close(self) -> None:
        camera, self._camera = self._camera, None
        if camera is not None:
            # Without the flush, stopping queues behind a dead capture.
            for step in (camera.cancel_all_and_flush, camera.stop, camera.close):
                with suppress(OSError, RuntimeError):
                    step()

    def _set(self, **controls: Any) -> None:
        known = {name: value for name, value in controls.items() if name in self._camera.camera_controls}
        self._camera.set_controls(known)

    def _find_exposure_again(self) -> None:
        # Zero gives a value back to the camera.
        self._set(AeEnable=True, AwbEnable=True, ExposureTime=0, AnalogueGain=0.0)
        self._hold_exposure()

    def _hold_exposure(self) -> None:
        """Otherwise every sleeve would change the brightness and colour of the whole table."""
        self._sleep(SETTLE_SECONDS)
        found = self._camera.capture_metadata(wait=WAIT_SECONDS)
        self._set(**{name: found[name] for name in ("ExposureTime", "AnalogueGain", "ColourGains") if name in found})
        self._held_brightness = None

    def _hold_focus(self) -> None:
        if "AfMode" not in self._camera.camera_controls:
            self.lens_position = None
            return
        position = self.lens_position
        if position is None:
            focused = self._camera.autofocus_cycle(wait=FOCUS_SECONDS)
            # A bare table gives nothing to focus on. The mount is about a metre up.
            position = self._camera.capture_metadata(wait=WAIT_SECONDS)["LensPosition"] if focused else 1.0
            self.lens_position = position if focused else None
        self._set(AfMode=FOCUS_MANUAL, LensPosition=position)

    def _light_has_changed(self, brightness: float, now: float) -> bool:
        self._held_brightness = self._held_brightness or brightness
        if 1 / RELIGHT_FACTOR < brightness / self._held_brightness < RELIGHT_FACTOR:
            self._well_lit_at = now
        return now - self._well_lit_at > RELIGHT_SECONDS


def _first_camera() -> Any:
    try:
        from picamera2 import Picamera2
    except ValueError as error:
        raise DeviceError("picamera2 does not work with this numpy. Run the install script again.") from error
    except (ImportError, OSError) as error:
        raise DeviceError(
            "There is no Pi camera here: picamera2 is not installed. On a Pi, run the install script. "
            "Elsewhere, use --camera usb:0 or --camera practice."
        ) from error
    try:
        # Asked first, because newer releases raise the same error for no camera as for a busy one.
        if not Picamera2.global_camera_info():
            raise DeviceError(NO_CAMERA)
        return Picamera2()
    except IndexError as error:
        raise DeviceError(NO_CAMERA) from error
    except (OSError, RuntimeError) as error:
        raise DeviceError(CAMERA_TAKEN) from error
