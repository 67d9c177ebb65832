"""What a photo shows of a die."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from calibration.images import Point
from companion.vision.core.templates import Detection
from companion.vision.spec.marks import Mark
from companion.vision.spec.parts import Answer, Statement
from companion.vision.spec.sight import Locate
from companion.words import _


@dataclass(frozen=True)
class DieReading:
    verdict: Literal["seen", "unsure"]
    face: str | None = None  # None with "seen": there is no die
    centre: Point | None = None  # also where a die is found but is cocked or partly hidden
    angle: float = 0  # degrees clockwise from the face as it was taught
    size: float = 0  # the face's width in pixels
    symmetry: int = 360  # degrees after which this face looks the same; 0 if it is round
    reason: str = ""
    doubt: Detection | None = None  # the likeliest face of a die that was not read for sure, with its rivals
    found: Detection | None = None  # the best match where the die lies, sure or not
    spares: tuple[Point, ...] = ()  # in play: where other dice lie
    searching: bool = False  # in play: it is lost, and not all of the table has been searched yet
    names: Mapping[str, str] = field(default_factory=dict, compare=False)  # of a game's faces, in the players' words

    @property
    def detections(self) -> Sequence[Detection]:
        return [self.found] if self.found else []

    def as_json(self, locate: Locate) -> dict[str, Any]:
        told: dict[str, Any] = {"verdict": self.verdict, "face": self.face}
        if self.centre:
            told["centre"] = locate(self.centre)
        if self.face:
            told["angle"] = round(self.angle)
        if self.reason:
            told["reason"] = self.reason
        return told

    def words(self) -> str:
        if self.verdict == "unsure":
            return self.reason
        if self.face is None:
            return _("I see no die.")
        return _("The die shows: {face}.").format(face=self.names.get(self.face, self.face))

    def statements(self) -> Sequence[Statement]:
        faces = dict[Answer, str]([(None, _("None")), *self.names.items()])
        return [Statement(("face",), _("The die"), faces)] if self.names else []

    def marks(self) -> Sequence[Mark]:
        if self.centre is None:
            return []
        x, y = self.centre
        if self.face is None:
            return [Mark((self.centre,), "unsure", "", self.size)]
        ring, name = Mark((self.centre,), "right", "", self.size), Mark(((x, y - 1.4 * self.size),), "right", self.face)
        return [ring] if self.names else [ring, name]  # the picture's font has only English letters
