"""The one large thing in a photo, such as a board; and whether a point lies beside it, on the bare table."""

from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Point
from companion.storage.lessons import Lesson
from companion.vision.core.geometry import Pyramid, filled
from companion.vision.core.memo import per_photo
from companion.vision.core.photometry import Palette, log_opponent
from companion.vision.core.quality import lesson_photo
from companion.vision.detect.instances import FIRST_LOOK_PIXELS, Segmentation

# The network was trained on small things, so a board is looked at from afar too. Pixels along the photo.
LOOKS_PIXELS = (160, 240, FIRST_LOOK_PIXELS)
BRIDGED_PIXELS = 3
ALIKE_SHARE, LEAST_CROWD = 0.6, 4  # of the largest one's area; and so many of them
SMALL_PIXELS = 480
PATCH_PIXELS = 2  # either side of a point, at that size: a fingertip's aim
COMMON_SHARE = 0.001  # of the table: a rarer colour is a crumb's
CORNER_SPACING, CORNER_QUALITY = 0.05, 0.03  # of its width; and of the strongest corner
TABLE_SHARE = 0.8  # of a patch


@dataclass(frozen=True)
class Largest:
    outline: Array  # (n, 2): its convex hull, in the photo's pixels
    share: float  # of the photo
    solidity: float  # the share of that hull which it fills
    corners: int  # of its print, a twentieth of its size apart or more
    length: float  # in widths
    rivals: int  # other things of at least half its size
    crowd: bool  # from near by, it is several like things
    bare: Array  # a small mask: true beside it, where the colours are the table's
    shrink: float

    def is_beside(self, point: Point) -> bool:
        x, y = (np.array(point) / self.shrink).astype(int).clip(0, np.subtract(self.bare.shape[::-1], 1))
        return bool(self.bare[y, x])


@per_photo(4)
def largest_in(lesson: Lesson, name: str) -> Largest | None:
    photo = Pyramid(lesson_photo(lesson, name))
    looks = (Segmentation(photo, max(photo.size) / pixels, (0, 0, *photo.size), None) for pixels in LOOKS_PIXELS)
    seen = [[thing for thing in look.things(BRIDGED_PIXELS) if thing.whole] for look in looks]
    things = max(seen, key=lambda things: things[0].area if things else 0)
    if not things:
        return None
    hull = cv2.convexHull(things[0].outline.astype(np.float32))[:, 0]
    shrink = max(photo.size) / SMALL_PIXELS
    colours = log_opponent(photo.shrunk(shrink))
    beside = filled(hull / shrink, (colours.shape[1], colours.shape[0])) == 0
    common = (Palette(colours[beside]).share(colours) > COMMON_SHARE).astype(np.float32)
    bare = beside & (cv2.blur(common, (2 * PATCH_PIXELS + 1,) * 2) > TABLE_SHARE)
    sides = cv2.minAreaRect(hull)[1]
    apart = CORNER_SPACING * min(sides) / shrink
    inside = cv2.erode((~beside).view(np.uint8), None, iterations=round(apart))
    found = cv2.goodFeaturesToTrack(colours[..., 0].copy(), 0, CORNER_QUALITY, max(1, apart), mask=inside)
    corners = 0 if found is None else len(found)
    rivals = max(sum(thing.area > things[0].area / 2 for thing in look) for look in seen) - 1
    crowd = sum(thing.area > ALIKE_SHARE * seen[-1][0].area for thing in seen[-1]) >= LEAST_CROWD
    share = cv2.contourArea(hull) / (photo.size[0] * photo.size[1])
    return Largest(
        hull,
        share,
        things[0].area / cv2.contourArea(hull),
        corners,
        max(sides) / min(sides),
        rivals,
        crowd,
        bare,
        shrink,
    )
