"""Where announcements come out: the panel, the speaker and the terminal."""

import json
import threading
from collections.abc import Callable
from dataclasses import asdict

from companion.announce.announcer import Announcement
from companion.announce.narrator import Narrator
from companion.announce.tunes import Tune, tune_for
from companion.words import language
from hardware.background import Background
from hardware.errors import DeviceError
from hardware.panel import Panel
from hardware.voice import Utterance, speak

BETWEEN_TUNES_SECONDS = 0.35
POLL_SECONDS = 0.05
REMINDER_SECONDS = 15.0  # with no move: the family may not know what was left unsaid after all
Wait = Callable[[threading.Event, float], bool]


class Buzzer:
    """With a speaker, a start signal waits for what is still to be said, and its word comes with the green light."""

    def __init__(
        self,
        panel: Panel,
        wait: Wait = threading.Event.wait,
        speaker: "Speaker | None" = None,
        signalled: Callable[[], None] = lambda: None,
    ) -> None:
        self.mute = False
        self._panel, self._wait, self._speaker, self._signalled = panel, wait, speaker, signalled
        self.tunes = Background("tunes", self._play)

    def hear(self, announcement: Announcement) -> None:
        if tune := tune_for(announcement.saying):
            self.tunes.add(tune)

    def hush(self) -> None:
        self.tunes.hush()
        self.tunes.add(Tune(()))  # puts out the last ruling's light

    def _play(self, tune: Tune, cut: threading.Event) -> None:
        speaker = self._speaker if any(note.signal for note in tune.notes) else None
        while speaker and not speaker.speech.finish(POLL_SECONDS):
            if cut.is_set():
                return
        for note in tune.notes:
            if speaker and note.signal:
                speaker.say(note.signal)
                self._signalled()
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
        self.volume, self.narrator = 80, Narrator()
        self._report, self._say = report, say
        self._reminder: threading.Timer | None = None
        self.speech = Background("speech", self._speak)

    def hear(self, announcement: Announcement) -> None:
        words = self.narrator.words(announcement).removesuffix(announcement.saying.signal).strip()
        self.say(words, announcement.saying.effect)
        self._remind(self.narrator.reminder)

    def say(self, text: str, effect: str | None = None) -> None:
        if self.volume and (text or effect):
            self.speech.add(Utterance(text, language(), self.volume, effect))

    def hush(self) -> None:
        self._remind("")
        self.speech.hush()

    def _remind(self, words: str) -> None:
        if self._reminder:
            self._reminder.cancel()
        if words:
            self._reminder = threading.Timer(REMINDER_SECONDS, self.say, [words])
            self._reminder.daemon = True
            self._reminder.start()

    def _speak(self, utterance: Utterance, cut: threading.Event) -> None:
        try:
            self._say(utterance, cut)
        except DeviceError as error:
            self._report(error)
        else:
            if utterance.text and not cut.is_set():  # an effect by itself is left out where it cannot be played
                self._report(None)


class Printer:
    def __init__(self, as_json: bool = False, narrator: Narrator | None = None) -> None:
        """With a narrator, JSON lines say what of them is `spoken`."""
        self._as_json, self._narrator = as_json, narrator
        self.seconds: float | None = None  # into a film, to go on each line

    def hear(self, announcement: Announcement) -> None:
        event, saying = announcement.event, announcement.saying
        spoken = self._narrator.words(announcement) if self._narrator else saying.text
        if self._as_json:
            told = {**event.facts, "text": saying.text, "cue": saying.cue.value, "beeps": saying.count}
            told |= {"spoken": spoken} if self._narrator else {}
            told |= {} if self.seconds is None else {"seconds": round(self.seconds, 2)}
            print(json.dumps({"event": event.name, **told}, default=asdict), flush=True)
        elif spoken:
            beeps = f" ×{saying.count}" if saying.count else ""
            cue = "" if saying.cue.value == "none" else f"[{saying.cue.value}{beeps}]"
            why = f" ({event['why']})" if event.name.endswith("_lost") else ""
            clock = "" if self.seconds is None else "{}:{:02}".format(*divmod(int(self.seconds), 60))
            print(f"{clock}{cue:>12} {spoken}{why}", flush=True)

    def hush(self) -> None:
        pass
