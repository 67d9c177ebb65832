"""Instance segmentation: a network says which pixels are on a thing and which on its rim, and the rims part them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from calibration.images import Array, Image, Point
from companion.vision.core import networks
from companion.vision.core.geometry import (
    UNIT_CORNERS,
    Pose,
    Pyramid,
    Size,
    Window,
    between,
    enlarging,
    filled,
    inverse,
    linearised,
    shifting,
    transform,
)
from companion.vision.core.photometry import LIGHT_SIDES, Palette, box_mean, correlation, energy, log_opponent, texture
from companion.vision.core.templates import Detection

FIRST_LOOK_PIXELS, MOST_PIXELS = 640, 1280  # along a photo, as the network gets it
SIDES_PIXELS = (48, 30, 72)  # across the usual thing; it was trained on 17 to 85
LEAST_AREA_PIXELS = 40  # of what the network gets; anything smaller is a crumb
# The mean chance of a rim along an outline. A patch of light or of the cloth's pattern has hardly any rim.
LEAST_RIM = 0.22
MOST_RIM_POINTS = 30_000  # OpenCV samples no longer a row, and a board's lines have a longer outline
PATTERN_PIXELS = 7  # of a halved photo, over which it is held against one of the empty table
SAME_VIEW_CORRELATION = 0.6
# From the usual thing, in its sides: beyond the piece that it may be printed on, and still in the same light.
BAND_SIDES = 1.5, 4
MOST_PRINT_SHARE = 0.025  # of the photo's length: a larger thing is a piece itself, and needs no wider berth
LEAST_BAND_SHARE = 0.15  # of what it surrounds: a mere corner of the photo does not show all of a cloth's colours
MOST_ROUNDS = 3  # each finds more of the pieces, and so keeps more of them out of the band
MORE_AREA = 1.25  # times as much has to be found against a band for more looks to be worth their time


@dataclass(frozen=True, eq=False)
class Instance:
    """All points are in the photo's pixels."""

    outline: Array  # (n, 2)
    corners: Array  # (4, 2): of the four-sided figure that fits it, clockwise from the top left
    whole: bool = True  # false where the photo's edge cuts it

    @property
    def centre(self) -> Point:
        x, y = self.corners.mean(axis=0)
        return float(x), float(y)

    @property
    def size(self) -> Array:
        """Its width and height, as it lies."""
        return sides_of(self.corners)

    @property
    def area(self) -> float:
        return float(cv2.contourArea(self.outline.astype(np.float32)))

    def pose_of(self, extent: Array) -> Pose:
        """Of a template with that width and height, laid along it."""
        crosswise = (self.size[0] > self.size[1]) != (extent[0] > extent[1])
        return linearised(between(UNIT_CORNERS * extent, np.roll(self.corners, int(crosswise), axis=0)))

    def holds(self, point: Point | Array) -> bool:
        return bool(
            cv2.pointPolygonTest(self.corners.astype(np.float32), (float(point[0]), float(point[1])), False) >= 0
        )


