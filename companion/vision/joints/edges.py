"""Reads what is on each edge of a piece. An edge can be plain where the piece's name is in doubt, or was never taught.

Two witnesses are heard: a linear discriminant on the strip along the edge, and the templates that the piece may be.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.classify import CALIBRATION_VIEWS, COPY_SHORTFALL, Catalogue
from companion.vision.confidence import Separation, logistic, spoilt, spoilt_view
from companion.vision.geometry import Pose, Pyramid, centred, pose_at, stretching
from companion.vision.photometry import log_opponent
from companion.vision.register import align
from companion.vision.templates import MEDIUM, Detection, Template

PIXELS = 32  # a piece is squeezed into a square this wide; a hose is then three pixels
DEPTH = slice(1, 6)  # the outermost pixel is half the neighbour's, and further in a road or a hose bends away
# Synthetic views lie this far out of place, in sides, and this many degrees askew.
JITTER_SIDES, JITTER_DEGREES = 0.022, 1.5
VIEWS = 720
# Shrinkage of the covariance, as a share of its mean. A lesson has far fewer edges than a strip has pixels.
SHRINKAGE = 0.3
FOLDS = 4
# In log odds. A strip says no more than the first, so a name that is merely sure ties with one that contradicts it.
# The very picture of a taught piece wins.
MOST_LOOK, MOST_NAME = 5.0, 7.5
_STRIPS = np.array([np.rot90(np.arange(PIXELS**2).reshape(PIXELS, -1), side)[DEPTH, 1:-1] for side in range(4)])

Kinds = tuple[str, str, str, str]  # top, right, bottom, left


@dataclass(frozen=True)
class EdgeModel:
    kinds: tuple[str, ...]
    weights: Array  # (a strip's values and 1, kinds)
    margin: Separation  # by which the likeliest kind leads, measured on pieces that were held out
    naming: Separation  # the correlation of a piece's own template, against the likest with other edges


def learn_edges(templates: Sequence[Template], edges: Mapping[str, Kinds]) -> EdgeModel:
    """Fitted to the templates a little out of place and in other light."""
    random, kinds = np.random.default_rng(0), sorted({kind for own in edges.values() for kind in own})
    views = [templates[n % len(templates)] for n in range(max(VIEWS, 2 * len(templates)))]
    strips = np.concatenate([_strips(spoilt(_jittered(template, random), random)) for template in views])
    wanted = np.array([kinds.index(kind) for template in views for kind in edges[template.label]])
    # A piece's other side and other photos have its label up to a colon, and are held out with it.
    pieces = np.unique([template.label.partition(":")[0] for template in views], return_inverse=True)[1]
    folds, held_out = np.repeat(pieces % FOLDS, 4), np.zeros((len(strips), len(kinds)))
    for fold in range(FOLDS):
        rest = folds != fold
        rest |= ~np.isin(wanted, wanted[rest])  # a kind that no other piece has cannot be held out
        held_out[folds == fold] = strips[folds == fold] @ _discriminant(strips[rest], wanted[rest], len(kinds))
    margins = _margins(held_out)[np.arange(len(wanted)), wanted]
    # Each kind counts alike, or a common and easy one would vouch for the rest.
    poor, usual = np.mean([np.quantile(margins[wanted == kind], (0.1, 0.5)) for kind in np.unique(wanted)], axis=0)
    right = float(max(poor, usual - poor, 1e-3))
    return EdgeModel(
        tuple(kinds), _discriminant(strips, wanted, len(kinds)), Separation(-right, right), _naming(templates, edges)
    )


def _naming(templates: Sequence[Template], edges: Mapping[str, Kinds]) -> Separation:
    random, catalogue, right, wrong = np.random.default_rng(0), Catalogue(templates), [], [0.0]
    for template in (templates[n * len(templates) // CALIBRATION_VIEWS] for n in range(CALIBRATION_VIEWS)):
        view, pose = spoilt_view(template, MEDIUM, random)
        own = align(view, template, pose, MEDIUM, 2)
        right.append(own.correlation - COPY_SHORTFALL)
        listed = (Detection(*guess[1:]) for guess in catalogue.shortlist(view, template, [pose], 24))
        if other := next((one for one in listed if _as_turned(edges, one, own) != edges[template.label]), None):
            wrong.append(align(view, other.template, other.pose, MEDIUM, 3).correlation)
    return Separation.measured(wrong, right, least_gap=0.1)


def _as_turned(edges: Mapping[str, Kinds], match: Detection, like: Detection) -> tuple[str, ...]:
    """The match's edges, from the side that is the top of the other."""
    quarters = round((match.degrees - like.degrees) / 90)
    return tuple(edges[match.label][(side - quarters) % 4] for side in range(4))


