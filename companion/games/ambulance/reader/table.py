"""Reads the whole table. In play, only what has changed since the last frame is read again."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

from calibration.images import Image, is_grey
from companion.games.ambulance.model import Model
from companion.games.ambulance.reader.recalling import recall
from companion.games.ambulance.reader.scene import Scene
from companion.games.ambulance.reader.search import ENOUGH_TO_MEASURE, Search
from companion.games.ambulance.reader.sorting import as_cards, with_billboards_in_order
from companion.games.ambulance.reading import Streets
from companion.vision.cards.figure import card_under
from companion.vision.cards.pack import BACK
from companion.vision.core.geometry import Pyramid, outline_of, transform
from companion.vision.core.plane import TopView
from companion.vision.core.quality import is_dark, too_dark_words
from companion.vision.core.templates import Detection, Template
from companion.vision.motion.change import Snapshot, changed_windows
from companion.vision.motion.differencing import Differences, Thumbnail

# Beyond this share of changed table, or so many changed places, starting afresh is quicker.
MOST_CHANGED_SHARE, MOST_WINDOWS = 0.6, 12
# A card that none of so many frames showed lies out of the picture, and the whole table is not searched for it again.
PATIENT_FRAMES = 6
OVERVIEW_PIXELS, LOOK_PIXELS = 8, 48  # across a card: to see it come or go, and to see its number change


@dataclass(frozen=True)
class Memory:
    scene: Scene
    thumbnail: Thumbnail
    overview: Snapshot
    looks: dict[Detection, Snapshot]  # each card that left no doubt, as it was when it was read


class TableReader:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._search = Search(model)
        self._last: Memory | None = None
        self._counts = deque([len(model.ends)], PATIENT_FRAMES)
        self._face_up: list[Detection] = []  # when nothing was last in the way

    def read(self, photo: Image) -> Streets:
        if is_dark(photo) or is_grey(photo):
            return self.unsure(too_dark_words()) if is_dark(photo) else Streets(self._model.ends, grey=True)
        return self._reading(
            self._search.afresh(TopView(Pyramid(photo)), max(photo.shape[:2]) / self._model.photo_side)
        )

    def follow(self, frame: Image) -> Streets:
        if is_dark(frame) or is_grey(frame):
            return self.read(frame)
        last = self._last if self._last and self._last.scene.photo.picture.shape == frame.shape else None
        photo = TopView(Pyramid(frame), last.scene.photo.levelling if last else None)
        thumbnail = Thumbnail(photo.photo)
        differences = thumbnail.differences(last.thumbnail) if last else None
        overview = self._overview(photo, last.scene) if last else None
        scene = self._update(last, photo, overview, differences) if last and overview and differences else None
        if scene is None:
            scale = last.scene.scale if last else max(frame.shape[:2]) / self._model.photo_side
            scene, overview = self._search.afresh(photo, scale), None
            self._face_up = (
                [scene.photo.taken_from(photo, card) for card in self._face_up]
                if scene.photo is not photo
                else self._face_up
            )
            recall(scene, self._face_up, self._search.figure)
        if len(scene.streets) >= ENOUGH_TO_MEASURE:
            self._remember(scene, thumbnail, overview or self._overview(scene.photo, scene), last.looks if last else {})
        reading = self._reading(scene)
        return with_billboards_in_order(reading) if self._model.billboards_alike else reading

    def unsure(self, reason: str) -> Streets:
        return Streets(self._model.ends, reason=reason)

    def examples_from(self, frame: Image, name: str) -> list[Template]:
        """The family says that an unclear card is that one. It is taken only if the picture left that open."""
        scene, examples = self._last.scene if self._last else Scene(TopView(Pyramid(frame)), 1, 0), []
        for pack, cards in (("street", scene.streets), ("emergency", scene.emergencies)):
            matches = [
                match for card in cards if not card.sure for match in (card, *card.rivals) if match.label == name
            ]
            if len(matches) == 1 and (match := matches[0]).visible == 1:
                picture = scene.photo.supersample(match.from_picture, match.template.pyramid.size)
                examples.append(Template(f"{pack}:{name}", picture))
        return examples

    def add_example(self, example: Template) -> None:
        pack, _colon, name = example.label.partition(":")
        finder = self._search.streets if pack == "street" else self._search.emergencies
        if name in finder.pack.templates:
            finder.add_example(replace(example, label=name))

    def _side(self, scene: Scene) -> float:
        return self._model.streets.side * scene.scale

    def _overview(self, photo: TopView, scene: Scene) -> Snapshot:
        return Snapshot.of(photo.shrunk(self._side(scene) / OVERVIEW_PIXELS))

    def _remember(
        self, scene: Scene, thumbnail: Thumbnail, overview: Snapshot, known: dict[Detection, Snapshot]
    ) -> None:
        matches = [card for card in scene.cards if card.sure]
        looks = {match: known[match] if match in known else _look(scene.photo, match) for match in matches}
        self._last = Memory(scene, thumbnail, overview, looks)
        self._counts.append(len(scene.streets))
        if len(scene.streets) == max(self._counts):
            self._face_up = [match for match in scene.face_up if match in looks]

    def _update(self, last: Memory, photo: TopView, overview: Snapshot, differences: Differences) -> Scene | None:
        """The last scene with its changes read again, unless too much has changed."""
        before, search = last.scene, self._search
        scene, side = Scene(photo, before.scale, before.wanted), self._side(before)
        windows = changed_windows(overview, last.overview, side / OVERVIEW_PIXELS, side / 2)
        area = sum((right - left) * (bottom - top) for left, top, right, bottom in windows)
        if len(windows) > MOST_WINDOWS or area > MOST_CHANGED_SHARE * math.prod(photo.size):
            return None
        self._look_where_cards_lay(scene, last, differences)
        search.add_plain_backs(scene)
        searches = [] if scene.complete else [search.streets.discs(photo, scene.scale, window) for window in windows]
        for discs in searches:
            search.add_streets(scene, discs)
        search.follow_roads(scene)
        untouched = before.ambulance and scene.face_up == before.face_up
        scene.ambulance = before.ambulance if untouched else search.figure.find(photo, scene.face_up)
        recall(scene, self._face_up, search.figure)
        counted = len(scene.streets)
        if counted < max(self._counts):
            search.leave_nothing_out(scene)
        elif windows:
            search.look_closely(scene, searches)
        if len(scene.streets) < ENOUGH_TO_MEASURE:
            return None
        if len(scene.streets) > counted:
            scene.ambulance = search.figure.find(photo, scene.face_up)
            recall(scene, self._face_up, search.figure)
        search.add_emergencies(scene, windows)
        return scene

    def _look_where_cards_lay(self, scene: Scene, last: Memory, differences: Differences) -> None:
        same = {
            match
            for match, look in last.looks.items()
            if not differences.touch(transform(scene.photo.to_photo, match.corners))
            or _look(scene.photo, match).is_like(look)
        }
        scene.streets = [card for card in last.scene.streets if card in same]
        scene.emergencies = [card for card in last.scene.emergencies if card in same]
        for finder, old, new in (
            (self._search.streets, last.scene.streets, scene.streets),
            (self._search.emergencies, last.scene.emergencies, scene.emergencies),
        ):
            for match in (card for card in old if card not in same):
                if found := finder.still_at(scene.photo, match, scene.scale, scene.cards):
                    new.append(found)

    def _reading(self, scene: Scene) -> Streets:
        def in_photo(cards: Sequence[Detection], face_up: bool) -> list[Detection]:
            return [scene.photo.in_photo(card) for card in cards if (card.label != BACK) == face_up]

        cards = as_cards(in_photo(scene.streets, True), self._model.ends)
        under = scene.ambulance and card_under(scene.ambulance, scene.face_up)
        return Streets(
            self._model.ends,
            cards,
            tuple(outline_of(card.corners) for card in in_photo(scene.streets, False)),
            as_cards(in_photo(scene.emergencies, True), {}),
            cards[scene.face_up.index(under)].name if under else None,
            scene.photo.in_photo(scene.ambulance).centre if scene.ambulance else None,
            detections=tuple(map(scene.photo.in_photo, scene.cards)),
        )


def _look(photo: Pyramid, card: Detection) -> Snapshot:
    width, height = (round(LOOK_PIXELS * extent) for extent in card.template.extent)
    return Snapshot.at(photo, card.pose, (width, height))
