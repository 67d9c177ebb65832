"""Finds pieces of unknown size: first those that are plain to see, then the rest by what those have shown."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from calibration.images import Array, Image, Point
from companion.vision.aligning import (
    PLAIN,
    Face,
    Fit,
    Pose,
    Pyramid,
    align,
    centre_of,
    pose_at,
    side_of,
    slant_of,
    within,
)
from companion.vision.pieces.cloth import AROUND_SIDES, WITHIN_SIDES, repeats
from companion.vision.pieces.keypoints import Keypoints, guess_poses
from companion.vision.pieces.naming import CLEAR_LIKENESS, Catalogue, bared, catch
from companion.vision.pieces.plane import View
from companion.vision.pieces.spotting import FAINT_GLIMPSE, PLAIN_GLIMPSE, Glance, Glimpses

# Smaller than this, in pixels or as a share of the photo's longer side, a piece shows no print to tell it by.
LEAST_SIDE_PIXELS, LEAST_SIDE_SHARE = 24, 1 / 50
# A glimpse still matches half a step from its size.
SIZE_STEP = 1.18
# Seen from 45° a square is drawn 1.4 times as wide as deep.
MOST_SLANT = 1.6
# Seen from above, it is squeezed by less than the first factor, or by the second if its crop is careless.
LEVEL_SLANT, MOST_SLANT_FROM_ABOVE = 1.1, 1.3
# A camera at the table's side is upright, so it squeezes the photo's height by about this much.
FORESHORTENING = 1.35
# Pieces may touch, and crops may be loose, but two pieces do not share more than this of their area.
MOST_OVERLAP = 0.3
# Scores. A piece is believed on its own evidence; or for being the size of one that is; or for lying beside one.
ON_ITS_OWN, BY_SIZE, BY_NEIGHBOUR = 0.76, 0.52, 0.35
# How far below the photo's usual likeness the uncovered part of a piece believed by its size may fall.
WORSE_BY_SIZE = 0.2
# A size is given up after so many places in a row that hold nothing.
PATIENCE_ANY_SIZE, PATIENCE_KNOWN_SIZE = 6, 60
BLANK_MISS = 0.1  # what a place counts that is not even worth aligning
MOST_PIECES, MOST_SPOTS = 400, 600
# What matches this well, small print and all, may be one of many like pieces in rows.
BEYOND_CLOTH = 0.85
# From place to place, a cloth's score varies by this much.
CLOTH_SPREAD = 0.06


def sizes(photo: Pyramid) -> list[float]:
    """Every side that a piece may have in this photo, largest first."""
    shape = photo.photo.shape[:2]
    least = max(LEAST_SIDE_PIXELS, LEAST_SIDE_SHARE * max(shape))
    return [min(shape) / SIZE_STEP**n for n in range(math.ceil(math.log(min(shape) / least, SIZE_STEP)))]


def apart(fits: Iterable[Fit]) -> list[Fit]:
    """Of fits that lie on each other, the first."""
    kept: list[Fit] = []
    for fit in fits:
        if all(fit.overlap(other) < MOST_OVERLAP for other in kept):
            kept.append(fit)
    return kept


def find(photo: Image, catalogue: Catalogue, glimpses: Glimpses, keypoints: Sequence[Keypoints]) -> "Search":
    search = Search(View(photo), catalogue, glimpses)
    search.begin(guess_poses(photo, keypoints))
    if not search.found:
        search = search.seen_in(View(photo, np.diag([1, FORESHORTENING, 1])))
        search.begin(())
    # The first few pieces tell the slant roughly, and the rest well.
    for attempt in range(3):
        if search.found and ((view := search.view.levelled(search.found)) is not search.view or not attempt):
            search = search.seen_in(view)
            search.go_on()
    search.fill_in()
    return search


class Search:
    def __init__(self, view: View, catalogue: Catalogue, glimpses: Glimpses) -> None:
        self.view, self._photo, self._catalogue, self._glimpses = view, view.pyramid, catalogue, glimpses
        self.found: list[Fit] = []
        self._weaker: list[Fit] = []  # not believed on their own evidence
        self._cloth: list[Fit] = []
        self._usual = 0.0  # the likeness of the pieces that were plain to see
        self._looked: dict[tuple[int, int], Fit | None] = {}

    def seen_in(self, view: View) -> "Search":
        """The same search, carried over to another view of the photo."""
        other = Search(view, self._catalogue, self._glimpses)
        other.found, other._weaker, other._cloth = (
            [view.taken_from(self.view, fit) for fit in fits] for fits in (self.found, self._weaker, self._cloth)
        )
        other._usual = self._usual
        other.found = [fit for fit in other.found if slant_of(fit.pose) < MOST_SLANT]
        return other

    def begin(self, guesses: Iterable[tuple[int, Pose]]) -> None:
        """Finds the pieces that are plain to see, at any size."""
        guessed = [self._caught(self._catalogue.faces[number], pose) for number, pose in guesses]
        matched = [bared(self._photo, fit) for fit in guessed if fit]
        swept = [fit for side in sizes(self._photo) for fit in self._plain_to_see(side)]
        self._weaker += self._not_cloth([fit for fit in matched + swept if fit.score >= BY_SIZE])
        self.found = self._believed([fit for fit in self._weaker if fit.score >= ON_ITS_OWN])
        self.found = self.found or self._believed([fit for fit in self._weaker if fit in matched])
        self._usual = float(np.median([fit.likeness for fit in self.found] or [0]))

    def go_on(self) -> None:
        """Finds the rest by their size, and beside those that are found."""
        # A tablecloth can look half like a plain piece. Where it shows, a real piece matches nearly as well as any.
        known, least = list(self.found), self._usual - WORSE_BY_SIZE
        # What was found at a slant may have been bent to fit. Unless it is beyond doubt, it competes for its place.
        self.found = [fit for fit in known if fit.score >= CLEAR_LIKENESS and slant_of(fit.pose) < LEVEL_SLANT]
        doubtful = [fit for fit in known if fit not in self.found]
        weaker = [fit for fit in self._weaker if _shaped_like(fit, known)]
        for side in _usual_sides(known):
            weaker += self._of_known_size(side, known, least)
        self._add(fit for fit in doubtful + weaker if fit.score >= ON_ITS_OWN)
        self._grow(lambda fit: fit.score >= ON_ITS_OWN)
        if self._tiled():
            self._grow(lambda fit: fit.score >= BY_SIZE and fit.likeness >= least)
        self._add(doubtful + [fit for fit in weaker if fit.likeness >= least])

    def fill_in(self) -> None:
        """Last, so that it takes the place of no better fit: what is believed only for lying beside other tiles."""
        if self._tiled():
            self._grow(lambda fit: fit.score >= BY_NEIGHBOUR)

    def _plain_to_see(self, side: float) -> Iterator[Fit]:
        misses, glance = 0.0, Glance(self._photo, self._glimpses, side)
        for spot in islice(glance.spots(PLAIN_GLIMPSE), MOST_SPOTS):
            guesses = [guess for guess in glance.guesses(spot, 2) if guess.likeness > PLAIN_GLIMPSE]
            fits = [self._caught(self._catalogue.faces[guess.face], guess.pose) for guess in guesses]
            best = max(filter(None, fits), key=lambda fit: fit.score, default=None)
            plain = best and best.score >= ON_ITS_OWN and self._not_cloth([best])
            misses = 0 if plain else misses + (1 if guesses else BLANK_MISS)
            if best and best.score >= BY_SIZE:
                yield best
            if misses >= PATIENCE_ANY_SIZE:
                return

    def _not_cloth(self, fits: Sequence[Fit]) -> list[Fit]:
        """Once the cloth has passed for a piece, others of that size have to do better than it did."""
        kept = []
        for fit in fits:
            rich = fit.score >= BEYOND_CLOTH and self._small_print(fit) >= BEYOND_CLOTH
            if (rich or not self._as_cloth(fit)) and repeats(self._photo, fit, WITHIN_SIDES if rich else AROUND_SIDES):
                self._cloth.append(fit)
            else:
                kept.append((fit, rich))
        return [fit for fit, rich in kept if rich or not self._as_cloth(fit)]

    def _as_cloth(self, fit: Fit) -> bool:
        return _sized_like(fit, [cloth for cloth in self._cloth if fit.score < cloth.score + CLOTH_SPREAD])

    def _believed(self, fits: list[Fit]) -> list[Fit]:
        """A plain face also matches details of other things, but then smaller, and with few of its size around."""
        kept = apart(sorted(fits, key=lambda fit: -fit.score - 0.1 * math.log(side_of(fit.pose))))[:MOST_PIECES]
        best = max((fit.score for fit in kept), default=0)
        leading = [fit for fit in kept if fit.score >= min(best, (1 + ON_ITS_OWN) / 2)]
        return [fit for fit in kept if _sized_like(fit, leading) or self._small_print(fit) >= ON_ITS_OWN - 0.1]

    def _small_print(self, fit: Fit) -> float:
        """The likeness of its fine detail, which chance does not match."""
        return align(self._photo, fit.face, fit.pose, 2 * PLAIN, 3).likeness

    def _of_known_size(self, side: float, known: list[Fit], likeness: float) -> Iterator[Fit]:
        misses, glance, taken = 0, Glance(self._photo, self._glimpses, side), [fit.centre for fit in self.found]

        def is_free(spot: Point) -> bool:
            return all(math.dist(spot, centre) > 0.7 * side for centre in taken)

        spots = islice(filter(is_free, glance.spots(FAINT_GLIMPSE)), MOST_SPOTS)
        for guesses in sorted((glance.guesses(spot, 3) for spot in spots), key=lambda guesses: -guesses[0].likeness):
            if misses >= PATIENCE_KNOWN_SIZE or guesses[0].likeness < FAINT_GLIMPSE:
                return
            if not is_free(centre_of(guesses[0].pose)):
                continue
            fits = [self._caught(self._catalogue.faces[guess.face], guess.pose) for guess in guesses]
            bare = [bared(self._photo, fit) for fit in fits if fit and _shaped_like(fit, known)]
            best = max(bare, key=lambda fit: fit.score, default=None)
            misses += 1
            if best and best.score >= BY_SIZE and best.likeness >= likeness and not self._as_cloth(best):
                misses = 0
                taken += [best.centre] * (best.score >= CLEAR_LIKENESS)
                yield best

    def _tiled(self) -> bool:
        """Whether most pieces lie edge to edge with another."""
        joined = sum(any(at.overlap(other) > 0.8 for at in _beside(fit) for other in self.found) for fit in self.found)
        return 2 * joined >= len(self.found)

    def _grow(self, will_do: Callable[[Fit], bool]) -> None:
        """Tiles are laid side by side, so the place beside a piece is worth a look even where nothing showed."""
        edge = list(self.found)
        while edge and len(self.found) < MOST_PIECES:
            places = apart(
                place
                for fit in edge
                for place in _beside(fit)
                if self.view.shows(place) and all(place.overlap(other) < MOST_OVERLAP for other in self.found)
            )
            fits = filter(None, map(self._at, places))
            edge = self._add(filter(will_do, fits))

    def _at(self, place: Fit) -> Fit | None:
        if (key := (round(place.centre[0]), round(place.centre[1]))) not in self._looked:
            self._looked[key] = self._look_at(place)
        return self._looked[key]

    def _look_at(self, place: Fit) -> Fit | None:
        listed = self._catalogue.shortlist(self._photo, place.face, place.pose, 8)
        fits = [
            bared(self._photo, align(self._photo, face, pose, PLAIN, 4)) for alike, face, pose in listed if alike > 0.1
        ]
        stayed = [fit for fit in fits if np.abs(_outline(fit) - _outline(place)).max() < 0.2 * side_of(place.pose)]
        return max(stayed, key=lambda fit: fit.score, default=None)

    def _add(self, fits: Iterable[Fit]) -> list[Fit]:
        before = len(self.found)
        free = [fit for fit in fits if all(fit.overlap(other) < MOST_OVERLAP for other in self.found)]
        for fit in sorted(self._not_cloth(free), key=lambda fit: -fit.score):
            if all(fit.overlap(other) < MOST_OVERLAP for other in self.found):
                self.found.append(fit)
        return self.found[before:]

    def _caught(self, face: Face, pose: Pose) -> Fit | None:
        fit = catch(self._photo, face, pose, 0.3) if side_of(pose) > LEAST_SIDE_PIXELS / SIZE_STEP else None
        return fit if fit and slant_of(fit.pose) < MOST_SLANT and self.view.shows(fit) else None


def _usual_sides(fits: Sequence[Fit]) -> Iterator[float]:
    """One for each size of piece."""
    sides = np.array([side_of(fit.pose) for fit in fits])
    while len(sides):
        yield (usual := float(np.sort(sides)[len(sides) // 2]))
        sides = sides[np.abs(np.log(sides / usual)) > 0.6 * math.log(SIZE_STEP)]


def _shaped_like(fit: Fit, others: Sequence[Fit]) -> bool:
    return slant_of(fit.pose) < MOST_SLANT_FROM_ABOVE and _sized_like(fit, others)


def _sized_like(fit: Fit, others: Sequence[Fit]) -> bool:
    return any(abs(math.log(side_of(fit.pose) / side_of(other.pose), SIZE_STEP)) < 1 for other in others)


def _beside(fit: Fit) -> list[Fit]:
    steps = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)]) * fit.face.extent
    return [Fit(fit.face, within(fit.pose, pose_at((x, y), 1)), 0) for x, y in steps]


def _outline(fit: Fit) -> Array:
    return np.sort(fit.corners, axis=0)
