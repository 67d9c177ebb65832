"""Made-up photos of dice on a cluttered table, and where their top faces are."""

import colorsys
from collections import deque
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.random import Generator

from calibration.images import Array, Image
from companion.vision.core.geometry import (
    UNIT_CORNERS,
    Pose,
    centre_of,
    inverse,
    pose_at,
    shifting,
    side_of,
    stretching,
    transform,
)
from companion.vision.dice import finding
from training import solids
from training.camera import photographed
from training.prints import Swatches, any_colour, near_colour, noise, scribble
from training.solids import Sprite

TABLE_PIXELS, CELL_PIXELS = 128, finding.CELL_PIXELS


class Props:
    """Ray-casting is slow, so sprites are made once, and turned, mirrored and recoloured for each use."""

    def __init__(self, random: Generator, count: int = 16000) -> None:
        self.random, self.swatches = random, Swatches(random)
        self._dice = [solids.die(random, self.swatches) for _ in range(count)]
        self._things = [solids.flat_thing(random, self.swatches) for _ in range(count // 4)]

    def die(self) -> Sprite:
        return self._dice[self.random.integers(len(self._dice))]

    def thing(self) -> Sprite:
        return self._things[self.random.integers(len(self._things))]


def table_example(props: Props) -> tuple[Array, Array]:
    """The finder's input, and its (6, h, w) answer: heat, offset, log size, whether those count, and arm."""
    random = props.random
    face, dice = float(np.exp(random.uniform(*np.log(finding.FOUND_PIXELS)))), [props.die() for _ in range(4)]
    scene = _Scene(props, TABLE_PIXELS, face, dice[0])
    for _ in range(random.integers(7)):
        scene.lay(props.thing(), random.uniform(0, TABLE_PIXELS, 2), face * np.exp(random.normal(0, 0.45)))
    tops: list[Pose] = []
    for die in dice[: random.integers(1, 5)]:
        at, side = random.uniform(4, TABLE_PIXELS - 4, 2), face * random.uniform(0.85, 1.15)
        if all(np.hypot(*(at - centre_of(top))) > 1.9 * face for top in tops):
            tops.append(scene.lay(die, at, side))
    arm = np.zeros((TABLE_PIXELS, TABLE_PIXELS), np.float32)
    if random.random() < 0.3:
        arm = scene.reach(random.uniform(10, TABLE_PIXELS - 10, 2), random.uniform(8, 22))
    cells = TABLE_PIXELS // CELL_PIXELS
    answer, middles = np.zeros((6, cells, cells), np.float32), (np.mgrid[:cells, :cells][::-1] + 0.5) * CELL_PIXELS
    answer[5] = cv2.resize(arm, (cells, cells), interpolation=cv2.INTER_AREA)
    for top in tops:
        x, y = centre_of(top)
        if arm[round(y), round(x)] < 0.5:
            offsets = np.array([x, y])[:, None, None] + 0.5 - middles
            near = np.abs(offsets).max(axis=0) < max(0.75 * CELL_PIXELS, 0.4 * face)
            answer[0, near], answer[1:3, near] = 1, offsets[:, near] / CELL_PIXELS
            answer[3, near], answer[4, near] = np.log(side_of(top) / finding.BEST_PIXELS), 1
    return finding.table_planes(scene.photo()), answer


def close_example(props: Props) -> tuple[Array, Array]:
    """The close look's input, and its answer: whether a die is in the middle, and `finding.pose_numbers`."""
    random, pixels = props.random, finding.CLOSE_PIXELS
    face, die = finding.CLOSE_FACE_PIXELS * np.exp(random.normal(0, 0.14)), props.die()
    scene, kind = _Scene(props, pixels, face, die), random.random()
    at = (pixels - 1) / 2 + random.normal(0, random.uniform(0.03, 0.2), 2) * face
    if random.random() < 0.25:
        scene.lay(props.thing(), at + _heading(random.uniform(0, 7)) * 1.4 * face, face * random.uniform(0.5, 1.4))
    answer = np.zeros(8, np.float32)
    if kind < 0.78:
        top = inverse(finding.CLOSE_POSE) @ scene.lay(die, at, face)
        answer[:] = 1, *finding.pose_numbers(top)
    elif kind < 0.81:  # only a part of its print
        scene.lay(die, at + random.normal(0, 0.3, 2) * face, face * random.uniform(2, 3))
    elif kind < 0.94:
        scene.lay(props.thing(), at, face * random.uniform(0.7, 1.3))
    if random.random() < 0.07 or kind > 0.985:
        scene.finger(at + _heading(way := random.uniform(0, 7)) * face * random.uniform(0.3, 1.2), way, face)
    return finding.close_planes(scene.photo()), answer


def close_examples(props: Props) -> Iterator[tuple[Array, Array]]:
    """Drawing takes as long as learning, so each example comes again much later, mirrored."""
    earlier: deque[tuple[Array, Array]] = deque()
    while True:
        earlier.append(close_example(props))
        yield earlier[-1]
        if len(earlier) > 3000:
            planes, answer = earlier.popleft()
            yield planes[:, ::-1], answer * np.array([1, -1, 1, 1, 1, -1, 1, -1], np.float32)


def _heading(radians: float) -> Array:
    return np.array([np.cos(radians), np.sin(radians)])


def _fixed(points: Array) -> Array:
    return np.asarray(points * 16, np.int32)


class _Scene:
    def __init__(self, props: Props, pixels: int, face: float, die: Sprite) -> None:
        self._random = random = props.random
        self._size, self._face = (pixels, pixels), face
        cloth = props.swatches.print(self._size) if random.random() < 0.12 else props.swatches.cloth(self._size)
        self._camouflaged = random.random() < 0.2
        if self._camouflaged:
            like = np.divide(near_colour(random, die.body, 0.1), np.add(cv2.mean(cloth)[:3], 1))
            cloth = cv2.transform(cloth, np.diag(like))
        for _ in range(random.poisson(pixels / 170)):
            self._clutter(cloth, props.swatches)
        self._picture = cloth.astype(np.float32)
        throw = _heading(random.uniform(0, 7)) * random.uniform(0.2, 1.15) ** 3
        self._throws = [throw, -throw + random.normal(0, 0.2, 2)][: 1 + (random.random() < 0.15)]
        self._softness, self._depth = random.uniform(0.12, 0.5) ** 2, random.uniform(0.05, 0.65)

    def _clutter(self, cloth: Image, swatches: Swatches) -> None:
        """A cable, a mug, a keyboard, a leaflet or a board."""
        random, face, kind = self._random, self._face, self._random.random()
        at = random.uniform(-0.1, 1.1, 2) * self._size
        if kind < 0.15:
            path = cv2.resize(random.uniform(-0.3, 1.3, (4, 2)) * self._size, (2, 30), interpolation=cv2.INTER_CUBIC)
            colour = np.multiply(any_colour(random), random.choice([0.15, 1]))
            cv2.polylines(cloth, [_fixed(path)], False, colour, 1 + int(face * random.uniform(0, 0.4)), cv2.LINE_AA, 4)
        elif kind < 0.3:
            for radius in face * random.uniform(1, 3) * np.array([1, 0.85]):
                cv2.circle(cloth, at.astype(int), int(radius), any_colour(random), -1, cv2.LINE_AA)
        elif kind < 0.4:
            keys, colour = pose_at(at, face * random.uniform(0.8, 1.4), random.uniform(0, 360)), any_colour(random)
            for place in np.ndindex(4, 3):
                key = keys @ shifting(*place)
                cv2.fillConvexPoly(cloth, _fixed(transform(key, 0.84 * UNIT_CORNERS)), colour, cv2.LINE_AA, 4)
                scribble(random, cloth, face * 0.15, (128, 128, 128), key[:2, 2])
        else:
            sheet = cv2.boxPoints((at, random.uniform(1.5, 9, 2) * face, random.uniform(0, 90)))
            mask = cv2.fillConvexPoly(np.zeros(self._size, np.uint8), _fixed(sheet), 1, cv2.LINE_8, 4)
            paper = np.full_like(cloth, near_colour(random, (228, 230, 232), 0.06))
            cv2.copyTo(paper if kind < 0.55 else swatches.print(self._size), mask, cloth)

    def lay(self, sprite: Sprite, at: Array, side: float) -> Pose:
        """With its top face there, about that wide. Returns that face's pose."""
        random = self._random
        squeeze = np.exp(random.normal(0, 0.025) if random.random() < 0.83 else random.normal(0.1, 0.13))
        turn = random.normal(0, 4) if sprite.upright or abs(sprite.top[1, 2] - 31.5) > 9 else random.uniform(0, 360)
        shape = stretching(squeeze * (1 - 2 * random.integers(2)), 1 / squeeze)
        move = pose_at(at, side / side_of(sprite.top), turn) @ shape @ shifting(*-sprite.top[:2, 2])
        if sprite.height:
            foot = transform(move, sprite.foot)
            for throw in self._throws:
                hull = cv2.convexHull(_fixed(np.vstack([foot, foot + throw * side * sprite.height])))
                self._shade(cv2.fillConvexPoly(np.zeros(self._size, np.uint8), hull, 255, cv2.LINE_AA, 4))
        picture = sprite.picture
        if (shrink := side_of(sprite.top) / side) > 1.5:
            picture = cv2.GaussianBlur(picture, (0, 0), 0.35 * shrink)
        laid = cv2.warpAffine(picture, move[:2], self._size).astype(np.float32)
        order = [0, 1, 2] if self._camouflaged or random.random() < 0.6 else random.permutation(3).tolist()
        planes = cv2.split(laid)
        self._picture *= cv2.merge([1 - planes[3] / 255] * 3)
        self._picture += cv2.merge([planes[channel] for channel in order])
        top = move @ sprite.top
        return np.asarray(top if np.linalg.det(top) > 0 else top @ stretching(-1, 1))

    def finger(self, tip: Array, radians: float, face: float) -> None:
        mask, width = np.zeros(self._size, np.uint8), int(face * self._random.uniform(0.55, 1.1))
        base = tip + _heading(radians) * 4 * face
        self._skin(cv2.line(mask, _fixed(tip), _fixed(base), 255, width, cv2.LINE_AA, 4), mask * 0, width)

    def reach(self, palm: Array, finger: float) -> Array:
        """A hand whose fingers are that wide, with its arm. Returns where it is."""
        random, (mask, creases) = self._random, np.zeros((2, *self._size), np.uint8)
        hand = pose_at(palm, finger, random.uniform(0, 360)) @ stretching(1, 1 - 2 * int(random.integers(2)))
        spread, length = random.uniform(0, 0.3), random.uniform(1.5, 4.8)

        def limb(start: Array | tuple[float, float], end: Array | tuple[float, float], width: float) -> None:
            ends = _fixed(transform(hand, [start, end]))
            cv2.line(creases, *ends, 255, int(width * finger) + 2, cv2.LINE_AA, 4)
            cv2.line(creases, *ends, 0, int(width * finger), cv2.LINE_AA, 4)
            cv2.line(mask, *ends, 255, int(width * finger), cv2.LINE_AA, 4)

        for place in (-1.5, -0.5, 0.5, 1.5):
            knuckle = np.array([1.4, place * 0.95])
            limb(knuckle, knuckle + _heading(place * spread) * length * random.uniform(0.8, 1), random.uniform(0.8, 1))
        limb((-0.5, 1.4), (0, 1.4) + _heading(random.uniform(0.3, 1.2)) * 3, 1.1)
        limb((-2, 0), (-30, random.normal(0, 5)), random.uniform(2.7, 3.8))
        limb((-0.7, 0), (0.4, 0), random.uniform(3.8, 4.6))
        return self._skin(mask, creases, finger)

    def _skin(self, mask: Image, creases: Image, finger: float) -> Array:
        random = self._random
        self._shade(cv2.warpAffine(mask, shifting(*self._throws[0] * finger * 1.5)[:2], self._size))
        skin = colorsys.hsv_to_rgb(random.uniform(0.02, 0.1), random.uniform(0.18, 0.68), random.uniform(65, 245))[::-1]
        alpha = mask / np.float32(255)
        roundness = 1 - random.uniform(0, 0.9) * (1 - cv2.GaussianBlur(alpha, (0, 0), finger * 0.3))
        light = roundness * (1 - creases * random.uniform(0, 0.002)) * (1 + 0.05 * noise(random, self._size, (4, 4)))
        self._picture += alpha[..., None] * (light[..., None] * np.array(skin, np.float32) - self._picture)
        return np.asarray(alpha)

    def _shade(self, mask: Image) -> None:
        soft = cv2.GaussianBlur(mask, (0, 0), self._softness * self._face + 0.2)
        self._picture *= cv2.merge([1 - soft * np.float32(self._depth / 255)] * 3)

    def photo(self) -> Image:
        dim = self._random.uniform(0.25, 1) if self._random.random() < 0.2 else self._random.uniform(0.9, 1.2)
        if self._random.random() < 0.25:  # a large photo that was shrunk is this clean
            return np.asarray(cv2.convertScaleAbs(self._picture, alpha=dim))
        return photographed(self._random, self._picture * dim)
