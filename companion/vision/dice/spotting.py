"""Finds the few places in a photo that may show a face of the die: first by rings of colour, then by every turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.aligning import within
from companion.vision.dice.faces import Die, Rings, cut, grid, inverse, pose_of, rotation, tones

RING_FACE_PIXELS = 10  # the least at which a face's picture still stands apart from its rim
RING_RADII = (0, 1.2, 2.4, 3.4, 4.3)  # pixels; the last stays on the face however it is turned
TURN_FACE_PIXELS = 15
TURN_STEP_DEGREES = 12  # moves the rim by a pixel and a half
# One search covers faces of these sizes, since a die is larger where it lies nearer to the camera.
SIZES = (0.88, 1.0, 1.13)
# The true face is among the first few; a table full of tokens needs the rest.
PLACES_PER_MEGAPIXEL, LEAST_PLACES = 250, 12
# Squared standard deviations over sixteen measures. A true face scores about 16, in hard light up to three times that.
FARTHEST_RINGS = 110
LEAST_RING_CONTRAST = 0.06  # in tones, summed over the measures: inner rings against outer ones
FAINTEST_SHARE = 0.25  # of a face's contrast, that glare leaves; the grain of wood looks like pips, but fainter
LEAST_TABLE_PIXELS = 25 * 25  # a smaller part of a photo is mostly die, and says nothing about the table
# Each place is tried at these offsets, a diamond; and diamonds at those offsets tile the ground around one.
_NUDGES = np.array([(x, y) for x in range(-2, 3) for y in range(-2, 3) if abs(x) + abs(y) <= 2])
_CLOSE_BY = np.array([(3 * a - 2 * b, 2 * a + 3 * b) for a in range(-2, 3) for b in range(-2, 3) if abs(a * b) < 4])


@dataclass(frozen=True)
class Lead:
    """A place worth a close look, with each face's best pose there and how well it correlates."""

    poses: Array
    scores: Array
    slant: Array  # that the search took a face to have

    @cached_property
    def score(self) -> float:
        return float(self.scores.max())

    @property
    def pose(self) -> Array:
        best: Array = self.poses[self.scores.argmax()]
        return best


