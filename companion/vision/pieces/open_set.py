"""Tells by its colours whether something that matches no template well is a piece at all."""

from collections.abc import Sequence

import cv2
import numpy as np

from calibration.images import Array
from companion.vision.core.geometry import Pyramid, filled, stretching
from companion.vision.core.photometry import Palette, energy, log_opponent
from companion.vision.core.templates import MEDIUM, Detection, Template

SAMPLE_PIXELS = 8  # across a piece
# A colour is the pieces' where it is this many times commoner on them than elsewhere.
COMMONER = 2
LEAST_SHARE = 0.6  # of a stranger, that has such colours; a figure may stand on the rest
PRINTED_ENERGY = 0.15  # of a texture: print has more than 0.3, and shaded paper less than 0.1
MIDDLE = stretching(0.75, 0.75)  # of a place; its rim has the neighbours' shadows
SAME_GROUND = 0.15  # between two colours, in logarithms
USUAL_SHARE = 0.25  # of the pieces; a few are bleached by glare
BLURRED_PIXELS = 4  # across a back: a pattern that repeats four times is evened out
# In logarithms: a plain back varies by less than the first, and another lamp shifts its hue by less than the second.
EVEN_COLOUR, OTHER_LAMP = 0.12, 0.3


def coloured_like(photo: Pyramid, pieces: Sequence[Detection], doubtful: Sequence[Detection]) -> list[Detection]:
    """Those of the doubtful that look more like the pieces than like the rest of the photo."""
    if not pieces or not doubtful:
        return []
    shrink = float(np.median([piece.side for piece in pieces])) / SAMPLE_PIXELS
    colours = log_opponent(photo.shrunk(shrink))

    def under(some: Sequence[Detection]) -> Array:
        return np.asarray(sum(filled(one.corners / shrink, (colours.shape[1], colours.shape[0])) for one in some)) > 0

    own, rest = Palette(colours[under(pieces)]), Palette(colours[~under([*pieces, *doubtful])])
    theirs = own.share(colours) > COMMONER * rest.share(colours)
    return [one for one in doubtful if theirs[mask := under([one])].sum() > LEAST_SHARE * mask.sum()]


def without_paper(photo: Pyramid, pieces: Sequence[Detection], places: Sequence[Detection]) -> list[Detection]:
    """A sheet under the pieces may have the colour of their roads. A blank piece has that of their usual ground."""

    def ground(one: Detection) -> Array:
        picture = one.template.grid(SAMPLE_PIXELS).picture(photo, one.pose @ MIDDLE)
        return np.asarray(np.median(log_opponent(picture), axis=(0, 1)))

    grounds = np.reshape([ground(piece) for piece in pieces if piece.sure], (-1, 3))
    return [
        place
        for place in places
        if energy(place.template.grid(MEDIUM).seen(photo, place.pose @ MIDDLE)).mean() >= PRINTED_ENERGY
        or (np.linalg.norm(grounds - ground(place), axis=1) < SAME_GROUND).sum() > USUAL_SHARE * len(grounds)
    ]


def is_plain(back: Template) -> bool:
    """Whether it is of one colour or one fine pattern. Such a back has no picture to align, only an outline."""
    return is_same_colour(back.pyramid, Detection(back, back.pose))


def is_same_colour(photo: Pyramid, place: Detection) -> bool:
    """Whether that place is nearly all of its template's usual colour. Brightness counts less: shadows change it."""
    grid = place.template.grid(MEDIUM)
    seen, taught = (
        log_opponent(cv2.resize(picture, (BLURRED_PIXELS,) * 2, interpolation=cv2.INTER_AREA)) * (0.4, 1, 1)
        for picture in (grid.picture(photo, place.pose @ stretching(0.9, 0.9)), grid.taught)
    )
    usual = np.median(seen, axis=(0, 1))
    even = np.quantile(np.linalg.norm(seen - usual, axis=2), 0.9) < EVEN_COLOUR
    return bool(even and np.linalg.norm(usual - np.median(taught, axis=(0, 1))) < OTHER_LAMP)
