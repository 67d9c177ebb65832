"""Lays a board exactly over a photo from a rough start, by its edges: its outline counts, whatever the table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from calibration.images import Array
from companion.vision.core.geometry import (
    Pyramid,
    Size,
    corners_of,
    enlarging,
    inverse,
    scale_of,
    shifting,
    stretching,
    transform,
)
from companion.vision.core.photometry import channel_sum, correlation
from companion.vision.core.templates import Detection, Template, warp_jacobian
from companion.vision.register.aligner import Problem, lucas_kanade
from companion.vision.register.board import ANY_TABLES, Board
from companion.vision.register.edge_field import edge_field, field_at
from companion.vision.register.sliding import (
    REACH_PIXELS,
    STRAINING,
    USUAL_STRAINS,
    best_slide,
    parts_of,
    slides,
    strain_of,
)

# The square root of the thing's area in pixels, at each stage of refining: coarse reaches far, and fine is exact.
STAGE_PIXELS = (55, 110)
STAGE_POINTS = (500, 1500)
DOUBT_PIXELS = 0.2
NARROW = 2.8  # times as long as wide
LINE_DISCOUNT = 0.5
MOST_STEPS = 8
# Correlations. Clutter has about 0.18 at the coarse stage and 0.12 at the fine one; a thing lying exactly has 0.7.
WORTH_FINISHING, NEAR_MISS, EXACT = 0.27, 0.22, 0.6
MOST_POLISHES = 3
STRETCHES = ((1, 0.88), (0.9, 1), (1.11, 1), (1, 1.14))  # along and across: twice as far as the fine stage slides
END_SHIFTS = (0.12, -0.1)  # of a narrow thing's length
SURELY_EXACT = 0.68


@dataclass(frozen=True)
class Stage:
    """The thing's edges at one size."""

    shrink: float
    size: tuple[int, int]
    points: Array  # rows of x and y, in unit coordinates
    parts: Array  # which part of the thing each is on
    edges: Array  # the edge field at each
    jacobian: Array  # (8, values)
    springs: Array  # (8, strains): from the strains to their force on a homography's numbers
    to_unit: Array  # to coordinates within about 1 of the middle, which keep those numbers alike in size


def stages_of(board: Board) -> tuple[Stage, ...]:
    return tuple(stage_of(board, pixels, most) for pixels, most in zip(STAGE_PIXELS, STAGE_POINTS, strict=True))


