"""Searches the table: quickly where that accounts for every card, and thoroughly where it does not."""

import math
from collections.abc import Sequence

import numpy as np

from companion.games.ambulance.deck import HOSPITAL, SIDES
from companion.games.ambulance.model import BACK, Model
from companion.games.ambulance.reader.cards import PATIENT, QUICK, THOROUGH, Effort, Finder, least_likeness
from companion.games.ambulance.reader.figure import Figure
from companion.games.ambulance.reader.plain_backs import PlainBacks
from companion.games.ambulance.reader.scene import Scene
from companion.vision.aligning import Fit, Pose, Pyramid, pose_at, side_of, within
from companion.vision.pieces.naming import CLEAR_LIKENESS, Named
from companion.vision.pieces.spotting import Glance, Window

# A glance finds cards that are this much larger or smaller than it expects, by about half a step.
SIZE_STEP = 1.18
# A photo from another camera or height may show the cards up to this many size steps larger or smaller.
SIZE_STEPS = 5
# Towards the photo's corners cards are drawn smaller, and towards a slanted camera larger: by these steps.
ODD_SIZES = (-1, 1, -2)
LEAST_SIDE_PIXELS = 28  # a smaller card is a smudge
# With this many street cards found, the size that was tried is near enough to measure the true one.
ENOUGH_TO_MEASURE = 3
ROW_PITCH = 1.1  # cards in a row are laid with a finger's gap or less
TAKEN_OVERLAP = 0.5  # a place with this share under a known card holds no other
_OUTWARDS = dict(zip(SIDES, ((0, -1), (1, 0), (0, 1), (-1, 0)), strict=True))


class Search:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.streets, self.emergencies = Finder(model.streets, model.emergencies), Finder(model.emergencies)
        self.figure = Figure(model)
        self._plain_backs = PlainBacks(self.streets.faces[BACK])

    def afresh(self, photo: Pyramid, expected: float) -> Scene:
        """Knowing only about how large the cards are drawn, against the lesson."""
        scene, glance = self._first_look(photo, expected)
        if len(scene.streets) < ENOUGH_TO_MEASURE:
            return scene
        tried = scene.scale
        scene.scale = float(np.median([side_of(card.fit.pose) for card in scene.streets])) / self._model.streets.side
        least = least_likeness([card.fit for card in scene.streets])
        scene.streets = [card for card in scene.streets if self.streets.believes(card.fit, scene.scale, least)]
        well_sized = abs(math.log(scene.scale / tried, SIZE_STEP)) < 0.3
        self.leave_nothing_out(scene, glance if well_sized else None)
        self.add_emergencies(scene, [None])
        scene.ambulance = self.figure.find(photo, scene.face_up)
        return scene

    def add_streets(self, scene: Scene, glance: Glance, effort: Effort = QUICK) -> None:
        for card in self.streets.among(scene.photo, glance, scene.scale, scene.cards, effort):
            scene.streets.append(card)
            if scene.complete:
                return

    def add_plain_backs(self, scene: Scene) -> None:
        if self._plain_backs.is_plain and not scene.complete:
            side, taken = self._model.streets.side * scene.scale, [card.fit for card in scene.cards]
            scene.streets += map(Named, self._plain_backs.find(scene.photo, side, taken))

    def leave_nothing_out(self, scene: Scene, glance: Glance | None = None) -> None:
        """The card under the ambulance is hard to glimpse, but it is the hospital, or lies where a road leads."""
        self.follow_roads(scene)
        if scene.complete:
            return
        if glance is None:
            self.add_plain_backs(scene)
            self.add_streets(scene, glance := self.streets.glance(scene.photo, scene.scale))
        self.look_closely(scene, [glance])
        for step in ODD_SIZES:
            if not scene.complete:
                self.add_streets(scene, self.streets.glance(scene.photo, scene.scale * SIZE_STEP**step))
                self.follow_roads(scene, rows=True)

    def look_closely(self, scene: Scene, glances: Sequence[Glance]) -> None:
        if not scene.has_hospital:
            self._comb_for_the_hospital(scene)
        self.follow_roads(scene, rows=True)
        for glance in glances:
            if not scene.complete:
                self.add_streets(scene, glance, THOROUGH)
                self.follow_roads(scene, rows=True)

    def follow_roads(self, scene: Scene, rows: bool = False) -> None:
        """Looks where a road leads; and with `rows`, beside each card that lies face down."""
        for card in scene.streets:  # the list grows meanwhile
            for side in self._model.ends.get(card.fit.face.name, SIDES if rows else ()):
                if scene.complete:
                    return
                if (card.fit, side) in scene.followed:
                    continue
                scene.followed.add((card.fit, side))
                for pose in _places_beyond(card.fit, side):
                    place = Fit(card.fit.face, pose, 0)
                    if any(place.overlap(other.fit) > TAKEN_OVERLAP for other in scene.cards):
                        continue
                    if found := self.streets.at(scene.photo, place.face, pose, scene.scale, scene.cards):
                        scene.streets.append(found)

    def add_emergencies(self, scene: Scene, windows: Sequence[Window | None]) -> None:
        """Tries harder as long as none lies face up, unless a street card is missing too: then an arm is in the way."""
        for step, efforts in ((0, (QUICK, PATIENT)), (-1, (QUICK,)), (1, (QUICK,))):
            glances = [self.emergencies.glance(scene.photo, scene.scale * SIZE_STEP**step, at) for at in windows]
            for effort in efforts:
                for glance in glances:
                    scene.emergencies += self.emergencies.among(scene.photo, glance, scene.scale, scene.cards, effort)
                if scene.has_emergency:
                    return
            if not scene.complete:
                return

    def _comb_for_the_hospital(self, scene: Scene) -> None:
        """Among so many places something is half like it. So it must be in plain view, or have the ambulance on it."""
        for card in self.streets.combed(scene.photo, HOSPITAL, scene.scale, scene.cards):
            if card.fit.score >= CLEAR_LIKENESS or self.figure.find(scene.photo, [card.fit]):
                scene.streets.append(card)
                return

    def _first_look(self, photo: Pyramid, expected: float) -> tuple[Scene, Glance]:
        """At the expected size; failing that, at sizes ever further from it."""
        for step in sorted(range(-SIZE_STEPS, SIZE_STEPS + 1), key=abs):
            scene = Scene(photo, max(expected * SIZE_STEP**step, LEAST_SIDE_PIXELS / self._model.streets.side))
            glance = self.streets.glance(photo, scene.scale)
            self.add_plain_backs(scene)
            self.add_streets(scene, glance)
            if len(scene.streets) >= ENOUGH_TO_MEASURE:
                return scene, glance
        return Scene(photo, expected), glance


def _places_beyond(card: Fit, side: str) -> list[Pose]:
    """Where the next card would lie. In a road, one that is not square may lie crosswise."""
    outwards, extent = np.array(_OUTWARDS[side]), card.face.extent
    if card.face.name == BACK:
        return [within(card.pose, pose_at(tuple(outwards * extent * ROW_PITCH), 1))]
    places = [pose_at(tuple(outwards * extent), 1), pose_at(tuple(outwards * extent.mean()), 1, 90)]
    return [within(card.pose, place) for place in places[: 1 if extent[0] == extent[1] else 2]]
