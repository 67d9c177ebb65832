"""Watches every frame, and decides which are worth a look: as soon as the places that matter are clear and at rest."""

from collections.abc import Sequence
from dataclasses import dataclass

from calibration.images import Image, Point
from companion.engine.rulings import Outline
from companion.table.eyes import Look
from companion.table.state import Circumstances
from companion.vision.motion.background import BackgroundModel

BUSY_LOOK_SECONDS = 1.5  # how long a change waits for hands to leave the game's things, before it is read around them
RACE_LOOK_SECONDS = 0.4  # how late the nozzle's landing may be noticed
IDLE_LOOK_SECONDS = 3.0  # a resting table is still looked at, in case a change was too small to notice
IN_THE_WAY_SECONDS = 4.0
LAPSE_SECONDS = 4.0  # without a view; a turn takes at least that
MOST_BUSY_FRAMES, MOST_GLIMPSES = 10, 4  # each frame is 9 MB, and each glimpse a search of the whole table
BLINDING_SHARE = 0.6  # of the frame: so much cover is no arm, but something in front of the camera


@dataclass(frozen=True)
class Interest:
    """What the game wants to see."""

    things: Sequence[Outline] = ()  # all of its things; none before the first look
    needed: Sequence[Outline] = ()  # for the move that is due
    another_look: bool = False
    races: bool = False
    rolls: bool = False  # a die is thrown in it


class Lookout:
    def __init__(self) -> None:
        self._plate = BackgroundModel()
        self._now: float | None = None
        self._looked_at = self._viewed_at = self._clear_at = 0.0
        self._changed_at: float | None = None  # the first change since the last look
        self._disturbed = self._lapse = False
        self._tumbles: list[Point] = []
        self._busy: list[Image] = []
        self.in_the_way = False

    def accept(self) -> None:
        self._plate.accept()

    def see(self, frame: Image, now: float, interest: Interest) -> Look | None:
        plate = self._plate
        if self._now is None or now < self._now:
            self._looked_at = self._viewed_at = now
        self._now, glance = now, plate.see(frame, now)
        self._tumbles += glance.tumbles
        if plate.covered_share < BLINDING_SHARE:
            self._lapse, self._viewed_at = self._lapse or now - self._viewed_at >= LAPSE_SECONDS, now
        if (glance.changed or glance.tumbles) and self._changed_at is None:
            self._changed_at = now
        things, hidden_for = interest.things or [plate.middle()], plate.hidden_for(interest.needed)
        still = not plate.is_worked_on(things) or plate.is_handed_over(things)
        if not still:
            self._busy = [*(self._busy if self._disturbed else ()), frame][-MOST_BUSY_FRAMES:]
        self._disturbed |= not still
        self._clear_at = self._clear_at if hidden_for else now
        self.in_the_way = still and min(hidden_for, now - self._clear_at) > IN_THE_WAY_SECONDS
        # What tumbles is about to stop. A look before that would find the die nowhere.
        tumbling = interest.rolls and glance.tumbles and now - (self._changed_at or now) < BUSY_LOOK_SECONDS
        if (
            tumbling
            or not plate.is_ready
            or (self._viewed_at < now and not still)
            or not self._is_due(now, still, interest)
        ):
            return None
        fresh = self._changed_at is not None or self._disturbed
        hands = {"covered": plate.covered(), "handled": plate.take_trail()}
        circumstances = Circumstances(
            still, fresh, hidden_for > 0, self._lapse and still, False, tumbles=tuple(self._tumbles), **hands
        )
        self._looked_at, self._changed_at, self._tumbles = now, None, []
        self._disturbed, self._lapse = not still, self._lapse and not still
        return Look(plate.take_picture(), circumstances)

    def take_glimpses(self) -> list[Look]:
        """Of the last spell of busy hands. In its first and last frame they only come and go."""
        frames, self._busy = self._busy[1:-1], []
        step = max(1, -(-len(frames) // MOST_GLIMPSES))
        return [Look(frame, Circumstances(still=False, glimpse=True)) for frame in frames[::step]]

    def _is_due(self, now: float, still: bool, interest: Interest) -> bool:
        waited = now - self._looked_at
        if still:
            return (
                self._changed_at is not None or self._disturbed or interest.another_look or waited >= IDLE_LOOK_SECONDS
            )
        if interest.another_look:
            return True
        if interest.races:
            return self._changed_at is not None and waited >= RACE_LOOK_SECONDS - 1e-6
        return self._changed_at is not None and now - self._changed_at >= BUSY_LOOK_SECONDS
