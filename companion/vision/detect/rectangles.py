"""Metric rectification: like rectangles tell how the camera was held, and so mend each other's outlines."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from calibration.images import Array, Image, Point
from companion.storage.lessons import Lesson
from companion.vision.core.geometry import (
    UNIT_CORNERS,
    Pyramid,
    Size,
    between,
    centred,
    corners_of,
    filled,
    inverse,
    overlap,
    pose_at,
    shifting,
    transform,
)
from companion.vision.core.photometry import Palette, energy, log_opponent
from companion.vision.core.plane import plane_of, rectangle_strains
from companion.vision.core.quality import lesson_photo
from companion.vision.detect.instances import Instance, Segmentation, segmentations, sides_of
from companion.words import _

# In logarithms: a lens and the outlines leave a side less than this off. More, and it is no such rectangle.
MOST_STRAIN = 0.07
# Beyond this, in logarithms, a thing is not a badly outlined rectangle but something else.
MOST_OVERSIZE = 0.25
LEAST_SIDE_PIXELS = 12  # anything narrower is a bit of a cloth's stripe
MOST_MOTIFS, LEAST_MOTIF_SHARE = 60, 0.1  # so many things of that share of a rectangle are a cloth's print
MOST_SCRAPS, MOST_TOUCHING = 30, 3
STRAIGHT_SAY = 4  # times that of a ragged outline, in what the usual rectangle is
CLOSER_PIXELS = 80  # across a rectangle
EDGE_PIXELS = 8  # an outline this near to an edge of the photo is cut by it
LEAST_SHARE = 0.15  # of a rectangle, that a scrap of it has to be
SEARCH_PIXELS = 28  # across a rectangle, while it is searched for
# How well a rectangle has to lie: the chance of a thing inside it, less that around it, plus that of a rim along it.
LEAST_FIT = 0.65
# A road or a hose of the table's colour cuts a piece in two, and a thin frame has breaks. In the network's pixels.
BRIDGED_PIXELS = (0, 1, 5, 9)
BETTER = 1.15  # times the area of clean rectangles that another way to part things has to find
TIDY_SHARE = 0.25  # of the rectangles' area: so much else may lie beside them
TAP_SIDES = 0.6  # of a rectangle: so much is taken for a thing around a tap that no outline holds
TABLE_SIDES = 3  # so far around a tap, the table shows what it is like
# A colour on less of the table is not its own. Even a small figure gives that share of a tap's place such colours.
RARE_SHARE, LEAST_NEW_SHARE = 0.001, 0.04


@dataclass(frozen=True)
class Spread:
    """Rectangles of one size in one photo."""

    found: Segmentation
    rectangles: list[Instance]
    others: list[Instance]  # things of other shapes, and those that are cut off
    to_table: Array  # the homography to a view from above, at about the photo's scale
    size: Array  # the shorter and the longer side, in that view

    def size_of(self, thing: Instance) -> Array:
        """Its width and height on the table."""
        return sides_of(transform(self.to_table, thing.corners))

    def share_of(self, thing: Instance) -> float:
        """Its area, in rectangles."""
        return float(self.size_of(thing).prod() / self.size.prod())

    def may_be_part(self, thing: Instance) -> bool:
        # The corners of a ragged outline lie far outside it.
        size = np.sort(self.size_of(thing)) * (1 if _is_straight(thing) else min(1, thing.area / thing.size.prod()))
        fits_in = (np.log(size / self.size) < MOST_OVERSIZE).all()
        return bool(thing.whole and fits_in and self.share_of(thing) > LEAST_SHARE)

    def is_other_size(self, thing: Instance) -> bool:
        """Whether it is a clean rectangle that neither the lens nor its outline can have made so small."""
        strain = np.abs(np.log(np.sort(self.size_of(thing)) / self.size)).max()
        return _is_straight(thing) and bool(strain > 2 * _most_strain(thing, self.found.photo.size))

    def part(self) -> Image:
        """Of the photo, around the rectangles."""
        x, y, width, height = cv2.boundingRect(
            np.vstack([thing.corners for thing in self.rectangles]).clip(0).astype(np.int32)
        )
        return self.found.photo.picture[y : y + height, x : x + width]

    def worth(self, wanted: int | None) -> float:
        """Halves of cards are many, and pieces that touch are large. Only the right rectangles are both."""
        areas = [float(thing.size.prod()) for thing in self.rectangles]
        return sum(areas[:wanted]) * math.sqrt(len(areas[:wanted]))

    def is_tidy(self, wanted: int | None) -> bool:
        """Whether there is no need to look again."""
        rest = sum(share for thing in self.others if thing.whole and (share := self.share_of(thing)) > LEAST_SHARE)
        count = len(self.rectangles)
        return count > 0 and (wanted is None or wanted <= count <= wanted + 1) and rest <= TIDY_SHARE * count


def spread_of(lesson: Lesson, name: str, wanted: int | None = None, coloured: bool = False) -> Spread:
    """With all the help that the lesson has: taps, and a photo of the empty table."""
    spread = spread_in(lesson_photo(lesson, name, coloured), wanted, lesson.hints(name), empty_table(lesson))
    motifs = sum(spread.share_of(thing) > LEAST_MOTIF_SHARE for thing in spread.others)
    if motifs > MOST_MOTIFS and sum(map(_is_outlined, spread.rectangles)) < (wanted or 20) / 2:
        lesson.object_to(name, _("I can't tell the pieces from the cloth's pattern. Lay them on something plain."))
    return spread


def empty_table(lesson: Lesson) -> Image | None:
    return lesson.photo("table") if lesson.has("table") else None


def spread_in(
    photo: Image, wanted: int | None = None, taps: Array | Sequence[Point] = (), table: Image | None = None
) -> Spread:
    """The commonest rectangle in the photo, wherever it lies. Ragged ones are mended, up to the number wanted."""
    best: Spread | None = None
    for found in segmentations(photo, taps, table):
        for bridged in BRIDGED_PIXELS:
            spread = _sorted(found, found.things(bridged))
            if best is None or spread.worth(wanted) > BETTER * best.worth(wanted):
                best = spread
            if best.is_tidy(wanted):
                return _mended(best, wanted, taps)
    assert best is not None
    return (wanted and _rejoined(best, wanted, taps)) or _mended(best, wanted, taps)


def _rejoined(strips: Spread, wanted: int, taps: Array | Sequence[Point]) -> Spread | None:
    """A wide road of the table's colour leaves only a card's two pavements. Cards with a bend still show their size."""
    things = [*strips.rectangles, *strips.others]
    sizes = [np.sort(strips.size_of(thing)) for thing in strips.others if thing.whole]
    cards = [
        size for size in sizes if size[0] > 2 * strips.size[0] and min(abs(np.log(size / strips.size[1]))) < MOST_STRAIN
    ]
    if len(things) <= wanted or not cards:
        return None
    joined = _mended(replace(strips, rectangles=[], others=things, size=np.median(cards, axis=0)), wanted, taps)
    return joined if joined.worth(wanted) > 2 * strips.worth(wanted) else None


def _mended(spread: Spread, wanted: int | None, taps: Array | Sequence[Point]) -> Spread:
    rectangles, others = list(spread.rectangles), list(spread.others)
    reach = TAP_SIDES * float(spread.size[0])
    taps = [tap for tap in np.reshape(taps, (-1, 2)) if not is_bare(spread, tap)]
    others += [
        Instance(*[tap + reach * UNIT_CORNERS] * 2)
        for tap in taps
        if not any(one.holds(tap) for one in rectangles + others)
    ]
    is_short = len(rectangles) < wanted if wanted else bool(rectangles)
    scraps = [thing for thing in others if is_short and spread.may_be_part(thing)]
    if wanted is None:  # with no count to go by, a smaller rectangle is a stranger
        scraps = [scrap for scrap in scraps if not spread.is_other_size(scrap) or any(map(scrap.holds, taps))]
        scraps += [part for thing in others for part in _parts(spread, thing)] if rectangles else []
    tried = [(*rectangle_over(spread, scrap), any(map(scrap.holds, taps))) for scrap in scraps[:MOST_SCRAPS]]
    for fit, thing, tapped in sorted(tried, key=lambda one: -one[0] - one[2]):
        is_free = all(overlap(thing.corners, other.corners) < 0.1 for other in rectangles)
        if (tapped or fit >= LEAST_FIT) and is_free and thing.whole and len(rectangles) < (wanted or math.inf):
            rectangles.append(thing)
    others = [other for other in others if not any(thing.holds(other.centre) for thing in rectangles)]
    return replace(spread, rectangles=rectangles, others=others)


def is_bare(spread: Spread, at: Array) -> bool:
    """Whether a rectangle's room there has no colour and no edge that the table around it lacks."""
    if any(thing.holds(at) for thing in spread.rectangles):
        return False
    size = (2 * TABLE_SIDES * SEARCH_PIXELS,) * 2
    to_photo = pose_at(at, spread.size[0]) @ centred(size, SEARCH_PIXELS)
    colours = log_opponent(spread.found.photo.supersample(to_photo, size))
    taken = np.zeros(size, np.uint8)
    for thing in (*spread.rectangles, *(one for one in spread.others if is_piece(spread, one) and not one.holds(at))):
        taken |= filled(transform(inverse(to_photo), thing.corners), size)
    free = cv2.dilate(taken, None, iterations=3) == 0  # clear of their shadows
    away = np.hypot(*np.indices(size) - size[0] / 2) / SEARCH_PIXELS
    near, table = free & (away < TAP_SIDES), free & (away > spread.size[1] / spread.size[0])
    if not near.any() or not table.any():
        return False
    steps = np.sqrt(energy(cv2.morphologyEx(colours, cv2.MORPH_GRADIENT, None)))
    steepest = (np.quantile(steps[table], (0.9, 0.99)) * (2, 1)).max()  # of a grain, or of a sparse pattern
    new = (Palette(colours[table]).share(colours) < RARE_SHARE) | (steps > steepest)
    return bool(new[near].mean() < LEAST_NEW_SHARE)


