"""What a lesson's photo shows of like pieces that are spread out, and of the other things beside them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator

from calibration.images import Array, Image
from companion.storage.lessons import Lesson
from companion.vision.board.cutouts import Cutout
from companion.vision.board.row import Row
from companion.vision.core.geometry import Pyramid, Size, between, corners_of, filled, inverse, shifting, transform
from companion.vision.core.photometry import Palette, box_mean, energy, log_opponent
from companion.vision.core.plane import plane_of
from companion.vision.detect.instances import Instance, sides_of
from companion.vision.detect.rectangles import upright
from companion.vision.joints.ends import TILE_ROWS

RARE_SHARE, LEAST_NEW_SHARE = 2e-4, 0.1  # a colour that less of some pieces has is not theirs; and so much of another
TABLE_SHARE, LEAST_OWN_SHARE = 0.002, 0.25  # a colour of the table around a thing; and so much of it has others
LEAN_PIXELS, FIGURE_RADII = 14, (7, 15)  # of a sprite
SAMPLE_SIZE = 32, 32
MARKER_SHARE = 0.08  # of what lies past a row's end, that even a small marker covers
FIRST_MARKER_LEAD = 0.5  # in log likelihood, for lying where the marker belongs


@dataclass(frozen=True, eq=False)
class Sprite:
    """A piece's picture, at twice a strip's scale."""

    picture: Image
    mask: Array | None = None  # floats, 1 on the piece

    @property
    def size(self) -> Array:
        """In a strip's pixels."""
        return np.asarray(np.array(self.picture.shape[1::-1]) / 2)

    def cutout(self, offset: Array | float = 0) -> Cutout:
        mask = None if self.mask is None else Pyramid(self.mask).halved(1)
        return Cutout.of(Pyramid(self.picture).halved(1), mask, offset)

    def under_figure(self, at: Array, colour: Array, random: Generator) -> "Sprite":
        """Of about that colour, standing so far from its middle and leaning any way."""
        foot = 2 * (self.size / 2 + random.normal(at, 1.5))
        top, radius = np.rint(foot + random.normal(0, LEAN_PIXELS, 2)).astype(int), int(random.integers(*FIGURE_RADII))
        colour = colour * np.exp(random.normal(0.2, 0.15, 3)) if random.random() < 0.8 else random.uniform(0, 255, 3)
        picture = cv2.line(self.picture.copy(), foot.astype(int), top, colour * random.uniform(0.5, 1), 2 * radius)
        return Sprite(cv2.circle(picture, top, radius, colour, -1))


@dataclass(frozen=True)
class Laid:
    photo: Pyramid
    pieces: list[Instance]
    others: list[Instance]

    @cached_property
    def to_table(self) -> Array:
        return plane_of([piece.corners for piece in self.pieces], self.photo.size)

    def size_of(self, thing: Instance) -> Array:
        """Its width and height on the table."""
        return sides_of(transform(self.to_table, thing.corners))

    def sprite_of(self, thing: Instance, scale: float) -> Sprite:
        """With that many pixels of a strip for each of the table's. Its outline may have taken in some cloth."""
        across, down = (max(12, round(2 * side * scale)) for side in self.size_of(thing))
        to_photo, room = between(corners_of((across, down)), thing.corners), min(across, down)
        mask = filled(transform(inverse(to_photo), thing.outline), (across, down))
        picture = picture_of(self.photo, thing.corners, (across, down))
        around = self.photo.supersample(to_photo @ shifting(-room, -room), (across + 2 * room, down + 2 * room))
        table = Palette(log_opponent(around)[cv2.dilate(np.pad(mask | 1, room), None, iterations=4) == 0])
        own = cv2.erode(mask * (table.share(log_opponent(picture)) < TABLE_SHARE), None, iterations=2)
        if own.sum() > LEAST_OWN_SHARE * mask.sum():
            mask &= cv2.dilate(filled(cv2.convexHull(cv2.findNonZero(own))[:, 0], (across, down)), None, iterations=2)
        x, y, across, down = cv2.boundingRect(mask)
        picture, mask = (plane[y : y + down, x : x + across].copy() for plane in (picture, mask))
        return Sprite(picture, None if mask.mean() > 0.9 else mask.astype(np.float32))


def laid_in(lesson: Lesson, name: str, find: Callable[[], tuple[Sequence[Instance], Sequence[Instance]]]) -> Laid:
    """As stored with the lesson, or else as `find` gives the pieces and the other things."""

    def points() -> dict[str, Array]:
        pieces, others = find()
        found = {f"piece-{n}": piece.corners for n, piece in enumerate(pieces, 1)}
        for n, other in enumerate(others, 1):
            found |= {f"other-{n}": other.corners, f"outline-{n}": other.outline}
        return found

    photo, found = Pyramid(lesson.photo(name)), lesson.found(name, points)
    pieces = [Instance(corners, corners) for key, corners in found.items() if key.startswith("piece")]
    others = [
        Instance(found[f"outline{key[5:]}"], corners) for key, corners in found.items() if key.startswith("other")
    ]
    return Laid(photo, pieces, others)


def picture_of(photo: Pyramid, corners: Array, size: Size) -> Image:
    """Without its outermost pixels, which are half table, whose colour may stand out more than its print."""
    return np.pad(upright(photo, corners, size)[2:-2, 1:-1], ((2, 2), (1, 1), (0, 0)), "edge")


def is_unlike(photo: Pyramid, thing: Instance, others: Sequence[Instance]) -> bool:
    """Whether it has colours that they lack."""
    own, *theirs = (log_opponent(picture_of(photo, one.corners, SAMPLE_SIZE)) for one in (thing, *others))
    return bool((Palette(np.array(theirs)).share(own) < RARE_SHARE).mean() > LEAST_NEW_SHARE)


def common_mark(sprites: Sequence[Sprite], radius: int) -> Array:
    """Where a spot of that radius stands out on nearly all of them, away from their right side; from their middle."""
    colours = [box_mean(log_opponent(sprite.picture), 4 * radius - 3) for sprite in sprites]
    marks = np.sort([energy(one - np.median(one, axis=(0, 1)).astype(np.float32)) for one in colours], axis=0)[1]
    marks = marks[:, : marks.shape[1] * 3 // 4]
    return np.asarray(np.argwhere(marks == marks.max())[0, ::-1] / 2 - sprites[0].size / 2)


def likest_marker(markers: list[Sprite], row: Row, example: Image, empty: Image) -> Sprite:
    """Of what may be the marker, the one with the colours of what lies past the example's row; or else just that."""
    zone = np.s_[row.top : row.top + TILE_ROWS, row.left_of(row.places) :]
    seen, change = log_opponent(example[zone]), log_opponent(example[zone]) - log_opponent(empty[zone])
    change = box_mean(energy(change - np.median(change, axis=(0, 1)).astype(np.float32)), 3)
    new = change >= np.quantile(change, 1 - MARKER_SHARE)
    if not markers:
        (top, left), (bottom, right) = np.quantile(np.argwhere(new), (0.02, 0.98), axis=0).astype(int)
        return Sprite(example[zone][top : bottom + 2, left : right + 2].repeat(2, axis=0).repeat(2, axis=1))
    likeness = [np.log(Palette(log_opponent(marker.picture)).share(seen[new]) + 1e-4).mean() for marker in markers]
    likeness[0] += FIRST_MARKER_LEAD
    return markers[int(np.argmax(likeness))]
