"""All that a family hears: the buzzer and the speaker, kept in step and set up from the settings."""

from collections.abc import Callable
from dataclasses import replace

from companion.announce.announcer import Announcement, Wording
from companion.announce.explained import FILE as EXPLAINED
from companion.announce.explained import Explained
from companion.announce.narrator import Narrator
from companion.announce.outlets import Buzzer, Speaker
from companion.announce.stopwatch import Stopwatch
from companion.announce.tunes import head_start
from companion.announce.voices import Voices
from companion.engine.saying import Cue, called
from companion.settings import Settings, player_key
from companion.storage.box import Box
from companion.words import _
from hardware.background import Background
from hardware.errors import DeviceError
from hardware.panel import Panel
from hardware.piper import Piper

VOICES = "voices"  # the box's folder for Piper's
SAVING_SECONDS = 2


class Sound:
    """`report` is told of each attempt to speak: the trouble, or None. `hold` is told who waits for a green light."""

    def __init__(
        self,
        box: Box,
        panel: Panel,
        report: Callable[[DeviceError | None], None],
        hold: Callable[[tuple[int, ...]], None] = lambda seats: None,
    ) -> None:
        self._settings, self.stopwatch, self._hold = Settings(), Stopwatch(), hold
        self._still_held: list[tuple[int, ...]] = []  # after each of the signals that are still to come
        self._saving = Background[None]("explained", lambda _, cut: explained.save())
        explained = Explained(box.folder / EXPLAINED, lambda: self._saving.add(None))
        self.voices = Voices(Piper(box.folder / VOICES, box.folder / "cache" / "speech"))
        self.speaker = Speaker(report, self.voices.say)
        self.speaker.narrator = Narrator(explained=explained)
        self.buzzer = Buzzer(panel, speaker=self.speaker, signalled=self._signalled)

    def follow(self, settings: Settings) -> None:
        self._settings, self.speaker.narrator.level = settings, settings.voice
        self.speaker.narrator.players = [(player_key(settings.names, n), one) for n, one in enumerate(settings.levels)]
        self.buzzer.mute, self.speaker.volume = settings.mute, 0 if settings.mute else settings.volume

    def hear(self, announcement: Announcement) -> None:
        saying, seat = announcement.saying, self._settings.head_start_player - 1
        self.stopwatch.hear(announcement)
        if saying.signal and announcement.repeated:  # a race is not started twice
            self.speaker.say(saying.text)
        elif (
            saying.signal and seat >= 0 and seat in (announcement.seats or [seat]) and not self.stopwatch.is_interrupted
        ):
            self._give_head_start(announcement, seat)
        else:
            if saying.signal:
                self._wait_for_signals(announcement, ())
            # The speaker hears first, so that a start signal finds its words waiting.
            self.speaker.hear(announcement)
            self.buzzer.hear(announcement)
        if saying.cue in (Cue.WIN, Cue.LOSS):
            self.speaker.say(_("Press Go to play again."))

    def hush(self) -> None:
        self.speaker.hush()
        self.buzzer.hush()
        if self._still_held:  # no light will come
            self._still_held = []
            self._hold(())

    def finish(self, seconds: float) -> None:
        self.speaker.speech.finish(seconds)
        self.buzzer.tunes.finish(seconds)

    def close(self) -> None:
        self.speaker.hush()
        self.speaker.speech.close()
        self.buzzer.tunes.close()
        self.voices.piper.close()
        self._saving.finish(SAVING_SECONDS)
        self._saving.close()

    def _wait_for_signals(self, start: Announcement, *still_held: tuple[int, ...]) -> None:
        self._still_held = list(still_held)
        self._hold(start.seats)

    def _signalled(self) -> None:
        """On the buzzer's thread."""
        self.stopwatch.signal()
        held, *self._still_held = self._still_held or [()]
        self._hold(held)

    def _give_head_start(self, start: Announcement, seat: int) -> None:
        name, go = Wording(names=self._settings.names).name(seat), start.saying.signal
        first = _("{name} starts first. The others wait.").format(name=name)
        self.stopwatch.ahead = seat
        self._wait_for_signals(start, tuple(other for other in start.seats if other != seat), ())
        saying = replace(start.saying, text=f"{first} {start.saying.text}", brief=f"{first} {start.saying.brief}")
        self.speaker.hear(replace(start, saying=saying))
        signals = f"{called(name)} {go}", f"{_('Everybody!')} {go}"
        self.buzzer.tunes.add(head_start(self._settings.head_start_seconds, *signals))
