"""What is known of a die, and which of its faces is on top."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from calibration.images import Array, Image
from companion.vision.classify.catalogue import Calibration, Catalogue, Classifier, calibrate
from companion.vision.classify.confidence import Separation
from companion.vision.core.geometry import (
    Pose,
    Pyramid,
    Size,
    anisotropy_of,
    centred,
    inverse,
    pose_at,
    side_of,
    turned,
)
from companion.vision.core.photometry import log_opponent, texture
from companion.vision.core.templates import COARSE, MEDIUM, Detection, Grid, Template
from companion.vision.register.aligner import align, capture

# A template is the middle of a face, as the rim is rounded, and shows highlights and the table.
PRINTED_SHARE = 0.88
TEMPLATE_PIXELS = 48
LIGHT_WIDENING = 2.5  # see FaceTemplate
# Round corners can hide how a die is turned. These are tried if its outline leads to no face.
OTHER_TURNS = (15, 30, 45, 60, 75)
# A match that has moved or grown by more than this, in faces, is of part of the face: one pip of two, say.
MOST_DRIFT = 0.25
ROUGH_PIXELS, MOST_STARTS = 12, 6
RIVAL_CORRELATION = 0.25  # a face that falls short of the best by more is no look-alike
LEAST_LISTED = 0.35  # before aligning; with less, there is nothing to align
BLOT_CORRELATION = 0.55  # what any dark spot reaches with a simple face
OTHER_LIGHT = 0.05  # of correlation: what another lamp and camera may cost
RESIDUAL_RATIO = 1.2  # Lowe's ratio test: a rival must leave this many times as much unexplained as the winner
SETTLED_CORRELATION = 0.98  # no other face or pose does better
EVEN_ODDS = 0.5
MOST_SQUEEZE = 1.15  # of a face that leans by 30°


class FaceTemplate(Template):
    """Most of a face is bare. Its light is judged over more of it than a tile's, or its noise would count as print."""

    @cached_property
    def _face_grids(self) -> dict[int, Grid]:
        return {}

    def grid(self, pixels: int) -> Grid:
        if pixels not in self._face_grids:
            self._face_grids[pixels] = _FaceGrid(self, pixels)
        return self._face_grids[pixels]


class _FaceGrid(Grid):
    def __init__(self, template: Template, pixels: int) -> None:
        super().__init__(template, pixels)
        self.texture = self._texture(self.taught)

    def seen(self, photo: Pyramid, pose: Pose) -> Array:
        return self._texture(self.picture(photo, pose))

    def masked(self, occluded: Array) -> Grid:
        blind = super().masked(occluded)
        blind.texture = texture(self.taught, LIGHT_WIDENING * self.pixels, blind.mask)
        return blind

    def _texture(self, picture: Image) -> Array:
        return texture(picture, LIGHT_WIDENING * self.pixels, self.mask)


@dataclass(frozen=True)
class Face:
    name: str
    templates: tuple[Template, ...]  # its rolls, all the same way up
    symmetry: int


@dataclass(frozen=True)
class Die:
    faces: tuple[Face, ...]
    calibration: Calibration
    size: float  # a face's width in the lesson's photos, as a share of their longer side
    slant: Array  # how those photos squeeze a face, as a rule
    mounted: Size | None  # their size, if they were all taken from one place
    upright: int  # where two faces showed equally: how much oftener the upper was the top than the lower
    body: Array  # see `body_hue`
    coloured: bool
    correlation: float  # that nearly all rolls of one face reach with each other
    solidity: float  # the close look's confidence that nearly all of them reach
    table_level: float  # see `usual_level`

    def widths(self, photo: Pyramid) -> list[float]:
        """What a face's width may be in that photo, if it is like the lesson's, or a part of one like them."""
        longest = {max(photo.size), max(self.mounted or photo.size)}
        return [self.size * side for side in sorted(longest)]


def printed(top: Pose) -> Pose:
    return np.asarray(top @ pose_at((0, 0), PRINTED_SHARE))


def cut(photo: Pyramid, pose: Pose, label: str) -> Template:
    size = TEMPLATE_PIXELS, TEMPLATE_PIXELS
    return FaceTemplate(label, photo.supersample(pose @ centred(size, TEMPLATE_PIXELS), size))


def body_hue(face: Image) -> Array:
    """The red-green and blue-yellow of a face's rim, where the die is bare."""
    rim = np.concatenate([face[1], face[-2], face[:, 1], face[:, -2]])
    return np.asarray(np.median(log_opponent(rim[None])[0, :, 1:], axis=0))


