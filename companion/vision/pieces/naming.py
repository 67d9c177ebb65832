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
# A face that falls short of the best score by more than this share of it is no look-alike.
RIVAL_SHORTFALL = 0.22
# A small mark changes the likeness by less than this, so the score alone cannot be trusted with it.
SMALL_MARK_LIKENESS = 0.04
# A duel is won with this lead, if at least that share of the differences can be seen.
WINNING_LEAD, LEAST_VISIBLE = 0.3, 0.05
# Crops of one shape of piece differ in their proportions by up to this factor.
SAME_SHAPE = 1.2
# Faces this alike are always set against each other.
TWIN_LIKENESS, MOST_TWINS = 0.9, 6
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
    """With fewer pixels its shortlists tell faces apart less well, and forgive a rougher pose."""

    def __init__(self, faces: Sequence[Face], pixels: int = THUMB_PIXELS) -> None:
        self.faces, self._pixels = faces, pixels
        self._twins: dict[Face, list[Fit]] = {}
        thumbs = [_thumb(face.pyramid, face, face.pose, pixels) for face in faces]
        self._thumbs = np.array([np.rot90(thumb, -quarters).ravel() for thumb in thumbs for quarters in range(4)])
        self._extents = np.array([face.extent[::way] for face in faces for way in (1, -1, 1, -1)])

    def shortlist(
        self, photo: Pyramid, shape: Face, pose: Pose, most: int, covered: Array | None = None
    ) -> list[tuple[float, Face, Pose]]:
        """The likeliest faces and quarter turns for the outline of that shape, with their likeness unaligned."""
        stretches = shape.extent / self._extents
        scores = self._thumbs @ _thumb(photo, shape, pose, self._pixels, covered).ravel()
        scores[stretches.max(axis=1) > SAME_SHAPE * stretches.min(axis=1)] = -1
        return [
            (float(scores[n]), self.faces[n // 4], turned(pose * [*stretches[n], 1], 90 * (n % 4)))
            for n in np.argsort(-scores)[:most].tolist()
            if scores[n] > 0
        ]

    def name(self, photo: Pyramid, found: Fit, most: int = 8) -> Named:
        """Sets what was found against its look-alikes."""
        return decide(photo, self.contenders(photo, [bared(photo, found)], most))

    def contenders(self, photo: Pyramid, tried: Sequence[Fit], most: int = 8) -> list[Fit]:
        """Of those fits at one place and the look-alikes of the first, the ones that may be there; best first."""
        fits = list(tried)
        listed = self.shortlist(photo, fits[0].face, fits[0].pose, most)
        for likeness, face, pose in listed:
            close = likeness > listed[0][0] - _doubt(listed[0][0], LISTED_LIKENESS)
            if close and not any(same_turn(fit, face, pose) for fit in fits):
                fits.append(bared(photo, align(photo, face, pose, PLAIN, 3)))
        leader = max(fits, key=lambda fit: fit.score)
        for twin in self.twins(leader.face):
            pose = within(leader.pose, twin.pose)
            if not any(same_turn(fit, twin.face, pose) for fit in fits):
                fits.append(bared(photo, align(photo, twin.face, pose, PLAIN, 0)))
        fits.sort(key=lambda fit: -fit.score)
        best = fits[0].score
        return [fit for fit in fits if fit.score >= best - _doubt(best, RIVAL_SHORTFALL * best)]

    def twins(self, face: Face) -> list[Fit]:
        """The faces that differ from this one by a mark at most, each posed on it.

        A shortlist can miss them: a crop that is a little off costs more likeness than another number does.
        """
        if face not in self._twins:
            itself = Fit(face, face.pose, 1)
            listed = self.shortlist(face.pyramid, face, face.pose, MOST_TWINS)
            near = [(other, pose) for alike, other, pose in listed if alike > TWIN_LIKENESS - LISTED_LIKENESS]
            fits = [align(face.pyramid, other, pose) for other, pose in near if not same_turn(itself, other, pose)]
            to_face = cv2.invertAffineTransform(face.pose)
            self._twins[face] = [
                Fit(fit.face, within(to_face, fit.pose), fit.likeness) for fit in fits if fit.likeness > TWIN_LIKENESS
            ]
        return self._twins[face]


def _doubt(best: float, most: float) -> float:
    """How far behind the best a face may be and yet be the true one. A near perfect match leaves little room."""
    return min(most, SMALL_MARK_LIKENESS + 1 - best)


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
    if grid.mask is not None:
        other = np.where(grid.mask[..., None] > 0.5, other, grid.taught)  # beyond the piece, nothing tells them apart
        clear = grid.mask if clear is None else clear * grid.mask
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


def same_turn(fit: Fit, face: Face, pose: Pose) -> bool:
    return face is fit.face and abs((degrees_of(pose) - degrees_of(fit.pose) + 180) % 360 - 180) < 45


def _thumb(photo: Pyramid, shape: Face, pose: Pose, pixels: int, covered: Array | None = None) -> Array:
    """What lies within that outline, squeezed into a square, so that one product compares it with every face."""
    corner = (1 / pixels - 1) / 2
    squeeze = pose_at((corner, corner), 1 / pixels) * (shape.extent - 2 * RIM_SIDES)[:, None]
    own = shape.grid(PLAIN).mask if shape.mask is not None else None
    if covered is not None:
        own = 1 - covered if own is None else own * (1 - covered)
    mask = None if own is None else cv2.resize(own, (pixels, pixels))
    thumb = texture(photo.sample(within(pose, squeeze), (pixels, pixels)), max(pixels, THUMB_PIXELS), mask)
    unit: Array = thumb / (np.linalg.norm(thumb) + 1e-6)
    return unit
