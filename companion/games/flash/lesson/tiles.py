"""Cuts the hose tiles, the starting tiles and the nozzle out of their photos."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations, permutations
from math import dist

import cv2
import numpy as np

from calibration.cutting import Cutout, cut_out, joined, slanted_corners, snapped_corners
from calibration.images import Array, Image
from calibration.lessons import Lesson
from companion.games.flash.ends import end_patches, tones
from companion.games.flash.model import POSITIONS, TILE_ROWS, Eye, Nozzle
from companion.vision.finding import Views
from companion.vision.finding.views import corners_of
from companion.words import _

SIZE_SLACK = 0.22  # a slanted camera sees a far tile this much smaller than one in the middle
SHAPE_SLACK = 0.12  # but hardly of another shape; a tile that is, has lost a strip to the table
LEAST_GROUND_SHARE = 0.6  # of a tile, beside its hose
MOST_PARTS = 200
LEAST_PART_PIXELS = 80  # the sliver between a hose and its tile's rim
CRUMB_SHARE = 0.25  # of a tile's area; anything smaller is ignored
# A starting tile's own end has to answer at least this share of what its strongest spot does.
LEAST_START_SHARE = 0.6


@dataclass(frozen=True)
class Spread:
    """One photo of hose tiles."""

    tiles: list[Cutout]
    others: list[Cutout]  # tiles that touch or are cut off, and strangers


def cut_tiles(lesson: Lesson, name: str) -> Spread:
    photo = lesson.photo(name)
    things = cut_out(photo, lesson.photo("table"), LEAST_PART_PIXELS)
    if not things:
        raise lesson.retake(name, _("I need hose tiles spread out, with a finger's width between them."))
    things, usual = _mended(things)
    middle = np.array(photo.shape[1::-1]) / 2
    outwards = np.square([thing.centre - middle for thing in things]).sum(axis=1) / (middle @ middle)
    fits = np.array([_fits(thing, usual, out) and thing.whole for thing, out in zip(things, outwards, strict=True)])
    large = _sizes(things).sum(axis=1) > usual.sum() + np.log(CRUMB_SHARE)
    tiles = [_trued(photo, things[i]) for i in np.flatnonzero(fits)]
    spread = Spread(tiles, [things[i] for i in np.flatnonzero(large & ~fits)])
    if sum(thing.area for thing in spread.others if thing.whole) >= sum(tile.area for tile in spread.tiles):
        raise lesson.retake(name, _("I need hose tiles spread out, with a finger's width between them."))
    return spread


def _sizes(things: list[Cutout]) -> Array:
    """The logarithms of the short and the long side of each."""
    return np.asarray(np.log([sorted(thing.size) for thing in things]))


def _fits(thing: Cutout, usual: Array, outwards: float = 0) -> bool:
    """`outwards` is 1 in a photo's corner, where a lens squeezes most."""
    short, long = (_sizes([thing])[0] - usual) / (1 + outwards)
    return bool(max(abs(short), abs(long)) < SIZE_SLACK and abs(long - short) < SHAPE_SLACK)


def _mended(things: list[Cutout]) -> tuple[list[Cutout], Array]:
    """A hose of the table's colour cuts its tile in two. Gives the things with such parts joined, and a tile's size."""
    pairs = []
    for (first, one), (second, other) in combinations(enumerate(things[:MOST_PARTS]), 2):
        if dist(one.centre, other.centre) < max(*one.size, *other.size) * 1.2:
            both = joined(one, other)
            fill = (one.area + other.area) / np.prod(both.size)
            if fill > LEAST_GROUND_SHARE and both.area > 0.93 * np.prod(both.size):
                pairs.append((fill, first, second, both))
    pairs.sort(key=lambda pair: -pair[0])

    def joining(wanted: Callable[[Cutout, Cutout, Cutout], bool]) -> list[Cutout]:
        left, whole = dict(enumerate(things)), []
        for _fill, first, second, both in pairs:
            if first in left and second in left and wanted(left[first], left[second], both):
                whole.append(both)
                del left[first], left[second]
        return [*whole, *left.values()]

    # Two like rectangles side by side are more often two tiles than one, so they have no say in the size.
    sizes = _sizes(joining(lambda one, other, _both: not _fits(one, _sizes([other])[0])))
    alike = np.abs(sizes - sizes[:, None]).max(axis=2) < SIZE_SLACK
    # Most of what lies there is tiles. Crumbs are many too, but small.
    usual = np.median(sizes[alike[(alike @ np.exp(sizes.mean(axis=1))).argmax()]], axis=0)
    return joining(lambda _one, _other, both: _fits(both, usual)), usual


