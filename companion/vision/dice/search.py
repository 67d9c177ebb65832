"""Searches parts of a photo for the die: as it was taught, then leaning, then nearer and farther."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from calibration.images import Array, Image
from companion.vision.aligning import side_of
from companion.vision.dice.faces import Die, rotation
from companion.vision.dice.sightings import MOST_MISFIT, RIVAL_CORRELATION, Judge, Sighting
from companion.vision.dice.spotting import Lead, Spotter

# A true face correlates above 0.8, and in hard light above 0.7. At a guessed size, only a good one is believed.
LEAST_CORRELATION, LEAST_AT_OTHER_SIZES = 0.6, 0.75
MOST_LEADS = 14  # nine fires may look more like a face than the die does in poor light
LEAST_FACE_PIXELS = 28
SIZE_STEP = 1.3  # what one search covers
# A face narrower than this share of the lesson's photos was taught from the camera's place in play.
OVERHEAD_SHARE = 1 / 30
# A die on its edge shows two faces, each this much as wide as it is long.
LEANS = [rotation(turn) @ np.diag([0.72, 1]) @ rotation(-turn) for turn in range(0, 180, 36)]
LEAST_FLAT_SHARE = 0.88
MOST_LEANING_PLACES = 3

Box = tuple[int, int, int, int]  # left, top, right, bottom


def whole(photo: Image) -> list[Box]:
    return [(0, 0, photo.shape[1], photo.shape[0])]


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
        found = self._judged(photo, leads, LEAST_CORRELATION, slant)
        # A face that leans is smaller than one that lies flat, and a simple picture may pass for flat all the same.
        if _holds_die([one for one in found if side_of(one.fit.pose) > LEAST_FLAT_SHARE * size]):
            return found
        reach = round(1.5 * size)
        middles = (lead.pose[:, 2].astype(int).tolist() for lead in leads[:MOST_LEANING_PLACES] if lead.score > 0.45)
        near = [(max(0, x - reach), max(0, y - reach), x + reach, y + reach) for x, y in middles]
        leaning = [lead for lean in LEANS for lead in self._leads(photo, near, size, slant @ lean, most=4)]
        return found + self._judged(photo, leaning, LEAST_AT_OTHER_SIZES, slant)

    def at_any_size(self, photo: Image, boxes: Sequence[Box]) -> list[Sighting]:
        found = self.at_size(photo, boxes, self._die.size, self._die.slant)
        if _holds_die(found):
            return found
        for sizes, slant in self._other_sizes(photo):
            leads = [lead for size in sizes for lead in self._leads(photo, boxes, size, slant)]
            if any_clear(others := self._judged(photo, leads, LEAST_AT_OTHER_SIZES, slant)):
                return others
        return found  # at other sizes, too many things look a little like a die

    def _other_sizes(self, photo: Image) -> Iterator[tuple[list[float], Array]]:
        die, longest = self._die, max(photo.shape[:2])
        resized = die.size * longest / max(die.photo_shape)
        if abs(math.log(resized / die.size)) > 0.1 and resized >= LEAST_FACE_PIXELS * 0.65:
            yield [resized], die.slant
        overhead = die.size < max(die.photo_shape) * OVERHEAD_SHARE and longest <= max(die.photo_shape)
        sizes = [die.size * SIZE_STEP**power for power in (range(-1, 2) if overhead else range(-12, 9))]
        least = min(LEAST_FACE_PIXELS, die.size / SIZE_STEP)
        # Another distance most likely means another camera, and that one looks straight down.
        searched = die.size if abs(die.slant - np.eye(2)).max() < 0.05 else None
        yield [size for size in sizes if least <= size <= min(photo.shape[:2]) / 3 and size != searched], np.eye(2)

    def _leads(self, photo: Image, boxes: Sequence[Box], size: float, slant: Array, most: int = 0) -> list[Lead]:
        leads = (
            lead
            for left, top, right, bottom in boxes
            for lead in self._spotter.leads(photo[top:bottom, left:right], size, slant, (left, top), most)
        )
        return sorted(leads, key=lambda lead: -lead.score)

    def _judged(self, photo: Image, leads: Sequence[Lead], least: float, slant: Array) -> list[Sighting]:
        found: list[Sighting] = []
        for lead in sorted(leads, key=lambda lead: -lead.score)[:MOST_LEADS]:
            clear = (one for one in found if one.clear)
            outdone = (one.apart(lead.pose) < 0.2 or lead.score < one.lead.score - RIVAL_CORRELATION for one in clear)
            if lead.score > least and not any(outdone) and (sighting := self.judge.sighting(photo, lead, slant)):
                found.append(sighting)
        return found
