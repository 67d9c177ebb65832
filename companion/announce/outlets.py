"""Where announcements come out: the panel, the speaker and the terminal."""

import json
import threading
from collections.abc import Callable
from dataclasses import asdict

from companion.announce.announcer import Announcement
from companion.announce.tunes import Tune, tune_for
from companion.words import language
from hardware.background import Background
from hardware.errors import DeviceError
from hardware.panel import Panel
from hardware.voice import Utterance, speak

BETWEEN_TUNES_SECONDS = 0.35
POLL_SECONDS = 0.05
Wait = Callable[[threading.Event, float], bool]


class Buzzer:
    """With a speaker, a start signal waits for what is still to be said, and its word comes with the green light."""

    def __init__(self, panel: Panel, wait: Wait = threading.Event.wait, speaker: "Speaker | None" = None) -> None:
        self.mute = False
        self._panel, self._wait, self._speaker = panel, wait, speaker
        self.tunes = Background("tunes", self._play)

    def hear(self, announcement: Announcement) -> None:
        if tune := tune_for(announcement.saying):
            self.tunes.add(tune)

    def hush(self) -> None:
        self.tunes.hush()
        self.tunes.add(Tune(()))  # puts out the last ruling's light

    def _play(self, tune: Tune, cut: threading.Event) -> None:
        speaker = self._speaker if tune.signal else None
        while speaker and not speaker.speech.finish(POLL_SECONDS):
            if cut.is_set():
                return
        last = max((number for number, note in enumerate(tune.notes) if note.hertz), default=None)
        for number, note in enumerate(tune.notes):
            if speaker and number == last:
                speaker.say(tune.signal)
            self._panel.show(note.lights, 0 if self.mute else note.hertz)
            if self._wait(cut, note.seconds):
                break
        self._panel.show(tune.afterglow, 0)
        if tune.notes:
            self._wait(cut, BETWEEN_TUNES_SECONDS)


class Speaker:
    """`report` is told of each attempt: the trouble, or None."""

    def __init__(
        self,
        report: Callable[[DeviceError | None], None],
        say: Callable[[Utterance, threading.Event], None] = speak,
    ) -> None:
        self.volume = 80
        self._report, self._say = report, say
        self.speech = Background("speech", self._speak)

    def hear(self, announcement: Announcement) -> None:
        self.say(announcement.saying.text.removesuffix(announcement.saying.signal).strip())

    def say(self, text: str) -> None:
        if self.volume and text:
            self.speech.add(Utterance(text, language(), self.volume))

    def hush(self) -> None:
        self.speech.hush()

    def _speak(self, utterance: Utterance, cut: threading.Event) -> None:
        try:
            self._say(utterance, cut)
        except DeviceError as error:
            self._report(error)
        else:
            if not cut.is_set():
                self._report(None)


class Printer:
    def __init__(self, as_json: bool = False) -> None:
        self._as_json = as_json
        self.seconds: float | None = None  # into a film, to go on each line

    def hear(self, announcement: Announcement) -> None:
        event, saying = announcement.event, announcement.saying
        if self._as_json:
            told = {**event.facts, "text": saying.text, "cue": saying.cue.value, "beeps": saying.count}
            told |= {} if self.seconds is None else {"seconds": round(self.seconds, 2)}
            print(json.dumps({"event": event.name, **told}, default=asdict), flush=True)
        elif saying.text:
            beeps = f" ×{saying.count}" if saying.count else ""
            cue = "" if saying.cue.value == "none" else f"[{saying.cue.value}{beeps}]"
            why = f" ({event['why']})" if event.name.endswith("_lost") else ""
            clock = "" if self.seconds is None else "{}:{:02}".format(*divmod(int(self.seconds), 60))
            print(f"{clock}{cue:>12} {saying.text}{why}", flush=True)

    def hush(self) -> None:
        pass
