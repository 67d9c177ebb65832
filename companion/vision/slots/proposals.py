"""Proposes a board's slots: they are where the photo with the tokens differs from that of the empty board."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Point
from companion.storage.lessons import Lesson
from companion.vision.core.geometry import Pyramid, transform
from companion.vision.core.quality import lesson_photo
from companion.vision.slots.learn import LEAST_THING_PIXELS, board_view
from companion.vision.slots.plan import PIECE_RADIUS, draw_plan
from companion.vision.slots.things import joined, unshadowed

# A token that is partly like the print falls into pieces. Those this near to each other, on the plan, are one.
JOINING_PIXELS = 7
CORNER_SHARE = 0.02  # of an outline's length: a smaller bend is no corner
INSET_SHARE = 0.25  # of the way from a corner to the middle: the plan's own margin then reaches the board's edge


@dataclass(frozen=True)
class Added:
    """Something on the board, in the pixels of the empty board's photo."""

    centre: Point
    width: float
    area: float  # on the plan


def added_in(lesson: Lesson, full: str, empty: str, places: Sequence[Point], outline: Array | None) -> list[Added]:
    """Largest first. `places` are taps in the empty photo, and `outline` is the board's there. Raises NotSeen."""
    taps = np.array(places, float)
    if outline is not None:
        corners = cv2.approxPolyDP(outline, CORNER_SHARE * cv2.arcLength(outline, True), True)[:, 0]
        taps = np.vstack([taps, corners + INSET_SHARE * (corners.mean(axis=0) - corners)])
    plan = draw_plan(lesson.photo(empty), taps, np.eye(3), np.zeros(len(taps)))
    scene = board_view(lesson, full, Pyramid(lesson_photo(lesson, full, coloured=True)), plan).scene
    things = joined(unshadowed(scene, scene.touched & scene.shown))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (JOINING_PIXELS, JOINING_PIXELS))
    to_photo = cv2.findHomography(plan.places, taps)[0]
    added = []
    closed = cv2.morphologyEx(things, cv2.MORPH_CLOSE, disc)
    for patch in cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        hull = cv2.convexHull(patch)
        moments, sides = cv2.moments(hull), cv2.minAreaRect(hull)[1]
        if moments["m00"] > LEAST_THING_PIXELS and max(sides) < min(3 * min(sides), 5 * PIECE_RADIUS):
            middle: Array = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
            (x, y), edge = transform(to_photo, [middle, middle + np.array([max(sides), 0])])
            added.append(Added((float(x), float(y)), float(np.hypot(*(edge - (x, y)))), moments["m00"]))
    return sorted(added, key=lambda thing: -thing.area)
