"""What lies on each of the nine spots: nothing, a small fire, a large one, or something unclear."""

from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array
from companion.games.cat.house import House
from companion.games.cat.reader.fires import Match, Matcher
from companion.games.cat.reader.light import CHANGE_LEVELS, Lights, Scene, distances
from companion.games.cat.rules import Size

# Shares of the middle of a spot, as wide as a small token. Noise changes less than the first; a token, even one
# printed like its spot, changes more than the second.
UNTOUCHED, BARE = 0.02, 0.1
GOOD_MISFIT, MOST_MISFIT = 0.15, 0.3  # a true token has about 0.05, and 0.2 in poor light
MISFIT_WEIGHT = 1.5  # a large token's rim may be just like the spot's print, so gain alone cannot decide
TRIES = (1, 4)  # turns: a flame is nearly round, so where the likeliest fits poorly, more are tried
LEAST_PATTERN = 0.7  # a true token has about 0.95
# Shares of a small token's area: what a token must explain beyond the bare spot, and beyond the other size.
LEAST_GAIN, CLEAR_LEAD = 0.05, 0.1
MOST_OFFSET = 0.4  # of the way to the next spot
MOST_CLUTTER = 0.5  # of the rim around a token; with more, it may be part of something larger


@dataclass(frozen=True)
class Sighting:
    clear: bool
    size: Size | None = None
    covers: Array | None = None  # 1 under the token


class Spots:
    def __init__(self, house: House) -> None:
        self._house = house
        self._matchers = {size: Matcher(token) for size, token in house.tokens.items()}
        self._small_area = float(min(token.mask.sum() for token in house.tokens.values()))
        self.radius = float(np.sqrt(self._small_area / np.pi))
        self.reach = max(matcher.pixels for matcher in self._matchers.values())
        apart = np.linalg.norm(house.plan.spots[:, None] - house.plan.spots, axis=2)
        self._neighbours = np.sort(apart, axis=1)[:, 1]

    def judge(self, scene: Scene, index: int) -> Sighting:
        at, nearness = self._house.plan.spots[index], float(self._house.nearness[index])
        touched = _share(scene.touched, at, self.radius * nearness)
        if touched < UNTOUCHED:
            return Sighting(True)
        area = self._small_area * nearness**2
        for tries in TRIES:
            matches = {size: matcher.match(scene, at, nearness, tries) for size, matcher in self._matchers.items()}
            worths = {size: match.gain / area - MISFIT_WEIGHT * match.misfit for size, match in matches.items()}
            other, size = sorted(worths, key=worths.__getitem__)
            best, lead = matches[size], worths[size] - worths[other]
            gain = max(match.gain for match in matches.values()) / area
            if gain < -LEAST_GAIN or (best.misfit < GOOD_MISFIT and lead > 2 * CLEAR_LEAD):
                break
        if best.gain < LEAST_GAIN * area or best.misfit > MOST_MISFIT or best.pattern < LEAST_PATTERN:
            return Sighting(gain < -LEAST_GAIN and _is_bare(scene, at, self.radius * nearness))
        covers = self._matchers[size].covers(best, scene.changed.shape)
        clear = (
            lead > CLEAR_LEAD
            and np.linalg.norm(best.pose[:, 2] - at) < MOST_OFFSET * self._neighbours[index]
            and not _is_cluttered(scene, best, covers, self.reach + 16)
        )
        return Sighting(bool(clear), size, covers)


def _share(mask: Array, at: Array, radius: float) -> float:
    side = 2 * round(radius) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    return float(cv2.mean(cv2.getRectSubPix(mask, (side, side), (round(at[0]), round(at[1]))), disc)[0])


def _is_bare(scene: Scene, at: Array, radius: float) -> bool:
    """Whether all that changed is the light."""
    side = 2 * round(radius * 1.2) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    seen, empty = (
        cv2.getRectSubPix(picture, (side, side), tuple(at.round())) for picture in (scene.picture, scene.empty)
    )
    changed = distances(seen, Lights(empty, disc).like(seen)) > CHANGE_LEVELS**2
    return bool(changed[disc > 0].mean() < BARE and _share(scene.shown.view(np.uint8), at, radius) > 0.9)


def _is_cluttered(scene: Scene, match: Match, covers: Array, reach: int) -> bool:
    at = (round(match.pose[0, 2]), round(match.pose[1, 2]))
    token, changed = (cv2.getRectSubPix(mask, (reach | 1,) * 2, at) for mask in (covers, scene.changed))
    return bool(cv2.mean(changed, cv2.dilate(token, np.ones((5, 5), np.uint8)) - token)[0] > MOST_CLUTTER)
