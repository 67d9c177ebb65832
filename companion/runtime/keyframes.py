"""The frames that are worth reading, and the short queue in which they wait."""

import threading
from dataclasses import dataclass, field, replace

from calibration.images import Image
from companion.session.state import Circumstances

MOST_PICTURES = 6  # each is 9 MB
MOST_DROPPED = 12  # whose hands one keyframe remembers


@dataclass(frozen=True, eq=False)
class Keyframe:
    image: Image
    circumstances: Circumstances = field(default_factory=Circumstances)
    is_repeat: bool = False  # it shows the same table as the one before, and is read only if that is asked for
    mid_reach: tuple[Image, ...] = ()  # frames of the hand that has just left


class KeyframeQueue:
    """In order. What a keyframe knows of the hands outlives it, in the one that follows. Safe from any thread."""

    def __init__(self) -> None:
        self._waiting: list[Keyframe] = []
        self._lock = threading.Lock()
        self.taken = self.dropped = 0

    def __len__(self) -> int:
        return len(self._waiting)

    def put(self, keyframe: Keyframe) -> None:
        with self._lock:
            waiting = self._waiting
            if waiting and waiting[-1].is_repeat and keyframe.is_repeat:
                waiting.pop()
            elif waiting and not waiting[-1].circumstances.still:  # a later view does all that it could
                keyframe = self._merged(waiting.pop(), keyframe)
            if waiting and keyframe.is_repeat:
                keyframe = replace(keyframe, image=waiting[-1].image)
            if keyframe.mid_reach:  # there is time for them only when nothing else waits
                waiting[:] = [replace(one, mid_reach=()) for one in waiting]
            waiting.append(keyframe)
            pictures = [at for at, one in enumerate(waiting) if not one.is_repeat]
            if len(pictures) > MOST_PICTURES:
                self._drop(min(pictures[:-1], key=lambda at: _usefulness(waiting[at].circumstances)))

    def take(self, repeats: bool) -> Keyframe | None:
        with self._lock:
            while self._waiting:
                if not (keyframe := self._waiting.pop(0)).is_repeat or repeats:
                    self.taken += 1
                    return keyframe
            return None

    def clear(self) -> None:
        with self._lock:
            self._waiting.clear()

    def _drop(self, at: int) -> None:
        dropped = self._waiting.pop(at)
        if self._waiting[at].is_repeat:
            del self._waiting[at]
        self._waiting[at] = self._merged(dropped, self._waiting[at])

    def _merged(self, dropped: Keyframe, following: Keyframe) -> Keyframe:
        then, now = dropped.circumstances, following.circumstances
        self.dropped += then.fresh
        now = replace(now, fresh=now.fresh or then.fresh, gap=now.gap or then.gap)
        if then.still and then.fresh:  # it may have shown a whole step
            steps = *then.dropped, replace(then, dropped=(), covered=()), *now.dropped
            return replace(following, circumstances=replace(now, dropped=steps[-MOST_DROPPED:]))
        now = replace(now, handled=then.handled + now.handled, arms=then.arms + now.arms)
        now = replace(now, tumbles=then.tumbles + now.tumbles, dropped=then.dropped + now.dropped)
        return replace(following, circumstances=now)


def _usefulness(now: Circumstances) -> int:
    """A later picture still shows a move, but not a roll."""
    return now.fresh + bool(now.tumbles)
