"""From what is in each place of the house to a reading."""

from calibration.images import Image, is_grey
from companion.games.cat.house import House
from companion.games.cat.reading import HouseReading
from companion.games.cat.rules import FIRES, SPOTS
from companion.vision.core.geometry import outline_of
from companion.vision.core.quality import grey_words, is_dark, too_dark_words
from companion.vision.slots.reader import Occupancy, SlotReader
from companion.vision.spec.marks import Mark
from companion.words import _


class HouseReader:
    def __init__(self, house: House) -> None:
        self._reader = SlotReader(house.model)
        self._last: tuple[Occupancy, HouseReading] | None = None

    def read(self, photo: Image) -> HouseReading:
        seen = self._reader.read(photo)
        return reading_of(seen) if seen else _not_found(photo)

    def follow(self, frame: Image) -> HouseReading:
        seen = self._reader.follow(frame)
        if seen is None:
            return _not_found(frame)
        if self._last is None or self._last[0] is not seen:
            self._last = seen, reading_of(seen)
        return self._last[1]

    def unsure(self, reason: str) -> HouseReading:
        return HouseReading(reason=reason, found=False)


def reading_of(seen: Occupancy) -> HouseReading:
    spots = dict(zip(SPOTS, seen.slots, strict=True))
    fires = {spot: size for spot, found in spots.items() for size in FIRES if found.sure and found.label == size}
    unclear = frozenset(spot for spot, found in spots.items() if not found.sure)
    reason = ""
    if unclear:
        reason = _("I can't see what is on spot {spot}.").format(spot=min(unclear))
    elif seen.stand is None:
        reason = _("I can't see which space the firefighter is on.")
    marks = [Mark(outline_of(seen.board.corners))]
    marks += [Mark((spots[spot].centre,), "right", "", 0.6 * spots[spot].side) for spot in fires]
    marks += [Mark((spots[spot].centre,), "unsure", "?", 0.6 * spots[spot].side) for spot in sorted(unclear)]
    if seen.figure and seen.stand is not None:
        marks.append(Mark((seen.figure.centre,), "plain", str(seen.stand), seen.figure.side))
    # Only the board is flat and aligned to the pixel, as it takes to judge the camera by.
    return HouseReading(fires, seen.stand, unclear, reason, drawn=marks, detections=[seen.board])


def _not_found(photo: Image) -> HouseReading:
    if is_dark(photo):
        return HouseReading(reason=too_dark_words(), found=False)
    return HouseReading(reason=grey_words() if is_grey(photo) else _("I can't see the house."), found=False)
