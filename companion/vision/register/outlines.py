"""Large four-sided outlines in a photo. They place a board that has no landmark, such as a bare grid of lines."""

import cv2
import numpy as np

from calibration.images import Array
from companion.vision.core.geometry import Pyramid, enlarging, transform
from companion.vision.detect.instances import quadrilateral

PIXELS = 900  # along the photo: a printed line is still about a pixel wide
LEAST_SHARE = 0.03  # of the photo
LINE_LEVELS, LINE_WINDOW_PIXELS = 6, 15  # by which a line is darker or lighter than what is around it
LEAST_FULLNESS = 0.85  # of the four-sided figure, that the outline's hull fills
SAME_PIXELS = 3
MOST_OUTLINES = 12


def large_quadrilaterals(photo: Pyramid) -> list[Array]:
    """Each is (4, 2), clockwise; the largest first. They bound connected lines, connected edges, or plain areas."""
    shrink = max(1, max(photo.size) / PIXELS)
    small = cv2.GaussianBlur(photo.shrunk(shrink), (3, 3), 0)
    grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
    masks = [
        cv2.adaptiveThreshold(way, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, LINE_WINDOW_PIXELS, levels)
        for way in (grey, 255 - grey)
        for levels in (LINE_LEVELS, 3 * LINE_LEVELS)
    ]
    masks += [cv2.dilate(cv2.Canny(small, levels, 3 * levels), None) for levels in (20, 50)]
    masks += [
        cv2.threshold(plane, 0, 255, cv2.THRESH_OTSU)[1] for plane in cv2.split(cv2.cvtColor(small, cv2.COLOR_BGR2LAB))
    ]
    found: list[Array] = []
    for contour in (one for mask in masks for one in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]):
        if (
            len(contour) < min(grey.shape) / 2
            or (area := cv2.contourArea(cv2.convexHull(contour))) < LEAST_SHARE * grey.size
        ):
            continue
        corners = quadrilateral(contour[:, 0], SAME_PIXELS / 2)
        full = LEAST_FULLNESS < area / (cv2.contourArea(corners.astype(np.float32)) + 1) < 1 / LEAST_FULLNESS
        if full and all(np.abs(corners - other).max() > SAME_PIXELS for other in found):
            found.append(corners)
    found.sort(key=lambda corners: -cv2.contourArea(corners.astype(np.float32)))
    return [transform(enlarging(shrink), corners) for corners in found[:MOST_OUTLINES]]
