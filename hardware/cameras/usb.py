"""A USB webcam."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from hardware.cameras import Frame, OnFocused
from hardware.cameras.grabber import Grabber
from hardware.cameras.light import LightMeter
from hardware.errors import DeviceError

WANTED_SIZE = (2304, 1296)  # a webcam answers with the nearest size it has
SETTLE_SECONDS = 3.0  # for exposure, white balance and focus
SWITCH_SECONDS = 0.4  # until a changed control shows in the picture
# Each switch, its values for automatic and for manual in Video4Linux, and the control that it frees.
AUTOMATICS = (
    (cv2.CAP_PROP_AUTO_EXPOSURE, 3, 1, cv2.CAP_PROP_EXPOSURE),
    (cv2.CAP_PROP_AUTO_WB, 1, 0, cv2.CAP_PROP_WB_TEMPERATURE),
    (cv2.CAP_PROP_AUTOFOCUS, 1, 0, cv2.CAP_PROP_FOCUS),
)
# How far a channel's mean, and the picture's sharpness, may move when a value is held.
MOST_COLOUR_SHIFT, LEAST_SHARPNESS_KEPT = 0.1, 0.7


def webcams(devices: Path = Path("/sys/class/video4linux")) -> list[int]:
    """Their numbers. A Pi's codecs are video devices too, and each webcam has a second one with no picture."""
    found = []
    for device in devices.glob("video[0-9]*"):
        with suppress(OSError):
            if (device / "device/driver").resolve().name == "uvcvideo" and (device / "index").read_text() == "0\n":
                found.append(int(device.name.removeprefix("video")))
    return sorted(found)


class UsbCamera:
    def __init__(
        self, index: int, clock: Callable[[], float] = time.monotonic, sleep: Callable[[float], None] = time.sleep
    ) -> None:
        self._index, self._clock, self._sleep = index, clock, sleep
        self._stream: Grabber | None = None
        self._light = LightMeter()
        self._unsettled = False

    def open(self) -> None:
        cv2.setLogLevel(0)  # OpenCV would print its own account of a missing camera
        device = cv2.VideoCapture(self._index, cv2.CAP_V4L2 if sys.platform == "linux" else cv2.CAP_ANY)
        # Uncompressed, a large frame gets through USB only a few times a second.
        device.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        device.set(cv2.CAP_PROP_FRAME_WIDTH, WANTED_SIZE[0])
        device.set(cv2.CAP_PROP_FRAME_HEIGHT, WANTED_SIZE[1])
        if not device.grab():
            device.release()
            raise DeviceError(
                f"USB camera {self._index} gives no picture. Plug it in, close other programs that use it, "
                "or try another number.",
                "no_webcam",
            )
        self._stream, self._unsettled = Grabber(device, lambda: _make_automatic(device)), True

    def capture(self) -> Frame:
        if self._unsettled and self._stream:
            self._settle(self._stream)
        frame = Frame(self._image(), self._clock())
        self._unsettled |= self._light.has_changed(frame)
        return frame

    def refocus(self, on_focused: OnFocused) -> None:
        """A webcam's focus has no unit, so it is found at each start and not reported."""
        self._unsettled = True

    def close(self) -> None:
        stream, self._stream = self._stream, None
        if stream:
            stream.stop()

    def _image(self) -> Any:
        image = self._stream.next_image() if self._stream else None
        if image is None:
            raise DeviceError(f"USB camera {self._index} stopped sending pictures. Plug it in again.", "webcam_stopped")
        return image

    def _settle(self, stream: Grabber) -> None:
        """Holds what the webcam finds. Otherwise every sleeve would change the brightness, colour and focus."""
        self._unsettled, self._light = False, LightMeter()
        offered = [automatic for automatic in AUTOMATICS if stream.set(automatic[0], automatic[1])]
        self._sleep(SETTLE_SECONDS if offered else 0)
        for switch, automatic, manual, control in offered:
            before, found = self._image(), stream.get(control)
            stream.set(switch, manual)
            stream.set(control, found)
            self._sleep(SWITCH_SECONDS)
            # Many webcams do not tell what they have found, and fall back on some old value.
            if not _looks_the_same(before, self._image()):
                stream.set(switch, automatic)
                self._sleep(SETTLE_SECONDS)


def _make_automatic(device: Any) -> None:
    """A webcam would keep what was held for the next program."""
    for switch, automatic, _, _ in AUTOMATICS:
        device.set(switch, automatic)


def _looks_the_same(before: Any, after: Any) -> bool:
    colours = [np.array(cv2.mean(image)[:3]) + 1 for image in (before, after)]
    sharpness = [cv2.Laplacian(cv2.pyrDown(image), cv2.CV_16S).std() for image in (before, after)]
    same_colour = np.allclose(colours[1], colours[0], rtol=MOST_COLOUR_SHIFT)
    return bool(same_colour and sharpness[1] >= LEAST_SHARPNESS_KEPT * sharpness[0])
