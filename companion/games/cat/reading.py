"""What a photo shows of the house."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from calibration.images import Point
from companion.games.cat.rules import CAT_SPACE, SPOTS, TRUCK, Size
from companion.vision.board.api import Detection
from companion.vision.spec.marks import Mark
from companion.vision.spec.parts import Answer, Statement
from companion.vision.spec.sight import Locate
from companion.words import _, listed


@dataclass(frozen=True)
class HouseReading:
    """Whatever is clear is given, even where the whole is unsure."""

    fires: Mapping[int, Size] = field(default_factory=dict)  # by spot
    firefighter: int | None = None  # his space
    unclear: frozenset[int] = frozenset()  # spots that may burn or not
    reason: str = ""  # why it is unsure
    found: bool = True  # the house itself
    burning: frozenset[int] = frozenset()  # of the unclear spots, those where only the size is in doubt
    outline: tuple[Point, ...] = field(default=(), compare=False)
    drawn: Sequence[Mark] = field(default=(), compare=False)
    detections: Sequence[Detection] = field(default=(), compare=False)

    @property
    def verdict(self) -> str:
        return "seen" if self.found and self.firefighter is not None and not self.unclear else "unsure"

    def as_json(self, locate: Locate) -> dict[str, Any]:
        fires = {str(spot): size for spot, size in sorted(self.fires.items())}
        told = {"verdict": self.verdict, "fires": fires, "firefighter": self.firefighter}
        return told if self.verdict == "seen" else {**told, "unclear": sorted(self.unclear), "reason": self.reason}

    def words(self) -> str:
        if self.verdict == "unsure":
            return self.reason
        said = [
            _("The firefighter is on the truck.")
            if self.firefighter == TRUCK
            else _("The firefighter is on space {space}.").format(space=self.firefighter)
        ]
        for size, sentence in (("large", _("Large fires: {spots}.")), ("small", _("Small fires: {spots}."))):
            if spots := [str(spot) for spot in sorted(self.fires) if self.fires[spot] == size]:
                said.append(sentence.format(spots=listed(spots)))
        return " ".join(said)

    def statements(self) -> Sequence[Statement]:
        fires: dict[Answer, str] = {None: _("No fire"), "small": _("Small fire"), "large": _("Large fire")}
        spaces: dict[Answer, str] = {n: _("The truck") if n == TRUCK else str(n) for n in range(CAT_SPACE + 1)}
        spots = (Statement(("fires", str(spot)), _("Spot {spot}").format(spot=spot), fires) for spot in SPOTS)
        return [Statement(("firefighter",), _("The firefighter"), spaces), *spots]

    def marks(self) -> Sequence[Mark]:
        return self.drawn