def corners_upright(tile: Cutout, tall: bool) -> Array:
    return tile.corners if (tile.size[1] > tile.size[0]) == tall else np.roll(tile.corners, 1, axis=0)


def picture_of(views: Views, corners: Array, size: tuple[int, int]) -> Image:
    return views.sharp(cv2.getPerspectiveTransform(corners_of(size), corners.astype(np.float32)), size)


def _trued(photo: Image, thing: Cutout) -> Cutout:
    """With its corners slanted as the camera saw them, unless a side was too faint to trust."""
    slanted = slanted_corners(thing)
    sides = np.roll(slanted, -1, axis=0) - slanted
    trusted = np.abs(sides[:2] + sides[2:]).max() < 0.06 * max(thing.size)
    return replace(thing, corners=snapped_corners(photo, slanted if trusted else thing.corners))


def cut_starts(lesson: Lesson) -> tuple[list[Cutout], Cutout]:
    """The starting tiles from the left, and the nozzle."""
    photo = lesson.photo("starts")
    things = cut_out(photo, lesson.photo("table"))
    usual = things[min(2, len(things) - 1)].area if things else 0
    things = [thing for thing in things if thing.whole and thing.area > 0.06 * usual]
    if len(things) > POSITIONS:
        sizes = np.log([sorted(thing.size) for thing in things])
        unlike = np.abs(sizes - np.median(sizes[:POSITIONS], axis=0)).max(axis=1)
        starts = sorted((things[i] for i in np.flatnonzero(unlike < SIZE_SLACK)), key=lambda thing: thing.centre[0])
        # The nozzle is the largest other thing, or else is of the same size and last in the row.
        nozzle = [*starts[POSITIONS:], *(things[i] for i in np.flatnonzero(unlike >= SIZE_SLACK))]
        if len(starts) >= POSITIONS and all(thing.area < 0.5 * nozzle[0].area for thing in nozzle[1:]):
            return [_trued(photo, start) for start in starts[:POSITIONS]], nozzle[0]
    raise lesson.retake("starts", _("I need the five starting tiles and the nozzle, not touching."))


def learn_starts(lesson: Lesson, eye: Eye, rows: Array, width: int, scale: float) -> tuple[Array, Nozzle]:
    """Their pictures by position, and the nozzle's. `scale` is the model's pixels for each of the photo's."""
    (starts, nozzle), views = cut_starts(lesson), Views(lesson.photo("starts"))
    size = tuple(np.median([start.size for start in starts], axis=0) * scale)
    pictures = np.array([picture_of(views, s.corners, (round(size[0]), round(size[1]))) for s in starts])
    # A starting tile may be taller than the track, to reach the hydrant. Its ends tell where the track crosses it.
    pictures = np.pad(pictures, ((0, 0), (4, 4), (width, 0), (0, 0)), "edge")[:, :, -width:]
    if pictures.shape[1] < TILE_ROWS:
        raise lesson.retake("starts", _("I need five different starting tiles, with the hose leaving on the right."))
    toned, orders = np.array([tones(picture) for picture in pictures]), np.array([*permutations(range(POSITIONS))])
    tops = range(pictures.shape[1] - TILE_ROWS + 1)
    answers = np.array([end_patches(toned[:, top : top + TILE_ROWS], rows)[:, 1] @ eye.end for top in tops])
    answers -= np.median(answers, axis=2, keepdims=True)
    top, order = divmod(int(answers[:, orders, np.arange(POSITIONS)].sum(axis=2).argmax()), len(orders))
    own = answers[top, orders[order], np.arange(POSITIONS)]
    if (own < LEAST_START_SHARE * np.maximum(answers[top].max(axis=1)[orders[order]], 0.7)).any():
        raise lesson.retake("starts", _("I need five different starting tiles, with the hose leaving on the right."))
    return pictures[orders[order], top : top + TILE_ROWS].copy(), _nozzle(views, nozzle, scale)


def _nozzle(views: Views, thing: Cutout, scale: float) -> Nozzle:
    across, down = (max(6, round(side * scale)) for side in thing.size)
    solid = cv2.fillPoly(np.zeros(views.size[::-1], np.uint8), [thing.outline.astype(np.int32)], 255)
    picture, solid = (picture_of(source, thing.corners, (across, down)) for source in (views, Views(solid)))
    return Nozzle(picture, solid > 200)
