"""The way of a frame through one game: the motion gate on the camera's thread, a queue, and readers on a worker."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from calibration.images import Array, Image
from calibration.lens import Lens
from companion.engine.rulings import Outline
from companion.runtime.keyframes import Keyframe, KeyframeQueue
from companion.runtime.motion_gate import Interest, MotionGate
from companion.runtime.perception import Perception, ReaderEffect
from companion.runtime.recording import Head, as_recorded
from companion.runtime.system_events import Post, Wake, submit
from companion.session.state import Arm, Circumstances, Effect, Observation, Session
from companion.session.step import step
from companion.vision.core.geometry import outline_of


@dataclass(frozen=True, eq=False)
class Judged:
    keyframe: Keyframe  # as it was read
    jpeg: bytes  # of it, where the game is being recorded
    observation: Observation
    head: Head  # how things stood before
    session: Session
    effects: Sequence[Effect]


class Pipeline:
    """One keyframe is judged at a time. The session is pure, so the worker takes its step too, and the loop only has to
    adopt it. `watch` is for the camera's thread, and all else for the loop's."""

    def __init__(
        self,
        perception: Perception,
        lens: Lens | None,
        worker: Executor,
        post: Post,
        then: Callable[[Judged], None],
        records: bool = False,
    ) -> None:
        self.perception, self.lens, self.gate, self.queue = perception, lens, MotionGate(), KeyframeQueue()
        self._worker, self._post, self._then, self._records = worker, post, then, records
        self._judging = self._is_bent = False
        self._seconds, self._pressed_at = 0.0, -1.0
        self._mid_reach: list[Keyframe] = []
        self._interested_in: Session | None = None

    @property
    def is_idle(self) -> bool:
        return not (self._judging or self._mid_reach or self.queue)

    def watch(self, frame: Image, seconds: float) -> None:
        gate, trouble = self.gate, self.gate.trouble
        self._pressed_at = self._pressed_at if seconds >= self._seconds else -1  # another film has begun
        self._seconds, self._is_bent = seconds, bool(self.lens and self.lens.took(frame))
        if keyframe := gate.watch(frame, seconds):
            self.queue.put(keyframe)
        if (keyframe and (gate.interest.another_look or not keyframe.is_repeat)) or gate.trouble != trouble:
            self._post(Wake())

    def begin_anew(self) -> None:
        """With another camera's picture, for all that is known."""
        self.gate = MotionGate(self.gate.interest)

    def note_press(self) -> None:
        self._pressed_at, self._mid_reach = self._seconds, []

    def heed(self, effect: ReaderEffect, session: Session) -> None:
        seen_at = session.memory.now if session.memory else 0
        submit(self._worker, self._post, lambda: self.perception.heed(effect, seen_at), lambda done: None)

    def go_on(self, session: Session) -> None:
        """Tells the gate what the game wants to see, and has the next keyframe judged."""
        if not session.is_watching:
            self.queue.clear()
            return
        if session is not self._interested_in:
            self._interested_in, self.gate.interest = session, self._interest(session)
        if self._judging:
            return
        if keyframe := self._mid_reach.pop(0) if self._mid_reach else self.queue.take(session.wants_look):
            early = keyframe.circumstances.early or keyframe.circumstances.seconds <= self._pressed_at
            keyframe = replace(keyframe, circumstances=replace(keyframe.circumstances, early=early))
            self._submit(lambda: self._judge(keyframe, session))

    def is_outdated(self, judged: Judged, session: Session) -> bool:
        """A press has come between. The keyframe is then judged again, after it."""
        self._judging = False
        if judged.head.session is session:
            self._look_into_the_hand(judged)
            return False
        now = replace(judged.keyframe.circumstances, early=True)
        keyframe, seen = replace(judged.keyframe, circumstances=now), replace(judged.observation, circumstances=now)
        self._submit(
            lambda: Judged(keyframe, judged.jpeg, seen, replace(judged.head, session=session), *step(session, seen))
        )
        return True

    def _submit(self, work: Callable[[], Judged]) -> None:
        self._judging = True
        submit(self._worker, self._post, work, self._then, is_judging=True)

    def _judge(self, keyframe: Keyframe, session: Session) -> Judged:
        assert session.match
        head, keyframe, jpeg = Head.of(session, self.perception), self._straightened(keyframe), b""
        if self._records:
            image, jpeg = as_recorded(keyframe.image)
            keyframe = replace(keyframe, image=image)
        seen = self.perception.observe(keyframe, session.match.roll_is_due)
        return Judged(keyframe, jpeg, seen, head, *step(session, seen))

    def _look_into_the_hand(self, judged: Judged) -> None:
        """Where the table hints at a move that it no longer shows, and there is time."""
        before, after, frames = judged.head.session, judged.session, judged.keyframe.mid_reach
        if after.match is not before.match or len(self.queue) > 1:
            self._mid_reach = []
        elif frames and after.match and after.memory and before.reading and after.reading:
            hints = after.memory.referee.may_hide_a_move(after.match.state, before.reading, after.reading)
            now = Circumstances(judged.keyframe.circumstances.seconds, still=False, mid_reach=True)
            self._mid_reach = [Keyframe(frame, now) for frame in frames if hints]

    def _interest(self, session: Session) -> Interest:
        match, memory, reading, tracker = session.match, session.memory, session.reading, self.perception.die
        assert match and memory
        referee, die = memory.referee, tracker.places if tracker else []
        things = [outline_of(found.corners) for found in reading.detections] if reading else []
        needed = [*(referee.needed(match.state, reading) if reading else ()), *die * match.roll_is_due]
        things, races = things and things + die, referee.races(match.state)
        if self.lens and self._is_bent:
            things, needed = (_moved(outlines, self.lens.bend_points) for outlines in (things, needed))
        rolls = tracker is not None and not races
        return Interest(things, needed, session.wants_look, memory.called, races, rolls, referee.reads_mid_reach)

    def _straightened(self, keyframe: Keyframe) -> Keyframe:
        """Only keyframes are, since it takes longer than watching."""
        if not (self.lens and self.lens.took(keyframe.image)):
            return keyframe
        now = _straight(keyframe.circumstances, self.lens.straighten_points)
        return replace(keyframe, image=self.lens.straighten(keyframe.image), circumstances=now)


def _moved(outlines: Sequence[Outline], move: Callable[[Array], Array]) -> list[Outline]:
    return [outline and outline_of(move(np.array(outline, float)).round()) for outline in outlines]


def _straight(now: Circumstances, move: Callable[[Array], Array]) -> Circumstances:
    return replace(
        now,
        covered=tuple(_moved(now.covered, move)),
        handled=tuple(_moved(now.handled, move)),
        arms=tuple(Arm(arm.side, *_moved([arm.outline], move)) for arm in now.arms),
        tumbles=_moved([now.tumbles], move)[0],
        dropped=tuple(_straight(dropped, move) for dropped in now.dropped),
    )
