"""What is wrong with the camera's view. Distance and slant are measured on a sheet of paper lying on the table."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from calibration.images import Array, Image, fit_within
from calibration.sheet import SQUARE_MM, Sheet, paper_size

# The last two show only on things that were taught, so they are not found here.
Flaw = Literal["too_dark", "glare", "out_of_focus", "too_far", "too_steep", "mirrored", "colours_swapped"]

LEAST_LIGHT_LEVEL = 70  # of the brightest twentieth; below it, noise hides the colours
CLIPPED_LEVEL = 252
MOST_GLARE_SHARE = 0.01  # about a card's worth of the table
MOST_BLUR_PIXELS = 2.0  # the sigma of an edge; a tile's five positions are some 12 pixels apart
LEAST_PIXELS_A_MM = 1.3  # a 16 mm die is then 20 pixels wide
MOST_SLANT_DEGREES = 25  # past it, standing pieces hide their neighbours
REBLUR_PIXELS = 2.0
LEAST_EDGE_SLOPE = 3.0  # levels a pixel; a bare table has nothing steeper to judge the focus by
SEARCH_PIXELS = 640


@dataclass(frozen=True)
class Aim:
    flaws: tuple[Flaw, ...]
    blur: float | None
    pixels_a_mm: float | None  # None, as is the slant, where no sheet lies in view
    slant: float | None


def check_aim(image: Image, paper: str = "a4") -> Aim:
    grey, small = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), fit_within(image, SEARCH_PIXELS)
    shrunk = small.shape[1] / image.shape[1]
    clipped, corners = (small.min(axis=2) >= CLIPPED_LEVEL).astype(np.uint8), _paper_corners(small)
    if corners is not None:  # white paper may well be clipped
        cv2.fillConvexPoly(clipped, corners.round().astype(np.int32), 0)
    scale = slant = None
    if (stretch := _stretch(image, None if corners is None else corners / shrunk, paper)) is not None:
        most, least = np.linalg.svd(stretch, compute_uv=False)
        scale, slant = float(np.sqrt(most * least)), float(np.degrees(np.arccos(least / most)))
    blur = edge_blur(grey)
    found: dict[Flaw, bool] = {
        "too_dark": bool(np.percentile(small.max(axis=2), 95) < LEAST_LIGHT_LEVEL),
        "glare": bool(clipped.mean() > MOST_GLARE_SHARE),
        "out_of_focus": blur is not None and blur > MOST_BLUR_PIXELS,
        "too_far": scale is not None and scale < LEAST_PIXELS_A_MM,
        "too_steep": slant is not None and slant > MOST_SLANT_DEGREES,
    }
    return Aim(tuple(flaw for flaw, there in found.items() if there), blur, scale, slant)


def edge_blur(grey: Array) -> float | None:
    """The sigma of the sharpest edges, in pixels. Blurred once more, a sharp edge loses more of its slope."""

    def slope(sigma: float) -> Array:
        smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), sigma)
        steepness: Array = cv2.magnitude(*(cv2.Sobel(smooth, -1, dx, 1 - dx, scale=1 / 8) for dx in (1, 0)))
        return steepness

    # Both are smoothed against noise, and Sobel's own width adds about 0.6 pixels.
    fine, coarse = slope(1.0), slope(np.hypot(1.0, REBLUR_PIXELS))
    crests = (coarse >= cv2.dilate(coarse, np.ones((5, 5), np.uint8))) & (coarse > LEAST_EDGE_SLOPE)
    if crests.sum() < 4:
        return None
    steepest = crests & (coarse >= np.percentile(coarse[crests], 70))
    ratio = max(float(np.median(fine[steepest] / coarse[steepest])), 1.01)
    return float(np.sqrt(max(REBLUR_PIXELS**2 / (ratio**2 - 1) - 1.0 - 0.6**2, 0)))


def _stretch(image: Image, corners: Array | None, paper: str) -> Array | None:
    """The 2 by 2 matrix from millimetres on the table to pixels."""
    if sighted := Sheet().find(image):
        on_table, in_photo = sighted.on_sheet[:, :2] * SQUARE_MM, sighted.in_photo
    elif corners is not None:
        sides = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1)
        first, second = sorted(paper_size(paper), reverse=bool(sides[0] + sides[2] > sides[1] + sides[3]))
        on_table, in_photo = np.array([(0, 0), (first, 0), (first, second), (0, second)]), corners
    else:
        return None
    fitted: Array = np.linalg.lstsq(on_table - on_table.mean(axis=0), in_photo - in_photo.mean(axis=0), rcond=None)[0]
    return fitted


def _paper_corners(small: Image) -> Array | None:
    """The largest white four-sided thing that lies wholly in view."""
    whiteness = cv2.GaussianBlur(small.min(axis=2), (5, 5), 0)
    level = (np.median(whiteness) + np.percentile(whiteness, 99.5)) / 2
    outlines = cv2.findContours((whiteness > level).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    for outline in sorted(outlines, key=cv2.contourArea, reverse=True)[:3]:
        corners = cv2.approxPolyDP(outline, 0.02 * cv2.arcLength(outline, True), True).reshape(-1, 2)
        inside = (corners > 1).all() and (corners < np.array(whiteness.shape[::-1]) - 2).all()
        large = cv2.contourArea(outline) > 0.01 * whiteness.size
        if len(corners) == 4 and inside and large and cv2.contourArea(corners) > 0.95 * cv2.contourArea(outline):
            found: Array = corners.astype(np.float64)
            return found
    return None
