import os
import shutil
import socket
import threading
import wave

import cv2
import numpy as np
import pytest

from companion.words import LANGUAGES, _, speak_in
from hardware import health, service, sound_cards
from hardware.background import Background
from hardware.cameras.files import VideoCamera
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


def test_a_worker_outlives_an_exception_and_logs_it(caplog):
    performed = []
    output = Background("test", lambda item, cut: performed.append(1 / item))
    output.add(0)
    output.add(2)
    assert output.finish(60)
    output.close()
    assert (performed, [record.exc_info[0] for record in caplog.records]) == ([0.5], [ZeroDivisionError])


def test_the_speaker_is_the_chosen_card_or_the_best_that_can_play(tmp_path, monkeypatch):
    monkeypatch.setattr(sound_cards, "ALSA", tmp_path)
    monkeypatch.setenv("ALSA_CARD", "gone")
    assert (sound_cards.use(""), os.environ.get("ALSA_CARD")) == (None, None)
    (tmp_path / "cards").write_text(
        " 0 [vc4hdmi0       ]: vc4-hdmi - vc4-hdmi-0\n                      vc4-hdmi-0\n"
        " 1 [Headphones     ]: bcm2835_headpho - bcm2835 Headphones\n                      bcm2835 Headphones\n"
        " 2 [Webcam         ]: USB-Audio - HD Webcam\n                      HD Webcam at usb-1, high speed\n"
        " 3 [UACDemoV10     ]: USB-Audio - Mini - Speaker\n                      Mini Speaker at usb-2, full speed\n"
    )
    for stream in ("card0/pcm0p", "card1/pcm0p", "card2/pcm0c", "card3/pcm0p"):
        (tmp_path / stream).mkdir(parents=True)
    assert [card.socket for card in sound_cards.cards()] == ["usb", "jack", "hdmi"]
    for wanted, used in [("", "UACDemoV10"), ("headphones", "Headphones"), ("unplugged", "UACDemoV10")]:
        assert sound_cards.use(wanted).id == os.environ["ALSA_CARD"] == used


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
