"""The default source: the Pi's camera module, or where there is none, a webcam."""

from collections.abc import Callable

from hardware.cameras import Frame, OnFocused
from hardware.cameras.pi import PiCamera
from hardware.cameras.usb import UsbCamera, webcams
from hardware.errors import DeviceError


class PluggedCamera:
    """It chooses anew each time it is opened."""

    def __init__(self, module: PiCamera, listed: Callable[[], list[int]] = webcams) -> None:
        self._module, self._listed = module, listed
        self._camera: PiCamera | UsbCamera = module

    def open(self) -> None:
        self._camera = self._module
        try:
            self._camera.open()
        except DeviceError as error:
            # Without picamera2 this is no Pi, and a laptop's own camera is not switched on unasked.
            if error.kind != "no_camera" or not (numbers := self._listed()):
                raise
            self._camera = UsbCamera(numbers[0])
            self._camera.open()

    def capture(self) -> Frame:
        return self._camera.capture()

    def refocus(self, on_focused: OnFocused) -> None:
        self._camera.refocus(on_focused)

    def close(self) -> None:
        self._camera.close()
