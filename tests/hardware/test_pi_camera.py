"""The Pi camera against the real picamera2's signatures, with a fake that acts out each known failure."""

import sys
from unittest.mock import MagicMock, create_autospec, patch

import numpy as np
import pytest

from hardware.cameras.pi import PiCamera
from hardware.errors import DeviceError

PI_ONLY = [
    "libcamera",
    "videodev2",
    "prctl",
    "av",
    "simplejpeg",
    "piexif",
    "pidng",
    "pidng.camdefs",
    "pidng.core",
    "pykms",
]
CONTROLS = ["AeEnable", "AwbEnable", "ExposureTime", "AnalogueGain", "ColourGains", "FrameDurationLimits"]
FLICKER = ["AeFlickerMode", "AeFlickerPeriod"]


@pytest.fixture(scope="module")
def real_class():
    with patch.dict(sys.modules, {name: MagicMock() for name in PI_ONLY}):
        from picamera2 import Picamera2
    return Picamera2


class Module:
    """Checks what an autospec cannot: control names, limits on waiting, and the order of calls."""

    def __init__(self, real_class, autofocus):
        self.autofocus, self.controls, self.level, self.now = autofocus, {}, 100, 0.0
        self.dead = self.flushed = False
        self.kind = create_autospec(real_class)
        self.kind.global_camera_info.return_value = [{"Num": 0}]
        self.camera = camera = self.kind.return_value
        camera.sensor_resolution = (4608, 2592) if autofocus else (3280, 2464)
        camera.camera_controls = dict.fromkeys(CONTROLS + FLICKER + ["AfMode", "LensPosition"] * autofocus)
        camera.set_controls.side_effect = self._set
        camera.capture_array.side_effect = lambda name, wait: self._answer(wait, self._padded())
        found = {"ExposureTime": 20000, "AnalogueGain": 2.0, "ColourGains": (1.8, 1.6), "LensPosition": 1.1}
        camera.capture_metadata.side_effect = lambda wait: self._answer(wait, found)
        camera.autofocus_cycle.side_effect = lambda wait: self._set({"AfMode": 1}) or self._answer(wait, True)
        camera.cancel_all_and_flush.side_effect = lambda: setattr(self, "flushed", True)
        camera.stop.side_effect = camera.close.side_effect = self._stop

    def open(self, **options):
        pi = PiCamera(clock=lambda: self.now, sleep=lambda seconds: None, **options)
        pi.open()
        return pi

    def _padded(self):
        return np.full((64, 80, 3), self.level, np.uint8)[:, :64]

    def _set(self, controls):
        if unknown := controls.keys() - self.camera.camera_controls.keys():
            raise RuntimeError(f"Control {unknown} is not advertised by libcamera")
        self.controls.update(controls)

    def _answer(self, wait, answer):
        assert isinstance(wait, float), "this would block for ever on a loose cable"
        assert self.camera.start.called
        if self.dead:
            raise TimeoutError
        return answer

    def _stop(self):
        assert self.flushed or not self.dead, "this would queue behind the dead capture"


@pytest.fixture(params=[True, False], ids=["autofocus", "fixed focus"])
def module(request, real_class, monkeypatch):
    module = Module(real_class, request.param)
    monkeypatch.setitem(sys.modules, "picamera2", MagicMock(Picamera2=module.kind))
    return module


def test_it_takes_the_full_view_in_opencvs_order(module):
    frame = module.open().capture()
    asked = module.camera.create_video_configuration.call_args.kwargs
    half = (2304, 1296) if module.autofocus else (1640, 1232)
    assert (asked["sensor"], asked["main"]) == ({"output_size": half}, {"size": half, "format": "RGB888"})
    assert frame.image.flags.c_contiguous


def test_focus_and_exposure_are_found_once_and_held(module):
    pi = module.open(mains_hertz=60)
    assert (module.controls["ExposureTime"], module.controls["AeFlickerPeriod"]) == (20000, 8333)
    assert pi.lens_position == module.controls.get("LensPosition") == (1.1 if module.autofocus else None)
    pi.close()
    pi.open()
    assert module.camera.autofocus_cycle.call_count == module.autofocus


def test_a_stored_focus_is_used_until_asked_again(module):
    pi, found = module.open(lens_position=0.9), []
    assert not module.camera.autofocus_cycle.called
    pi.refocus(found.append)
    pi.capture()
    assert found == [1.1 if module.autofocus else None]


def test_only_a_lasting_change_of_light_frees_the_exposure(module):
    pi = module.open()
    for module.now, module.level in [(0, 100), (1, 30), (2, 100), (3, 30), (4, 30)]:
        pi.capture()
    assert "AeEnable" not in module.controls
    module.now = 6
    pi.capture()
    assert (module.controls["AeEnable"], module.controls["ExposureTime"]) == (True, 20000)


@pytest.mark.parametrize(
    ("cameras", "error", "said"),
    [([], RuntimeError, "No Pi camera"), ([{}], IndexError, "No Pi camera"), ([{}], RuntimeError, "Another program")],
)
def test_no_camera_or_a_taken_one(module, cameras, error, said):
    module.kind.global_camera_info.return_value, module.kind.side_effect = cameras, error
    with pytest.raises(DeviceError, match=said):
        module.open()


@pytest.mark.parametrize("error", [OSError(12, "Cannot allocate memory"), RuntimeError()])
def test_no_memory_for_the_camera(module, error):
    module.camera.configure.side_effect = error
    with pytest.raises(DeviceError, match="no memory"):
        module.open()
    assert module.camera.close.called


def test_a_loose_cable_is_reported_and_the_camera_opens_again(module):
    pi = module.open()
    module.dead = True
    with pytest.raises(DeviceError, match="stopped sending"):
        pi.capture()
    pi.close()
    with pytest.raises(DeviceError, match="stopped sending"):
        pi.open()
    module.dead = False
    pi.open()
    assert pi.capture().image.shape == (64, 64, 3)


@pytest.mark.parametrize(("error", "said"), [("ImportError", "not installed"), ("ValueError", "numpy")])
def test_a_picamera2_that_does_not_import(tmp_path, monkeypatch, error, said):
    (tmp_path / "picamera2.py").write_text(f"raise {error}")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(DeviceError, match=said):
        PiCamera().open()
