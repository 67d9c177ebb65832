"""Finds a flat thing again at any size and slant: SIFT, Lowe's ratio test, and a homography by RANSAC."""

from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image, fit_within
from companion.vision.core.geometry import enlarging, transform

PIXELS = 1280  # along a photo
MOST_KEYPOINTS = 4000
ROOM_SHARE = 0.15  # of the taps' extent: so much around them is still the thing, and not the table
RATIO, SLACK_PIXELS, LEAST_MATCHES = 0.8, 3, 12


@dataclass(frozen=True)
class Features:
    points: Array  # (n, 2), in the picture's own pixels
    descriptors: Array  # (n, 128) bytes
    shrink: float  # of the copy that they were found in


def features_of(picture: Image, within: Array | None = None) -> Features:
    """`within` is a mask of the picture."""
    grey = cv2.cvtColor(fit_within(picture, PIXELS), cv2.COLOR_BGR2GRAY)
    mask = None if within is None else cv2.resize(within.view(np.uint8), grey.shape[::-1])
    found, descriptors = cv2.SIFT_create(MOST_KEYPOINTS).detectAndCompute(grey, mask)
    shrink = picture.shape[1] / grey.shape[1]
    if not found:
        return Features(np.zeros((0, 2)), np.zeros((0, 128), np.uint8), shrink)
    return Features(transform(enlarging(shrink), [one.pt for one in found]), descriptors.astype(np.uint8), shrink)


def homography_between(known: Features, seen: Features) -> Array | None:
    if min(len(known.points), len(seen.points)) < LEAST_MATCHES:
        return None
    pairs = cv2.BFMatcher().knnMatch(known.descriptors.astype(np.float32), seen.descriptors.astype(np.float32), k=2)
    matches = np.array([(a.queryIdx, a.trainIdx) for a, b in pairs if a.distance < RATIO * b.distance])
    if len(matches) < LEAST_MATCHES:
        return None
    there, here = known.points[matches[:, 0]], seen.points[matches[:, 1]]
    homography, agree = cv2.findHomography(there, here, cv2.RANSAC, SLACK_PIXELS * seen.shrink)
    # Many keypoints may have matched one.
    agreed = homography is not None and len(np.unique(here[agree.ravel() > 0], axis=0)) >= LEAST_MATCHES
    return np.asarray(homography) if agreed else None


def carried(taps: Array, earlier: Image, later: Image) -> Array | None:
    """Taps in a new photo of the same thing. None if that does not show what lay around them, or not all of them."""
    room = ROOM_SHARE * max(np.ptp(taps, axis=0).max(), max(earlier.shape) / 4)
    corners = (taps.min(axis=0) - room).astype(int), (taps.max(axis=0) + room).astype(int)
    around = cv2.rectangle(np.zeros(earlier.shape[:2], np.uint8), *corners, 1, -1)
    homography = homography_between(features_of(earlier, around), features_of(later))
    if homography is None:
        return None
    points = transform(homography, taps)
    return points.round() if ((points >= 0) & (points < later.shape[1::-1])).all() else None


def agreeing_pairs(here: Array, there: Array, slack: float) -> list[int]:
    """Of (n, 2) matched points, those that one view of a plane explains to within `slack` pixels (RANSAC).

    Any four pairs fit a homography, so of only a few, those count that are where they were.
    """
    if len(here) < 2 * 4:
        return [at for at in range(len(here)) if np.linalg.norm(here[at] - there[at]) < slack]
    _pose, agree = cv2.findHomography(here.astype(np.float32), there.astype(np.float32), cv2.RANSAC, slack)
    agreeing = [] if agree is None else np.flatnonzero(agree).tolist()
    return agreeing if len(agreeing) > 4 + 1 else []
