"""Which of the taught templates lies at a place, set against its look-alikes; and how sure that is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from calibration.images import Array
from companion.vision.classify.confidence import Separation, augmented_view, logistic
from companion.vision.classify.pairwise import Comparison, Outcome
from companion.vision.core.geometry import UNIT_SIDES, Pose, Pyramid, centred, inverse, pose_at, stretching, turned
from companion.vision.core.templates import FINE, MEDIUM, RIM_SIDES, SURE, Detection, Template
from companion.vision.register.aligner import align, occlusion_masked

THUMB_PIXELS = PIXEL_STEP = 24
# Aligning and masking make up at most this much correlation against the head of a shortlist.
LISTED_CORRELATION = 0.3
# A template that falls short of the best score by more than this share of it is no look-alike.
RIVAL_SHORTFALL = 0.22
# A small mark changes the correlation by less than this, so the score alone cannot be trusted with it.
SMALL_MARK_CORRELATION = 0.04
# With less of their differences in view, a pairwise test says nothing.
LEAST_VISIBLE = 0.2
# Crops of one shape of piece differ in their proportions by up to this factor.
SAME_SHAPE = 1.2
# Templates this alike are always set against each other.
TWIN_CORRELATION, MOST_TWINS = 0.86, 6
ASKEW_CORRELATION = 0.7  # with itself or another turned by 45°: its print does not say how a piece is turned
ASTRAY_PERSPECTIVE = 0.05  # between two crops, across a side. Another mark alone pulls a fit by less.
# Two crops of one print may be this differently framed.
REFRAMINGS = [pose_at(shift, side) for side in (0.9, 1, 1.1) for shift in ((0, 0), *(UNIT_SIDES * 0.12))]
# Another copy of a piece, really photographed, correlates up to this much less than an augmented view of the first.
COPY_SHORTFALL = 0.17
FIGURE_SHORTFALL = 0.07  # and so much less again where a figure stands on the best of its print
SPECK = 0.03  # square sides: misprints well below this are all alike. The leg of an R, or a pip, is half of it.
CALIBRATION_VIEWS = 36

Guess = tuple[float, Template, Pose]  # with its correlation before aligning


@dataclass(frozen=True)
class Calibration:
    correlation: Separation  # of a piece's own template, against unrelated print
    lead: Separation  # in the pairwise test with its nearest look-alike
    misprint: Separation  # under its own template, against under that look-alike; as a logarithm

    def log_odds(self, found: Detection) -> float:
        """That it is its template or a look-alike, and no unrelated print."""
        return self.correlation.log_odds(found.correlation + min((1 - found.visible) / 3, FIGURE_SHORTFALL))


class Catalogue:
    """Templates in quarter turns. With fewer pixels it tells them apart less well, but forgives a rougher pose."""

    def __init__(self, templates: Sequence[Template], pixels: int = THUMB_PIXELS) -> None:
        self.templates, self._pixels = templates, pixels
        self._askew: dict[Template, bool] = {}
        self._twins: dict[Template, list[Detection]] = {}
        thumbs = [_thumb(each.pyramid, each, each.pose, pixels) for each in templates]
        self._thumbs = np.array([np.rot90(thumb, -quarters).ravel() for thumb in thumbs for quarters in range(4)])
        self._extents = np.array([each.extent[::way] for each in templates for way in (1, -1, 1, -1)])

    @cached_property
    def rough(self) -> "Catalogue":
        return Catalogue(self.templates, THUMB_PIXELS // 2)

    def shortlist(
        self, photo: Pyramid, shape: Template, poses: Sequence[Pose], most: int, occluded: Array | None = None
    ) -> list[Guess]:
        """The likeliest templates and quarter turns for the outline of that shape, each at the best of those poses."""
        stretches = shape.extent / self._extents
        by_pose = (
            np.array([_thumb(photo, shape, pose, self._pixels, occluded).ravel() for pose in poses]) @ self._thumbs.T
        )
        by_pose[:, np.maximum(*stretches.T) > SAME_SHAPE * np.minimum(*stretches.T)] = -1
        scores, best = by_pose.max(axis=0), by_pose.argmax(axis=0)
        return [
            (float(scores[n]), self.templates[n // 4], turned(poses[best[n]] @ stretching(*stretches[n]), n % 4 * 90))
            for n in np.argsort(-scores)[:most].tolist()
            if scores[n] > 0
        ]

    def contenders(self, photo: Pyramid, tried: Sequence[Detection], most: int = 8) -> list[Detection]:
        """Of those matches at one place and the look-alikes of the first, the ones that may be there; best first."""
        matches = list(tried)
        listed = self.shortlist(photo, matches[0].template, [matches[0].pose], most)
        for alike, template, pose in listed:
            close = alike > listed[0][0] - _doubt(listed[0][0], LISTED_CORRELATION)
            if close and not is_among(matches, template, pose):
                matches.append(occlusion_masked(photo, align(photo, template, pose, MEDIUM, 3)))
        leader = max(matches, key=lambda match: match.score)
        matches.sort(key=lambda match: -match.score)
        least = leader.score - _doubt(leader.score, RIVAL_SHORTFALL * abs(leader.score))
        kept = [match for match in matches if match.score >= least]
        for twin in self.twins(leader.template):
            pose = leader.pose @ twin.pose
            same = next((match for match in kept if is_among([match], twin.template, pose)), None)
            if same is None:
                kept.append(occlusion_masked(photo, align(photo, twin.template, pose, MEDIUM, 0)))
            elif same is not leader and same.visible == 1 and np.abs(twin.pose[2, :2]).max() > ASTRAY_PERSPECTIVE:
                # A crop with one corner astray fits only in perspective, which the pose from teaching has.
                posed = align(photo, twin.template, pose, MEDIUM, 0)
                kept[kept.index(same)] = max(same, posed, key=lambda match: match.correlation)
        return kept

    def beneath(self, photo: Pyramid, found: Detection, tried: Sequence[Detection], most: int) -> list[Detection]:
        """More matches, chosen by what is not occluded: a figure looks like one template's house and another's pip."""
        listed = self.shortlist(photo, found.template, [found.pose], most, found.occluded) if found.visible < 1 else []
        fresh = (guess for guess in listed if not is_among(tried, *guess[1:]))
        return [occlusion_masked(photo, align(photo, template, pose, MEDIUM, 0)) for _, template, pose in fresh]

    def upright(self, photo: Pyramid, match: Detection) -> Detection:
        """A disc matches in any turn, and a square matches a diamond. Only the piece's corners tell."""
        template = match.template
        if template not in self._askew:
            listed = self.shortlist(template.pyramid, template, [turned(template.pose, 45)], 1)
            self._askew[template] = any(
                align(template.pyramid, *guess[1:]).correlation > ASKEW_CORRELATION for guess in listed
            )
        if not self._askew[template]:
            return match
        listed = [
            guess for by in range(15, 90, 15) for guess in self.shortlist(photo, template, [turned(match.pose, by)], 1)
        ]
        turns = [align(photo, *guess[1:], MEDIUM, 2) for guess in listed if guess[0] > ASKEW_CORRELATION]
        best = max([match, *turns], key=lambda one: one.score)
        return match if best is match else align(photo, best.template, best.pose, MEDIUM, 3)

    def twins(self, template: Template) -> list[Detection]:
        """The templates that differ from this one by a mark at most, each posed on it.

        A shortlist can miss them: a crop that is a little off costs more correlation than another number does.
        """
        if template not in self._twins:
            listed = self.shortlist(
                template.pyramid, template, [template.pose @ by for by in REFRAMINGS], 4 * MOST_TWINS
            )
            itself = [Detection(template, template.pose)]
            near = [
                guess
                for guess in listed
                if guess[0] > TWIN_CORRELATION - LISTED_CORRELATION and not is_among(itself, *guess[1:])
            ]
            matches = [align(template.pyramid, other, pose, projective=True) for _, other, pose in near[:MOST_TWINS]]
            self._twins[template] = [
                replace(match, pose=inverse(template.pose) @ match.pose)
                for match in matches
                if match.correlation > TWIN_CORRELATION
            ]
        return self._twins[template]


