"""Made-up dice, and the small flat things that lie among them, as sprites."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from calibration.images import Array, Image
from companion.vision.core.geometry import UNIT_CORNERS, Pose, pose_at
from training.prints import Colour, Swatches, any_colour, near_colour, scribble

SPRITE_PIXELS, FACE_PIXELS = 64, 35
_ART_PIXELS = 48
_MIDDLE = (SPRITE_PIXELS - 1) / 2
_PIPS = [[4], [0, 8], [0, 4, 8], [0, 2, 6, 8], [0, 2, 4, 6, 8], [0, 2, 3, 5, 6, 8]]
_BLACK = (20.0, 20.0, 20.0)


@dataclass(frozen=True)
class Sprite:
    picture: Image  # (h, w, 4): B, G, R and alpha
    top: Pose  # of the top face
    foot: Array  # (n, 2): where it stands, which is where its shadow begins
    height: float  # in faces
    body: Colour
    upright: bool = False  # seen from so low that only the camera's own up tells which face is on top


def die(random: Generator, swatches: Swatches) -> Sprite:
    """Ray-cast: a cube cut by a sphere, with bevelled edges."""
    upright = random.random() < 0.25
    slant = np.radians(random.uniform(28, 53) if upright else 42 * random.random() ** 0.85)
    bearing = random.normal(0, 12) if upright else random.uniform(0, 360)
    tilt = np.array([[1, 0, 0], [0, np.cos(slant), -np.sin(slant)], [0, np.sin(slant), np.cos(slant)]])
    view = (pose_at((0, 0), 1, bearing) @ tilt @ pose_at((0, 0), 1, random.uniform(0, 360))).astype(np.float32)
    # Aside from the lens's axis the picture is stretched; under a camera that looks straight down, back to a square.
    stretch = 1 / np.cos(slant) if not upright and random.random() < 0.45 else 1
    screen = FACE_PIXELS * _stretch(bearing, stretch) / np.sqrt(stretch)
    radius = random.choice([0.87, random.uniform(0.76, 0.85), random.uniform(0.67, 0.76)])
    points, normals, hit = _cast(view, screen, radius, random.uniform(0.02, 0.16))
    body = _body(random)
    colours = _printed(points, _faces(random, swatches, body, radius))
    picture = np.zeros((SPRITE_PIXELS**2, 4), np.uint8)
    picture[hit, :3], picture[hit, 3] = _lit(random, colours, normals, view[2]).clip(0, 255), 255
    flat, up = screen @ view[:2, :2], screen @ view[:2, 2] / 2
    top = np.vstack([np.column_stack([flat, _MIDDLE + up]), (0, 0, 1)])
    foot = _rounded(radius) @ flat.T + _MIDDLE - up * 0.9
    return Sprite(picture.reshape(SPRITE_PIXELS, SPRITE_PIXELS, 4), top, foot, 1, body, upright)


def _stretch(degrees: float, factor: float) -> Array:
    turn = pose_at((0, 0), 1, degrees)[:2, :2]
    return np.asarray(turn @ np.diag([1, factor]) @ turn.T)


def _rounded(radius: float) -> Array:
    turns = np.arange(16) * np.pi / 8
    return np.asarray((np.column_stack([np.cos(turns), np.sin(turns)]) * min(radius - 0.12, 0.7)).clip(-0.48, 0.48))


def _cast(view: Array, screen: Array, radius: float, bevel: float) -> tuple[Array, Array, Array]:
    """The (n, 3) points and normals that the camera sees, and which of the sprite's pixels those are."""
    pixels = np.mgrid[:SPRITE_PIXELS, :SPRITE_PIXELS][::-1].reshape(2, -1) - _MIDDLE
    origins, towards = (view[:2].T @ np.linalg.solve(screen, pixels)).astype(np.float32), view[2, :, None] + 1e-6
    reach = 0.5 / np.abs(towards)
    near, far = (reach - origins / towards).min(axis=0), (-reach - origins / towards).max(axis=0)
    ball = np.sqrt((radius**2 - np.square(origins).sum(axis=0)).clip(0))
    hit = np.minimum(near, ball) > np.maximum(far, -ball)
    points = origins[:, hit] + towards * np.minimum(near, ball)[hit]
    normals = np.where((ball < near)[hit], points, np.sign(points) * (np.abs(points) - 0.5 + bevel).clip(0))
    return points.T, (normals / (np.linalg.norm(normals, axis=0) + 1e-9)).T, hit


def _body(random: Generator) -> Colour:
    kind = random.random()
    if kind < 0.5:
        return near_colour(random, (225, 230, 232) if kind < 0.35 else (150, 190, 220), 0.07)
    return any_colour(random)


def _faces(random: Generator, swatches: Swatches, body: Colour, radius: float) -> Image:
    """(3, h, w, 3): the two sides that may show, and the top."""
    inks = [any_colour(random) for _ in range(3)]
    plain = _BLACK if np.mean(body) > random.uniform(70, 170) else near_colour(random, (225, 235, 235), 0.1)
    inks.insert(0, plain if random.random() < 0.7 else any_colour(random))
    faces = np.full((3, _ART_PIXELS, _ART_PIXELS, 3), body, np.uint8)
    if random.random() < 0.15:  # grained or marbled
        grain = swatches.cloth((_ART_PIXELS, _ART_PIXELS)).mean(axis=2, keepdims=True)
        faces[:] = (faces * ((grain + 9) / (grain.mean() + 9)) ** 0.4).clip(0, 255)
    spacing, pip = random.uniform(0.19, 0.29 if radius > 0.76 else 0.25), random.uniform(0.06, 0.115)
    kind, glossy = random.random(), random.random() < 0.3
    for face in faces[2 if random.random() < 0.08 else 0 :]:
        if kind < 0.4 or random.random() < 0.2:
            _pips(random, face, inks[0 if random.random() < 0.9 else 1], (spacing, min(pip, spacing * 0.46)), glossy)
        elif kind < 0.5:
            _numeral(random, face, inks[0])
        else:
            _picture(random, face, inks)
    return faces


