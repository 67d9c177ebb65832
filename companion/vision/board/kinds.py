"""The kinds of piece on a board: what is known of each, its cut-outs, and where made-up views should show it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array
from companion.vision.board.cutouts import Cutout
from companion.vision.board.upright import Upright
from companion.vision.classify.places import PIECE_PIXELS
from companion.vision.core.photometry import log_opponent

WHOLE_SHARE = 0.72  # of a kind's usual area, either way: further off, a cut-out has lost a part or taken in print
CAMOUFLAGE = 0.5  # a distance of log-opponent colours, within which a piece is hard to tell from the print
FAR_OFF_WIDTHS = 0.8  # a piece that lies so far from its place is no example of one on it


@dataclass(frozen=True)
class Traits:
    """What a game knows of a kind of piece."""

    homes: Sequence[int] = ()  # its places, unless it goes anywhere. One that is given twice is twice as likely.
    is_figure: bool = False  # it may show a side that the lesson does not
    by_size: bool = False  # its size alone tells it from the other such kinds
    cutouts: Sequence[Cutout] = ()  # of it, from photos that do not show the board
    play: tuple[float, float] | None = None  # if its place holds it: the spread of its middle, in pixels along x and y
    turn: int = 0  # the degrees by which it may be turned there, if not by any


@dataclass(frozen=True)
class Example:
    """One of the lesson's photos."""

    view: Upright
    on: Mapping[int, int]  # the class on each occupied place; no class where it is not known
    cutouts: Mapping[int, Cutout]
    strays: Sequence[Cutout]  # things that lie on no place


@dataclass(frozen=True)
class Kind:
    real: list[tuple[Upright, int]]  # where the lesson shows it
    cutouts: list[tuple[int | None, Cutout]]  # with the place that each came from
    shares: Array  # of its made-up views, for each place
    traits: Traits

    @property
    def real_chance(self) -> float:
        """The more real views there are of it, the less has to be made up."""
        return 0.5 * len(self.real) / (len(self.real) + 12)


def kinds_of(empty: Array, places: Array, traits: Sequence[Traits], examples: Sequence[Example]) -> list[Kind]:
    colours = np.array([_colour_at(empty, at) for at in places])
    kinds = [_kind(label, own, places, colours, examples) for label, own in enumerate(traits, 1)]
    # Where one kind really lay, or is laid often, so are the others. Otherwise the place would give the kind away.
    real = np.zeros((len(kinds), len(places)))
    for row, kind in zip(real, kinds, strict=True):
        np.add.at(row, [place for _, place in kind.real], kind.real_chance / max(1, len(kind.real)))
    usual = np.mean([kind.shares for kind in kinds], axis=0)
    for row, kind in zip(real, kinds, strict=True):
        kind.shares[:] += usual * (kind.shares > 0) * (not kind.traits.homes)
        kind.shares[:] /= kind.shares.sum()
        kind.shares[:] += (real.max(axis=0) - row) * (kind.shares > 0)
        kind.shares[:] /= kind.shares.sum()
    # Kinds that differ by size get each other's cut-outs, so that nothing else about those can tell them apart.
    sized = [kind for kind in kinds if kind.traits.by_size and kind.cutouts]
    sides = [float(np.median([cutout.area for _, cutout in kind.cutouts])) ** 0.5 for kind in sized]
    every = [(place, cutout, side) for kind, side in zip(sized, sides, strict=True) for place, cutout in kind.cutouts]
    for kind, own in zip(sized, sides, strict=True):
        kind.cutouts[:] = [(place, cutout.scaled(own / side)) for place, cutout, side in every]
    return kinds


def _kind(label: int, traits: Traits, places: Array, colours: Array, examples: Sequence[Example]) -> Kind:
    shown = [(one, place) for one in examples for place, its in one.on.items() if its == label]
    real = [
        (one.view, place)
        for one, place in shown
        if place not in one.cutouts
        or np.linalg.norm(one.cutouts[place].at - places[place]) <= FAR_OFF_WIDTHS * PIECE_PIXELS
    ]
    cutouts: list[tuple[int | None, Cutout]] = [(None, cutout) for cutout in traits.cutouts]
    cutouts += [(place, one.cutouts[place]) for one, place in shown if place in one.cutouts]
    shares = np.bincount(traits.homes or range(len(places)), minlength=len(places)).astype(float)
    if cutouts:
        usual = sorted(cutout.area for _, cutout in cutouts)[len(cutouts) // 2]
        cutouts = [pair for pair in cutouts if WHOLE_SHARE < pair[1].area / usual < 1 / WHOLE_SHARE]
        # Hard examples: most is to be learnt where the print has the piece's own colour.
        own = np.median([_colour_at(cutout.picture, cutout.centre) for _, cutout in cutouts], axis=0)
        shares *= 1 + 7 * np.exp(-np.square(np.linalg.norm(colours - own, axis=1) / CAMOUFLAGE))
    return Kind(real, cutouts, shares / shares.sum(), traits)


def _colour_at(picture: Array, at: Array) -> Array:
    return np.asarray(log_opponent(cv2.getRectSubPix(picture, (5, 5), at)).mean(axis=(0, 1)))
