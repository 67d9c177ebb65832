"""A large flat thing, as it was taught."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.core.geometry import Size

# These stand in for the table, whose colour is not known, when a thing's outline is learnt.
ANY_TABLES = ((25, 25, 25), (235, 235, 235), (60, 110, 170), (150, 110, 70))


@dataclass(frozen=True)
class Board:
    """An upright picture of it, with a little room around it."""

    picture: Image
    solid: Array  # true on the board; false around it and in its holes
    steady: Array  # false where play changes how it looks
    looks: tuple[Image, ...] = ()  # the picture with something on it that play often puts there

    @property
    def size(self) -> Size:
        return self.picture.shape[1], self.picture.shape[0]

    def on(self, table: Iterable[float]) -> Image:
        laid: Image = cv2.copyTo(
            self.picture, self.solid.view(np.uint8), cv2.add(np.zeros_like(self.picture), (*map(float, table), 0))
        )
        return laid
