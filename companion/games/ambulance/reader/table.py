"""Reads the whole table: quickly where that accounts for every card, and thoroughly where it does not."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from calibration.images import Array, Image, is_grey
from companion.games.ambulance.deck import HOSPITAL, SIDES, STREETS
from companion.games.ambulance.model import BACK, Model
from companion.games.ambulance.reader import changes
from companion.games.ambulance.reader.cards import QUICK, THOROUGH, Effort, Finder, least_likeness
from companion.games.ambulance.reader.figure import Figure, card_under
from companion.games.ambulance.reader.sorting import as_cards, outline_of
from companion.games.ambulance.reading import Streets
from companion.vision.aligning import Fit, Pyramid, pose_at, side_of, within
from companion.vision.pieces.naming import Named
from companion.vision.pieces.search import LEAST_SIDE_PIXELS, SIZE_STEP
from companion.vision.pieces.spotting import Glance

# A photo from another camera or height may show the cards up to this many size steps larger or smaller.
SIZE_STEPS = 5
# With this many street cards found, the size that was tried is near enough to measure the true one.
ENOUGH_TO_MEASURE = 3
# Beyond this share of changed table, or so many changed places, starting afresh is quicker.
MOST_CHANGED_SHARE, MOST_WINDOWS = 0.6, 12
ROW_PITCH = 1.1  # cards in a row are laid with a finger's gap or less
_OUTWARDS = dict(zip(SIDES, ((0, -1), (1, 0), (0, 1), (-1, 0)), strict=True))


@dataclass
class Scene:
    """All that has been found in one photo."""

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
        return len(self.streets) > len(STREETS) and self.has_hospital


@dataclass(frozen=True)
class Memory:
    scene: Scene
    overview: Array
    looks: dict[Fit, Array]  # each card as it was when it was read


class TableReader:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._streets, self._emergencies = Finder(model.streets, model.emergencies), Finder(model.emergencies)
        self._figure = Figure(model)
        self._last: Memory | None = None

    def read(self, photo: Image) -> Streets:
        if is_grey(photo):
            return Streets(self._model.ends, grey=True)
        return self._reading(self._search(Pyramid(photo), max(photo.shape[:2]) / self._model.photo_side))

    def follow(self, frame: Image) -> Streets:
        if is_grey(frame):
            return Streets(self._model.ends, grey=True)
        photo = Pyramid(frame)
        last = self._last if self._last and self._last.scene.photo.photo.shape == frame.shape else None
        scale = last.scene.scale if last else max(frame.shape[:2]) / self._model.photo_side
        scene = (last and self._update(last, photo)) or self._search(photo, scale)
        if len(scene.streets) >= ENOUGH_TO_MEASURE:
            known = last.looks if last else {}
            fits = [card.fit for card in scene.cards]
            looks = {fit: known[fit] if fit in known else changes.look_of(photo, fit) for fit in fits}
            self._last = Memory(scene, changes.overview(photo, self._side(scene)), looks)
        return self._reading(scene)

    def _side(self, scene: Scene) -> float:
        return self._model.streets.side * scene.scale

    def _search(self, photo: Pyramid, expected: float) -> Scene:
        scene, glance = self._first_look(photo, expected)
        if len(scene.streets) >= ENOUGH_TO_MEASURE:
            tried = scene.scale
            scene.scale = (
                float(np.median([side_of(card.fit.pose) for card in scene.streets])) / self._model.streets.side
            )
            least = least_likeness([card.fit for card in scene.streets])
            scene.streets = [card for card in scene.streets if self._streets.believes(card.fit, scene.scale, least)]
            if not scene.complete and abs(math.log(scene.scale / tried, SIZE_STEP)) > 0.3:
                glance = self._streets.glance(photo, scene.scale)
            self._find_the_rest(scene, [glance])
            # Towards the photo's corners cards are drawn smaller, and towards a slanted camera larger.
            if not scene.complete:
                self._add_streets(scene, self._streets.glance(photo, scene.scale / SIZE_STEP), QUICK)
                self._follow_roads(scene, rows=True)
            for size in (1, 1 / SIZE_STEP, SIZE_STEP):
                glance = self._emergencies.glance(photo, scene.scale * size)
                self._add_emergencies(scene, glance, QUICK)
                if not scene.has_emergency:
                    self._add_emergencies(scene, glance, THOROUGH)
                if scene.has_emergency or not scene.complete:
                    break
            scene.ambulance = self._figure.find(photo, scene.face_up)
        return scene

    def _first_look(self, photo: Pyramid, expected: float) -> tuple[Scene, Glance]:
        """At the expected size; failing that, at sizes ever further from it."""
        for step in sorted(range(-SIZE_STEPS, SIZE_STEPS + 1), key=abs):
            scene = Scene(photo, expected * SIZE_STEP**step)
            scene.scale = max(scene.scale, LEAST_SIDE_PIXELS / self._model.streets.side)
            glance = self._streets.glance(photo, scene.scale)
            self._add_streets(scene, glance, QUICK)
            if len(scene.streets) >= ENOUGH_TO_MEASURE:
                return scene, glance
        return Scene(photo, expected), glance

    def _find_the_rest(self, scene: Scene, glances: Sequence[Glance]) -> None:
        """The card under the ambulance is hard to glimpse, but it is the hospital, or lies where a road leads."""
        self._follow_roads(scene)
        for only in (HOSPITAL, None):
            for glance in glances:
                if not scene.complete and not (only and scene.has_hospital):
                    self._add_streets(scene, glance, THOROUGH, only)
                    self._follow_roads(scene)
        self._follow_roads(scene, rows=True)

    def _add_streets(self, scene: Scene, glance: Glance, effort: Effort, only: str | None = None) -> None:
        for card in self._streets.among(scene.photo, glance, scene.scale, scene.cards, effort, only):
            scene.streets.append(card)
            if only or scene.complete:
                return

    def _follow_roads(self, scene: Scene, rows: bool = False) -> None:
        """Looks where a road leads; and with `rows`, beside each card that lies face down."""
        for card in scene.streets:  # the list grows meanwhile
            for side in self._model.ends.get(card.fit.face.name, SIDES if rows else ()):
                if scene.complete:
                    return
                if (card.fit, side) in scene.followed:
                    continue
                scene.followed.add((card.fit, side))
                x, y = _OUTWARDS[side] * card.fit.face.extent * (ROW_PITCH if card.fit.face.name == BACK else 1)
                place = Fit(card.fit.face, within(card.fit.pose, pose_at((x, y), 1)), 0)
                free = all(place.overlap(other.fit) < 0.5 for other in scene.cards)
                if free and (found := self._streets.at(scene.photo, place.face, place.pose, scene.scale, scene.cards)):
                    scene.streets.append(found)

    def _add_emergencies(self, scene: Scene, glance: Glance, effort: Effort) -> None:
        scene.emergencies += self._emergencies.among(scene.photo, glance, scene.scale, scene.cards, effort)

    def _update(self, last: Memory, photo: Pyramid) -> Scene | None:
        """The last scene with its changes read again, unless that loses a card."""
        before = last.scene
        scene, side = Scene(photo, before.scale), self._side(before)
        windows = changes.changed_windows(last.overview, changes.overview(photo, side), side)
        area = sum((right - left) * (bottom - top) for left, top, right, bottom in windows)
        if len(windows) > MOST_WINDOWS or area > MOST_CHANGED_SHARE * photo.photo[..., 0].size:
            return None
        same = {fit for fit, look in last.looks.items() if changes.still_there(photo, fit, look)}
        scene.streets = [card for card in before.streets if card.fit in same]
        scene.emergencies = [card for card in before.emergencies if card.fit in same]
        for finder, old, new in (
            (self._streets, before.streets, scene.streets),
            (self._emergencies, before.emergencies, scene.emergencies),
        ):
            for fit in (card.fit for card in old if card.fit not in same):
                if found := finder.at(photo, fit.face, fit.pose, scene.scale, scene.cards):
                    new.append(found)
        glances = [] if scene.complete else [self._streets.glance(photo, scene.scale, window) for window in windows]
        for glance in glances:
            self._add_streets(scene, glance, QUICK)
        self._find_the_rest(scene, glances)
        if len(scene.streets) < len(before.streets) or (windows and not scene.complete):
            return None
        for window in windows:
            self._add_emergencies(scene, self._emergencies.glance(photo, scene.scale, window), QUICK)
        untouched = scene.face_up == before.face_up
        scene.ambulance = before.ambulance if untouched else self._figure.find(photo, scene.face_up)
        return scene

    def _reading(self, scene: Scene) -> Streets:
        ends, streets = self._model.ends, [card for card in scene.streets if card.fit.face.name != BACK]
        cards = as_cards(streets, ends)
        under = scene.ambulance and card_under(scene.ambulance, scene.face_up)
        return Streets(
            ends,
            cards,
            tuple(outline_of(card.fit) for card in scene.streets if card.fit.face.name == BACK),
            as_cards([card for card in scene.emergencies if card.fit.face.name != BACK], {}),
            cards[scene.face_up.index(under)].name if under else None,
            scene.ambulance.centre if scene.ambulance else None,
        )
