"""Searches the table: quickly where that accounts for every card, and thoroughly where it does not."""

import math
from collections.abc import Sequence

import numpy as np

from companion.games.ambulance.deck import HOSPITAL, SIDES
from companion.games.ambulance.model import Model
from companion.games.ambulance.reader.scene import Scene
from companion.vision.cards.figure import Figure
from companion.vision.cards.finder import PATIENT, QUICK, THOROUGH, CardFinder, Effort, least_correlation
from companion.vision.cards.pack import BACK
from companion.vision.cards.plain_backs import PlainBacks
from companion.vision.core.geometry import Pose, Window, anisotropy_of, pose_at
from companion.vision.core.plane import FORGIVEN_STRAIN, TopView
from companion.vision.core.templates import Detection
from companion.vision.detect.discs import DiscSearch
from companion.vision.register.aligner import CLEAR_CORRELATION

# A disc search finds cards that are this much larger or smaller than it expects, by about half a step.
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
        self.streets, self.emergencies = (
            CardFinder(model.streets, model.emergencies, stood_on=True),
            CardFinder(model.emergencies),
        )
        self.figure = Figure(model.ambulance, model.streets.templates[HOSPITAL])
        self._plain_backs = PlainBacks(model.streets.templates[BACK])

    def afresh(self, photo: TopView, expected: float) -> Scene:
        """Knowing only about how large the cards are drawn, against the lesson."""
        scene, discs = self._first_look(photo, expected)
        if len(scene.streets) < ENOUGH_TO_MEASURE:
            return scene
        tried, scene = scene.scale, self._levelled(scene)
        well_sized = scene.photo is photo and abs(math.log(scene.scale / tried, SIZE_STEP)) < 0.3
        counted = len(scene.streets)
        self.leave_nothing_out(scene, discs if well_sized else None)
        # The first few cards may all lie on one side, and tell the slant badly.
        learnt = not scene.complete and len(scene.streets) > counted
        if learnt and (better := self._levelled(scene)).photo is not scene.photo:
            scene = better
            self.leave_nothing_out(scene)
        self.add_emergencies(scene, [None])
        scene.ambulance = self.figure.find(scene.photo, scene.face_up)
        return scene

    def _levelled(self, scene: Scene) -> Scene:
        """Seen from above, as its street cards tell it, and without what is then no card."""
        photo, cards = scene.photo, scene.streets
        view = (
            photo if _are_level(cards, scene.wanted) else photo.levelled([card for card in cards if card.sure] or cards)
        )
        cards = cards if view is photo else [view.taken_from(photo, card) for card in cards]
        scale = float(np.median([card.side for card in cards])) / self._model.streets.side
        least = least_correlation(cards)
        return Scene(view, scale, scene.wanted, [card for card in cards if self.streets.believes(card, scale, least)])

    def add_streets(self, scene: Scene, discs: DiscSearch, effort: Effort = QUICK) -> None:
        for card in self.streets.among(scene.photo, discs, scene.scale, scene.cards, effort):
            scene.streets.append(card)
            if scene.complete:
                return

    def add_plain_backs(self, scene: Scene) -> None:
        if self._plain_backs.is_plain and not scene.complete:
            side, taken = self._model.streets.side * scene.scale, scene.cards
            scene.streets += self._plain_backs.find(scene.photo, side, taken)

    def leave_nothing_out(self, scene: Scene, discs: DiscSearch | None = None) -> None:
        """The card under the ambulance is hard to see, but it is the hospital, or lies where a road leads."""
        self.follow_roads(scene)
        if scene.complete:
            return
        if discs is None:
            self.add_plain_backs(scene)
            self.add_streets(scene, discs := self.streets.discs(scene.photo, scene.scale))
        self.look_closely(scene, [discs])
        for step in ODD_SIZES:
            if not scene.complete:
                self.add_streets(scene, self.streets.discs(scene.photo, scene.scale * SIZE_STEP**step))
                self.follow_roads(scene, rows=True)

    def look_closely(self, scene: Scene, searches: Sequence[DiscSearch]) -> None:
        if not scene.has_hospital:
            self._search_for_the_hospital(scene)
        self.follow_roads(scene, rows=True)
        for discs in searches:
            if not scene.complete:
                self.add_streets(scene, discs, THOROUGH)
                self.follow_roads(scene, rows=True)

    def follow_roads(self, scene: Scene, rows: bool = False) -> None:
        """Looks where a road leads; and with `rows`, beside each card that lies template down."""
        for card in scene.streets:  # the list grows meanwhile
            for side in self._model.ends.get(card.label, SIDES if rows else ()):
                if scene.complete:
                    return
                if (card, side) in scene.followed:
                    continue
                scene.followed.add((card, side))
                for pose in _places_beyond(card, side):
                    place = Detection(card.template, pose, 0)
                    if any(place.overlap(other) > TAKEN_OVERLAP for other in scene.cards):
                        continue
                    if found := self.streets.at(scene.photo, place.template, pose, scene.scale, scene.cards):
                        scene.streets.append(found)

    def add_emergencies(self, scene: Scene, windows: Sequence[Window | None]) -> None:
        """Tries harder while none lies face up, unless a street card is missing too: then an arm is in the way."""
        for step, efforts in ((0, (QUICK, PATIENT)), (-1, (QUICK,)), (1, (QUICK,))):
            searches = [self.emergencies.discs(scene.photo, scene.scale * SIZE_STEP**step, at) for at in windows]
            for effort in efforts:
                for discs in searches:
                    scene.emergencies += self.emergencies.among(scene.photo, discs, scene.scale, scene.cards, effort)
                if scene.has_emergency:
                    return
            if not scene.complete:
                return

    def _search_for_the_hospital(self, scene: Scene) -> None:
        """Among so many places something is half like it. It must be in plain view, or have the ambulance on it."""
        for card in self.streets.searched_densely(scene.photo, HOSPITAL, scene.scale, scene.cards):
            if card.score >= CLEAR_CORRELATION or self.figure.find(scene.photo, [card]):
                scene.streets.append(card)
                return

    def _first_look(self, photo: TopView, expected: float) -> tuple[Scene, DiscSearch]:
        """At the expected size; failing that, at sizes ever further from it."""
        for step in sorted(range(-SIZE_STEPS, SIZE_STEPS + 1), key=abs):
            scene = Scene(
                photo,
                max(expected * SIZE_STEP**step, LEAST_SIDE_PIXELS / self._model.streets.side),
                len(self._model.ends),
            )
            discs = self.streets.discs(photo, scene.scale)
            self.add_plain_backs(scene)
            self.add_streets(scene, discs)
            if len(scene.streets) >= ENOUGH_TO_MEASURE:
                return scene, discs
        return Scene(photo, expected, len(self._model.ends)), discs


def _are_level(cards: Sequence[Detection], wanted: int) -> bool:
    """Whether most of the pack lies there with its own shape and one size, so that there is no slant to fit."""
    strains = np.log([(card.side, anisotropy_of(card.pose)) for card in cards])
    return 2 * len(cards) > wanted and max(np.ptp(strains[:, 0]), np.median(strains[:, 1]) * 2) < FORGIVEN_STRAIN


def _places_beyond(card: Detection, side: str) -> list[Pose]:
    """Where the next card would lie. In a road, one that is not square may lie crosswise."""
    outwards, extent = np.array(_OUTWARDS[side]), card.template.extent
    if card.label == BACK:
        return [card.pose @ pose_at(tuple(outwards * extent * ROW_PITCH), 1)]
    places = [pose_at(tuple(outwards * extent), 1), pose_at(tuple(outwards * extent.mean()), 1, 90)]
    return [(card.pose @ place) for place in places[: 1 if extent[0] == extent[1] else 2]]
