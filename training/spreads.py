"""Made-up lesson photos: tiles, cards, boards and figures spread on a cloth, and which pixels are theirs."""

import cv2
import numpy as np
from numpy.random import Generator

from calibration.images import Array, Image
from companion.vision.core.networks import against_table
from training.camera import photographed
from training.prints import Colour, Swatches, any_colour, near_colour, scribble

PIXELS = 192
MARGIN = 3  # of nothing around a sprite


def example(random: Generator, swatches: Swatches) -> tuple[Array, Array]:
    """The network's (h, w, 4) input, and its (2, h, w) answer: on a thing, and on a thing's rim."""
    cloth = swatches.cloth((PIXELS, PIXELS))
    if random.random() < 0.1:  # the table's edge, and the floor
        y, x = np.mgrid[:PIXELS, :PIXELS] - PIXELS / 2
        turn = random.uniform(0, 7)
        beyond = x * np.cos(turn) + y * np.sin(turn) > random.uniform(0.2, 0.45) * PIXELS
        cloth[beyond] = swatches.cloth((PIXELS, PIXELS))[beyond] * random.uniform(0.3, 1)
    scene, owners = cloth.astype(np.float32), np.zeros((PIXELS, PIXELS), np.uint8)
    if random.random() < 0.94:
        _spread(random, swatches, scene, owners)
    both = photographed(random, np.hstack([scene, cloth[:, : int(random.uniform(0.1, 1) * PIXELS)]]))
    rim = cv2.morphologyEx(owners, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    return against_table(both[:, :PIXELS], both), np.array([owners > 0, rim], np.float32)


def _spread(random: Generator, swatches: Swatches, scene: Array, owners: Array) -> None:
    short = float(np.exp(random.uniform(np.log(17), np.log(85))))
    long = short * random.choice([1, random.uniform(1, 2.4), random.uniform(1, 2.4), random.uniform(2.5, 5)])
    ground = swatches.print((256, 256))
    if random.random() < 0.25:  # much like the cloth
        like = near_colour(random, cv2.mean(scene)[:3], 0.12)
        ground = cv2.transform(ground, np.diag(np.divide(like, np.add(cv2.mean(ground)[:3], 1))))
    inks = [any_colour(random), near_colour(random, cv2.mean(scene)[:3], 0.1), any_colour(random), any_colour(random)]
    inks = [inks[n] for n in random.permutation(len(inks))]
    shadow = (
        random.normal(0, 1, 2) * random.choice([0.2, 0.6, 1.2]),
        random.uniform(0.4, 1.6),
        random.uniform(0.1, 0.55),
    )
    gap, turn, in_rows = int(random.choice([0, 2, 4, 8])), random.uniform(0, 360), random.random() < 0.4
    slant = np.eye(2) + random.normal(0, 0.06, (2, 2))
    for number in range(1, int(random.uniform(0.3, 1.5) * 2.2 * PIXELS**2 / (short * long)) + 3)[:50]:
        odd = random.random() < 0.12
        size = np.array([long, short]) * (random.uniform(0.3, 1, 2) if odd else random.uniform(0.97, 1.03))
        width, height = np.maximum(size, 8).astype(int).tolist()
        move = cv2.getRotationMatrix2D((0, 0), turn + random.normal(0, 4) if in_rows else random.uniform(0, 360), 1)
        move[:, :2] = slant @ move[:, :2]
        move[:, 2] = random.uniform(0.05, 0.95, 2) * PIXELS - move[:, :2] @ (width / 2, height / 2)
        corners = cv2.transform(
            np.array([[(0, 0), (1, 0), (1, 1), (0, 1)]]) * (width + 2.0 * gap, height + 2.0 * gap), move
        )
        room = cv2.fillConvexPoly(
            np.zeros_like(owners), (corners[0] - move[:, :2] @ (gap - MARGIN, gap - MARGIN)).astype(np.int32), 1
        )
        if not (owners & (room * 255)).any():
            own = swatches.print((256, 256)) if odd or random.random() < 0.15 else ground
            sprite = _face(random, own, inks, (width, height)), _shape(random, (width, height), odd)
            thick = random.uniform(1, 4) if odd else 1
            owners[_lay(scene, sprite, move, (shadow[0] * thick, *shadow[1:])) > 0.5] = number


def _face(random: Generator, ground: Image, inks: list[Colour], size: tuple[int, int]) -> Image:
    width, height = size
    face = cv2.getRectSubPix(ground, (min(width, 250), height), tuple(random.uniform(100, 156, 2)))
    face = cv2.resize(face, size)
    for _ in range(random.integers(3)):  # hoses and roads, from edge to edge
        knots = random.random((5, 2)) * size
        axis = int(random.integers(2))
        knots[0, 0], knots[-1, axis] = -2, size[axis] + 2
        path = cv2.blur(cv2.resize(knots, (2, 24)), (1, 5), borderType=cv2.BORDER_REPLICATE).astype(np.int32)
        pen = max(2, int(min(size) * random.choice([0.1, 0.15, 0.3])))
        cv2.polylines(face, [path], False, np.multiply(inks[0], random.uniform(0.3, 1)), pen + 1, cv2.LINE_AA)
        cv2.polylines(face, [path], False, inks[0], pen - 1, cv2.LINE_AA)
    if random.random() < 0.15:  # a sky, or a band
        face[: int(height * random.uniform(0.1, 0.7))] = inks[1]
    for _ in range(random.integers(7)):
        scribble(random, face, min(size) * random.uniform(0.05, 0.35), inks[random.integers(len(inks))])
    if random.random() < 0.2:
        inset = int(random.choice([0, 0, 2, 4]))
        cv2.rectangle(
            face, (inset, inset), (width - 1 - inset, height - 1 - inset), inks[2], int(random.integers(1, 7))
        )
    return np.asarray(cv2.copyMakeBorder(face, *[MARGIN] * 4, cv2.BORDER_REPLICATE))


def _shape(random: Generator, size: tuple[int, int], odd: bool) -> Array:
    width, height = size
    shape = np.ones((height, width), np.float32)
    if width > 2.5 * height and random.random() < 0.6:  # a frame
        rail = int(height * random.uniform(0.13, 0.3))
        shape[rail:-rail, int(rail * random.uniform(0.4, 1.5)) : -int(rail * random.uniform(1, 3.5))] = 0
    for _ in range(random.integers(1, 5) * (random.random() < 0.15)):
        cv2.circle(shape, (random.uniform(0.15, 0.85, 2) * size).astype(int), max(2, min(size) // 14), 0, -1)
    rounding = min(size) * (random.uniform(0.05, 0.25) if odd else random.uniform(0, 0.04)) + 0.3
    outline = cv2.GaussianBlur(np.pad(np.ones_like(shape), MARGIN), (0, 0), rounding, borderType=cv2.BORDER_CONSTANT)
    return np.asarray(np.pad(shape, MARGIN) * (outline > 0.45))


def _lay(scene: Array, sprite: tuple[Image, Array], move: Array, shadow: tuple[Array, float, float]) -> Array:
    """Returns where the sprite lies."""
    face, alpha = (cv2.warpAffine(part, move, scene.shape[1::-1]) for part in sprite)
    offset, softness, depth = shadow
    shifted = cv2.warpAffine(alpha, np.column_stack([np.eye(2), offset]), alpha.shape[::-1])
    shown = (1 - depth * cv2.GaussianBlur(shifted, (0, 0), softness)) * (1 - alpha)
    scene *= cv2.merge([shown] * 3)
    scene += face * cv2.merge([alpha] * 3)
    return np.asarray(alpha)
