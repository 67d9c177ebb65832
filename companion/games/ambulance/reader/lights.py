"""Follows the warning light cards. Their size on the table is not taught, so each look tries some until they show."""

import math
from collections.abc import Sequence
from itertools import cycle
from statistics import median

from companion.games.ambulance.reader.scene import Scene
from companion.vision.core.geometry import Window
from companion.vision.core.templates import Detection
from companion.vision.detect.discs import DiscSearch
from companion.vision.pieces.finder import QUICK, WELL_SEEN, Effort, Finder, apart, is_free
from companion.vision.pieces.identify import named
from companion.vision.pieces.pack import Pack

SIZES = (0.58, 0.7), (0.48, 0.84), (0.4, 1.0)  # that one may have, in sides of a street card; two for each look
SIZE_SPREAD = 1.25  # cards of one size differ by less, seen from above
KNOWN_SIZE = Effort(0.55, 0.55, 4)


class LightSearch:
    def __init__(self, pack: Pack, street_side: float) -> None:
        self._finder, self._street_side, self._guesses = Finder(pack), street_side, cycle(SIZES)
        self._size: float | None = None

    def add_to(
        self, scene: Scene, changed: Sequence[Detection], windows: Sequence[Window | None], tries: int = 1
    ) -> None:
        """`changed` are the cards of the last scene that look different now. Each try is at two more sizes."""
        finder, street = self._finder, self._street_side * scene.scale

        def judged(match: Detection) -> Detection | None:
            sized = not self._size or abs(math.log(match.side / street / self._size, SIZE_SPREAD)) < 1
            is_one = sized and match.score >= WELL_SEEN and is_free(match, scene.cards)
            return named(scene.photo, finder.classifier, match) if is_one else None

        def search(size: float, window: Window | None, effort: Effort) -> list[Detection]:
            discs = DiscSearch(scene.photo, finder.pack.discs, size * street, window)
            return list(finder.search(discs, [*scene.cards, *scene.lights], effort, judged))

        for _ in range(tries if scene.streets else 0):
            if self._size:
                break
            found = max((search(size, None, QUICK) for size in next(self._guesses)), key=len)
            self._size, windows = median([card.side / street for card in found] or [0]), [None]
            scene.lights = found
        scene.lights += filter(None, (finder.still_at(scene.photo, card, judged) for card in changed))
        if self._size:
            scene.lights = apart(
                [*scene.lights, *(one for at in windows for one in search(self._size, at, KNOWN_SIZE))]
            )
        if not scene.lights:
            self._size = None
