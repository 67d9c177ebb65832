"""A board seen from straight above, made from one photo and the taps on its places; and finding it again."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.geometry import (
    Pyramid,
    corners_of,
    filled,
    inverse,
    pose_at,
    scale_of,
    shifting,
    stretching,
    transform,
)
from companion.vision.core.templates import Detection
from companion.vision.register.board import Board
from companion.vision.register.refine import Refiner, likest
from companion.vision.register.search import BoardFinder, BoardModel, learn_boards
from companion.vision.slots.lighting import SHRINK, Lighting, Scene
from companion.vision.slots.parts import is_out_of_place, putting_back

HULL_PIXELS = 240  # the root of the area within the places, at which a small token is about twenty pixels wide
# Pixels around the places. The first is nearly always board. The second holds a leaning figure, and may be table.
INNER_MARGIN, OUTER_MARGIN = 19, 38
PIECE_RADIUS = 15  # pixels about a place that what is put there usually covers
MOST_CHANGED = 0.5  # of the board in view. All its pieces change a tenth of it, and an arm a third.
UNMISTAKABLE = 0.88  # correlation: a mirror image has less, if only for its numbers
CORRELATION_NOISE = 0.04  # between two refinements of one pose
MOST_REPEATS = 6
SAME_SIZE = 0.15  # as a logarithm: one search reaches that far
BEYOND_DOUBT = 0.7  # correlation: rows of places look alike, so a board one row off or upside down has up to 0.6


@dataclass(frozen=True)
class Plan:
    """All places are pixels of `empty`."""

    empty: Image
    solid: Array  # true within the outer margin
    inner: Array  # and within the inner one
    places: Array  # (n, 2)
    board: BoardModel


@dataclass(frozen=True)
class View:
    """The board in one photo."""

    board: Detection  # its picture is the plan's
    scene: Scene


def size_within(places: Array) -> float:
    """The root of the area of their convex hull."""
    return float(np.sqrt(cv2.contourArea(cv2.convexHull(places.astype(np.float32)))))


def draw_plan(photo: Image, taps: Array, rectify: Array, light: Array) -> Plan:
    """`rectify` is a homography from the photo to a view from straight above, of any size and turn.

    `light` is the logarithm of the light at each tap. It is evened out, so that a piece looks the same in any place.
    """
    flat = transform(rectify, taps).astype(np.float32)
    scale = HULL_PIXELS / size_within(flat)
    to_plan = pose_at((0, 0), scale, -((cv2.minAreaRect(flat)[2] + 45) % 90 - 45)) @ rectify
    to_plan = shifting(*(OUTER_MARGIN - transform(to_plan, taps).min(axis=0))) @ to_plan
    places, to_photo, pyramid = transform(to_plan, taps), inverse(to_plan), Pyramid(photo)
    width, height = (round(side / SHRINK) * SHRINK for side in places.max(axis=0) + OUTER_MARGIN)
    size = width, height
    hull = filled(cv2.convexHull(places.astype(np.float32))[:, 0], size)
    away = cv2.distanceTransform(1 - hull, cv2.DIST_L2, 5)
    shown = pyramid.shows(transform(to_photo, np.indices(size).T)).reshape(height, width)
    solid, inner = shown & (away < OUTER_MARGIN), shown & (away < INNER_MARGIN)
    slope = np.linalg.lstsq(places - places.mean(axis=0), light - light.mean(), rcond=None)[0]
    lamp = np.indices(size).T @ slope
    empty = (pyramid.supersample(to_photo, size) * np.exp(lamp.min() - lamp)[..., None]).round().astype(np.uint8)
    # The search expects the board as large, beside the photo, as it was taught.
    photo_side = round(max(pyramid.size) / scale_of(to_photo, size))
    around = photo.copy()
    around[filled(transform(to_photo, corners_of(size)), pyramid.size) > 0] = cv2.mean(photo)[:3]
    others = [Pyramid(around).shrunk(scale_of(to_photo, size))]
    model = learn_boards([Board(empty, solid, inner)], photo_side, others)
    return Plan(empty, solid, inner, places, model)


def _repeats(places: Array) -> list[Array]:
    """The shifts that lay most places on others."""
    shifts = (places[:, None] - places)[~np.eye(len(places), dtype=bool)]
    alike, repeats = np.linalg.norm(shifts[:, None] - shifts, axis=2) < PIECE_RADIUS / 2, []
    for _ in range(MOST_REPEATS):
        members = alike[alike.sum(axis=1).argmax()]
        if members.any():
            repeats.append(shifts[members].mean(axis=0))
        alike = alike & ~members
    return repeats


class Locator:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._finder = plan, BoardFinder(plan.board, BEYOND_DOUBT)
        busy = (~plan.inner).astype(np.uint8)
        for place in np.rint(plan.places).astype(int):
            cv2.circle(busy, place, PIECE_RADIUS, 1, -1)
        self._refiner, self._repeats = Refiner(plan.board.templates, plan.board.stages), _repeats(plan.places)
        self.lighting = Lighting(plan.empty, plan.solid, busy > 0)
        # A lamp's colour can explain much of a camera that swaps red and blue, but not these parts.
        swapped = self.lighting.scene(np.ascontiguousarray(plan.empty[..., ::-1]), plan.solid)
        telltale = swapped.changed.view(bool) & plan.inner
        self._checked = [plan.inner, telltale] if telltale.sum() > (2 * PIECE_RADIUS) ** 2 else [plan.inner]

    def locate(self, photo: Pyramid, last: Detection | None = None) -> View | None:
        """`last` is where it lay a moment ago."""
        again = last and self._finder.refind(photo, last)
        if (
            last
            and again
            and again.correlation > BEYOND_DOUBT * last.correlation
            and (view := self._view(photo, again))
        ):
            return view
        found = self._finder.find(photo, 1)
        if found and found[0].correlation < BEYOND_DOUBT:
            # A search at the wrong size may have settled for the board upside down. It does show the right size.
            side = round(max(photo.size) / scale_of(found[0].from_picture, self.lighting.size))
            if abs(np.log(side / self._plan.board.photo_side)) > SAME_SIZE:
                found += BoardFinder(replace(self._plan.board, photo_side=side), BEYOND_DOUBT).find(photo, 1)
        view = self._view(photo, self._in_step(photo, likest(found))) if found else None
        return None if view is None or self._is_mirrored(photo, view) else view

    def again(self, photo: Pyramid, view: View) -> View:
        """In a frame where nothing on or around the board differs."""
        picture = photo.sample(view.board.from_picture, self.lighting.size)
        return View(view.board, self.lighting.scene_like(view.scene, picture))

    def _is_mirrored(self, photo: Pyramid, view: View) -> bool:
        """A board is often nearly its own mirror image, and then every place would be taken for the one opposite."""
        board = view.board
        if board.correlation >= UNMISTAKABLE:
            return False
        mirror, flip = Pyramid(cv2.flip(photo.picture, 1)), shifting(photo.size[0] - 1, 0) @ stretching(-1, 1)
        starts = (Detection(board.template, flip @ board.pose @ stretching(way, -way)) for way in (1, -1))
        mirrored = likest(self._refiner.refine(mirror, start, tries=2) for start in starts)
        # The correlation alone would be misled by parts that lie apart.
        other = self._view(mirror, mirrored) if mirrored.correlation > board.correlation - CORRELATION_NOISE else None
        inner = self._plan.inner
        return other is not None and bool(other.scene.changed[inner].sum() < view.scene.changed[inner].sum())

    def _in_step(self, photo: Pyramid, board: Detection) -> Detection:
        """The same pose, or a better one that is a row or a column of places away."""
        best = board
        for repeat in self._repeats:
            if best.correlation >= BEYOND_DOUBT:
                break
            start = Detection(board.template, board.from_picture @ shifting(*repeat) @ board.template.pose)
            best = likest([best, self._refiner.refine(photo, start, tries=2)])
        return best if best is board else self._finder.refind(photo, best) or board

    def _view(self, photo: Pyramid, board: Detection) -> View | None:
        scene = self.lighting.scene_at(photo, board.from_picture)
        if is_out_of_place(scene, self._plan.inner):
            put_back = putting_back(scene)
            moved = self.lighting.scene(put_back(photo.sample(board.from_picture, self.lighting.size)), scene.shown)
            moved = replace(moved, steps=(put_back, *moved.steps))
            scene = min(scene, moved, key=lambda each: np.count_nonzero(each.touched))
        for part in self._checked:
            shown = part & scene.shown
            if np.count_nonzero(scene.changed & shown) > MOST_CHANGED * np.count_nonzero(shown):
                return None
        return View(board, scene)
