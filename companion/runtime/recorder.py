"""What a game leaves of its keyframes: a recording where one is asked for, and a report of each correction."""

import json
import logging
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from pathlib import Path

from calibration.errors import BadInput
from calibration.images import Image, jpeg_bytes
from companion.engine.rules import Action, Event, Join, SitOut
from companion.engine.rulings import Fault, Unsure
from companion.runtime import reports
from companion.runtime.pipeline import Judged
from companion.runtime.recording import Recording
from companion.runtime.reports import FamilyWord, Ordered, Report, Seen
from companion.runtime.system_events import Post, Wake
from companion.session import commands
from companion.session.match import Match
from companion.session.state import Session
from companion.storage.box import Box
from companion.storage.serialising import line
from companion.vision.spec.sight import Reading

REPORT_SECONDS, REPORT_STEPS, REPORT_BYTES = 60, 300, 30_000_000
REPORT_QUALITY = 90

log = logging.getLogger(__name__)


class Recorder:
    """Raises BadInput when a recording has to end. It goes on without it.

    Pictures are compressed and reports are saved by `worker`. With no box, there are no reports.
    """

    def __init__(self, box: Box | None, worker: Executor, post: Post) -> None:
        self._box, self._worker, self._post = box, worker, post
        self.recording: Recording | None = None
        self.judged: tuple[Image, Reading] | None = None
        self.pictures = 0  # that `judged` has held
        self._minute = deque[Seen | Ordered]()
        self._newest: tuple[Image, Future[bytes]] | None = None
        self._saved: Future[Path] | None = None  # the report of the last correction
        self._is_open = False  # that correction is still going on

    @property
    def report(self) -> Report | None:
        steps = list(self._minute)
        return Report(steps[0], steps[1:]) if steps and isinstance(steps[0], Seen) else None

    @property
    def reported(self) -> str | None:
        """The name of the last correction's report, once it is on the disk."""
        saved = self._saved
        return saved.result().name if saved and saved.done() and not saved.exception() else None

    def begin_anew(self) -> None:
        self.recording = self.judged = self._newest = self._saved = None
        self._minute.clear()
        self._is_open = False

    def command(self, command: Action, before: Session, after: Session, said: Sequence[Event]) -> None:
        if not isinstance(command, commands.IN_GAME):
            return
        if _corrects(before, after, self._is_open):
            self._note_correction(before, after)
        elif self._minute:
            self._minute.append(Ordered(command, said))
            self._trim()
        self._write(lambda recording: recording.command(command, said))

    def keyframe(self, judged: Judged, said: Sequence[Event]) -> None:
        keyframe, before, now = judged.keyframe, judged.head.session, judged.keyframe.circumstances
        is_idle = not (now.fresh or said or before.wants_look or judged.session.wants_look)
        if not (is_idle or now.mid_reach) and judged.session.reading:
            self.judged, self.pictures = (keyframe.image, judged.session.reading), self.pictures + 1
        if self._is_open:
            self._follow_correction(before, judged.session, now.fresh)
        if not is_idle or now.handled:
            self._remember(judged, said)
            self._write(lambda recording: recording.keyframe(now, judged.jpeg, said))

    def _remember(self, judged: Judged, said: Sequence[Event]) -> None:
        if self._box is None:
            return
        image, now = judged.keyframe.image, judged.keyframe.circumstances
        earlier, before = self._newest or (None, None)
        is_same = before and (image is earlier or judged.keyframe.is_repeat)
        jpeg = (
            before
            if before and is_same
            else self._worker.submit(lambda: judged.jpeg or jpeg_bytes(image, REPORT_QUALITY))
        )
        self._newest = self._newest if now.mid_reach else (image, jpeg)
        self._minute.append(Seen(judged.head, before, jpeg, now, said))
        self._trim()

    def _trim(self) -> None:
        while self._minute:
            first, seen = self._minute[0], [step for step in self._minute if isinstance(step, Seen)]
            if isinstance(first, Seen) and not first.circumstances.mid_reach and len(self._minute) <= REPORT_STEPS:
                size = sum(len(jpeg.result()) for jpeg in {step.jpeg for step in seen} if jpeg.done())
                seconds = seen[-1].circumstances.seconds - first.circumstances.seconds
                if 0 <= seconds <= REPORT_SECONDS and size <= REPORT_BYTES:
                    return
            self._minute.popleft()

    def _note_correction(self, before: Session, after: Session) -> None:
        assert before.memory and after.match
        box, report, standing = self._box, self.report, before.memory.standing
        self._minute.clear()  # a later report must not replay this correction
        if self._is_open:
            self._amend(after.match)
        elif box and report:
            word = FamilyWord(subject=after.match.game.name)
            if isinstance(standing, Fault) and after.match.moves > (before.match.moves if before.match else 0):
                word.no_fault = standing.event.name
            else:
                word.journal = _journal(after.match)
            self._saved, self._is_open = self._worker.submit(report.save, box, word), not word.no_fault
            self._saved.add_done_callback(self._tell)

    def _follow_correction(self, before: Session, after: Session, fresh: bool) -> None:
        """What is still read from the table that was corrected belongs to the correction."""
        assert before.memory and after.match
        is_being_told = before.memory.accepting or (after.asked is not None and after.asked.why == "hand")
        self._is_open = is_being_told or not fresh
        if self._is_open and after.match is not before.match:
            self._amend(after.match)

    def _amend(self, match: Match) -> None:
        if saved := self._saved:
            amended = self._worker.submit(lambda: reports.amend(saved.result(), journal=_journal(match)))
            amended.add_done_callback(self._tell)

    def _tell(self, done: Future[Path] | Future[None]) -> None:
        if error := done.exception():  # a full disk has an alert of its own
            log.warning("A report is not kept: %r", error)
        self._post(Wake())

    def _write(self, write: Callable[[Recording], None]) -> None:
        try:
            if self.recording:
                write(self.recording)
        except BadInput:
            self.recording = None
            raise


def _corrects(before: Session, after: Session, is_going_on: bool) -> bool:
    """Whether the family has gone against what the camera saw, or told what it had not."""
    then, now, asked = before.memory, after.memory, before.asked
    if not (then and now and after.match) or then.blind or then.flaws:
        return False
    if now.corrections > then.corrections or now.accepting > then.accepting:
        return True
    if after.match is before.match or any(isinstance(action, Join | SitOut) for action in after.match.actions):
        return False
    is_told = asked is not None and (asked.why != "prompt" or isinstance(then.standing, Unsure))
    return is_told or (is_going_on and asked is not None)


def _journal(match: Match) -> list[dict[str, object]]:
    return [json.loads(line(own)) for own in match.lines]
