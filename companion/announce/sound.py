"""All that a family hears: the buzzer and the speaker, kept in step and set up from the settings."""

from collections.abc import Callable

from calibration.box import Box
from companion.announce.announcer import Announcement
from companion.announce.outlets import Buzzer, Speaker
from companion.settings import Settings
from hardware.errors import DeviceError
from hardware.panel import Panel


class Sound:
    """`report` is told of each attempt to speak: the trouble, or None."""

    def __init__(self, box: Box, panel: Panel, report: Callable[[DeviceError | None], None]) -> None:
        self._box = box
        self.speaker = Speaker(report)
        self.buzzer = Buzzer(panel, speaker=self.speaker)

    def follow(self, settings: Settings) -> None:
        self.buzzer.mute, self.speaker.volume = settings.mute, 0 if settings.mute else settings.volume

    def hear(self, announcement: Announcement) -> None:
        # The speaker hears first, so that a start signal finds its words waiting.
        self.speaker.hear(announcement)
        self.buzzer.hear(announcement)

    def hush(self) -> None:
        self.speaker.hush()
        self.buzzer.hush()

    def finish(self, seconds: float) -> None:
        self.speaker.speech.finish(seconds)
        self.buzzer.tunes.finish(seconds)

    def close(self) -> None:
        self.speaker.speech.close()
        self.buzzer.tunes.close()
