"""Cuts out a thing that stands on the table."""

import math

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.geometry import (
    Pyramid,
    between,
    corners_of,
    filled,
    inverse,
    pose_at,
    shifting,
    stretching,
    transform,
)
from companion.vision.core.photometry import correlation, energy, log_opponent, texture
from companion.vision.core.templates import Template

PIXELS = 48  # the root of its area, while it is cut out
# Its flanks and its shadow change wherever it stands. They are darker than its top by this factor at least.
FLANK_SHADE = 0.78
LEAST_TOP_SHARE = 0.2  # of its outline. With less, its top is dark itself, and all of it is kept.
TURN_DEGREES = 2  # half a step moves its ends by less than a pixel
AXES_TRIED = 8  # any straight line is its own mirror image too
SAME_COLOUR = 0.2  # in logarithms; a flank is darker by more
# Of a top with its mirror image, and of all that is lit. With less, it is no such vehicle, and all of that is kept.
SYMMETRIC_CORRELATION, LEAST_SYMMETRIC_SHARE = 0.8, 0.35
RIM_SIDES = 0.05


def figure_template(label: str, photo: Pyramid, to_table: Array, outline: Array, scale: float) -> Template:
    """Of its top. `scale` is the template's pixels for each of the table's."""
    thing_outline = transform(to_table, outline)
    step = math.sqrt(cv2.contourArea(thing_outline.astype(np.float32))) / PIXELS
    near = pose_at(thing_outline.min(axis=0), step) @ shifting(-PIXELS / 4, -PIXELS / 4)
    size = tuple((np.ptp(thing_outline, axis=0) / step + PIXELS / 2).astype(int).tolist())
    inside = filled(transform(inverse(near), thing_outline), size)
    top = _top_of(photo.supersample(inverse(to_table) @ near, size), inside)
    outline = transform(near, _hull(top)).astype(np.float32)
    corners = _box_along(outline)
    width, height = (max(8, round(scale * math.dist(*corners[side : side + 2]))) for side in (0, 1))
    upright = between(corners_of((width, height)), corners)
    mask = filled(transform(inverse(upright), outline), (width, height)) * np.uint8(255)
    rim = 2 * round(RIM_SIDES * min(width, height)) + 1
    picture = photo.supersample(inverse(to_table) @ upright, (width, height))
    return Template(label, picture, cv2.erode(mask, np.ones((rim, rim), np.uint8), borderValue=0))


def _top_of(picture: Image, inside: Array) -> Array:
    """Both masks are (h, w) bytes."""
    levels = cv2.blur(picture, (3, 3)).max(axis=2)
    lit = cv2.erode(inside, None) & (levels > FLANK_SHADE * np.quantile(levels[inside > 0], 0.9))
    lit = cv2.morphologyEx(lit, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    top = _convex(lit) if lit.any() else inside
    return _symmetric_part(picture, top if top.sum() > LEAST_TOP_SHARE * inside.sum() else inside)


def _symmetric_part(picture: Image, top: Array) -> Array:
    """A pale cloth runs into a pale top. But a vehicle is its own mirror image, unlike a flank or a cloth beside it."""
    colours, size = log_opponent(picture), top.shape[::-1]
    best, most = top, LEAST_SYMMETRIC_SHARE * top.sum()
    for mirror in _mirrors_of(texture(picture, PIXELS, top.astype(np.float32))):
        other = Pyramid(colours).sample(mirror, size)  # its edges may be a pixel out of place
        alike = energy(colours - colours.clip(cv2.erode(other, None), cv2.dilate(other, None))) < SAME_COLOUR**2
        alike &= Pyramid(alike.view(np.uint8)).sample(mirror, size) > 0
        core = cv2.morphologyEx(top & Pyramid(top).sample(mirror, size) & alike, cv2.MORPH_CLOSE, None)
        count, parts, boxes, _ = cv2.connectedComponentsWithStats(
            cv2.morphologyEx(core, cv2.MORPH_OPEN, None, iterations=2)
        )
        areas = boxes[1:, cv2.CC_STAT_AREA]
        if count < 2 or areas.max() <= most:
            continue
        part = _convex((parts == 1 + areas.argmax()).view(np.uint8))
        printed = texture(picture, PIXELS, part.astype(np.float32))
        if correlation(printed, Pyramid(printed).sample(mirror, size)) > SYMMETRIC_CORRELATION:
            best, most = part, areas.max()
    return best


def _mirrors_of(printed: Array) -> list[Array]:
    """The reflections that leave most of a texture as it is."""
    height, width = printed.shape[:2]
    side = max(height, width)
    sums = np.add.outer(np.arange(side), np.arange(side)).ravel()
    turns = [
        pose_at((width / 2, height / 2), 1, degrees) @ shifting(-side / 2, -side / 2)
        for degrees in range(0, 180, TURN_DEGREES)
    ]
    views = (Pyramid(printed).sample(turn, (side, side)).reshape(side, -1) for turn in turns)
    # A level axis lays two rows on each other whose numbers have one sum.
    kept = np.array([np.bincount(sums, (rows @ rows.T).ravel()) for rows in views])
    peaks = np.argwhere((kept == cv2.dilate(kept, None, iterations=2)) & (kept > 0)).tolist()
    return [
        turns[turn] @ shifting(0, axis) @ stretching(1, -1) @ inverse(turns[turn])
        for turn, axis in sorted(peaks, key=lambda peak: -kept[peak[0], peak[1]])[:AXES_TRIED]
    ]


def _box_along(outline: Array) -> Array:
    """The corners of the box along its principal axis. The smallest box may lie along any side of a wedge."""
    moments = cv2.moments(outline)
    turn = pose_at((0, 0), 1, math.degrees(math.atan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"])) / 2)
    upright = transform(inverse(turn), outline)
    (left, top), (right, bottom) = upright.min(axis=0), upright.max(axis=0)
    return transform(turn, [(left, top), (right, top), (right, bottom), (left, bottom)])


def _hull(mask: Array) -> Array:
    return np.asarray(cv2.convexHull(cv2.findNonZero(mask)).reshape(-1, 2))


def _convex(mask: Array) -> Array:
    return filled(_hull(mask), mask.shape[::-1])
