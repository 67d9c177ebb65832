"""Reads the top face of a taught die."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from calibration.images import Image, Point, is_grey
from companion.vision.core import quality
from companion.vision.core.geometry import Pyramid
from companion.vision.core.templates import Detection, Template
from companion.vision.dice import finding
from companion.vision.dice.faces import BLOT_CORRELATION, OTHER_LIGHT, Die, Faces, cut, face_template, leans
from companion.vision.dice.following import Follower
from companion.vision.dice.reading import DieReading
from companion.vision.dice.search import BETTER_MATCH, DieSearch, Roll
from companion.words import _

SMALL_SHARE = 0.45  # of the taught width
DIM_SHARE = 0.4  # of the table's level in the lesson: in so much light a die still shows plainly
PLAINLY_SOLID = 0.98  # of the close look's confidence: its sides or its shadow show


class DieReader:
    def __init__(self, die: Die, names: Callable[[], Mapping[str, str]] = dict) -> None:
        self._names = names  # of its faces, in the table's language
        self._die, self._follower = die, Follower(die)
        self._doubt: Detection | None = None
        self._faces = Faces(die.templates, die.calibration)

    def add_example(self, template: Template, /) -> None:
        """One more picture of a face, cut at the pose of a `doubt` or of that face among its rivals."""
        if all(face.name != template.label for face in self._die.faces):
            raise ValueError(f"the die has no face {template.label!r}")
        example = face_template(template.label, template.picture)
        self._faces = Faces([*self._faces.templates, example], self._die.calibration)

    def examples_from(self, frame: Image, answer: str, /) -> list[Template]:
        """The face that was in doubt in the frame last followed, if it may well be the one answered."""
        allowed = [self._doubt, *self._doubt.rivals] if self._doubt else []
        fits = (match for match in allowed if match.label == answer and match.correlation > BLOT_CORRELATION)
        return [Template(answer, cut(Pyramid(frame), match.pose, answer).picture) for match in fits][:1]

    def unsure(self, reason: str) -> DieReading:
        return DieReading("unsure", reason=reason)

    def read(self, photo: Image) -> DieReading:
        return replace(self._read(photo), names=self._names())

    def _read(self, photo: Image) -> DieReading:
        if self._is_dark(photo):
            return DieReading("unsure", reason=quality.too_dark_words())
        pyramid = Pyramid(photo)
        widths, same_camera = self._die.widths(pyramid), pyramid.size == self._die.mounted
        search = DieSearch(pyramid, self._die, self._faces, widths, firmly=same_camera)
        rolls = search.within([(0, 0, *pyramid.size)], finding.face_widths(pyramid, widths))
        if not any(roll.sure for roll in rolls) and (fault := self._camera_fault(photo)):
            return DieReading("unsure", reason=fault)
        dice = [roll for roll in rolls if search.has_size(roll.top) or self._is_the_very_die(roll, min(widths))]
        if not dice and not search.may_have_missed and (same_camera or not rolls):
            return self._reading([]) if finding.shows_a_hand(pyramid, widths[0], same_camera) else DieReading("seen")
        rolls = dice
        # One photo cannot tell a die that leans from a camera that does, so only the lesson's own camera is judged.
        if rolls and same_camera and leans(rolls[0].pose, self._die.slant):
            return _unsure(rolls[0], _("I see the die from the side. It leans, or the camera is too steep."))
        return self._reading(rolls)

    def follow(self, frame: Image, awaited: bool = True, tumbles: Sequence[Point] = ()) -> DieReading:
        """It never says that there is no die, as it does not look everywhere. It looks harder for an awaited roll.

        `tumbles` are where something small has moved by itself.
        """
        reading = self._followed(frame, awaited, tumbles)
        self._doubt, spares = reading.doubt, tuple(roll.top.centre for roll in self._follower.spares)
        return replace(reading, spares=spares, searching=awaited and self._follower.is_searching)

    def _followed(self, frame: Image, awaited: bool, tumbles: Sequence[Point]) -> DieReading:
        rolls = self._follower.rolls(Pyramid(frame), self._faces, awaited, tumbles)
        if not any(roll.sure for roll in rolls) and (fault := self._camera_fault(frame)):
            return DieReading("unsure", reason=fault)
        if rolls and self._follower.is_cocked(rolls[0]):
            return _unsure(rolls[0], _("I can't read the die. Please roll again."))
        return self._reading(rolls)

    def _is_the_very_die(self, roll: Roll, expected: float) -> bool:
        """In spite of its size. A domino has pips too, and a leaflet shows the die's own faces, small and flat."""
        is_solid = roll.top.side > SMALL_SHARE * expected or roll.top.confidence > PLAINLY_SOLID
        return is_solid and (not roll.sure or roll.face.correlation > self._die.correlation - OTHER_LIGHT)

    def _is_dark(self, photo: Image) -> bool:
        """A black cloth with nothing on it is dark in the best light."""
        return quality.is_dark(photo) and quality.usual_level(photo) < DIM_SHARE * self._die.table_level

    def _camera_fault(self, photo: Image) -> str:
        if self._is_dark(photo):
            return quality.too_dark_words()
        return quality.grey_words() if self._die.coloured and is_grey(photo) else ""

    def _reading(self, rolls: list[Roll]) -> DieReading:
        if not rolls:
            return DieReading("unsure", reason=_("I can't see the die. Roll again where I can see it."))
        best, face = rolls[0], rolls[0].face
        equals = (roll.face for roll in rolls if roll.sure and roll.face.correlation > face.correlation - BETTER_MATCH)
        if not best.sure or any(other.label != face.label for other in equals):
            doubt = None if best.sure or not face.correlation else face
            return _unsure(best, _("I can't read the die. Please roll again."), doubt)
        symmetry = self._die.symmetry(face.label)
        return DieReading("seen", face.label, face.centre, face.degrees, best.top.side, symmetry, found=face)


def _unsure(roll: Roll, reason: str, doubt: Detection | None = None) -> DieReading:
    return DieReading("unsure", None, roll.top.centre, size=roll.top.side, reason=reason, doubt=doubt, found=roll.face)
