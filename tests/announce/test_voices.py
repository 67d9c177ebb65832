import io
import os
import sys
import threading
import wave
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from companion.announce.effects import EFFECTS, effect_wav
from companion.announce.outlets import Speaker
from companion.announce.voices import PhoneVoice, Voices
from hardware import piper, voice
from hardware.errors import DeviceError
from hardware.piper import Piper
from hardware.voice import Utterance
from tests.helpers import until

REAL_VOICES = os.environ.get("PIPER_VOICES")
STAND_IN = """
import sys, wave
folder = sys.argv[sys.argv.index("--output_dir") + 1]
for number, line in enumerate(sys.stdin):
    if "break" in line:
        sys.exit("the model is damaged")
    with wave.open(f"{folder}/{number}.wav", "wb") as file:
        file.setparams((1, 2, 22050, 0, "NONE", ""))
        file.writeframes(line.strip().encode("utf-16-le"))
    print(f"INFO:__main__:Wrote {folder}/{number}.wav", file=sys.stderr, flush=True)
"""


def samples_of(sound):
    with wave.open(io.BytesIO(sound)) as file:
        return np.frombuffer(file.readframes(10**7), "<i2"), file.getframerate()


@pytest.fixture
def heard(monkeypatch):
    heard = []

    def play(sound, volume, cut):
        effect = [name for name in EFFECTS if effect_wav(name) == sound]
        heard.append(("effect", *effect) if effect else ("piper", samples_of(sound)[0].tobytes().decode("utf-16-le")))

    monkeypatch.setattr(voice, "play", play)
    monkeypatch.setattr(voice, "speak", lambda utterance, cut: heard.append(("espeak", utterance.text)))
    return heard


@pytest.fixture
def voices(tmp_path, monkeypatch):
    """With a stand-in for Piper, and an English voice."""
    (program := tmp_path / "piper").write_text(f"#!{sys.executable}\n{STAND_IN}")
    program.chmod(0o755)
    (tmp_path / "en_US-test.onnx").touch()
    monkeypatch.setenv("PATH", str(tmp_path))
    yield (voices := Voices(Piper(tmp_path, tmp_path / "cache")))
    voices.piper.close()


def test_piper_speaks_its_language_and_a_cached_sentence_needs_no_program(voices, heard, monkeypatch):
    voices.say(Utterance("Zoë! Roll the die.", effect="siren"), threading.Event())
    voices.say(Utterance("Würfle.", "de"), threading.Event())
    assert heard == [("effect", "siren"), ("piper", "Zoë!"), ("piper", "Roll the die."), ("espeak", "Würfle.")]
    voices.piper.close()
    monkeypatch.setattr(piper, "_Program", None)
    voices.say(Utterance("Roll the die."), threading.Event())
    assert heard[4:] == [("piper", "Roll the die.")]


def test_espeak_takes_over_where_piper_fails(voices, heard):
    for text in ("Hello. Now break. Goodbye.", "Again."):
        voices.say(Utterance(text), threading.Event())
    assert heard == [("piper", "Hello."), ("espeak", "Now break. Goodbye."), ("espeak", "Again.")]


def test_a_sentence_that_was_cut_short_is_not_taken_for_the_next(voices, heard):
    (cut := threading.Event()).set()
    voices.say(Utterance("Stale."), cut)
    voices.say(Utterance("Fresh."), threading.Event())
    assert heard == [("piper", "Fresh.")]


def test_without_piper_espeak_speaks(voices, heard, monkeypatch):
    monkeypatch.setattr(piper, "_program", lambda: None)
    voices.say(Utterance("Hello."), threading.Event())
    assert heard == [("espeak", "Hello.")]


@pytest.mark.skipif(not REAL_VOICES, reason="PIPER_VOICES names no folder of voices")
def test_the_real_piper_speaks_english_to_a_file(tmp_path):
    real = Piper(Path(REAL_VOICES), tmp_path)
    real.recording("--help The cat is safe!", real.voice_for("en"), threading.Event())
    real.close()
    (file,) = tmp_path.glob("*.wav")
    samples, rate = samples_of(file.read_bytes())
    assert (1 < len(samples) / rate < 5, samples.max() > 10_000) == (True, True)


