"""Names pieces of a game that nothing is known of, where the template that found one may only be a relative.

Open-set rejection: a piece that shows print which its template lacks may never have been taught, and gets no name.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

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
from companion.vision.core.templates import COARSE, MEDIUM, Detection
from companion.vision.pieces.open_set import coloured_like
from companion.vision.pieces.search import is_a_gap
from companion.vision.register.aligner import align, occlusion_masked

# A match this good, with nothing on it, has no better relative that its shortlist does not include.
PLAIN_CORRELATION = 0.85
# A relative may match best with its print slid along by a pip, or by what its crop is off; or turned, or resized.
MOVES = [shifting(*slide) for slide in product((-0.2, -0.1, 0, 0.1, 0.2), repeat=2)]
MOVES += [pose_at((0, 0), 1, degrees) for degrees in (-30, -15, 15, 30, 45)] + [stretching(by, by) for by in (0.9, 1.1)]
MOST_RELATIVES, MOST_ALIGNED = 5, 3
MOST_STRETCH = 1.25
# A figure hides up to a third of a piece. With two thirds called occluded, anything matches.
VISIBLE = Separation(wrong=0.35, right=0.68)
EVIDENT_SCORE = 0.62  # below this, something without a name may be a patch of the table
SYMMETRIC_CORRELATION = 0.93  # of a template with itself turned
FAINT_MISPRINT = 0.004  # square sides: two photos of one print rarely differ by more
# Blur spoils every piece of a photo, so that many times its usual misprint is forgiven, up to so many square sides.
USUAL_MISPRINTS, MOST_SPOILT = 3, 0.04


def identify(photo: Pyramid, classifier: Classifier, found: Sequence[Detection]) -> list[Detection]:
    masked = [occlusion_masked(photo, piece) for piece in found]
    masked = [piece if piece.visible == 1 else classifier.catalogue.upright(photo, piece) for piece in masked]
    tried = [[one] if _is_plain(one) else _relatives(photo, classifier.catalogue, one) for one in masked]
    named = [_named(photo, classifier, matches) for matches in tried]
    misprints = [_misprint(photo, piece) for piece in named]
    forgiven = min(MOST_SPOILT, USUAL_MISPRINTS * sorted(misprints or [0])[len(misprints) // 4])

    def checked(piece: Detection, misprint: float) -> Detection:
        if misprint > FAINT_MISPRINT and piece.correlation > PLAIN_CORRELATION - LISTED_CORRELATION / 2:
            # A relative with a better crop may have won. The one that explains all of the print is right.
            others = _relatives(photo, classifier.catalogue, piece, effort=3)
            near = [
                other
                for other in others
                if other.label != piece.label and other.score > piece.score - 2 * SMALL_MARK_CORRELATION
            ]
            if clean := [other for other in near if _misprint(photo, other) < misprint / 3]:
                piece = classifier.decide(photo, clean)
                misprint = _misprint(photo, piece)
        as_taught = classifier.calibration.misprint.confidence(log_misprint(max(0, misprint - forgiven)))
        return replace(piece, confidence=min(piece.confidence, as_taught, VISIBLE.confidence(piece.visible)))

    pieces = [piece for piece in map(checked, named, misprints) if not is_a_gap(piece)]
    evident = [piece for piece in pieces if piece.sure or piece.score >= EVIDENT_SCORE]
    return evident + coloured_like(photo, evident, [piece for piece in pieces if piece not in evident])


def _is_plain(piece: Detection) -> bool:
    return piece.visible == 1 and piece.correlation >= PLAIN_CORRELATION


def _misprint(photo: Pyramid, piece: Detection) -> float:
    return Comparison(photo, piece, 2 * PIXEL_STEP).misprint(piece)


def _named(photo: Pyramid, classifier: Classifier, tried: Sequence[Detection]) -> Detection:
    contenders = classifier.catalogue.contenders(photo, tried)
    # A symmetric piece is its own rival in every turn, and so is each of its look-alikes. One turn of those will do.
    first = {match.template: match for match in reversed(contenders)}
    kept = [
        match
        for match in contenders
        if match is first[match.template] or not _is_symmetric(classifier.catalogue, match, first[match.template])
    ]
    return classifier.decide(photo, [_exact(photo, match) for match in kept] if len(kept) > 1 else kept)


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
    listed = catalogue.shortlist(
        photo, found.template, [found.pose @ move for move in MOVES], 4 * effort * MOST_RELATIVES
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


def _in_place(match: Detection, found: Detection) -> bool:
    """Stretched far enough, any simple template matches."""
    grown = abs(math.log(match.side / found.side))
    return grown < math.log(MOST_STRETCH) and anisotropy_of(match.pose) < max(MOST_STRETCH, anisotropy_of(found.pose))
