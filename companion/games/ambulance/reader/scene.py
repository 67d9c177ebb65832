"""What has been found in one photo so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from companion.games.ambulance.deck import HOSPITAL
from companion.vision.core.geometry import Window
from companion.vision.core.plane import TopView
from companion.vision.core.templates import Detection
from companion.vision.pieces.pack import BACK


@dataclass
class Scene:
    photo: TopView
    scale: float  # against the lesson's photos
    wanted: int  # street cards in the box, with the hospital
    streets: list[Detection] = field(default_factory=list)
    emergencies: list[Detection] = field(default_factory=list)
    lights: list[Detection] = field(default_factory=list)
    ambulance: Detection | None = None  # the card under it
    followed: set[tuple[Detection, str]] = field(default_factory=set)  # the sides of cards that have been looked beyond
    changed: Sequence[Window] | None = None  # since all the cards were last in view; None if that is not known

    def may_have_changed(self, place: Detection) -> bool:
        x, y = place.centre
        return self.changed is None or any(
            left <= x <= right and top <= y <= bottom for left, top, right, bottom in self.changed
        )

    @property
    def cards(self) -> list[Detection]:
        return self.streets + self.emergencies

    @property
    def face_up(self) -> list[Detection]:
        return [card for card in self.streets if card.label != BACK]

    @property
    def has_hospital(self) -> bool:
        return any(match.label == HOSPITAL for match in self.face_up)

    @property
    def has_emergency(self) -> bool:
        return any(card.label != BACK for card in self.emergencies)

    @property
    def complete(self) -> bool:
        return len(self.streets) >= self.wanted and self.has_hospital
