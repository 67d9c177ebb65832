"""Keeps track of the die through a game, and searches as little of each frame as it can."""

from itertools import product

from calibration.images import Array, Image
from companion.vision.aligning import centre_of
from companion.vision.dice.changes import Changes
from companion.vision.dice.faces import Die
from companion.vision.dice.search import Box, Search, any_clear, around, whole
from companion.vision.dice.sightings import MOST_MISFIT, Sighting, top_faces

# A lost die may have been missed as it fell, so the table is searched again: in so many parts each way, one a frame.
SWEEP_PARTS = 3
BUMP_FACES = 4  # how far a knock on the camera moves the die


class Follower:
    def __init__(self, die: Die, search: Search) -> None:
        self._die, self._search, self._changes = die, search, Changes()
        self._last: Sighting | None = None
        self._known: Sighting | None = None  # the die when it was last read, for its size under this camera
        self._arrived = False  # what is seen to arrive is the die; what just lies there may be a look-alike
        self._unswept: list[Box] = []

    def sightings(self, frame: Image, awaited: bool) -> list[Sighting]:
        """Best first. Without any, the die may still be somewhere that was not searched."""
        changed = self._changes.since_last(frame, self._looks[0])
        lying = self._last and self._search.judge.sighting(frame, self._last.lead, self._last.slant)
        if lying and lying.clear:
            elsewhere = [] if self._arrived else [box for box in changed or () if not _holds(box, lying)]
            found = self._arrivals(frame, elsewhere, thorough=awaited)
        elif changed is None:
            found = self._anywhere(frame)
        else:
            found = self._arrivals(frame, changed, thorough=awaited or self._known is not None)
        if lying and not any_clear(found):
            found.append(lying)
        # Among a game's pieces something always looks a little like a die, and nobody must be told to roll it again.
        found = [one for one in found if one.fit.misfit < MOST_MISFIT]
        if not found and self._last:
            self._unswept = _parts(frame, self._looks[0])
        elif not found and self._unswept:
            found = self._search.clear_ones(frame, [self._unswept.pop()], *self._looks)
        found = top_faces(found)
        self._last = found[0] if found else None
        if found and found[0].clear:
            self._known = found[0]
        return found

    @property
    def _looks(self) -> tuple[float, Array]:
        """A face's size and slant."""
        return (self._known.size, self._known.slant) if self._known else (self._die.size, self._die.slant)

    def _arrivals(self, frame: Image, boxes: list[Box], thorough: bool) -> list[Sighting]:
        """While nobody has a reason to roll, what arrives is mostly tokens and cards, and a quick look will do."""
        if not boxes:
            return []
        found = (self._search.at_size if thorough else self._search.clear_ones)(frame, boxes, *self._looks)
        if thorough and not self._arrived:  # the camera may be nearer or farther than it was
            found = self._search.or_other_sizes(frame, boxes, found)
        self._arrived |= any_clear(found)
        return found

    def _anywhere(self, frame: Image) -> list[Sighting]:
        self._arrived, (size, slant) = False, self._looks
        near = [around(centre_of(self._last.fit.pose), BUMP_FACES * size)] if self._last else []
        found = self._search.clear_ones(frame, near, size, slant) or self._search.clear_ones(
            frame, whole(frame), size, slant
        )
        if found or (self._search.taught_overhead(frame) and not self._last):
            return found
        return self._search.or_other_sizes(frame, whole(frame), found)


def _holds(box: Box, sighting: Sighting) -> bool:
    x, y = centre_of(sighting.fit.pose)
    return box[0] <= x < box[2] and box[1] <= y < box[3]


def _parts(frame: Image, face_width: float) -> list[Box]:
    """They overlap by a face."""
    high, wide, lap = frame.shape[0] // SWEEP_PARTS, frame.shape[1] // SWEEP_PARTS, round(face_width)
    corners = product(range(0, SWEEP_PARTS * wide, wide or 1), range(0, SWEEP_PARTS * high, high or 1))
    return [(x, y, x + wide + lap, y + high + lap) for x, y in corners]
