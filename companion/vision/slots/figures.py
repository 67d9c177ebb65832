"""A figure stands up and shows another side from every place, so it is known by its colours and its size alone.

Histogram intersection in a sliding window, over what differs from the empty board. Where every other stand is seen to
be bare, fewer of its colours will do.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array
from companion.vision.classify.confidence import Separation
from companion.vision.core.geometry import Pyramid, pose_at
from companion.vision.core.photometry import log_opponent
from companion.vision.core.templates import COARSE, Detection, Template
from companion.vision.register.aligner import align
from companion.vision.slots.lighting import Scene
from companion.vision.slots.plan import PIECE_RADIUS
from companion.vision.slots.things import joined, unshadowed

MOST_COLOURS = 5  # a coat, a helmet, a face, and what is printed on them
LEAST_COLOUR_SHARE = 0.06  # of a figure: less is the blur between two others
# Each side of a solid has its own light, so brightness counts for less than hue.
_WEIGHTS = np.array([0.35, 1, 1], np.float32)
GLARE_LEVELS = 25  # added to all colours: what is left of a veil of glare would change the hue of the dark ones
SAME_COLOUR, STRONG_COLOUR = 0.17, 1.8  # in those weighted logarithms
CELL_PIXELS = 2  # colours are counted in cells of this size
WINDOW_SIDES = 1.8  # of the root of a figure's area, so that the window holds a tall one
ENOUGH_SHARE = 0.5  # of a colour's taught area: from straight above, or from behind, less of it shows
WEAK_WEIGHT = 0.3  # of a colour that says little, since the print there has it too, or another figure does
MOST_AREAS = 3  # times that of all figures: a larger patch is a hand
BARE_CORRELATION = 0.8  # of a stand with its print; with its number hidden it has less
ALONE_LIKENESS = 0.3  # what it is worth to be the only thing on any stand, and of a figure's size
TAKEN_SHARE = 0.35  # of a stand's middle; less is noise
CLEAR_LEAD = 0.15  # in likeness, over anything else on the board
MOST_OFFSET = 0.62  # of the distance to the next nearest stand: a figure half way between two is on neither
CANDIDATES = 7
_CELLS = np.s_[::CELL_PIXELS, ::CELL_PIXELS]


@dataclass(frozen=True)
class Figure:
    template: Template  # as it stood in the lesson
    home: Array  # where that was
    colours: Array  # (n, 3)
    areas: Array  # (n,), in the plan's pixels

    @property
    def side(self) -> float:
        return math.sqrt(cv2.countNonZero(self.template.mask))

    def likeness(self, pixels: Array) -> float:
        """The share of its colours that (n, 3) pixels have."""
        areas = _matches(self.colours, _colours(pixels)).sum(axis=1)
        return float(np.average((areas / (ENOUGH_SHARE * self.areas)).clip(0, 1), weights=np.sqrt(self.areas)))


@dataclass(frozen=True)
class Candidate:
    likeness: float
    centre: Array
    mask: Array  # (h, w) bytes
    stand: int | None
    area: float  # of the patch of change that it is part of


def learn_figure(label: str, scene: Scene, mask: Array) -> Figure:
    # Its rim is half board. And where it is like what it stands on, that may be a gap between its legs.
    inner = cv2.erode(mask, None) > 0
    seen, under = (_colours(picture[inner if inner.any() else mask > 0]) for picture in (scene.picture, scene.empty))
    proven = np.linalg.norm(seen - under, axis=1) > 1.5 * SAME_COLOUR
    left = pixels = seen[proven] if proven.mean() > 0.3 else seen
    colours = list[Array]()
    while len(colours) < MOST_COLOURS and len(left):
        near = _matches(left[:: len(left) // 300 + 1], left)
        members = near[near.sum(axis=1).argmax()]
        if members.sum() < LEAST_COLOUR_SHARE * len(pixels) and colours:
            break
        colours.append(np.median(left[members], axis=0))
        left = left[~members]
    x, y, wide, high = cv2.boundingRect(cv2.dilate(mask, None))
    box, palette = np.s_[y : y + high, x : x + wide], np.array(colours)
    areas = np.maximum(_matches(palette, _colours(scene.picture[mask > 0])).sum(axis=1), 1)
    template = Template(label, scene.picture[box].copy(), mask[box] * np.uint8(255))
    return Figure(template, np.array([x + wide / 2, y + high / 2]), palette, areas)


class FigureReader:
    """Finds one figure, among `others` that may stand about or be carried along."""

    def __init__(self, figure: Figure, others: Sequence[Figure], stands: Array, empty: Array, board: Array) -> None:
        """`board` is false where the picture may show the table."""
        self._figure, self._others, self._stands, self._board = figure, others, stands, board
        self._window = round(WINDOW_SIDES * figure.side / CELL_PIXELS) | 1
        self._most_area = MOST_AREAS * sum(each.side**2 for each in (figure, *others))
        weights = np.sqrt(figure.areas)  # by roots, so that a small helmet has a say beside a large coat
        for other in others:
            weights = weights * np.where(_matches(other.colours, figure.colours).any(axis=0), WEAK_WEIGHT, 1)
        printed = _matches(figure.colours, _colours(empty[_CELLS].reshape(-1, 3))).reshape(-1, *board[_CELLS].shape)
        shares = np.array([cv2.blur(each.astype(np.float32), (self._window // 2 | 1,) * 2) for each in printed])
        weights = weights[:, None, None] * (1 - (1 - WEAK_WEIGHT) * shares)
        self._weights = (weights / weights.sum(axis=0)).astype(np.float32)

    def read(self, scene: Scene, rest: Array, likeness: Separation) -> tuple[Detection, Candidate] | None:
        """`rest` is 1 on the changes that no token explains."""
        found, things = self.candidates(scene, rest)
        placed = [one for one in found if one.stand is not None]
        if not placed:
            return None
        best, taken = placed[0], things | ~scene.shown
        alone = (
            len(placed) == 1
            and best.area < self._most_area
            and all(
                cv2.getRectSubPix(taken, (PIECE_RADIUS,) * 2, tuple(at)).mean() < TAKEN_SHARE
                for at in np.delete(self._stands, best.stand or 0, axis=0)
            )
        )
        worth = best.likeness + ALONE_LIKENESS * alone
        rival = max((one.likeness for one in found if one is not best), default=0)
        confidence = min(likeness.confidence(worth), Separation(-CLEAR_LEAD, 2 * CLEAR_LEAD).confidence(worth - rival))
        pose = pose_at(best.centre, self._figure.side)
        return Detection(self._figure.template, pose, best.likeness, confidence=confidence), best

    def candidates(self, scene: Scene, rest: Array) -> tuple[list[Candidate], Array]:
        """The likeliest first; and a mask of all things on the board, without their shadows."""
        figure, solid = self._figure, cv2.medianBlur(rest, 5)  # thin lines are edges a little out of place
        things = joined(unshadowed(scene, solid))
        # A long stretch of change beside the board is another cloth than the lesson's.
        changed, board = solid[_CELLS] > 0, self._board[_CELLS]
        beside = cv2.dilate((changed & ~board).view(np.uint8), None, iterations=2)
        if cv2.connectedComponentsWithStats(beside)[2][1:, 2:4].max(initial=0) > 3 * self._window:
            changed &= board
        count, patches = cv2.connectedComponents(things[_CELLS] & changed)
        # What differs only faintly is more often glare than a thing.
        sizes = np.bincount(patches[scene.changed[_CELLS] > 0], minlength=count) * CELL_PIXELS**2
        places = np.argwhere(changed)
        matches = _matches(figure.colours, _colours(scene.picture[tuple(places.T * CELL_PIXELS)]))
        likeness, plane = np.zeros(changed.shape, np.float32), np.zeros(changed.shape, np.float32)
        for weights, match, area in zip(self._weights, matches, figure.areas, strict=True):
            plane[changed] = match * CELL_PIXELS**2 / (ENOUGH_SHARE * area)
            within, wider = (cv2.blur(plane, (side, side)) * side**2 for side in (self._window, 2 * self._window + 1))
            # A colour that goes on around the window belongs to something larger.
            likeness += weights * np.minimum(within, 2.5 * within - 1.5 * wider + 1).clip(0, 1)
        found = []
        for _ in range(CANDIDATES):
            peak = np.array(np.unravel_index(likeness.argmax(), likeness.shape))
            if (alike := float(likeness[peak[0], peak[1]])) < CLEAR_LEAD:
                break
            for _step in range(3):  # mean shift, as many windows hold all of it
                near = matches & (np.abs(places - peak).max(axis=1) <= self._window / 2)
                # Its shadow may have the colour of its boots.
                say = np.minimum(figure.areas / (near.sum(axis=1) * CELL_PIXELS**2 + 1), 1) @ near
                peak = np.average(places, axis=0, weights=say * (WEAK_WEIGHT + things[_CELLS][changed]) + 1e-9)
            cv2.circle(likeness, np.rint(peak[::-1]).astype(int), round(1.25 * self._window), 0, -1)
            own = patches[changed][near.any(axis=0)]
            area = sizes[np.bincount(own[own > 0]).argmax()] if own.any() else 0
            if area > self._most_area:  # a hand has a few of anybody's colours by chance
                alike *= alike**2 if len(figure.colours) > 2 else 0
            centre = peak[::-1] * CELL_PIXELS
            mask = _disc(solid, centre, 1.3 * figure.side)
            one = Candidate(alike, centre, mask, self._stand(centre, mask), area)
            if alike >= CLEAR_LEAD and not self._is_crumb(scene, one) and not self._is_another(scene, one, things):
                found.append(one)
        return sorted(found, key=lambda one: -one.likeness), things

    def _is_crumb(self, scene: Scene, one: Candidate) -> bool:
        """A small patch is a figure in the print's own colours only if it hides the print of a stand."""
        is_small = one.area < ENOUGH_SHARE * self._figure.side**2
        if one.stand is None:
            return is_small or not (one.mask & self._board).any()
        if not is_small:
            return False
        at, side = self._stands[one.stand], round(1.5 * PIECE_RADIUS)
        printed = Template("", cv2.getRectSubPix(scene.empty, (side, side), tuple(at)))
        return align(Pyramid(scene.picture), printed, pose_at(at, side), COARSE).correlation > BARE_CORRELATION

    def _is_another(self, scene: Scene, one: Candidate, things: Array) -> bool:
        """Whether one of the other figures would explain it, all by itself."""
        for other in self._others:
            alike = other.likeness(_under(one.mask & things, scene.picture))
            at_home = other.likeness(_under(_disc(things & ~one.mask, other.home, 2 * other.side), scene.picture))
            if one.stand is None:
                is_it = alike > one.likeness - CLEAR_LEAD
            else:
                is_it = alike > max(one.likeness + ALONE_LIKENESS + CLEAR_LEAD, at_home)
            if (
                is_it
                and (one.mask & things).sum() < other.side**2 + ENOUGH_SHARE * max(other.side, self._figure.side) ** 2
            ):
                return True
        return False

    def _stand(self, centre: Array, mask: Array) -> int | None:
        away = np.linalg.norm(self._stands - centre, axis=1)
        nearest, second = np.argsort(away)[:2]
        # However it leans, its foot is on the stand. Where it starts, it has more room.
        foot = _disc(mask, self._stands[nearest], PIECE_RADIUS * (1.5 if nearest == 0 else 0.8))
        return int(nearest) if away[nearest] < MOST_OFFSET * away[second] and foot.sum() > PIECE_RADIUS else None


def _under(mask: Array, picture: Array) -> Array:
    """(n, 3): the pixels where a mask of bytes is set. Far quicker than indexing with the mask."""
    return np.asarray(picture.reshape(-1, 3)[np.flatnonzero(mask.view(bool))])


def _disc(mask: Array, centre: Array, radius: float) -> Array:
    return np.asarray(mask & cv2.circle(np.zeros_like(mask), np.rint(centre).astype(int), round(radius), 1, -1))


def _colours(pixels: Array) -> Array:
    """(n, 3) levels → (n, 3) colours, as they are compared."""
    colours = log_opponent(pixels[None] + GLARE_LEVELS)[0] * _WEIGHTS if len(pixels) else pixels
    # Cameras differ most in the strongest colours.
    colours[:, 1:] /= 1 + np.hypot(colours[:, 1:2], colours[:, 2:]) / STRONG_COLOUR
    return colours


def _matches(palette: Array, colours: Array) -> Array:
    """(k, 3), (n, 3) → (k, n): whether the two are about the same colour."""
    apart = np.square(palette).sum(axis=1)[:, None] - 2 * palette @ colours.T + np.einsum("ij,ij->i", colours, colours)
    return np.asarray(apart < SAME_COLOUR**2)
