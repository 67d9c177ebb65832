"""From the words on a command line to a camera and a panel."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from calibration.errors import BadInput
from calibration.images import Image
from calibration.photos import load_photo, photos_in
from companion.settings import Settings
from hardware.cameras import Camera
from hardware.cameras.files import PhotoCamera, VideoCamera
from hardware.cameras.pi import PiCamera
from hardware.cameras.plugged import PluggedCamera
from hardware.cameras.stream import StreamCamera, is_address
from hardware.cameras.usb import UsbCamera
from hardware.panel import Panel
from hardware.panel.gpio import GpioPanel
from hardware.panel.keys import KeysPanel

FRAMES_A_PHOTO = 10  # two seconds: time to judge it, and to press a button


def is_live(source: str) -> bool:
    return source in ("pi", "phone") or source.startswith("usb:") or is_address(source)


def camera_for(source: str, settings: Settings, frames_a_photo: int = FRAMES_A_PHOTO) -> Camera:
    if source == "pi":
        return PluggedCamera(PiCamera(settings.camera.mains_hertz, settings.camera.lens_position))
    if source.startswith("usb:"):
        if not (number := source.removeprefix("usb:")).isdecimal() or len(number) > 2:
            raise BadInput(f"{source} is no camera. The first USB camera is usb:0.")
        return UsbCamera(int(number))
    if is_address(source):
        return StreamCamera(source)
    if source == "phone":
        raise BadInput("A phone is the camera only of companion play, which serves its page.")
    path = Path(source)
    if path.is_file():
        return VideoCamera(path)
    if not path.is_dir():
        raise BadInput(f"There is no camera, video or folder {source}. Give pi, usb:N, a stream's address, or a path.")
    if not photos_in(path):
        raise BadInput(f"{path} has no photos in it. Give a folder of photos, or a video.")
    return PhotoCamera(lambda: _readable_photos(path), frames_a_photo)


def panel_for(kind: str, settings: Settings) -> Panel:
    if kind not in ("gpio", "keys"):
        raise BadInput(f"There is no panel {kind}. Give gpio or keys.")
    return GpioPanel(settings.panel.pins()) if kind == "gpio" else KeysPanel()


@contextmanager
def opened(camera: Camera) -> Iterator[Camera]:
    try:
        camera.open()
        yield camera
    finally:
        camera.close()


def on_termination(act: Callable[[], None]) -> None:
    """Left alone, these signals end Python at once, with the buzzer perhaps still on."""
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT", "SIGBREAK"):
            signal.signal(number, lambda *_: act())


def _readable_photos(folder: Path) -> Iterator[Image]:
    for path in photos_in(folder):
        try:
            yield load_photo(path).image
        except BadInput as error:
            print(error, file=sys.stderr)
