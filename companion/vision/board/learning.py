"""Learns a board from a photo of it empty, and its pieces from photos that say what is on each place."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from calibration.images import Array, Point
from companion.storage.lessons import Lesson
from companion.vision.board.cutouts import Cutout, cut_outs, disc_at, things_on
from companion.vision.board.kinds import Example, Traits
from companion.vision.board.locating import FOUND, Appearance, Locator, learn_appearance
from companion.vision.board.plan import OUTER_MARGIN, PITCH_PIXELS, SPAN_PIXELS, Plan, draw_plan, span_of
from companion.vision.board.synthesis import Synthesiser
from companion.vision.board.upright import Rectifier, Upright
from companion.vision.classify.places import PIECE_PIXELS, PlaceClassifier
from companion.vision.core.geometry import UNIT_CORNERS, Pose, Pyramid, between, inverse, transform
from companion.vision.core.quality import check_sharp, lesson_photo, part_around
from companion.vision.core.templates import Detection

MOST_BLUR_PIXELS = 1.6  # where the places span SPAN_PIXELS[0], as a sigma: a small token's print is gone
REACH_PITCHES = 0.75  # from a place: a tall figure leans that far
HALO_PIXELS = 3  # by which blur and a contact shadow widen a cut-out
WIDEST_KIND = 1.15  # beside the larger pieces
LARGEST_PLAN_PIXELS = 1400
# Made-up views: so many in any case, more for each kind and each place, and no more than the last.
LEAST_VIEWS, VIEWS_A_KIND, VIEWS_A_PLACE, MOST_VIEWS = 1000, 350, 16, 8000
UNLABELLED = -1
RARE_EXAMPLES = 3  # a kind that the lesson shows no more often gets three times the views


@dataclass(frozen=True)
class BoardLesson:
    """What a game, or a lesson's answers, declare."""

    empty: str  # the photo of the empty board
    taps: Array  # (n, 2): its places, in that photo
    photos: Mapping[str, Mapping[int, str]]  # for each other photo, the kind on each occupied place
    traits: Mapping[str, Traits] = field(default_factory=dict)  # by kind
    coloured: bool = False  # whether grey photos are refused


@dataclass(frozen=True)
class TaughtBoard:
    plan: Plan
    appearance: Appearance
    kinds: tuple[str, ...]
    classifier: PlaceClassifier
    sizes: dict[str, tuple[float, float]]  # the width and area of the kinds that differ by size alone
    rare: Array  # for each kind: true if the lesson shows it too seldom to know it well


class NotSeen(Exception):
    """A photo does not show the board, or not all of it. It is for the game to put that into words."""

    def __init__(self, photo: str, cut_off: bool) -> None:
        super().__init__(photo)
        self.photo, self.cut_off = photo, cut_off


def sharp_photo(
    lesson: Lesson, name: str, places: Array | Sequence[Point] | None = None, coloured: bool = False
) -> Pyramid:
    """The photo, unless it is dark, or blurred among those places."""
    photo = lesson_photo(lesson, name, coloured)
    # A board fills about half of a photo's height.
    part, span = photo, min(photo.shape[:2]) / 2
    if places is not None:
        shown = np.clip(places, 0, photo.shape[1::-1])
        part, span = part_around(photo, shown), span_of(shown)
    if span > SPAN_PIXELS[0] / 4 and min(part.shape[:2]) > PITCH_PIXELS:
        check_sharp(lesson, name, part, MOST_BLUR_PIXELS * max(1, span / SPAN_PIXELS[0]))
    return Pyramid(photo)


