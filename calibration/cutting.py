"""Cuts the separate things out of a lesson photo, given a photo of the empty table.

The two photos are divided one by the other. The cloth's pattern cancels, a change of light or a shadow leaves a smooth
slope, and a thing leaves a sharp edge or another colour.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image, Point

# Added before the logarithm, so that the noise of a black cloth does not count as a large ratio.
DARK_LEVELS = 16
# Noise alone passes this many of its standard deviations in a few pixels of a photo, and never in a patch.
NOISE_DEVIATIONS = 4.5
# The least change that counts, as a log ratio: below these lie JPEG blocks and flicker.
LEAST_BRIGHTNESS = 0.05
LEAST_COLOUR = 0.035
LEAST_SLOPE_PER_PIXEL = 0.014  # the rim of a lamp's shadow is softer than this
# Half a fingernail in a photo of a whole table. Anything smaller is a crumb.
LEAST_AREA_SHARE = 1e-4
# JPEG bleeds a tenth of a bright thing's colour, up to this much, over a block of this width around it.
HALO_LEVELS, HALO_PIXELS = 10, 25
WHISKER_PIXELS = 13  # nothing narrower is part of a tile or a card
BLEED_PIXELS = 5  # a JPEG's colours reach this far past a thing's edge
GAP_PIXELS = 5  # where a thing happens to match the cloth, its outline has gaps about this wide


@dataclass(frozen=True)
class Cutout:
    """One thing on the table. All points are in the photo's pixels."""

    outline: Array  # rows of x and y
    corners: Array  # of the rectangle that fits it, clockwise from the top left one
    area: float  # inside the outline, holes included
    box: tuple[int, int, int, int]  # x, y, width and height
    mask: Array  # over `box`: true on the thing, false around it and where the table shows through it
    whole: bool  # false where the photo's edge cuts it

    @property
    def centre(self) -> Point:
        x, y = self.corners.mean(axis=0)
        return float(x), float(y)

    @property
    def size(self) -> tuple[float, float]:
        """The rectangle's width and height, as it lies."""
        width, height = np.linalg.norm(self.corners[[1, 3]] - self.corners[0], axis=1)
        return float(width), float(height)


def cut_out(photo: Image, table: Image, least_area: float | None = None) -> list[Cutout]:
    """The things that lie in the photo and not on the empty table, largest first. Things that touch are one."""
    changed = changed_pixels(photo, table)
    least = LEAST_AREA_SHARE * changed.size if least_area is None else least_area
    outlines, _ = cv2.findContours(changed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    things = [_cutout(outline, changed) for outline in outlines if cv2.contourArea(outline) >= least]
    return sorted(things, key=lambda thing: -thing.area)


def joined(one: Cutout, other: Cutout) -> Cutout:
    """The convex thing of which these are two parts."""
    hull = cv2.convexHull(np.vstack([one.outline, other.outline]).astype(np.int32))
    x, y, width, height = box = cv2.boundingRect(hull)
    mask = cv2.fillPoly(np.zeros((height, width), np.uint8), [hull], 1, offset=(-x, -y))
    outline = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE, offset=(x, y))[0][0]
    points, whole = outline.reshape(-1, 2).astype(np.float64), one.whole and other.whole
    return Cutout(points, _rectangle(outline), float(cv2.contourArea(outline)), box, mask > 0, whole)


def slanted_corners(thing: Cutout) -> Array:
    """The corners of a four-sided thing with each side fitted by itself, as a camera that looks aslant sees them."""
    lines = []
    for first, last in zip(thing.corners, np.roll(thing.corners, -1, axis=0), strict=True):
        length = float(np.linalg.norm(last - first))
        along = (last - first) / length
        outwards = np.array([along[1], -along[0]])
        way, out = (thing.outline - first) @ along, (thing.outline - first) @ outwards
        near = (np.abs(way / length - 0.5) < 0.42) & (np.abs(out) < 0.2 * min(thing.size))  # corners may be round
        slope, offset = _straight_stretch(way[near], out[near]) if near.sum() > 4 else (0.0, -0.5)
        normal = outwards - slope * along
        lines.append([*normal, -(normal @ first + offset + 0.5)])
    meetings = np.cross(np.roll(lines, 1, axis=0), lines)
    corners: Array = meetings[:, :2] / meetings[:, 2:]
    return corners


