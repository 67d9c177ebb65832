"""Reads what is on each place of a taught board."""

from dataclasses import dataclass, field

import numpy as np

from calibration.images import Array, Image, Point
from companion.vision.board.cutouts import things_on
from companion.vision.board.learning import TaughtBoard, crops_at
from companion.vision.board.locating import Locator
from companion.vision.board.plan import OUTER_MARGIN
from companion.vision.board.upright import Rectifier, Upright
from companion.vision.classify.places import BATCH, PIECE_PIXELS, features
from companion.vision.core.geometry import Pyramid, outline_of, scale_of, transform
from companion.vision.core.quality import is_dark
from companion.vision.core.templates import Detection
from companion.vision.motion.cache import ChangeCache

NOTHING = ""  # on an empty place
SURE = 0.9  # the chance from which a place's kind is believed
DARKEST_GAIN = 0.1  # beside the lesson; below it, noise looks like things
SNAPSHOT_SHRINK = 2  # of the plan: a small token is still ten pixels wide
NEARER = 0.6  # a piece belongs to a place if it is no further from it than this share of the way to any other


@dataclass(frozen=True, eq=False)
class Occupancy:
    """What is on each place. Points are in the photo."""

    board: Detection
    on: tuple[str | None, ...]  # a kind, NOTHING, or None where it is unsure
    chances: Array  # (places, classes): of nothing, of each kind, and of something that was not taught
    places: tuple[Point, ...]
    radius: float  # of a piece
    view: Upright = field(repr=False)

    @property
    def outline(self) -> tuple[Point, ...]:
        return outline_of(self.board.corners)


class PlaceReader:
    def __init__(self, taught: TaughtBoard) -> None:
        self._taught, self._plan = taught, taught.plan
        self._locator, self._rectifier = Locator(taught.appearance), Rectifier(taught.plan)
        self._prints = features(crops_at(self._rectifier.empty, self._plan.places))
        self._cache = ChangeCache[str, Occupancy]()
        self._last: Occupancy | None = None

    def read(self, photo: Image) -> Occupancy | None:
        """None where the board is not to be seen."""
        return self._read(Pyramid(photo), None)

    def follow(self, frame: Image) -> Occupancy | None:
        """The same for a game's next frame. What two frames have read alike stands until it looks different."""
        photo, last = Pyramid(frame), self._last
        self._cache.see(photo)
        if kept := self._cache.kept.get("board"):
            return kept
        seen = self._read(photo, last.board if last else None)
        if seen and last and seen.on == last.on and None not in seen.on:
            width, height = self._plan.size
            self._cache.keep("board", seen, seen.board.pose, (width // SNAPSHOT_SHRINK, height // SNAPSHOT_SHRINK))
        self._last = seen or last
        return seen

    def occupancy(self, board: Detection, view: Upright) -> Occupancy:
        places, to_photo = self._plan.places, self._plan.to_photo(board.pose)
        chances = self._chances(view, places, self._prints)
        names = NOTHING, *self._taught.kinds, None
        x, y = np.rint(places).astype(int).T
        sure = (chances.max(axis=1) >= SURE) & view.shown[y, x]
        on = tuple(names[best] if clear else None for best, clear in zip(chances.argmax(axis=1), sure, strict=True))
        radius = PIECE_PIXELS / 2 * scale_of(to_photo, self._plan.size)
        return Occupancy(board, on, chances, outline_of(transform(to_photo, places)), radius, view)

    def seek(self, seen: Occupancy, kind: str, among: range) -> int | None:
        """The place of the one piece of that kind, where it stands too far off to show in that place's crop."""
        things = things_on(seen.view, self._plan.within(OUTER_MARGIN), 2 * PIECE_PIXELS)
        if not things:
            return None
        points = np.array([thing.at for thing in things[:BATCH]])
        chances = self._chances(seen.view, points, features(crops_at(seen.view.empty, points)))
        found = points[chances[:, self._taught.kinds.index(kind) + 1] >= SURE]
        if len(found) != 1:
            return None
        away = np.linalg.norm(self._plan.places[among] - found[0], axis=1)
        return among[away.argmin()] if away.min() < NEARER * np.sort(away)[1] else None

    def _read(self, photo: Pyramid, last: Detection | None) -> Occupancy | None:
        board = None if is_dark(photo.picture) else self._locator.locate(photo, last)
        view = board and self._rectifier.upright(photo, board.pose)
        return self.occupancy(board, view) if board and view and view.gain >= DARKEST_GAIN else None

    def _chances(self, view: Upright, points: Array, prints: Array) -> Array:
        crops, classifier = crops_at(view.picture, points), self._taught.classifier
        starts = range(0, len(crops), BATCH)
        return np.concatenate([classifier.chances(crops[at : at + BATCH], prints[at : at + BATCH]) for at in starts])
