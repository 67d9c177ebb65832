"""What a photo shows of any board."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from calibration.images import Point
from companion.vision.core.templates import Detection
from companion.vision.spec.marks import Mark
from companion.vision.spec.sight import Locate
from companion.words import _, listed


@dataclass(frozen=True)
class Position:
    on: Mapping[str, str | None] = field(default_factory=dict)  # the kind by place, None if unsure; without the empty
    likely: Mapping[str, str] = field(default_factory=dict)  # for some of the unsure: the kind, or "" for nothing
    reason: str = ""  # why there is no board
    outline: tuple[Point, ...] = field(default=(), compare=False)
    drawn: Sequence[Mark] = field(default=(), compare=False)
    detections: Sequence[Detection] = field(default=(), compare=False)

    def as_json(self, locate: Locate) -> dict[str, Any]:
        return {"verdict": "unsure", "reason": self.reason} if self.reason else {"verdict": "seen", "on": dict(self.on)}

    def words(self) -> str:
        if self.reason:
            return self.reason
        places: dict[str | None, list[str]] = {}
        for place, kind in self.on.items():
            places.setdefault(kind, []).append(place)
        unclear = places.pop(None, [])
        said = [f"{kind}: {listed(its)}." for kind, its in places.items()]
        said += [_("I can't see what is on {places}.").format(places=listed(unclear))] if unclear else []
        return " ".join(said) or _("The board is empty.")

    def marks(self) -> Sequence[Mark]:
        return self.drawn
