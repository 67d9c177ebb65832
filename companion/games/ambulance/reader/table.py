"""Reads the whole table. In play, only what has changed since the last frame is read again."""

from collections import deque
from dataclasses import dataclass

from calibration.images import Array, Image, is_grey
from companion.games.ambulance.model import BACK, Model
from companion.games.ambulance.reader import changes
from companion.games.ambulance.reader.figure import card_under
from companion.games.ambulance.reader.recalling import recall
from companion.games.ambulance.reader.scene import ALL_CARDS, Scene
from companion.games.ambulance.reader.search import ENOUGH_TO_MEASURE, Search
from companion.games.ambulance.reader.sorting import as_cards, outline_of, with_billboards_in_order
from companion.games.ambulance.reading import Streets
from companion.vision.aligning import Fit, Pyramid

# Beyond this share of changed table, or so many changed places, starting afresh is quicker.
MOST_CHANGED_SHARE, MOST_WINDOWS = 0.6, 12
# A card that none of so many frames showed lies out of the picture, and the whole table is not searched for it again.
PATIENT_FRAMES = 6


@dataclass(frozen=True)
class Memory:
    scene: Scene
    overview: Array
    looks: dict[Fit, Array]  # each card that left no doubt, as it was when it was read


class TableReader:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._search = Search(model)
        self._last: Memory | None = None
        self._counts = deque([ALL_CARDS], PATIENT_FRAMES)
        self._face_up: list[Fit] = []  # when nothing was last in the way

    def read(self, photo: Image) -> Streets:
        if is_grey(photo):
            return Streets(self._model.ends, grey=True)
        return self._reading(self._search.afresh(Pyramid(photo), max(photo.shape[:2]) / self._model.photo_side))

    def follow(self, frame: Image) -> Streets:
        if is_grey(frame):
            return Streets(self._model.ends, grey=True)
        photo = Pyramid(frame)
        last = self._last if self._last and self._last.scene.photo.photo.shape == frame.shape else None
        scene = self._update(last, photo) if last else None
        if scene is None:
            scale = last.scene.scale if last else max(frame.shape[:2]) / self._model.photo_side
            scene = self._search.afresh(photo, scale)
            recall(scene, self._face_up, self._search.figure)
        if len(scene.streets) >= ENOUGH_TO_MEASURE:
            self._remember(scene, last.looks if last else {})
        reading = self._reading(scene)
        return with_billboards_in_order(reading) if self._model.billboards_alike else reading

    def _side(self, scene: Scene) -> float:
        return self._model.streets.side * scene.scale

    def _remember(self, scene: Scene, known: dict[Fit, Array]) -> None:
        fits = [card.fit for card in scene.cards if card.sure]
        looks = {fit: known[fit] if fit in known else changes.look_of(scene.photo, fit) for fit in fits}
        self._last = Memory(scene, changes.overview(scene.photo, self._side(scene)), looks)
        self._counts.append(len(scene.streets))
        if len(scene.streets) == max(self._counts):
            self._face_up = [fit for fit in scene.face_up if fit in looks]

    def _update(self, last: Memory, photo: Pyramid) -> Scene | None:
        """The last scene with its changes read again, unless too much has changed."""
        before, search = last.scene, self._search
        scene, side = Scene(photo, before.scale), self._side(before)
        windows = changes.changed_windows(last.overview, changes.overview(photo, side), side)
        area = sum((right - left) * (bottom - top) for left, top, right, bottom in windows)
        if len(windows) > MOST_WINDOWS or area > MOST_CHANGED_SHARE * photo.photo[..., 0].size:
            return None
        self._look_where_cards_lay(scene, last)
        search.add_plain_backs(scene)
        glances = [] if scene.complete else [search.streets.glance(photo, scene.scale, window) for window in windows]
        for glance in glances:
            search.add_streets(scene, glance)
        search.follow_roads(scene)
        untouched = before.ambulance and scene.face_up == before.face_up
        scene.ambulance = before.ambulance if untouched else search.figure.find(photo, scene.face_up)
        recall(scene, self._face_up, search.figure)
        counted = len(scene.streets)
        if counted < max(self._counts):
            search.leave_nothing_out(scene)
        elif windows:
            search.look_closely(scene, glances)
        if len(scene.streets) < ENOUGH_TO_MEASURE:
            return None
        if len(scene.streets) > counted:
            scene.ambulance = search.figure.find(photo, scene.face_up)
            recall(scene, self._face_up, search.figure)
        search.add_emergencies(scene, windows)
        return scene

    def _look_where_cards_lay(self, scene: Scene, last: Memory) -> None:
        same = {fit for fit, look in last.looks.items() if changes.still_there(scene.photo, fit, look)}
        scene.streets = [card for card in last.scene.streets if card.fit in same]
        scene.emergencies = [card for card in last.scene.emergencies if card.fit in same]
        for finder, old, new in (
            (self._search.streets, last.scene.streets, scene.streets),
            (self._search.emergencies, last.scene.emergencies, scene.emergencies),
        ):
            for fit in (card.fit for card in old if card.fit not in same):
                if found := finder.at(scene.photo, fit.face, fit.pose, scene.scale, scene.cards):
                    new.append(found)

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
