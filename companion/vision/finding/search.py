"""The search itself: propose, swing into line, settle."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from calibration.images import Array, Image, is_grey
from companion.vision.finding.edges import edge_field, sample
from companion.vision.finding.flats import (
    EXACT,
    NEAR_MISS,
    STAGE_PIXELS,
    Flat,
    Pose,
    Stage,
    settle,
    settle_fully,
    stages_of,
)
from companion.vision.finding.landmarks import Landmarks, Proposal, learn_landmarks, propose
from companion.vision.finding.views import Views, carry, corners_of, enlarging, scale_of, shifting

# The square root of the thing's area in the copy searched for landmarks. Less loses its print; more costs time.
SEARCH_PIXELS = 54
# Likenesses of edges. After swinging, clutter has about 0.17 and a thing on a busy cloth 0.25 or more.
# Once settled, clutter has up to 0.35, and a thing 0.5 or more.
WORTH_SETTLING, ALMOST_FOUND, FOUND = 0.21, 0.3, 0.39
BEYOND_DOUBT = 0.5  # a pose with less may be a near miss, and a better one is still looked for
WORTH_TURNING, SECOND_CHANCES = 0.22, 2  # few proposals swing so well and then fail, unless a thing is there
TURNS_DEGREES = (-7, -3.5, 3.5, 7)  # the fine stage slides a long thing's end by about two degrees
STRETCHES = ((1, 0.88), (0.9, 1), (1.11, 1), (1, 1.14))  # along and across: twice as far as the fine stage slides
SURELY_EXACT = 0.68
# Effort spent in vain before the remaining proposals are given up: 1 for a swing, and 3 more for settling.
MOST_REFUTED, SETTLING_EFFORT = 16, 3
# Until the first thing is found it is likely that one is there, so fainter proposals are settled and more are tried.
FIRST_WORTH_SETTLING, FIRST_MOST_REFUTED = 0.18, 100
# Against the lesson, in the order tried. One search reaches about a fifth either way.
SCALES = (1, 0.72, 1.4, 0.52, 1.95)

Box = tuple[int, int, int, int]  # x, y, width and height


@dataclass(frozen=True)
class Findable:
    """Things of one size and shape, such as the boards of one game."""

    size: tuple[int, int]
    stages: tuple[tuple[Stage, ...], ...]  # for each thing, coarse to fine
    landmarks: Landmarks
    grey_landmarks: Landmarks
    photo_side: int  # the longer side of the lesson's photos


def learn_to_find(flats: Sequence[Flat], photo_side: int, others: Iterable[Image] = ()) -> Findable:
    """The flats have the size they had in the lesson. `others` are photos of what else will lie about."""
    shrink = float(np.sqrt(flats[0].solid.size)) / SEARCH_PIXELS
    small = [Views(other).shrunk(shrink) for other in others]
    coloured, grey = (learn_landmarks(flats, shrink, small, coloured) for coloured in (True, False))
    return Findable(flats[0].size, tuple(map(stages_of, flats)), coloured, grey, photo_side)


class Finder:
    def __init__(self, findable: Findable, beyond_doubt: float = BEYOND_DOUBT) -> None:
        """`beyond_doubt` has to be higher for a thing that is much like itself when shifted or turned."""
        self._findable, self._beyond_doubt = findable, beyond_doubt
        self._stages = [list(stages) for stages in zip(*findable.stages, strict=True)]
        self._side = float(np.sqrt(np.prod(findable.size)))

    def find(self, views: Views, most: int, known: Sequence[Pose] = (), within: Box | None = None) -> list[Pose]:
        """The known poses and all further ones. With some known, the search may be kept within a box."""
        if known:
            return self._search(views, self._scale(known), most, list(known), within)
        best: list[Pose] = []
        for nearer in SCALES:
            scale = nearer * max(views.size) / self._findable.photo_side
            found = self._search(views, scale, most, [], None, eager=nearer == 1)
            if found and abs(np.log(self._scale(found) / scale)) > 0.12:
                found = self._search(views, self._scale(found), most, found, None)
            # At an unlikely size, a faint find is more often a cloth's pattern than the thing.
            if nearer == 1 or _likest(found) >= BEYOND_DOUBT:
                best = max(best, found, key=_likest)
            if _likest(best) >= BEYOND_DOUBT:
                break
        return best

    def refind(self, views: Views, last: Pose) -> Pose | None:
        """The thing where it was, or a finger's width from there."""
        pose = settle(views, self._stages[-1], last.which, last.to_photo)
        if pose.likeness >= max(FOUND, 0.9 * last.likeness):
            return pose
        return self._settled(views, last.which, last.to_photo)

    def unstuck(self, views: Views, pose: Pose) -> Pose:
        """The same pose, or a better one: a repeating print can hold one side of a thing a few repeats out of place."""
        if pose.likeness >= SURELY_EXACT:
            return pose
        best = pose
        for corner, stretch in product(((0, 0), self._findable.size), STRETCHES):
            start = pose.to_photo @ shifting(*corner) @ np.diag([*stretch, 1]) @ shifting(-corner[0], -corner[1])
            tried = settle(views, self._stages[-1], pose.which, start, tries=2)
            best = tried if tried.likeness > best.likeness + 0.03 else best
            if best.likeness >= SURELY_EXACT:
                break
        return (
            best
            if best is pose
            else max(best, settle(views, self._stages[-1], best.which, best.to_photo, 2), key=_likeness)
        )

    def outline(self, pose: Pose) -> Array:
        return carry(pose.to_photo, corners_of(self._findable.size))

    def _scale(self, poses: Sequence[Pose]) -> float:
        return float(np.median([scale_of(pose.to_photo, self._findable.size) for pose in poses]))

    def _search(
        self, views: Views, scale: float, most: int, found: list[Pose], within: Box | None, eager: bool = False
    ) -> list[Pose]:
        shrink = scale * self._side / SEARCH_PIXELS
        x, y, width, height = (max(0, round(side / shrink)) for side in within or (0, 0, *views.size))
        if len(found) >= most or min(views.size) < 16 * max(shrink, 1):
            return found
        small = views.shrunk(shrink)[y : y + height, x : x + width]
        landmarks = self._findable.grey_landmarks if is_grey(views.halved(2)) else self._findable.landmarks
        coarse = scale * self._side / STAGE_PIXELS[0]
        field = edge_field(views.shrunk(coarse))
        refuted, second_chances = 0, SECOND_CHANCES
        for proposal in propose(landmarks, small, shrink, scale):
            if refuted >= (MOST_REFUTED if found or not eager else FIRST_MOST_REFUTED) or (
                len(found) >= most and min(map(_likeness, found)) >= self._beyond_doubt
            ):
                break
            proposal = replace(proposal, seen=proposal.seen + complex(x, y) * shrink)
            if any(pose.likeness >= self._beyond_doubt and self._holds(pose, proposal.seen) for pose in found):
                continue
            refuted += 1
            to_photo, alike = _swing(field, coarse, self._stages[0][proposal.which], proposal)
            if alike < (WORTH_SETTLING if found or not eager else FIRST_WORTH_SETTLING):
                continue
            refuted += SETTLING_EFFORT
            settled = self._settled(views, proposal.which, to_photo, alike)
            if settled is None and second_chances and alike >= WORTH_TURNING:
                second_chances -= 1
                settled = self._turned_about(views, proposal, to_photo)
            if settled is None:
                continue
            rivals = [pose for pose in found if self._overlap(pose, settled)]
            if all(rival.likeness < settled.likeness for rival in rivals):
                found = [pose for pose in found if all(pose is not rival for rival in rivals)] + [settled]
                refuted = refuted if rivals else 0
        return sorted(found, key=lambda pose: -pose.likeness)[:most]

    def _holds(self, pose: Pose, point: complex) -> bool:
        outline = self.outline(pose).astype(np.float32)
        return bool(cv2.pointPolygonTest(outline, (point.real, point.imag), False) >= 0)

    def _settled(self, views: Views, which: int, to_photo: Array, promise: float = 1) -> Pose | None:
        pose = settle_fully(views, self._stages, which, to_photo, promise)
        if ALMOST_FOUND <= pose.likeness < EXACT - 0.04:
            pose = self.unstuck(views, pose)
        return pose if pose.likeness >= FOUND else None

    def _turned_about(self, views: Views, proposal: Proposal, to_photo: Array) -> Pose | None:
        """The landmark may be right, and the far end have swung onto a line of the cloth or its own other side."""
        pivot, tried = (proposal.taught.real, proposal.taught.imag), []
        for degrees in TURNS_DEGREES:
            turning = np.vstack([cv2.getRotationMatrix2D(pivot, degrees, 1), (0, 0, 1)])
            tried.append(settle(views, self._stages[-1], proposal.which, to_photo @ turning, tries=1))
        best = max(tried, key=_likeness)
        return self._settled(views, best.which, best.to_photo) if best.likeness > NEAR_MISS else None

    def _overlap(self, one: Pose, other: Pose) -> bool:
        outlines = [self.outline(pose).astype(np.float32) for pose in (one, other)]
        return bool(cv2.intersectConvexConvex(*outlines)[0] > 0.45 * min(map(cv2.contourArea, outlines)))


