"""Searches the table: quickly where that accounts for every card, and thoroughly where it does not."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from statistics import median

import numpy as np

from companion.games.ambulance.deck import HOSPITAL, SIDES
from companion.games.ambulance.model import Model
from companion.games.ambulance.reader.scene import Scene
from companion.vision.classify.catalogue import SMALL_MARK_CORRELATION
from companion.vision.core.geometry import Pose, Window, anisotropy_of, pose_at
from companion.vision.core.plane import FORGIVEN_STRAIN, TopView
from companion.vision.core.templates import COARSE, MEDIUM, SURE, Detection
from companion.vision.detect.discs import DiscSearch
from companion.vision.detect.instances import outlines_in
from companion.vision.pieces.finder import HOPEFUL, QUICK, SIZE_STEP, THOROUGH, WELL_SEEN, Effort, Finder, is_free
from companion.vision.pieces.identify import named, unless_smudged
from companion.vision.pieces.open_set import is_plain, is_same_colour
from companion.vision.pieces.pack import BACK
from companion.vision.register.aligner import CLEAR_CORRELATION, align

# A photo from another camera or height may show the cards up to this many size steps larger or smaller.
SIZE_STEPS = 5
# Towards the photo's corners cards are drawn smaller, and towards a slanted camera larger: by these steps.
ODD_SIZES = (-1, 1, -2)
SIZE_SPREAD = 1.6  # and by less than this factor
LEAST_SIDE_PIXELS = 28  # a smaller card is a smudge
# With this many street cards found, the size that was tried is near enough to measure the true one.
ENOUGH_TO_MEASURE = 3
ROW_PITCH = 1.1  # cards in a row are laid with a finger's gap or less
TAKEN_OVERLAP = 0.5  # a place with this share under a known card holds no other
LEAST_SCORE = 0.52  # of a card that the ambulance stands on
BELOW_USUAL_CORRELATION = 0.18  # in a photo where cards match well, one that matches this much worse is something else
WRONG_FACE_CORRELATION = 0.2  # another card with the same run of road may be this much less alike than the right one
LEAST_IN_VIEW = 0.8  # beyond its edge a photo is drawn on in stripes, and those look like a straight road
HOSPITAL_PLACES = 45
_OUTWARDS = dict(zip(SIDES, ((0, -1), (1, 0), (0, 1), (-1, 0)), strict=True))


class CardSearch:
    def __init__(self, model: Model) -> None:
        self._model, self.streets, self.emergencies = model, Finder(model.streets), Finder(model.emergencies)
        self._backs_are_plain = is_plain(model.streets.templates[BACK])

    def afresh(self, photo: TopView, expected: float) -> Scene:
        """Knowing only about how large the cards are drawn, against the lesson."""
        for step in sorted(range(-SIZE_STEPS, SIZE_STEPS + 1), key=abs):
            scale = max(expected * SIZE_STEP**step, LEAST_SIDE_PIXELS / self._model.streets.side)
            scene = Scene(photo, scale, len(self._model.ends))
            self.add(scene, self.streets, discs := self.discs(scene, self.streets))
            if scene.streets or step % 3 == 0:
                self.add_plain_backs(scene, None)
            if len(scene.streets) >= ENOUGH_TO_MEASURE:
                break
        else:
            return Scene(photo, expected, scene.wanted)
        scene = self._levelled(scene)
        counted, well_sized = len(scene.streets), abs(math.log(scene.scale / scale, SIZE_STEP)) < 0.3
        self._leave_nothing_out(scene, discs if well_sized and scene.photo is photo else None)
        # The first few cards may all lie on one side, and tell the slant badly.
        if counted < len(scene.streets) < scene.wanted and (better := self._levelled(scene)).photo is not scene.photo:
            self._leave_nothing_out(scene := better, None)
        self.add_emergencies(scene, [None])
        scene.ambulance = self._model.ambulance.card_under(scene.photo, scene.face_up)
        return scene

    def discs(self, scene: Scene, finder: Finder, window: Window | None = None, step: int = 0) -> DiscSearch:
        return DiscSearch(scene.photo, finder.pack.discs, finder.pack.side * scene.scale * SIZE_STEP**step, window)

    def add(self, scene: Scene, finder: Finder, discs: DiscSearch, effort: Effort = QUICK) -> None:
        for card in finder.search(discs, scene.cards, effort, partial(self.judged, scene, finder)):
            if is_free(card, scene.cards) and (effort is not QUICK or card.score >= WELL_SEEN):
                (scene.streets if finder is self.streets else scene.emergencies).append(card)
                if finder is self.streets and scene.complete:
                    return

    def judged(self, scene: Scene, finder: Finder, match: Detection) -> Detection | None:
        """The card that a match is, with its name; if it is one."""
        if not self._believes(scene, finder, match, 0 if match.label == BACK else WRONG_FACE_CORRELATION):
            return None
        if match.label != BACK:
            match = named(scene.photo, finder.classifier, match)
            match = unless_smudged(scene.photo, finder.catalogue, match) if finder is self.streets else match
        elif finder is self.streets and self._is_emergency_back(scene, match):
            return None
        else:
            match = replace(match, confidence=finder.pack.calibration.correlation.confidence(match.correlation))
        in_view = scene.photo.share_shown(match.corners) >= LEAST_IN_VIEW
        return match if in_view and self._believes(scene, finder, match) and is_free(match, scene.cards) else None

    def look_quickly(self, scene: Scene, windows: Sequence[Window]) -> list[DiscSearch]:
        """Gives the searches that it made, for a closer look."""
        searches = []
        for window in windows:
            if not scene.complete:
                self.add_plain_backs(scene, window)
                searches.append(self.discs(scene, self.streets, window))
                self.add(scene, self.streets, searches[-1])
        self.follow_roads(scene)
        return searches

    def look_closely(self, scene: Scene, searches: Sequence[DiscSearch]) -> None:
        """The card under the ambulance is hard to see, but it is the hospital, or lies where a road leads."""
        for discs in searches:
            self.follow_roads(scene, rows=True)
            if not scene.complete:
                self.add(scene, self.streets, discs, THOROUGH)
        self.follow_roads(scene, rows=True)
        for discs in searches:
            if not scene.has_hospital:
                self._search_for_the_hospital(scene, discs.window)
                self.follow_roads(scene)

    def _search_for_the_hospital(self, scene: Scene, window: Window | None) -> None:
        """Among so many places something is half like it. It must be in plain view, or have the ambulance on it."""
        hospital, side = self._model.streets.templates[HOSPITAL], self._model.streets.side * scene.scale
        places = self.streets.by_its_quarters(scene.photo, hospital, side, window)
        for place in islice((place for place in places if is_free(place, scene.cards)), HOSPITAL_PLACES):
            if (rough := align(scene.photo, hospital, place.pose, COARSE, 4)).correlation >= HOPEFUL:
                card = self.streets.fitted_about(scene.photo, rough, partial(self.judged, scene, self.streets))
                if card and (card.score >= CLEAR_CORRELATION or self._model.ambulance.card_under(scene.photo, [card])):
                    scene.streets.append(card)
                    return

    def add_plain_backs(self, scene: Scene, window: Window | None) -> None:
        """A back with no picture has only its outline to be found by."""
        back = self._model.streets.templates[BACK]
        for thing in outlines_in(scene.photo, scene.streets, window) if self._backs_are_plain else ():
            card = Detection(back, thing.pose_of(back.extent), 1, confidence=SURE)
            is_back = is_same_colour(scene.photo, card) and not self._is_emergency_back(scene, card)
            if is_back and self._believes(scene, self.streets, card) and is_free(card, scene.cards):
                scene.streets.append(card)

    def follow_roads(self, scene: Scene, rows: bool = False) -> None:
        """Looks where a road leads; and with `rows`, beside each face-down card where the table has changed."""
        for card in scene.streets:  # the list grows meanwhile
            for side in self._model.ends.get(card.label, SIDES if rows else ()):
                if scene.complete or (card, side) in scene.followed:
                    continue
                scene.followed.add((card, side))
                for place in (Detection(card.template, pose) for pose in _places_beyond(card, side)):
                    is_likely = card.label != BACK or scene.may_have_changed(place)
                    if is_likely and all(place.overlap(other) < TAKEN_OVERLAP for other in scene.cards):
                        found = self.streets.at(scene.photo, place, partial(self.judged, scene, self.streets))
                        scene.streets += [found] if found else []

    def add_emergencies(self, scene: Scene, windows: Sequence[Window | None]) -> None:
        """Tries harder while none lies face up, unless a street card is missing too: then an arm is in the way."""
        for step, efforts in ((0, (QUICK, THOROUGH)), (-1, (QUICK,)), (1, (QUICK,))):
            searches = [self.discs(scene, self.emergencies, window, step) for window in windows]
            for effort in efforts:
                for discs in searches:
                    self.add(scene, self.emergencies, discs, effort)
                if scene.has_emergency:
                    return
            if not scene.complete:
                return

    def _leave_nothing_out(self, scene: Scene, discs: DiscSearch | None) -> None:
        self.follow_roads(scene)
        if discs is None and not scene.complete:
            self.add(scene, self.streets, discs := self.discs(scene, self.streets))
        self.look_closely(scene, [discs] if discs else [])
        for step in ODD_SIZES:
            if not scene.complete:
                self.add(scene, self.streets, self.discs(scene, self.streets, step=step))
                self.follow_roads(scene, rows=True)

    def _levelled(self, scene: Scene) -> Scene:
        """Seen from above, as its street cards tell it, and without what is then no card."""
        photo, cards = scene.photo, scene.streets
        strains = np.log([(card.side, anisotropy_of(card.pose)) for card in cards])
        if 2 * len(cards) <= scene.wanted or max(np.ptp(strains[:, 0]), 2 * np.median(strains[:, 1])) > FORGIVEN_STRAIN:
            photo = photo.levelled([card for card in cards if card.sure] or cards)
        cards = cards if photo is scene.photo else [photo.taken_from(scene.photo, card) for card in cards]
        level = Scene(photo, median(card.side for card in cards) / self._model.streets.side, scene.wanted, cards)
        return replace(level, streets=[card for card in cards if self._believes(level, self.streets, card)])

    def _believes(self, scene: Scene, finder: Finder, match: Detection, slack: float = 0) -> bool:
        """Only a street card's face has an excuse for what covers it."""
        printed = [card.correlation for card in scene.cards if card.correlation < 1]
        least = max(WELL_SEEN, median(printed or [0]) - BELOW_USUAL_CORRELATION)
        least_score = LEAST_SCORE - slack / 2 if finder is self.streets and match.label != BACK else least - slack
        sized = abs(math.log(match.side / (finder.pack.side * scene.scale))) < math.log(SIZE_SPREAD)
        return sized and match.correlation >= least - slack and match.score >= least_score

    def _is_emergency_back(self, scene: Scene, match: Detection) -> bool:
        """The two packs' backs may differ in colour alone, or in size alone."""
        streets, others = self._model.streets, self._model.emergencies
        own, other = (abs(math.log(match.side / pack.side / scene.scale)) for pack in (streets, others))
        if match.correlation > CLEAR_CORRELATION and own <= other:
            return False
        lead = align(scene.photo, others.templates[BACK], match.pose, MEDIUM, 2).correlation - match.correlation
        by_size = other < own and abs(math.log(streets.side / others.side)) > 0.1
        return lead > (-SMALL_MARK_CORRELATION if by_size else SMALL_MARK_CORRELATION)


def _places_beyond(card: Detection, side: str) -> list[Pose]:
    """Where the next card would lie. In a road, one that is not square may lie crosswise."""
    outwards, extent = np.array(_OUTWARDS[side]), card.template.extent
    if card.label == BACK:
        return [card.pose @ pose_at(tuple(outwards * extent * ROW_PITCH), 1)]
    places = [pose_at(tuple(outwards * extent), 1), pose_at(tuple(outwards * extent.mean()), 1, 90)]
    return [(card.pose @ place) for place in places[: 1 if extent[0] == extent[1] else 2]]
