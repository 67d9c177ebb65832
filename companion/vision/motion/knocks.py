"""Tells a knock on the table or the camera from things that move on it: sparse optical flow, and RANSAC."""

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.geometry import enlarging, inverse
from companion.vision.motion.arms import Thumbnail

CELLS, LEAST_CELLS_SHARE = (8, 5), 0.35  # that have motion in them; one arm crosses fewer
# Lengths are in pixels of a thumbnail.
CORNERS, CORNER_SPACING, WINDOW = 80, 12, (15, 15)
SLACK_PIXELS, LEAST_AGREEING = 0.3, 0.4
LEAST_SHIFT_PIXELS = 0.1  # less moves no edge noticeably
FINER = 4  # a checked cloth has to be laid over itself more exactly than a thumbnail can tell


def is_widespread(motion: Array) -> bool:
    cells = cv2.resize(motion.view(np.uint8) * np.uint8(255), CELLS, interpolation=cv2.INTER_AREA)
    return bool(np.count_nonzero(cells) >= LEAST_CELLS_SHARE * cells.size)


def knock_between(frames: tuple[Image, Image], views: tuple[Thumbnail, Thumbnail]) -> Array | None:
    """The homography from one frame to the next, if the whole picture has moved."""
    then, now = (cv2.cvtColor(view.picture, cv2.COLOR_BGR2GRAY) for view in views)
    corners = cv2.goodFeaturesToTrack(then, CORNERS, 0.01, CORNER_SPACING)
    rough = _followed(then, now, corners, corners, SLACK_PIXELS) if corners is not None else None
    if rough is None or np.abs(cv2.transform(corners, rough[:2]) - corners).max() < LEAST_SHIFT_PIXELS:
        return None
    size, to_finer = (FINER * then.shape[1], FINER * then.shape[0]), enlarging(FINER)
    starts, ends = (cv2.transform(corners, move[:2]) for move in (to_finer, to_finer @ rough))
    then, now = (cv2.cvtColor(cv2.resize(frame, size), cv2.COLOR_BGR2GRAY) for frame in frames)
    fine, to_frame = _followed(then, now, starts, ends, 2 * SLACK_PIXELS), enlarging(frames[0].shape[1] / size[0])
    return None if fine is None else to_frame @ fine @ inverse(to_frame)


def moved_along(picture: Image, knock: Array, frame: Image) -> Image:
    """A picture from before the knock, as it lies in that frame."""
    size = frame.shape[1::-1]
    moved: Image = cv2.warpAffine(picture, knock[:2], size, frame.copy(), cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT)
    return moved


def _followed(then: Image, now: Image, corners: Array, guesses: Array, slack: float) -> Array | None:
    """The similarity on which enough of the corners agree."""
    if len(corners) < CORNERS / 8:
        return None
    flags = cv2.OPTFLOW_USE_INITIAL_FLOW
    found = cv2.calcOpticalFlowPyrLK(then, now, corners, guesses.copy(), winSize=WINDOW, maxLevel=2, flags=flags)[0]
    move, agreeing = cv2.estimateAffinePartial2D(corners, found, ransacReprojThreshold=slack)
    return np.vstack([move, (0, 0, 1)]) if move is not None and agreeing.mean() >= LEAST_AGREEING else None
