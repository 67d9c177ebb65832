"""Counts each roll of a die once: not again while it lies there, and twice when the same face comes up twice."""

import math
from typing import Literal

import cv2
import numpy as np

from calibration.images import Array, Image, Point
from companion.vision.dice.reader import DieReader
from companion.vision.dice.reading import DieReading

Area = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the frame

# A knock moves a die by part of its width and hardly turns it. Distances are in widths of its face.
KNOCK_FACES = 0.9
JITTER_FACES = 0.3
TURNED_DEGREES = 15
UNREADABLE_LOOKS = 2
HIDDEN_LOOKS = 5  # looks at a resting table are seconds apart, and the die may be in somebody's hand
THUMB_PIXELS = 240


class Rolls:
    def __init__(self, reader: DieReader, area: Area | None = None) -> None:
        self._reader, self.area = reader, area
        self.pending: str | None = None
        self.entered: str | None = None  # a roll told by hand since the last look, which the next may only now see
        self._lying: DieReading | None = None
        self._thumb: Array | None = None  # the table when the die was last read; None before the first look
        self._unreadable = self._hidden = 0

    @property
    def wants_look(self) -> bool:
        return 0 < self._unreadable < UNREADABLE_LOOKS

    def rolling_area(self, frame: Image) -> Image:
        (rows, columns), (left, top, right, bottom) = frame.shape[:2], self.area or (0, 0, 1, 1)
        return frame[round(top * rows) : round(bottom * rows), round(left * columns) : round(right * columns)]

    def see(self, frame: Image, awaited: bool = True) -> Literal["die_unreadable", "die_hidden"] | None:
        """Notes a new roll in `pending`. Returns a trouble once, when it has lasted."""
        die, thumb = self._reader.follow(self.rolling_area(frame), awaited), _thumbnail(frame)
        first, before = self._thumb is None, self._thumb
        entered, self.entered = self.entered, None
        if die.face or first:
            self._thumb = thumb
        if die.face:
            if before is not None and die.face != entered and self._was_rolled(die, before, thumb, frame.shape[1]):
                self.pending = die.face
            self._lying, self._unreadable, self._hidden = die, 0, 0
        elif die.centre and not (self._lying and _faces_apart(die, self._lying) < JITTER_FACES):
            self._unreadable += 1
            return "die_unreadable" if self._unreadable == UNREADABLE_LOOKS else None
        elif self._lying:
            self._unreadable, self._hidden = 0, self._hidden + 1
            return "die_hidden" if self._hidden == HIDDEN_LOOKS else None
        return None

    def _was_rolled(self, die: DieReading, before: Array, now: Array, columns: int) -> bool:
        if self._lying is None or self._lying.face != die.face:
            return True
        apart = _faces_apart(die, self._lying)
        if apart < JITTER_FACES:
            return False
        if die.symmetry and abs(math.remainder(die.angle - self._lying.angle, die.symmetry)) > TURNED_DEGREES:
            return True
        if before.shape == now.shape:
            # A bumped camera moves the die together with everything else.
            x, y = np.multiply(cv2.phaseCorrelate(before, now)[0], columns / THUMB_PIXELS)
            apart = min(apart, _faces_apart(die, self._lying, (x, y)))
        return apart > KNOCK_FACES


def _faces_apart(die: DieReading, earlier: DieReading, bump: Point = (0, 0)) -> float:
    if die.centre is None or earlier.centre is None:
        return math.inf
    return math.dist(die.centre, np.add(earlier.centre, bump)) / max(earlier.size, 1)


def _thumbnail(frame: Image) -> Array:
    size = THUMB_PIXELS, max(1, round(THUMB_PIXELS * frame.shape[0] / frame.shape[1]))
    thumb: Array = cv2.cvtColor(cv2.resize(frame, size), cv2.COLOR_BGR2GRAY).astype(np.float32)
    return thumb