class Classifier:
    """`pixels` is the highest resolution of its pairwise tests."""

    def __init__(self, templates: Sequence[Template] | Catalogue, calibration: Calibration, pixels: int = FINE) -> None:
        self.catalogue = templates if isinstance(templates, Catalogue) else Catalogue(templates)
        self.calibration, self._pixels = calibration, pixels

    def comparison(self, photo: Pyramid, found: Detection) -> Comparison:
        # More pixels than the photo has show nothing more. Steps keep the templates' grids few.
        return Comparison(photo, found, min(self._pixels, PIXEL_STEP * max(2, math.ceil(found.side / PIXEL_STEP))))

    def decide(self, photo: Pyramid, contenders: Sequence[Detection]) -> Detection:
        """Of matches at one place, best first, the one that wins its pairwise tests, with its confidence."""
        best, confidences = contenders[0], {}
        if len(contenders) > 1:
            comparison = self.comparison(photo, best)
            for rival in contenders[1:]:
                outcome = comparison.test(best, rival)
                # Another turn of the same template correlates worse, and has to win clearly.
                if (
                    outcome.lead < (self.calibration.lead.wrong / 2 if rival.label == best.label else 0)
                    and outcome.visible >= LEAST_VISIBLE
                ):
                    best = rival
            for rival in (rival for rival in contenders if rival is not best):
                confidences[rival] = self.calibration.lead.confidence(_evidence(comparison.test(best, rival)))
        own = logistic(self.calibration.log_odds(best))
        others = (confidence for rival, confidence in confidences.items() if rival.label != best.label)
        rivals = tuple(rival for rival, confidence in confidences.items() if confidence < SURE)
        return replace(best, confidence=min([own, *others]), rivals=rivals)


