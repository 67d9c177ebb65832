"""Which rolls show the same face, with nobody saying: agglomerative clustering of their residuals."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import combinations
from statistics import median

import numpy as np

from calibration.images import Array
from companion.vision.classify.catalogue import Catalogue
from companion.vision.dice.faces import ROUGH_PIXELS, best_fit
from companion.vision.dice.lesson import SAME_FACE, SAME_LOOK
from companion.vision.dice.photos import Candidate

Group = tuple[int, ...]

MOST_ROLLS = 60  # each is held against every other. Three of six faces each take about 33 throws.
# A residual is 1 less a correlation. Most rolls have a twin, so the nearest neighbours show what this camera leaves
# between two rolls of one face. A group may spread over so many times that. Two groups of one face cost a tap, but one
# group of two faces costs several.
SPREAD = 2.5
LEAST_RESIDUAL = 0.004  # what sampling alone leaves


def alike_rolls(rolls: Sequence[Candidate]) -> list[list[Candidate]]:
    """In the order in which each face first came up."""
    residuals = np.ones((len(rolls), len(rolls)))
    for one, other in combinations(range(len(rolls)), 2):
        residuals[one, other] = residuals[other, one] = _residual(rolls[one], rolls[other])
    return [[rolls[number] for number in group] for group in _clusters(residuals)] if rolls else []


def show_one_face(earlier: Candidate, later: Candidate) -> bool:
    """Or two that look much alike."""
    return _residual(earlier, later) < 1 - SAME_LOOK


@lru_cache(maxsize=MOST_ROLLS**2)
def _residual(earlier: Candidate, later: Candidate) -> float:
    fit = best_fit(later.near, Catalogue([earlier.template()], ROUGH_PIXELS), later.starts)
    return max(1 - fit.correlation, LEAST_RESIDUAL)


def _clusters(residuals: Array) -> list[Group]:
    most = min(SPREAD * float(np.median(residuals.min(axis=1))), 1 - SAME_FACE)
    groups: list[Group] = [(number,) for number in range(len(residuals))]

    @cache
    def apart(pair: tuple[Group, Group]) -> float:
        return float(median(residuals[one, other] for one in pair[0] for other in pair[1]))

    while len(groups) > 1 and apart(nearest := min(combinations(groups, 2), key=apart)) <= most:
        groups = sorted([tuple(sorted(nearest[0] + nearest[1])), *(one for one in groups if one not in nearest)])
    return groups
