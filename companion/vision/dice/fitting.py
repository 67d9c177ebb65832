"""Lays a taught face exactly over a place in a photo, in that place's light, and measures what is left over."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.aligning import turned, within
from companion.vision.dice.faces import FACE_PIXELS, cut, face_to_pixels, grid, inverse, pose_of, surroundings, tones

# In face widths from the middle. Beyond lie the rounded edge and corners, which catch the light anew in every roll.
EDGE, CORNER = 0.43, 0.52
BLURS_PIXELS = (1.6, 0.7)  # the first pulls in from afar, the second is exact
# A pip alone says little about squeeze, so there is a pull towards none, as strong as a faint picture's say.
STIFFNESS = 0.1
X, Y = grid(FACE_PIXELS)
_RADIUS, _ON_FACE = np.hypot(X, Y), np.maximum(abs(X), abs(Y)) < 0.45
# Each corner, and the quarter of the face that leads up to it.
CORNERS = [
    (quarter & (np.minimum(abs(X), abs(Y)) > 0.15) & (_RADIUS > 0.47) & (_RADIUS < 0.61), quarter & (_RADIUS < EDGE))
    for quarter in (_ON_FACE & (X * right > 0) & (Y * down > 0) for right in (-1, 1) for down in (-1, 1))
]
# Straight edges of shadows across a face: direction, distance from the middle, and softness.
SHADOWS = np.array(
    [
        (turn, offset, soft)
        for turn in np.radians(range(0, 180, 12))
        for offset in np.linspace(-0.36, 0.36, 13)
        for soft in (0.06, 0.16)
    ],
    np.float32,
)
SHADOW_DEPTHS = (0.12, 1.0)  # in tones: fainter ones do no harm, and what is darker is a thing


def _shadow(edge: Array, x: Array, y: Array) -> Array:
    turn, offset, soft = edge
    return np.asarray(np.tanh((x * np.cos(turn) + y * np.sin(turn) - offset) / soft) / 2)


class Place:
    """A square of a photo around a pose."""

    def __init__(self, photo: Image, pose: Array) -> None:
        square, self.to_photo = surroundings(photo, pose, 2.2)
        self.from_photo = inverse(self.to_photo)
        self.blurred = [cv2.GaussianBlur(square, (0, 0), blur) for blur in BLURS_PIXELS]

    def face_at(self, pose: Array, level: int = -1) -> Array:
        return cut(self.blurred[level], within(self.from_photo, pose))

    def lift_shadow(self, pose: Array, picture: Array) -> bool:
        """If the edge of a shadow runs over the face with that picture, evens the light out."""
        inner = np.hypot(X, Y)[::2, ::2] < EDGE
        seen, taught = (face[::2, ::2][inner].sum(axis=1) + 1 for face in (self.face_at(pose), picture))
        weights = np.square(taught) / np.square(taught).sum()
        gain = np.log(np.maximum(seen, 1) / taught)
        gain -= gain @ weights
        edges = _shadow(SHADOWS.T[..., None], X[::2, ::2][inner], Y[::2, ::2][inner])
        edges -= (edges @ weights)[:, None]
        spreads = np.square(edges) @ weights + 1e-4
        depths = edges @ (gain * weights) / spreads
        best = int((depths * depths * spreads).argmax())
        explained = depths[best] ** 2 * spreads[best] / (np.square(gain) @ weights + 1e-9)
        if explained < 0.6 or not SHADOW_DEPTHS[0] < abs(depths[best]) < SHADOW_DEPTHS[1]:
            return False
        rows, columns = np.indices(self.blurred[0].shape[:2], np.float32)
        x, y = (row[0] * columns + row[1] * rows + row[2] for row in within(inverse(pose), self.to_photo))
        even = np.exp(-depths[best] * _shadow(SHADOWS[best], x, y)).astype(np.float32)[..., None]
        self.blurred = [blurred * even for blurred in self.blurred]
        return True

    @cached_property
    def _tones(self) -> Array:
        return tones(self.blurred[-1])

    def edges(self, pose: Array) -> Array:
        """For each side of the face at that pose, how sharply the tones step at it; weakest first."""
        # Each side is taken in halves, as the table beside it may be patterned.
        return np.sort(self._steps(pose, 2, 7).mean(axis=2).max(axis=1))

    def outline(self, pose: Array) -> Array:
        """The same for sixteen short stretches. The edge of a check crosses a side, and runs along none."""
        return np.sort(self._steps(pose, 4, 3).max(axis=1).ravel())

    def _steps(self, pose: Array, stretches: int, pixels: int) -> Array:
        """By side, depth and stretch."""
        around = cut(self._tones, within(self.from_photo, within(pose, pose_of(np.eye(2) * 1.5, (0, 0)))), 30)
        half = stretches * pixels // 2
        # The face covers pixels 5 to 24.
        sides = np.array([np.rot90(around, turn)[3:7, 15 - half : 15 + half] for turn in range(4)])
        means = sides.reshape(4, 4, stretches, pixels, 3).mean(axis=3)
        return np.asarray(np.linalg.norm(means[:, 2:] - means[:, :-2], axis=3))


@dataclass(frozen=True)
class Fit:
    pose: Array
    misfit: float  # what is left over, as a share of the picture's contrast
    blot: float  # the same in the worst patch of the face
    tint: float  # how many times more the light favours one colour than another
    veil: float  # the share of the brightness that is glare


class _Level:
    """A picture at one blur, with all that light, focus and a small move can do to it."""

    def __init__(self, picture: Array, mask: Array) -> None:
        self.picture = picture[mask]
        x, y = X[mask][:, None], Y[mask][:, None]
        light = [self.picture * channel for channel in np.eye(3, dtype=np.float32)]
        light += [np.full_like(self.picture, self.picture.mean())]
        light += [self.picture * shade for shade in (x, y, x * y, x * x - 0.07, y * y - 0.07)]
        light += [(cv2.GaussianBlur(picture, (0, 0), 1.2) - picture)[mask]]
        self.light = np.array(light).reshape(len(light), -1)
        square = self.light.astype(np.float64) @ self.light.T
        self.unlight = (np.linalg.pinv(square, 1e-9) @ self.light).astype(np.float32)
        self.contrast = float(np.sqrt(self.picture.var(axis=0).mean())) + 1
        down, right = (slope[mask] * FACE_PIXELS for slope in np.gradient(picture, axis=(0, 1)))
        moves = [right, down, right * x + down * y, down * x - right * y, right * x - down * y, right * y + down * x]
        self.moves = np.array(moves).reshape(6, -1)
        self.moves -= self.moves @ self.unlight.T @ self.light
        self.stiffness = STIFFNESS * self.picture.size * self.contrast**2
        self.solver = np.linalg.inv(self.moves @ self.moves.T + self.stiffness * np.diag([0.2, 0.2, 0.2, 0.5, 1, 1]))

    def left_over(self, seen: Array) -> tuple[Array, Array]:
        """What light does not explain, in the levels of the taught picture; and the light."""
        light = self.unlight @ seen.ravel()
        return (seen.ravel() - light @ self.light) / max(float(light[:3].mean()), 0.02), light


class Template:
    def __init__(self, picture: Array, is_round: bool = False) -> None:
        # A round picture does not tell where the face's corners are.
        self.mask = (np.maximum(abs(X), abs(Y)) < EDGE) & (np.hypot(X, Y) < (EDGE if is_round else CORNER))
        self._picture = picture
        self.is_round = is_round
        self._inside = np.flatnonzero(self.mask)
        self._pictures = [cv2.GaussianBlur(picture, (0, 0), blur) for blur in BLURS_PIXELS]
        self._tones = tones(self._pictures[-1])
        self._levels = [_Level(blurred, self.mask) for blurred in self._pictures]

    def fit(self, place: Place, pose: Array, slant: Array) -> Fit:
        unslant = np.linalg.inv(slant)
        for number, level in enumerate(self._levels):
            for _step in range(5):
                rest, _light = level.left_over(self._seen(place, pose, number))
                pull = level.moves @ rest
                shape = unslant @ pose[:, :2]
                (wide, skew), (_same, high) = shape.T @ shape
                pull[4:] += level.stiffness * np.array([(wide - high) / 2, skew]) / (wide + high)
                x, y, grow, turn, stretch, shear = step = np.clip(level.solver @ pull, -0.12, 0.12)
                move = np.array([[1 + grow + stretch, shear - turn, x], [shear + turn, 1 + grow - stretch, y]])
                pose = within(pose, inverse(move))
                if abs(step).max() < 0.005:
                    break
        return self._measured(place, pose)

    def lift_shadow(self, place: Place, pose: Array) -> bool:
        return place.lift_shadow(pose, self._pictures[-1])

    def corners(self, place: Place, pose: Array) -> list[float]:
        """How far each corner is from the taught one, in tones; nearest first."""
        apart = tones(place.face_at(pose)) - self._tones
        return sorted(
            math.sqrt(np.square(apart[corner] - apart[ground].mean(axis=0)).sum(axis=1).mean())
            for corner, ground in self._corners
        )

    @cached_property
    def _corners(self) -> list[tuple[Array, Array]]:
        """Each corner's bare pixels, and those nearby that tell its light, being of the same colour."""
        pairs = []
        for corner, quarter in CORNERS:
            unlike = np.linalg.norm(self._tones - np.median(self._tones[corner], axis=0), axis=2)
            bare, ground = (
                part & (unlike <= np.quantile(unlike[part], share)) for part, share in ((corner, 0.7), (quarter, 0.25))
            )
            pairs.append((bare, ground))
        return pairs

    def squared(self, place: Place, pose: Array) -> Array:
        """The pose with its sides along the face's, which a round picture leaves open."""
        if not self.is_round:
            return pose
        turns = (turned(pose, turn) for turn in range(0, 90, 6))
        return max(turns, key=lambda turn: float(np.sqrt(place.edges(turn)).sum()))

    def whole_face(self, place: Place, square: Array) -> Fit:
        """The fit of a round picture together with the corners of its face."""
        return self._with_corners._measured(place, square)

    @cached_property
    def _with_corners(self) -> "Template":
        return Template(self._picture)

    def lead_over(self, place: Place, fit: Fit, rival: "Template", rival_fit: Fit) -> float:
        """On the pixels where the two differ: 1 if the photo is like this face, -1 if it is like the rival."""
        to_rival = within(face_to_pixels(FACE_PIXELS), within(inverse(rival_fit.pose), fit.pose))
        other = _Level(cut(rival._pictures[-1], to_rival), self.mask)
        seen = self._seen(place, fit.pose, -1).ravel()
        ours, theirs = (seen - level.unlight @ seen @ level.light for level in (self._levels[-1], other))
        return float((theirs @ theirs - ours @ ours) / (np.square(theirs - ours).sum() + 1e-6))

    def _seen(self, place: Place, pose: Array, level: int) -> Array:
        return place.face_at(pose, level).reshape(-1, 3).take(self._inside, axis=0)

    def _measured(self, place: Place, pose: Array) -> Fit:
        level = self._levels[-1]
        rest, light = level.left_over(self._seen(place, pose, -1))
        errors = np.zeros(self.mask.shape, np.float32)
        errors[self.mask] = np.square(rest).reshape(-1, 3).mean(axis=1) / level.contrast**2
        gains = np.maximum(light[:3], 1e-3)
        return Fit(
            pose,
            misfit=math.sqrt(errors[self.mask].mean()),
            blot=math.sqrt(cv2.blur(errors, (7, 7)).max()),
            tint=float(gains.max() / gains.min()),
            veil=float(light[3] / max(gains.mean() + light[3], 1e-3)),
        )
