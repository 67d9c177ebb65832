"""A phone's camera, whose frames the page sends; and the choice between it and the companion's own."""

import io
import threading
import time
from collections.abc import Callable

import cv2
import numpy as np
from PIL import JpegImagePlugin

from hardware.cameras import Camera, Focusing, Frame, OnFocused
from hardware.errors import DeviceError

SOURCE = "phone"
MOST_BYTES, MOST_PIXELS, LEAST_PIXELS = 2_000_000, 2304, 240  # of a frame, and of its sides
MOST_FRAMES_A_SECOND, BURST_FRAMES = 8, 4  # Wi-Fi delivers in bursts
WAIT_SECONDS = 4.0
FIRST_WAIT_SECONDS = 20.0  # for somebody to allow the camera, and put the phone up


class PhoneCamera:
    """It keeps only the newest frame, and decodes it on the thread that captures."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.sender: str | None = None  # the page that has last offered its camera
        self._clock, self._arrived = clock, threading.Condition()
        self._newest: tuple[bytes, float] | None = None
        self._allowance, self._offered_at = float(BURST_FRAMES), clock()
        self._has_sent = False

    def use(self, sender: str | None) -> None:
        with self._arrived:
            self.sender, self._newest, self._has_sent = sender, None, False
            self._arrived.notify_all()

    def has_room(self) -> bool:
        """For one more frame now: a token bucket."""
        now = self._clock()
        self._allowance = min(BURST_FRAMES, self._allowance + (now - self._offered_at) * MOST_FRAMES_A_SECOND)
        self._offered_at, allowed = now, self._allowance >= 1
        self._allowance -= allowed
        return allowed

    def offer(self, jpeg: bytes) -> None:
        """Raises ValueError. Only the header is read here."""
        try:
            size = JpegImagePlugin.JpegImageFile(io.BytesIO(jpeg)).size
        except (OSError, SyntaxError):
            raise ValueError("A frame must be a JPEG.") from None
        if not LEAST_PIXELS <= min(size) <= max(size) <= MOST_PIXELS:
            raise ValueError(f"A frame's sides must have {LEAST_PIXELS} to {MOST_PIXELS} pixels.")
        with self._arrived:
            self._newest, self._has_sent = (jpeg, self._clock()), True
            self._arrived.notify_all()

    def open(self) -> None:
        pass

    def capture(self) -> Frame:
        while True:
            jpeg, seconds = self._take()
            if (image := cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)) is not None:
                return Frame(image, seconds, SOURCE)

    def close(self) -> None:
        pass

    def _take(self) -> tuple[bytes, float]:
        with self._arrived:
            patience = FIRST_WAIT_SECONDS if self.sender and not self._has_sent else WAIT_SECONDS
            self._arrived.wait_for(lambda: self._newest, patience)
            newest, self._newest = self._newest, None
        if newest:
            return newest
        if self.sender:
            raise DeviceError("The phone has stopped sending pictures. Wake it, on the page.", "phone_stopped")
        raise DeviceError("No phone is the camera yet. Choose that on the page, under Set up.", "no_phone")


class PhoneOrOwn:
    """The phone for as long as one is in use, and otherwise the camera that the companion was started with."""

    def __init__(self, phone: PhoneCamera, own: Camera) -> None:
        self._phone, self._own, self._camera = phone, own, own

    def open(self) -> None:
        self._camera = self._wanted()
        self._camera.open()

    def capture(self) -> Frame | None:
        if self._camera is not self._wanted():
            self.close()
            self.open()
        try:
            return self._camera.capture()
        except DeviceError:
            if self._camera is self._wanted():
                raise
        return self.capture()

    def refocus(self, on_focused: OnFocused) -> None:
        if isinstance(self._camera, Focusing):
            self._camera.refocus(on_focused)

    def close(self) -> None:
        self._camera.close()

    def _wanted(self) -> Camera:
        return self._phone if self._phone.sender else self._own
