"""Composes a made-up view of a row: an empty board on any table, with things laid on it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator

from calibration.images import Array, Image
from companion.vision.board.row import TILE_ROWS, EmptyStrip, Row
from companion.vision.classify.augment import blots, covered, fingers, pasted, relit
from companion.vision.core.geometry import between, centred, corners_of, pose_at, shifting, transform
from companion.vision.core.photometry import thrice

LESSON_TABLE_CHANCE, DIM_CHANCE, SMEAR_CHANCE = 0.3, 0.15, 0.12
SHARPENING = 0.6  # gives back what a second sampling takes
POSE_SLACK_PIXELS = np.array([1, 0.6])  # of each corner, along the row and across it


@dataclass(frozen=True, eq=False)
class Sprite:
    """A piece's picture, at twice a strip's scale."""

    picture: Image
    mask: Array | None = None  # floats, 1 on the piece

    @cached_property
    def planes(self) -> tuple[Array, Array]:
        whole = np.ones(self.picture.shape[:2], np.float32)
        return self.picture.astype(np.float32), whole if self.mask is None else self.mask

    @property
    def size(self) -> Array:
        """In a strip's pixels."""
        return np.asarray(np.array(self.picture.shape[1::-1]) / 2)


class RowView:
    def __init__(self, row: Row, empty: EmptyStrip, random: Generator, usual: Array) -> None:
        """`usual` is the colour of the pieces, which a table or a sleeve may have too."""
        self._row, self._random, self._usual = row, random, usual
        self._lamp = random.normal(0, 0.7, 2)
        # The pieces and the board were photographed in different light.
        self._tint = np.diag(np.exp(random.normal(0, 0.12) + random.normal(0, 0.04, 3)))
        # A camera does not know exactly where the board lies.
        slack, corners = POSE_SLACK_PIXELS * random.choice([0.5, 1, 1.5]), corners_of(row.size)
        off = random.normal(0, slack, (2, 2))[[0, 1, 1, 0]] + random.normal(0, slack / 2, (4, 2))
        self._off = between(corners, corners + off)
        board, solid = (
            cv2.warpPerspective(plane, self._off, row.size, borderMode=cv2.BORDER_REPLICATE)
            for plane in (empty.picture, empty.solid.view(np.uint8))
        )
        self._picture = cv2.addWeighted(
            board, 1 + SHARPENING, cv2.blur(board, (3, 3)), -SHARPENING, 0, dtype=cv2.CV_32F
        )
        if random.random() > LESSON_TABLE_CHANCE:
            solid = cv2.erode(solid, None, iterations=random.integers(2))  # a board is cut out with some of its table
            self._picture = cv2.copyTo(self._picture, solid, self._tables())

    def lay(self, sprite: Sprite, at: Array, degrees: float) -> None:
        random, (picture, mask) = self._random, sprite.planes
        strain = np.eye(3)
        strain[:2, :2] += random.normal(0, 0.012, (2, 2))
        move = pose_at(at, 1, degrees) @ strain @ centred(mask.shape[::-1], 2)
        self._paste(cv2.transform(picture, self._tint * np.exp(random.normal(0, 0.05))), mask, move, 1)

    def stand(self, at: Array, radius: float, lean: Array, colour: Array | None = None) -> None:
        """A figure or a token of that colour, or of any, whose top leans that far from its foot."""
        reach = int(radius + np.abs(lean).max()) + 2
        mask, top = np.zeros((2 * reach + 1,) * 2, np.float32), np.rint(reach + lean).astype(int)
        cv2.line(mask, (reach, reach), top, 1, round(2 * radius))
        stuff = blots((*mask.shape, 3), self._random, colour) * np.float32(self._random.uniform(0.6, 1))
        cv2.circle(stuff, top, round(radius), (stuff[top[1], top[0]] * self._random.uniform(1, 1.6)).tolist(), -1)
        self._paste(stuff, mask, shifting(*(at - reach)), self._random.uniform(1, 9))

    def stranger(self, at: Array, size: Array) -> None:
        """Of another game: a patch of any colours, or of other print."""
        random, side = self._random, 2 * TILE_ROWS
        corners = side / 2 + size * (np.sign(random.normal(0, 1, (12, 2))) * random.uniform(0.3, 0.55, (12, 2)))
        mask = cv2.fillConvexPoly(np.zeros((side, side), np.float32), cv2.convexHull(corners.astype(np.int32)), 1)
        stuff = self._table(side, side) if random.random() < 0.5 else blots((side, side, 3), random)
        self._paste(stuff, mask, shifting(*(at - side / 2)), 1)

    def reach(self, over: Array) -> Array:
        """With a hand or a sleeve. Gives its mask."""
        random = self._random
        mask = fingers(self._picture.shape, random, over, random.choice([8, 16]))
        x, width = cv2.boundingRect(cv2.dilate((mask > 0).view(np.uint8), np.ones((1, 15))))[::2]
        beneath = self._picture[int(self._row.middle_of(0)[1]), random.integers(self._row.size[0])]
        colour, box = [self._usual, beneath, None, None, None, None][random.integers(6)], np.s_[:, x : x + width]
        if width:
            self._picture[box] = covered(self._picture[box], mask[box], random, colour)
        return mask

    def seen(self) -> Image:
        """In any light."""
        random, size, moved = self._random, self._row.size, self._picture
        if random.random() < SMEAR_CHANCE:
            moved = cv2.blur(moved, random.permutation([1, random.choice([3, 5, 9, 13])]).tolist())
        # A row is long, so shadows and glare come and go along it.
        clouds = random.standard_normal((2, 2, random.integers(3, 9)), np.float32)
        shade, glare = (cv2.resize(cloud, size, interpolation=cv2.INTER_CUBIC) for cloud in clouds)
        shade = (shade * random.uniform(1, 10)).clip(0, 1) * max(0, random.uniform(-0.7, 0.55))
        glare = glare.clip(0, 1) * max(0, random.uniform(-2.5, 0.5))
        moved = cv2.scaleAdd(thrice(glare), 230, moved * thrice((1 - shade) * (1 - glare)))
        dimmed = random.uniform(0.25, 0.6) if random.random() < DIM_CHANCE else 1
        return np.asarray(cv2.convertScaleAbs(relit(moved * np.float32(dimmed), random, 0.7)))

    def _paste(self, picture: Array, mask: Array, move: Array, height: float) -> None:
        corners = transform(self._off @ move, corners_of(mask.shape[::-1]))
        move = cv2.getAffineTransform(corners_of(mask.shape[::-1])[:3], corners[:3].astype(np.float32))
        x, y, wide, high = cv2.boundingRect(
            np.vstack([corners, corners + self._lamp * height]).clip(0).astype(np.float32)
        )
        if (under := self._picture[y : y + high + 1, x : x + wide + 1]).size:
            move[:, 2] -= x, y
            under[:] = pasted(
                under, picture, mask, move, np.append(self._lamp * height, self._random.uniform(0.1, 0.55))
            )

    def _tables(self) -> Array:
        """Several side by side, since one view has to do for many. They meet between two places."""
        row = self._row
        joins = [0, *(row.left_of(place) for place in range(2, row.places - 1, 3)), row.size[0]]
        return np.hstack([self._table(right - left, row.size[1]) for left, right in pairwise(joins)])

    def _table(self, width: int, height: int) -> Array:
        """Plain, grained, striped, checked or strewn with motifs."""
        random = self._random
        colours = random.uniform(15, 245, (4, 3)).astype(np.float32)
        colours += (colours.mean(axis=1, keepdims=True) - colours) * random.random((4, 1), np.float32)
        colours[1] = random.choice([colours[1], colours[1] * 0 + random.uniform(170, 250)])
        if random.random() < 0.15:
            colours[0] = self._usual * np.exp(random.normal(0, 0.15, 3))
        cells = height // random.integers(2, 12) + 1, width // random.integers(2, 60) + 1
        grain = 1 + random.uniform(0, 0.12) * random.standard_normal((*cells, 1), np.float32)
        table, pattern = cv2.resize(grain * colours[0], (width, height)), random.integers(5)
        if pattern in (0, 2):
            dye = np.array([[0, 1], [1, 2]] if random.random() < 0.6 else [[0, 2], [0, 2]], np.float32)[..., None] / 2
            unit = cv2.resize(colours[0] + dye * (colours[1] - colours[0]), (16, 16), interpolation=cv2.INTER_NEAREST)
            turn = pose_at(
                (0, 0),
                random.uniform(0.5, 2.5),
                random.choice([random.normal(0, 6), random.uniform(0, 180)]) + 90 * random.integers(2),
            )
            table = cv2.warpAffine(unit, turn[:2], (width, height), borderMode=cv2.BORDER_WRAP)
        for at in random.integers(0, (width, height), (random.integers(3, 25) * (pattern == 1), 2)):
            colour, thick = colours[random.integers(1, 4)].tolist(), int(random.integers(2, 13))
            cv2.line(table, at, at + random.integers(-40, 41, 2) // thick, colour, thick)
        return np.asarray(table, np.float32)
