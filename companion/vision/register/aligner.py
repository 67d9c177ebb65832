"""The one aligner: lays a template exactly over its likeness in a photo, and finds what occludes it."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.geometry import Pose, Pyramid, inverse
from companion.vision.core.photometry import box_mean, correlation, energy, log_opponent, texture
from companion.vision.core.templates import COARSE, MEDIUM, Detection, Grid, Template

# A smaller step than this changes no comparison; a longer one than that outruns the gradients.
CONVERGED_PIXELS, LONGEST_STEP_PIXELS = 0.1, 2
# Chance alone gives this much, and there is nothing to pull towards.
HOPELESS_CORRELATION = 0.12
# A match this good has nothing on it worth looking for.
CLEAR_CORRELATION = 0.92


@dataclass(frozen=True)
class Problem:
    """What is to be aligned. It has k = 6 numbers for an affine pose, or 8 for a homography."""

    taught: Array  # n values that do not depend on the light
    jacobian: Array  # (k, n)
    pixels: float  # of those values, along a unit of the pose
    observe: Callable[[Pose], Array]  # the same values, of the photo at a pose
    weigh: Callable[[Array], Array | None]  # from what is observed to each value's say; None for all alike
    # From the data's (k, k) pull and a pose to the springs that hold its shape, and their (k,) force.
    restrain: Callable[[Array, Pose], tuple[Array, Array]]
    least_share: float  # of the taught values that is taken to be there; the less, the longer the steps


def lucas_kanade(problem: Problem, pose: Pose, steps: int) -> tuple[Pose, float]:
    """Inverse compositional Lucas–Kanade, reweighted at each step. Gives the pose and its correlation."""
    taught, jacobian, change = problem.taught.ravel(), problem.jacobian, np.zeros(9)
    power = float(taught @ taught) + 1e-9
    for step in range(steps + 1):
        seen = problem.observe(pose)
        alike = correlation(taught, seen)
        if step == steps or alike < HOPELESS_CORRELATION:
            break
        weights = problem.weigh(seen)
        weighted = jacobian if weights is None else jacobian * weights
        pull = (weighted @ jacobian.T).astype(np.float64)
        springs, force = problem.restrain(pull, pose)
        # Only the share of the template that is there moves with the pose, and has to do all the pulling.
        share = max(float(seen.ravel() @ taught) / power, problem.least_share)
        error = weighted @ (seen.ravel() / share - taught)
        change[: len(pull)] = cv2.solve(pull + springs, error + force)[1].ravel()
        longest = np.abs(change).max() * problem.pixels
        pose = pose @ inverse(_IDENTITY + change.reshape(3, 3) * min(1, LONGEST_STEP_PIXELS / max(longest, 1e-9)))
        if longest < CONVERGED_PIXELS:
            break
    return pose / pose[2, 2], alike


def align(
    photo: Pyramid, template: Template, pose: Pose, pixels: int = MEDIUM, steps: int = 6, projective: bool = False
) -> Detection:
    """Improves a pose that is right to within two of those pixels. What covers the piece has no say."""
    return Detection(template, *_refine(photo, template.grid(pixels), pose, steps, projective))


def capture(photo: Pyramid, template: Template, pose: Pose, least: float) -> Detection | None:
    """Aligned coarse to fine from a rough pose, unless it is plain at once that it correlates less than that."""
    coarse = align(photo, template, pose, COARSE, 4)
    return align(photo, template, coarse.pose, MEDIUM, 4) if coarse.correlation >= least else None


def occlusion_masked(photo: Pyramid, found: Detection) -> Detection:
    """Aligned and judged again without whatever lies on the piece."""
    if found.correlation >= CLEAR_CORRELATION or found.occluded is not None:
        return found
    grid = found.template.grid(MEDIUM)
    # What lay on it may have pulled the pose askew, and then the occlusion was drawn wrongly too.
    for _ in range(3):
        before, seen = found, grid.picture(photo, found.pose)
        occluded = _occlusion(grid.taught, seen, agreement(grid.texture, texture(seen, MEDIUM, grid.mask), MEDIUM))
        if not occluded.any():
            break
        found = Detection(found.template, *_refine(photo, grid.masked(occluded), before.pose, 3), occluded)
        if np.abs(found.pose - before.pose).max() < before.side / MEDIUM or found.correlation < 0.5:
            break
    return found


def align_by_rim(photo: Pyramid, expected: Detection) -> Detection:
    """For a piece on whose middle something large stands."""
    grid = expected.template.grid(MEDIUM)
    middle = cv2.circle(np.zeros(grid.size[::-1], np.float32), np.array(grid.size) // 2, round(0.4 * MEDIUM), 1, -1)
    return Detection(expected.template, *_refine(photo, grid.masked(middle), expected.pose, 6), middle)


# A bare stripe says nothing of its length, so the shape is held back by this share of the template's own pull.
STIFFNESS = 0.03
_IDENTITY = np.eye(3)
_SHAPE = np.array([1.0, 1, 0, 1, 1, 0, 0.3, 0.3])
_DAMPING = np.diag(_SHAPE + 0.1)


def _refine(photo: Pyramid, grid: Grid, start: Pose, steps: int, projective: bool = False) -> tuple[Pose, float]:
    count, from_start = 8 if projective else 6, inverse(start)

    def restrain(pull: Array, pose: Pose) -> tuple[Array, Array]:
        hold = STIFFNESS * (pull[0, 0] + pull[4, 4]) / 2 + 1e-3
        strain = _SHAPE * (from_start @ pose - _IDENTITY).ravel()[:8]
        return hold * _DAMPING[:count, :count], hold * strain[:count]

    problem = Problem(
        grid.texture,
        grid.jacobian[:count],
        grid.pixels,
        observe=lambda pose: grid.seen(photo, pose),
        weigh=lambda seen: np.repeat(agreement(grid.texture, seen, grid.pixels).ravel(), 3),
        restrain=restrain,
        least_share=0.6,
    )
    return lucas_kanade(problem, start, steps)


# A figure or a fingertip is at least this wide, so agreement is judged over that much.
OCCLUDER_SIDES = 0.15
# Textures have an energy near 0.7, so unrelated ones differ by 1.4. At this residual a pixel counts half.
HALF_RESIDUAL = 0.6
# A thing on a piece differs from the print by at least this much, in logarithms: a quarter brighter or redder.
OCCLUDER_CONTRAST = 0.22


def residual(taught: Array, seen: Array, side: float) -> Array:
    """Two (h, w, 3) textures → (h, w)."""
    return box_mean(energy(seen - taught), side * OCCLUDER_SIDES)


def agreement(taught: Array, seen: Array, side: float) -> Array:
    """Cauchy weights: near 1 where the taught texture shows, near 0 where something else does."""
    weights: Array = 1 / (1 + np.square(residual(taught, seen, side) / HALF_RESIDUAL))
    return weights


def _occlusion(taught: Image, seen: Image, trust: Array) -> Array:
    """1 where something lies on the taught picture, 0 elsewhere. `trust` is their `agreement`."""
    expected, found = (log_opponent(picture).reshape(-1, 3) for picture in (taught, seen))
    weights = np.square(trust).ravel()
    for _ in range(2):
        shares = weights / (weights.sum() + 1e-6)
        expected, found = expected - shares @ expected, found - shares @ found
        # Haze and glare flatten a picture, and its colours more than its brightness.
        gains = np.sqrt((shares @ np.square(found) + 1e-3) / (shares @ np.square(expected) + 1e-3))
        off = energy((found - expected * gains).reshape(seen.shape)).ravel()
        limit = max((OCCLUDER_CONTRAST * min(1, float(gains[0]))) ** 2, 3 * float(shares @ off))
        weights = np.where(off < limit, trust.ravel(), 0)
    blobs = ((off.reshape(trust.shape) > limit) & (trust < 0.7)).astype(np.uint8)
    # Thin lines are edges a little out of place. What is left is widened by its blur and its shadow.
    occluded: Array = cv2.dilate(cv2.morphologyEx(blobs, cv2.MORPH_OPEN, None), None).astype(np.float32)
    return occluded
