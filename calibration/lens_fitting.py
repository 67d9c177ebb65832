"""Fits a lens to views of the sheet."""

from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from calibration.images import Array
from calibration.lens import Lens
from calibration.photos import Photo
from calibration.problems import Problem
from calibration.sheet import Sheet, Sighted

LEAST_VIEWS = 6
MOST_VIEWS = 60
SAME_VIEW_SHARE = 0.02  # of the photo's long side: corners that moved less add nothing
LEAST_TILT_DEGREES = 12  # between two views; with the sheet always level, distance and focal length look alike
MOST_ERROR_PIXELS = 1.5
STRAY_VIEW_FACTOR = 3  # times the median error: the sheet was bent or moving


@dataclass(frozen=True)
class Fit:
    lens: Lens
    rms: float  # in the pixels of the photos as they came, as is fx
    fx: float
    views: list[str]


class LensViews:
    """Keeps only each view's corners, never the photo."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._views: list[tuple[str, Sighted]] = []
        self._shape: tuple[int, int, float] | None = None

    def __len__(self) -> int:
        return len(self._views)

    def add(self, name: str, photo: Photo) -> None:
        """Raises BadInput, with the reason, where the view is of no use."""
        shape = photo.image.shape[1], photo.image.shape[0], photo.scale
        if self._shape not in (None, shape):
            raise Problem(
                f"{name} has another size than the first view. Use one camera, at one size.", "view_of_another_size"
            )
        if len(self) >= MOST_VIEWS:
            raise Problem(f"{name} is not needed: {MOST_VIEWS} views are plenty.", "enough_views")
        view = self._sheet.find(photo.image)
        if view is None:
            raise Problem(
                f"{name} does not show enough of the sheet. Hold it flat and still, in view.", "sheet_not_seen"
            )
        if any(_moved(view, earlier) < SAME_VIEW_SHARE * max(shape) for _, earlier in self._views):
            raise Problem(f"{name} is too similar to an earlier view. Move the sheet, and tilt it.", "view_too_similar")
        self._views.append((name, view))
        self._shape = shape

    def fit(self) -> Fit:
        views = self._views
        for last_try in (False, True):
            if self._shape is None or len(views) < LEAST_VIEWS:
                raise Problem(
                    f"Too few different views of the sheet: {len(views)}, and {LEAST_VIEWS} are needed. "
                    "Show it in the middle and in each corner, tilted in different ways.",
                    "too_few_views",
                )
            width, height, scale = self._shape
            rms, matrix, distortion, turns, errors = _calibrate([view for _, view in views], (width, height))
            kept = [view for view, e in zip(views, errors, strict=True) if e <= STRAY_VIEW_FACTOR * np.median(errors)]
            if last_try or len(kept) == len(views):
                break
            views = kept
        normals = [cv2.Rodrigues(turn)[0][:, 2] for turn in turns]
        if min(abs(one @ other) for one, other in combinations(normals, 2)) > np.cos(np.radians(LEAST_TILT_DEGREES)):
            raise Problem(
                "The views are too similar: the sheet always faces the same way. Tilt it in some of them.",
                "too_few_views",
            )
        if not rms <= MOST_ERROR_PIXELS:
            raise Problem(
                f"No lens fits these views (error {rms:.1f} pixels). Glue the sheet to something stiff.", "no_lens_fits"
            )
        (fx, _, cx), (_, fy, cy), _ = matrix.tolist()
        longest = round(max(width, height) / scale)
        lens = Lens(width, height, fx, fy, cx, cy, tuple(distortion.ravel().tolist()), longest)
        return Fit(lens, rms / scale, fx / scale, [name for name, _ in views])


def _calibrate(views: list[Sighted], size: tuple[int, int]) -> tuple[float, Array, Array, list[Array], Array]:
    try:
        rms, matrix, distortion, turns, *_, errors = cv2.calibrateCameraExtended(
            [view.on_sheet for view in views], [view.in_photo for view in views], size, None, None
        )
    except cv2.error:
        raise Problem(
            "No lens fits these views. Take them again, with the whole sheet in view.", "no_lens_fits"
        ) from None
    return rms, matrix, distortion, turns, errors.ravel()


def _moved(view: Sighted, earlier: Sighted) -> float:
    """How far the corners that both show have moved, in pixels."""
    here, there = np.nonzero((view.on_sheet[:, None] == earlier.on_sheet[None]).all(axis=2))
    return float(np.linalg.norm(view.in_photo[here] - earlier.in_photo[there], axis=1).mean()) if len(here) else np.inf
