"""Made-up views of a board's places: the lesson's own pieces, cut out and laid elsewhere, in other light."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import cv2
import numpy as np

from calibration.images import Array
from companion.vision.board.cutouts import Cutout
from companion.vision.board.plan import pitches_of
from companion.vision.board.upright import Upright
from companion.vision.classify.augment import any_table, blots, occluded, pasted, relit
from companion.vision.classify.places import CROP_PIXELS, PIECE_PIXELS, PlaceClassifier, fit_classifier, places_at
from companion.vision.core.geometry import pose_at, shifting, transform
from companion.vision.core.photometry import channel_sum, in_grey, log_opponent

T = TypeVar("T")

EMPTY = 0  # the first class. The kinds follow, and the last is for a hand, a stranger, or a piece half off its place.
EMPTY_CHANCE, UNCLEAR_CHANCE = 0.24, 0.2
POSE_SLACK_PIXELS = 0.9  # up to which the board is laid off its plan
CLEAN_CHANCE = 0.15  # a mounted camera often shows the board just as the lesson did
LIGHT_LEFT = 0.7  # of the usual variation of light, once a view is in the lesson's light
# Children lay a piece off its place by up to this share of its width, and still plainly nearer to it than to any other.
OFF_WIDTHS, NEARER = 0.55, 0.5
TIDY_WIDTHS = 0.12  # and often hardly at all, where it hides least of the print that is not like it
HALF_OFF_WIDTHS, BESIDE_WIDTHS = (0.65, 0.8), (0.95, 1.2)
LEAST_COHERENCE = 0.3  # of the print's edges about a place, for it to be oblong; a piece is then laid along it
WHOLE_SHARE = 0.72  # of a kind's usual area, either way: further off, a cut-out has lost a part or taken in print
CAMOUFLAGE = 0.5  # a distance of log-opponent colours, within which a piece is hard to tell from the print
STRAY_CHANCE = 0.6  # that a stranger is one of the lesson's own. Under a figure it is less, or it would pass for that.
PRINTED_LEVELS = 30  # the spread of a place that has a number or a picture on it
UNCLEAR_SHARES = {"stranger": 0.5, "hand": 0.3, "half off": 0.1, "print hidden": 0.1}
FLANK_PIXELS, MOST_SMEAR_PIXELS = 4, 14
LESSON_TABLE_CHANCE = 0.3  # that a hole shows the table of the lesson
# A piece that its place should hold may have slipped so far out of it, or lie so far askew.
SLIPPED_CHANCE, SLIPPED_PIXELS, ASKEW_DEGREES = 0.35, (7, 22), (16, 50)
MIDDLE = np.full(2, (CROP_PIXELS - 1) / 2)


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
class _Kind:
    real: list[tuple[Upright, int]]  # where the lesson shows it
    cutouts: list[tuple[int | None, Cutout]]  # with the place that each came from
    shares: Array  # of its made-up views, for each place
    traits: Traits

    @property
    def real_chance(self) -> float:
        """The more real views there are of it, the less has to be made up."""
        return 0.5 * len(self.real) / (len(self.real) + 12)


class Synthesiser:
    def __init__(
        self,
        empty: Array,
        places: Array,
        traits: Sequence[Traits],
        examples: Sequence[Example] = (),
        holes: Array | None = None,
        poor_chance: float = 0,
    ) -> None:
        """`traits` has those of each kind, in the order of their classes. In the `holes`, any table may show.

        `poor_chance` is that of a grey or a shaken photo, where those are to be read.
        """
        self._empty, self._places, self._examples, self._random = empty, places, examples, np.random.default_rng(0)
        self._holes, self._poor_chance = None if holes is None else holes.astype(np.float32), poor_chance
        self._directions, self._pitches = _directions(empty, places), pitches_of(places)
        self._kinds = [self._kind(label, own) for label, own in enumerate(traits, 1)]
        self._counterbalance()
        self._share_sizes([kind for kind, own in zip(self._kinds, traits, strict=True) if own.by_size and kind.cutouts])
        # Where places lie close together, a player has to be exact.
        self._tidy_chance = 0.65 if np.quantile(self._pitches, 0.25) < PIECE_PIXELS else 0.25
        self._strays = [stray for one in examples for stray in one.strays]

    def fitted(self, count: int, boards: int = 1) -> PlaceClassifier:
        """To that many views. Where the places are those of several boards, one may be taken for another."""
        prints = places_at(self._empty, self._places)
        slips = [0] * boards + [len(prints) // boards * other for other in range(boards)]
        views = ((crop, prints[place - self._any(slips)], label) for crop, place, label in self.views())
        return fit_classifier(
            views, len(self._kinds) + 2, count, self._random, any(kind.traits.turn for kind in self._kinds)
        )

    def views(self) -> Iterator[tuple[Array, int, int]]:
        """Without end: a crop, its place, and its class."""
        random, count = self._random, len(self._kinds)
        empty = EMPTY_CHANCE * (1 if self._holes is None else 1.5)
        shares = [empty, *[(1 - empty - UNCLEAR_CHANCE) / count] * count, UNCLEAR_CHANCE]
        # A figure is known least well, so most of what it must not be taken for is shown on its places.
        anywhere = np.average(
            [kind.shares for kind in self._kinds], 0, [1 + 2 * kind.traits.is_figure for kind in self._kinds]
        )
        anywhere += 0.3 / len(self._places)
        while True:
            label = int(random.choice(count + 2, p=shares))
            kind = self._kinds[label - 1] if 0 < label <= count else None
            if kind and (random.random() < kind.real_chance or not kind.cutouts):
                view, place = self._any(kind.real)
                crop = self._crop(view.picture, place)[0]
            else:
                place = int(random.choice(len(self._places), p=kind.shares if kind else anywhere / anywhere.sum()))
                crop = self._made_up(place, label, kind)
            crop = crop if random.random() < CLEAN_CHANCE else relit(crop, random, LIGHT_LEFT)
            if self._poor_chance and random.random() < self._poor_chance:
                smear = random.permutation([1, int(random.integers(3, MOST_SMEAR_PIXELS))])
                crop = in_grey(crop) if random.random() < 0.5 else cv2.blur(crop, smear)
            yield crop, place, label

    def _kind(self, label: int, traits: Traits) -> _Kind:
        real = [
            (one.view, place)
            for one in self._examples
            for place, its in one.on.items()
            if its == label and not self._is_far_off(one.cutouts.get(place), place)
        ]
        cutouts: list[tuple[int | None, Cutout]] = [(None, cutout) for cutout in traits.cutouts]
        cutouts += [pair for one in self._examples for pair in one.cutouts.items() if one.on[pair[0]] == label]
        shares = np.bincount(traits.homes or range(len(self._places)), minlength=len(self._places)).astype(float)
        if cutouts:
            usual = sorted(cutout.area for _, cutout in cutouts)[len(cutouts) // 2]
            cutouts = [pair for pair in cutouts if WHOLE_SHARE < pair[1].area / usual < 1 / WHOLE_SHARE]
            # Hard examples: most is to be learnt where the print has the piece's own colour.
            own = np.median([_colour_at(cutout.picture, cutout.centre) for _, cutout in cutouts], axis=0)
            apart = np.linalg.norm([_colour_at(self._empty, at) - own for at in self._places], axis=1)
            shares *= 1 + 7 * np.exp(-np.square(apart / CAMOUFLAGE))
        return _Kind(real, cutouts, shares / shares.sum(), traits)

    def _counterbalance(self) -> None:
        """Where a kind really lay, the others are laid as often. Otherwise the place would give the kind away."""
        real = np.zeros((len(self._kinds), len(self._places)))
        for row, kind in zip(real, self._kinds, strict=True):
            np.add.at(row, [place for _, place in kind.real], kind.real_chance / max(1, len(kind.real)))
        for row, kind in zip(real, self._kinds, strict=True):
            kind.shares[:] += (real.max(axis=0) - row) * (kind.shares > 0)
            kind.shares[:] /= kind.shares.sum()

    @staticmethod
    def _share_sizes(kinds: Sequence[_Kind]) -> None:
        """Each gets the others' cut-outs at its own size, so that nothing else about them can tell it from those."""
        sides = [float(np.median([cutout.area for _, cutout in kind.cutouts])) ** 0.5 for kind in kinds]
        every = [
            (place, cutout, side) for kind, side in zip(kinds, sides, strict=True) for place, cutout in kind.cutouts
        ]
        for kind, own in zip(kinds, sides, strict=True):
            kind.cutouts[:] = [(place, cutout.scaled(own / side)) for place, cutout, side in every]

    def _is_far_off(self, cutout: Cutout | None, place: int) -> bool:
        return cutout is not None and bool(
            np.linalg.norm(cutout.at - self._places[place]) > HALF_OFF_WIDTHS[1] * PIECE_PIXELS
        )

    def _made_up(self, place: int, label: int, kind: _Kind | None) -> Array:
        random, at = self._random, tuple(self._places[place, ::-1].astype(int))
        bare = [one for one in self._examples if place not in one.on and one.view.shown[at]]
        real = self._any(bare) if bare and random.random() < 0.7 else None
        crop, to_crop = self._crop(real.view.picture if real else self._empty, place)
        if self._holes is not None and random.random() > LESSON_TABLE_CHANCE:
            hole = cv2.dilate(
                cv2.warpAffine(self._holes, to_crop[:2], crop.shape[:2]), None, iterations=random.integers(2)
            )
            crop = cv2.blendLinear(any_table(crop.shape, random), crop, hole, 1 - hole)
        crowd = random.random() * (random.random() < (0.3 if real else 0.8))
        for other in np.flatnonzero(np.linalg.norm(self._places - self._places[place], axis=1) < CROP_PIXELS).tolist():
            if other != place and not (real and other in real.on) and random.random() < crowd:
                crop = self._piece(crop, other, transform(to_crop, self._places[other])[0], scattered=True)
        if random.random() < 0.3 and (beside := self._free_point(place, BESIDE_WIDTHS)) is not None:
            crop = self._stranger(crop, beside) if random.random() < 0.7 else self._piece(crop, place, beside)
        at = MIDDLE + self._off(place, kind)
        if kind is None:
            return crop if label == EMPTY else self._unclear(crop, place, at)
        if kind.traits.is_figure and self._examples and random.random() < 0.4:  # it carries something, or stands on it
            crop = self._stranger(crop, at + self._off(place) / 2, 0.7, STRAY_CHANCE / 4)
        return self._piece(crop, place, at, kind)

    def _unclear(self, crop: Array, place: int, at: Array) -> Array:
        random, laid = self._random, self._piece(crop, place, MIDDLE)
        middle = cv2.circle(
            np.zeros(crop.shape[:2], np.float32), MIDDLE.astype(int), int(random.integers(7, 13)), 1, -1
        )
        held = [kind for kind in self._kinds if kind.traits.turn and kind.shares[place]]
        if held and random.random() < SLIPPED_CHANCE:
            way, how = random.choice([-1, 1]), random.integers(4)
            along, across = random.uniform(0.4, 0.55) * self._pitches[place], random.uniform(*SLIPPED_PIXELS)
            crop = (
                crop if how else self._crop(self._empty, place)[0]
            )  # among others, a straight one would pass for them
            askew = random.choice([-1, 1]) * random.uniform(*ASKEW_DEGREES) * (how > 1)
            return self._piece(
                crop, place, MIDDLE + way * np.array([along * (how == 0), across * (how % 2)]), held[0], askew
            )
        match random.choice(list(UNCLEAR_SHARES), p=list(UNCLEAR_SHARES.values())):
            case "half off" if (
                not self._kinds[0].traits.play and (half_off := self._free_point(place, HALF_OFF_WIDTHS)) is not None
            ):
                return self._piece(crop, place, half_off)
            case "print hidden" if held:  # by something of its own colour, past which a little of the piece shows
                cover = np.ones_like(middle)
                cover[: random.integers(8, 16)] = 0
                return pasted(
                    laid,
                    blots(crop.shape, random, np.median(crop, axis=(0, 1))),
                    cover[:: self._any([1, -1])].copy(),
                    np.eye(3),
                )
            case "print hidden" if crop[middle > 0].std(axis=0).max() > PRINTED_LEVELS:
                return pasted(crop, blots(crop.shape, random, np.median(crop[middle > 0], axis=0)), middle, np.eye(3))
            case "hand":
                colour = self._any(laid[middle > 0]) if random.random() < 0.35 else None  # a sleeve like the piece
                return occluded(self._any([crop, laid]), random, MIDDLE, 0.6 * PIECE_PIXELS, colour)
        is_open = self._holes is not None and self._holes[tuple(self._places[place, ::-1].astype(int))]
        return self._unclear(crop, place, at) if is_open else self._stranger(crop, at)  # it would pass for the table

    def _crop(self, picture: Array, place: int) -> tuple[Array, Array]:
        """With the homography to it from the plan."""
        x, y, growth, degrees = self._random.normal(0, POSE_SLACK_PIXELS * self._random.random(), 4)
        to_crop = pose_at(np.add(MIDDLE, (x, y)), 1 + growth / CROP_PIXELS, degrees) @ shifting(*-self._places[place])
        return cv2.warpAffine(picture, to_crop[:2], (CROP_PIXELS,) * 2, borderMode=cv2.BORDER_REPLICATE), to_crop

    def _piece(
        self, crop: Array, place: int, at: Array, kind: _Kind | None = None, askew: float = 0, scattered: bool = False
    ) -> Array:
        """Of that kind, or of any that goes on that place."""
        random = self._random
        kind = kind or self._any([one for one in self._kinds if one.shares[place]] or self._kinds)
        if not kind.cutouts:
            return crop
        (source, cutout), traits = self._any(kind.cutouts), kind.traits
        at = at + self._off(place, kind) if scattered else at
        # It was cut out in its own place's light, which must not tell one kind from another.
        picture = cv2.transform(cutout.picture, np.diag(np.exp(random.normal(0, 0.16) + random.normal(0, 0.03, 3))))
        degrees = self._any([0.0, 90.0 * random.integers(4), random.uniform(0, 360)])
        if traits.turn:
            degrees = traits.turn * random.integers(4) + askew
        elif source is not None and np.abs(ways := self._directions[[place, source]]).min() > LEAST_COHERENCE:
            along = np.angle(ways[0] / ways[1], deg=True) / 2 + 180 * random.integers(2)
            degrees = along if random.random() < 0.9 else degrees
        if traits.is_figure and random.random() < 0.5:  # its flank, where the camera looks at it from the side
            lean, flank = random.normal(0, FLANK_PIXELS, 2), np.full_like(picture, 1) * picture.mean(axis=(0, 1))
            for foot in (at - lean, at - lean / 2):
                crop = self._laid(crop, cutout, flank * random.uniform(0.4, 0.8), pose_at(foot, 1, degrees), 0)
        if traits.is_figure and random.random() < 0.3:  # a side that the lesson did not show
            spot = np.rint(cutout.centre + random.normal(0, cutout.width / 3, 2)).astype(int)
            cv2.circle(picture, spot, round(cutout.width * random.uniform(0.15, 0.35)), random.uniform(0, 230, 3), -1)
        return self._laid(
            crop,
            cutout,
            picture,
            pose_at(at, 1, degrees),
            0.09 if traits.is_figure else 0.015 if traits.turn else 0.035,
        )

    def _stranger(self, crop: Array, at: Array, size: float = 1, stray_chance: float = STRAY_CHANCE) -> Array:
        """Something that was not taught: a stray thing of the lesson's, or any shape in any colours."""
        random = self._random
        if self._strays and random.random() < stray_chance:
            stray = self._any(self._strays)
            return self._laid(crop, stray, stray.picture, pose_at(at, 1, random.uniform(0, 360)), 0.08)
        corners = MIDDLE + random.uniform(-0.55, 0.55, (12, 2)) * size * PIECE_PIXELS * random.uniform(0.6, 1.2, 2)
        mask = cv2.fillConvexPoly(np.zeros(crop.shape[:2], np.float32), cv2.convexHull(corners.astype(np.int32)), 1)
        stuff = (
            any_table(crop.shape, random)
            if self._holes is not None and random.random() < 0.4
            else blots(crop.shape, random)
        )
        return pasted(crop, stuff, cv2.blur(mask, (2, 2)), shifting(*(at - MIDDLE)), self._shadow())

    def _laid(self, crop: Array, cutout: Cutout, picture: Array, pose: Array, stretch: float) -> Array:
        strain = pose_at((0, 0), np.exp(self._random.normal(0, stretch)), self._random.normal(0, min(6, 170 * stretch)))
        strain[:2, :2] += self._random.normal(0, stretch / 2, (2, 2))
        move = pose @ strain @ shifting(*-cutout.centre)
        # Nor must the rim of print that came with it, so more or less of that is trimmed.
        mask = (4 * (self._any(cutout.masks) - self._random.uniform(0.45, 0.75))).clip(0, 1)
        return pasted(crop, picture, mask, move, self._shadow())

    def _shadow(self) -> Array:
        return np.array([*self._random.normal(0, self._any([1.5, 1.5, 5]), 2), self._random.uniform(0, 0.5)])

    def _off(self, place: int, kind: _Kind | None = None) -> Array:
        if kind and kind.traits.play:
            return np.asarray(self._random.normal(0, kind.traits.play) * self._any([0.5, 1, 1.5]))
        widths = TIDY_WIDTHS if self._random.random() < self._tidy_chance else OFF_WIDTHS
        lengths = widths * PIECE_PIXELS * self._random.random(8) ** 0.6 * np.linspace(1, 0.1, 8)
        ways = self._random.uniform(0, 2 * np.pi, 8)
        offsets = np.column_stack([lengths * np.cos(ways), lengths * np.sin(ways)])
        away = np.linalg.norm(self._places[:, None] - self._places[place] - offsets, axis=2)
        return np.asarray(offsets[(away[place] < NEARER * np.delete(away, place, axis=0).min(axis=0)).argmax()])

    def _free_point(self, place: int, widths: tuple[float, float]) -> Array | None:
        """In the crop, that far from its middle; unless another place is nearer to it."""
        way = self._random.uniform(0, 2 * np.pi)
        offset = PIECE_PIXELS * self._random.uniform(*widths) * np.array([np.cos(way), np.sin(way)])
        nearest = np.linalg.norm(self._places - self._places[place] - offset, axis=1).argmin()
        return MIDDLE + offset if nearest == place else None

    def _any(self, choices: Sequence[T]) -> T:
        return choices[int(self._random.integers(len(choices)))]


def _colour_at(picture: Array, at: Array) -> Array:
    return np.asarray(log_opponent(cv2.getRectSubPix(picture, (5, 5), at)).mean(axis=(0, 1)))


def _directions(empty: Array, places: Array) -> Array:
    """The structure tensor about each place, as a complex number: twice its angle, and its coherence."""
    across, down = (cv2.Sobel(empty, -1, *way, scale=1 / 8) for way in ((1, 0), (0, 1)))
    parts = cv2.merge([channel_sum(part) for part in (across * across, down * down, across * down)])
    x, y = np.rint(places).astype(int).T
    xx, yy, xy = cv2.GaussianBlur(parts, (0, 0), PIECE_PIXELS / 5)[y, x].T
    return np.asarray((xx - yy + 2j * xy) / (xx + yy + 10))