class Segmentation:
    """What the network makes of a window of a photo, that many times smaller."""

    def __init__(
        self, photo: Pyramid, shrink: float, window: Window, cloth: Pyramid | None, bare: Image | None = None
    ) -> None:
        """`cloth` is as `cloth_in` gives it. `bare` has the table's colours; otherwise most of the photo has."""
        left, top, right, bottom = window
        self.photo, self._shrink, self._to_photo = photo, shrink, shifting(left, top) @ enlarging(shrink)
        size = max(8, int((right - left) / shrink)), max(8, int((bottom - top) / shrink))
        table = photo.shrunk(shrink) if bare is None else bare
        logits = networks.run("things", networks.against_table(photo.supersample(self._to_photo, size), table))
        chances = np.dstack(list((1 + np.tanh(logits / 2)) / 2))
        if cloth:
            chances[..., 0] *= 1 - cloth.sample(enlarging(cloth.size[0] / photo.size[0]) @ self._to_photo, size)
        self._chances, self.cloth = Pyramid(chances), cloth

    def chances_in(self, to_photo: Array, size: Size) -> Array:
        """(h, w, 2), as `photo.sample` gives the picture: the chance that a pixel is on a thing, and on a rim."""
        return self._chances.sample(inverse(self._to_photo) @ to_photo, size)

    def things(self, bridged: int = 0, eager: float = 1, least_side: float = 0) -> list[Instance]:
        """Largest first. Rims part them, unless gaps of so many of the network's pixels are to be bridged.

        `eager` multiplies the chance of a thing, where one is known to be there.
        """
        on_thing, on_rim = cv2.split(self._chances.picture)
        on_thing = on_thing * eager
        if bridged:
            on_thing = cv2.morphologyEx(
                on_thing, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (bridged,) * 2)
            )
        cores = (on_thing > 0.5) & (bool(bridged) | (on_rim < 0.5))
        count, labels, boxes, _ = cv2.connectedComponentsWithStats(cores.view(np.uint8), connectivity=4)
        things = []
        for label, (x, y, width, height, area) in enumerate(boxes[1:count].tolist(), 1):
            if area < max(LEAST_AREA_PIXELS, (least_side / self._shrink) ** 2):
                continue
            box = np.s_[max(0, y - 4) : y + height + 4, max(0, x - 4) : x + width + 4]
            outline = _outline(labels[box], label, on_thing[box]) + np.array([box[1].start, box[0].start], np.float32)
            along = outline[None, :: 1 + len(outline) // MOST_RIM_POINTS].copy()
            if along.size and cv2.remap(on_rim, along, None, cv2.INTER_LINEAR).mean() >= LEAST_RIM:
                outline, margin = transform(self._to_photo, outline), self._shrink
                whole = bool(((outline > margin) & (outline < np.subtract(self.photo.size, 1 + margin))).all())
                things.append(Instance(outline, quadrilateral(outline, self._shrink), whole))
        return sorted(things, key=lambda thing: -thing.area)


def segmentations(
    photo: Image, taps: Array | Sequence[Point] = (), table: Image | None = None
) -> Iterator[Segmentation]:
    """A first look tells where the things are, and how large. The others are at sizes that suit them; best first."""
    pyramid = Pyramid(photo)
    cloth = None if table is None else cloth_in(pyramid, Pyramid(table))
    shrink, everywhere = max(pyramid.size) / FIRST_LOOK_PIXELS, (0, 0, *pyramid.size)
    things = Segmentation(pyramid, shrink, everywhere, cloth).things(bridged=1)
    if not any(thing.whole for thing in things):
        yield Segmentation(pyramid, max(pyramid.size) / MOST_PIXELS, everywhere, cloth)
        return
    yield from _closer_looks(pyramid, things, taps, cloth, None)
    # A ground that many pieces share, or that the floor has too, passes for table, and only their print is found.
    first_area = _area_of(things)
    for _ in range(MOST_ROUNDS):
        if (bare := _table_around(pyramid, things, shrink)) is None:
            return
        before, things = things, Segmentation(pyramid, shrink, everywhere, cloth, bare).things(bridged=1)
        if _area_of(things) <= MORE_AREA * _area_of(before):
            break
    things = max(before, things, key=_area_of)
    looks = len(SIDES_PIXELS) if _area_of(things) > MORE_AREA * first_area else 1
    yield from islice(_closer_looks(pyramid, things, taps, cloth, bare), looks)


def outlines_in(
    photo: Pyramid, known: Sequence[Detection] = (), window: Window | None = None, pixels: int = SIDES_PIXELS[1]
) -> list[Instance]:
    """The things in a scene, at one look. Pieces that are `known` tell their size, and the table beside them."""
    shrink, side, bare = max(photo.size) / FIRST_LOOK_PIXELS, 0.0, None
    if known:
        side = float(np.median([piece.side for piece in known]))
        shrink = max(side / pixels, max(photo.size) / MOST_PIXELS)
        small = photo.shrunk(shrink)
        pieces = np.bitwise_or.reduce([filled(piece.corners / shrink, small.shape[1::-1]) for piece in known])
        beside = cv2.dilate(pieces, None, iterations=pixels // 2) > cv2.dilate(pieces, None)
        colours = log_opponent(small)
        own, around = Palette(colours[pieces > 0]), colours[beside][None]
        table = (
            Palette(around).share(around) > own.share(around) if beside.any() else around[..., 0] > 0
        )  # the rest is their neighbours
        bare = small[beside][table[0]][:, None] if table.any() else None
    return Segmentation(photo, shrink, window or (0, 0, *photo.size), None, bare).things(least_side=side / 2)


def _closer_looks(
    photo: Pyramid, things: Sequence[Instance], taps: Array | Sequence[Point], cloth: Pyramid | None, bare: Image | None
) -> Iterator[Segmentation]:
    side = _usual_side(things)
    points = np.vstack([*(thing.corners for thing in things), np.reshape(taps, (-1, 2))])
    left, top = np.maximum(points.min(axis=0) - 3 * side, 0)
    right, bottom = np.minimum(points.max(axis=0) + 3 * side, photo.size)
    least = max(right - left, bottom - top) / MOST_PIXELS
    for shrink in dict.fromkeys(max(side / pixels, least) for pixels in SIDES_PIXELS):
        yield Segmentation(photo, shrink, (left, top, right, bottom), cloth, bare)


def _usual_side(things: Sequence[Instance]) -> float:
    sides = np.sort([min(thing.size) for thing in things if thing.whole])
    return float(sides[np.searchsorted(np.cumsum(sides**3), (sides**3).sum() / 2)])  # crumbs and motifs are small


def _area_of(things: Sequence[Instance]) -> float:
    return sum(thing.area for thing in things if thing.whole)


def _table_around(photo: Pyramid, things: Sequence[Instance], shrink: float) -> Image | None:
    """(n, 1, 3): the colours in a band around all the things, clear of them. GrabCut takes its background so."""
    small = photo.shrunk(shrink)
    free = np.ones(small.shape[:2], np.uint8)
    points = np.vstack([thing.outline for thing in things if thing.whole]) / shrink
    cv2.fillConvexPoly(free, cv2.convexHull(np.rint(points).astype(np.int32)), 0)
    side = min(_usual_side(things), MOST_PRINT_SHARE * max(photo.size))
    away = cv2.distanceTransform(free, cv2.DIST_L2, 3) * shrink / side
    band = (away > BAND_SIDES[0]) & (away < BAND_SIDES[1])
    return small[band][:, None] if band.sum() > LEAST_BAND_SHARE * (free == 0).sum() else None


def cloth_in(photo: Pyramid, table: Pyramid) -> Pyramid | None:
    """1 where a photo of the empty table has the very same pattern. None if it was taken from another place."""
    if photo.size != table.size:
        return None
    seen, empty = (texture(picture.halved(1), PATTERN_PIXELS / LIGHT_SIDES) for picture in (photo, table))
    if correlation(seen, empty) < SAME_VIEW_CORRELATION:
        return None
    both, pattern = (box_mean(energy(one), PATTERN_PIXELS) for one in (seen - empty, empty))
    return Pyramid(((both < 0.25 * pattern) & (pattern > 0.1)).astype(np.float32))


def _outline(labels: Array, label: int, on_thing: Array) -> Array:
    """(n, 2), between pixels: that core grown over its rim, as far as the chance of a thing is above a half."""
    cores = labels == label, (labels != label) & (labels > 0)
    own, other = (cv2.distanceTransform((~core).view(np.uint8), cv2.DIST_L2, 3) for core in cores)
    fine = cv2.resize(on_thing * (own <= np.minimum(other, 2.5)), None, fx=3, fy=3) > 0.5
    outlines = cv2.findContours(fine.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    outline = max(outlines, key=cv2.contourArea, default=np.zeros(0)).reshape(-1, 2)
    return np.asarray((outline - 1) / 3, np.float32)


def sides_of(corners: Array) -> Array:
    """The mean width and the mean height of a four-sided figure."""
    lengths = np.linalg.norm(np.roll(corners, -1, axis=0) - corners, axis=1)
    return np.asarray((lengths[:2] + lengths[2:]) / 2)


def quadrilateral(outline: Array, slack: float) -> Array:
    """Each side fitted by itself with RANSAC, as a slanted camera sees it. A bump or a bay does not move it."""
    hull = cv2.convexHull(outline.astype(np.float32)).reshape(-1, 2)
    if cv2.contourArea(outline.astype(np.float32)) < 0.7 * cv2.contourArea(hull):  # a frame with a break in it
        walked = np.cumsum([0, *np.linalg.norm(np.roll(hull, -1, axis=0) - hull, axis=1)])
        outline = np.column_stack(
            [np.interp(np.linspace(0, walked[-1], 400), walked, [*way, way[0]]) for way in hull.T]
        )
    box = cv2.boxPoints(cv2.minAreaRect(outline.astype(np.float32))).astype(np.float64)
    box = np.roll(box, -int(box.sum(axis=1).argmin()), axis=0)
    steps, random = np.roll(box, -1, axis=0) - box, np.random.default_rng(0)
    lengths = np.linalg.norm(steps, axis=1) + 1e-6
    alongs = steps / lengths[:, None]
    outwards = alongs[:, ::-1] * (1, -1)
    outs = ((outline[:, None] - box) * outwards).sum(axis=2)
    lines = []
    for side in range(4):
        own = outs.argmax(axis=1) == side
        way, out = (outline[own] - box[side]) @ alongs[side], outs[own, side]
        slope = offset = 0.0
        if len(way) > 8:
            one, other = random.integers(len(way), size=(2, 60))
            run = way[one] - way[other]
            slopes = ((out[one] - out[other]) * run / (run**2 + 1e-6)).clip(-0.35, 0.35)
            misses = np.abs(out - out[one, None] - slopes[:, None] * (way - way[one, None]))
            on_it = misses[np.minimum(misses, slack).sum(axis=1).argmin()] < slack
            slope, offset = np.linalg.lstsq(np.column_stack([way, way**0])[on_it], out[on_it], rcond=None)[0]
        normal = outwards[side] - slope * alongs[side]
        lines.append([*normal, -(normal @ box[side] + offset)])
    meetings = np.cross(np.roll(lines, 1, axis=0), lines)
    corners = meetings[:, :2] / (meetings[:, 2:] + 1e-12)
    return np.asarray(corners if np.abs(corners - box).max() < 0.5 * lengths.min() else box)
