"""The search itself: propose, swing into line, refine."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from calibration.images import Array, Image, is_grey
from companion.vision.classify.confidence import Separation
from companion.vision.core.geometry import (
    Pyramid,
    centre_of,
    enlarging,
    pose_at,
    scale_of,
    shifting,
    stretching,
    transform,
)
from companion.vision.core.photometry import in_grey
from companion.vision.core.plane import TopView, is_level, plane_of
from companion.vision.core.templates import Detection, Template
from companion.vision.register.board import Board
from companion.vision.register.edge_field import edge_field, field_at
from companion.vision.register.landmarks import Landmarks, Proposal, learn_landmarks, propose
from companion.vision.register.refine import (
    EXACT,
    NEAR_MISS,
    STAGE_PIXELS,
    SURELY_EXACT,
    Refiner,
    Stage,
    likest,
    stages_of,
    templates_of,
)

# The square root of the thing's area in the copy searched for landmarks. Less loses its print; more costs time.
SEARCH_PIXELS = 54
# Correlations of edges. After swinging, clutter has about 0.17 and a thing on a busy cloth 0.25 or more.
# Once refined, clutter has up to 0.35, and a thing 0.5 or more.
WORTH_REFINING, ALMOST_FOUND, FOUND = 0.21, 0.3, 0.39
CORRELATIONS = Separation(wrong=0.17, right=0.5)
MOST_OVERLAP = 0.45  # the room around two boards may overlap
BEYOND_DOUBT = 0.5  # a pose with less may be a near miss, and a better one is still looked for
WORTH_TURNING, SECOND_CHANCES = 0.22, 2  # few proposals swing so well and then fail, unless a thing is there
TURNS_DEGREES = (-7, -3.5, 3.5, 7)  # the fine stage slides a long thing's end by about two degrees
# Effort spent in vain before the remaining proposals are given up: 1 for a swing, and 3 more for refining.
MOST_REFUTED, REFINING_EFFORT = 16, 3
# Until the first thing is found it is likely that one is there, so fainter proposals are refined and more are tried.
FIRST_WORTH_REFINING, FIRST_MOST_REFUTED = 0.18, 100
# Sizes against the lesson's, in the order tried; one search reaches about a fifth either way. And a squeeze, for a
# camera that looks from the table's side.
LOOKS = ((1, 1), (0.72, 1), (1, 1.12), (1.4, 1), (0.52, 1), (1.95, 1))
FAR_SIDE = 0.8
PLANE_SHORTFALL = 0.12  # a board that correlates this much less than the best may be out of shape, and has no say


@dataclass(frozen=True)
class BoardModel:
    """Things of one size and shape, such as the boards of one game."""

    templates: tuple[Template, ...]
    stages: tuple[tuple[Stage, ...], ...]  # for each thing, coarse to fine
    landmarks: tuple[Landmarks, Landmarks]  # for photos in colour, and for grey ones
    photo_side: int  # the longer side of the lesson's photos


def learn_boards(boards: Sequence[Board], photo_side: int, others: Iterable[Image] = ()) -> BoardModel:
    """The boards have the size they had in the lesson. `others` are photos of what else will lie about."""
    shrink = float(np.sqrt(boards[0].solid.size)) / SEARCH_PIXELS
    small = [Pyramid(other).shrunk(shrink) for other in others]
    grey = [Board(in_grey(board.picture), board.solid, board.steady) for board in boards]
    landmarks = learn_landmarks(boards, shrink, small), learn_landmarks(grey, shrink, list(map(in_grey, small)))
    return BoardModel(templates_of(boards), tuple(map(stages_of, boards)), landmarks, photo_side)


class BoardFinder:
    def __init__(self, model: BoardModel, beyond_doubt: float = BEYOND_DOUBT) -> None:
        """`beyond_doubt` has to be higher for a thing that is much like itself when shifted or turned."""
        self._model, self._beyond_doubt = model, beyond_doubt
        self._refiner, self._size = Refiner(model.templates, model.stages), model.templates[0].pyramid.size
        self._side = float(np.sqrt(np.prod(self._size)))

    def find(self, photo: Pyramid, most: int, known: Sequence[Detection] = ()) -> list[Detection]:
        """The known boards and all further ones."""
        found = list(known) or self._at_any_size(photo, most)
        if not known and len(found) == 1 < most:  # one board says little of the slant, and the far ones are smaller
            found = self._search(photo, FAR_SIDE * self._scale(found), most, found)
        if not found or (len(found) >= most and min(map(_correlation, found)) >= SURELY_EXACT):
            return found
        exact = _exact(found)
        plane = self._plane(exact, photo)
        if is_level(plane, photo.size):
            return self._search(photo, self._scale(found), most, found) if known else found
        view = TopView(photo, plane)
        scale = self._scale([view.of(board) for board in exact])
        seen = {view.of(board): board for board in known}
        starts = list(seen) or [self._straightened(view, view.of(board), scale) for board in found]
        return [seen.get(board) or view.in_photo(board) for board in self._search(view, scale, most, starts)]

    def _plane(self, boards: Sequence[Detection], photo: Pyramid) -> Array:
        """A board is one rectangle wherever it lies, so those that are found tell how the camera is held."""
        return plane_of([board.corners for board in boards], photo.size, max(self._size) / min(self._size))

    def _at_any_size(self, photo: Pyramid, most: int) -> list[Detection]:
        best: list[Detection] = []
        for nearer, squeeze in LOOKS:
            view = TopView(photo, stretching(1 / squeeze, squeeze)) if squeeze != 1 else None
            scale = nearer * max(photo.size) / self._model.photo_side
            found = self._search(view or photo, scale, most, [], eager=nearer == 1)
            if found and abs(np.log(self._scale(found) / scale)) > 0.12:
                found = self._search(view or photo, self._scale(found), most, found)
            # At an unlikely size, a faint find is more often a cloth's pattern than the thing.
            if nearer == 1 or _best(found) >= BEYOND_DOUBT:
                best = max(best, [view.in_photo(board) for board in found] if view else found, key=_best)
            if _best(best) >= BEYOND_DOUBT:
                break
        return best

    def _straightened(self, view: TopView, board: Detection, scale: float) -> Detection:
        """Seen from above it has its own shape and size. One end may have been held a few repeats out of place."""
        if board.correlation >= SURELY_EXACT + 0.05:
            return board
        tried = [board]
        for end in np.array([(0.85, 0.5), (0.15, 0.5)]) * self._size:
            near = board.from_picture @ shifting(*end)
            (x, y), (to_x, to_y) = transform(board.from_picture, [(0, end[1]), (self._size[0], end[1])])
            start = pose_at(centre_of(near), scale, math.degrees(math.atan2(to_y - y, to_x - x))) @ shifting(*-end)
            tried.append(self._refiner.refine(view, replace(board, pose=start @ board.template.pose), tries=2))
            if tried[-1].correlation >= SURELY_EXACT:
                break
        return _believed(likest(tried))

    def refind(self, photo: Pyramid, last: Detection) -> Detection | None:
        """The thing where it was, or a finger's width from there."""
        board = self._refiner.refine(photo, last)
        if board.correlation >= max(FOUND, 0.9 * last.correlation):
            return _believed(board)
        return self._refined(photo, last)

    def unstuck(self, photo: Pyramid, board: Detection) -> Detection:
        return self._refiner.unstuck(photo, board)

    def _scale(self, boards: Sequence[Detection]) -> float:
        return float(np.median([scale_of(board.from_picture, self._size) for board in boards]))

    def _search(
        self, photo: Pyramid, scale: float, most: int, found: list[Detection], eager: bool = False
    ) -> list[Detection]:
        shrink = scale * self._side / SEARCH_PIXELS
        if len(found) >= most or min(photo.size) < 16 * max(shrink, 1):
            return found
        small = photo.shrunk(shrink)
        coarse = scale * self._side / STAGE_PIXELS[0]
        field = edge_field(photo.shrunk(coarse))
        refuted, second_chances = 0, SECOND_CHANCES
        for proposal in propose(self._model.landmarks[is_grey(photo.picture)], small, shrink, scale):
            if refuted >= (MOST_REFUTED if found or not eager else FIRST_MOST_REFUTED) or (
                len(found) >= most and min(map(_correlation, found)) >= self._beyond_doubt
            ):
                break
            if any(board.correlation >= self._beyond_doubt and self._holds(board, proposal.seen) for board in found):
                continue
            refuted += 1
            to_photo, alike = _swing(field, coarse, self._refiner.coarse[proposal.which], proposal)
            if alike < (WORTH_REFINING if found or not eager else FIRST_WORTH_REFINING):
                continue
            refuted += REFINING_EFFORT
            refined = self._refined(photo, self._refiner.at(proposal.which, to_photo), alike)
            if refined is None and second_chances and alike >= WORTH_TURNING:
                second_chances -= 1
                refined = self._turned_about(photo, proposal, to_photo)
            if refined is None:
                continue
            rivals = [board for board in found if board.overlap(refined) > MOST_OVERLAP]
            if all(rival.correlation < refined.correlation for rival in rivals):
                found = [board for board in found if all(board is not rival for rival in rivals)] + [refined]
                refuted = refuted if rivals else 0
        return sorted(found, key=lambda board: -board.correlation)[:most]

    def _holds(self, board: Detection, point: complex) -> bool:
        outline = board.corners.astype(np.float32)
        return bool(cv2.pointPolygonTest(outline, (point.real, point.imag), False) >= 0)

    def _refined(self, photo: Pyramid, start: Detection, promise: float = 1) -> Detection | None:
        board = self._refiner.refine_fully(photo, start, promise)
        if ALMOST_FOUND <= board.correlation < EXACT - 0.04:
            board = self.unstuck(photo, board)
        return _believed(board) if board.correlation >= FOUND else None

    def _turned_about(self, photo: Pyramid, proposal: Proposal, to_photo: Array) -> Detection | None:
        """The landmark may be right, and the far end have swung onto a line of the cloth or its own other side."""
        pivot, tried = (proposal.taught.real, proposal.taught.imag), []
        for degrees in TURNS_DEGREES:
            turning = np.vstack([cv2.getRotationMatrix2D(pivot, degrees, 1), (0, 0, 1)])
            tried.append(self._refiner.refine(photo, self._refiner.at(proposal.which, to_photo @ turning), tries=1))
        best = max(tried, key=_correlation)
        return self._refined(photo, best) if best.correlation > NEAR_MISS else None


