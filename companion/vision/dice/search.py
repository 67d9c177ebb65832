"""Searches parts of a photo for the die: as it was taught, then leaning, then nearer and farther."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from calibration.images import Array, Image, Point
from companion.vision.aligning import centre_of, side_of
from companion.vision.dice.faces import Die, rotation
from companion.vision.dice.sightings import CLEAN_MISFIT, MOST_MISFIT, RIVAL_CORRELATION, Judge, Sighting, top_faces
from companion.vision.dice.spotting import Lead, Spotter

# A true face correlates above 0.8, and in hard light above 0.7. At a guessed size, only a good one is believed.
LEAST_CORRELATION, LEAST_AT_OTHER_SIZES = 0.6, 0.75
LEAST_IN_PLAIN_VIEW = 0.8
LEAST_UNLEANED = 0.55  # a leaning face that is taken for a flat one has 0.6 or more, wherever the pixels fall
PATIENCE = 4  # so many poor leads that come to nothing end a search
SAME_PLACE_FACES = 0.12
MOST_CLOSE_LOOKS, LEAST_NEARBY = 2, 0.5  # so many leads, that correlate so well, may lie just beside a face
MOST_LEADS = 14  # nine fires may look more like a face than the die does in poor light
LEAST_FACE_PIXELS = 28
SIZE_STEP = 1.3  # what one search covers
# A face narrower than this share of the lesson's photos was taught from the camera's place in play.
OVERHEAD_SHARE = 1 / 30
# A die on its edge shows two faces, each this much as wide as it is long.
LEANS = [rotation(turn) @ np.diag([0.72, 1]) @ rotation(-turn) for turn in range(0, 180, 36)]
LEAST_FLAT_SHARE = 0.88
MOST_LEANING_PLACES = 2

Box = tuple[int, int, int, int]  # left, top, right, bottom


def whole(photo: Image) -> list[Box]:
    return [(0, 0, photo.shape[1], photo.shape[0])]


def around(middle: Point, reach: float) -> Box:
    left, top, right, bottom = (max(0, round(at + way * reach)) for way in (-1, 1) for at in middle)
    return left, top, right, bottom


def any_clear(found: Sequence[Sighting]) -> bool:
    return any(one.clear for one in found)


def _holds_die(found: Sequence[Sighting]) -> bool:
    """Even if it cannot be read, there is no need to look further."""
    return any(one.clear or one.fit.misfit < 0.7 * MOST_MISFIT for one in found)


class Search:
    def __init__(self, die: Die) -> None:
        self._die, self._spotter, self.judge = die, Spotter(die), Judge(die)

    def at_size(self, photo: Image, boxes: Sequence[Box], size: float, slant: Array) -> list[Sighting]:
        leads = self._leads(photo, boxes, size, slant)
        found = self._flat(photo, leads, LEAST_CORRELATION, size, slant)
        # A face that leans is smaller than one that lies flat, and a simple picture may pass for flat all the same.
        if _holds_die([one for one in found if one.size > LEAST_FLAT_SHARE * size]):
            return found
        likely = [lead for lead in leads[:MOST_LEANING_PLACES] if lead.score > LEAST_UNLEANED]
        near = [around(centre_of(lead.pose), 1.2 * size) for lead in likely]
        leaning = [lead for lean in LEANS for lead in self._leads(photo, near, size, slant @ lean, most=4)]
        return found + self._judged(photo, _best(leaning, MOST_LEANING_PLACES), LEAST_AT_OTHER_SIZES, slant)

    def clear_ones(self, photo: Image, boxes: Sequence[Box], size: float, slant: Array) -> list[Sighting]:
        """Only a die that lies flat and in plain view, which is quicker."""
        found = self._flat(photo, self._leads(photo, boxes, size, slant), LEAST_IN_PLAIN_VIEW, size, slant)
        return found if any_clear(found) else []

    def or_other_sizes(self, photo: Image, boxes: Sequence[Box], found: list[Sighting]) -> list[Sighting]:
        """What was found, unless it is no die and another size shows one."""
        if _holds_die(found):
            return found
        for sizes, slant in self._other_sizes(photo):
            leads = _best([lead for size in sizes for lead in self._leads(photo, boxes, size, slant)], MOST_LEADS)
            size = side_of(leads[0].pose) if leads else 0
            if any_clear(others := self._flat(photo, leads, LEAST_AT_OTHER_SIZES, size, slant)):
                return others
        return found  # at other sizes, too many things look a little like a die

    def taught_overhead(self, photo: Image) -> bool:
        longest = max(self._die.photo_shape)
        return self._die.size < longest * OVERHEAD_SHARE and max(photo.shape[:2]) <= longest

    def _flat(self, photo: Image, leads: Sequence[Lead], least: float, size: float, slant: Array) -> list[Sighting]:
        found = self._judged(photo, leads, least, slant)
        best = top_faces(found)[0] if found else None
        if best and best.clear and best.fit.misfit < CLEAN_MISFIT:
            return found
        # Part of one face may pass for another, as one pip of two does, and hide the true one from the rings.
        likely = [best.lead] if best else [lead for lead in leads[:MOST_CLOSE_LOOKS] if lead.score > LEAST_NEARBY]
        close = [other for lead in likely for other in self._spotter.close_by(photo, lead.pose[:, 2], size, slant)]
        tried = [centre_of(lead.pose) for lead in leads if lead.score > least]
        fresh = [
            lead for lead in close if all(math.dist(centre_of(lead.pose), at) > SAME_PLACE_FACES * size for at in tried)
        ]
        least = max(least, LEAST_AT_OTHER_SIZES, *(lead.score - RIVAL_CORRELATION for lead in likely))
        return found + self._judged(photo, _best(fresh, MOST_CLOSE_LOOKS), least, slant)

    def _other_sizes(self, photo: Image) -> Iterator[tuple[list[float], Array]]:
        die, longest = self._die, max(photo.shape[:2])
        resized = die.size * longest / max(die.photo_shape)
        if abs(math.log(resized / die.size)) > 0.1 and resized >= LEAST_FACE_PIXELS * 0.65:
            yield [resized], die.slant
        powers = range(-1, 2) if self.taught_overhead(photo) else range(-12, 9)
        sizes = [die.size * SIZE_STEP**power for power in powers]
        least = min(LEAST_FACE_PIXELS, die.size / SIZE_STEP)
        # Another distance most likely means another camera, and that one looks straight down.
        searched = die.size if abs(die.slant - np.eye(2)).max() < 0.05 else None
        yield [size for size in sizes if least <= size <= min(photo.shape[:2]) / 3 and size != searched], np.eye(2)

    def _leads(self, photo: Image, boxes: Sequence[Box], size: float, slant: Array, most: int = 0) -> list[Lead]:
        leads = [
            lead
            for left, top, right, bottom in boxes
            for lead in self._spotter.leads(photo[top:bottom, left:right], size, slant, (left, top), most)
        ]
        return _best(leads, MOST_LEADS)

    def _judged(self, photo: Image, leads: Sequence[Lead], least: float, slant: Array) -> list[Sighting]:
        found: list[Sighting] = []
        misses = 0
        for lead in leads:
            clear = (one for one in found if one.clear)
            if lead.score <= least or misses >= PATIENCE:
                break
            if any(one.apart(lead.pose) < SAME_PLACE_FACES or _outdone(lead, one.lead) for one in clear):
                continue
            if sighting := self.judge.sighting(photo, lead, slant):
                found.append(sighting)
            else:
                misses += lead.score < LEAST_IN_PLAIN_VIEW
        return found


def _outdone(lead: Lead, other: Lead) -> bool:
    return lead.score < other.score - RIVAL_CORRELATION


def _best(leads: Sequence[Lead], most: int) -> list[Lead]:
    return sorted(leads, key=lambda lead: -lead.score)[:most]
