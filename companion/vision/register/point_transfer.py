"""Carries taps over to a new photo of the same flat thing: SIFT, Lowe's ratio test, and a homography by RANSAC."""

import cv2
import numpy as np

from calibration.images import Array, Image, fit_within
from companion.vision.core.geometry import transform

PIXELS = 1280  # along a photo
ROOM_SHARE = 0.15  # of the taps' extent: so much around them is still the thing, and not the table
RATIO, SLACK_PIXELS, LEAST_MATCHES = 0.8, 3, 12


def carried(taps: Array, earlier: Image, later: Image) -> Array | None:
    """(n, 2) in the later photo. None if that does not show what lay around the taps, or not all of them."""
    greys = [cv2.cvtColor(fit_within(photo, PIXELS), cv2.COLOR_BGR2GRAY) for photo in (earlier, later)]
    small = taps * greys[0].shape[1] / earlier.shape[1]
    room = ROOM_SHARE * max(np.ptp(small, axis=0).max(), PIXELS / 4)
    corners = (small.min(axis=0) - room).astype(int), (small.max(axis=0) + room).astype(int)
    around = cv2.rectangle(np.zeros_like(greys[0]), *corners, 255, -1)
    (there, known), (here, seen) = map(cv2.SIFT_create().detectAndCompute, greys, (around, None))
    if min(len(there), len(here)) < LEAST_MATCHES:
        return None
    pairs = cv2.BFMatcher().knnMatch(known, seen, k=2)
    matches = np.array(
        [(there[a.queryIdx].pt, here[a.trainIdx].pt) for a, b in pairs if a.distance < RATIO * b.distance]
    )
    if len(matches) < LEAST_MATCHES:
        return None
    homography, agree = cv2.findHomography(matches[:, 0], matches[:, 1], cv2.RANSAC, SLACK_PIXELS)
    # Many keypoints may have matched one.
    if homography is None or len(np.unique(matches[agree.ravel() > 0, 1], axis=0)) < LEAST_MATCHES:
        return None
    points: Array = transform(homography, small) * later.shape[1] / greys[1].shape[1]
    return points.round() if ((points >= 0) & (points < later.shape[1::-1])).all() else None
