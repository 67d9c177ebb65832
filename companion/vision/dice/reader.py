"""Reads the top face of a taught die."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from calibration.images import Array, Image, is_grey
from companion.vision.aligning import centre_of, degrees_of, side_of
from companion.vision.dice import hiding
from companion.vision.dice.faces import Die
from companion.vision.dice.reading import DieReading
from companion.vision.dice.search import Box, Search, any_clear, whole
from companion.vision.dice.sightings import Sighting, top_faces
from companion.words import _

WATCH_SHRINK = 8  # leaves the smallest face four pixels
CHANGE_LEVELS = 12  # above the noise of a dim room
MOST_CHANGES, MOST_CHANGED_SHARE = 30, 0.7  # with more, one search of the whole frame is quicker
# Frames without a die, after which the whole table is searched again, should the die have been missed as it fell.
PATIENCE_FRAMES = 12


class DieReader:
    def __init__(self, die: Die) -> None:
        self._die, self._search = die, Search(die)
        self._watched: Array | None = None
        self._last: Sighting | None = None
        self._rolled: Sighting | None = None  # the die, where it was last seen to arrive
        self._missed = 0

    def read(self, photo: Image) -> DieReading:
        if hiding.too_dark(photo, self._die.table):
            return DieReading("unsure", reason=_("It is too dark to see. Is the camera covered?"))
        return self._reading(photo, self._search.at_any_size(photo, whole(photo)), self._die.size)

    def follow(self, frame: Image) -> DieReading:
        if hiding.too_dark(frame, self._die.table):
            return self.read(frame)
        changed = self._changes(frame)
        if self._missed >= PATIENCE_FRAMES:
            changed, self._missed = whole(frame), 0
        lying = self._last and self._search.judge.sighting(frame, self._last.lead, self._last.slant)
        if lying and lying.clear:
            # What has been seen to arrive is the die. Until then it may be a look-alike that just lies there.
            x, y = centre_of(lying.fit.pose)
            elsewhere = [box for box in changed if not (box[0] <= x < box[2] and box[1] <= y < box[3])]
            changed = [] if self._rolled else elsewhere
        found = self._found_in(frame, changed) if changed else []
        if found and top_faces(found)[0].clear and changed != whole(frame):
            self._rolled = top_faces(found)[0]
        elif lying and not any_clear(found):
            found = [lying, *found]
        reading = self._reading(frame, found, self._size)
        self._last = top_faces(found)[0] if found else None
        self._missed = 0 if reading.face else self._missed + 1
        return reading

    @property
    def _size(self) -> float:
        return side_of(self._rolled.fit.pose) if self._rolled else self._die.size

    def _found_in(self, frame: Image, boxes: list[Box]) -> list[Sighting]:
        if self._rolled is None:
            return self._search.at_any_size(frame, boxes)
        found = self._search.at_size(frame, boxes, self._size, self._rolled.slant)
        if not found and boxes == whole(frame):  # the camera may have been moved
            return self._search.at_any_size(frame, boxes)
        return found

    def _changes(self, frame: Image) -> list[Box]:
        """Where the frame differs from the one before."""
        size = (max(1, frame.shape[1] // WATCH_SHRINK), max(1, frame.shape[0] // WATCH_SHRINK))
        twice = cv2.resize(frame, (size[0] * 2, size[1] * 2))
        before, self._watched = self._watched, cv2.resize(twice, size, interpolation=cv2.INTER_AREA)
        if before is None or before.shape != self._watched.shape:
            self._last = self._rolled = None
            return whole(frame)
        exposure = (sum(cv2.mean(self._watched)) + 1) / (sum(cv2.mean(before)) + 1)
        blue, green, red = cv2.split(cv2.absdiff(self._watched, cv2.convertScaleAbs(before, alpha=exposure)))
        changed = (cv2.max(cv2.max(blue, green), red) > CHANGE_LEVELS).astype(np.uint8)
        reach = 2 * math.ceil(min(self._size, 80) / WATCH_SHRINK) + 1
        boxes = cv2.connectedComponentsWithStats(cv2.dilate(changed, np.ones((reach, reach), np.uint8)))[2][1:, :4]
        if len(boxes) > MOST_CHANGES or (boxes[:, 2] * boxes[:, 3]).sum() > changed.size * MOST_CHANGED_SHARE:
            return whole(frame)
        return [(x, y, x + wide, y + high) for x, y, wide, high in (boxes * WATCH_SHRINK).tolist()]

    def _reading(self, photo: Image, found: Sequence[Sighting], size: float) -> DieReading:
        if not any_clear(found) and is_grey(photo) and not is_grey(self._die.table):
            return DieReading("unsure", reason=_("This photo is grey, and I need to see the colours."))
        if not found:
            if hiding.something_reaches_in(photo, size, self._die.table):
                return DieReading("unsure", reason=_("I can't see the die. Roll again where I can see it."))
            return DieReading("seen")
        best, *others = top_faces(found)
        centre, size, face = centre_of(best.fit.pose), side_of(best.fit.pose), self._die.faces[best.face]
        if not best.clear or any(other.clear and other.face != best.face for other in others):
            return DieReading("unsure", None, centre, size=size, reason=_("I can't read the die. Please roll again."))
        return DieReading("seen", face.name, centre, degrees_of(best.upright), size, face.symmetry)
