"""What is known of a die, and which of its faces is on top."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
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
from companion.vision.core.photometry import box_mean, energy, log_opponent, thrice
from companion.vision.core.templates import COARSE, MEDIUM, Detection, Template
from companion.vision.register.aligner import align, capture

# A template is the middle of a face, as the rim is rounded, and shows highlights and the table.
PRINTED_SHARE = 0.88
TEMPLATE_PIXELS = 48
LIGHT_FACES = 0.5  # gloss and shading change little over this much of a face, and a pip is narrower
NOISE_SHARE = 0.02  # of a face's level
# Round corners show the table and a highlight. So a template fades out over this width, about this radius.
FADING_WIDTH, FADING_RADIUS = 0.3, 0.5
_OPPONENTS = np.array([[0.2, 0.45, 0.35], [0, -0.9, 0.9], [0.6, -0.3, -0.3]], np.float32)  # of B, G and R
# Round corners can hide how a die is turned. These are tried if its outline leads to no face.
OTHER_TURNS = (15, 30, 45, 60, 75)
# A match that has moved or grown by more than this, in faces, is of part of the face: one pip of two, say.
MOST_DRIFT = 0.25
ROUGH_PIXELS, MOST_STARTS = 12, 6
RIVAL_CORRELATION = 0.25  # a face that falls short of the best by more is no look-alike
LEAST_LISTED = 0.35  # before aligning; with less, there is nothing to align
BLOT_CORRELATION = 0.55  # what any dark spot reaches with a simple face
OTHER_LIGHT = 0.05  # of correlation: what another lamp and camera may cost
SETTLED_CORRELATION = 0.995  # no other face or pose does better
EVEN_ODDS = 0.5
MOST_SQUEEZE = 1.15  # of a face that leans by 30°


class FaceTemplate(Template):
    @staticmethod
    def texture(picture: Image, side: float, mask: Array | None) -> Array:
        """High-passed levels, for normalised cross-correlation.

        Most of a face is bare. Logarithms and local contrast, which suit a tile, would raise its gloss to print.
        """
        assert mask is not None
        colours = cv2.GaussianBlur(cv2.transform(picture.astype(np.float32), _OPPONENTS), (3, 3), 0.7)
        weights, width = thrice(mask), LIGHT_FACES * side
        detail = (colours - box_mean(colours * weights, width) / (box_mean(weights, width) + 1e-3)) * weights
        noise = NOISE_SHARE * cv2.mean(colours)[0] + 0.1
        return np.asarray(detail * (0.7 / (cv2.mean(energy(detail))[0] + noise**2) ** 0.5))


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
    pixels: float  # and as it is
    slant: Array  # how those photos squeeze a face, as a rule
    mounted: Size | None  # their size, if they were all taken from one place
    upright: int  # where two faces showed equally: how much oftener the upper was the top than the lower
    body: Array  # see `body_hue`
    coloured: bool
    correlation: float  # that nearly all rolls of one face reach with each other
    solidity: float  # the close look's confidence that nearly all of them reach
    table_level: float  # see `usual_level`

    @property
    def templates(self) -> list[Template]:
        return [template for face in self.faces for template in face.templates]

    def symmetry(self, name: str) -> int:
        return next(face.symmetry for face in self.faces if face.name == name)

    def widths(self, photo: Pyramid) -> list[float]:
        """What a face's width may be in that photo, if it is like the lesson's, or a part of one like them."""
        return [self.size * max(photo.size), self.pixels]


def printed(top: Pose) -> Pose:
    return np.asarray(top @ pose_at((0, 0), PRINTED_SHARE))


def cut(photo: Pyramid, pose: Pose, label: str) -> Template:
    size = TEMPLATE_PIXELS, TEMPLATE_PIXELS
    return face_template(label, photo.supersample(pose @ centred(size, TEMPLATE_PIXELS), size))


def face_template(label: str, picture: Image) -> Template:
    radius = np.hypot(*np.meshgrid(*(np.linspace(-0.5, 0.5, side) for side in picture.shape[1::-1])))
    mask = ((FADING_RADIUS - radius) / FADING_WIDTH + 0.5).clip(0, 1)
    return FaceTemplate(label, picture, (255 * mask).astype(np.uint8))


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
        # The pairwise test sees small marks, and the correlation the whole. They have to agree.
        return (
            found
            if found.label == first.label
            else replace(found, confidence=EVEN_ODDS * found.confidence, rivals=(first,))
        )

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