def snapped_corners(photo: Image, corners: Array) -> Array:
    """Each side moved to the sharpest step near it. A thing that only its colour sets off is cut too wide."""
    width, height = np.linalg.norm(corners[[1, 3]] - corners[0], axis=1).round().astype(int).tolist()
    frame, outwards = np.array([[0, 0], [width, 0], [width, height], [0, height]]), 3
    to_photo = cv2.getPerspectiveTransform(frame.astype(np.float32), corners.astype(np.float32))

    def inset(top: float, right: float, bottom: float, left: float) -> Array:
        moved = frame + np.array([[left, top], [-right, top], [-right, -bottom], [left, -bottom]], np.float64)
        return np.asarray(cv2.perspectiveTransform(moved[None], to_photo)[0])

    around = straightened(photo, inset(*[-outwards] * 4), (width + 2 * outwards, height + 2 * outwards))
    toned, depth, insets = _tones(around), outwards + BLEED_PIXELS, []
    for turn in range(4):
        side = np.rot90(toned, turn)[:depth, depth:-depth]
        if not side.size:
            return corners
        steps = np.linalg.norm(np.median(np.diff(side, axis=0), axis=1), axis=1)
        weights = (steps - 0.6 * steps.max()).clip(1e-9)
        insets.append(float(np.average(np.arange(1, depth), weights=weights)) - outwards)
    return inset(*insets)


def straightened(image: Array, corners: Array, size: tuple[int, int]) -> Array:
    """What lies within the corners (clockwise from the top left), as an upright picture of that width and height."""
    width, height = size
    frame = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32) - 0.5
    to_image = cv2.getPerspectiveTransform(frame, np.asarray(corners, np.float32))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    picture: Array = cv2.warpPerspective(image, to_image, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return picture


def changed_pixels(photo: Image, table: Image) -> Array:
    """1 where something lies on the table, and 0 where only the light differs."""
    table = _exposed_like(_laid_over(table, photo), photo)
    bare = _smooth_tones(table)
    ratio = _smooth_tones(photo) - bare
    # Along the cloth's own edges, a slip of a fraction of a pixel is a change.
    slack = 0.3 * _slope(cv2.extractChannel(bare, 0))
    del bare
    brightness, *colours = cv2.split(ratio)
    del ratio
    tints = [_beyond_noise(colour - _light_trend(colour), LEAST_COLOUR, slack) for colour in colours]
    edges = _beyond_noise(_slope(brightness), LEAST_SLOPE_PER_PIXEL, slack)
    rough = _tidied(np.maximum(edges, np.maximum(*tints)) > 1, GAP_PIXELS + 2)
    open_table = 1 - _filled(rough)

    shade = brightness - _spread_light(brightness, open_table)
    # A thing's own thin shadow darkens without colouring, so darkening has to be stronger to count.
    strength = _beyond_noise(np.maximum(shade, -0.4 * shade), LEAST_BRIGHTNESS, slack)
    for colour in colours:
        strength = np.maximum(strength, _beyond_noise(colour - _spread_light(colour, open_table), LEAST_COLOUR, slack))
    levels = cv2.transform(cv2.absdiff(photo, table), np.full((1, 3), 1 / 3))
    smooth = cv2.blur(levels, (3, 3))
    halo = np.minimum(cv2.dilate(smooth, np.ones((HALO_PIXELS, HALO_PIXELS))) // 10, HALO_LEVELS)
    sure = (strength > 1) & (open_table == 0) & (smooth >= halo)
    # Blur smears a strong edge outwards; the true edge is where the change is about half of what it is just inside.
    inside = cv2.erode(_filled(_tidied(sure, GAP_PIXELS)), _disc(9))
    return _tidied(sure & ((inside > 0) | (levels > 0.4 * cv2.dilate(smooth, _disc(7)))), GAP_PIXELS)


def _tones(image: Image) -> Array:
    """Brightness and two colour differences, in which light adds instead of multiplying."""
    levels = np.log(np.arange(256, dtype=np.float32) + DARK_LEVELS)
    mix = np.array([[1 / 3, 1 / 3, 1 / 3], [0, -0.7, 0.7], [0.8, -0.4, -0.4]], np.float32)
    mixed: Array = cv2.transform(cv2.LUT(image, levels), mix)
    return mixed


def _smooth_tones(image: Image) -> Array:
    smooth: Array = cv2.GaussianBlur(_tones(image), (0, 0), 1.0)
    return smooth


def _slope(plane: Array) -> Array:
    slope: Array = cv2.magnitude(cv2.Sobel(plane, -1, 1, 0, scale=1 / 8), cv2.Sobel(plane, -1, 0, 1, scale=1 / 8))
    return slope


def _beyond_noise(change: Array, least: float, slack: Array) -> Array:
    """The change, in units of the least one that counts. Most of a photo is table, which gives the noise."""
    size = np.abs(change)
    noise = 1.48 * float(np.median(size[::7, ::7]))
    beyond: Array = size / (max(least, NOISE_DEVIATIONS * noise) + slack)
    return beyond


def _light_trend(plane: Array) -> Array:
    """The gentle curve that most of the plane follows."""
    small = cv2.resize(plane, (64, 48), interpolation=cv2.INTER_AREA)
    y, x = np.mgrid[-1:1:48j, -1:1:64j].reshape(2, -1)
    terms, values = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y]), small.ravel()
    trend = np.full_like(values, np.median(values))
    for _ in range(4):
        miss = np.abs(values - trend)
        near = miss <= np.quantile(miss, 0.55)
        trend = terms @ np.linalg.lstsq(terms[near], values[near], rcond=None)[0]
    full: Array = cv2.resize(trend.reshape(48, 64).astype(np.float32), plane.shape[::-1])
    return full


