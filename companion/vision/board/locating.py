"""Finds a plan's board in a photo. Each kind of proposal is tried only while the quicker ones leave doubt."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from calibration.images import Array
from companion.vision.board.plan import INNER_MARGIN, OUTER_MARGIN, Plan
from companion.vision.core.geometry import (
    Pose,
    Pyramid,
    between,
    corners_of,
    degrees_of,
    enlarging,
    filled,
    inverse,
    scale_of,
    shifting,
    stretching,
    transform,
)
from companion.vision.core.templates import Detection
from companion.vision.register.board import Board
from companion.vision.register.outlines import large_quadrilaterals
from companion.vision.register.point_transfer import Features, features_of, homography_between
from companion.vision.register.refine import STAGE_PIXELS, Refiner, Stage, likest, stage_of
from companion.vision.register.search import CORRELATIONS, BoardFinder, BoardModel, learn_boards

# Correlations of edges. Clutter reaches less than the first. A board that is crowded with pieces has about 0.45.
FOUND, CROWDED, BEYOND_DOUBT = 0.3, 0.45, 0.62
KEPT_SHARE = 0.7  # of its last correlation: with less, the board is searched for anew
PITCH_PIXELS, FINE_POINTS = 14, 4000  # of the finest stage, where a grid's lines have to show
MOST_SHIFTS, MOST_HOPS = 8, 6
ALIKE_SLACK = 0.08  # in correlation, between a board's own copy and a photo of it
SYMMETRIC = 0.82  # a board that is so like itself when turned is taken to lie the way that is nearest to the lesson's
LEAD = 0.02  # in correlation, that another pose has to gain
SAME_POSE_SIDES = 0.02
CORNER_SHARE = 0.04  # of an outline's length: a smaller bend is no corner
OUTLINES_REFINED = 3


@dataclass(frozen=True)
class Appearance:
    """What it takes to find the board."""

    landmarks: BoardModel
    fine: Stage
    features: Features
    outlines: list[Array]  # in the plan: four-sided figures around the places
    symmetries: list[tuple[Array, float]]  # a move of the plan, and how like itself the board is after it
    twins: list[Array]  # the turns that leave it as it is
    mirror_likeness: float
    pose: Pose  # in the lesson
    photo_side: int


def learn_appearance(plan: Plan, photo: Pyramid) -> Appearance:
    to_photo = plan.to_photo(plan.pose)
    scale, around = scale_of(to_photo, plan.size), photo.picture.copy()
    around[filled(transform(to_photo, corners_of(plan.size)), photo.size) > 0] = cv2.mean(photo.picture)[:3]
    board = Board(plan.empty, plan.within(OUTER_MARGIN), plan.within(INNER_MARGIN))
    # The search expects the board as large, beside the photo, as it was taught.
    landmarks = learn_boards([board], round(max(photo.size) / scale), [Pyramid(around).shrunk(scale)])
    pixels = PITCH_PIXELS * math.sqrt(math.prod(plan.size)) / float(np.median(plan.pitches))
    fine = stage_of(board, round(pixels), FINE_POINTS) if pixels > 1.3 * STAGE_PIXELS[1] else landmarks.stages[0][1]
    refiner, own = Refiner(landmarks.templates, [(landmarks.stages[0][1], fine)]), Pyramid(plan.empty)
    middle = plan.places.mean(axis=0)
    turns, repeats = _turns(plan), _repeats(plan)

    def moved(move: Array) -> Detection:
        return refiner.refine(own, refiner.refine(own, refiner.at(0, move), coarse=True))

    # A chequered board is like itself when it is turned and also shifted by a square.
    alike = [likest(moved(turn @ shift) for shift in (np.eye(3), *repeats[:2])) for turn in turns]
    alike += map(moved, repeats)
    stays = (
        np.linalg.norm([transform(one.from_picture, middle)[0] - middle for one in alike], axis=1)
        < plan.pitches.min() / 2
    )
    twins = [one for one, same in zip(alike[: len(turns)], stays, strict=False) if same and one.correlation > SYMMETRIC]
    mirrored = _mirrored(refiner, own, refiner.at(0, np.eye(3)))
    outlines = [transform(inverse(to_photo), corners).astype(np.float32) for corners in large_quadrilaterals(photo)]
    inner = (middle + 0.8 * (plan.places - middle)).tolist()
    return Appearance(
        landmarks,
        fine,
        features_of(plan.empty, board.solid),
        [one for one in outlines if all(cv2.pointPolygonTest(one, at, False) > 0 for at in inner)][-3:],
        [(one.from_picture, one.correlation) for one in alike if one.correlation > FOUND and one not in twins],
        [one.from_picture for one in twins],
        mirrored.correlation,
        plan.pose,
        max(photo.size),
    )


def _turns(plan: Plan) -> list[Array]:
    """Quarter turns of the places' outline, whatever slant is left in the plan."""
    hull = cv2.convexHull(plan.places.astype(np.float32))
    corners = cv2.approxPolyDP(hull, CORNER_SHARE * cv2.arcLength(hull, True), True)[:, 0]
    corners = corners if len(corners) == 4 else cv2.boxPoints(cv2.minAreaRect(hull))
    flat = cv2.contourArea(corners) < np.median(plan.pitches) ** 2 / 2
    return [] if flat else [between(corners, np.roll(corners, quarters, axis=0)) for quarters in (1, 2, 3)]