def _parts(spread: Spread, thing: Instance) -> list[Instance]:
    """Roughly where each of a few rectangles lies, where they touch and have one outline."""
    count = round(spread.share_of(thing) * thing.area / thing.size.prod())
    if not thing.whole or not 2 <= count <= MOST_TOUCHING:
        return []
    corner = thing.outline.min(axis=0)
    width, height = np.ceil(np.ptp(thing.outline, axis=0)).astype(int).tolist()
    inside = (np.argwhere(filled(thing.outline - corner, (width, height)))[::7, ::-1] + corner).astype(np.float32)
    along = inside @ np.linalg.eigh(np.cov(inside.T))[1][:, -1]
    middles = [part.mean(axis=0) for part in np.array_split(inside[along.argsort()], count)]
    return [Instance(*[middle + spread.size[0] * UNIT_CORNERS] * 2) for middle in middles]


def _is_outlined(thing: Instance) -> bool:
    """By the network, and not mended."""
    return thing.outline is not thing.corners


def _is_straight(thing: Instance) -> bool:
    return bool(abs(thing.area / thing.size.prod() - 1) < 0.06)


def _most_strain(thing: Instance, photo: Size) -> float:
    """A lens squeezes most in the corners."""
    middle = np.array(photo) / 2
    return float(MOST_STRAIN * (1 + 3 * np.square(thing.centre - middle).sum() / (middle @ middle)))