def stage_of(board: Board, pixels: int, most: int) -> Stage:
    shrink = float(np.sqrt(board.solid.size)) / pixels
    size = (round(board.size[0] / shrink), round(board.size[1] / shrink))
    fields = [edge_field(Pyramid(board.on(table)).sample(enlarging(shrink), size)) for table in ANY_TABLES]
    field = np.mean(fields, axis=0)
    # A long straight line is seen at any place along it, and is common. What tells one place from the next counts more.
    field = field - LINE_DISCOUNT * cv2.blur(field, (pixels // 5 | 1, 1))
    dx, dy = cv2.Sobel(field, -1, 1, 0, scale=1 / 8), cv2.Sobel(field, -1, 0, 1, scale=1 / 8)
    steady = cv2.resize(board.steady.astype(np.float32), size, interpolation=cv2.INTER_AREA) > 0.5
    worth = (dx**2 + dy**2 + 0.3 * field**2).sum(axis=2) * steady
    # The better half, thinned evenly, so that a plain end of the thing has a say too.
    y, x = np.nonzero(worth > np.quantile(worth[steady], 0.45))
    kept = np.sort(np.random.default_rng(0).permutation(len(x))[:most])
    x, y = x[kept], y[kept]
    reach = max(size) / 2
    to_unit = np.array([[1, 0, -size[0] / 2], [0, 1, -size[1] / 2], [0, 0, reach]]) / reach
    points = np.column_stack([x, y]).astype(np.float64)
    u, v = transform(to_unit, points).T[..., None]
    jacobian = warp_jacobian(dx[y, x] * reach, dy[y, x] * reach, u, v)
    stiffness = float(jacobian[5] @ jacobian[5])
    # A long narrow thing says little about slant across it. Where the edges leave doubt, it keeps its own shape.
    springs = STRAINING.T * stiffness * (DOUBT_PIXELS / reach / USUAL_STRAINS) ** 2
    springs *= min(max(size) / min(size) / NARROW, 1) ** 4
    return Stage(
        shrink,
        size,
        transform(to_unit, points).astype(np.float32),
        parts_of(points, size),
        field[y, x],
        jacobian,
        springs,
        to_unit,
    )


class Refiner:
    """For boards of one size and shape. A pose is tried as each of them, and the likest is the one returned."""

    def __init__(self, templates: Sequence[Template], stages: Sequence[Sequence[Stage]]) -> None:
        """`stages` has those of each board."""
        self.templates = templates
        self.coarse, self.fine = (list(same_size) for same_size in zip(*stages, strict=True))

    def at(self, which: int, from_picture: Array) -> Detection:
        return Detection(self.templates[which], from_picture @ self.templates[which].pose)

    def refine(self, photo: Pyramid, start: Detection, tries: int = 0, coarse: bool = False) -> Detection:
        """Moves the pose until the edges agree, with that many tries at sliding it further than small steps reach."""
        stages, which = self.coarse if coarse else self.fine, self.templates.index(start.template)
        stage = stages[which]
        room = REACH_PIXELS + 4 if tries else 3, REACH_PIXELS // 3
        to_photo = start.from_picture @ enlarging(stage.shrink) @ shifting(-room[0], -room[1])
        size = stage.size[0] + 2 * room[0], stage.size[1] + 2 * room[1]
        field = edge_field(photo.sample(to_photo, size))
        # Past the photo's edge a cloth's pattern is drawn out into lines, which can pass for a frame.
        if not photo.shows(transform(to_photo, corners_of(size))).all():
            field *= photo.shows(transform(to_photo, np.indices(size).T)).reshape(size[1], size[0], 1)
        fitting = _Fitting(field, to_photo, shifting(*room) @ inverse(stage.to_unit))
        fitting.step(stage)
        for left in range(tries, -1, -1):
            scores = [fitting.correlation(other) for other in stages]
            which, last = int(np.argmax(scores)), which
            slid = left and fitting.slide(stages[which], lengthwise=False) | fitting.slide(
                stages[which], lengthwise=True
            )
            if not slid and which == last:
                break
            fitting.step(stages[which])
        moved = to_photo @ fitting.move @ stage.to_unit
        found = self.at(which, moved @ enlarging(1 / stage.shrink) / moved[2, 2])
        return (
            replace(found, correlation=scores[which])
            if _could_be_seen(moved, stage.size)
            else replace(start, correlation=0)
        )

    def refine_fully(self, photo: Pyramid, start: Detection, promise: float = 1) -> Detection:
        """Coarse to fine, from a rough pose whose own correlation is `promise`. It gives up early on clutter."""
        start = Detection(start.template, start.pose)
        found = self.refine(photo, start, tries=2, coarse=True)
        if max(found.correlation, promise) < WORTH_FINISHING:
            return found
        found = self.refine(photo, Detection(found.template, found.pose), tries=2)
        for _ in range(MOST_POLISHES):
            if not NEAR_MISS < found.correlation < EXACT:
                break
            last, found = found, self.refine(photo, found, tries=2)
            if found.correlation < last.correlation + 0.02:
                return likest([last, found])
        return found

    def unstuck(self, photo: Pyramid, board: Detection, exact: float = SURELY_EXACT) -> Detection:
        """The same pose, or a better one: a repeating print can hold one side of a thing a few repeats out of place."""
        if board.correlation >= exact:
            return board
        best = board
        for move in _unsticking(board.template.pyramid.size):
            start = board.from_picture @ move
            tried = self.refine(photo, replace(board, pose=start @ board.template.pose), tries=2)
            best = tried if tried.correlation > best.correlation + 0.03 else best
            if best.correlation >= exact:
                break
        return best if best is board else likest([best, self.refine(photo, best, tries=2)])


def _unsticking(size: Size) -> Iterator[Array]:
    """Moves of a thing's picture: one end alone, as a slant draws it out; then all of it, from a corner."""
    width, height = size
    for end, by in product((0, width), END_SHIFTS):
        if width > NARROW * height:
            across = shifting(end, height / 2) @ stretching(-width if end else width, height)
            # A homography of the length that moves 0 to `by`, and holds 1 and nearly the middle.
            bend = -2.2 * by
            yield across @ np.array([[1 + bend - by, 0, by], [0, 1 + bend, 0], [bend, 0, 1]]) @ inverse(across)
    for corner, stretch in product(((0, 0), size), STRETCHES):
        yield shifting(*corner) @ stretching(*stretch) @ shifting(-corner[0], -corner[1])


def refiner_of(boards: Sequence[Board]) -> Refiner:
    return Refiner(templates_of(boards), [stages_of(board) for board in boards])


def templates_of(boards: Sequence[Board]) -> tuple[Template, ...]:
    """Labelled by their number."""
    return tuple(Template(str(n), board.picture, board.solid * np.uint8(255)) for n, board in enumerate(boards))


def likest(found: Iterable[Detection]) -> Detection:
    return max(found, key=lambda one: one.correlation)


@dataclass
class _Fitting:
    field: Array
    to_photo: Array  # from the field
    move: Array  # to the field, from a stage's unit coordinates

    def correlation(self, stage: Stage) -> float:
        return correlation(self._seen(stage, self.move), stage.edges)

    def slide(self, stage: Stage, lengthwise: bool) -> bool:
        x, y = transform(self.move, stage.points).T.astype(np.float32)
        steps = slides(lengthwise)[:, None]
        seen = field_at(self.field, x + steps * lengthwise, y + steps * (not lengthwise)) * stage.edges
        numbers = best_slide(
            channel_sum(seen) @ stage.parts, strain_of(self.to_photo @ self.move), stage.size, lengthwise
        )
        if numbers is not None:
            self.move = self.move + self.move @ np.array([*numbers.tolist(), 0]).reshape(3, 3)
        return numbers is not None

    def step(self, stage: Stage) -> None:
        problem = Problem(
            stage.edges,
            stage.jacobian,
            1 / stage.to_unit[0, 0],
            observe=lambda move: self._seen(stage, move),
            weigh=lambda _seen: None,
            restrain=lambda _pull, move: (stage.springs @ STRAINING, stage.springs @ strain_of(self.to_photo @ move)),
            least_share=0.25,
        )
        self.move = lucas_kanade(problem, self.move, MOST_STEPS)[0]

    def _seen(self, stage: Stage, move: Array) -> Array:
        seen: Array = cv2.remap(self.field, cv2.perspectiveTransform(stage.points[None], move), None, cv2.INTER_LINEAR)
        return seen.ravel()


def _could_be_seen(to_photo: Array, size: tuple[int, int]) -> bool:
    """Whether a camera above the table could see the thing so: no side is stretched by half against the whole."""
    corners = transform(to_photo, corners_of(size))
    if not np.isfinite(corners).all() or not cv2.isContourConvex(corners.astype(np.float32)):
        return False
    sides = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1) / (size * 2)
    return bool(np.abs(np.log(sides / scale_of(to_photo, size))).max() < np.log(1.5))
