import shutil
import socket
import threading
import wave
from unittest.mock import MagicMock

import cv2
import numpy as np
import pytest

from companion.words import LANGUAGES, _, speak_in
from hardware import health, service
from hardware.background import Background
from hardware.cameras.files import VideoCamera
from hardware.cameras.usb import UsbCamera
from hardware.errors import DeviceError
from hardware.voice import Utterance, speak

needs_espeak = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not installed")


def program(folder, monkeypatch, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))


def seconds_spoken(utterance, path):
    speak(utterance, threading.Event(), path)
    with wave.open(str(path)) as sound:
        samples = np.frombuffer(sound.readframes(10**7), np.int16)
        assert samples.max() > 1000
        return len(samples) / sound.getframerate()


@needs_espeak
@pytest.mark.parametrize("language", LANGUAGES)
def test_espeak_speaks_each_language(tmp_path, language):
    speak_in(language)
    assert seconds_spoken(Utterance(_("Hello! Let's play."), language), tmp_path / "said.wav") > 0.5


@needs_espeak
def test_a_name_is_spoken_and_never_obeyed(tmp_path):
    assert seconds_spoken(Utterance("--version [[ $(x) Zoë"), tmp_path / "said.wav") > 1


def test_no_espeak_and_no_speaker(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(DeviceError, match="not installed"):
        speak(Utterance("hello"), threading.Event())
    program(tmp_path, monkeypatch, "espeak-ng", "echo 'error: No such file or directory' >&2")
    with pytest.raises(DeviceError, match="no speaker"):
        speak(Utterance("hello"), threading.Event())


def test_hushing_cuts_the_current_item_and_drops_those_waiting():
    begun, performed = threading.Event(), []

    def perform(item, cut):
        performed.append(item)
        begun.set()
        assert item != "old score" or cut.wait(60)

    output = Background("test", perform)
    output.add("old score")
    output.add("older news")
    assert begun.wait(60)
    output.hush()
    output.add("new score")
    assert output.finish(60)
    output.close()
    assert performed == ["old score", "new score"]


def test_a_webcam_that_is_missing_then_there_then_unplugged(monkeypatch):
    device = MagicMock()
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: device)
    plugged = False
    device.grab = lambda: plugged
    device.retrieve.return_value = True, np.zeros((4, 4, 3), np.uint8)
    camera = UsbCamera(0)
    with pytest.raises(DeviceError, match="Plug it in"):
        camera.open()
    plugged = True
    camera.open()
    assert device.set.call_args_list[0].args == (cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    assert camera.capture().image.shape == (4, 4, 3)
    plugged = False
    with pytest.raises(DeviceError, match="stopped"):
        camera.capture()
    camera.close()
    assert device.release.call_count == 2


def test_a_video_keeps_its_own_time(tmp_path):
    film = cv2.VideoWriter(str(tmp_path / "a film.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 4, (32, 32))
    for _frame in range(3):
        film.write(np.zeros((32, 32, 3), np.uint8))
    film.release()
    camera = VideoCamera(tmp_path / "a film.avi")
    camera.open()
    assert [frame.seconds for frame in iter(camera.capture, None)] == [0, 0.25, 0.5]


def test_systemd_hears_the_watchdog(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("notify")
        monkeypatch.setenv("NOTIFY_SOCKET", "notify")
        service.notify("WATCHDOG=1")
        assert systemd.recv(100) == b"WATCHDOG=1"


@pytest.mark.parametrize(
    ("bits", "low", "slowed"), [("0x0", False, False), ("0x50000", True, True), ("0x4", False, True)]
)
def test_the_pis_power_bits(tmp_path, monkeypatch, bits, low, slowed):
    program(tmp_path, monkeypatch, "vcgencmd", f"echo throttled={bits}")
    assert health.power() == health.Power(low, slowed)


def test_a_refused_power_off_is_reported(tmp_path, monkeypatch):
    program(tmp_path, monkeypatch, "systemctl", "exit 1")
    with pytest.raises(DeviceError, match="may not be switched off"):
        service.switch_off()