def learn_rings(rolls: Sequence[Sequence[tuple[Array, Array]]]) -> Rings:
    """From each face's rolls, as a picture and the pose in it, shown again in many turns, sizes and lights."""
    rng, bells = np.random.default_rng(0), []
    side, fine = 13, 3
    for of_face in rolls:
        tiles = []
        for number in range(240):
            picture, pose = of_face[number % len(of_face)]
            shape = rotation(rng.uniform(0, 360)) * np.exp(rng.normal(0, 0.04, 2) + rng.uniform(-0.15, 0.15))
            view = pose_of(shape * side / RING_FACE_PIXELS, rng.uniform(-0.55, 0.55, 2) / RING_FACE_PIXELS)
            tile = cv2.resize(cut(picture, within(pose, view), side * fine), (side, side), interpolation=cv2.INTER_AREA)
            tiles.append(_in_other_light(tile, rng))
        measures = _ring_measures(tones(np.vstack(tiles)))[side // 2 :: side, side // 2]
        bells.append(_whitened(measures))
    return Rings(np.array([mean for mean, _whitener in bells]), np.array([whitener for _mean, whitener in bells]))


def _whitened(measures: Array) -> tuple[Array, Array]:
    spread = np.cov(measures.T) + np.eye(measures.shape[1]) * 0.012**2  # the floor stands for sensor noise
    return measures.mean(axis=0), np.linalg.cholesky(np.linalg.inv(spread)).astype(np.float32)


def _distances(measures: Array, mean: Array, whitener: Array) -> Array:
    white = whitener.T @ measures
    white -= (mean @ whitener)[:, None]
    return np.asarray(np.einsum("ij,ij->j", white, white))


def _in_other_light(tile: Array, rng: np.random.Generator) -> Array:
    x, y = grid(len(tile))
    shade = np.exp(rng.uniform(-1, 0.25) + rng.normal(0, 0.25) * x + rng.normal(0, 0.25) * y)
    lamp = np.exp(rng.normal(0, 0.14) * np.array([-1, 0, 0.7]) + rng.normal(0, 0.04, 3))
    glare = rng.uniform(0, 0.55) * (rng.random() < 0.3)
    soft = cv2.GaussianBlur(tile, (0, 0), rng.uniform(0.2, 0.6))
    lit: Array = np.minimum(soft * shade[..., None] * lamp * (1 - glare) + 255 * glare, 255).astype(np.float32)
    return lit


@cache
def _ring_kernels() -> list[Array]:
    kernels = []
    for inner, outer in pairwise(RING_RADII):
        reach = np.arange(-int(outer), int(outer) + 1)
        radius = np.hypot(*np.meshgrid(reach, reach))
        ring = ((radius >= inner) & (radius < outer)).astype(np.float32)
        kernels.append(ring / ring.sum())
    return kernels


def _ring_measures(toned: Array) -> Array:
    """For each pixel and ring: the three mean tones, and how much the lightness varies."""
    light, red, yellow = cv2.split(toned)
    measures = []
    for kernel in _ring_kernels():
        mean = cv2.filter2D(light, -1, kernel)
        varies = cv2.sqrt(cv2.absdiff(cv2.filter2D(light * light, -1, kernel), mean * mean))
        measures += [mean, cv2.filter2D(red, -1, kernel), cv2.filter2D(yellow, -1, kernel), varies]
    return np.moveaxis(np.array(measures), 0, -1)


class Spotter:
    def __init__(self, die: Die) -> None:
        self._rings = die.rings
        x, y = grid(TURN_FACE_PIXELS)
        disc = np.hypot(x, y) < 0.45
        self._rows, self._columns = (index - TURN_FACE_PIXELS // 2 for index in np.nonzero(disc))
        # What light does to tones: a constant in each, and a slope of lightness at a shadow's edge.
        light = np.zeros((5, disc.sum(), 3), np.float32)
        light[0, :, 0] = light[1, :, 1] = light[2, :, 2] = 1
        light[3, :, 0], light[4, :, 0] = x[disc], y[disc]
        self._light = np.linalg.qr(light.reshape(5, -1).T)[0]
        self._shapes = np.array([rotation(turn) * size for size in SIZES for turn in range(0, 360, TURN_STEP_DEGREES)])
        spots = np.linalg.inv(self._shapes) @ np.array([x[disc], y[disc]])
        bank = []
        for face in die.faces:
            wide = len(face.picture)
            soft = cv2.GaussianBlur(face.picture, (0, 0), 0.55 * wide / TURN_FACE_PIXELS)
            at = (np.clip(spots, -0.44, 0.44) * wide + (wide - 1) / 2).astype(np.float32)
            bank.append(tones(cv2.remap(soft, at[:, 0], at[:, 1], cv2.INTER_LINEAR)).reshape(len(spots), -1))
        pictures = self._unlit(np.vstack(bank))
        contrasts = np.linalg.norm(pictures, axis=1, keepdims=True) + 1e-3
        self._bank, self._faintest = (pictures / contrasts).T.copy(), FAINTEST_SHARE * float(contrasts.min())

    def leads(self, photo: Image, size: float, slant: Array, corner: tuple[int, int], most: int = 0) -> list[Lead]:
        """For faces of about that size and slant, in the part of a photo that begins at `corner`."""
        if min(photo.shape[:2]) < size / 2:
            return []
        flat, to_photo = _flattened(photo, slant * size)
        if min(flat.shape[:2]) < TURN_FACE_PIXELS:
            return []
        to_photo[:, 2] += corner
        places = self._places(flat)[: most or None]
        return [Lead(*best, slant) for best in self._turned(flat, places, to_photo)] if len(places) else []

    def close_by(self, photo: Image, middle: Array, size: float, slant: Array) -> list[Lead]:
        """Every place within half a face of that one, whatever its rings look like."""
        left, top = np.maximum(np.rint(middle - 1.2 * size), 0).astype(int).tolist()
        part = photo[top : top + round(2.4 * size), left : left + round(2.4 * size)]
        if min(part.shape[:2]) < size / 2:
            return []
        flat, to_photo = _flattened(part, slant * size)
        to_photo[:, 2] += (left, top)
        places = np.rint(inverse(to_photo) @ [*middle, 1]).astype(int) + _CLOSE_BY
        return [Lead(*best, slant) for best in self._turned(flat, places, to_photo)]

    def _places(self, flat: Image) -> Array:
        shrink = RING_FACE_PIXELS / TURN_FACE_PIXELS
        small = cv2.resize(flat, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        measures = np.moveaxis(_ring_measures(tones(small)), -1, 0).reshape(-1, small.shape[0] * small.shape[1])
        roomy = measures.shape[1] > LEAST_TABLE_PIXELS
        table = _whitened(measures[:, :: measures.shape[1] // 1500 + 1].T) if roomy else None
        odds = np.full(measures.shape[1], np.inf, np.float32)
        # Where the picture is a flat colour there is no face.
        busy = np.flatnonzero(np.abs(measures[:8] - measures[8:]).sum(axis=0) > LEAST_RING_CONTRAST)
        for start in range(0, len(busy), 4096):  # in pieces that fit the processor's cache
            some = busy[start : start + 4096]
            piece, faces = measures.take(some, axis=1), zip(self._rings.means, self._rings.whiteners, strict=True)
            nearest = np.min([_distances(piece, *face) for face in faces], axis=0)
            # Like a face, and unlike the rest of this photo, which has far more outliers than a bell curve.
            usual = np.log(_distances(piece, *table) + 4) if table else 0
            odds[some] = np.where(nearest < FARTHEST_RINGS, np.log(nearest + 12) * 1.5 - usual, np.inf)
        plane = odds.reshape(small.shape[:2])
        rows, columns = np.nonzero((plane <= cv2.erode(plane, np.ones((5, 5), np.uint8))) & np.isfinite(plane))
        best = np.argsort(plane[rows, columns])[: LEAST_PLACES + round(PLACES_PER_MEGAPIXEL * plane.size / 1e6)]
        return np.rint((np.column_stack([columns[best], rows[best]]) + 0.5) / shrink - 0.5).astype(int)

    def _turned(self, flat: Image, places: Array, to_photo: Array) -> list[tuple[Array, Array]]:
        centres = places[:, None] + _NUDGES
        rows = np.clip(centres[..., 1, None] + self._rows, 0, flat.shape[0] - 1)
        columns = np.clip(centres[..., 0, None] + self._columns, 0, flat.shape[1] - 1)
        patches = cv2.GaussianBlur(flat, (3, 3), 0.5).reshape(-1, 3).take(rows * flat.shape[1] + columns, axis=0)
        seen = self._unlit(tones(patches.reshape(-1, len(self._rows), 3)).reshape(len(places) * len(_NUDGES), -1))
        seen /= np.maximum(np.linalg.norm(seen, axis=1, keepdims=True), self._faintest)
        each = (seen @ self._bank).reshape(len(places), len(_NUDGES), -1, len(self._shapes))
        scores = each.transpose(0, 2, 1, 3).reshape(len(places), each.shape[2], -1)
        nudge, shape = np.divmod(scores.argmax(axis=2), len(self._shapes))
        at = np.take_along_axis(centres, nudge[..., None], axis=1) @ to_photo[:, :2].T + to_photo[:, 2]
        poses = np.concatenate([to_photo[:, :2] @ self._shapes[shape] * TURN_FACE_PIXELS, at[..., None]], axis=3)
        return list(zip(poses, scores.max(axis=2), strict=True))

    def _unlit(self, rows: Array) -> Array:
        return np.asarray(rows - rows @ self._light @ self._light.T)


def _flattened(photo: Image, shape: Array) -> tuple[Image, Array]:
    """The photo with faces square and TURN_FACE_PIXELS wide, and the way from its pixels back."""
    step = 1
    while np.sqrt(np.linalg.det(shape)) / step >= 1.8 * TURN_FACE_PIXELS and min(photo.shape[:2]) >= 2:
        even = photo[: photo.shape[0] // 2 * 2, : photo.shape[1] // 2 * 2]
        photo, step = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), step * 2
    stretch = shape / (step * TURN_FACE_PIXELS)
    height, width = photo.shape[:2]
    corners = np.linalg.solve(stretch, np.array([[0, width, 0, width], [0, 0, height, height]]))
    back = pose_of(stretch, stretch @ corners.min(axis=1))
    size = np.maximum(np.ceil(np.ptp(corners, axis=1)), 1).astype(int).tolist()
    flat = cv2.warpAffine(photo, inverse(back), size, borderMode=cv2.BORDER_REPLICATE)
    return flat, within(pose_of(np.eye(2) * step, ((step - 1) / 2, (step - 1) / 2)), back)
