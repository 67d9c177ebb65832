"""Reads what is on each edge of a piece. An edge can be plain where the piece's name is in doubt, or was never taught.

Two witnesses are heard: a network on the strip along the edge, and the templates that the piece may be.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.classify.confidence import Separation, augmented, logistic
from companion.vision.classify.network import Network
from companion.vision.core.geometry import Pose, Pyramid, centred, pose_at, stretching
from companion.vision.core.photometry import log_opponent
from companion.vision.core.templates import Detection, Template
from companion.vision.joints.sides import cross_validated, log_chances, values_of

PIXELS = 40  # a piece is squeezed into a square this wide
DEPTH = slice(1, 7)  # the outermost pixel is half the neighbour's, and further in a road bends away
SAMPLES = 27  # along a strip, clear of its corners
# Synthetic views lie this far out of place, in sides, and this many degrees askew.
JITTER_SIDES, JITTER_DEGREES = 0.022, 1.5
ASTRAY_SHARE, MOST_ASTRAY_SIDES = 0.35, 0.1  # and so many of them up to this far
ORNAMENT_SHARE, ORNAMENT_SIDES = 0.5, (0.04, 0.12)  # of the views; and its radius
VIEWS = 1400
# In log odds. A strip says no more than the first, so a name that is merely sure ties with one that contradicts it.
# The very picture of a taught piece wins.
MOST_LOOK, MOST_NAME = 5.0, 7.5
FIGURE_LOOK = 6.0  # what a figure on an edge may pass for
_STRIPS = np.array([np.rot90(np.arange(PIXELS**2).reshape(PIXELS, -1), side)[DEPTH] for side in range(4)])
_SAMPLING = (1 - np.abs(np.linspace(2, PIXELS - 3, SAMPLES)[:, None] - np.arange(PIXELS))).clip(0).astype(np.float32)

Kinds = tuple[str, str, str, str]  # top, right, bottom, left


@dataclass(frozen=True)
class EdgeModel:
    kinds: tuple[str, ...]
    networks: list[Network]
    margin: Separation  # by which the likeliest kind leads, measured on pieces that were held out


def learn_edges(templates: Sequence[Template], edges: Mapping[str, Kinds]) -> EdgeModel:
    """By cross-validation over the pieces. The networks of all folds together are the model."""
    kinds, random = tuple(sorted({kind for own in edges.values() for kind in own})), np.random.default_rng(0)
    labels, views = zip(*_views(templates), strict=True)
    wanted = np.array([kinds.index(kind) for label in labels for kind in edges[label]])
    pieces = np.repeat(np.unique(labels, return_inverse=True)[1], 4)
    networks, held_out = cross_validated(_values(np.array(views)), wanted, len(kinds), pieces, random)
    margins = _margins(held_out)[np.arange(len(wanted)), wanted]
    # Each kind counts alike, or a common and easy one would vouch for the rest.
    poor, usual = np.mean([np.quantile(margins[wanted == kind], (0.1, 0.5)) for kind in np.unique(wanted)], axis=0)
    right = float(max(poor, usual - poor, 1e-3))
    return EdgeModel(kinds, networks, Separation(-right, right))


def _views(templates: Sequence[Template]) -> Iterator[tuple[str, Image]]:
    """A little out of place and in other light, with their labels."""
    random = np.random.default_rng(0)
    for template in islice(cycle(templates), max(VIEWS, 2 * len(templates))):
        view = _jittered(template, random)
        if random.random() < ORNAMENT_SHARE:
            _ornament(view, template, random)
        if random.random() < ASTRAY_SHARE:
            quarters = int(random.integers(4))
            beside = _jittered(templates[int(random.integers(len(templates)))], random)
            view = np.rot90(_astray(np.rot90(view, quarters), beside, random), -quarters)
        yield template.label, cv2.resize(augmented(view, random), (PIXELS, PIXELS), interpolation=cv2.INTER_AREA)


def _as_turned(edges: Mapping[str, Kinds], match: Detection, like: Detection) -> tuple[str, ...]:
    """The match's edges, from the side that is the top of the other."""
    quarters = round((match.degrees - like.degrees) / 90)
    return tuple(edges[match.label][(side - quarters) % 4] for side in range(4))


