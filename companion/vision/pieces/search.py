"""Finds pieces of unknown size: first those that have an outline or are plain to see, then the rest by those."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice

import numpy as np

from calibration.images import Array, Image
from companion.vision.core.geometry import UNIT_SIDES, Pyramid, anisotropy_of, shifting, stretching
from companion.vision.core.plane import TopView
from companion.vision.core.templates import MEDIUM, Detection
from companion.vision.detect.discs import FAINT_DISC, PLAIN_DISC, DiscSearch
from companion.vision.detect.instances import SIDES_PIXELS, outlines_in
from companion.vision.pieces.cloth import AROUND_SIDES, WITHIN_SIDES, repeats
from companion.vision.pieces.finder import (
    HOPEFUL,
    LEAST_SIDE_PIXELS,
    MOST_ANISOTROPY,
    SIZE_STEP,
    Effort,
    Finder,
    apart,
    is_free,
)
from companion.vision.pieces.identify import is_a_gap
from companion.vision.register.aligner import align

LEAST_SIDE_SHARE = 1 / 50  # of the photo's longer side
# The pieces of one game differ in size by less than this factor. The smallest sizes are the dearest to search.
MOST_SIZE_RATIO = 2
MOST_FROM_ABOVE = 1.3  # from above, a piece is squeezed only by a careless crop
# A camera at the table's side is upright, so it squeezes the photo's height by about this much.
FORESHORTENING = 1.35
# Scores. A piece is believed on its own evidence; or for its outline or its size; or, if HOPEFUL, for lying beside one.
ON_ITS_OWN, BY_SIZE = 0.76, 0.52
# What matches this well, small print and all, may be one of many like pieces in rows.
BEYOND_CLOTH = 0.85
EXACT = 0.92  # a line or a corner matches nearly as well at another size, or slid along itself
CLOTH_SPREAD = 0.06  # from place to place, a cloth's score varies by this much
WORSE_BY_SIZE = 0.25  # how far below the photo's usual correlation a piece believed by its size may fall
ANY_SIZE, KNOWN_SIZE = Effort(PLAIN_DISC, PLAIN_DISC, 4, blank=0.1), Effort(FAINT_DISC, FAINT_DISC, 16)
ENOUGH_PIECES = 8  # to tell the size and the slant
FEW_PIECES, MOST_PIECES = 4, 400  # so few do not tell whether pieces lie side by side
IN_PLACE_SIDES = 0.2  # a match that has wandered further from an outline or a neighbour is not borne out by it


def places_beside(pieces: Iterable[Detection], taken: Sequence[Detection]) -> list[Detection]:
    """Those that are free, each as the best of its neighbours has it."""
    around = (place for piece in sorted(pieces, key=lambda piece: -piece.score) for place in _beside(piece))
    return apart(place for place in around if is_free(place, taken))


def centred_among(place: Detection, pieces: Iterable[Detection]) -> Detection:
    """Where its neighbours have it on average. A tile that is like no template cannot be aligned."""
    offsets = np.array([one.centre for piece in pieces for one in _beside(piece)]) - place.centre
    mean = offsets[np.hypot(*offsets.T) < IN_PLACE_SIDES * place.side].mean(axis=0)
    return Detection(place.template, shifting(*mean) @ place.pose)


def find(photo: Image, finder: Finder) -> "Search":
    pyramid = Pyramid(photo)
    search = Search(TopView(pyramid), finder)
    search.look_in_outlines()
    search.sweep()
    if not search.found:
        search.move_to(TopView(pyramid, stretching(1, FORESHORTENING)))
        search.sweep()
    # The first few pieces tell the slant roughly, and the rest well.
    for attempt in range(3):
        if search.found and ((view := search.levelled()) is not search.view or not attempt):
            search.move_to(view)
            search.go_on()
    for pixels in SIDES_PIXELS[:2] if search.found else ():
        search.look_in_outlines(pixels)
    search.grow(HOPEFUL)  # last, so that it takes the place of no better match
    return search


class Search:
    def __init__(self, view: TopView, finder: Finder) -> None:
        self.view, self._finder = view, finder
        self.found: list[Detection] = []
        self._outlined: list[Detection] = []
        self._weaker: list[Detection] = []  # not believed on their own evidence
        self._cloth: list[Detection] = []
        self._usual = 0.0  # the correlation of the pieces that were plain to see
        self._looked: list[tuple[Detection, Detection | None]] = []

    def move_to(self, view: TopView) -> None:
        """Carries the search over to another view of the photo."""
        self.found, self._outlined, self._weaker, self._cloth = (
            [view.taken_from(self.view, match) for match in matches]
            for matches in (self.found, self._outlined, self._weaker, self._cloth)
        )
        self.view, self._looked = view, []
        self.found = [match for match in self.found if anisotropy_of(match.pose) < MOST_ANISOTROPY]

    def levelled(self) -> TopView:
        """By the better pieces of the usual size."""
        best = sorted(self.found, key=lambda match: -match.score)
        best = [match for match in best if match.score >= min(EXACT, best[len(best) // 2].score)]
        usual = float(np.median([match.side for match in best]))
        return self.view.levelled(
            [one for one in best if abs(math.log(one.side / usual)) < math.log(MOST_ANISOTROPY)] or best
        )

    def look_in_outlines(self, pixels: int = SIDES_PIXELS[0]) -> None:
        """Find first, name second: what has a piece's outline needs little print to bear it out."""
        for thing in islice(outlines_in(self.view, self.found, None, pixels), MOST_PIECES):
            held = [piece for piece in self.found if thing.holds(piece.centre)]
            if len(held) > 1 or any(one.score >= ON_ITS_OWN and _if_within(thing.corners, one) for one in held):
                continue
            if match := self._finder.within(self.view, thing.corners, partial(_if_within, thing.corners)):
                self._outlined.append(match)
                if _shaped_like(match, self.found):  # what was found there by its print alone has to do far better
                    self.found = [one for one in self.found if one not in held or one.score > match.score + 0.1]
                    self._add([match])
        if not self.found:
            self._weaker += self._not_cloth([match for match in self._outlined if match.score >= BY_SIZE])

    def sweep(self) -> None:
        """Finds the pieces that are plain to see, at any size from the largest down."""
        least, side = (
            max(SIZE_STEP * LEAST_SIDE_PIXELS, LEAST_SIDE_SHARE * max(self.view.size)),
            min(self.view.size) / 1,
        )
        while side > least:
            plain = apart(one for one in self._weaker if one.score >= (ON_ITS_OWN if one in self._outlined else EXACT))
            usual = np.median([match.side for match in plain]) if len(plain) > 1 else 0
            if side * (1 if len(plain) >= ENOUGH_PIECES else MOST_SIZE_RATIO) < usual:
                break
            discs, exact = DiscSearch(self.view, self._finder.pack.discs, side), 0
            taken = [match for match in plain if match.side > side / SIZE_STEP]
            for match in self._finder.search(discs, taken, ANY_SIZE, self._plain_to_see):
                self._weaker.append(match)
                if (exact := exact + (match.score >= EXACT)) >= ENOUGH_PIECES:
                    break
            side /= SIZE_STEP
        self._weaker = [match for match in self._weaker if match.score >= BEYOND_CLOTH or not self._as_cloth(match)]
        self.found = self._believed([match for match in self._weaker if match.score >= ON_ITS_OWN])
        self.found = self.found or self._believed([match for match in self._weaker if match in self._outlined])
        self._usual = float(np.median([match.correlation for match in self.found] or [0]))

    def go_on(self) -> None:
        """Finds the rest by their size, and beside those that are found."""
        known = list(self.found)
        # What was found at a slant may have been bent to fit. Unless it is beyond doubt, it competes for its place.
        self.found = [one for one in known if one.score >= min(EXACT, self._usual) and anisotropy_of(one.pose) < 1.1]
        doubtful = [match for match in known if match not in self.found]
        self.grow(ON_ITS_OWN)
        # A tablecloth can look half like a plain piece. Where it shows, a real piece matches nearly as well as any.
        least = self._usual - WORSE_BY_SIZE

        def by_size(match: Detection) -> Detection | None:
            believed = match.score >= BY_SIZE and match.correlation >= least and _shaped_like(match, known)
            return match if believed and not self._as_cloth(match) and not is_a_gap(match) else None

        weaker = list(filter(by_size, self._weaker))
        sides = np.sort([match.side for match in known])
        while len(sides):  # one search for each size of piece
            discs = DiscSearch(self.view, self._finder.pack.discs, side := float(sides[len(sides) // 2]))
            weaker += self._finder.search(discs, self.found, KNOWN_SIZE, by_size)
            sides = sides[np.abs(np.log(sides / side)) > 0.8 * math.log(SIZE_STEP)]
        self._add(match for match in doubtful + weaker if match.score >= ON_ITS_OWN)
        self.grow(BY_SIZE)
        self._add(doubtful + weaker)

    def grow(self, least_score: float) -> None:
        """Tiles are laid side by side, so the place beside one is worth a look even where nothing showed."""
        found = self.found
        joined = [one for one in found if any(at.overlap(other) > 0.8 for at in _beside(one) for other in found)]
        edge = list(found) if 2 * len(joined) >= len(found) or len(found) < FEW_PIECES else joined
        while edge and len(found) < MOST_PIECES:
            matches = map(self._at, places_beside(edge, found))
            edge = self._add(match for match in matches if match and match.score >= least_score)

    def _plain_to_see(self, match: Detection) -> Detection | None:
        return match if match.score >= BY_SIZE and self._not_cloth([match]) else None

    def _not_cloth(self, matches: Sequence[Detection]) -> list[Detection]:
        """Once the cloth has passed for a piece, others of that size have to do better than it did."""
        kept = []
        for match in matches:
            rich = match.score >= BEYOND_CLOTH and self._small_print(match) >= BEYOND_CLOTH
            reach = WITHIN_SIDES if rich else AROUND_SIDES
            if (rich or not self._as_cloth(match)) and repeats(self.view, match, reach):
                self._cloth.append(match)
            else:
                kept.append((match, rich))
        return [match for match, rich in kept if rich or not self._as_cloth(match)]

    def _as_cloth(self, match: Detection) -> bool:
        return _sized_like(match, [cloth for cloth in self._cloth if match.score < cloth.score + CLOTH_SPREAD])

    def _believed(self, matches: list[Detection]) -> list[Detection]:
        """A plain template also matches details of other things, but then smaller, and with few of its size around."""
        kept = apart(sorted(matches, key=lambda match: -match.score - 0.1 * math.log(match.side)))[:MOST_PIECES]
        best = max((match.score for match in kept), default=0)
        leading = [match for match in kept if match.score >= min(best, (1 + ON_ITS_OWN) / 2)]
        return [match for match in kept if _sized_like(match, leading) or self._small_print(match) >= ON_ITS_OWN - 0.1]

    def _small_print(self, match: Detection) -> float:
        """The correlation of its fine detail, which chance does not match."""
        return align(self.view, match.template, match.pose, 2 * MEDIUM, 1).correlation

    def _at(self, place: Detection) -> Detection | None:
        for before, match in self._looked:
            if math.dist(before.centre, place.centre) < place.side / MEDIUM * 2:
                return match
        match = self._finder.at(self.view, place, partial(_if_within, place.corners), 0.1)
        self._looked.append((place, match))
        return match

    def _add(self, matches: Iterable[Detection]) -> list[Detection]:
        before = len(self.found)
        free = [match for match in matches if is_free(match, self.found) and not is_a_gap(match)]
        outlined = [match for match in free if match in self._outlined]
        for match in sorted(
            outlined + self._not_cloth([one for one in free if one not in outlined]), key=lambda match: -match.score
        ):
            if is_free(match, self.found):
                self.found.append(match)
        return self.found[before:]


def _if_within(corners: Array, match: Detection) -> Detection | None:
    astray = np.abs(np.sort(match.corners, axis=0) - np.sort(corners, axis=0)).max()
    return match if match.score >= HOPEFUL and astray < IN_PLACE_SIDES * match.side else None


def _shaped_like(match: Detection, others: Sequence[Detection]) -> bool:
    return anisotropy_of(match.pose) < MOST_FROM_ABOVE and _sized_like(match, others)


def _sized_like(match: Detection, others: Sequence[Detection]) -> bool:
    return any(abs(math.log(match.side / other.side, SIZE_STEP)) < 1 for other in others)


def _beside(match: Detection) -> list[Detection]:
    return [Detection(match.template, match.pose @ shifting(*step)) for step in 2 * UNIT_SIDES * match.template.extent]
