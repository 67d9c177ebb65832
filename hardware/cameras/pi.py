"""A Raspberry Pi camera module, through picamera2."""

import errno
import logging
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from hardware.cameras import Frame, OnFocused
from hardware.cameras.light import LightMeter
from hardware.errors import DeviceError

WAIT_SECONDS = 2.0  # without a limit, a capture blocks for ever when the cable comes loose
FRAMES_A_SECOND = 10  # enough to follow hands, and it lets a dim room have a long exposure
# Focus and white balance move by a step a frame, so they are found at a higher rate.
FINDING_FRAMES_A_SECOND = 30
FOCUS_SECONDS = 15.0  # on a plain table a scan takes over a hundred frames
MOUNT_DIOPTRES = 1.0  # for a table with nothing to focus on: the mount is about a metre up
SETTLE_SECONDS = 2.0  # for the automatic exposure
# White balance goes 5% of its way each frame, so 0.4% in ten frames leaves about 0.6% to go.
STEADY_FRAMES, STEADY_SHARE = 10, 0.004
MOST_BALANCE_FRAMES = 150  # a flickering lamp never lets it rest
FLICKER_MANUAL = 1  # libcamera's AeFlickerModeEnum
FOCUS_MANUAL = 0  # libcamera's AfModeEnum

NO_CAMERA = "No Pi camera was found. Switch the Pi off, and check both ends of the camera's cable."
CAMERA_TAKEN = "Another program is using the Pi camera. Stop it; if it is the service: sudo systemctl stop companion"
CAMERA_STOPPED = "The Pi camera stopped sending pictures. Switch the Pi off, and check its cable."
NO_MEMORY = "The Pi has no memory left for the camera. Restart the Pi."

