"""Cuts out what lies on a board, by its difference from the empty print."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array
from companion.vision.board.upright import Upright
from companion.vision.core.photometry import channel_sum, energy, thrice

LEAST_CHANGE_LEVELS, NOISE_MULTIPLE = 11, 3  # or so many times what the quieter pixels differ by, where that is more
EDGE_SLACK = 0.1  # of an edge's contrast: another focus, or a fraction of a pixel, changes it that much
DEEPEST_SHADOW = 0.45  # of the light beside it
RIM_PIXELS, RIM_ROOM_PIXELS = 1.3, 2  # the sigma of a mask's soft edge, and the room that it needs
CRUMB_SHARE = 0.15  # of the largest patch at a place: a smaller one is no part of the thing
LEAST_AREA_PIXELS = 20
LEAST_SOLID_SHARE = 0.4  # of all that differs. With less, the thing itself was taken for a shadow.
# A piece may hide a bold print. But where most outlines are so much plainer when empty, the photos were swapped.
GHOST_RATIO, LEAST_GHOSTS = 1.35, 4
JOINING_PIXELS = 5  # a thing that is partly like the print falls into patches this far apart


@dataclass(frozen=True)
class Cutout:
    picture: Array  # a square of float levels
    masks: tuple[Array, ...]  # floats, 1 on the thing: as little as is surely it, and as much as may be
    centre: Array  # of the thing, in that square
    at: Array  # the same, on the plan
    width: float  # along its longer side
    area: float

    @classmethod
    def of(cls, picture: Array, mask: Array | None = None, offset: Array | float = 0) -> "Cutout":
        """From an upright picture of a thing alone. `offset` is where its middle lies from its place's."""
        rim = (RIM_ROOM_PIXELS,) * 2
        own = np.pad(np.ones(picture.shape[:2]) if mask is None else mask, rim).astype(np.float32)
        centre = (np.array(own.shape[::-1]) - 1) / 2 - offset
        padded = np.pad(picture.astype(np.float32), (rim, rim, (0, 0)), "edge")
        return cls(padded, (cv2.blur(own, (3, 3)) * 1.25,), centre, centre, max(picture.shape[:2]), float(own.sum()))

    def scaled(self, factor: float) -> "Cutout":
        picture, *masks = (
            cv2.resize(each, None, None, factor, factor, cv2.INTER_CUBIC) for each in (self.picture, *self.masks)
        )
        return Cutout(
            picture,
            tuple(masks),
            (self.centre + 0.5) * factor - 0.5,
            self.at,
            self.width * factor,
            self.area * factor**2,
        )


def cut_out(view: Upright, at: Array, reach: float, others: Array) -> Cutout | None:
    """The thing within `reach` of that point, as far as it is nearer to it than to the `others`, which are (n, 2)."""
    side, at = 2 * round(reach) + 1, np.rint(at)
    offsets = np.indices((side, side)).T - side // 2
    away = np.linalg.norm(offsets, axis=2)
    own = away <= reach
    for other in others[np.linalg.norm(others - at, axis=1) < 2 * reach] - at:
        own &= away <= np.linalg.norm(offsets - other, axis=2)
    picture, empty = (cv2.getRectSubPix(each, (side, side), at) for each in (view.picture, view.empty))
    patches = (_middle_patch(changed * own, away < reach / 2) for changed in _changes(picture, empty))
    masks = [patch * own for patch in patches if patch is not None]
    if not masks:
        return None
    hulls = [cv2.fillConvexPoly(0 * mask, cv2.convexHull(cv2.findNonZero(mask)), 1) * own for mask in masks]
    surest = 0 if hulls[0].sum() > LEAST_SOLID_SHARE * hulls[-1].sum() else -1
    points = cv2.findNonZero(hulls[surest])
    centre = points.mean(axis=(0, 1))
    soft = (
        cv2.GaussianBlur(mask.astype(np.float32), (0, 0), RIM_PIXELS)
        for mask in (masks[surest], hulls[surest], masks[-1])
    )
    return Cutout(
        picture, tuple(soft), centre, at + centre - side // 2, max(cv2.minAreaRect(points)[1]) + 1, len(points)
    )


def cut_outs(view: Upright, places: Mapping[int, Array], reach: float) -> dict[int, Cutout]:
    """Of those occupied places where something shows."""
    points = np.array(list(places.values())).reshape(-1, 2)
    found = {n: cut_out(view, at, reach, np.delete(points, k, axis=0)) for k, (n, at) in enumerate(places.items())}
    shown = {number: one for number, one in found.items() if one}
    faded = [_fading(view, one) for one in shown.values()]
    return {} if len(faded) >= LEAST_GHOSTS and np.median(faded) > GHOST_RATIO else shown


