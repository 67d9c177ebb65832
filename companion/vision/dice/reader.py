"""Reads the top face of a taught die."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image, is_grey
from companion.vision.aligning import degrees_of, side_of, slant_of
from companion.vision.dice import hiding
from companion.vision.dice.faces import (
    Die,
)
from companion.vision.dice.fitting import Fit, Place, Template
from companion.vision.dice.reading import DieReading
from companion.vision.dice.spotting import Lead, Spotter
from companion.words import _

LEAST_CORRELATION = 0.6  # a true face scores above 0.8, and in hard light above 0.7
RIVAL_CORRELATION = 0.15  # faces that correlate within this of the best are fitted too
MOST_LEADS = 14  # nine fires may look more like a face than the die does in poor light
# As shares of a picture's contrast. Noise, blur and highlights stay below; a finger or another picture does not.
MOST_MISFIT, MOST_BLOT = 0.42, 0.85
DOUBTFUL_MISFIT = 0.6  # up to here it may be the die, partly hidden
CLEAN_MISFIT, HOPELESS_MISFIT = 0.12, 0.85  # between them it is worth looking for a shadow, and trying the rivals
MOST_TINT = 2.0  # from a candle-warm lamp to daylight
VEILS = (-0.6, 0.75)  # from a lesson taken in glare to a game played in it
# In tones. A token that bears the same picture has no square around it.
LEAST_EDGES = (0.025, 0.05)  # of the weakest side, and of the next
# Perspective squeezes a flat face by less; a die that leans by 35° or more is squeezed this much.
MOST_SQUEEZE = 1.22
LEAST_LEAD = 0.3  # where 1 is just like the face, and 0 is half way to its look-alike
LEAST_FACE_PIXELS = 26
SIZE_STEP = 1.3  # what one search covers
# A face narrower than this share of the lesson's photos was taught from the camera's place in play.
OVERHEAD_SHARE = 1 / 30
WATCH_SHRINK = 8
CHANGE_LEVELS = 12  # above the noise of a dim room
# Frames without a die, after which the whole table is searched again, should the die have been missed as it fell.
PATIENCE_FRAMES = 12

Box = tuple[int, int, int, int]  # left, top, right, bottom


@dataclass(frozen=True)
class Sighting:
    face: int
    fit: Fit
    lead: Lead
    slant: Array
    clear: bool

    @property
    def squeeze(self) -> float:
        return slant_of(np.linalg.solve(self.slant, self.fit.pose[:, :2]))

    def apart(self, pose: Array) -> float:
        """In face widths."""
        return math.dist(self.fit.pose[:, 2], pose[:, 2]) / side_of(self.fit.pose)


class DieReader:
    def __init__(self, die: Die) -> None:
        self._die = die
        self._spotter = Spotter(die)
        self._templates = [Template(face.picture, face.symmetry == 0) for face in die.faces]
        self._watched: Array | None = None
        self._last: Sighting | None = None
        self._shape: Array | None = None  # of a face in this game's frames, once the die has been seen to move
        self._missed = 0

    def read(self, photo: Image) -> DieReading:
        if hiding.too_dark(photo, self._die.table):
            return DieReading("unsure", reason=_("It is too dark to see. Is the camera covered?"))
        return self._reading(photo, self._search(photo, [(0, 0, photo.shape[1], photo.shape[0])], None))

    def follow(self, frame: Image) -> DieReading:
        if hiding.too_dark(frame, self._die.table):
            return self.read(frame)
        changed, whole = self._changes(frame), [(0, 0, frame.shape[1], frame.shape[0])]
        if changed is None or self._missed >= PATIENCE_FRAMES:
            changed, self._missed = whole, 0
        last = self._last
        lying = self._sighting(frame, last.lead, last.slant) if last else None
        if last and lying and lying.clear:
            x, y = lying.fit.pose[:, 2]
            # A die that has been seen to move is the die. Until then it may be a look-alike that just lies there.
            changed = [] if self._shape is not None else [b for b in changed if not _holds(b, x, y)]
        found = self._search(frame, changed, self._shape)
        if self._shape is not None and changed == whole and not any(one.clear for one in found):
            found += self._search(frame, whole, None)  # the camera may have been moved
        if lying and not any(one.clear for one in found):
            found = [lying, *found]
        reading = self._reading(frame, found)
        self._last = _top_faces(found)[0] if found else None
        self._missed = 0 if reading.face else self._missed + 1
        if self._last and reading.face and self._last is not lying and changed != whole:
            self._shape = self._last.slant * side_of(self._last.fit.pose)
        return reading

    def _changes(self, frame: Image) -> list[Box] | None:
        """Where the frame differs from the one before; None if there is none to compare with."""
        size = (max(1, frame.shape[1] // WATCH_SHRINK), max(1, frame.shape[0] // WATCH_SHRINK))
        twice = cv2.resize(frame, (size[0] * 2, size[1] * 2))
        before, self._watched = self._watched, cv2.resize(twice, size, interpolation=cv2.INTER_AREA)
        if before is None or before.shape != self._watched.shape:
            self._last = self._shape = None
            return None
        exposure = (sum(cv2.mean(self._watched)) + 1) / (sum(cv2.mean(before)) + 1)
        blue, green, red = cv2.split(cv2.absdiff(self._watched, cv2.convertScaleAbs(before, alpha=exposure)))
        changed = (cv2.max(cv2.max(blue, green), red) > CHANGE_LEVELS).astype(np.uint8)
        face = self._die.size if self._shape is None else side_of(self._shape)
        reach = 2 * math.ceil(min(face, max(frame.shape) / 20) / WATCH_SHRINK) + 1
        boxes = cv2.connectedComponentsWithStats(cv2.dilate(changed, np.ones((reach, reach), np.uint8)))[2][1:, :4]
        if len(boxes) > 30 or (boxes[:, 2] * boxes[:, 3]).sum() > changed.size * 0.7:
            return [(0, 0, frame.shape[1], frame.shape[0])]
        return [(x, y, x + wide, y + high) for x, y, wide, high in (boxes * WATCH_SHRINK).tolist()]

    def _shapes(self, photo: Image) -> Iterator[list[Array]]:
        """What a face may look like in this photo: first as it was taught, then nearer and farther."""
        die, longest = self._die, max(photo.shape[:2])
        resized = die.size * longest / max(die.photo_shape)
        yield [die.slant * die.size]
        if abs(math.log(resized / die.size)) > 0.1 and resized >= LEAST_FACE_PIXELS * 0.7:
            yield [die.slant * resized]
        sizes = [die.size * SIZE_STEP**power for power in range(-12, 9)]
        if die.size < max(die.photo_shape) * OVERHEAD_SHARE and longest <= max(die.photo_shape):
            sizes = [die.size / SIZE_STEP, die.size, die.size * SIZE_STEP]
        # Another distance most likely means another camera, and that one looks straight down.
        upright = slant_of(die.slant) < 1.1
        least = min(LEAST_FACE_PIXELS, die.size / SIZE_STEP)
        sizes = [size for size in sizes if least <= size <= min(photo.shape[:2]) / 3]
        yield [np.eye(2) * size for size in sizes if not (upright and size == die.size)]

    def _search(self, photo: Image, boxes: Sequence[Box], known: Array | None) -> list[Sighting]:
        doubtful: list[Sighting] = []
        for attempt, shapes in enumerate(self._shapes(photo) if known is None else [[known]]):
            leads = [
                (lead, shape / side_of(shape))
                for shape in shapes
                for left, top, right, bottom in boxes
                for lead in self._spotter.leads(photo[top:bottom, left:right], shape, (left, top))
                if lead.score > LEAST_CORRELATION
            ]
            found: list[Sighting] = []
            for lead, slant in sorted(leads, key=lambda pair: -pair[0].score)[:MOST_LEADS]:
                clear = [one for one in found if one.clear]
                if any(one.apart(lead.pose) < 0.2 or lead.score < one.lead.score - RIVAL_CORRELATION for one in clear):
                    continue
                if sighting := self._sighting(photo, lead, slant):
                    found.append(sighting)
            if any(one.clear for one in found):
                return found
            if attempt == 0:  # at other sizes, too many things look a little like a die
                doubtful = found
        return doubtful

    def _sighting(self, photo: Image, lead: Lead, slant: Array) -> Sighting | None:
        place = Place(photo, lead.pose)
        first, *rivals = (
            f for f in np.argsort(-lead.scores)[:4].tolist() if lead.scores[f] > lead.score - RIVAL_CORRELATION
        )
        fit = self._templates[first].fit(place, lead.pose, slant)
        if fit.misfit > CLEAN_MISFIT and self._templates[first].lift_shadow(place, fit.pose):
            fit = self._templates[first].fit(place, fit.pose, slant)
        if fit.misfit > HOPELESS_MISFIT:
            return None
        fits = {first: fit} | {face: self._templates[face].fit(place, lead.poses[face], slant) for face in rivals}
        # A fit that has shrunk, grown or wandered far has found something else.
        fits = {face: fit for face, fit in fits.items() if 0.8 < side_of(fit.pose) / side_of(lead.poses[face]) < 1.25}
        if not fits:
            return None
        face = min(fits, key=lambda face: fits[face].misfit)
        fit, template = fits.pop(face), self._templates[face]
        if fit.misfit > DOUBTFUL_MISFIT or fit.tint > MOST_TINT or not VEILS[0] < fit.veil < VEILS[1]:
            return None
        if template.corners(place, fit.pose) > self._die.corner_slack:
            return None
        edges = template.edges(place, fit.pose)
        if edges[1] < LEAST_EDGES[1]:
            return None
        clear = (
            fit.misfit < MOST_MISFIT
            and fit.blot < MOST_BLOT
            and (edges[0] > LEAST_EDGES[0] or fit.misfit < CLEAN_MISFIT)  # a white side may lie on a white check
            and slant_of(np.linalg.solve(slant, fit.pose[:, :2])) < MOST_SQUEEZE
            and all(
                template.lead_over(place, fit, self._templates[rival], other) > LEAST_LEAD
                for rival, other in fits.items()
                if other.misfit < DOUBTFUL_MISFIT
            )
        )
        return Sighting(face, fit, lead, slant, bool(clear))

    def _reading(self, photo: Image, found: Sequence[Sighting]) -> DieReading:
        if not any(one.clear for one in found) and is_grey(photo) and not is_grey(self._die.table):
            return DieReading("unsure", reason=_("This photo is grey, and I need to see the colours."))
        if not found:
            width = self._die.size if self._shape is None else side_of(self._shape)
            if hiding.something_reaches_in(photo, width, self._die.table):
                return DieReading("unsure", reason=_("I can't see the die. Is something over it?"))
            return DieReading("seen")
        best, *others = _top_faces(found)
        pose, face = best.fit.pose, self._die.faces[best.face]
        centre, size = (float(pose[0, 2]), float(pose[1, 2])), side_of(pose)
        if not best.clear or any(other.clear and other.face != best.face for other in others):
            return DieReading("unsure", None, centre, size=size, reason=_("I can't read the die. Roll again."))
        angle = degrees_of(np.linalg.solve(best.slant, pose))
        return DieReading("seen", face.name, centre, angle, size, face.symmetry)


def _holds(box: Box, x: float, y: float) -> bool:
    return box[0] <= x < box[2] and box[1] <= y < box[3]


def _top_faces(found: Sequence[Sighting]) -> list[Sighting]:
    """The best first, without what is only a side of a die or a poorer look at the same face."""

    def beats(one: Sighting, other: Sighting) -> bool:
        if one.clear != other.clear:
            return one.clear
        if one.apart(other.fit.pose) < 0.5:
            return one.fit.misfit < other.fit.misfit
        if one.apart(other.fit.pose) < 1.3:
            return one.squeeze < other.squeeze - 0.08
        return one.fit.misfit < other.fit.misfit / 2

    ranked = sorted(found, key=lambda one: (not one.clear, one.fit.misfit))
    return [one for one in ranked if not any(beats(other, one) for other in ranked)] or ranked
