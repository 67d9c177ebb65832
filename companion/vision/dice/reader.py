"""Reads the top face of a taught die."""

from collections.abc import Sequence

from calibration.images import Image, is_grey
from companion.vision.aligning import centre_of, degrees_of
from companion.vision.dice import hiding
from companion.vision.dice.faces import Die
from companion.vision.dice.following import Follower
from companion.vision.dice.reading import DieReading
from companion.vision.dice.search import Search, any_clear, whole
from companion.vision.dice.sightings import Sighting, top_faces
from companion.words import _


class DieReader:
    def __init__(self, die: Die) -> None:
        self._die, self._search = die, Search(die)
        self._follower = Follower(die, self._search)

    def read(self, photo: Image) -> DieReading:
        if hiding.too_dark(photo, self._die.table):
            return DieReading("unsure", reason=_("It is too dark to see. Is the camera covered?"))
        die = self._die
        found = self._search.at_size(photo, whole(photo), die.size, die.slant)
        hidden = not any_clear(found) and hiding.something_reaches_in(photo, die.size, die.table)
        # Under the lesson's camera, an arm explains a missing die better than another distance does.
        if not hidden or photo.shape[:2] != die.photo_shape:
            found = self._search.or_other_sizes(photo, whole(photo), found)
        if found or hidden or self._lacks_colour(photo):
            return self._reading(photo, top_faces(found))
        return DieReading("seen")

    def follow(self, frame: Image, awaited: bool = True) -> DieReading:
        """It never says that there is no die, as it does not look everywhere. It looks harder for an awaited roll."""
        if hiding.too_dark(frame, self._die.table):
            return self.read(frame)
        return self._reading(frame, self._follower.sightings(frame, awaited))

    def _lacks_colour(self, photo: Image) -> bool:
        return is_grey(photo) and not is_grey(self._die.table)

    def _reading(self, photo: Image, found: Sequence[Sighting]) -> DieReading:
        if not any_clear(found) and self._lacks_colour(photo):
            return DieReading("unsure", reason=_("This photo is grey, and I need to see the colours."))
        if not found:
            return DieReading("unsure", reason=_("I can't see the die. Roll again where I can see it."))
        best, *others = found
        centre, size, face = centre_of(best.fit.pose), best.size, self._die.faces[best.face]
        if not best.clear or any(other.clear and other.face != best.face for other in others):
            return DieReading("unsure", None, centre, size=size, reason=_("I can't read the die. Please roll again."))
        return DieReading("seen", face.name, centre, degrees_of(best.upright), size, face.symmetry)
