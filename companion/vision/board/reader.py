"""Reads what is on each place of a taught board."""

from dataclasses import dataclass, field

import numpy as np

from calibration.images import Array, Image, Point, is_grey
from companion.vision.board.cutouts import cut_out, things_on
from companion.vision.board.learning import TaughtBoard
from companion.vision.board.locating import Locator
from companion.vision.board.plan import OUTER_MARGIN
from companion.vision.board.upright import Rectifier, Upright
from companion.vision.classify.places import BATCH, PIECE_PIXELS, Place, crops_at, places_at
from companion.vision.core.geometry import Pyramid, outline_of, scale_of, transform
from companion.vision.core.quality import grey_words, is_dark, too_dark_words
from companion.vision.core.templates import Detection
from companion.vision.motion.cache import ChangeCache

NOTHING = ""  # on an empty place
SURE, LIKELY = 0.8, 0.6  # the chance from which a place's kind is believed; and the same with other evidence
SURELY_EMPTY = 0.85  # a piece on a print of its own colour looks more like nothing than nothing looks like a piece
MOST_RIVAL = 0.04
DARKEST_GAIN = 0.1  # beside the lesson; below it, noise looks like things
LEAST_DETAIL = 0.3  # of what the pieces leave in view; with less, the camera shook and a number looks like a token
LEAST_WARMTH = -0.4  # a board of no colours has about 0
SNAPSHOT_SHRINK = 2  # of the plan: a small token is still ten pixels wide
SIZE_SPREADS, MOST_SIZE_LOG_ODDS = (0.08, 0.12), 5  # of a cut-out's width and area, as logarithms; and their say
SIZE_REACH = 1.35  # in pieces: what touches one shows nearly whole, and so passes for no size
NETWORK_SAY = 0.7  # in sizes, it is surer than it should be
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


def why_unseen(photo: Image) -> str:
    """Where the photo itself explains that no board was found."""
    return too_dark_words() if is_dark(photo) else grey_words() if is_grey(photo) else ""


class PlaceReader:
    def __init__(self, taught: TaughtBoard) -> None:
        self._taught, self._plan = taught, taught.plan
        self._locator, self._rectifier = Locator(taught.appearance), Rectifier(taught.plan)
        self._prints = places_at(self._rectifier.empty, self._plan.places)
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
        self._weigh_sizes(view, chances)
        names = NOTHING, *self._taught.kinds, None
        sure = (chances[:, 0] >= SURELY_EMPTY) | (chances[:, 1:].max(axis=1) >= SURE)
        # A rare kind is known least well, so it is not believed where a common one has any chance.
        kinds, rare = chances[:, 1:-1], self._taught.rare
        sure &= (kinds @ rare < SURE) | (kinds @ ~rare < MOST_RIVAL)
        on = tuple(names[best] if clear else None for best, clear in zip(chances.argmax(axis=1), sure, strict=True))
        radius = PIECE_PIXELS / 2 * scale_of(to_photo, self._plan.size)
        return Occupancy(board, on, chances, outline_of(transform(to_photo, places)), radius, view)

    def place_of(self, seen: Occupancy, kind: str, among: range) -> int | None:
        """Of a piece that there is only one of. None where that is in doubt."""
        chances = seen.chances[among, self._taught.kinds.index(kind) + 1]
        best, second = map(int, np.argsort(-chances)[:2])
        # Where all other places are plainly bare, it takes less to believe in it.
        bare = all(seen.on[place] == NOTHING for place in among if place != among[best])
        if chances[best] >= (LIKELY if bare else SURE) and chances[second] < 1 - LIKELY:
            return among[best]
        return self._seek(seen, kind, among) if chances[second] < 1 - SURE else None

    def _seek(self, seen: Occupancy, kind: str, among: range) -> int | None:
        """It may stand too far off its place to show in that place's crop."""
        things = things_on(seen.view, self._plan.within(OUTER_MARGIN), 2 * PIECE_PIXELS)
        if not things:
            return None
        points = np.array([thing.at for thing in things[:BATCH]])
        chances = self._chances(seen.view, points, places_at(seen.view.empty, points, crowded=False))
        found = points[chances[:, self._taught.kinds.index(kind) + 1] >= SURE]
        if len(found) != 1:
            return None
        away = np.linalg.norm(self._plan.places[among] - found[0], axis=1)
        return among[away.argmin()] if away.min() < NEARER * np.sort(away)[1] else None

    def _weigh_sizes(self, view: Upright, chances: Array) -> None:
        """The network is poor at sizes, and a cut-out's is exact unless something touches it. So both are heard."""
        classes = [self._taught.kinds.index(kind) + 1 for kind in self._taught.sizes]
        usual = np.log(list(self._taught.sizes.values()))
        for place in np.flatnonzero(chances[:, classes].sum(axis=1) > LIKELY):
            cutout = cut_out(view, self._plan.places[place], SIZE_REACH * PIECE_PIXELS, np.zeros((0, 2)))
            size = np.log([cutout.width, cutout.area]) if cutout else np.inf
            off = np.minimum(np.square((size - usual) / SIZE_SPREADS).sum(axis=1) / 2, MOST_SIZE_LOG_ODDS)
            odds = chances[place, classes] ** NETWORK_SAY * np.exp(-off)
            chances[place, classes] = odds / odds.sum() * chances[place, classes].sum()

    def _read(self, photo: Pyramid, last: Detection | None) -> Occupancy | None:
        board = None if is_dark(photo.picture) else self._locator.locate(photo, last)
        if board is None:
            return None
        view = self._rectifier.upright(photo, board.pose)
        is_clear = view.gain >= DARKEST_GAIN and view.detail >= LEAST_DETAIL * board.correlation
        return self.occupancy(board, view) if is_clear and view.warmth > LEAST_WARMTH else None

    def _chances(self, view: Upright, points: Array, prints: list[Place]) -> Array:
        crops, classifier = crops_at(view.picture, points), self._taught.classifier
        starts = range(0, len(crops), BATCH)
        chances = np.concatenate([classifier.chances(crops[at : at + BATCH], prints[at : at + BATCH]) for at in starts])
        x, y = np.rint(points).astype(int).T
        chances[~view.shown[y, x]] = np.eye(chances.shape[1])[-1]  # past the photo's edge there are only streaks
        return chances
