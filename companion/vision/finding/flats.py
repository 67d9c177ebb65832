"""A taught flat thing, and how to lay it exactly over a photo from a rough start."""

from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.finding.edges import SUM, edge_field, sample
from companion.vision.finding.sliding import (
    REACH_PIXELS,
    STRAINING,
    USUAL_STRAINS,
    best_slide,
    parts_of,
    slides,
    strain_of,
)
from companion.vision.finding.views import Views, carry, corners_of, enlarging, scale_of, shifting

# The square root of the thing's area in pixels, at each stage of settling: coarse reaches far, and fine is exact.
STAGE_PIXELS = (55, 110)
STAGE_POINTS = (500, 1500)
# Stands in for the table, whose colour is not known, when the thing's outline is learnt.
ANY_TABLES = ((25, 25, 25), (235, 235, 235), (60, 110, 170), (150, 110, 70))
DOUBT_PIXELS = 0.2
NARROW = 2.8  # times as long as wide
LINE_DISCOUNT = 0.5
MOST_STEPS = 8
SETTLED_PIXELS = 0.08
# Likenesses. Clutter has about 0.18 at the coarse stage and 0.12 at the fine one; a thing lying exactly has 0.7.
WORTH_FINISHING, NEAR_MISS, EXACT = 0.27, 0.22, 0.6
MOST_POLISHES = 3


@dataclass(frozen=True)
class Flat:
    """An upright picture of the thing, with a little room around it."""

    picture: Image
    solid: Array  # true on the thing; false around it and in its holes
    steady: Array  # false where play changes how it looks
    looks: tuple[Image, ...] = ()  # the picture with something on it that play often puts there

    @property
    def size(self) -> tuple[int, int]:
        return self.picture.shape[1], self.picture.shape[0]

    def on(self, table: object) -> Image:
        laid: Image = cv2.copyTo(self.picture, self.solid.view(np.uint8), np.full_like(self.picture, table))
        return laid


@dataclass(frozen=True)
class Pose:
    which: int  # of the taught things
    to_photo: Array  # the homography from its picture
    likeness: float  # of the edges: 1 at best, and about 0 by chance


@dataclass(frozen=True)
class Stage:
    """The thing's edges at one size."""

    shrink: float
    size: tuple[int, int]
    points: Array  # rows of x and y, in unit coordinates
    parts: Array  # which part of the thing each is on
    edges: Array  # the edge field at each
    slopes: Array  # how that changes with each of a homography's eight numbers
    solver: Array  # from the pull on those numbers, and the strains, to the step that answers it
    to_unit: Array  # to coordinates within about 1 of the middle, which keep those numbers alike in size


def stages_of(flat: Flat) -> tuple[Stage, ...]:
    return tuple(_stage(flat, pixels, most) for pixels, most in zip(STAGE_PIXELS, STAGE_POINTS, strict=True))