def _exact(boards: Sequence[Detection]) -> list[Detection]:
    exact = [board for board in boards if board.correlation >= _best(boards) - PLANE_SHORTFALL]
    if len(exact) == 1:  # one says little of the slant, and the next best may only have a hand on it
        exact += [board for board in boards if board is not exact[0] and board.correlation >= EXACT][:1]
    return exact


def _believed(board: Detection) -> Detection:
    return replace(board, confidence=CORRELATIONS.confidence(board.correlation))


def _correlation(board: Detection) -> float:
    return board.correlation


def _best(boards: Sequence[Detection]) -> float:
    return max((board.correlation for board in boards), default=0.0)


def _grid(across: float, down: float, steps: tuple[int, int]) -> Array:
    return (np.linspace(-across, across, steps[0])[:, None] + 1j * np.linspace(-down, down, steps[1])).ravel()


def _swings(scales: Array, shifts: Array) -> Array:
    return np.array(np.meshgrid(np.exp(scales), shifts), np.complex64).reshape(2, -1)


# Changes of scale and angle (as logarithms), and of place (in pixels of the coarse stage), tried in this order.
SWINGS = (
    _swings(_grid(0.08, 0.36, (3, 25)), np.array([-1j, 1j])),
    _swings(np.zeros(1), _grid(3, 2, (7, 5))),
    _swings(_grid(0.12, 0.03, (9, 5)), np.zeros(1)),
)