def _sorted(found: Segmentation, things: list[Instance]) -> Spread:
    whole = [thing for thing in things if thing.whole and min(thing.size) >= LEAST_SIDE_PIXELS]
    if not whole:
        return Spread(found, [], things, np.eye(3), np.full(2, min(found.photo.size) / 10))
    # A cloth's flowers are many too, but have no straight sides.
    straight = np.array([STRAIGHT_SAY if _is_straight(thing) else 1 for thing in whole])
    to_table = np.eye(3)
    for slack in (4, 3, 2):
        sizes = np.log([np.sort(sides_of(transform(to_table, thing.corners))) for thing in whole])
        alike = np.abs(sizes - sizes[:, None]).max(axis=2) < slack * MOST_STRAIN
        # Most of what lies there is these. Crumbs are many too, but small.
        usual = alike[(alike @ (straight * np.exp(sizes.mean(axis=1)))).argmax()]
        to_table = plane_of([thing.corners for thing, own in zip(whole, usual, strict=True) if own], found.photo.size)
    quads = [transform(to_table, thing.corners) for thing in whole]
    size = np.median([np.sort(sides_of(quad)) for quad, own in zip(quads, usual, strict=True) if own], axis=0)
    rectangles = []
    for thing, quad in zip(whole, quads, strict=True):
        if np.abs(rectangle_strains(quad[None], np.log(size))).max() < _most_strain(thing, found.photo.size):
            rectangles.append(thing)
    return Spread(found, rectangles, [thing for thing in things if thing not in rectangles], to_table, size)


def rectangle_over(spread: Spread, scrap: Instance) -> tuple[float, Instance]:
    """The rectangle of the right size that lies best over a ragged outline, by a dense search; and how well."""
    step = spread.size[0] / SEARCH_PIXELS
    height, width = np.rint(spread.size / step).astype(int).tolist()
    inside = np.pad(np.ones((height, width), np.float32), 4)
    around, rim = 1 - inside, cv2.morphologyEx(inside, cv2.MORPH_GRADIENT, np.ones((3, 3)))
    inside -= cv2.erode(inside, None, iterations=4)  # a frame is hollow
    wanted = cv2.merge([inside / inside.sum() - around / around.sum(), rim / rim.sum()])
    size, best = (2 * width + 8, 2 * height + 8), (0.0, np.eye(3))
    around_scrap = inverse(spread.to_table) @ shifting(*transform(spread.to_table, scrap.centre)[0])
    near = (one for one in spread.rectangles if math.dist(one.centre, scrap.centre) < 2 * spread.size[1])
    neighbours = [one.corners for one in near if not one.holds(scrap.centre)]
    turns = np.arange(0, 90 if height == width else 180, 4.0)
    for finer in (np.arange(-3, 3.1, 0.75), np.zeros(0)):
        for degrees in turns:
            pose = around_scrap @ pose_at((0, 0), step, degrees)
            chances = spread.found.chances_in(to_photo := pose @ centred(size, 1), size)
            for corners in neighbours:  # their print and their rims are not this one's
                chances[filled(transform(inverse(to_photo), corners), size) > 0] = 0
            fits = cv2.matchTemplate(chances, wanted, cv2.TM_CCORR)
            _, fit, _, (x, y) = cv2.minMaxLoc(fits)
            if fit > best[0]:
                best, turn = (fit, pose @ shifting(x - width / 2, y - height / 2)), degrees
        turns = turn + finer if best[0] else finer
    corners = transform(best[1], UNIT_CORNERS * (width, height))
    corners = np.roll(corners, -int(corners.sum(axis=1).argmin()), axis=0)
    return best[0], Instance(corners, corners, bool(spread.found.photo.shows(corners).all()))