log = logging.getLogger(__name__)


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
        self._light = LightMeter()
        self._on_focused: OnFocused | None = None

    def open(self) -> None:
        self._camera = camera = _first_module()
        try:
            # Asking for the binned sensor mode keeps the full view, which a bare size would crop.
            half = tuple(side // 2 for side in camera.sensor_resolution)
            camera.configure(
                camera.create_video_configuration(
                    sensor={"output_size": half}, main={"size": half, "format": "RGB888"}, buffer_count=3, queue=False
                )
            )
            self._set(AeFlickerMode=FLICKER_MANUAL, AeFlickerPeriod=round(500_000 / self._mains_hertz))
            camera.start()
            self._settle(focus=True)
        except TimeoutError as error:
            self.close()
            raise DeviceError(CAMERA_STOPPED, "camera_stopped") from error
        except (OSError, RuntimeError) as error:
            self.close()
            raise _setting_up_failed(error) from error

    def capture(self) -> Frame:
        try:
            if on_focused := self._on_focused:
                self._on_focused = self.lens_position = None
                self._settle_again(focus=True)
                on_focused(self.lens_position)
            image = np.ascontiguousarray(self._camera.capture_array("main", wait=WAIT_SECONDS))
            frame = Frame(image, self._clock())
            if self._light.has_changed(frame):
                self._settle_again(focus=False)
        except (OSError, RuntimeError) as error:
            raise DeviceError(CAMERA_STOPPED, "camera_stopped") from error
        return frame

    def refocus(self, on_focused: OnFocused) -> None:
        """From any thread: the next capture finds focus and exposure anew, and reports the lens's position."""
        self._on_focused = on_focused

    def close(self) -> None:
        camera, self._camera = self._camera, None
        if camera is not None:
            # Without the flush, stopping queues behind a dead capture.
            for step in (camera.cancel_all_and_flush, camera.stop, camera.close):
                try:
                    step()
                except (OSError, RuntimeError) as error:
                    log.info("The camera did not close cleanly: %r", error)

    def _set(self, **controls: Any) -> None:
        known = {name: value for name, value in controls.items() if name in self._camera.camera_controls}
        self._camera.set_controls(known)

    def _set_rate(self, frames_a_second: int) -> None:
        self._set(FrameDurationLimits=(1_000_000 // frames_a_second,) * 2)

    def _metadata(self) -> Any:
        return self._camera.capture_metadata(wait=WAIT_SECONDS)

    def _settle_again(self, focus: bool) -> None:
        # Zero gives a value back to the camera.
        self._set(AeEnable=True, AwbEnable=True, ExposureTime=0, AnalogueGain=0.0)
        self._settle(focus)

    def _settle(self, focus: bool) -> None:
        """Holds what the camera finds. Otherwise every sleeve would change the brightness and colour of the table."""
        self._set_rate(FINDING_FRAMES_A_SECOND)
        if focus:
            self._hold_focus()
        self._wait_for_white_balance()
        self._set_rate(FRAMES_A_SECOND)
        self._sleep(SETTLE_SECONDS)
        found = self._metadata()
        self._set(**{name: found[name] for name in ("ExposureTime", "AnalogueGain", "ColourGains") if name in found})
        self._light = LightMeter()

    def _wait_for_white_balance(self) -> None:
        gains: deque[Any] = deque(maxlen=STEADY_FRAMES + 1)
        for _ in range(MOST_BALANCE_FRAMES):
            gains.append(self._metadata().get("ColourGains", (1, 1)))
            if len(gains) > STEADY_FRAMES and np.allclose(gains, gains[-1], rtol=STEADY_SHARE, atol=0):
                return

    def _hold_focus(self) -> None:
        if "AfMode" not in self._camera.camera_controls:
            self.lens_position = None
            return
        if self.lens_position is None and self._finds_focus():
            self.lens_position = self._metadata()["LensPosition"]
        self._set(
            AfMode=FOCUS_MANUAL, LensPosition=MOUNT_DIOPTRES if self.lens_position is None else self.lens_position
        )

    def _finds_focus(self) -> bool:
        self._metadata()  # a loose cable shows here, and need not be waited for as long as a scan
        try:
            return bool(self._camera.autofocus_cycle(wait=FOCUS_SECONDS))
        except TimeoutError:
            log.info("The lens found no focus in time")
            self._camera.cancel_all_and_flush()  # or every capture would queue behind the scan
            return False


def _setting_up_failed(error: Exception) -> DeviceError:
    """picamera2 passes some of the kernel's errors on only in words."""
    number, words = getattr(error, "errno", None), str(error).lower()
    if number == errno.ENOMEM or "memory" in words or "allocate" in words:
        return DeviceError(NO_MEMORY, "no_memory")
    if number == errno.EBUSY or "busy" in words:
        return DeviceError(CAMERA_TAKEN, "camera_taken")
    return DeviceError(
        f"The Pi camera could not be set up: {error!r}. Restart the Pi, or update its system.", "camera_refused"
    )


def _first_module() -> Any:
    try:
        from picamera2 import Picamera2
    except ValueError as error:
        raise DeviceError(
            "picamera2 does not work with this numpy. Run the install script again.", "not_installed"
        ) from error
    except (ImportError, OSError) as error:
        raise DeviceError(
            "There is no Pi camera here: picamera2 is not installed. On a Pi, run the install script. "
            "Elsewhere, use --camera usb:0 or --camera practice.",
            "not_installed",
        ) from error
    try:
        # Asked first, because newer releases raise the same error for no camera as for a busy one.
        # Webcams are listed too, but would come with red and blue swapped.
        modules = ((n, info) for n, info in enumerate(Picamera2.global_camera_info()) if "/usb" not in info["Id"])
        if (first := next(modules, None)) is None:
            raise DeviceError(NO_CAMERA, "no_camera")
        return _without_adaptive_contrast(Picamera2, first[0], first[1]["Model"])
    except IndexError as error:
        raise DeviceError(NO_CAMERA, "no_camera") from error
    except (OSError, RuntimeError) as error:
        raise DeviceError(CAMERA_TAKEN, "camera_taken") from error


def _without_adaptive_contrast(kind: Any, number: int, model: str) -> Any:
    """It shifts all tones when a sleeve comes into view, and only the tuning file can switch it off."""
    # libcamera reads a tuning as it starts, and listing the cameras has started it. Closing the last one ends it.
    kind(number).close()
    try:
        tuning = kind.load_tuning_file(f"{model}.json")
        kind.find_tuning_algo(tuning, "rpi.contrast")["ce_enable"] = 0
        return kind(number, tuning=tuning)
    except (OSError, RuntimeError, LookupError, StopIteration, ValueError) as error:
        log.warning("Adaptive contrast stays on for %s: %r", model, error)
        return kind(number)
