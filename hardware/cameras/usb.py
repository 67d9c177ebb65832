"""A USB webcam."""

import sys
import threading
import time
from collections.abc import Callable
from typing import Any

import cv2

from hardware.cameras import Frame
from hardware.errors import DeviceError

WANTED_SIZE = (2304, 1296)  # a webcam answers with the nearest size it has
WAIT_SECONDS = 3.0


class UsbCamera:
    """A webcam queues its frames, so a thread takes them all and decodes only those that are wanted."""

    def __init__(self, index: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._index, self._clock = index, clock
        self._stream: _Stream | None = None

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
                "or try another number."
            )
        self._stream = _Stream(device)

    def capture(self) -> Frame:
        image = self._stream.next_image() if self._stream else None
        if image is None:
            raise DeviceError(f"USB camera {self._index} stopped sending pictures. Plug it in again.")
        return Frame(image, self._clock())

    def close(self) -> None:
        stream, self._stream = self._stream, None
        if stream:
            stream.stop()


class _Stream:
    def __init__(self, device: Any) -> None:
        self._device = device
        self._image: Any = None
        self._wanted, self._given, self._over = threading.Event(), threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="webcam", daemon=True)
        self._thread.start()

    def next_image(self) -> Any:
        self._given.clear()
        self._wanted.set()
        return self._image if not self._over.is_set() and self._given.wait(WAIT_SECONDS) else None

    def stop(self) -> None:
        self._over.set()
        self._thread.join(WAIT_SECONDS)

    def _run(self) -> None:
        while not self._over.is_set() and self._device.grab():
            if self._wanted.is_set():
                self._wanted.clear()
                self._image = self._device.retrieve()[1]
                self._given.set()
        self._image = None
        self._over.set()
        self._given.set()
        self._device.release()