def squared(spread: Spread, thing: Instance) -> Instance:
    """A flower beside a card pulls a side of its outline askew. A true rectangle is then laid over it."""
    *sides, skew = rectangle_strains(transform(spread.to_table, thing.corners)[None])[0]
    if max(*np.abs(np.subtract(sides[:2], sides[2:])), abs(skew)) < MOST_STRAIN:
        return thing
    fit, rectangle = rectangle_over(spread, thing)
    return rectangle if fit >= LEAST_FIT else thing


def enlarged(spread: Spread, thing: Instance) -> Instance:
    """A rectangle of the right size around it, upright if it is."""
    size = spread.size_of(thing)
    grown = between(UNIT_CORNERS, thing.corners)
    corners = transform(grown, UNIT_CORNERS * spread.size[size.argsort()] / size)
    return Instance(corners, corners, thing.whole)


def is_piece(spread: Spread, thing: Instance) -> bool:
    """Whether it may be one of the rectangles, or a few that touch. The floor is longer, or fills a corner."""
    short, long = np.sort(spread.size_of(thing)) / spread.size
    edges = sum(
        bool(np.any(near))
        for near in (
            *(thing.outline < EDGE_PIXELS).T,
            *(thing.outline > np.subtract(spread.found.photo.size, EDGE_PIXELS)).T,
        )
    )
    return bool(long < 4 and short > 0.35) if thing.whole else bool(long < 1.3 and short > 0.35 and edges == 1)


def thing_near(spread: Spread, at: Array, least_share: float, length: float | None) -> Instance | None:
    """What lies about there: the largest, or the outline that is most like a rectangle of that length in widths."""
    # A small thing shows better in a closer look.
    reach, photo = 2 * float(spread.size[1]), spread.found.photo
    closer = Segmentation(
        photo,
        spread.size[0] / CLOSER_PIXELS,
        (*np.maximum(at - reach, 0), *np.minimum(at + reach, photo.size)),
        spread.found.cloth,
    )
    bridged = [
        thing for found in (spread.found, closer) for pixels in BRIDGED_PIXELS[1:] for thing in found.things(pixels)
    ]
    bridged += [
        thing
        for found in (spread.found, closer)
        for eager in (2, 4)
        for thing in found.things(BRIDGED_PIXELS[2], eager)
    ]
    near = [
        thing
        for thing in (*spread.rectangles, *spread.others, *bridged)
        if thing.whole and math.dist(thing.centre, at) < spread.size[1] and spread.share_of(thing) > least_share
    ]
    if not near:
        return None
    nearest = min(near, key=lambda thing: math.dist(thing.centre, at) / math.sqrt(spread.share_of(thing)))
    near = [thing for thing in near if thing.holds(nearest.centre)]
    if length is None:
        return sorted(near, key=lambda thing: thing.area)[len(near) * 4 // 5]
    quads = np.array([transform(spread.to_table, thing.corners) for thing in near])
    strains = [np.abs(rectangle_strains(quad[None], length=length)).max() for quad in quads]
    return near[int(np.argmin(np.array(strains) - 0.1 * np.log([spread.share_of(thing) for thing in near])))]


def things_around(photo: Image, points: Array, table: Image | None) -> Iterator[Instance]:
    """The thing that all those points lie on, as each way of looking outlines it."""
    seen: list[Instance] = []
    for found in segmentations(photo, points, table):
        for thing in (thing for bridged in BRIDGED_PIXELS[1:] for thing in found.things(bridged)):
            inner = (points + points.mean(axis=0) * 0.1) / 1.1
            new = all(np.abs(thing.corners - other.corners).max() > 0.05 * min(thing.size) for other in seen)
            if thing.whole and new and all(map(thing.holds, inner)):
                seen.append(thing)
                yield thing


def upright(photo: Pyramid, corners: Array, size: Size) -> Image:
    """What lies within the corners, clockwise from the top left, as a picture of that size."""
    return photo.supersample(between(corners_of(size), corners), size)
