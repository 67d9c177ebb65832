"""Reads what is on each place of a taught board."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from calibration.images import Array, Image, Point, is_grey
from companion.vision.board.cutouts import cut_out, things_on
from companion.vision.board.learning import TaughtBoard
from companion.vision.board.locating import Locator
from companion.vision.board.naming import PlaceNamer
from companion.vision.board.plan import OUTER_MARGIN
from companion.vision.board.upright import Upright
from companion.vision.classify.places import BATCH, CROP_PIXELS, PIECE_PIXELS, crops_at, places_at
from companion.vision.core.geometry import Pyramid, outline_of, pose_at, scale_of, transform
from companion.vision.core.quality import grey_words, is_dark, too_dark_words
from companion.vision.core.templates import Detection
from companion.vision.motion.cache import ChangeCache

NOTHING = ""  # on an empty place
SURE, LIKELY = 0.8, 0.6  # the chance from which a place's kind is believed; and the same with other evidence
RARE_ODDS = 0.25  # of a kind that the lesson seldom shows: made-up views have it as often as any other
DARKEST_GAIN = 0.1  # beside the lesson; below it, noise looks like things
LEAST_DETAIL = 0.3  # of what the pieces leave in view; with less, the camera shook and a number looks like a token
LEAST_WARMTH = -0.4  # a board of no colours has about 0
MOVED_SIDES = 0.01  # a pose wavers by less from frame to frame
SNAPSHOT_PIXELS = 24  # across a crop: a small token is still ten pixels wide
SIZE_SPREADS, MOST_SIZE_LOG_ODDS = (0.08, 0.12), 2  # of a cut-out's width and area, as logarithms; and their say
SIZE_REACH = 1.35  # in pieces: what touches one shows nearly whole, and so passes for no size
ASTRIDE_PIECES = 0.6  # a piece that lies between two places as close as this shows on both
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
        self._locator, self._namer = Locator(taught.appearance), PlaceNamer(taught.plan, taught.classifier)
        apart = np.linalg.norm(self._plan.places[:, None] - self._plan.places, axis=2)
        self._close = apart < ASTRIDE_PIECES * PIECE_PIXELS
        self._cache = ChangeCache[int, Array]()
        self._last: Occupancy | None = None

    def read(self, photo: Image) -> Occupancy | None:
        """None where the board is not to be seen."""
        return self._read(Pyramid(photo), None)

    def follow(self, frame: Image) -> Occupancy | None:
        """The same in play. What two frames have read alike on a place stands until it looks different."""
        photo, last = Pyramid(frame), self._last
        self._cache.update(photo)
        if last and len(self._cache.kept) == len(last.on):
            return last
        seen, kept = self._read(photo, last.board if last else None), self._cache.kept
        if seen and last:
            for place in (n for n, on in enumerate(seen.on) if n not in kept and on is not None and on == last.on[n]):
                pose = self._plan.to_photo(seen.board.pose) @ pose_at(self._plan.places[place], CROP_PIXELS)
                self._cache.keep(place, seen.chances[place], pose, (SNAPSHOT_PIXELS, SNAPSHOT_PIXELS))
        self._last = seen or last
        return seen

    def occupancy(self, board: Detection, view: Upright, known: Mapping[int, Array] = {}) -> Occupancy:
        """`known` are the chances of the places that need no new look."""
        places, to_photo = self._plan.places, self._plan.to_photo(board.pose)
        fresh = [place for place in range(len(places)) if place not in known]
        weighed = (self._weighed(view, *one) for one in zip(fresh, self._namer.chances(view, fresh), strict=True))
        chances = np.array([known[place] if place in known else next(weighed) for place in range(len(places))])
        names = NOTHING, *self._taught.kinds, None
        best = chances.argmax(axis=1)
        rivals = (self._close[..., None] * chances).max(axis=1)[np.arange(len(best)), best] * (best > 0)
        sure = chances.max(axis=1) >= np.maximum(SURE, rivals)
        on = tuple(names[kind] if clear else None for kind, clear in zip(best, sure, strict=True))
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

    def is_one_of(self, seen: Occupancy, place: int, kinds: Iterable[str]) -> bool:
        """It may be sure of that, and still not know which."""
        return bool(sum(seen.chances[place, self._taught.kinds.index(kind) + 1] for kind in kinds) >= SURE)

    def _seek(self, seen: Occupancy, kind: str, among: range) -> int | None:
        """It may stand too far off its place to show in that place's crop."""
        things = things_on(seen.view, self._plan.within(OUTER_MARGIN), 2 * PIECE_PIXELS)
        if not things:
            return None
        points = np.array([thing.at for thing in things[:BATCH]])
        prints = places_at(seen.view.empty, points, crowded=False)
        chances = self._taught.classifier.chances(crops_at(seen.view.picture, points), prints)
        found = points[chances[:, self._taught.kinds.index(kind) + 1] >= SURE]
        if len(found) != 1:
            return None
        away = np.linalg.norm(self._plan.places[among] - found[0], axis=1)
        return among[away.argmin()] if away.min() < NEARER * np.sort(away)[1] else None

    def _weighed(self, view: Upright, place: int, chances: Array) -> Array:
        odds = chances[1:-1] * RARE_ODDS**self._taught.rare
        chances[1:-1] = odds * chances[1:-1].sum() / (odds.sum() + 1e-9)
        # The network is poor at sizes, and a cut-out's is exact unless something touches it. So both are heard.
        classes = [self._taught.kinds.index(kind) + 1 for kind in self._taught.sizes]
        if chances[classes].sum() > LIKELY:
            cutout = cut_out(view, self._plan.places[place], SIZE_REACH * PIECE_PIXELS, np.zeros((0, 2)))
            apart = np.log([cutout.width, cutout.area] if cutout else np.inf) - np.log([*self._taught.sizes.values()])
            off = np.minimum(np.square(apart / SIZE_SPREADS).sum(axis=1) / 2, MOST_SIZE_LOG_ODDS)
            odds = chances[classes] * np.exp(-off)
            chances[classes] = odds / odds.sum() * chances[classes].sum()
        return chances

    def _read(self, photo: Pyramid, last: Detection | None) -> Occupancy | None:
        board = None if is_dark(photo.picture) else self._locator.locate(photo, last)
        if board is None:
            return None
        if last and np.abs(board.corners - last.corners).max() > MOVED_SIDES * board.side:
            self._cache.clear()  # each place was watched where it lay before
        view, known = self._namer.upright(photo, board.pose), self._cache.kept if last else {}
        is_clear = view.gain >= DARKEST_GAIN and view.detail >= LEAST_DETAIL * board.correlation
        return self.occupancy(board, view, known) if is_clear and view.warmth > LEAST_WARMTH else None
