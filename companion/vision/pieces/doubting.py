"""Names a piece of a game that nothing is known of, where the face that found it may only be a relative."""

import math
from collections.abc import Sequence
from itertools import product

from companion.vision.aligning import PLAIN, ROUGH, Fit, Pyramid, align, pose_at, side_of, slant_of, uncover, within
from companion.vision.pieces.naming import Catalogue, Named, bared, decide, same_turn
from companion.vision.pieces.prints import MOST_MISPRINT, misprint, votes

# A fit this good, with nothing on it, has no better relative that its twins do not include.
BEYOND_DOUBT_LIKENESS = 0.98
# A relative may match best with its print slid along by a pip, or by what its crop is off. In sides.
SLIDES = (-0.24, -0.16, -0.08, 0, 0.08, 0.16, 0.24)
SIZES = (0.9, 1, 1.1)
MOST_RELATIVES, MOST_ALIGNED = 16, 6
MOST_STRETCH = 1.25
# A piece that is less alike than this may be there but is not named. With a figure on it, little print may be left.
LEAST_LIKENESS, LEAST_UNDER_FIGURE, FIGURE_SHARE = 0.6, 0.45, 0.15
# Blur spoils every piece of a photo, so that many times its usual misprint is forgiven, up to so many square sides.
USUAL_MISPRINTS, MOST_SPOILT = 3, 0.04
# Colours settle what textures left open, if so many square sides speak for the face, and that many times fewer against.
LEAST_VOTES, LEAST_MAJORITY = 0.02, 10
# They reopen a duel that they contradict this many times over, or if less than that share of the marks speaks for it.
OVERRULING_MAJORITY, LEAST_SEEN_SHARE = 2, 0.05


def identify(photo: Pyramid, catalogue: Catalogue, found: Sequence[Fit]) -> list[tuple[Named, bool]]:
    """For each piece: its likeliest face, and whether it surely is that one and not a piece that was never taught."""
    named = [_named(photo, catalogue, fit) for fit in found]
    misprints = [misprint(photo, each.fit) for each in named]
    allowed = MOST_MISPRINT + min(MOST_SPOILT, USUAL_MISPRINTS * sorted(misprints or [0])[len(misprints) // 4])
    return [
        (each, each.sure and _alike(each.fit) and off < allowed) for each, off in zip(named, misprints, strict=True)
    ]


def _alike(fit: Fit) -> bool:
    return fit.likeness >= (LEAST_UNDER_FIGURE if fit.hidden > FIGURE_SHARE else LEAST_LIKENESS)


def _named(photo: Pyramid, catalogue: Catalogue, found: Fit) -> Named:
    tried = [bared(photo, found)]
    if tried[0].score < BEYOND_DOUBT_LIKENESS:
        tried += _likeliest(photo, catalogue, tried[0])
    distinct: list[Fit] = []
    for fit in sorted(tried, key=lambda fit: -fit.score):
        if not any(same_turn(other, fit.face, fit.pose) for other in distinct):
            distinct.append(fit)
    contenders = catalogue.contenders(photo, distinct)
    named = decide(photo, contenders)
    others = (fit for fit in contenders if fit.face is not named.fit.face)
    return Named(named.fit, tuple(fit for fit in others if _may_be(photo, named, fit)))


def _may_be(photo: Pyramid, named: Named, rival: Fit) -> bool:
    """Whether the rival is still open, by its duel and by the colours of the marks that tell the two apart."""
    ayes, noes, marks = votes(photo, named.fit, rival)
    if rival in named.rivals:
        return ayes <= max(LEAST_VOTES, LEAST_MAJORITY * noes)
    # With the one mark under a figure, a duel is won by chance differences between the two crops.
    unseen = named.fit.hidden > 0 and ayes < LEAST_SEEN_SHARE * marks
    return unseen or noes > max(LEAST_VOTES, OVERRULING_MAJORITY * ayes)


def _likeliest(photo: Pyramid, catalogue: Catalogue, found: Fit) -> list[Fit]:
    """The faces that match best about that place, whichever of them it was found by."""
    moves = [pose_at(slide, 1) for slide in product(SLIDES, SLIDES)]
    moves += [pose_at((0, 0), size, degrees) for size, degrees in product(SIZES, range(-30, 60, 15))]
    listed = [
        guess
        for move in moves
        for guess in catalogue.shortlist(photo, found.face, within(found.pose, move), MOST_RELATIVES)
    ]
    rough: list[Fit] = []
    for _, face, pose in sorted(listed, key=lambda guess: -guess[0]):
        own = [fit for fit in rough if fit.face is face]  # a round print would fill the list with its turns
        if len(rough) < MOST_RELATIVES and len(own) < 2 and not any(same_turn(fit, face, pose) for fit in own):
            rough.append(align(photo, face, pose, ROUGH, 4))
    rough.sort(key=lambda fit: -fit.likeness)
    fits = [bared(photo, align(photo, fit.face, fit.pose, PLAIN, 4)) for fit in rough[:MOST_ALIGNED]]
    if found.hidden:
        # A figure looks like one face's house and another's pip, so what is left of the piece chooses too.
        around = catalogue.shortlist(photo, found.face, found.pose, MOST_ALIGNED, found.covered)
        fits += [uncover(photo, align(photo, face, pose, PLAIN, 0)) for _, face, pose in around]
    return [fit for fit in fits if _in_place(fit, found)]


def _in_place(fit: Fit, found: Fit) -> bool:
    """Stretched far enough, any simple face matches."""
    grown = abs(math.log(side_of(fit.pose) / side_of(found.pose)))
    return grown < math.log(MOST_STRETCH) and slant_of(fit.pose) < max(MOST_STRETCH, slant_of(found.pose))