def calibrate(templates: Sequence[Template], side: float, pixels: int = FINE) -> Calibration:
    """For pieces that photos will show with a side of about that many pixels."""
    random, catalogue = np.random.default_rng(0), Catalogue(templates)
    correlations, unrelated, leads, misprints, mistaken = [], [], [], [], []
    for number in range(CALIBRATION_VIEWS):
        template = templates[number * len(templates) // CALIBRATION_VIEWS]
        covered = number % 3 == 0
        view, pose = augmented_view(template, min(side, FINE), random, covered)
        own = occlusion_masked(view, align(view, template, pose, MEDIUM, 3))
        correlations.append(own.correlation - COPY_SHORTFALL)
        # Another template out of its place stands in for whatever else may lie on a table.
        stranger = templates[int(random.integers(len(templates)))]
        astray = turned(pose, random.uniform(25, 65)) @ centred((2, 2), 2)
        unrelated.append(align(view, stranger, astray, MEDIUM, 3).correlation)
        listed = catalogue.shortlist(view, template, [own.pose], 4 * MOST_TWINS)
        comparison = Comparison(view, own, pixels)
        misprints.append(log_misprint(comparison.misprint(own)))
        if nearest := next((guess for guess in listed if guess[1].label != template.label), None):
            rival = align(view, *nearest[1:], MEDIUM, 3)
            if (outcome := comparison.test(own, rival)).difference and not covered:
                leads.append(_evidence(outcome))
                mistaken.append(log_misprint(comparison.misprint(rival)))
    lead = float(np.clip(np.quantile(leads or [1], 0.1), 0.5, 1))
    usual = float(np.quantile(misprints, 0.9))
    return Calibration(
        Separation.measured(unrelated, correlations, least_gap=0.2),
        Separation(-lead, lead),
        Separation(max(float(np.median(mistaken or [0])), usual + 1), usual),
    )


def log_misprint(square_sides: float) -> float:
    return math.log(square_sides + SPECK)


def is_among(matches: Sequence[Detection], template: Template, pose: Pose) -> bool:
    return any(match.template is template and match.is_turned_like(pose) for match in matches)


def _evidence(outcome: Outcome) -> float:
    return outcome.lead * min(1, outcome.visible / LEAST_VISIBLE) ** 2


def _doubt(best: float, most: float) -> float:
    """How far behind the best a template may be and yet be the true one. A near perfect match leaves little room."""
    return min(most, SMALL_MARK_CORRELATION + 1 - best)


def _thumb(photo: Pyramid, shape: Template, pose: Pose, pixels: int, occluded: Array | None = None) -> Array:
    """What lies within that outline, squeezed into a square, so that one product compares it with every template."""
    squeeze = stretching(*(shape.extent - 2 * RIM_SIDES)) @ centred((pixels, pixels), pixels)
    own = shape.grid(MEDIUM).mask if shape.mask is not None else None
    if occluded is not None:
        own = 1 - occluded if own is None else own * (1 - occluded)
    mask = None if own is None else cv2.resize(own, (pixels, pixels))
    thumb = shape.texture(photo.sample(pose @ squeeze, (pixels, pixels)), max(pixels, THUMB_PIXELS), mask)
    unit: Array = thumb / (cv2.norm(thumb) + 1e-6)
    return unit