class EdgeReader:
    def __init__(self, model: EdgeModel, edges: Mapping[str, Kinds]) -> None:
        self._model, self._edges = model, edges

    def look(self, photo: Pyramid, shape: Template, pose: Pose) -> Array:
        """(4, kinds): the log odds of each kind on each side, by the strips alone."""
        values = _values(_squeezed(photo, shape, pose)[None])
        margins = _margins(np.mean([log_chances(network, values) for network in self._model.networks], axis=0))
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


def unoccluded(looks: Array, found: Detection) -> Array:
    """A figure on a third of a strip looks like a road, and leaves it only the say that no figure would give it."""
    if found.occluded is None:
        return looks
    covered = cv2.resize(found.occluded.astype(np.float32), (PIXELS, PIXELS)).ravel()[_STRIPS]
    shares = (1 - 3 * covered.mean(axis=(1, 2))).clip(0)[:, None]
    return np.asarray(np.sign(looks) * np.maximum(np.abs(looks) * shares, np.abs(looks) - FIGURE_LOOK))


def _squeezed(photo: Pyramid, shape: Template, pose: Pose) -> Image:
    return photo.supersample(pose @ stretching(*shape.extent) @ centred((PIXELS, PIXELS), PIXELS), (PIXELS, PIXELS))


def _jittered(template: Template, random: np.random.Generator) -> Image:
    jitter = pose_at(random.normal(0, JITTER_SIDES, 2) * template.extent, 1, random.normal(0, JITTER_DEGREES))
    twice = 2 * PIXELS, 2 * PIXELS  # so that the blur that follows is a camera's
    return template.pyramid.sample(
        template.pose @ jitter @ stretching(*template.extent) @ centred(twice, twice[0]), twice
    )


def _ornament(view: Image, template: Template, random: np.random.Generator) -> None:
    """Another printing of a tile has a house or a bush elsewhere: near a side, but never on it."""
    radius = random.uniform(*ORNAMENT_SIDES)
    offset = np.roll([random.uniform(-0.3, 0.3), random.choice([-1, 1]) * (0.44 - radius)], random.integers(2))
    for _ in range(3):
        x, y = (random.random(2) * template.pyramid.size).astype(int)
        middle = ((0.5 + offset + random.uniform(-0.4, 0.4, 2) * radius) * len(view)).astype(int)
        colour = (template.picture[y, x] * random.uniform(0.4, 1.2, 3)).tolist()
        cv2.circle(view, middle, max(1, round(0.6 * radius * len(view))), colour, -1)


def _astray(view: Image, beside: Image, random: np.random.Generator) -> Image:
    """Moved to the right, so that a seam shows on its left, and another piece or the table."""
    width = int(random.integers(2, round(MOST_ASTRAY_SIDES * len(view)) + 1))
    other = beside[:, -width:].copy()
    if random.random() < 0.3:
        other[:] = random.integers(30, 230) + random.integers(-25, 25, 3)
    other[:, -2:] = other[:, -2:] * random.uniform(0.4, 1)
    return np.hstack([other, view[:, :-width]])


def _values(squares: Array) -> Array:
    """Of each side of (n, PIXELS, PIXELS, 3) pieces."""
    colours = log_opponent(squares.reshape(len(squares), -1, 3))
    strips = colours.take(_STRIPS.transpose(0, 2, 1), axis=1)  # (n, side, along, depth, 3)
    # A lamp's colour is the whole piece's, but so is some of its print's.
    strips[..., 1:] -= colours[:, ::7, 1:].mean(axis=1)[:, None, None, None] / 2
    strips[..., 0] -= strips[..., 0].mean(axis=(2, 3), keepdims=True)
    seen = (_SAMPLING @ strips.reshape(4 * len(squares), PIXELS, -1)).reshape(4 * len(squares), SAMPLES, -1, 3)
    return values_of(seen, (0, 12, 12))


def _margins(scores: Array) -> Array:
    """(n, kinds): by how much each kind leads the best of the others."""
    ranked = np.sort(scores, axis=1)
    best, second = ranked[:, -1:], ranked[:, -min(2, ranked.shape[1])][:, None]
    return np.asarray(scores - np.where(scores == best, second, best))
