"""Cuts out what lies on a board, by its difference from the empty print."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array
from companion.vision.board.upright import Upright

LEAST_CHANGE_LEVELS = 16  # noise, and what is left of the light, stay below this
STRONG_SHARE = 0.3  # of a thing's plainest difference: less is its blur or its shadow
CRUMB_SHARE = 0.15  # of the largest patch at a place: a smaller one is no part of the thing
LEAST_AREA_PIXELS = 20
JOINING_PIXELS = 5  # a thing that is partly like the print falls into patches this far apart


@dataclass(frozen=True)
class Cutout:
    picture: Array  # a square of float levels
    masks: tuple[Array, ...]  # floats, 1 on the thing: as little as is surely it, and as much as may be
    centre: Array  # of the thing, in that square
    at: Array  # the same, on the plan
    width: float  # along its longer side
    area: float


def cut_out(view: Upright, at: Array, reach: float, others: Array) -> Cutout | None:
    """The thing within `reach` of that point, as far as it is nearer to it than to the `others`, which are (n, 2)."""
    side = 2 * round(reach) + 1
    offsets = np.indices((side, side)).T - side // 2
    away = np.linalg.norm(offsets, axis=2)
    own = away <= reach
    for other in others[np.linalg.norm(others - at, axis=1) < 2 * reach] - at:
        own &= away <= np.linalg.norm(offsets - other, axis=2)
    masks = []
    for change in (view.solid_change, view.change):
        levels = cv2.getRectSubPix(change, (side, side), at) * own
        least = max(LEAST_CHANGE_LEVELS, STRONG_SHARE * float(np.percentile(levels[own & (away < reach / 2)], 90)))
        if (mask := _middle_patch(levels > least, away < reach / 2)) is not None:
            masks.append(mask * own)
    if not masks:
        return None
    hulls = [cv2.convexHull(cv2.findNonZero(mask)) for mask in masks]
    masks += [cv2.fillConvexPoly(np.zeros_like(mask), hull, 1) * own for mask, hull in zip(masks, hulls, strict=True)]
    areas = [int(mask.sum()) for mask in masks[-len(hulls) :]]
    # What is only a little darker than the print passes for a shadow. Then most of the thing is in the looser mask.
    surest = 0 if areas[0] > 0.4 * areas[-1] else len(hulls) - 1
    centre = np.argwhere(masks[len(hulls) + surest]).mean(axis=0)[::-1]
    kept = [masks[surest], masks[len(hulls) + surest], masks[-1]]
    return Cutout(
        cv2.getRectSubPix(view.picture, (side, side), at),
        tuple(
            cv2.blur(mask.astype(np.float32), (2, 2), anchor=(0, 0)) / 2 + cv2.blur(mask.astype(np.float32), (2, 2)) / 2
            for mask in kept
        ),
        centre,
        at + centre - side // 2,
        max(cv2.minAreaRect(hulls[surest])[1]) + 1,
        areas[surest],
    )


def cut_outs(view: Upright, places: Mapping[int, Array], reach: float) -> dict[int, Cutout]:
    """Of those occupied places where something shows."""
    points = np.array(list(places.values())).reshape(-1, 2)
    found = {n: cut_out(view, at, reach, np.delete(points, k, axis=0)) for k, (n, at) in enumerate(places.items())}
    return {number: one for number, one in found.items() if one}


def things_on(view: Upright, within: Array, widest: float) -> list[Cutout]:
    """Whatever differs from the print and is of a piece's size, wherever it lies within that mask; largest first."""
    changed = cv2.morphologyEx(
        ((view.solid_change > LEAST_CHANGE_LEVELS) & within).view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2))
    )
    joined = cv2.morphologyEx(
        changed, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (JOINING_PIXELS,) * 2)
    )
    found = []
    for patch in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        middle, sides, _ = cv2.minAreaRect(patch)
        if cv2.contourArea(patch) > LEAST_AREA_PIXELS and max(sides) < min(widest, 3 * min(sides)):
            found.append(cut_out(view, np.array(middle), 0.75 * max(sides) + 2, np.zeros((0, 2))))
    return sorted(filter(None, found), key=lambda one: -one.area)


def _middle_patch(changed: Array, middle: Array) -> Array | None:
    """Bytes: the larger patches that reach into the middle, joined and with their holes filled."""
    solid = cv2.morphologyEx(changed.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    solid = cv2.morphologyEx(changed.view(np.uint8) & cv2.dilate(solid, None, iterations=2), cv2.MORPH_CLOSE, None)
    count, labels = cv2.connectedComponents(solid)
    areas = np.bincount(labels[middle], minlength=count)
    areas[0] = 0
    if areas.max() < LEAST_AREA_PIXELS:
        return None
    patches = (areas >= CRUMB_SHARE * areas.max())[labels].view(np.uint8)
    outlines = cv2.findContours(patches, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return np.asarray(cv2.drawContours(patches, outlines, -1, 1, cv2.FILLED))
