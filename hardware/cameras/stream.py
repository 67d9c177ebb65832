"""A camera on the network, by its stream's address."""

import time
from collections.abc import Callable

import cv2

from hardware.cameras import Frame
from hardware.cameras.grabber import Grabber
from hardware.errors import DeviceError

SCHEMES = ("rtsp://", "rtsps://", "http://", "https://")
WAIT_MILLISECONDS = 8000


def is_address(source: str) -> bool:
    return source.strip().lower().startswith(SCHEMES)


class StreamCamera:
    def __init__(self, address: str, clock: Callable[[], float] = time.monotonic) -> None:
        scheme, _, rest = address.strip().partition("://")
        self._address, self._clock = f"{scheme.lower()}://{rest}", clock
        # A password may stand before the host, or anywhere after it.
        self._host = rest.rpartition("@")[2].partition("/")[0].partition("?")[0]
        self._grabber: Grabber | None = None

    def open(self) -> None:
        cv2.setLogLevel(0)
        limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, WAIT_MILLISECONDS, cv2.CAP_PROP_READ_TIMEOUT_MSEC, WAIT_MILLISECONDS]
        device = cv2.VideoCapture(self._address, cv2.CAP_FFMPEG, limits)
        if not device.grab():
            device.release()
            raise DeviceError(
                f"The stream from {self._host} gives no picture. Check its address and password, and that it is on.",
                "stream_stopped",
            )
        self._grabber = Grabber(device)

    def capture(self) -> Frame:
        image = self._grabber.next_image() if self._grabber else None
        if image is None:
            raise DeviceError(f"The stream from {self._host} has stopped. Check that it is on.", "stream_stopped")
        return Frame(image, self._clock())

    def close(self) -> None:
        grabber, self._grabber = self._grabber, None
        if grabber:
            grabber.stop()