class EdgeReader:
    def __init__(self, model: EdgeModel, edges: Mapping[str, Kinds]) -> None:
        self._model, self._edges = model, edges

    def look(self, photo: Pyramid, shape: Template, pose: Pose) -> Array:
        """(4, kinds): the log odds of each kind on each side, by the strips alone."""
        margins = _margins(_strips(_squeezed(photo, shape, pose)) @ self._model.weights)
        return np.asarray(margins * self._model.margin.log_odds(1))

    def read(self, looks: Array, found: Detection, log_odds: float) -> list[tuple[str, float]]:
        """The likeliest kind on each side of the piece, and its confidence.

        `log_odds` are those of the piece being its template or one of its rivals.
        """
        named = np.zeros_like(looks)
        for match in (found, *found.rivals):
            named[range(4), [self._model.kinds.index(kind) for kind in _as_turned(self._edges, match, found)]] = 1
        say = min(max(log_odds, 0), MOST_NAME)
        leads = _margins(looks.clip(-MOST_LOOK, MOST_LOOK) / 2 + say * named)
        return [(self._model.kinds[lead.argmax()], logistic(float(lead.max()))) for lead in leads]


def unoccluded(found: Detection) -> Array:
    """For each side, how much say its strip has. A figure on a third of it looks like a road, and leaves it none."""
    if found.occluded is None:
        return np.ones(4)
    covered = cv2.resize(found.occluded.astype(np.float32), (PIXELS, PIXELS)).ravel()[_STRIPS]
    return np.asarray((1 - 3 * covered.mean(axis=(1, 2))).clip(0))


def _squeezed(photo: Pyramid, shape: Template, pose: Pose) -> Image:
    return photo.supersample(pose @ stretching(*shape.extent) @ centred((PIXELS, PIXELS), PIXELS), (PIXELS, PIXELS))


def _jittered(template: Template, random: np.random.Generator) -> Image:
    jitter = pose_at(random.normal(0, JITTER_SIDES, 2) * template.extent, 1, random.normal(0, JITTER_DEGREES))
    twice = 2 * PIXELS, 2 * PIXELS  # so that the blur that follows is a camera's
    return template.pyramid.sample(
        template.pose @ jitter @ stretching(*template.extent) @ centred(twice, twice[0]), twice
    )


def _strips(square: Image) -> Array:
    """(4, values): each side's strip, turned to the top, as its mean colour and its pattern at unit contrast."""
    colours = log_opponent(cv2.resize(square, (PIXELS, PIXELS), interpolation=cv2.INTER_AREA))
    strips = colours.reshape(-1, 3).take(_STRIPS, axis=0)
    means = strips.mean(axis=2, keepdims=True)
    pattern = (strips - means).reshape(4, -1)
    pattern /= np.sqrt(np.square(pattern).mean(axis=1, keepdims=True) + 0.04**2)
    return np.column_stack([pattern, 30 * means.mean(axis=(1, 2))[:, 1:], np.ones(4)]).astype(np.float32)


def _discriminant(strips: Array, wanted: Array, kinds: int) -> Array:
    """Fisher's, with one covariance for all kinds."""
    values = strips[:, :-1]
    means = np.array([values[wanted == kind].sum(axis=0) / max(1, (wanted == kind).sum()) for kind in range(kinds)])
    within = values - means[wanted].astype(np.float32)
    spread = (within.T @ within).astype(np.float64) / len(within)
    weights = np.linalg.solve(spread + (SHRINKAGE * spread.diagonal().mean() + 1e-6) * np.eye(len(spread)), means.T)
    return np.vstack([weights, -(means.T * weights).sum(axis=0) / 2]).astype(np.float32)


def _margins(scores: Array) -> Array:
    """(n, kinds): by how much each kind leads the best of the others."""
    ranked = np.sort(np.column_stack([scores, scores.min(axis=1)]), axis=1)
    return np.asarray(scores - np.where(scores == ranked[:, -1:], ranked[:, -2:-1], ranked[:, -1:]))
