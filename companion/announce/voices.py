"""Who speaks: the phone that has offered to; otherwise Piper, where it has the language; otherwise espeak-ng."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from calibration.errors import tolerating
from companion.announce.effects import effect_wav
from hardware import voice
from hardware.errors import DeviceError
from hardware.piper import Piper, sentences
from hardware.voice import Utterance

POLL_SECONDS = 0.02
# A phone that has fallen asleep keeps its connection, so it has to say that it has got each line.
ACKNOWLEDGED_SECONDS = 2.0
# One that falls asleep in mid-line is given longer than the slowest voice takes.
SILENT_SECONDS, SECONDS_A_LETTER = 5.0, 0.15


@dataclass(frozen=True)
class Line:
    number: int
    utterance: Utterance


class PhoneVoice:
    """Hands lines from the speech thread to the page's routes, and waits until the phone has spoken them."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self.phone: object | None = None  # stands for its connection; the newest one speaks
        self.line: Line | None = None
        self._lines = self._said = self._heard = 0
        self._unanswered = 0.0  # seconds since it last acknowledged a line, counted only while one was waiting

    def connect(self) -> object:
        self.phone, self._unanswered = object(), 0
        return self.phone

    def disconnect(self, phone: object) -> None:
        if self.phone is phone:
            self.phone = None

    def has_heard(self, number: int) -> None:
        self._heard, self._unanswered = max(self._heard, min(number, self._lines)), 0

    def has_said(self, number: int) -> None:
        self.has_heard(number)
        self._said = number

    def say(self, utterance: Utterance, cut: threading.Event) -> bool:
        """False where no phone has spoken it."""
        phone, self._lines = self.phone, self._lines + 1
        if phone is None:
            return False
        self.line = Line(self._lines, utterance)
        now = self._clock()
        deadline = now + SILENT_SECONDS + SECONDS_A_LETTER * len(utterance.text)
        while self.phone and self._said != self._lines and not cut.wait(POLL_SECONDS):
            then, now = now, self._clock()
            self._unanswered += (now - then) * (self._heard != self._lines)
            if now > deadline or self._unanswered > ACKNOWLEDGED_SECONDS:
                self.disconnect(phone)
                break
        self.line = None
        return self._said == self._lines or cut.is_set()


class Voices:
    def __init__(self, piper: Piper) -> None:
        self.phone, self.piper = PhoneVoice(), piper

    def say(self, utterance: Utterance, cut: threading.Event) -> None:
        if self.phone.say(utterance, cut):
            return
        if utterance.effect:
            with tolerating(DeviceError, then="A sound effect is left out"):
                voice.play(effect_wav(utterance.effect), utterance.volume, cut)
        left = sentences(utterance.plain_text)
        natural = self.piper.voice_for(utterance.language)
        with tolerating(DeviceError, then="The plain voice says the rest"):
            while natural and left and (sound := self.piper.recording(left[0], natural, cut)) and not cut.is_set():
                voice.play(sound, utterance.volume, cut)
                del left[0]
        if left and not cut.is_set():
            voice.speak(replace(utterance, text=" ".join(left)), cut)