def _repeats(plan: Plan) -> list[Array]:
    """The shortest of the shifts that lay most places on others."""
    pitch = float(np.median(plan.pitches))
    shifts = (plan.places[:, None] - plan.places).reshape(-1, 2)
    lengths = np.linalg.norm(shifts, axis=1)
    shifts = shifts[np.argsort(lengths)[len(plan.places) :][:2000]]
    alike, repeats = np.linalg.norm(shifts[:, None] - shifts, axis=2) < pitch / 4, []
    for _ in range(MOST_SHIFTS):
        members = alike[alike.sum(axis=1).argmax()]
        if members.any():
            repeats.append(shifting(*shifts[members].mean(axis=0)))
        alike = alike & ~members
    return repeats


class Locator:
    def __init__(self, appearance: Appearance) -> None:
        self._known, landmarks = appearance, appearance.landmarks
        self._finder = BoardFinder(landmarks, BEYOND_DOUBT)
        self._rough = Refiner(landmarks.templates, landmarks.stages)
        self._refiner = Refiner(landmarks.templates, [(landmarks.stages[0][1], appearance.fine)])

    def locate(self, photo: Pyramid, last: Detection | None = None) -> Detection | None:
        """`last` is where it lay a moment ago. None also in a mirror, where each place would be the one opposite."""
        if last and (again := self._refiner.refine(photo, last, tries=1)).correlation > KEPT_SHARE * last.correlation:
            return _believed(again) if again.correlation >= FOUND else None
        found = self.likeliest(photo)
        if found.correlation < FOUND:
            return None
        # So many pieces may hide a grid that it fits as well a row off.
        rivals = self._rivals(photo, found) if found.correlation < CROWDED else ()
        if any(rival.correlation > found.correlation - 2 * LEAD for rival in rivals):
            return None
        if found.correlation > self._known.mirror_likeness + ALIKE_SLACK:
            return found
        found = _believed(likest([found, self._refiner.refine(photo, found, tries=2)]))  # like its mirror image
        return None if _mirrored(self._refiner, photo, found).correlation > found.correlation + LEAD else found

    def likeliest(self, photo: Pyramid) -> Detection:
        """The best pose that there is, however poor."""
        best = self.as_in_the_lesson(photo)
        for proposal in self._proposals(photo):
            best = likest([best, self._in_step(photo, self._refiner.refine(photo, proposal, tries=1))])
            if best.correlation >= BEYOND_DOUBT:
                break
        twins = [best, *(self._refiner.at(0, best.from_picture @ turn) for turn in self._known.twins)]
        turned = max(twins, key=lambda one: math.cos(math.radians(one.degrees - degrees_of(self._known.pose))))
        return _believed(best if turned is best else self._refiner.refine(photo, turned))

    def as_in_the_lesson(self, photo: Pyramid) -> Detection:
        pose = enlarging(max(photo.size) / self._known.photo_side) @ self._known.pose
        return Detection(self._known.landmarks.templates[0], pose)

    def _proposals(self, photo: Pyramid) -> Iterator[Detection]:
        if (unmoved := self._rough.refine_fully(photo, self.as_in_the_lesson(photo), 0)).correlation >= FOUND:
            yield unmoved
        yield from self._finder.find(photo, 1)
        if (matched := homography_between(self._known.features, features_of(photo.picture))) is not None:
            yield self._refiner.at(0, matched)
        pairs = product(self._known.outlines, large_quadrilaterals(photo) if self._known.outlines else (), range(4))
        laid = (self._refiner.at(0, between(own, np.roll(seen, turn, axis=0))) for own, seen, turn in pairs)
        rough = [self._refiner.refine(photo, start, coarse=True) for start in laid]
        yield from sorted(rough, key=lambda one: -one.correlation)[:OUTLINES_REFINED]

    def _in_step(self, photo: Pyramid, best: Detection) -> Detection:
        """Hill climbing over the board's near symmetries: it may lie a row off, or turned round."""
        for _ in range(MOST_HOPS if best.correlation > FOUND / 2 else 0):
            better = likest([best, *self._rivals(photo, best)])
            if better.correlation < best.correlation + LEAD / 2:
                break
            best = better
        return best

    def _rivals(self, photo: Pyramid, board: Detection) -> Iterator[Detection]:
        for move, likeness in self._known.symmetries:
            if board.correlation < likeness + ALIKE_SLACK:
                rival = self._refiner.refine(photo, self._refiner.at(0, board.from_picture @ move))
                if np.abs(rival.corners - board.corners).max() > SAME_POSE_SIDES * board.side:
                    yield rival


def _mirrored(refiner: Refiner, photo: Pyramid, board: Detection) -> Detection:
    flip = shifting(photo.size[0] - 1, 0) @ stretching(-1, 1)
    mirror = Pyramid(cv2.flip(photo.picture, 1))
    starts = (Detection(board.template, flip @ board.pose @ stretching(way, -way)) for way in (1, -1))
    return likest(refiner.refine(mirror, start, tries=2) for start in starts)


def _believed(board: Detection) -> Detection:
    return replace(board, confidence=CORRELATIONS.confidence(board.correlation))
