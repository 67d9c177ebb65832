"""Which of the taught faces lies at a place."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array
from companion.vision.aligning import (
    FINE,
    PLAIN,
    RIM_SIDES,
    ROUGH,
    Face,
    Fit,
    Pose,
    Pyramid,
    align,
    degrees_of,
    pose_at,
    turned,
    uncover,
    within,
)
from companion.vision.comparing import Duel, duel, texture

# A fit this good has nothing on it worth looking for.
CLEAR_LIKENESS = 0.92
# Aligning and uncovering make up at most this much likeness against the head of a shortlist.
LISTED_LIKENESS = 0.3
# A face with less than this share of the best score is no look-alike.
RIVAL_SHARE = 0.78
# A duel is won with this lead, if at least that share of the differences can be seen.
WINNING_LEAD, LEAST_VISIBLE = 0.3, 0.05
# Crops of one shape of piece differ in their proportions by up to this factor.
SAME_SHAPE = 1.2
THUMB_PIXELS = 24


@dataclass(frozen=True)
class Named:
    fit: Fit
    rivals: tuple[Fit, ...] = ()  # other faces, or other turns of this one, that the photo does not rule out

    @property
    def sure(self) -> bool:
        return all(rival.face is self.fit.face for rival in self.rivals)


def catch(photo: Pyramid, face: Face, pose: Pose, least: float) -> Fit | None:
    """The face aligned from a rough pose, unless it is clear at first sight that it is less alike than that."""
    rough = align(photo, face, pose, ROUGH, 4)
    return align(photo, face, rough.pose, PLAIN, 4) if rough.likeness >= least else None


class Catalogue:
    def __init__(self, faces: Sequence[Face]) -> None:
        self.faces = faces
        thumbs = [_thumb(face.pyramid, face, face.pose) for face in faces]
        self._thumbs = np.array([np.rot90(thumb, -quarters).ravel() for thumb in thumbs for quarters in range(4)])
        self._extents = np.array([face.extent[::way] for face in faces for way in (1, -1, 1, -1)])

    def shortlist(self, photo: Pyramid, shape: Face, pose: Pose, most: int) -> list[tuple[float, Face, Pose]]:
        """The likeliest faces and quarter turns for the outline of that shape, with their likeness unaligned."""
        stretches = shape.extent / self._extents
        scores = self._thumbs @ _thumb(photo, shape, pose).ravel()
        scores[stretches.max(axis=1) > SAME_SHAPE * stretches.min(axis=1)] = -1
        return [
            (float(scores[n]), self.faces[n // 4], turned(pose * [*stretches[n], 1], 90 * (n % 4)))
            for n in np.argsort(-scores)[:most].tolist()
            if scores[n] > 0
        ]

    def name(self, photo: Pyramid, found: Fit, most: int = 8) -> Named:
        """Sets what was found against its look-alikes."""
        fits = [bared(photo, found)]
        listed = self.shortlist(photo, found.face, fits[0].pose, most)
        for likeness, face, pose in listed:
            if likeness > listed[0][0] - LISTED_LIKENESS and not _same(fits[0], face, pose):
                fits.append(bared(photo, align(photo, face, pose, PLAIN, 3)))
        fits.sort(key=lambda fit: -fit.score)
        return decide(photo, [fit for fit in fits if fit.score > fits[0].score * RIVAL_SHARE])


def decide(photo: Pyramid, fits: Sequence[Fit]) -> Named:
    """Of fits at one place, best first, the one that wins its duels."""
    best, duels = fits[0], {}
    for rival in fits[1:]:
        duels[best, rival] = outcome = fight(photo, best, rival)
        if outcome.lead < 0 and outcome.visible >= LEAST_VISIBLE:
            duels[rival, best] = Duel(-outcome.lead, outcome.visible, outcome.difference)
            best = rival
    outcomes = {rival: duels.get((best, rival)) or fight(photo, best, rival) for rival in fits if rival is not best}
    return Named(best, tuple(rival for rival, outcome in outcomes.items() if not _won(outcome)))


def fight(photo: Pyramid, first: Fit, second: Fit) -> Duel:
    grid = first.face.grid(FINE)
    first_on_second = within(cv2.invertAffineTransform(second.pose), first.pose)
    other = grid.picture(second.face.pyramid, within(second.face.pose, first_on_second))
    clear = None
    if first.covered is not None and second.covered is not None:
        # A mark that one face has and the other lacks looks like cover to one of them only.
        to_first = grid.to_face
        both = _spread(first, to_first, grid.size) * _spread(second, within(first_on_second, to_first), grid.size)
        # Cover is drawn generously, and half a mark may be peeping out right beside it.
        clear = 1 - cv2.erode(both, None, iterations=3)
    return duel(grid.taught, other, grid.picture(photo, first.pose), FINE, clear)


def _spread(fit: Fit, to_face: Pose, size: tuple[int, int]) -> Array:
    assert fit.covered is not None
    return Pyramid(fit.covered).sample(within(cv2.invertAffineTransform(fit.face.grid(PLAIN).to_face), to_face), size)


def _won(outcome: Duel) -> bool:
    return outcome.lead >= WINNING_LEAD and outcome.visible >= LEAST_VISIBLE


def bared(photo: Pyramid, fit: Fit) -> Fit:
    if fit.likeness >= CLEAR_LIKENESS or fit.covered is not None:
        return fit
    return uncover(photo, fit)


def _same(fit: Fit, face: Face, pose: Pose) -> bool:
    return face is fit.face and abs((degrees_of(pose) - degrees_of(fit.pose) + 180) % 360 - 180) < 45


def _thumb(photo: Pyramid, shape: Face, pose: Pose) -> Array:
    """What lies within that outline, squeezed into a square, so that one product compares it with every face."""
    corner = (1 / THUMB_PIXELS - 1) / 2
    squeeze = pose_at((corner, corner), 1 / THUMB_PIXELS) * (shape.extent - 2 * RIM_SIDES)[:, None]
    thumb = texture(photo.sample(within(pose, squeeze), (THUMB_PIXELS, THUMB_PIXELS)), THUMB_PIXELS)
    unit: Array = thumb / (np.linalg.norm(thumb) + 1e-6)
    return unit