def _swing(field: Array, shrink: float, stage: Stage, proposal: Proposal) -> tuple[Array, float]:
    """Turns and stretches the proposal about its landmarks, until its far end lies on edges too."""
    reach = (
        transform(enlarging(stage.shrink) @ np.linalg.inv(stage.to_unit), stage.points[::2]) @ [1, 1j] - proposal.taught
    ).astype(np.complex64)
    # The field holds twice each edge's angle, so the taught edges have to be turned twice as far as the thing.
    cosine, sine, shade = stage.edges[::2].T
    edges = np.array([[cosine, sine, 0 * shade], [-sine, cosine, 0 * shade], [0 * shade, 0 * shade, shade]])
    edges = edges.transpose(2, 1, 0).reshape(-1, 3)
    seen, turn, best = (proposal.seen + 0.5 + 0.5j) / shrink - 0.5 - 0.5j, proposal.turn / shrink, 0.0
    for turns, shifts in SWINGS:
        turns, shifts = (turn * turns).astype(np.complex64), (seen + shifts * turn / abs(turn)).astype(np.complex64)
        points = shifts[:, None] + turns[:, None] * reach
        found = field_at(field, points.real, points.imag).reshape(len(turns), -1)
        twice = (turns / abs(turns)) ** 2
        agreed = (found @ edges * np.column_stack([twice.real, twice.imag, np.ones(len(twice))])).sum(axis=1)
        alike = agreed / (np.sqrt(np.einsum("ij,ij->i", found, found)) * np.linalg.norm(stage.edges[::2]) + 1e-6)
        turn, seen, best = turns[alike.argmax()], shifts[alike.argmax()], float(alike.max())
    origin = seen - turn * proposal.taught
    to_field = np.array([[turn.real, -turn.imag, origin.real], [turn.imag, turn.real, origin.imag], [0, 0, 1]])
    return enlarging(shrink) @ to_field, best