def _stage(flat: Flat, pixels: int, most: int) -> Stage:
    shrink = float(np.sqrt(flat.solid.size)) / pixels
    size = (round(flat.size[0] / shrink), round(flat.size[1] / shrink))
    fields = [edge_field(Views(flat.on(table)).upright(enlarging(shrink), size)) for table in ANY_TABLES]
    field = np.mean(fields, axis=0)
    # A long straight line is seen at any place along it, and is common. What tells one place from the next counts more.
    field = field - LINE_DISCOUNT * cv2.blur(field, (pixels // 5 | 1, 1))
    dx, dy = cv2.Sobel(field, -1, 1, 0, scale=1 / 8), cv2.Sobel(field, -1, 0, 1, scale=1 / 8)
    steady = cv2.resize(flat.steady.astype(np.float32), size, interpolation=cv2.INTER_AREA) > 0.5
    worth = (dx**2 + dy**2 + 0.3 * field**2).sum(axis=2) * steady
    # The better half, thinned evenly, so that a plain end of the thing has a say too.
    y, x = np.nonzero(worth > np.quantile(worth[steady], 0.45))
    kept = np.sort(np.random.default_rng(0).permutation(len(x))[:most])
    x, y = x[kept], y[kept]
    reach = max(size) / 2
    to_unit = np.array([[1, 0, -size[0] / 2], [0, 1, -size[1] / 2], [0, 0, reach]]) / reach
    points = np.column_stack([x, y]).astype(np.float64)
    u, v = carry(to_unit, points).T[..., None]
    gx, gy = dx[y, x] * reach, dy[y, x] * reach
    outwards = gx * u + gy * v
    slopes = np.stack([gx * u, gx * v, gx, gy * u, gy * v, gy, -outwards * u, -outwards * v], axis=-1)
    slopes = slopes.reshape(-1, 8).astype(np.float32)
    stiffness = (slopes.T @ slopes).astype(np.float64)
    # A long narrow thing says little about slant across it. Where the edges leave doubt, it keeps its own shape.
    springs = STRAINING.T * stiffness[5, 5] * (DOUBT_PIXELS / reach / USUAL_STRAINS) ** 2
    springs *= min(max(size) / min(size) / NARROW, 1) ** 4
    solver = np.linalg.pinv(stiffness + springs @ STRAINING) @ np.hstack([np.eye(8), springs])
    return Stage(
        shrink,
        size,
        carry(to_unit, points).astype(np.float32),
        parts_of(points, size),
        field[y, x],
        slopes,
        solver,
        to_unit,
    )


def settle(views: Views, stages: list[Stage], which: int, to_photo: Array, tries: int = 0) -> Pose:
    """Moves the pose until the edges agree, with that many tries at sliding it further than small steps reach.

    `stages` has one size of each thing, and the likest thing is the one returned.
    """
    stage = stages[which]
    room = REACH_PIXELS + 4 if tries else 3, REACH_PIXELS // 3
    to_photo = to_photo @ enlarging(stage.shrink) @ shifting(-room[0], -room[1])
    size = stage.size[0] + 2 * room[0], stage.size[1] + 2 * room[1]
    field = edge_field(views.upright(to_photo, size))
    # Past the photo's edge a cloth's pattern is drawn out into lines, which can pass for a frame.
    if not views.shows(carry(to_photo, corners_of(size))).all():
        field *= views.shows(carry(to_photo, np.indices(size).T)).reshape(size[1], size[0], 1)
    fitting = _Fitting(field, to_photo, shifting(*room) @ np.linalg.inv(stage.to_unit))
    fitting.step(stage)
    for left in range(tries, -1, -1):
        scores = [fitting.likeness(other) for other in stages]
        which, last = int(np.argmax(scores)), which
        slid = left and fitting.slide(stages[which], lengthwise=False) | fitting.slide(stages[which], lengthwise=True)
        if not slid and which == last:
            break
        fitting.step(stages[which])
    moved = to_photo @ fitting.move @ stage.to_unit
    likeness = scores[which] if _could_be_seen(moved, stage.size) else 0.0
    return Pose(which, moved @ enlarging(1 / stage.shrink) / moved[2, 2], likeness)


def settle_fully(views: Views, stages: list[list[Stage]], which: int, to_photo: Array, promise: float = 1) -> Pose:
    """Through both stages, from a rough pose whose own likeness is `promise`. It gives up early on clutter."""
    coarse, fine = stages
    pose = settle(views, coarse, which, to_photo, tries=2)
    if max(pose.likeness, promise) < WORTH_FINISHING:
        return pose
    pose = settle(views, fine, pose.which, pose.to_photo, tries=2)
    if pose.likeness < EXACT and (pose.likeness > NEAR_MISS or promise > WORTH_FINISHING):
        # A cloth's pattern can lead the coarse stage astray.
        pose = max(pose, settle(views, fine, which, to_photo, tries=2), key=lambda pose: pose.likeness)
    for _ in range(MOST_POLISHES):
        if not NEAR_MISS < pose.likeness < EXACT:
            break
        last, pose = pose, settle(views, fine, pose.which, pose.to_photo, tries=2)
        if pose.likeness < last.likeness + 0.02:
            return max(last, pose, key=lambda pose: pose.likeness)
    return pose


@dataclass
class _Fitting:
    field: Array
    to_photo: Array  # from the field
    move: Array  # to the field, from a stage's unit coordinates

    def likeness(self, stage: Stage) -> float:
        seen, taught = self._seen(stage), stage.edges.ravel()
        return float(seen @ taught / (np.sqrt((seen @ seen) * (taught @ taught)) + 1e-6))

    def slide(self, stage: Stage, lengthwise: bool) -> bool:
        x, y = carry(self.move, stage.points).T.astype(np.float32)
        steps = slides(lengthwise)[:, None]
        seen = sample(self.field, x + steps * lengthwise, y + steps * (not lengthwise)) * stage.edges
        numbers = best_slide(cv2.transform(seen, SUM) @ stage.parts, self._strain(), stage.size, lengthwise)
        if numbers is not None:
            self._move_by(numbers)
        return numbers is not None

    def step(self, stage: Stage) -> None:
        """Gauss-Newton steps, which take the taught edges' slopes for the photo's."""
        taught = stage.edges.ravel()
        for _ in range(MOST_STEPS):
            seen = self._seen(stage)
            # Only part of the taught edges is there, and that part has to do all the pulling.
            share = max(float(seen @ taught / (taught @ taught + 1e-9)), 0.25)
            numbers = stage.solver @ np.concatenate([(seen / share - taught) @ stage.slopes, self._strain()])
            self._move_by(-numbers)
            if np.abs(numbers[[0, 2, 3, 5, 6]]).max() / stage.to_unit[0, 0] < SETTLED_PIXELS:
                break

    def _seen(self, stage: Stage) -> Array:
        seen: Array = cv2.remap(
            self.field, cv2.perspectiveTransform(stage.points[None], self.move), None, cv2.INTER_LINEAR
        )
        return seen.ravel()

    def _strain(self) -> Array:
        return strain_of(self.to_photo @ self.move)

    def _move_by(self, numbers: Array) -> None:
        self.move = self.move + self.move @ np.array([*numbers.tolist(), 0]).reshape(3, 3)


def _could_be_seen(to_photo: Array, size: tuple[int, int]) -> bool:
    """Whether a camera above the table could see the thing so: no side is stretched by half against the whole."""
    corners = carry(to_photo, corners_of(size))
    if not np.isfinite(corners).all() or not cv2.isContourConvex(corners.astype(np.float32)):
        return False
    sides = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1) / (size * 2)
    return bool(np.abs(np.log(sides / scale_of(to_photo, size))).max() < np.log(1.5))
