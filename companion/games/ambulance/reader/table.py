"""Reads the whole table. In play, only what has changed since the last frame is read again."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from calibration.images import Image, is_grey
from companion.games.ambulance.model import Model
from companion.games.ambulance.reader.lights import SIZES, LightSearch
from companion.games.ambulance.reader.recalling import recall
from companion.games.ambulance.reader.scene import Scene
from companion.games.ambulance.reader.search import ENOUGH_TO_MEASURE, CardSearch
from companion.games.ambulance.reader.sorting import as_cards, with_billboards_in_order
from companion.games.ambulance.reading import Card, Streets
from companion.vision.core.geometry import Pyramid, Window, merged, outline_of
from companion.vision.core.plane import TopView
from companion.vision.core.quality import is_dark, too_dark_words
from companion.vision.core.templates import Detection, Template
from companion.vision.motion.cache import ChangeCache
from companion.vision.pieces.pack import BACK

# Beyond this share of changed table, or so many changed places, starting afresh is quicker.
MOST_CHANGED_SHARE, MOST_WINDOWS = 0.6, 12
# A card that none of so many frames showed lies out of the picture, and is not searched for again.
PATIENT_FRAMES = 6
LOOK_PIXELS = 48  # across a card, to see its number change


class TableReader:
    def __init__(self, model: Model) -> None:
        self._model, self._search, self._lights = (
            model,
            CardSearch(model),
            LightSearch(model.lights, model.streets.side) if model.lights else None,
        )
        self._cache = ChangeCache[Detection, None]()  # the cards that left no doubt
        self._last: Scene | None = None
        self._counts = deque([len(model.ends)], PATIENT_FRAMES)
        self._face_up: list[Detection] = []  # when nothing was last in the way
        self._unsettled: list[Window] = []  # where the table has changed since then

    def read(self, photo: Image) -> Streets:
        if is_dark(photo) or is_grey(photo):
            return self.unsure(too_dark_words()) if is_dark(photo) else Streets(self._model.ends, grey=True)
        return self._reading(
            self._search.afresh(TopView(Pyramid(photo)), max(photo.shape[:2]) / self._model.photo_side)
        )

    def follow(self, frame: Image) -> Streets:
        if is_dark(frame) or is_grey(frame):
            return self.read(frame)
        last = self._last if self._last and self._last.photo.picture.shape == frame.shape else None
        photo = TopView(Pyramid(frame), last.photo.levelling if last else None)
        self._cache.update(photo.photo)
        scene = self._update(last, photo) if last else None
        if scene is None:
            scene = self._search.afresh(photo, last.scale if last else max(frame.shape[:2]) / self._model.photo_side)
            if scene.photo is not photo:
                self._face_up = [scene.photo.taken_from(photo, card) for card in self._face_up]
            recall(scene, self._face_up, self._model.ambulance)
            if self._lights:
                self._lights.add_to(scene, [], [None], tries=1 if last else len(SIZES))
        if len(scene.streets) >= ENOUGH_TO_MEASURE:
            self._remember(scene)
        reading = self._reading(scene)
        return with_billboards_in_order(reading) if self._model.billboards_alike else reading

    def unsure(self, reason: str) -> Streets:
        return Streets(self._model.ends, reason=reason)

    def examples_from(self, frame: Image, name: str) -> list[Template]:
        """The family says that an unclear card is that one. It is taken only if the picture left that open."""
        scene, examples = self._last or Scene(TopView(Pyramid(frame)), 1, 0), []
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

    def _remember(self, scene: Scene) -> None:
        sure, kept = [card for card in (*scene.cards, *scene.lights) if card.sure], self._cache.kept
        for card in kept.keys() - sure:
            self._cache.drop(card)
        for card in (card for card in sure if card not in kept):
            width, height = (round(LOOK_PIXELS * extent) for extent in card.template.extent)
            self._cache.keep(card, None, scene.photo.to_photo @ card.pose, (width, height))
        self._last = scene
        self._counts.append(len(scene.streets))
        if len(scene.streets) == max(self._counts):
            self._face_up, self._unsettled = [card for card in scene.face_up if card.sure], []

    def _update(self, last: Scene, photo: TopView) -> Scene | None:
        """The last scene with its changes read again, unless too much has changed."""
        search, scene = self._search, Scene(photo, last.scale, last.wanted)
        windows = [photo.window_of(window) for window in self._cache.changed(self._model.streets.side * last.scale / 2)]
        area = sum((right - left) * (bottom - top) for left, top, right, bottom in windows)
        if len(windows) > MOST_WINDOWS or area > MOST_CHANGED_SHARE * math.prod(photo.size):
            return None
        kept = self._cache.kept
        packs = (search.streets, last.streets, scene.streets), (search.emergencies, last.emergencies, scene.emergencies)
        for finder, old, new in packs:
            new += [card for card in old if card in kept]
            for card in (card for card in old if card not in kept):
                new += filter(None, [finder.still_at(photo, card, partial(search.judged, scene, finder))])
        # What was missed as it came to rest shows no change a second time.
        self._unsettled = scene.changed = merged([*windows, *self._unsettled])
        searches = search.look_quickly(scene, self._unsettled)
        untouched = last.ambulance and scene.face_up == last.face_up
        scene.ambulance = last.ambulance if untouched else self._model.ambulance.card_under(photo, scene.face_up)
        recall(scene, self._face_up, self._model.ambulance)
        counted = len(scene.streets)
        search.look_closely(scene, searches)
        if len(scene.streets) < ENOUGH_TO_MEASURE:
            return None
        if len(scene.streets) > counted:
            scene.ambulance = self._model.ambulance.card_under(photo, scene.face_up)
            recall(scene, self._face_up, self._model.ambulance)
        search.add_emergencies(scene, windows)
        if self._lights:
            scene.lights = [card for card in last.lights if card in kept]
            self._lights.add_to(scene, [card for card in last.lights if card not in kept], windows)
        return scene

    def _reading(self, scene: Scene) -> Streets:
        def in_photo(cards: Sequence[Detection], face_up: bool) -> list[Detection]:
            return [scene.photo.in_photo(card) for card in cards if (card.label != BACK) == face_up]

        cards = as_cards(in_photo(scene.streets, True), self._model.ends)
        return Streets(
            self._model.ends,
            cards,
            tuple(outline_of(card.corners) for card in in_photo(scene.streets, False)),
            as_cards(in_photo(scene.emergencies, True), {}),
            cards[scene.face_up.index(scene.ambulance)].name if scene.ambulance else None,
            scene.photo.in_photo(scene.ambulance).centre if scene.ambulance else None,
            lights=tuple(
                Card(card.label, outline_of(card.corners)) for card in in_photo(scene.lights, True) if card.sure
            ),
            detections=tuple(map(scene.photo.in_photo, scene.cards)),
        )