def _pips(random: Generator, face: Image, ink: Colour, sizes: tuple[float, float], glossy: bool) -> None:
    places = _PIPS[random.integers(6)]
    spacing, radius = np.multiply(sizes, 16 * _ART_PIXELS) * (1, random.uniform(1, 1.6) if len(places) == 1 else 1)
    for place in places:
        at = (8 * (_ART_PIXELS - 1) + spacing * (np.array(divmod(place, 3)) - 1)).astype(int)
        cv2.circle(face, at, int(radius), ink, -1, cv2.LINE_AA, 4)
        if glossy:
            cv2.circle(face, at + int(radius / 3), int(radius / 3), np.add(ink, 90), -1, cv2.LINE_AA, 4)


def _numeral(random: Generator, face: Image, ink: Colour) -> None:
    text, font = str(random.choice([*"123456789AKQX?+"])), int(random.choice([0, 2, 3, 4]))
    scale, pen = random.uniform(0.8, 1.4), int(random.integers(2, 5))
    width, height = cv2.getTextSize(text, font, scale, 1)[0]
    corner = (_ART_PIXELS - width) // 2, (_ART_PIXELS + height) // 2
    cv2.putText(face, text, corner, font, scale, ink, pen, cv2.LINE_AA)


def _picture(random: Generator, face: Image, inks: list[Colour]) -> None:
    middle = np.full(2, _ART_PIXELS / 2)
    if random.random() < 0.1:
        cv2.circle(face, middle.astype(int), int(random.uniform(0.3, 0.45) * _ART_PIXELS), inks[3], -1, cv2.LINE_AA)
    elif random.random() < 0.08:
        cv2.rectangle(face, (5, 5), (_ART_PIXELS - 6,) * 2, inks[3], int(random.choice([-1, 1, 2])))
    count = int(random.integers(1, 9 if random.random() < 0.8 else 30))
    for number in range(count):
        reach = random.uniform(0.12, 0.36) if number < 2 else random.uniform(0.05, 0.18)
        at = middle + random.uniform(-1, 1, 2) * (0.4 - reach) * _ART_PIXELS * (count > 1)
        scribble(random, face, reach * _ART_PIXELS, inks[random.integers(4)], at)


def _printed(points: Array, faces: Image) -> Array:
    axis, each = np.abs(points).argmax(axis=1), np.arange(len(points))
    across, down = ((points[each, (axis + turn) % 3] + 0.5) * _ART_PIXELS - 0.5 for turn in (1, 2))
    down = down.clip(0, _ART_PIXELS - 1) + axis * _ART_PIXELS
    maps = (values.astype(np.float32)[None] for values in (across.clip(0, _ART_PIXELS - 1), down))
    return np.asarray(cv2.remap(np.vstack(list(faces)), *maps, cv2.INTER_LINEAR)[0], np.float32)


def _lit(random: Generator, colours: Array, normals: Array, eye: Array) -> Array:
    """Blinn–Phong, from a lamp or a window."""
    lamp = np.array([*random.normal(0, random.choice([0.3, 0.9]), 2), 1])
    lamp /= np.linalg.norm(lamp)
    ambient, half = random.uniform(0.3, 0.95), (lamp + eye) / np.linalg.norm(lamp + eye)
    light = (ambient + (1 - ambient) * (normals @ lamp).clip(0)) / (ambient + (1 - ambient) * max(lamp[2], 0.7))
    shine = (normals @ half).clip(0) ** random.uniform(10, 80) * random.uniform(0, 1) ** 2
    return np.asarray(colours * light[:, None] + np.where(normals[:, 2] > 0.99, 60, 200)[:, None] * shine[:, None])


def flat_thing(random: Generator, swatches: Swatches) -> Sprite:
    """A cut-out picture, a round token, a tile, a key, or a die's face printed in a leaflet."""
    kind, body, size = random.random(), _body(random), (_ART_PIXELS, _ART_PIXELS)
    art, alpha = _faces(random, swatches, body, 1)[2], np.full(size, 255, np.uint8)
    height, foot = random.uniform(0.03, 0.15), UNIT_CORNERS
    if kind < 0.3:
        art = np.zeros_like(art)
        _picture(random, art, [any_colour(random) for _ in range(4)])
        alpha[art.max(axis=2) < 20] = 0
        foot, height = (cv2.findNonZero(alpha)[::9, 0] / _ART_PIXELS - 0.5 if alpha.any() else foot), 3 * height
    elif kind < 0.55:
        alpha = cv2.circle(0 * alpha, (_ART_PIXELS // 2,) * 2, _ART_PIXELS // 2 - 1, 255, -1, cv2.LINE_AA)
        foot = _rounded(0.6)
    elif kind < 0.8:
        art = swatches.print(size)
    elif kind < 0.9:  # a crumb, or a blank counter
        art[:], height = body, 3 * height
    else:
        height = 0
    top = pose_at((_MIDDLE, _MIDDLE), FACE_PIXELS, random.uniform(0, 360))
    move = top @ pose_at((-0.5, -0.5), 1 / _ART_PIXELS)
    picture = cv2.warpAffine(np.dstack([art * (alpha[..., None] > 0), alpha]), move[:2], (SPRITE_PIXELS,) * 2)
    return Sprite(picture, top, foot @ top[:2, :2].T + _MIDDLE, height, body)
