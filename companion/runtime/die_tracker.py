"""Follows the die, and tells a throw from a push or a set-down by how the die came to its new place."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from calibration.images import Array, Image, Point
from companion.engine.rulings import Outline, Throw, encloses
from companion.session.state import Arm, Circumstances, DieTrouble, side_of_all
from companion.vision.dice.following import TUMBLE_FACES
from companion.vision.dice.reader import DieReader
from companion.vision.dice.reading import DieReading

Area = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the frame

# A knock moves a die by part of its width and hardly turns it. Distances are in widths of its face.
KNOCK_FACES = 0.9
JITTER_FACES = 0.3
REACH_FACES = 3  # the hand that threw it has been so near
TURNED_DEGREES = 15
# How long a trouble lasts before it is named. A die that is gone may be in somebody's hand.
PATIENCE_SECONDS: dict[DieTrouble, float] = {"die_unreadable": 0.1, "die_hidden": 10, "second_die": 1}
LANDED_SECONDS = 0.7  # for what lies where a tumble ended, and does not look like the die
THROW_SECONDS = 2.0  # at least, from one throw to the next
MOST_TRACES = 200
THUMB_PIXELS = 240
LANDED_LEVELS = 25  # of grey: far above a thumbnail's noise


@dataclass(frozen=True)
class Traces:
    """What the hands have done since the die was last seen at rest."""

    tumbles: tuple[Point, ...] = ()
    handled: tuple[Outline, ...] = ()
    arms: tuple[Arm, ...] = ()
    unread: tuple[Point, ...] = ()  # where a throw may have ended that has been told with no face
    unread_at: float = 0

    def then(self, now: Circumstances) -> "Traces":
        handled, arms = (self.handled + now.handled)[-MOST_TRACES:], (self.arms + now.arms)[-MOST_TRACES:]
        return replace(self, tumbles=(self.tumbles + now.tumbles)[-MOST_TRACES:], handled=handled, arms=arms)


@dataclass(frozen=True)
class DieNews:
    throws: tuple[Throw, ...] = ()
    late: bool = False  # the last of them has been told before, with no face
    trouble: DieTrouble | None = None


class DieTracker:
    def __init__(self, reader: DieReader, area: Area | None = None) -> None:
        self._reader, self.area = reader, area
        self.traces = Traces()
        self.wants_look = False
        self._lying: DieReading | None = None
        self._corner: Point = (0, 0)  # of the rolling area
        self._thumb: Array | None = None  # the table when the die was last read; None before the first keyframe
        self._troubles: dict[DieTrouble, float] = {}  # since when; for ever, once it has been named

    @property
    def places(self) -> list[Outline]:
        """Where the die was last seen."""
        if (lying := self._lying) is None:
            return []
        (x, y), reach = self._in_frame(lying.centre), lying.size / 2
        return [((x - reach, y - reach), (x + reach, y - reach), (x + reach, y + reach), (x - reach, y + reach))]

    def rolling_area(self, frame: Image) -> Image:
        (rows, columns), (left, top, right, bottom) = frame.shape[:2], self.area or (0, 0, 1, 1)
        self._corner = round(left * columns), round(top * rows)
        return frame[round(top * rows) : round(bottom * rows), round(left * columns) : round(right * columns)]

    def lose(self) -> None:
        """Wherever the die lies in the next keyframe, it has not been rolled."""
        self._thumb, self.traces = None, Traces()

    def update(self, frame: Image, now: Circumstances, awaited: bool = True) -> DieNews:
        """Each throw is told once; and so is a trouble, when it has lasted."""
        throws = [throw for lost in now.dropped for throw in self._unread(self.traces.then(lost), lost, lost.tumbles)]
        self.traces, self.wants_look = self.traces.then(now), False
        under_a_hand = self._lying is not None and _within(now.covered, self._in_frame(self._lying.centre))
        area, tumbles = self.rolling_area(frame), [tuple(np.subtract(at, self._corner)) for at in now.tumbles]
        if under_a_hand and self.traces.tumbles and now.still:
            area, awaited = self._without_the_die(area), False
        die, before, late = self._reader.follow(area, awaited, tumbles), self._thumb, False
        if before is None or (die.face and (now.fresh or not self._lying or die.centre != self._lying.centre)):
            self._thumb = _thumbnail(frame)
        if die.face:
            if moved := before is not None and self._has_moved(die, before, frame.shape[1]):
                throws.append(self._throw(die, die.face))
                late = bool(self.traces.unread) and not self._thrower(self.traces, now)
            if moved or not under_a_hand:
                self.traces = Traces()
            self._lying = die
        landed = self._landings(frame, now) if not die.face and now.still and not under_a_hand else ()
        throws += self._unread(self.traces, now, landed)
        return DieNews(tuple(throws), late, self._trouble(die, now, under_a_hand, bool(landed)))

    def _unread(self, traces: Traces, now: Circumstances, landed: tuple[Point, ...]) -> list[Throw]:
        """The throw that they show, if any."""
        thrower = self._thrower(traces, now) if landed else None
        self.traces = replace(traces, arms=(), unread=landed, unread_at=now.seconds) if thrower else traces
        return [Throw("", "unread", thrower.side)] if thrower else []

    def _thrower(self, traces: Traces, now: Circumstances) -> Arm | None:
        """The arm that has fetched the die from where it last was."""
        if traces.unread and now.seconds - traces.unread_at < THROW_SECONDS:
            return None
        places = traces.unread or ([self._in_frame(self._lying.centre)] if self._lying else [])
        return next((arm for arm in traces.arms[::-1] if any(encloses(arm.outline, at) for at in places)), None)

    def _trouble(self, die: DieReading, now: Circumstances, under_a_hand: bool, landed: bool) -> DieTrouble | None:
        if now.tumbles:  # each try at a roll gets its own answer
            self._troubles.pop("die_unreadable", None)
        if die.face:
            self._troubles = {"second_die": self._troubles.get("second_die", now.seconds)} if die.spares else {}
        if not now.still or now.poor or (now.covered and now.fresh):
            return None
        trouble: DieTrouble
        if die.face:
            if not die.spares or any(_within(now.covered, self._in_frame(at)) for at in (die.centre, *die.spares)):
                return None
            trouble, patience = "second_die", PATIENCE_SECONDS["second_die"]
        elif die.centre and not (self._lying and _faces_apart(die, self._lying) < JITTER_FACES):
            # Until the die is on the table, a number on a card may be taken for it.
            if _within(now.covered, self._in_frame(die.centre)) or not (self._lying or self._has_tumbled(die)):
                return None
            trouble, patience = "die_unreadable", PATIENCE_SECONDS["die_unreadable"]
        elif not self._lying or under_a_hand:
            return None
        elif landed:
            trouble, patience = "die_unreadable", math.inf if die.searching else LANDED_SECONDS
        else:
            trouble, patience = "die_hidden", math.inf if die.spares else PATIENCE_SECONDS["die_hidden"]
        since = self._troubles.setdefault(trouble, now.seconds)
        if now.seconds - since < patience:
            self.wants_look = trouble != "die_hidden" and since < math.inf
            return None
        self._troubles[trouble] = math.inf
        return trouble

    def _landings(self, frame: Image, now: Circumstances) -> tuple[Point, ...]:
        """Where a tumble has left something behind. A die on its edge may not look like one at all."""
        if not (self._lying and self.traces.tumbles) or self._thumb is None:
            return ()
        if self._thumb.shape != (thumb := _thumbnail(frame)).shape:
            return ()
        change, left = thumb - self._thumb, self._in_frame(self._lying.centre)
        changed, scale = np.abs(change - np.median(change)) > LANDED_LEVELS, THUMB_PIXELS / frame.shape[1]
        ends = (at for at in self.traces.tumbles if math.dist(at, left) > self._lying.size)
        ends = ((x, y) for x, y in ends if changed[int(y * scale) :][:1, int(x * scale) :][:, :1].any())
        return tuple(at for at in ends if not _within(now.covered, at))

    def _throw(self, die: DieReading, face: str) -> Throw:
        at, traces = self._in_frame(die.centre), self.traces
        near = [arm for arm in traces.arms if _is_near(arm.outline, at, REACH_FACES * die.size)]
        fetching = [
            arm for arm in traces.arms if self._lying and encloses(arm.outline, self._in_frame(self._lying.centre))
        ]
        side = side_of_all(near if traces.unread else fetching or near)
        if self._has_tumbled(die):
            return Throw(face, "thrown", side)
        if not _within(traces.handled, at):
            return Throw(face, "found", side)
        slid = self._lying is not None and self._lying.face == face and not _is_turned(die, self._lying)
        return Throw(face, "pushed" if slid else "set_down", side)

    def _has_tumbled(self, die: DieReading) -> bool:
        at = self._in_frame(die.centre)
        return any(math.dist(at, tumble) < TUMBLE_FACES * die.size for tumble in self.traces.tumbles)

    def _has_moved(self, die: DieReading, before: Array, columns: int) -> bool:
        if self._lying is None or self._lying.face != die.face:
            return True
        apart = _faces_apart(die, self._lying)
        if apart < JITTER_FACES:
            return False
        if _is_turned(die, self._lying):
            return True
        if self._thumb is not None and before.shape == self._thumb.shape:
            # A bumped camera moves the die together with everything else.
            x, y = np.multiply(cv2.phaseCorrelate(before, self._thumb)[0], columns / THUMB_PIXELS)
            apart = min(apart, _faces_apart(die, self._lying, (x, y)))
        return apart > KNOCK_FACES

    def _in_frame(self, at: Point | None) -> Point:
        x, y = at or (0, 0)
        return x + self._corner[0], y + self._corner[1]

    def _without_the_die(self, area: Image) -> Image:
        """The picture still shows it where a hand took it from, though it has been thrown since."""
        assert self._lying and self._lying.centre
        middle, radius = np.rint(self._lying.centre).astype(int).tolist(), round(1.2 * self._lying.size)
        painted: Image = cv2.circle(area.copy(), middle, radius, cv2.mean(area[::16, ::16]), -1)
        return painted


def _is_near(outline: Outline, point: Point, pixels: float) -> bool:
    return bool(cv2.pointPolygonTest(np.array(outline, np.float32), point, True) > -pixels)


def _within(outlines: tuple[Outline, ...], point: Point) -> bool:
    return any(encloses(outline, point) for outline in outlines)


def _is_turned(die: DieReading, earlier: DieReading) -> bool:
    return bool(die.symmetry and abs(math.remainder(die.angle - earlier.angle, die.symmetry)) > TURNED_DEGREES)


def _faces_apart(die: DieReading, earlier: DieReading, bump: Point = (0, 0)) -> float:
    if die.centre is None or earlier.centre is None:
        return math.inf
    return math.dist(die.centre, np.add(earlier.centre, bump)) / max(earlier.size, 1)


def _thumbnail(frame: Image) -> Array:
    size = THUMB_PIXELS, max(1, round(THUMB_PIXELS * frame.shape[0] / frame.shape[1]))
    thumb: Array = cv2.cvtColor(cv2.resize(frame, size), cv2.COLOR_BGR2GRAY).astype(np.float32)
    return thumb
