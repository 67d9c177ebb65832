"""From what is on each place of the house to a reading."""

from dataclasses import replace

from calibration.images import Image, is_grey
from companion.games.cat.house import FIREFIGHTER, SPACE_PLACES, SPOT_PLACES, House
from companion.games.cat.reading import HouseReading
from companion.games.cat.rules import FIRES, SPOTS
from companion.vision.board.reader import NOTHING, Occupancy, PlaceReader, why_unseen
from companion.vision.spec.marks import Mark
from companion.words import _


class HouseReader:
    def __init__(self, house: House) -> None:
        self._reader = PlaceReader(house.board)
        self._last: tuple[Occupancy, HouseReading] | None = None

    def read(self, photo: Image) -> HouseReading:
        return self._reading(None if is_grey(photo) else self._reader.read(photo), photo)

    def follow(self, frame: Image) -> HouseReading:
        return self._reading(None if is_grey(frame) else self._reader.follow(frame), frame)

    def unsure(self, reason: str) -> HouseReading:
        return HouseReading(reason=reason, found=False)

    def _reading(self, seen: Occupancy | None, photo: Image) -> HouseReading:
        if seen is None:
            return self.unsure(why_unseen(photo) or _("I can't see the house."))
        if self._last is None or self._last[0] is not seen:
            reading = _reading_of(seen, self._reader.place_of(seen, FIREFIGHTER, SPACE_PLACES))
            burning = (spot for spot in reading.unclear if self._reader.is_one_of(seen, SPOT_PLACES[spot - 1], FIRES))
            self._last = seen, replace(reading, burning=frozenset(burning))
        return self._last[1]


def _reading_of(seen: Occupancy, firefighter: int | None) -> HouseReading:
    on = {spot: seen.on[place] for spot, place in zip(SPOTS, SPOT_PLACES, strict=True)}
    at = {spot: (seen.places[place],) for spot, place in zip(SPOTS, SPOT_PLACES, strict=True)}
    fires = {spot: size for spot in SPOTS for size in FIRES if on[spot] == size}
    unclear = frozenset(spot for spot in SPOTS if on[spot] != NOTHING and spot not in fires)
    marks = [Mark(seen.outline), *(Mark(at[spot], "right", "", seen.radius) for spot in fires)]
    marks += [Mark(at[spot], "unsure", "?", seen.radius) for spot in sorted(unclear)]
    space, reason = None, _("I can't see which space the firefighter is on.")
    if firefighter is not None:
        space, reason = SPACE_PLACES.index(firefighter), ""
        marks.append(Mark((seen.places[firefighter],), "plain", str(space), seen.radius))
    if unclear:
        reason = _("I can't see what is on spot {spot}.").format(spot=min(unclear))
    return HouseReading(fires, space, unclear, reason, outline=seen.outline, drawn=marks, detections=[seen.board])