def _likeness(pose: Pose) -> float:
    return pose.likeness


def _likest(poses: Sequence[Pose]) -> float:
    return max((pose.likeness for pose in poses), default=0.0)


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
        carry(enlarging(stage.shrink) @ np.linalg.inv(stage.to_unit), stage.points[::2]) @ [1, 1j] - proposal.taught
    ).astype(np.complex64)
    # The field holds twice each edge's angle, so the taught edges have to be turned twice as far as the thing.
    cosine, sine, shade = stage.edges[::2].T
    edges = np.array([[cosine, sine, 0 * shade], [-sine, cosine, 0 * shade], [0 * shade, 0 * shade, shade]])
    edges = edges.transpose(2, 1, 0).reshape(-1, 3)
    seen, turn, best = (proposal.seen + 0.5 + 0.5j) / shrink - 0.5 - 0.5j, proposal.turn / shrink, 0.0
    for turns, shifts in SWINGS:
        turns, shifts = (turn * turns).astype(np.complex64), (seen + shifts * turn / abs(turn)).astype(np.complex64)
        points = shifts[:, None] + turns[:, None] * reach
        found = sample(field, points.real, points.imag).reshape(len(turns), -1)
        twice = (turns / abs(turns)) ** 2
        agreed = (found @ edges * np.column_stack([twice.real, twice.imag, np.ones(len(twice))])).sum(axis=1)
        alike = agreed / (np.sqrt(np.einsum("ij,ij->i", found, found)) * np.linalg.norm(stage.edges[::2]) + 1e-6)
        turn, seen, best = turns[alike.argmax()], shifts[alike.argmax()], float(alike.max())
    origin = seen - turn * proposal.taught
    to_field = np.array([[turn.real, -turn.imag, origin.real], [turn.imag, turn.real, origin.imag], [0, 0, 1]])
    return enlarging(shrink) @ to_field, best
