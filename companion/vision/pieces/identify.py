"""Names pieces of a game that nothing is known of, where the template that found one may only be a relative.

Open-set rejection: a piece that shows print which its template lacks may never have been taught, and gets no name.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.classify.catalogue import (
    LISTED_CORRELATION,
    PIXEL_STEP,
    SMALL_MARK_CORRELATION,
    Catalogue,
    Classifier,
    is_among,
    log_misprint,
)
from companion.vision.classify.confidence import Separation
from companion.vision.classify.pairwise import Comparison
from companion.vision.core.geometry import Pyramid, anisotropy_of, pose_at, shifting, stretching
from companion.vision.core.photometry import NOISE_CONTRAST, box_mean, correlation, log_opponent, texture
from companion.vision.core.plane import TopView
from companion.vision.core.templates import COARSE, FINE, MEDIUM, Detection
from companion.vision.pieces.open_set import coloured_like
from companion.vision.register.aligner import CLEAR_CORRELATION, align, occlusion_masked

# A match this good, with nothing on it, has no better relative that its shortlist does not include.
PLAIN_CORRELATION = 0.85
PLAIN_CONFIDENCE = 0.95
# A relative may match best with its print slid along by a pip, or by what its crop is off; or turned, or resized.
MOVES = [shifting(*slide) for slide in product((-0.2, -0.1, 0, 0.1, 0.2), repeat=2)]
MOVES += [pose_at((across, 0), 1, degrees) for across in (-0.1, 0.1) for degrees in (-15, 15)]
MOVES += [pose_at((0, 0), 1, degrees) for degrees in (-30, -15, 15, 30, 45)] + [stretching(by, by) for by in (0.9, 1.1)]
MOST_SLIDE_SIDES = 0.12
MOSTLY_VISIBLE = 0.92
MOST_RELATIVES, MOST_ALIGNED = 5, 3
MOST_STRETCH, BENT_ANISOTROPY = 1.25, 1.1
# A figure hides up to a third of a piece. With two thirds called occluded, anything matches.
VISIBLE = Separation(wrong=0.35, right=0.68)
EVIDENT_SCORE = 0.62  # below this, something without a name may be a patch of the table
SYMMETRIC_CORRELATION = 0.93  # of a template with itself turned
FAINT_MISPRINT = 0.004  # square sides: two photos of one print rarely differ by more
# Blur spoils every piece of a photo, so that many times its usual misprint is forgiven, up to so many square sides.
USUAL_MISPRINTS, MOST_SPOILT = 3, 0.04
MOST_SIDE_OCCLUDED = 0.25  # of a third side: a figure or a finger lies over one side, or one corner
LEAST_WITNESSES, OTHER_SATURATION = 5, 1.3  # pieces; and the factor by which they have to differ from their crops
ONE_INK = 0.9  # the length of the mean of its print's colours, against their mean length
OTHER_INK_DEGREES, INK_LEAD = 15, 0.4  # between two inks; and the share of that by which the seen one is nearer to one
SMUDGE_SIDES = 0.036  # a card that looks more like its picture blurred by this much shows no small number


def identify(view: TopView, classifier: Classifier, found: Sequence[Detection]) -> list[Detection]:
    photo = _saturated_as_taught(view, found)
    masked = [piece if piece.visible == 1 else classifier.catalogue.upright(photo, piece) for piece in found]
    pieces = [named(photo, classifier, piece) for piece in masked]
    misprints = [_misprint(photo, piece) for piece in pieces]
    forgiven = min(MOST_SPOILT, USUAL_MISPRINTS * sorted(misprints or [0])[len(misprints) // 4])

    def checked(piece: Detection, misprint: float) -> Detection:
        if misprint > FAINT_MISPRINT and piece.correlation > PLAIN_CORRELATION - LISTED_CORRELATION / 2:
            # The true piece may have a poorer crop. Where the pairwise tests are close, it explains more of the print.
            others = _relatives(photo, classifier.catalogue, piece, effort=3)
            if (again := _decided(photo, classifier, others)).label != piece.label:
                piece = again
            elif piece.confidence < PLAIN_CONFIDENCE:
                near = (one for one in others if one.score > piece.score - 2 * SMALL_MARK_CORRELATION)
                clean = [one for one in near if one.label != piece.label and _misprint(photo, one) < misprint / 3]
                piece = classifier.decide(photo, clean) if clean else piece
            misprint = _misprint(photo, piece)
        as_taught = classifier.calibration.misprint.confidence(log_misprint(max(0, misprint - forgiven)))
        return replace(piece, confidence=min(piece.confidence, as_taught, VISIBLE.confidence(piece.visible)))

    pieces = [piece for piece in map(checked, pieces, misprints) if not is_a_gap(piece)]
    evident = [piece for piece in pieces if piece.sure or piece.score >= EVIDENT_SCORE]
    return evident + coloured_like(photo, evident, [piece for piece in pieces if piece not in evident])


def _saturated_as_taught(view: TopView, found: Sequence[Detection]) -> TopView:
    """Another camera may draw all colours twice as deep. One piece cannot tell that from another ink, but many can."""

    def saturation(picture: Image) -> float:
        colours = log_opponent(picture)[3:-3, 3:-3]
        spreads = (colours - box_mean(colours, MEDIUM / 2)).std(axis=(0, 1)) + NOISE_CONTRAST / 4
        return float(np.hypot(*spreads[1:]) / spreads[0])

    grids = [(piece.template.grid(MEDIUM), piece.pose) for piece in found if piece.visible > 0.9]
    gains = [saturation(grid.taught) / saturation(grid.picture(view, pose)) for grid, pose in grids]
    if len(gains) < LEAST_WITNESSES or 1 / OTHER_SATURATION < (gain := float(np.median(gains))) < OTHER_SATURATION:
        return view
    return TopView(Pyramid(cv2.transform(view.picture, gain * np.eye(3) + (1 - gain) / 3)), view.levelling)


def is_a_gap(match: Detection) -> bool:
    """A gap between pieces matches a plain template, if all that is around it is called occlusion."""
    covered = [0.0] * 4 if match.occluded is None else [np.rot90(match.occluded, side)[1].mean() for side in range(4)]
    return bool(sorted(covered)[1] > MOST_SIDE_OCCLUDED)


def unless_smudged(photo: Pyramid, catalogue: Catalogue, card: Detection) -> Detection:
    """A smudged number is most like the thinnest one, and would win its pairwise test."""
    twins, grid = (
        [twin for twin in catalogue.twins(card.template) if twin.label != card.label],
        card.template.grid(FINE),
    )
    if twins:
        seen, smudged = grid.seen(photo, card.pose), cv2.GaussianBlur(grid.taught, (0, 0), SMUDGE_SIDES * FINE)
        if correlation(texture(smudged, FINE), seen) > correlation(grid.texture, seen):
            posed = (Detection(twin.template, card.pose @ twin.pose, card.correlation) for twin in twins)
            return replace(card, confidence=min(card.confidence, 0.5), rivals=(*card.rivals, *posed))
    return card


def _misprint(photo: Pyramid, piece: Detection) -> float:
    return Comparison(photo, piece, 2 * PIXEL_STEP).misprint(piece)


def named(photo: Pyramid, classifier: Classifier, found: Detection) -> Detection:
    """The one namer: the taught piece that wins against all that may lie there, with its confidence."""
    is_plain = found.visible == 1 and found.correlation >= PLAIN_CORRELATION and not _is_bent(found)
    return _decided(photo, classifier, [found] if is_plain else _relatives(photo, classifier.catalogue, found))


def _decided(photo: Pyramid, classifier: Classifier, tried: Sequence[Detection]) -> Detection:
    contenders = classifier.catalogue.contenders(photo, tried)
    # A symmetric piece is its own rival in every turn, and so is each of its look-alikes. One turn of those will do.
    first = {match.template: match for match in reversed(contenders)}
    kept = [
        match
        for match in contenders
        if match is first[match.template] or not _is_symmetric(classifier.catalogue, match, first[match.template])
    ]
    kept = _of_its_ink(photo, kept) if len(kept) > 1 else kept
    return classifier.decide(photo, [_exact(photo, match) for match in kept] if len(kept) > 1 else kept)


def _of_its_ink(photo: Pyramid, matches: list[Detection]) -> list[Detection]:
    """Where pieces are printed in one ink each, without those whose ink is plainly not the one seen.

    Cameras differ in how deep they draw a colour, so that a deep orange is nearer to a pale red than to a pale orange.
    The direction from the paper's colour to the ink's stays the same.
    """
    inks = {match: pair for match in matches if (pair := _inks(photo, match))}

    def degrees(one: Array, other: Array) -> float:
        return math.degrees(math.acos(min(1, correlation(one, other))))

    def loses(match: Detection, other: Detection) -> bool:
        apart = degrees(inks[match][0], inks[other][0])
        return apart > OTHER_INK_DEGREES and degrees(*inks[match]) - degrees(*inks[other]) > INK_LEAD * apart

    return [match for match in matches if match not in inks or not any(loses(match, other) for other in inks)]


def _inks(photo: Pyramid, match: Detection) -> tuple[Array, Array] | None:
    """From the paper's colour to the ink's, as taught and as seen; if it has one ink, and nothing lies on that."""
    grid = match.template.grid(2 * PIXEL_STEP)
    taught, seen = (log_opponent(picture) for picture in (grid.taught, grid.picture(photo, match.pose)))
    taught, seen = (
        (colours - np.median(colours[::2, ::2], axis=(0, 1)))[4:-4, 4:-4].reshape(-1, 3) for colours in (taught, seen)
    )
    depths = np.linalg.norm(taught, axis=1)
    inked = depths > np.quantile(depths, 0.99) / 2
    own = taught[inked].sum(axis=0)
    is_one = np.linalg.norm(own) > ONE_INK * depths[inked].sum() and match.visible > 0.9 and match.template.mask is None
    return (own, seen[inked].sum(axis=0)) if is_one else None


def _is_symmetric(catalogue: Catalogue, match: Detection, first: Detection) -> bool:
    turns = (twin for twin in catalogue.twins(match.template) if twin.template is match.template)
    return any(
        twin.correlation > SYMMETRIC_CORRELATION and match.is_turned_like(first.pose @ twin.pose) for twin in turns
    )


def _exact(photo: Pyramid, match: Detection) -> Detection:
    """A crop from a slanted photo keeps some perspective, which moves the marks in its corners by their own width."""
    if match.occluded is not None:
        return match
    return replace(match, pose=align(photo, match.template, match.pose, MEDIUM, 2, projective=True).pose)


def _relatives(photo: Pyramid, catalogue: Catalogue, found: Detection, effort: int = 1) -> list[Detection]:
    """The templates that match best about that place, whichever of them it was found by."""
    # Another template may have been bent to fit, as a 7 is into a 1. Then the true one lies unbent.
    starts = [found.pose, *([pose_at(found.centre, found.side, found.degrees)] if _is_bent(found) else [])]
    poses = [start @ move for start in starts for move in MOVES]
    # What seems to lie on it may be the print of a piece that was cut a little off. A rough look forgives that.
    is_relative = found.visible < MOSTLY_VISIBLE and found.correlation > PLAIN_CORRELATION - 0.1
    listed = (catalogue.rough if is_relative else catalogue).shortlist(
        photo, found.template, poses, 4 * effort * MOST_RELATIVES
    )
    coarse: list[Detection] = []
    for alike, template, pose in listed:
        own = [match for match in coarse if match.template is template]  # a round print would fill the list with turns
        hopeful = (
            alike > listed[0][0] - effort * LISTED_CORRELATION / 2
            and len(coarse) < effort * MOST_RELATIVES
            and len(own) < 2
        )
        if hopeful and not is_among([found, *own], template, pose):
            coarse.append(align(photo, template, pose, COARSE, 3))
    coarse.sort(key=lambda match: -match.correlation)
    aligned = [align(photo, match.template, match.pose, MEDIUM, 3) for match in coarse[: effort * MOST_ALIGNED]]
    masked = [occlusion_masked(photo, match) for match in aligned]
    masked += catalogue.beneath(photo, found, [found, *masked], MOST_ALIGNED)
    relatives = [match for match in masked if _in_place(match, found)]
    return sorted([found, *relatives], key=lambda match: -match.score)


def _is_bent(match: Detection) -> bool:
    return anisotropy_of(match.pose) > BENT_ANISOTROPY and match.correlation < CLEAR_CORRELATION


def _in_place(match: Detection, found: Detection) -> bool:
    """Stretched far enough, any simple template matches; and so does a straight road, slid along itself."""
    if match.label == found.label and math.dist(match.centre, found.centre) > MOST_SLIDE_SIDES * found.side:
        return False
    grown = abs(math.log(match.side / found.side))
    return grown < math.log(MOST_STRETCH) and anisotropy_of(match.pose) < max(MOST_STRETCH, anisotropy_of(found.pose))
