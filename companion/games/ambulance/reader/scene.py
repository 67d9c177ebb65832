"""What has been found in one photo so far."""

from dataclasses import dataclass, field

from companion.games.ambulance.deck import HOSPITAL, STREETS
from companion.games.ambulance.model import BACK
from companion.vision.aligning import Fit, Pyramid
from companion.vision.pieces.naming import Named

ALL_CARDS = len(STREETS) + 1  # with the hospital


@dataclass
class Scene:
    photo: Pyramid
    scale: float  # against the lesson's photos
    streets: list[Named] = field(default_factory=list)
    emergencies: list[Named] = field(default_factory=list)
    ambulance: Fit | None = None
    followed: set[tuple[Fit, str]] = field(default_factory=set)  # the sides of cards that have been looked beyond

    @property
    def cards(self) -> list[Named]:
        return self.streets + self.emergencies

    @property
    def face_up(self) -> list[Fit]:
        return [card.fit for card in self.streets if card.fit.face.name != BACK]

    @property
    def has_hospital(self) -> bool:
        return any(fit.face.name == HOSPITAL for fit in self.face_up)

    @property
    def has_emergency(self) -> bool:
        return any(card.fit.face.name != BACK for card in self.emergencies)

    @property
    def complete(self) -> bool:
        return len(self.streets) >= ALL_CARDS and self.has_hospital
