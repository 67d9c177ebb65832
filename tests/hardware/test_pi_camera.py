"""The Pi camera against the real picamera2's signatures, with a fake that acts out each known failure."""

import sys
from unittest.mock import MagicMock, create_autospec, patch

import numpy as np
import pytest

from hardware.cameras import plugged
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


MODULE = {"Id": "/base/soc/i2c0mux/i2c@1/imx708@1a", "Model": "imx708"}
WEBCAM = {"Id": "/base/scb/pcie@7d500000/pci@0,0/usb@0,0-1.3:1.0-046d:0825", "Model": "UVC Camera"}
LAMP_GAINS = np.array([1.2, 2.9])


class Module:
    """Checks what an autospec cannot: control names, limits on waiting, and the order of calls.

    Its focus and white balance move a step a frame, and it reads a tuning only as libcamera starts.
    """

    def __init__(self, real_class, autofocus):
        self.autofocus, self.controls, self.level, self.now = autofocus, {}, 100, 0.0
        self.dead = self.flushed = self.scanning = False
        self.gains, self.scan_frames = np.array([2.4, 1.5]), 108
        self.listed, self.tuning = [MODULE], None
        self.kind = create_autospec(real_class)
        self.camera = camera = self.kind.return_value
        self.kind.side_effect = lambda number, tuning=None: self._start_libcamera(tuning) and camera
        self.kind.global_camera_info.side_effect = lambda: self._start_libcamera(None) and self.listed
        self.kind.load_tuning_file.side_effect = lambda name: self._stock_tuning()
        self.kind.find_tuning_algo.side_effect = real_class.find_tuning_algo
        camera.sensor_resolution = (4608, 2592) if autofocus else (3280, 2464)
        camera.camera_controls = dict.fromkeys(CONTROLS + FLICKER + ["AfMode", "LensPosition"] * autofocus)
        camera.set_controls.side_effect = self._set
        camera.capture_array.side_effect = lambda name, wait: self._answer(wait, self._padded())
        found = {"ExposureTime": 20000, "AnalogueGain": 2.0, "LensPosition": 1.1}
        camera.capture_metadata.side_effect = lambda wait: self._answer(wait, found | {"ColourGains": (*self.gains,)})
        camera.autofocus_cycle.side_effect = self._scan
        camera.cancel_all_and_flush.side_effect = self._flush
        camera.stop.side_effect, camera.close.side_effect = self._stop, self._close

    def make(self, **options):
        return PiCamera(clock=lambda: self.now, sleep=lambda seconds: self._pass(seconds * self.rate), **options)

    def open(self, **options):
        pi = self.make(**options)
        pi.open()
        return pi

    @property
    def rate(self):
        return round(1e6 / self.controls["FrameDurationLimits"][0])

    def _stock_tuning(self):
        return {"version": 2.0, "algorithms": [{"rpi.awb": {}}, {"rpi.contrast": {"ce_enable": 1}}]}

    def _start_libcamera(self, tuning):
        self.tuning = self.tuning or tuning or self._stock_tuning()
        return True

    def _pass(self, frames):
        self.gains = LAMP_GAINS + (self.gains - LAMP_GAINS) * 0.95**frames

    def _scan(self, wait):
        self._set({"AfMode": 1})
        self._answer(wait, None)
        self.scanning = self.scan_frames / self.rate > wait
        if self.scanning:
            raise TimeoutError
        return True

    def _padded(self):
        return np.full((64, 80, 3), self.level, np.uint8)[:, :64]

    def _set(self, controls):
        if unknown := controls.keys() - self.camera.camera_controls.keys():
            raise RuntimeError(f"Control {unknown} is not advertised by libcamera")
        self.controls.update(controls)

    def _answer(self, wait, answer):
        assert isinstance(wait, float), "this would block for ever on a loose cable"
        assert self.camera.start.called
        if self.dead or self.scanning:
            self.flushed = False
            raise TimeoutError
        self._pass(1)
        return answer

    def _flush(self):
        self.flushed, self.scanning = True, False

    def _stop(self):
        assert self.flushed or not self.dead, "this would queue behind the dead capture"

    def _close(self):
        self._stop()
        self.tuning = None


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


@pytest.mark.parametrize(("frames", "found"), [(108, 1.1), (220, 1.1), (10_000, None)])
def test_a_slow_focus_is_waited_for_and_an_endless_one_is_no_loose_cable(module, frames, found):
    module.scan_frames = frames
    pi = module.open()
    assert pi.capture().image.shape == (64, 64, 3)
    assert module.rate == 10
    if module.autofocus:
        assert (pi.lens_position, module.controls["LensPosition"], module.controls["AfMode"]) == (found, found or 1, 0)


def test_a_slow_white_balance_is_held_only_once_it_has_settled(module):
    module.open()
    assert module.controls["ColourGains"] == pytest.approx(LAMP_GAINS, rel=0.005)


def test_adaptive_contrast_is_off_and_a_missing_tuning_file_is_no_error(module):
    pi = module.open()
    assert module.tuning["algorithms"][1] == {"rpi.contrast": {"ce_enable": 0}}
    pi.close()
    module.kind.load_tuning_file.side_effect = RuntimeError("Tuning file not found")
    assert module.open().capture().image.shape == (64, 64, 3)


def test_a_listed_webcam_opens_as_a_webcam_and_only_where_there_is_no_module(module, monkeypatch):
    monkeypatch.setattr(plugged, "UsbCamera", webcam := MagicMock())
    module.listed, camera = [WEBCAM], plugged.PluggedCamera(module.make(), lambda: [8])
    camera.open()
    assert camera.capture() is webcam.return_value.capture.return_value
    assert (webcam.call_args.args, module.kind.called) == ((8,), False)
    camera.close()
    module.listed = [MODULE, WEBCAM]
    camera.open()
    assert camera.capture().image.shape == (64, 64, 3)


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
    [
        ([], RuntimeError, "No Pi camera"),
        ([MODULE], IndexError, "No Pi camera"),
        ([MODULE], RuntimeError, "Another program"),
    ],
)
def test_no_camera_or_a_taken_one(module, cameras, error, said):
    module.listed, module.kind.side_effect = cameras, error
    with pytest.raises(DeviceError, match=said):
        module.open()


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (OSError(12, "Cannot allocate memory"), "no memory"),
        (RuntimeError("Failed to allocate buffers"), "no memory"),
        (OSError(16, "Device or resource busy"), "Another program"),
        (RuntimeError("Invalid camera configuration"), "could not be set up.*Invalid camera configuration"),
    ],
)
def test_a_failure_while_configuring_is_named_by_its_cause(module, error, said):
    module.camera.configure.side_effect = error
    with pytest.raises(DeviceError, match=said):
        module.open()
    assert module.camera.close.call_count == 2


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