def test_a_phone_speaks_instead_of_the_pi(voices, heard):
    voices.phone.connect()
    (speaking := threading.Thread(target=voices.say, args=(Utterance("Hello."), threading.Event()))).start()
    line = until(lambda: voices.phone.line)
    voices.phone.has_said(line.number)
    speaking.join()
    assert (line.utterance.text, heard) == ("Hello.", [])


def test_the_pi_takes_over_from_a_phone_that_has_fallen_asleep(voices, heard):
    voices.phone = PhoneVoice(count(step=3).__next__)
    voices.phone.connect()
    voices.say(Utterance("Hello."), threading.Event())
    assert (heard, voices.phone.phone) == ([("piper", "Hello.")], None)


@pytest.mark.parametrize("name", EFFECTS)
def test_an_effect_is_short_audible_and_does_not_click(name):
    samples, rate = samples_of(effect_wav(name))
    assert 0.5 < len(samples) / rate <= 2
    assert (samples.std() > 1500, np.abs(samples).max() < 30_000, samples[0], samples[-1]) == (True, True, 0, 0)


def test_a_sound_goes_to_aplay_at_its_volume(tmp_path, monkeypatch):
    (tmp_path / "aplay").write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/flags; /bin/cat > {tmp_path}/played\n')
    (tmp_path / "aplay").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    voice.play(effect_wav("miaow"), 50, threading.Event())
    assert (tmp_path / "flags").read_text() == "-q -t raw -f S16_LE -c 1 -r 22050\n"
    assert np.abs(np.fromfile(tmp_path / "played", "<i2") - samples_of(effect_wav("miaow"))[0] / 2).max() < 1


def test_a_phone_has_two_seconds_to_acknowledge_however_the_lines_are_cut():
    class CutAfterASecond:
        def __init__(self):
            self.at = now[0] + 1

        def wait(self, seconds):
            now[0] += 0.1
            return self.is_set()

        def is_set(self):
            return now[0] > self.at

    now = [0.0]
    (phone := PhoneVoice(lambda: now[0])).connect()
    while phone.say(Utterance("A line of sixty letters would have been given fourteen seconds."), CutAfterASecond()):
        assert now[0] < 2.5
    assert (phone.phone, 2 <= now[0] < 2.5) == (None, True)


def test_an_effect_that_cannot_be_played_is_no_sign_of_a_voice(voices, monkeypatch):
    def no_speaker(*arguments):
        raise DeviceError("There is no voice.", "no_speaker")

    monkeypatch.setattr(voice, "play", no_speaker)
    monkeypatch.setattr(voice, "speak", no_speaker)
    speaker = Speaker((reports := []).append, voices.say)
    for text, effect in (("Hello.", None), ("", "siren"), ("Again.", None)):
        speaker.say(text, effect)
    assert speaker.speech.finish(60)
    assert [report.kind for report in reports] == ["no_speaker"] * 2


def test_on_hdmi_one_stream_carries_every_sound_whole_after_silence(tmp_path, monkeypatch):
    player = f"""import sys, time
with open({str(tmp_path / "played")!r}, "ab", 0) as file:
    print("opened", file=open({str(tmp_path / "opened")!r}, "a"), flush=True)
    while chunk := sys.stdin.buffer.read1():
        file.write(chunk)
        time.sleep(0.002)
"""
    (tmp_path / "aplay").write_text(f"#!{sys.executable} -S\n{player}")
    (tmp_path / "aplay").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    miaow = samples_of(effect_wav("miaow"))[0].tobytes()
    try:
        for _ in range(2):
            voice.hold_open("vc4hdmi0")
            voice.play(effect_wav("miaow"), 100, threading.Event())
        voice.speak(Utterance("Go!"), threading.Event())
        until(lambda: any((tmp_path / "played").read_bytes().split(miaow)[2:3]))
        until(lambda: (tmp_path / "played").read_bytes().split(miaow)[2].strip(b"\0"))
    finally:
        voice.hold_open(None)
    assert (tmp_path / "played").read_bytes().startswith(bytes(2 * 2 * 22050))
    assert (tmp_path / "opened").read_text() == "opened\n"