def things_on(view: Upright, within: Array, widest: float) -> list[Cutout]:
    """Whatever differs from the print and is of a piece's size, wherever it lies within that mask; largest first."""
    changed = _changes(view.picture, view.empty, 2 * LEAST_CHANGE_LEVELS)[0] * (within & view.shown)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (JOINING_PIXELS,) * 2)
    joined = cv2.morphologyEx(cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((2, 2))), cv2.MORPH_CLOSE, disc)
    found = []
    for patch in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        middle, sides, _ = cv2.minAreaRect(patch)
        if cv2.contourArea(patch) > LEAST_AREA_PIXELS and max(sides) < min(widest, 3 * min(sides)):
            found.append(cut_out(view, np.array(middle), 0.75 * max(sides) + JOINING_PIXELS, np.zeros((0, 2))))
    return sorted(filter(None, found), key=lambda one: -one.area)


def disc_at(view: Upright, at: Array, radius: int) -> Cutout:
    """For a thing that is known to be there, and hardly shows."""
    size, centre = (2 * radius + 1,) * 2, np.full(2, float(radius))
    mask = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, size).astype(np.float32)
    return Cutout(cv2.getRectSubPix(view.picture, size, at), (mask,), centre, at, size[0], float(mask.sum()))


def _changes(picture: Array, empty: Array, least: float = LEAST_CHANGE_LEVELS) -> tuple[Array, Array]:
    """Two (h, w) masks of bytes: where the picture is unlike the print, without and with shadows."""
    picture, empty = (cv2.GaussianBlur(each, (3, 3), 0.6) for each in (picture, empty))
    # What is left of the light is fitted to the print's colours and the position, by reweighted least squares.
    x, y = np.indices(picture.shape[1::-1], np.float32).transpose(0, 2, 1) / max(picture.shape) - 0.5
    terms = np.dstack([empty / 128 - 1, x, y, np.ones_like(x)]).reshape(-1, 6)
    step = 1 + len(terms) // 5000
    rows, apart, fit = terms[::step], (picture - empty).reshape(-1, 3)[::step], np.zeros((6, 3), np.float32)
    for slack in (3, 2, 1.5, 1):
        off = np.linalg.norm(apart - rows @ fit, axis=1)
        pull = rows.T / np.square(1 + np.square(off / (slack * LEAST_CHANGE_LEVELS)))
        fit = np.linalg.solve(pull @ rows + 0.001 * len(rows) * np.eye(6), pull @ apart).astype(np.float32)
    empty = empty + (terms @ fit).reshape(empty.shape)
    least = max(least, min(NOISE_MULTIPLE * float(np.quantile(off, 0.2)), 3 * LEAST_CHANGE_LEVELS))
    forgiven = EDGE_SLACK * cv2.morphologyEx(empty, cv2.MORPH_GRADIENT, None)
    shade = thrice((channel_sum(picture * empty) / (energy(empty) + 1)).clip(DEEPEST_SHADOW, 1))
    changed, tinted = (
        (energy(cv2.max(cv2.absdiff(seen, empty), forgiven) - forgiven) > least**2).view(np.uint8)
        for seen in (picture, picture / shade)
    )
    # A shadow only darkens the print, and is wider than a piece's dark outline.
    shadows = cv2.dilate(cv2.morphologyEx(changed & ~tinted, cv2.MORPH_OPEN, None), None, iterations=2)
    return changed & (tinted | ~shadows), changed


def _fading(view: Upright, cutout: Cutout) -> float:
    """How many times plainer its outline is in the photo of the empty board, as for a thing that was taken away."""
    middle = cutout.at - cutout.centre + len(cutout.picture) // 2
    empty = cv2.getRectSubPix(view.empty, cutout.picture.shape[:2], middle)
    rim = cv2.inRange(cutout.masks[0], 0.2, 0.8)
    before, now = (
        sum(cv2.mean(cv2.morphologyEx(each, cv2.MORPH_GRADIENT, None), rim)) for each in (empty, cutout.picture)
    )
    return float(before / (now + 1))


def _middle_patch(changed: Array, middle: Array) -> Array | None:
    """Bytes: the larger patches that reach into the middle, joined and with their holes filled."""
    thick = cv2.erode(cv2.morphologyEx(changed, cv2.MORPH_CLOSE, None), None)
    solid = cv2.morphologyEx(changed & cv2.dilate(thick, None, iterations=2), cv2.MORPH_CLOSE, None)
    count, labels = cv2.connectedComponents(solid)
    areas = np.bincount(labels[middle], minlength=count)
    areas[0] = 0
    if areas.max() < LEAST_AREA_PIXELS:
        return None
    patches = (areas >= CRUMB_SHARE * areas.max())[labels].view(np.uint8)
    outlines = cv2.findContours(patches, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return np.asarray(cv2.drawContours(patches, outlines, -1, 1, cv2.FILLED))