class Survey:
    """A lesson's board, and what lies on it in each photo. Raises NotSeen."""

    def __init__(self, lesson: Lesson, declared: BoardLesson) -> None:
        self._lesson, self._declared = lesson, declared
        empty = sharp_photo(lesson, declared.empty, declared.taps, declared.coloured)
        self.plan = draw_plan(empty, declared.taps)
        self.appearance = learn_appearance(self.plan, empty)
        template = self.appearance.landmarks.templates[0]
        self.boards = {name: Detection(template, self._pose_in(name)) for name in declared.photos}
        self._look(REACH_PITCHES * float(np.quantile(self.plan.pitches, 0.75)))
        if widths := self.sizes("width"):
            # One cut-out may have taken in a long shadow.
            every = [cutout.width for found in self.cutouts.values() for cutout in found.values()]
            widest = min(max(widths.values()), WIDEST_KIND * float(np.quantile(every, 0.75)))
            factor = min(
                PIECE_PIXELS / max(widest - HALO_PIXELS, HALO_PIXELS), LARGEST_PLAN_PIXELS / max(self.plan.size)
            )
            self.plan = self.plan.resized(empty, factor)
            self._look(REACH_PITCHES * PIECE_PIXELS * WIDEST_KIND)

    def sizes(self, measure: str) -> dict[str, float]:
        """The usual width or area of each kind that shows, on the plan."""
        found: dict[str, list[float]] = {}
        for name, cutouts in self.cutouts.items():
            for place, cutout in cutouts.items():
                found.setdefault(self._declared.photos[name][place], []).append(getattr(cutout, measure))
        return {kind: float(np.median(each)) for kind, each in found.items()}

    def things_in(self, name: str) -> list[Cutout]:
        widest = 2 * max(self.sizes("width").values(), default=float(np.median(self.plan.pitches)))
        return things_on(self.views[name], self.plan.within(OUTER_MARGIN), widest)

    def learn(self) -> TaughtBoard:
        declared, places = self._declared, self.plan.places
        kinds = tuple(dict.fromkeys(kind for on in declared.photos.values() for kind in on.values()))
        examples = []
        for name, on in declared.photos.items():
            taken = np.array([*places, *(cutout.at for cutout in self.cutouts[name].values())])
            apart = (
                one for one in self.things_in(name) if np.linalg.norm(taken - one.at, axis=1).min() > 0.7 * PIECE_PIXELS
            )
            strays = [one for one in apart if one.width > PIECE_PIXELS / 2]
            labels = {place: kinds.index(kind) + 1 for place, kind in on.items()}
            labels |= dict.fromkeys(self.lost[name], UNLABELLED)
            examples.append(Example(self.views[name], labels, self.cutouts[name], strays))
        traits = [declared.traits.get(kind, Traits()) for kind in kinds]
        shown = Counter(kind for on in declared.photos.values() for kind in on.values())
        rare = np.array(
            [shown[kind] <= RARE_EXAMPLES and not own.is_figure for kind, own in zip(kinds, traits, strict=True)]
        )
        count = min(
            LEAST_VIEWS + VIEWS_A_KIND * (len(kinds) + 2 * int(rare.sum())) + VIEWS_A_PLACE * len(places), MOST_VIEWS
        )
        classifier = Synthesiser(self.plan.levels, places, traits, examples).fitted(count)
        widths, areas = self.sizes("width"), self.sizes("area")
        sizes = {kind: (widths[kind], areas[kind]) for kind, own in declared.traits.items() if own.by_size}
        return TaughtBoard(self.plan, self.appearance, kinds, classifier, sizes, rare)

    def _pose_in(self, name: str) -> Pose:
        """Stored with the lesson, as four points of the empty board's photo and where they lie in this one."""
        lesson, empty, taps = self._lesson, self._declared.empty, self._declared.taps
        square = (taps.min(axis=0) + taps.max(axis=0)) / 2 + UNIT_CORNERS * span_of(taps)
        square = lesson.found(empty, lambda: {"square": square}, "board")["square"]

        def find() -> dict[str, Array]:
            photo = Pyramid(lesson_photo(lesson, name, self._declared.coloured))
            board = Locator(self.appearance).likeliest(photo)
            to_photo = board.pose @ inverse(self.plan.pose)
            sharp_photo(lesson, name, transform(to_photo, taps) if board.correlation >= FOUND else None)
            if not lesson.accepted and (board.correlation < FOUND or not photo.shows(transform(to_photo, taps)).all()):
                raise NotSeen(name, cut_off=board.correlation >= FOUND)
            return {"square": transform(to_photo, square)}

        here = lesson.found(name, find, f"board {lesson.source(empty).crc32}")["square"]
        return np.asarray(between(square, here) @ self.plan.pose)

    def _look(self, reach: float) -> None:
        rectifier, photos = Rectifier(self.plan), self._declared.photos
        self.views: dict[str, Upright] = {}
        self.cutouts: dict[str, dict[int, Cutout]] = {}
        self.lost: dict[str, set[int]] = {}  # places that were tapped, and show nothing
        for name, on in photos.items():
            pose = self.boards[name].pose
            view = self.views[name] = rectifier.upright(Pyramid(self._lesson.photo(name)), pose)
            at, tapped = {place: self.plan.places[place] for place in on}, set()
            # A tap shows a piece that lies far off its place, or is very like the print.
            for tap in self._lesson.hints(name) if on else ():
                point = transform(inverse(self.plan.to_photo(pose)), tap)[0]
                nearest = min(on, key=lambda place: float(np.linalg.norm(self.plan.places[place] - point)))
                at[nearest] = point
                tapped.add(nearest)
            found = self.cutouts[name] = cut_outs(view, at, reach)
            shown = {photos[photo][place] for photo, cutouts in self.cutouts.items() for place in cutouts}
            for place in on if self._lesson.accepted else tapped:
                if on[place] not in shown:
                    found[place] = disc_at(view, at[place], round(reach / 2))
            self.lost[name] = tapped - found.keys()
