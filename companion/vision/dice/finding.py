"""Finds the top face of any die, whatever is printed on it.

One small network proposes places in a shrunken photo. Another looks closely at each, and gives the face's pose.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.classify.confidence import logistic
from companion.vision.core import networks
from companion.vision.core.geometry import (
    Pose,
    Pyramid,
    Window,
    anisotropy_of,
    centre_of,
    centred,
    enlarging,
    inverse,
    pose_at,
    shifting,
    side_of,
    turned,
)
from companion.vision.core.photometry import log_opponent
from companion.vision.core.templates import Detection, Template

# The finder knows faces between these widths, does best near the middle one, and answers for cells of that width.
FOUND_PIXELS, BEST_PIXELS, CELL_PIXELS = (8, 30), 14, 8
CLOSE_PIXELS, CLOSE_FACE_PIXELS = 64, 27
CLOSE_POSE = inverse(centred((CLOSE_PIXELS, CLOSE_PIXELS), CLOSE_FACE_PIXELS))
# Offsets and logarithms of stretch are small, so the network learns them this many times larger.
_GAIN = 6
LEAST_LOG_ODDS = -2.5  # a closer look is cheap, and a missed die is not
MOST_PLACES, CELLS_A_PLACE = 6, 300  # in a small picture, and in a large one
_OTHER_VIEWS = (1, 1, 0), (1, 1.25, 12), (0, 1.15, -12), (0.5, 0.88, 0)  # flattened, zoom and degrees
_CENTRED = 0.1 * _GAIN  # a close look that was off by more of a face, in place or in size, is taken again
LEAST_FACE_PIXELS = 18  # below this, small marks on a face are gone
STEEP_SQUEEZE = 1.3  # seen from 40° aside, a side shows nearly as much as the top
# Shares of a face's width at which the finder knows a hand, and the cells that the fingers over a die then cover. The
# last is for a camera farther off than the lesson's.
HAND_LOOKS = (0.6, 20), (0.4, 40), (0.27, 65)
MOST_FACE_SHARE = 0.11  # of a photo that has room for a hand
ROUND_SHARE = 0.7  # of its circle: tea in a mug has the colour of skin
WIDTH_STEP = 2.5  # well within what one survey covers
# Of the close look's confidence. From the first, a taught face makes a thing the die. From the second, its shape does.
MAYBE_A_DIE, SURELY_A_DIE = 0.1, 0.9
ANY_FACE = Template("", np.zeros((1, 1, 3), np.uint8))


def table_planes(picture: Image) -> Array:
    """The exposure is discounted. Colour is kept, as it tells skin."""
    colours = log_opponent(picture)
    planes: Array = cv2.subtract(colours, (cv2.mean(colours)[0], 0, 0, 0)) * 2
    return planes


def close_planes(picture: Image) -> Array:
    colours = log_opponent(picture)
    mean, spread = cv2.meanStdDev(colours)
    planes: Array = cv2.subtract(colours, (*mean.ravel().tolist(), 0)) / np.float32(np.linalg.norm(spread) + 0.05)
    return planes


def pose_numbers(pose: Pose) -> Array:
    """As the network gives a pose: its place, the logarithm of its stretch, and four times its turn as a vector."""
    left, sizes, right = np.linalg.svd(pose[:2, :2])
    (a, b), (_, d) = left * np.log(sizes) @ left.T
    cos, sin = (left @ right)[:, 0]
    turn = 4 * math.atan2(sin, cos)
    return np.array([*(_GAIN * np.array([*pose[:2, 2], (a + d) / 2, (a - d) / 2, b])), math.cos(turn), math.sin(turn)])


def pose_from(numbers: Array) -> Pose:
    x, y, size, a, b = (numbers[:5] / _GAIN).tolist()
    amount = math.hypot(a, b) + 1e-9
    stretch = np.eye(3)
    stretch[:2, :2] = math.cosh(amount) * np.eye(2) + math.sinh(amount) / amount * np.array([[a, b], [b, -a]])
    turn = math.degrees(math.atan2(numbers[6], numbers[5])) / 4
    return np.asarray(pose_at((x, y), math.exp(size)) @ stretch @ pose_at((0, 0), 1, turn))


def slant_of(pose: Pose, share: float = 1) -> Array:
    """How the camera squeezes whatever lies flat there, or a share of that: the pose without place, size and turn."""
    return pose_from(np.array([0, 0, 0, *pose_numbers(pose)[3:5] * share, 1, 0]))


def survey(photo: Pyramid, window: Window, face: float) -> list[Detection]:
    """Where dice of about that width may lie."""
    left, top, right, bottom = window
    shrink = face / BEST_PIXELS
    size = max(1, round((right - left) / shrink)), max(1, round((bottom - top) / shrink))
    to_photo = shifting(left, top) @ enlarging(shrink)
    picture = photo.sample(to_photo, size)
    heat, across, down, log_side, _skin = networks.run("dice", table_planes(picture))
    peaks = np.argwhere((heat == cv2.dilate(heat, None)) & (heat > LEAST_LOG_ODDS))
    # In a crowd of things, those of the width asked for go first.
    rank, places = heat - 4 * np.abs(log_side), []
    for y, x in sorted(peaks.tolist(), key=lambda peak: -rank[peak[0], peak[1]])[
        : max(MOST_PLACES, heat.size // CELLS_A_PLACE)
    ]:
        centre = (np.array([x + across[y, x], y + down[y, x]]) + 0.5) * CELL_PIXELS - 0.5
        pose = to_photo @ pose_at(centre, BEST_PIXELS * math.exp(log_side[y, x]))
        places.append(Detection(ANY_FACE, pose, confidence=logistic(heat[y, x])))
    return places


def shows_a_hand(photo: Pyramid, face: float, firmly: bool) -> bool:
    """One photo has no background to subtract, so the finder's map of skin is asked."""
    face = face if firmly else min(face, MOST_FACE_SHARE * max(photo.size))
    return any(_shows_skin(photo, share * face, cells) for share, cells in HAND_LOOKS[: 2 if firmly else 3])


