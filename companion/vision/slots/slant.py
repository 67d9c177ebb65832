"""A photo's slant and its lamp, from the like things in it: all of a kind have one size, shape and brightness."""

from collections.abc import Sequence

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.geometry import Pose, Pyramid, Size, centred, linearised, pose_at
from companion.vision.core.photometry import log_opponent
from companion.vision.core.templates import COARSE, Template
from companion.vision.register.aligner import align

FOCAL_SIDES = 0.8  # of a photo's longer side. Phones and webcams have 0.65 to 1.
USUAL_TILT_RADIANS = 0.4
POSE_NOISE = 0.025  # of an aligned token's size and shape
STEPS = 8
LEAST_SPREAD = 0.2  # of the things across their row, against along it; less says nothing of the light that way
LIKE_CORRELATION = 0.6  # of two places that are printed alike but for their numbers


def printed_alike(picture: Image, places: Array, radius: int) -> list[Pose]:
    """The poses of those places that are printed like most of them, within that many pixels."""
    photo, size = Pyramid(picture), (2 * radius, 2 * radius)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, size) * np.uint8(255)
    poses = [pose_at(at, 2 * radius) for at in places]
    for pixels in (COARSE, 2 * radius, 2 * radius):
        usual = np.median([photo.sample(pose @ centred(size, 2 * radius), size) for pose in poses], axis=0)
        template = Template("", usual.astype(np.uint8), disc)
        found = [align(photo, template, pose, pixels, STEPS) for pose in poses]
        poses = [one.pose for one in found]
    return [one.pose for one in found if one.correlation > LIKE_CORRELATION]


def rectifying(kinds: Sequence[Sequence[Pose]], size: Size) -> Array:
    """The homography from a photo of that size to a view from above, given the poses in it of each kind of thing.

    Gauss–Newton on the camera's tilt, reweighted so that one stray pose has little say.
    """
    focal = FOCAL_SIDES * max(size)
    camera = np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]])

    def homography(tilt: Array) -> Array:
        turned: Array = camera @ cv2.Rodrigues(np.append(tilt, 0))[0] @ np.linalg.inv(camera)
        return turned

    def residuals(tilt: Array) -> Array:
        shapes = [np.array([_shape(homography(tilt) @ pose) for pose in poses]) for poses in kinds if poses]
        return np.asarray(np.concatenate([(each - each.mean(axis=0)).ravel() for each in shapes]) / POSE_NOISE)

    tilt, nudge = np.zeros(2), 1e-4
    for _ in range(STEPS):
        off = residuals(tilt)
        jacobian = np.array([residuals(tilt + nudge * way) - off for way in np.eye(2)]) / nudge
        weighted, prior = jacobian / (1 + np.square(off / 2)), 1 / USUAL_TILT_RADIANS**2
        step = np.linalg.solve(weighted @ jacobian.T + prior * np.eye(2), weighted @ off + prior * tilt)
        tilt = (tilt - step).clip(-2 * USUAL_TILT_RADIANS, 2 * USUAL_TILT_RADIANS)
    return homography(tilt)


def falloff(pictures: Sequence[tuple[Array, Sequence[Sequence[Pose]]]]) -> Array:
    """How the logarithm of the light changes with x and y, given pictures in that light, each with its kinds."""
    size, places, levels = (COARSE, COARSE), [], []
    for photo, poses in ((Pyramid(picture), poses) for picture, kinds in pictures for poses in kinds if poses):
        middles = np.array([log_opponent(photo.sample(pose @ centred(size, 2 * COARSE), size)) for pose in poses])
        level = np.median((middles - np.median(middles, axis=0))[..., 0], axis=(1, 2))
        at = np.array([pose[:2, 2] for pose in poses])
        places.append(at - at.mean(axis=0))
        levels.append(level - level.mean())
    return np.asarray(np.linalg.lstsq(np.vstack(places), np.concatenate(levels), rcond=LEAST_SPREAD)[0])


def _shape(pose: Pose) -> tuple[float, float, float]:
    """Its size as a logarithm, and how it is stretched along and across its own axes."""
    linear = linearised(pose)[:2, :2]
    (wide, sheared), (_, high) = linear.T @ linear
    return np.log(wide * high - sheared**2 + 1e-9) / 4, (wide - high) / (wide + high) / 2, sheared / (wide + high)
