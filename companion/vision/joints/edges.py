"""Reads what is on each edge of a piece. An edge can be plain where the piece's name is in doubt, or was never taught.

Two witnesses are heard: a perceptron on the strip along the edge, and the templates that the piece may be.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.classify.catalogue import CALIBRATION_VIEWS, COPY_SHORTFALL, Catalogue
from companion.vision.classify.confidence import Separation, augmented, augmented_view, logistic
from companion.vision.classify.perceptron import Perceptron, fit_perceptron
from companion.vision.core.geometry import Pose, Pyramid, centred, pose_at, stretching
from companion.vision.core.photometry import in_grey, log_opponent
from companion.vision.core.templates import MEDIUM, Detection, Template
from companion.vision.register.aligner import align

PIXELS = 40  # a piece is squeezed into a square this wide; a hose is then four pixels
DEPTH = slice(1, 7)  # the outermost pixel is half the neighbour's, and further in a road or a hose bends away
END_REACH_PIXELS = 4  # a line's end is looked at this far either side of its position
FAINT_CONTRAST = 0.04  # in logarithms: a window with less is plain, and is not made to look otherwise
# Synthetic views lie this far out of place, in sides, and this many degrees askew.
JITTER_SIDES, JITTER_DEGREES = 0.022, 1.5
ASTRAY_SHARE, MOST_ASTRAY_SIDES = 0.35, 0.1  # and so many of them up to this far
ORNAMENT_SHARE, ORNAMENT_SIDES = 0.5, (0.04, 0.12)  # of the views; and its radius
VIEWS = 720
FOLDS = 4
# In log odds. A strip says no more than the first, so a name that is merely sure ties with one that contradicts it.
# The very picture of a taught piece wins.
MOST_LOOK, MOST_NAME = 5.0, 7.5
FIGURE_LOOK = 6.0  # what a figure on an edge may pass for
_STRIPS = np.array([np.rot90(np.arange(PIXELS**2).reshape(PIXELS, -1), side)[DEPTH] for side in range(4)])

Kinds = tuple[str, str, str, str]  # top, right, bottom, left


@dataclass(frozen=True)
class EdgeModel:
    kinds: tuple[str, ...]
    windows: Array  # (windows, samples, PIXELS): reads them out of a strip
    perceptron: Perceptron
    margin: Separation  # by which the likeliest kind leads, measured on pieces that were held out
    naming: Separation  # the correlation of a piece's own template, against the likest with other edges


def learn_edges(templates: Sequence[Template], edges: Mapping[str, Kinds]) -> EdgeModel:
    return EdgeFit(views_of(templates), edges).model(templates)


Views = list[tuple[str, Image]]  # with their templates' labels


def views_of(templates: Sequence[Template], in_a_row: bool = False) -> Views:
    """A little out of place and in other light. Pieces in a row can be astray only along it."""
    random, views = np.random.default_rng(0), []
    for number in range(max(VIEWS, 2 * len(templates))):
        template = templates[number % len(templates)]
        view = _jittered(template, random)
        if not in_a_row and random.random() < ORNAMENT_SHARE:
            _ornament(view, template, random)
        if random.random() < ASTRAY_SHARE:
            quarters = int(random.integers(2)) * 2 if in_a_row else int(random.integers(4))
            beside = _jittered(templates[int(random.integers(len(templates)))], random)
            view = np.rot90(_astray(np.rot90(view, quarters), beside, random), -quarters)
        views.append((template.label, _shrunk(augmented(view, random))))
    return views


def greyed_views(views: Views) -> Views:
    return [(label, in_grey(view)) for label, view in views]


class EdgeFit:
    """Cross-validation. The perceptrons of all folds together are the model.

    With `levels`, in shares of a side from its middle, the kinds are a line's end at each of those, and then none.
    """

    def __init__(self, views: Views, edges: Mapping[str, Kinds], levels: Array | None = None) -> None:
        self._edges, self._kinds = edges, tuple(sorted({kind for own in edges.values() for kind in own}))
        if levels is not None:
            self._kinds = (*(str(n + 1) for n in range(len(levels))), self._kinds[-1])
        self._windows, random = _windows(levels), np.random.default_rng(0)
        self._labels = np.repeat([label for label, _ in views if label in edges], 4)
        values = _values(np.array([view for label, view in views if label in edges]), self._windows)
        self._wanted = np.array([self._kinds.index(kind) for label in self._labels[::4] for kind in edges[label]])
        # A piece's other side and other photos have its label up to a colon, and are held out with it.
        folds = np.unique([label.partition(":")[0] for label in self._labels], return_inverse=True)[1] % FOLDS
        self._members, held_out = [], np.zeros((len(values), len(self._kinds)))
        for fold in np.unique(folds):
            rest = folds != fold
            rest |= ~np.isin(self._wanted, self._wanted[rest])  # a kind that no other piece has cannot be held out
            marks = (len(self._kinds) - 1) // len(self._windows)
            self._members.append(fit_perceptron(values[rest], self._wanted[rest], marks, random))
            held_out[folds == fold] = self._members[-1].logits(values[folds == fold])
        self._held_out = held_out

    def second_opinion(self, label: str) -> Array:
        """For each side of that template, by how much its kind leads the other marks, going by the other pieces."""
        own = self._labels == label
        logits, wanted = self._held_out[own].reshape(-1, 4, len(self._kinds)).mean(axis=0), self._wanted[own][:4]
        return np.asarray(
            _margins(np.where(np.arange(len(self._kinds)) == len(self._kinds) - 1, -99, logits))[range(4), wanted]
        )

    def model(self, templates: Sequence[Template]) -> EdgeModel:
        margins = _margins(self._held_out)[np.arange(len(self._wanted)), self._wanted]
        # Each kind counts alike, or a common and easy one would vouch for the rest.
        own = [np.quantile(margins[self._wanted == kind], (0.1, 0.5)) for kind in np.unique(self._wanted)]
        poor, usual = np.mean(own, axis=0)
        right = float(max(poor, usual - poor, 1e-3))
        perceptron, naming = Perceptron.mean_of(self._members), _naming(templates, self._edges)
        return EdgeModel(self._kinds, self._windows, perceptron, Separation(-right, right), naming)


def _naming(templates: Sequence[Template], edges: Mapping[str, Kinds]) -> Separation:
    random, catalogue, right, wrong = np.random.default_rng(0), Catalogue(templates), [], [0.0]
    for template in (templates[n * len(templates) // CALIBRATION_VIEWS] for n in range(CALIBRATION_VIEWS)):
        view, pose = augmented_view(template, MEDIUM, random)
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
        return np.asarray(self.look_all([(photo, pose)], shape)[0])

    def look_all(self, places: Sequence[tuple[Pyramid, Pose]], shape: Template) -> Array:
        """(places, 4, kinds)."""
        values = _values(np.array([_squeezed(photo, shape, pose) for photo, pose in places]), self._model.windows)
        margins = _margins(self._model.perceptron.logits(values)).reshape(len(places), 4, -1)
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


def _shrunk(view: Image) -> Image:
    square: Image = cv2.resize(view, (PIXELS, PIXELS), interpolation=cv2.INTER_AREA)
    return square


def _windows(levels: Array | None) -> Array:
    """The whole side, or a short stretch about each level."""
    middle, reach = (PIXELS - 1) / 2, np.arange(-END_REACH_PIXELS, END_REACH_PIXELS + 1)
    at = np.linspace(2, PIXELS - 3, 27)[None] if levels is None else middle + PIXELS * levels[:, None] + reach
    return np.asarray((1 - np.abs(at.clip(0, PIXELS - 1)[..., None] - np.arange(PIXELS))).clip(0), np.float32)


def _values(squares: Array, windows: Array) -> Array:
    """(n, PIXELS, PIXELS, 3) → (4 n, windows, values): the pattern at unit contrast, that contrast, colours, and 1."""
    colours = log_opponent(squares.reshape(len(squares), -1, 3))
    strips = colours.take(_STRIPS.transpose(0, 2, 1), axis=1)  # (n, side, along, depth, 3)
    # A lamp's colour is the whole piece's, but so is some of its print's.
    strips[..., 1:] -= colours[:, ::7, 1:].mean(axis=1)[:, None, None, None] / 2
    strips[..., 0] -= strips[..., 0].mean(axis=(2, 3), keepdims=True)
    count, samples = windows.shape[:2]
    seen = (windows.reshape(-1, PIXELS) @ strips.reshape(4 * len(squares), PIXELS, -1)).reshape(
        4 * len(squares), count, samples, -1, 3
    )
    means, cores = seen.mean(axis=(2, 3)), seen[:, :, samples // 3 : -(samples // 3), :3].mean(axis=(2, 3))
    pattern = (seen - means[:, :, None, None]).reshape(len(seen), count, -1)
    contrast = np.sqrt(np.square(pattern).mean(axis=2, keepdims=True) + FAINT_CONTRAST**2)
    parts = pattern / contrast, 6 * cores, 12 * means[..., 1:], 2 * np.log(contrast / 0.12), np.ones_like(contrast)
    return np.concatenate(parts, axis=2)


def _margins(scores: Array) -> Array:
    """(n, kinds): by how much each kind leads the best of the others."""
    ranked = np.sort(scores, axis=1)
    best, second = ranked[:, -1:], ranked[:, -min(2, ranked.shape[1])][:, None]
    return np.asarray(scores - np.where(scores == best, second, best))
