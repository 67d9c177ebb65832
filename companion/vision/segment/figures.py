"""Cuts out a thing that stands on the table."""

import cv2
import numpy as np

from companion.vision.geometry import between, corners_of, filled, inverse, transform
from companion.vision.segment.rectangles import Spread
from companion.vision.segment.things import Thing, sides_of
from companion.vision.templates import Template

# Its flanks and its shadow change wherever it stands. They are darker than its top by this factor at least.
FLANK_SHADE = 0.78
LEAST_TOP_SHARE = 0.2  # of its outline. With less, its top is dark itself, and all of it is kept.
RIM_SIDES = 0.05


def figure_template(label: str, spread: Spread, thing: Thing, scale: float) -> Template:
    """Of its top. `scale` is the template's pixels for each of the table's."""
    x, y, width, height = cv2.boundingRect(thing.outline.astype(np.float32).clip(0))
    levels = cv2.blur(spread.found.photo.picture[y : y + height, x : x + width], (3, 3)).max(axis=2)
    inside = cv2.erode(filled(thing.outline - (x, y), levels.shape[::-1]), None, borderValue=0)
    lit = cv2.morphologyEx(inside * (levels > FLANK_SHADE * np.quantile(levels[inside > 0], 0.9)), cv2.MORPH_OPEN, None)
    top = cv2.convexHull(cv2.findNonZero(lit)).reshape(-1, 2) + np.array([x, y]) if lit.any() else thing.outline
    top = top if cv2.contourArea(top.astype(np.float32)) > LEAST_TOP_SHARE * thing.area else thing.outline
    outline = cv2.convexHull(transform(spread.to_table, top).astype(np.float32)).reshape(-1, 2)
    corners = cv2.boxPoints(cv2.minAreaRect(outline))
    width, height = (max(8, round(scale * side)) for side in sides_of(corners))
    to_table = between(corners_of((width, height)), corners)
    mask = filled(transform(inverse(to_table), outline), (width, height)) * np.uint8(255)
    rim = 2 * round(RIM_SIDES * min(width, height)) + 1
    picture = spread.found.photo.supersample(inverse(spread.to_table) @ to_table, (width, height))
    return Template(label, picture, cv2.erode(mask, np.ones((rim, rim), np.uint8), borderValue=0))