def _shows_skin(photo: Pyramid, width: float, cells: int) -> bool:
    planes = table_planes(photo.shrunk(width / BEST_PIXELS))
    whole = cv2.resize(planes, [CELL_PIXELS * math.ceil(side / CELL_PIXELS) for side in planes.shape[1::-1]])
    # Both ways up, as shadows and grain seldom pass for skin in both.
    log_odds = networks.run("dice", whole)[4] + networks.run("dice", whole[::-1, ::-1])[4, ::-1, ::-1]
    skin = cv2.findContours((log_odds > 0).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    for outline in (each for each in skin if cv2.contourArea(each) >= cells):
        at_border = outline.min() == 0 or (outline.max(axis=(0, 1)) + 1 == log_odds.shape[::-1]).any()
        if at_border or cv2.contourArea(outline) < ROUND_SHARE * math.pi * cv2.minEnclosingCircle(outline)[1] ** 2:
            return True
    return False


def look_closely(photo: Pyramid, pose: Pose, looks: int = 2, degrees: float = 0) -> Detection:
    """The top face near that pose, up to a quarter turn. Its confidence is that a die lies there at all."""
    confidence = 0.0
    for _ in range(looks):
        view = turned(_view_of(pose), degrees)
        top = _look(photo, view)
        pose, confidence = top.pose, max(confidence, top.confidence)
        if confidence < logistic(LEAST_LOG_ODDS) or abs(pose_numbers(inverse(view) @ pose)[:3]).max() < _CENTRED:
            break
    return Detection(ANY_FACE, pose, confidence=confidence)


def face_below(photo: Pyramid, top: Detection) -> Detection | None:
    """A face that is turned more to the camera than that top. It is the true top if the camera is upside down."""
    if anisotropy_of(top.pose) < STEEP_SQUEEZE:
        return None
    (x, y), width = top.centre, top.side * math.sqrt(anisotropy_of(top.pose))
    below = look_closely(photo, pose_at((x, y + 0.75 * width), 0.95 * width), 3, degrees=180)
    is_rival = below.confidence > SURELY_A_DIE and below.centre[1] - y > top.side / 2
    return below if is_rival and anisotropy_of(below.pose) < anisotropy_of(top.pose) else None


def other_looks(photo: Pyramid, top: Pose) -> list[Detection]:
    """Test-time augmentation: where the outline is hard to see, other views of it give other guesses."""
    views = (_view_of(top, flat) @ pose_at((0, 0), zoom, turn) for flat, zoom, turn in _OTHER_VIEWS)
    return [_look(photo, view) for view in views]


def _view_of(top: Pose, flattened: float = 0.5) -> Pose:
    """The photo's own way up, as that tells the top from a side. With less slant, the network errs less."""
    return np.asarray(pose_at(centre_of(top), side_of(top)) @ slant_of(top, flattened))


def _look(photo: Pyramid, view: Pose) -> Detection:
    picture = photo.supersample(view @ inverse(CLOSE_POSE), (CLOSE_PIXELS, CLOSE_PIXELS))
    said = networks.run("dice_top", close_planes(picture)).ravel()
    return Detection(ANY_FACE, view @ pose_from(said[1:]), confidence=logistic(said[0]))


def face_widths(photo: Pyramid, expected: Sequence[float] = ()) -> list[float]:
    """Widths at which to survey, so that any die that can be read is found at one. The expected come first."""
    widths = [LEAST_FACE_PIXELS * BEST_PIXELS / FOUND_PIXELS[0]]
    while widths[-1] * WIDTH_STEP < min(photo.size) / 2.5:  # a die's diagonal, and some table
        widths.append(widths[-1] * WIDTH_STEP)
    first = [min(max(width, widths[0]), 2 * widths[-1]) for width in expected]
    ordered = [*first, *widths[::-1]]
    return [width for n, width in enumerate(ordered) if not any(0.75 < width / done < 1.33 for done in ordered[:n])]
