"""Tells by its colours whether something that matches no template well is a piece at all."""

from collections.abc import Sequence

import numpy as np

from calibration.images import Array
from companion.vision.geometry import Pyramid, filled
from companion.vision.photometry import Palette, log_opponent
from companion.vision.templates import Detection

SAMPLE_PIXELS = 8  # across a piece
# A colour is the pieces' where it is this many times commoner on them than elsewhere.
COMMONER = 2
LEAST_SHARE = 0.6  # of a stranger, that has such colours; a figure may stand on the rest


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
