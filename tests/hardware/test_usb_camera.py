"""A webcam, against a stand-in for OpenCV's capture."""

import time

import cv2
import numpy as np
import pytest

from hardware.cameras.usb import AUTOMATICS, UsbCamera, webcams
from hardware.errors import DeviceError

TABLE = np.random.default_rng(0).integers(60, 160, (64, 64, 3), np.uint8)
RIGHT = {cv2.CAP_PROP_EXPOSURE: 300, cv2.CAP_PROP_WB_TEMPERATURE: 3200, cv2.CAP_PROP_FOCUS: 20}


class Webcam:
    """Those controls in `secretive` do not tell what their automatic has found."""

    def __init__(self):
        self.plugged, self.releases, self.light, self.secretive = True, 0, 1.0, set()
        self.values = dict.fromkeys(RIGHT, 1) | {switch: manual for switch, _, manual, _ in AUTOMATICS}
        self.freed = 0

    @property
    def held(self):
        return {control for switch, _, manual, control in AUTOMATICS if self.values[switch] == manual}

    def grab(self):
        time.sleep(0.001)
        return self.plugged

    def retrieve(self):
        wrong = {control for control in self.held if self.values[control] != RIGHT[control]}
        image = cv2.blur(TABLE, (7, 7)) if cv2.CAP_PROP_FOCUS in wrong else TABLE
        tint = (1.3, 1, 0.7) if cv2.CAP_PROP_WB_TEMPERATURE in wrong else 1
        return True, (image * self.light * tint * (0.5 if cv2.CAP_PROP_EXPOSURE in wrong else 1)).astype(np.uint8)

    def get(self, control):
        return self.values[control] if control in self.secretive | self.held else RIGHT[control]

    def set(self, control, value):
        self.freed += (control, value) == (cv2.CAP_PROP_AUTO_EXPOSURE, 3)
        self.values[control] = value
        return True

    def release(self):
        self.releases += 1


@pytest.fixture
def webcam(monkeypatch):
    device = Webcam()
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: device)
    device.now = 0
    device.camera = UsbCamera(0, lambda: device.now, lambda seconds: None)
    yield device
    device.camera.close()


def test_a_webcam_that_is_missing_then_there_then_unplugged(webcam):
    webcam.plugged = False
    with pytest.raises(DeviceError, match="Plug it in"):
        webcam.camera.open()
    webcam.plugged = True
    webcam.camera.open()
    assert webcam.values[cv2.CAP_PROP_FOURCC] == cv2.VideoWriter.fourcc(*"MJPG")
    assert webcam.camera.capture().image.shape == TABLE.shape
    webcam.plugged = False
    with pytest.raises(DeviceError, match="stopped"):
        for _ in range(2):  # one frame may have been on its way
            webcam.camera.capture()
    webcam.camera.close()
    assert webcam.releases == 2


@pytest.mark.parametrize("secretive", [set(), *({control} for control in RIGHT)])
def test_all_is_held_that_can_be_held_without_spoiling_the_picture(webcam, secretive):
    webcam.secretive = secretive
    webcam.camera.open()
    assert (webcam.camera.capture().image == TABLE).all()
    assert webcam.held == RIGHT.keys() - secretive
    webcam.camera.close()
    assert not webcam.held


def test_only_a_lasting_change_of_light_frees_the_exposure(webcam):
    webcam.camera.open()
    freed = []
    for webcam.now, webcam.light in [(0, 1), (1, 0.3), (2, 1), (3, 0.3), (6, 0.3), (7, 0.3), (12, 0.3)]:
        webcam.camera.capture()
        freed.append(webcam.freed)
    assert freed == [1, 1, 1, 1, 1, 2, 2]


def test_webcams_are_told_from_a_pis_other_video_devices(tmp_path):
    for number, driver, index in [(0, "unicam", 0), (8, "uvcvideo", 0), (9, "uvcvideo", 1), (10, "bcm2835-codec", 0)]:
        (device := tmp_path / f"video{number}/device").mkdir(parents=True)
        (device / "driver").symlink_to(tmp_path / "drivers" / driver)
        (device.parent / "index").write_text(f"{index}\n")
    assert webcams(tmp_path) == [8]
