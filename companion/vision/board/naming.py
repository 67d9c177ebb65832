"""Names what is on the places of a print, once it is known where that lies."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from calibration.images import Array
from companion.vision.board.plan import Plan
from companion.vision.board.upright import Rectifier, Upright
from companion.vision.classify.places import PlaceClassifier, crops_at, places_at
from companion.vision.core.geometry import Pose, Pyramid
from companion.vision.core.photometry import in_grey


class PlaceNamer:
    def __init__(self, plan: Plan, classifier: PlaceClassifier) -> None:
        self._plan, self._classifier, self._rectifier = plan, classifier, Rectifier(plan)
        self._prints = places_at(plan.levels, plan.places)

    def upright(self, photo: Pyramid, pose: Pose, grey: bool = False) -> Upright:
        return (self._grey_rectifier if grey else self._rectifier).upright(photo, pose)

    def chances(self, view: Upright, places: Sequence[int] | None = None) -> Array:
        """For all places, or those: of nothing, of each kind, and of something that was not taught."""
        numbers = list(range(len(self._prints)) if places is None else places)
        points = self._plan.places[numbers]
        chances = self._classifier.chances(crops_at(view.picture, points), [self._prints[n] for n in numbers])
        x, y = np.rint(points).astype(int).T
        chances[~view.shown[y, x]] = np.eye(chances.shape[1])[-1]  # past the photo's edge there are only streaks
        return chances

    @cached_property
    def _grey_rectifier(self) -> Rectifier:
        return Rectifier(replace(self._plan, empty=in_grey(self._plan.empty)))