def leans(pose: Pose, slant: Array) -> bool:
    """Whether a face is squeezed otherwise than by a camera of that slant, whose own squeeze varies over the table."""
    return anisotropy_of(inverse(slant) @ pose) > MOST_SQUEEZE * anisotropy_of(slant)


def calibrated(templates: Sequence[Template], between_rolls: float) -> Calibration:
    """Unlike other pieces, a die is taught in several real photos, which show how well a right match does."""
    calibration = calibrate(templates, MEDIUM, MEDIUM)
    wrong = max(calibration.correlation.wrong, BLOT_CORRELATION)
    right = max(calibration.correlation.right, between_rolls - OTHER_LIGHT)
    return replace(calibration, correlation=Separation.measured([wrong], [right], least_gap=0.25))


class Faces:
    def __init__(self, templates: Sequence[Template], calibration: Calibration) -> None:
        self.templates, self._classifier = templates, Classifier(templates, calibration, MEDIUM)
        self._rough = Catalogue(templates, ROUGH_PIXELS)

    def identify(self, photo: Pyramid, pose: Pose) -> Detection:
        """The face whose printed part is at that pose, up to a quarter turn."""
        best = self._best_of_each(photo, self._classifier.catalogue, pose)
        if not best:
            return Detection(self.templates[0], pose)
        leader = max(best.values(), key=lambda match: match.correlation)
        if BLOT_CORRELATION < leader.correlation < SETTLED_CORRELATION:
            # The true face may be framed otherwise than its look-alike, and miss a fine shortlist.
            for label, again in self._best_of_each(photo, self._rough, leader.pose).items():
                best[label] = max(again, best.get(label, again), key=lambda match: match.correlation)
        first, *others = sorted(best.values(), key=lambda match: -match.correlation)
        rivals = [other for other in others if other.correlation > first.correlation - RIVAL_CORRELATION]
        found = self._classifier.decide(photo, [first, *rivals] if first.correlation > BLOT_CORRELATION else [first])
        close = [
            rival
            for rival in (first, *rivals)
            if rival.label != found.label and 1 - rival.correlation < RESIDUAL_RATIO * (1 - found.correlation)
        ]
        if close:
            return replace(found, confidence=min(found.confidence, EVEN_ODDS), rivals=tuple(close))
        return found

    def _best_of_each(self, photo: Pyramid, catalogue: Catalogue, pose: Pose) -> dict[str, Detection]:
        listed = catalogue.shortlist(photo, self.templates[0], [pose], 4 * len(self.templates))
        best: dict[str, Detection] = {}
        for alike, template, start in listed if listed and listed[0][0] > LEAST_LISTED else ():
            if template.label not in best and alike > listed[0][0] - RIVAL_CORRELATION:
                near = align(photo, template, start, COARSE, 3).pose if catalogue is self._rough else start
                best[template.label] = _unless_drifted(photo, align(photo, template, near, MEDIUM, 4), start)
        return best

    def may_be_at(self, photo: Pyramid, pose: Pose) -> bool:
        return any(alike > LEAST_LISTED for alike, *_ in self._rough.shortlist(photo, self.templates[0], [pose], 1))

    def search(self, photo: Pyramid, poses: Sequence[Pose]) -> Detection:
        """Slower than `identify`, from rough poses in any turn."""
        return self.identify(photo, best_fit(photo, self._rough, poses).pose)


def best_fit(photo: Pyramid, catalogue: Catalogue, poses: Sequence[Pose]) -> Detection:
    """Of any of those templates, aligned coarse to fine from any of those poses, or the first in any turn."""
    shape = catalogue.templates[0]
    starts = [*poses, *(turned(poses[0], turn) for turn in OTHER_TURNS)]
    listed = [guess for pose in starts for guess in catalogue.shortlist(photo, shape, [pose], 2)]
    fits = [
        _unless_drifted(photo, fit, start)
        for _alike, template, start in sorted(listed, key=lambda guess: -guess[0])[:MOST_STARTS]
        if (fit := capture(photo, template, start, BLOT_CORRELATION))
    ]
    return max(fits, key=lambda fit: fit.correlation, default=Detection(shape, poses[0]))


def _unless_drifted(photo: Pyramid, match: Detection, start: Pose) -> Detection:
    drift = inverse(start) @ match.pose
    if max(*np.abs(drift[:2, 2]), abs(side_of(drift) - 1), (anisotropy_of(drift) - 1) / 2) > MOST_DRIFT:
        return align(photo, match.template, start, MEDIUM, 0)
    return match
