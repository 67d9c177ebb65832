"""Fits the pieces of one pack to a photo: within an outline, about a place, or wherever the template search points."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from calibration.images import Array
from companion.vision.classify.catalogue import Classifier, Guess
from companion.vision.core.geometry import (
    UNIT_CORNERS,
    UNIT_SIDES,
    Pose,
    Pyramid,
    Window,
    anisotropy_of,
    between,
    centred,
    inverse,
    pose_at,
    shifting,
    side_of,
    transform,
)
from companion.vision.core.templates import COARSE, FINE, MEDIUM, Detection, Template
from companion.vision.detect.discs import FAINT_DISC, PLAIN_DISC, DiscBank, DiscSearch, learn_discs
from companion.vision.pieces.pack import Pack, TaughtCatalogue
from companion.vision.register.aligner import CLEAR_CORRELATION, align, occlusion_masked

LEAST_SIDE_PIXELS = 20  # a smaller piece shows no print to tell it by
SIZE_STEP = 1.18  # a disc still matches half a step from its size
MOST_ANISOTROPY = 1.6  # seen from 45°, a square is drawn 1.4 times as wide as deep
# Pieces may touch, and crops may be loose, but two pieces do not share more than this of their area.
MOST_OVERLAP = 0.3
# Correlations. A piece reaches the first even under a figure, and bare table does not. Below the second a match may be
# a piece shifted or turned so that half of it fits. A round emblem reaches the third only in its right turn.
HOPEFUL, WELL_SEEN, PLAIN_BACK = 0.33, 0.72, 0.96
PLAIN_VIEW = 0.85  # a match this good has no better one at its place
MOST_PEAKS, QUARTER_PATTERNS = 300, 20
TAKEN_SIDES = 0.7  # no piece has its middle this near to another's
# A piece lies where its neighbour or its outline suggests, give or take so much.
NUDGES = [shifting(*slide) for slide in ((0, 0), *(UNIT_SIDES * 0.24))]
RESTARTS = [pose_at(slide, side) for side in (1, 0.92, 1.09) for slide in ((0, 0), *(UNIT_SIDES * 0.16))]

Judge = Callable[[Detection], Detection | None]  # gives a match as it is believed, if it is


@dataclass(frozen=True)
class Effort:
    disc: float  # the least correlation at a disc
    closer: float  # and on a closer look
    patience: int  # so many places in a row without a piece in plain view end the search
    blank: float = 0.25  # what a place counts that is not even worth aligning


# For pieces in plain view; and for those in glare, at a slant or under a figure.
QUICK, THOROUGH = Effort(PLAIN_DISC, 0.62, 4), Effort(FAINT_DISC, 0.3, 6)


class Finder:
    def __init__(self, pack: Pack, pixels: int = FINE) -> None:
        """`pixels` is the resolution at which its pieces are told apart."""
        self.pack, self._pixels = pack, pixels
        self._quarters: dict[Template, DiscBank] = {}
        self._know([])

    def add_example(self, example: Template) -> None:
        self._know([*self._examples, example])

    def _know(self, examples: list[Template]) -> None:
        self._examples: list[Template] = examples
        self.catalogue = TaughtCatalogue(self.pack, examples)
        self.classifier = Classifier(self.catalogue, self.pack.calibration, self._pixels)

    def search(
        self, discs: DiscSearch, taken: Iterable[Detection], effort: Effort, judge: Judge
    ) -> Iterator[Detection]:
        """The one template search. Matches that are well seen come at once, and the others last, best first."""
        misses, taken, doubtful = 0.0, list(taken), []
        peaks = discs.peaks(effort.disc) if effort.disc >= PLAIN_DISC else discs.reranked(effort.disc)
        for peak in islice(peaks, MOST_PEAKS):
            if any(math.dist(peak, one.centre) < TAKEN_SIDES * one.side for one in taken):
                continue
            listed = [one for one in discs.matches(peak, 2) if one.correlation > effort.closer]
            guesses = [(one.correlation, self.catalogue.templates[one.template], one.pose) for one in listed]
            match = self._fitted(discs.photo, _leading(guesses), max(HOPEFUL, effort.closer - 0.15))
            match = match and judge(match)
            if match and match.score >= WELL_SEEN:
                misses = 0
                taken.append(match)
                yield match
                continue
            doubtful += [match] if match else []
            if (misses := misses + (1 if listed else effort.blank)) >= effort.patience:
                break
        yield from _best_first(doubtful)

    def at(self, photo: Pyramid, place: Detection, judge: Judge, least: float = HOPEFUL) -> Detection | None:
        """The piece that lies about there, if its thumbnail correlates at least so well."""
        listed = self.catalogue.rough.shortlist(photo, place.template, [place.pose], 3)
        if not listed or listed[0][0] < WELL_SEEN:
            listed = self.catalogue.rough.shortlist(photo, place.template, [place.pose @ nudge for nudge in NUDGES], 3)
        if not listed or listed[0][0] < least:
            return None
        matches = [self._fitted(photo, _leading(listed))]
        if not matches[0] or matches[0].score < PLAIN_VIEW:  # a figure or a look-alike pulls a coarse alignment away
            listed = self.catalogue.shortlist(photo, place.template, [place.pose], 4)
            aligned = _best_first(align(photo, *guess, MEDIUM, 2) for guess in _leading(listed))
            masked = [occlusion_masked(photo, one) for one in aligned[:2] if one.correlation > 0.6 * HOPEFUL]
            if masked and max(one.score for one in masked) < HOPEFUL:
                masked += self.catalogue.beneath(photo, masked[0], masked, 2)
            matches += [one for one in masked if _is_shapely(photo, one)]
        return next(filter(None, map(judge, _best_first(filter(None, matches))[:2])), None)

    def still_at(self, photo: Pyramid, old: Detection, judge: Judge) -> Detection | None:
        """The piece that is well seen just where that one lay. Half of one that was moved still matches."""
        listed = self.catalogue.rough.shortlist(photo, old.template, [old.pose], 2)
        match = self._fitted(photo, _leading([guess for guess in listed if guess[0] > HOPEFUL]), QUICK.closer - 0.1)
        return judge(match) if match and match.score >= WELL_SEEN else None

    def fitted_about(self, photo: Pyramid, place: Detection, judge: Judge) -> Detection | None:
        """That very template. What stands on it may have pulled its place aside."""
        matches = (self._fitted(photo, [(place.template, place.pose @ nudge)]) for nudge in NUDGES)
        return next(filter(None, map(judge, filter(None, matches))), None)

    def by_its_quarters(
        self, photo: Pyramid, template: Template, side: float, window: Window | None
    ) -> Iterator[Detection]:
        """Where that piece may lie with its middle hidden; the likeliest first."""
        if template not in self._quarters:
            size = (round(template.pose[0, 0] / 2),) * 2
            poses = (template.pose @ pose_at(at, 0.5) @ centred(size, size[0]) for at in UNIT_CORNERS / 2)
            quarters = [Template("", template.pyramid.sample(pose, size)) for pose in poses]
            self._quarters[template] = learn_discs(quarters, QUARTER_PATTERNS, self.pack.discs.across)
        discs = DiscSearch(photo, self._quarters[template], side / 2, window)
        for match in (match for peak in discs.reranked(FAINT_DISC) for match in discs.matches(peak, 3)):
            yield Detection(template, match.pose @ inverse(pose_at(UNIT_CORNERS[match.template] / 2, 0.5)))

    def within(self, photo: Pyramid, corners: Array, judge: Judge) -> Detection | None:
        """The piece that has about that outline, at whatever size and slant."""
        listed = []
        for shape in {tuple(np.sort(one.extent).round(1)): one for one in self.catalogue.templates}.values():
            for quarters in range(2):
                pose = between(UNIT_CORNERS * shape.extent, np.roll(corners, quarters, axis=0))
                if anisotropy_of(pose) < MOST_ANISOTROPY:
                    listed += self.catalogue.shortlist(photo, shape, [pose @ move for move in RESTARTS], 3)
        match = self._fitted(photo, _leading(sorted(listed, key=lambda guess: -guess[0])[:3]))
        return match and judge(match)

    def _fitted(
        self, photo: Pyramid, guesses: Iterable[tuple[Template, Pose]], least: float = HOPEFUL
    ) -> Detection | None:
        """The best of those guesses, aligned coarse to fine, and without whatever lies on it."""
        coarse = (align(photo, *guess, COARSE, 4) for guess in guesses if side_of(guess[1]) > LEAST_SIDE_PIXELS)
        best = max(coarse, key=lambda match: match.correlation, default=None)
        if best is None or best.correlation < least:
            return None
        is_back = best.label == self.pack.back  # whose exact pose is of no use
        if not is_back or best.correlation < PLAIN_BACK:
            best = self._unstuck(photo, align(photo, best.template, best.pose, MEDIUM, 3))
            best = self.catalogue.upright(photo, best) if best.correlation >= WELL_SEEN and not is_back else best
        if not _is_shapely(photo, best):
            return None
        return best if best.label == self.pack.back else occlusion_masked(photo, best)

    def _unstuck(self, photo: Pyramid, match: Detection) -> Detection:
        """A disc tells little more than the bold lines, and those hold the aligner wherever it starts."""
        if match.correlation >= (PLAIN_VIEW if match.label == self.pack.back else CLEAR_CORRELATION):
            return match
        poses = [match.pose]
        if match.correlation >= 2 * HOPEFUL:
            poses += [pose_at(match.centre, match.side, match.degrees) @ move for move in RESTARTS]
        for _, template, pose in self.catalogue.shortlist(photo, match.template, poses, 1):
            if template is not match.template or not np.allclose(pose, match.pose):
                match = max(match, align(photo, template, pose, MEDIUM, 4), key=lambda one: one.correlation)
        return match


def _leading(listed: Sequence[Guess]) -> list[tuple[Template, Pose]]:
    """Those of a shortlist that aligning may bring to the top. The better the first, the fewer."""
    return [guess[1:] for guess in listed if guess[0] >= listed[0][0] - min(0.15, max(0, PLAIN_VIEW - listed[0][0]))]


def _best_first(matches: Iterable[Detection]) -> list[Detection]:
    return sorted(matches, key=lambda match: -match.score)


def _is_shapely(photo: Pyramid, match: Detection) -> bool:
    """Whether a camera can draw it so, and most of it is in the photo."""
    return anisotropy_of(match.pose) < MOST_ANISOTROPY and bool(
        photo.shows(transform(match.pose, UNIT_CORNERS / 2)).all()
    )


def is_free(match: Detection, taken: Iterable[Detection]) -> bool:
    return all(match.overlap(other) < MOST_OVERLAP for other in taken)


def apart(matches: Iterable[Detection]) -> list[Detection]:
    """Non-maximum suppression: of matches that lie on each other, the first."""
    kept: list[Detection] = []
    for match in matches:
        if is_free(match, kept):
            kept.append(match)
    return kept
