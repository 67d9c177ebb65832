"""What a game leaves of its keyframes: a recording where one is asked for, a report, and the last judged picture."""

from collections.abc import Callable, Sequence

from calibration.errors import BadInput
from calibration.images import Image
from companion.engine.rules import Action, Event
from companion.runtime.pipeline import Judged
from companion.runtime.recording import Recording, Report
from companion.session import commands
from companion.vision.spec.sight import Reading


class Recorder:
    """Raises BadInput when a recording has to end. It goes on without it."""

    def __init__(self) -> None:
        self.recording: Recording | None = None
        self.report: Report | None = None  # of the last ruling
        self.judged: tuple[Image, Reading] | None = None
        self.pictures = 0  # that `judged` has held
        self._gathering: Report | None = None
        self._before: Image | None = None

    def begin_anew(self) -> None:
        self.recording = self.judged = self._gathering = self._before = None

    def command(self, command: Action, said: Sequence[Event]) -> None:
        self._gathering = None
        if isinstance(command, commands.IN_GAME):
            self._write(lambda recording: recording.command(command, said))

    def keyframe(self, judged: Judged, said: Sequence[Event]) -> None:
        keyframe, before, now = judged.keyframe, judged.head.session, judged.keyframe.circumstances
        if self._gathering is None or not before.wants_look or now.fresh or now.mid_reach:
            self._gathering = Report(judged.head, self._before)
        self._gathering.add(keyframe, said)
        self.report = self._gathering if said else self.report
        is_idle = not (now.fresh or said or before.wants_look or judged.session.wants_look)
        if now.mid_reach:
            self._gathering = None
        else:
            self._before = keyframe.image
        if not (is_idle or now.mid_reach) and judged.session.reading:
            self.judged, self.pictures = (keyframe.image, judged.session.reading), self.pictures + 1
        if not is_idle or now.handled:
            self._write(lambda recording: recording.keyframe(now, judged.jpeg, said))

    def _write(self, write: Callable[[Recording], None]) -> None:
        try:
            if self.recording:
                write(self.recording)
        except BadInput:
            self.recording = None
            raise