def _spread_light(plane: Array, known: Array) -> Array:
    """The plane where it is known, smoothed, and carried on under the things."""
    weight = known.astype(np.float32)
    level = cv2.resize(cv2.merge([plane * weight, weight]), None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    levels = []
    while min(level.shape[:2]) > 1:
        levels.append(level := cv2.pyrDown(level))
    light = np.zeros((1, 1), np.float32)
    for level in reversed(levels):
        light = (level[..., 0] + 0.05 * cv2.resize(light, level.shape[1::-1])) / (level[..., 1] + 0.05)
    full: Array = cv2.resize(light, plane.shape[::-1])
    return full


def _laid_over(table: Image, photo: Image) -> Image:
    """The empty table as it lies in the photo, in case the camera was nudged in between."""
    size = photo.shape[1::-1]
    if table.shape != photo.shape:
        table = cv2.resize(table, size, interpolation=cv2.INTER_AREA)
    before, after = (cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in (table, photo))
    after = cv2.convertScaleAbs(after, alpha=(np.median(before[::9, ::9]) + 1) / (np.median(after[::9, ::9]) + 1))
    points = cv2.goodFeaturesToTrack(cv2.pyrDown(before), 200, 0.02, max(size) / 60)
    if points is None or len(points) < 20:
        return table
    moved, _, _ = cv2.calcOpticalFlowPyrLK(before, after, points * 2, None, winSize=(25, 25), maxLevel=2)
    nudge, agree = cv2.findHomography(points * 2, moved, cv2.RANSAC, 0.7)
    # A plain table gives no agreement, and needs none.
    if nudge is None or agree.mean() < 0.4 or np.median(np.abs(moved - points * 2)[agree[:, 0] > 0]) < 0.15:
        return table
    laid: Image = cv2.warpPerspective(table, nudge, size, photo.copy(), borderMode=cv2.BORDER_TRANSPARENT)
    misses = [
        _slope(cv2.subtract(grey, after, dtype=cv2.CV_32F)).clip(0, 10).mean()
        for grey in (before, cv2.warpPerspective(before, nudge, size, borderMode=cv2.BORDER_REPLICATE))
    ]
    # Warping also smooths the noise, which gains up to a fifth for nothing.
    return laid if misses[1] < 0.8 * misses[0] else table


def _exposed_like(table: Image, photo: Image) -> Image:
    """The empty table with the photo's exposure and white balance."""
    gains = np.median((photo[::8, ::8] + 0.5) / (table[::8, ::8] + 0.5), axis=(0, 1))
    exposed: Image = cv2.transform(table, np.diag(gains))
    return exposed


def _disc(width: int) -> Array:
    disc: Array = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
    return disc


def _tidied(mask: Array, gap: int) -> Array:
    """Without specks, and with gaps closed."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    keep = (stats[:, cv2.CC_STAT_AREA] >= GAP_PIXELS**2).astype(np.uint8)
    keep[0] = 0
    closed: Array = cv2.morphologyEx(keep[labels], cv2.MORPH_CLOSE, _disc(gap))
    return closed


def _filled(mask: Array) -> Array:
    """With holes filled, and with the bays of a nearly convex thing, where its outline was too faint to close."""
    filled = np.zeros_like(mask)
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        hull = cv2.convexHull(outline)
        area = cv2.contourArea(hull)
        small = area < 0.01 * mask.size
        cv2.fillPoly(filled, [hull if small or cv2.contourArea(outline) > 0.8 * area else outline], 1)
    return filled


def _cutout(outline: Array, changed: Array) -> Cutout:
    x, y, width, height = cv2.boundingRect(outline)
    mask = np.zeros((height, width), np.uint8)
    cv2.fillPoly(mask, [outline], 1, offset=(-x, -y))
    whole = x > 0 and y > 0 and x + width < changed.shape[1] and y + height < changed.shape[0]
    points = outline.reshape(-1, 2).astype(np.float64)
    thing = (mask & changed[y : y + height, x : x + width]) > 0
    corners = _rectangle(_without_whiskers(outline, mask, (x, y)))
    return Cutout(points, corners, float(cv2.contourArea(outline)), (x, y, width, height), thing, whole)


def _without_whiskers(outline: Array, filled: Array, corner: tuple[int, int]) -> Array:
    """A line of the cloth that slipped between the two photos sticks to whatever lies on it."""
    area = cv2.contourArea(outline)
    brush = _disc(min(WHISKER_PIXELS, int(np.sqrt(area) / 5)) | 1)
    body = cv2.morphologyEx(filled, cv2.MORPH_OPEN, brush, borderType=cv2.BORDER_CONSTANT, borderValue=0)
    parts = cv2.findContours(body, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE, offset=corner)[0]
    return next((part for part in parts if cv2.contourArea(part) > 0.85 * area), outline)


def _rectangle(outline: Array) -> Array:
    """The rectangle along the outline's straight stretches, which a bump or a bay does not move."""
    points = outline.reshape(-1, 2).astype(np.float64)
    turn = np.radians((cv2.minAreaRect(outline)[2] + 45) % 90 - 45)
    best = (-1.0, np.zeros((4, 2)))
    for angle in turn + np.radians(np.arange(-4, 4.1, 0.5)):
        axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        along, across = axes @ points.T
        (left, a), (right, b), (top, c), (bottom, d) = (_side(way) for way in (-along, along, -across, across))
        if a + b + c + d > best[0]:
            best = (a + b + c + d, np.array([[-left, -top], [right, -top], [right, bottom], [-left, bottom]]) @ axes)
    return best[1]


def _side(reach: Array) -> tuple[float, float]:
    """How far out the outermost straight stretch lies, and how many points lie on it."""
    steps = reach.max() - np.arange(0, min(6.0, np.ptp(reach) / 8 + 0.5), 0.5)
    nearness = np.exp(-0.5 * ((reach[reach > steps[-1] - 3] - steps[:, None]) / 0.7) ** 2).sum(axis=1)
    # The outline runs through the middles of the thing's outermost pixels.
    return float(steps[nearness.argmax()]) + 0.5, float(nearness.max())


def _straight_stretch(way: Array, out: Array) -> tuple[float, float]:
    """The slope and offset of the line on which most of the points lie."""
    pairs = np.random.default_rng(0).integers(len(way), size=(2, 80))
    run = way[pairs[0]] - way[pairs[1]]
    slopes = ((out[pairs[0]] - out[pairs[1]]) * run / (run**2 + 1e-6)).clip(-0.2, 0.2)
    misses = np.abs(out - out[pairs[0], None] - slopes[:, None] * (way - way[pairs[0], None]))
    on_it = misses[np.minimum(misses, 1.5).sum(axis=1).argmin()] < 1.5
    slope, offset = np.linalg.lstsq(np.column_stack([way, np.ones_like(way)])[on_it], out[on_it], rcond=None)[0]
    return float(np.clip(slope, -0.2, 0.2)), float(offset)
