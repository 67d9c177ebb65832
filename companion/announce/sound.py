"""All that a family hears: the buzzer and the speaker, kept in step and set up from the settings."""

from collections.abc import Callable
from dataclasses import replace

from companion.announce.announcer import Announcement, Wording
from companion.announce.outlets import Buzzer, Speaker
from companion.announce.stopwatch import Stopwatch
from companion.announce.tunes import head_start
from companion.announce.voices import Voices
from companion.engine.saying import Cue, called
from companion.settings import Settings
from companion.storage.box import Box
from companion.words import _
from hardware.errors import DeviceError
from hardware.panel import Panel
from hardware.piper import Piper

VOICES = "voices"  # the box's folder for Piper's


class Sound:
    """`report` is told of each attempt to speak: the trouble, or None."""

    def __init__(self, box: Box, panel: Panel, report: Callable[[DeviceError | None], None]) -> None:
        self._settings, self.stopwatch = Settings(), Stopwatch()
        self.voices = Voices(Piper(box.folder / VOICES, box.folder / "cache" / "speech"))
        self.speaker = Speaker(report, self.voices.say)
        self.buzzer = Buzzer(panel, speaker=self.speaker, signalled=self.stopwatch.signal)

    def follow(self, settings: Settings) -> None:
        self._settings, self.speaker.narrator.level = settings, settings.voice
        self.buzzer.mute, self.speaker.volume = settings.mute, 0 if settings.mute else settings.volume

    def hear(self, announcement: Announcement) -> None:
        saying, seat = announcement.saying, self._settings.head_start_player - 1
        self.stopwatch.hear(announcement)
        if saying.signal and announcement.repeated:  # a race is not started twice
            self.speaker.say(saying.text)
        elif saying.signal and seat >= 0 and not self.stopwatch.is_interrupted:
            self._give_head_start(announcement, seat)
        else:
            # The speaker hears first, so that a start signal finds its words waiting.
            self.speaker.hear(announcement)
            self.buzzer.hear(announcement)
        if saying.cue in (Cue.WIN, Cue.LOSS):
            self.speaker.say(_("Press Go to play again."))

    def hush(self) -> None:
        self.speaker.hush()
        self.buzzer.hush()

    def finish(self, seconds: float) -> None:
        self.speaker.speech.finish(seconds)
        self.buzzer.tunes.finish(seconds)

    def close(self) -> None:
        self.speaker.hush()
        self.speaker.speech.close()
        self.buzzer.tunes.close()
        self.voices.piper.close()

    def _give_head_start(self, start: Announcement, seat: int) -> None:
        name, go = Wording(names=self._settings.names).name(seat), start.saying.signal
        first = _("{name} starts first. The others wait.").format(name=name)
        self.stopwatch.ahead = seat
        self.speaker.hear(replace(start, saying=replace(start.saying, text=f"{first} {start.saying.text}")))
        signals = f"{called(name)} {go}", f"{_('Everybody!')} {go}"
        self.buzzer.tunes.add(head_start(self._settings.head_start_seconds, *signals))
