"""Looks for a loose marker that is laid on a board, such as a nozzle."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from companion.vision.classify.confidence import Separation
from companion.vision.core.geometry import Pose, Pyramid, Window, anisotropy_of, side_of
from companion.vision.core.photometry import correlation
from companion.vision.core.templates import Detection, Template
from companion.vision.detect.dense import DenseSearch
from companion.vision.register.aligner import align
from companion.vision.rows.strip import Strip

# Across it: when it is searched for, when it is judged, and for a second try at aligning. Its finer print is lost in a
# dim room.
SEARCH_PIXELS, PIXELS, FINER_PIXELS = 7, 9, 14
PLACES_GLANCED, PLACES_TRIED = 12, 4
LEAST_LEAD = 0.1  # in correlation, over the empty board at the same spot
MOST_GROWTH = 1.3


@dataclass(frozen=True)
class Marker:
    template: Template  # at a strip's scale
    likeness: Separation  # its own correlation, against the best that the boards and the tiles reach


class MarkerReader:
    def __init__(self, marker: Marker) -> None:
        self._marker, self._search = marker, DenseSearch(marker.template, SEARCH_PIXELS)
        self._side = float(min(marker.template.pyramid.size))

    def find(self, strip: Strip, window: Window) -> Detection | None:
        """With its middle in that window of the strip."""
        grid, empty = self._marker.template.grid(PIXELS), Pyramid(strip.board.picture)
        for found in self.matches(strip.pyramid, window):
            found = replace(found, confidence=self._marker.likeness.confidence(found.correlation))
            bare = correlation(grid.seen(empty, found.pose), grid.seen(strip.pyramid, found.pose))
            if found.sure and found.correlation > bare + LEAST_LEAD:
                return found
        return None

    def matches(self, picture: Pyramid, window: Window) -> Iterator[Detection]:
        # The search favours strong print, such as a fire beside the marker. A correlation does not.
        template, grid = self._marker.template, self._marker.template.grid(SEARCH_PIXELS)
        poses = islice(self._search.poses(picture, self._side, window), PLACES_GLANCED)
        for pose in sorted(poses, key=lambda pose: -correlation(grid.texture, grid.seen(picture, pose)))[:PLACES_TRIED]:
            # Where its card is the colour of the board, the aligner has no outline to hold it by, and may stray.
            tried = [align(picture, template, pose, pixels, 4).pose for pixels in (PIXELS, FINER_PIXELS)]
            judged = (align(picture, template, one, PIXELS, 0) for one in [pose, *filter(self._is_in_shape, tried)])
            yield max(judged, key=lambda found: found.correlation)

    def _is_in_shape(self, pose: Pose) -> bool:
        return abs(math.log(side_of(pose) / self._side)) < math.log(MOST_GROWTH) > math.log(anisotropy_of(pose))
