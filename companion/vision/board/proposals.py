"""For the wizard, before all places are tapped: what has been put on a board."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Point
from companion.storage.lessons import Lesson
from companion.vision.board.cutouts import things_on
from companion.vision.board.learning import BoardLesson, Survey
from companion.vision.board.plan import OUTER_MARGIN, span_of
from companion.vision.core.geometry import outline_of, scale_of, transform

CORNER_SHARE = 0.02  # of an outline's length: a smaller bend is no corner
INSET_SHARE = 0.25  # of the way from a corner to the middle: the plan's own margin then reaches the board's edge
WIDEST_SHARE = 0.3  # of the places' span: anything wider is no piece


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
    survey = Survey(lesson, BoardLesson(empty, taps, {full: {}}))
    plan = survey.plan
    things = things_on(survey.views[full], plan.within(OUTER_MARGIN), WIDEST_SHARE * span_of(plan.places))
    to_photo = plan.to_photo(plan.pose)
    scale = scale_of(to_photo, plan.size)
    return [Added(outline_of(transform(to_photo, one.at))[0], one.width * scale, one.area) for one in things]
