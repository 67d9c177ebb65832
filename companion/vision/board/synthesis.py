"""Made-up views of a board's places: the lesson's own pieces, cut out and laid elsewhere, in other light."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import cv2
import numpy as np

from calibration.images import Array
from companion.vision.board.cutouts import Cutout
from companion.vision.board.kinds import Example, Kind, Traits, kinds_of
from companion.vision.board.plan import pitches_of
from companion.vision.classify.augment import any_table, blots, occluded, pasted, relit
from companion.vision.classify.places import CROP_PIXELS, PIECE_PIXELS, PlaceClassifier, fit_classifier, places_at
from companion.vision.core.geometry import pose_at, shifting, transform
from companion.vision.core.photometry import channel_sum, in_grey

T = TypeVar("T")

EMPTY = 0  # the first class. The kinds follow, and the last is for a hand, a stranger, or a piece half off its place.
EMPTY_CHANCE, UNCLEAR_CHANCE = 0.24, 0.2
POSE_SLACK_PIXELS = 0.9  # up to which the board is laid off its plan
CLEAN_CHANCE = 0.3  # a mounted camera often shows the board just as the lesson did
LIGHT_LEFT = 0.7  # of the usual variation of light, once a view is in the lesson's light
# Children lay a piece off its place by up to this share of its width, and still plainly nearer to it than to any other.
OFF_WIDTHS, NEARER = 0.55, 0.5
TIDY_WIDTHS = 0.12  # and often hardly at all, where it hides least of the print that is not like it
HALF_OFF_WIDTHS, BESIDE_WIDTHS = (0.65, 0.8), (0.95, 1.2)
LEAST_COHERENCE = 0.3  # of the print's edges about a place, for it to be oblong; a piece is then laid along it
STRAY_CHANCE = 0.6  # that a stranger is one of the lesson's own. Under a figure it is less, or it would pass for that.
PRINTED_LEVELS = 30  # the spread of a place that has a number or a picture on it
UNCLEAR_SHARES = {"stranger": 0.5, "hand": 0.3, "half off": 0.1, "print hidden": 0.1}
FLANK_PIXELS = 4  # the spread of a figure's top about its foot
MOST_SMEAR_PIXELS = 14  # of a shaken photo
LESSON_TABLE_CHANCE = 0.3  # that a hole shows the table of the lesson
# A piece that its place should hold may have slipped so far out of it, or lie so far askew.
SLIPPED_CHANCE, SLIPPED_PIXELS, ASKEW_DEGREES = 0.35, (7, 22), (16, 50)
MIDDLE = np.full(2, (CROP_PIXELS - 1) / 2)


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
        self._kinds = kinds_of(empty, places, traits, examples)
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

    def _made_up(self, place: int, label: int, kind: Kind | None) -> Array:
        random, at = self._random, tuple(self._places[place, ::-1].astype(int))
        bare = [one for one in self._examples if place not in one.on and one.view.shown[at]]
        real = self._any(bare) if bare and random.random() < 0.7 else None
        crop, to_crop = self._crop(real.view.picture if real else self._empty, place)
        if self._holes is not None and random.random() > LESSON_TABLE_CHANCE:
            hole = cv2.warpAffine(self._holes, to_crop[:2], crop.shape[:2])
            hole = cv2.dilate(hole, None, iterations=random.integers(2))  # a board is cut out with some of its table
            colour = np.array(cv2.mean(crop, (hole > 0.5).view(np.uint8))[:3]) if random.random() < 0.35 else None
            crop = cv2.blendLinear(any_table(crop.shape, random, colour), crop, hole, 1 - hole)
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
        random, laid, radius = self._random, self._piece(crop, place, MIDDLE), int(self._random.integers(7, 13))
        middle = cv2.circle(np.zeros(crop.shape[:2], np.float32), MIDDLE.astype(int), radius, 1, -1)
        if (held := self._kinds[0]).traits.turn and held.shares[place] and random.random() < SLIPPED_CHANCE:
            return self._slipped(crop, place, held)
        half_off = None if held.traits.play else self._free_point(place, HALF_OFF_WIDTHS)
        match random.choice(list(UNCLEAR_SHARES), p=list(UNCLEAR_SHARES.values())):
            case "half off" if half_off is not None:
                return self._piece(crop, place, half_off)
            case "print hidden" if crop[middle > 0].std(axis=0).max() > PRINTED_LEVELS:
                return pasted(crop, blots(crop.shape, random, np.median(crop[middle > 0], axis=0)), middle, np.eye(3))
            case "hand":
                colour = self._any(laid[middle > 0]) if random.random() < 0.35 else None  # a sleeve like the piece
                return occluded(self._any([crop, laid]), random, MIDDLE, 0.6 * PIECE_PIXELS, colour)
        # In a hole, a stranger would pass for the table.
        is_open = self._holes is not None and self._holes[tuple(self._places[place, ::-1].astype(int))]
        return self._unclear(crop, place, at) if is_open else self._stranger(crop, at)

    def _slipped(self, crop: Array, place: int, kind: Kind) -> Array:
        """Along its row, or across it, or askew."""
        random = self._random
        way, how = random.choice([-1, 1]), random.integers(4)
        if how == 0:  # by itself, or it would pass for its neighbours
            at = MIDDLE + np.array([way * random.uniform(0.4, 0.55) * self._pitches[place], 0])
            return self._piece(self._crop(self._empty, place)[0], place, at, kind)
        at = MIDDLE + np.array([0, way * random.uniform(*SLIPPED_PIXELS) * (how % 2)])
        return self._piece(crop, place, at, kind, random.choice([-1, 1]) * random.uniform(*ASKEW_DEGREES) * (how > 1))

    def _crop(self, picture: Array, place: int) -> tuple[Array, Array]:
        """With the homography to it from the plan."""
        x, y, growth, degrees = self._random.normal(0, POSE_SLACK_PIXELS * self._random.random(), 4)
        to_crop = pose_at(np.add(MIDDLE, (x, y)), 1 + growth / CROP_PIXELS, degrees) @ shifting(*-self._places[place])
        return cv2.warpAffine(picture, to_crop[:2], (CROP_PIXELS,) * 2, borderMode=cv2.BORDER_REPLICATE), to_crop

    def _piece(
        self, crop: Array, place: int, at: Array, kind: Kind | None = None, askew: float = 0, scattered: bool = False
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

    def _off(self, place: int, kind: Kind | None = None) -> Array:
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


def _directions(empty: Array, places: Array) -> Array:
    """The structure tensor about each place, as a complex number: twice its angle, and its coherence."""
    across, down = (cv2.Sobel(empty, -1, *way, scale=1 / 8) for way in ((1, 0), (0, 1)))
    parts = cv2.merge([channel_sum(part) for part in (across * across, down * down, across * down)])
    x, y = np.rint(places).astype(int).T
    xx, yy, xy = cv2.GaussianBlur(parts, (0, 0), PIECE_PIXELS / 5)[y, x].T
    return np.asarray((xx - yy + 2j * xy) / (xx + yy + 10))
