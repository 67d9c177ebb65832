"""Watches every frame, and picks the keyframes: as soon as the places that matter are clear and at rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from calibration.images import Image, Point
from companion.engine.rulings import Outline
from companion.runtime.keyframes import Keyframe
from companion.session.state import MOST_SECONDS, Arm, Circumstances
from companion.vision.core.quality import DARKEST_LEVELS, is_dark
from companion.vision.motion.background import BackgroundModel, Glance
from companion.vision.motion.conditions import SAMPLE_STEP, BlinkDetector, FocusMeter, FreezeDetector

BUSY_SECONDS = 1.5  # how long a change waits for hands to leave the game's things, before it is read around them
RACE_SECONDS = 0.4  # how late the nozzle's landing may be noticed
IDLE_SECONDS = 3.0  # a resting table is still read, in case a change was too small to notice
TROUBLE_SECONDS = 4.0  # before something in the way, a frozen picture or a blurred one is named
GAP_SECONDS = 4.0  # without a view; a turn takes at least that
STEP_SECONDS = 2.0  # and one of its steps this
MOST_MID_REACH = 4  # frames; each is 9 MB, and a search of the whole table
BLINDING_SHARE = 0.6  # of the frame: so much cover is no arm, but something in front of the camera

ViewTrouble = Literal["in_the_way", "picture_frozen", "picture_blurred", "light_blinks"]


@dataclass(frozen=True)
class Interest:
    """What the game wants to see. While the reading is behind, this is too."""

    things: Sequence[Outline] = ()  # all of its things; none before the first keyframe
    needed: Sequence[Outline] = ()  # for the move that is due
    another_look: bool = False
    called: bool = False  # Go has been pressed, so whatever was in the way has to stay
    races: bool = False
    rolls: bool = False  # a die is thrown in it
    mid_reach: bool = False  # a move may show only while the hand is making it


class MotionGate:
    """It never waits for a reader. `interest` may be set from another thread."""

    def __init__(self, interest: Interest | None = None) -> None:
        self.interest = interest or Interest()
        self.trouble: ViewTrouble | None = None
        self._background, self._freeze = BackgroundModel(), FreezeDetector()
        self._focus, self._blinks = FocusMeter(), BlinkDetector()
        self._now: float | None = None
        self._last: Keyframe | None = None
        self._taken_at = self._fresh_at = self._viewed_at = self._clear_at = 0.0
        self._changed_at: float | None = None  # the first change since the last keyframe
        self._blurred_at: float | None = None
        self._unseen = 0.0  # the longest time without a view since the last keyframe at rest
        self._disturbed = self._dark = False
        self._tumbles: list[Point] = []
        self._busy: list[Image] = []

    def watch(self, frame: Image, now: float) -> Keyframe | None:
        background, interest = self._background, self.interest
        if self._now is None or now < self._now:
            self._taken_at = self._viewed_at = now
        self._now, was_dark = now, self._dark
        if self._is_blacked_out(frame):  # the background is kept for when the light is back
            is_due = not was_dark or interest.another_look or now - self._taken_at >= IDLE_SECONDS
            self._taken_at = now if is_due else self._taken_at
            return Keyframe(frame, Circumstances(now, fresh=not was_dark)) if is_due else None
        if interest.called and self.trouble:
            background.accept()
            self._focus = FocusMeter()
        glance = background.update(frame, now)
        self._note(frame, glance, now, was_dark)
        things, hidden_for = interest.things or [background.middle()], background.hidden_for(interest.needed)
        still = not background.is_worked_on(things) or background.is_handed_over(things)
        if not still and interest.mid_reach:
            busy = [*(self._busy if self._disturbed else ()), frame]
            self._busy = busy[1::2] if len(busy) > MOST_MID_REACH else busy
        self._disturbed |= not still
        self._clear_at = self._clear_at if hidden_for and self._freeze.frozen_at is None else now
        self.trouble = self._trouble(now, still and min(hidden_for, now - self._clear_at) > TROUBLE_SECONDS)
        # What tumbles or shakes is about to stop. A keyframe before that would show the die nowhere.
        is_restless = (interest.rolls and glance.tumbles) or glance.shaking
        tumbling = is_restless and now - (self._changed_at or now) < BUSY_SECONDS
        is_blind = (self._viewed_at < now and not still) or self.trouble == "picture_frozen"
        return None if tumbling or is_blind or not background.is_ready else self._keyframe(now, still, hidden_for > 0)

    def _is_blacked_out(self, frame: Image) -> bool:
        """A table that has always been dark is a black cloth."""
        sample = frame[:: 4 * SAMPLE_STEP, :: 4 * SAMPLE_STEP]
        is_dim = sample.max() < 2 * DARKEST_LEVELS  # most frames are spared the closer look
        was_lit = self._dark or (is_dim and self._background.is_ready and not is_dark(self._background.view.picture))
        self._dark = bool(is_dim and was_lit and is_dark(frame))
        return self._dark

    def _note(self, frame: Image, glance: Glance, now: float, was_dark: bool) -> None:
        self._freeze.update(frame, now, glance.moving)
        self._tumbles += glance.tumbles
        if self._background.covered_share < BLINDING_SHARE and self._freeze.frozen_at is None:
            self._unseen, self._viewed_at = max(self._unseen, now - self._viewed_at), now
        is_sharp_again = self._blurred_at is not None and not self._focus.is_blurred(frame, now)
        self._blurred_at = None if is_sharp_again else self._blurred_at
        has_news = glance.changed or glance.tumbles or is_sharp_again or was_dark or self._unseen >= GAP_SECONDS
        if has_news and self._changed_at is None:
            self._changed_at = now

    def _trouble(self, now: float, in_the_way: bool) -> ViewTrouble | None:
        background, frozen_at = self._background, self._freeze.frozen_at
        troubles: dict[ViewTrouble, bool] = {
            "picture_frozen": frozen_at is not None and now - frozen_at > TROUBLE_SECONDS,
            "in_the_way": in_the_way,
            "picture_blurred": self._blurred_at is not None and now - self._blurred_at > TROUBLE_SECONDS,
            "light_blinks": self._blinks.is_blinking(background.view.colours, bool(background.arms.any()), now),
        }
        return next((trouble for trouble, there in troubles.items() if there), None)

    def _keyframe(self, now: float, still: bool, hidden: bool) -> Keyframe | None:
        background, interest, last = self._background, self.interest, self._last
        fresh = self._changed_at is not None or self._disturbed
        if not self._is_due(now, still, fresh):
            # The reader may be behind, and only later ask whether the table has stayed as it was.
            is_recent = last and still and now - self._fresh_at < MOST_SECONDS
            return (
                Keyframe(last.image, self._as_it_is(now, True, hidden), is_repeat=True) if last and is_recent else None
            )
        picture = background.take_picture()
        if self._blurred_at is None and self._focus.is_blurred(picture, now):
            self._blurred_at = now
        circumstances, is_repeat = self._as_it_is(now, still, hidden), still and not fresh and interest.another_look
        if not is_repeat:
            unseen, arms = self._unseen * still, tuple(Arm(*sweep) for sweep in background.take_sweeps())
            circumstances = replace(circumstances, fresh=fresh, gap=unseen >= GAP_SECONDS, tumbles=tuple(self._tumbles))
            dropped = (Circumstances(),) * (STEP_SECONDS <= unseen < GAP_SECONDS)
            circumstances = replace(circumstances, handled=background.take_trail(), arms=arms, dropped=dropped)
            self._changed_at, self._tumbles, self._unseen = None, [], self._unseen - unseen
        self._taken_at, self._fresh_at, self._disturbed = now, now if fresh else self._fresh_at, not still
        self._last = Keyframe(picture, circumstances, is_repeat)
        busy, self._busy = (self._busy[1:], []) if still else ([], self._busy)  # in its first frame a hand only comes
        return replace(self._last, mid_reach=tuple(busy))

    def _as_it_is(self, now: float, still: bool, hidden: bool) -> Circumstances:
        poor = self._blurred_at is not None
        return Circumstances(now, still, hidden=hidden, poor=poor, covered=self._background.covered())

    def _is_due(self, now: float, still: bool, fresh: bool) -> bool:
        waited, interest = now - self._taken_at, self.interest
        if interest.another_look:
            return True
        if still:
            return fresh or waited >= IDLE_SECONDS
        if interest.races:
            return self._changed_at is not None and waited >= RACE_SECONDS - 1e-6
        return self._changed_at is not None and now - self._changed_at >= BUSY_SECONDS
