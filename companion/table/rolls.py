"""Follows the die, and tells a throw from a push or a set-down by how the die came to its new place."""

import math

import cv2
import numpy as np

from calibration.images import Array, Image, Point
from companion.engine.rulings import Outline, Throw, encloses
from companion.table.state import Circumstances, DieTrouble
from companion.vision.dice.reader import DieReader
from companion.vision.dice.reading import DieReading

Area = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the frame

# A knock moves a die by part of its width and hardly turns it. Distances are in widths of its face.
KNOCK_FACES = 0.9
JITTER_FACES = 0.3
TUMBLE_FACES = 0.8  # the last of a tumble is the motion at the very place where the die stops
TURNED_DEGREES = 15
UNREADABLE_LOOKS = 2
HIDDEN_LOOKS = 5  # looks at a resting table are seconds apart, and the die may be in somebody's hand
MOST_TRACES = 200
THUMB_PIXELS = 240
LANDED_LEVELS = 25  # of grey: far above a thumbnail's noise


class Rolls:
    def __init__(self, reader: DieReader, area: Area | None = None) -> None:
        self._reader, self.area = reader, area
        self.entered: str | None = None  # a roll told by hand since the last look, which the next may only now see
        # Since the die was last seen at rest:
        self.tumbles: tuple[Point, ...] = ()
        self.handled: tuple[Outline, ...] = ()
        self._lying: DieReading | None = None
        self._corner: Point = (0, 0)  # of the rolling area
        self._thumb: Array | None = None  # the table when the die was last read; None before the first look
        self._unreadable = self._hidden = 0
        self._landed = False  # the die is gone, and something else lies where a tumble ended

    @property
    def wants_look(self) -> bool:
        return 0 < self._unreadable < UNREADABLE_LOOKS or (self._landed and 0 < self._hidden < HIDDEN_LOOKS)

    @property
    def places(self) -> list[Outline]:
        """Where the die was last seen."""
        if self._lying is None:
            return []
        (x, y), reach = self._in_frame(self._lying), self._lying.size / 2
        return [((x - reach, y - reach), (x + reach, y - reach), (x + reach, y + reach), (x - reach, y + reach))]

    def rolling_area(self, frame: Image) -> Image:
        (rows, columns), (left, top, right, bottom) = frame.shape[:2], self.area or (0, 0, 1, 1)
        self._corner = round(left * columns), round(top * rows)
        return frame[round(top * rows) : round(bottom * rows), round(left * columns) : round(right * columns)]

    def lose(self) -> None:
        """Wherever the die lies at the next look, it has not been rolled."""
        self._thumb = None

    def see(self, frame: Image, now: Circumstances, awaited: bool = True) -> Throw | DieTrouble | None:
        """Each throw is returned once; and so is a trouble, when it has lasted."""
        self.tumbles = (*self.tumbles, *now.tumbles)[-MOST_TRACES:]
        self.handled = (*self.handled, *now.handled)[-MOST_TRACES:]
        under_a_hand = self._lying is not None and _within(now.covered, self._in_frame(self._lying))
        area = self.rolling_area(frame)
        die = self._reader.follow(self._without_the_die(area) if under_a_hand and self.tumbles else area, awaited)
        before, entered, self.entered = self._thumb, self.entered, None
        if die.face or before is None:
            self._thumb = _thumbnail(frame)
        if die.face:
            moved = before is not None and self._has_moved(die, before, frame.shape[1])
            throw = self._throw(die, die.face) if moved and die.face != entered else None
            if moved or not under_a_hand:
                self.tumbles, self.handled = (), ()
            self._lying, self._unreadable, self._hidden = die, 0, 0
            return throw
        if not now.still or (now.covered and now.fresh):
            return None
        if die.centre and not (self._lying and _faces_apart(die, self._lying) < JITTER_FACES):
            self._unreadable += not _within(now.covered, self._in_frame(die))
            return "die_unreadable" if self._unreadable == UNREADABLE_LOOKS else None
        if self._lying and not under_a_hand:
            self._unreadable, self._hidden = 0, self._hidden + 1
            self._landed = self._has_landed(frame, now)
            if self._hidden == HIDDEN_LOOKS:
                return "die_unreadable" if self._landed else "die_hidden"
        return None

    def _has_landed(self, frame: Image, now: Circumstances) -> bool:
        """A die on its edge may not look like one at all."""
        assert self._lying
        thumb, left = _thumbnail(frame), self._in_frame(self._lying)
        if self._thumb is None or self._thumb.shape != thumb.shape:
            return False
        change = thumb - self._thumb
        changed, scale = np.abs(change - np.median(change)) > LANDED_LEVELS, THUMB_PIXELS / frame.shape[1]
        ends = (at for at in self.tumbles if math.dist(at, left) > self._lying.size and not _within(now.covered, at))
        return any(changed[int(y * scale) :][:1, int(x * scale) :][:, :1].any() for x, y in ends)

    def _throw(self, die: DieReading, face: str) -> Throw:
        at = self._in_frame(die)
        if any(math.dist(at, tumble) < TUMBLE_FACES * die.size for tumble in self.tumbles):
            return Throw(face, "thrown")
        if not _within(self.handled, at):
            return Throw(face, "found")
        slid = self._lying is not None and self._lying.face == face and not _is_turned(die, self._lying)
        return Throw(face, "pushed" if slid else "set_down")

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

    def _in_frame(self, die: DieReading) -> Point:
        x, y = die.centre or (0, 0)
        return x + self._corner[0], y + self._corner[1]

    def _without_the_die(self, area: Image) -> Image:
        """The picture still shows it where a hand took it from, though it has been thrown since."""
        assert self._lying and self._lying.centre
        middle, radius = np.rint(self._lying.centre).astype(int).tolist(), round(1.2 * self._lying.size)
        painted: Image = cv2.circle(area.copy(), middle, radius, cv2.mean(area[::16, ::16]), -1)
        return painted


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
