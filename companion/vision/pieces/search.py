"""Finds pieces of unknown size: first those that are plain to see, then the rest by what those have shown."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from calibration.images import Array, Image, Point
from companion.vision.classify.catalogue import Catalogue
from companion.vision.core.geometry import (
    UNIT_CORNERS,
    UNIT_SIDES,
    Pose,
    Pyramid,
    anisotropy_of,
    pose_at,
    shifting,
    side_of,
    stretching,
    transform,
)
from companion.vision.core.plane import TopView
from companion.vision.core.templates import COARSE, MEDIUM, Detection, Template
from companion.vision.detect.discs import FAINT_DISC, PLAIN_DISC, DiscBank, DiscMatch, DiscSearch
from companion.vision.detect.keypoints import Keypoints, guess_poses
from companion.vision.pieces.cloth import AROUND_SIDES, WITHIN_SIDES, repeats
from companion.vision.register.aligner import align, occlusion_masked

# Smaller than this, in pixels or as a share of the photo's longer side, a piece shows no print to tell it by.
LEAST_SIDE_PIXELS, LEAST_SIDE_SHARE = 24, 1 / 50
SIZE_STEP = 1.18  # a disc still matches half a step from its size
# The pieces of one game differ in size by less than this factor. The smallest sizes are the dearest to search.
MOST_SIZE_RATIO = 2
# Seen from 45° a square is drawn 1.4 times as wide as deep. From above it is squeezed only by a careless crop.
MOST_ANISOTROPY, MOST_FROM_ABOVE = 1.6, 1.3
# A camera at the table's side is upright, so it squeezes the photo's height by about this much.
FORESHORTENING = 1.35
# Pieces may touch, and crops may be loose, but two pieces do not share more than this of their area.
MOST_OVERLAP = 0.3
# Scores. A piece is believed on its own evidence; or for being the size of one that is; or for lying beside one.
ON_ITS_OWN, BY_SIZE, BY_NEIGHBOUR = 0.76, 0.52, 0.33
# What matches this well, small print and all, may be one of many like pieces in rows.
BEYOND_CLOTH = 0.85
EXACT = 0.92  # a line or a corner matches nearly as well at another size, or slid along itself
CLOTH_SPREAD = 0.06  # from place to place, a cloth's score varies by this much
WORSE_BY_SIZE = 0.25  # how far below the photo's usual correlation a piece believed by its size may fall
# A size is given up after so many places in a row that hold nothing.
PATIENCE_ANY_SIZE, PATIENCE_KNOWN_SIZE = 4, 16
BLANK_MISS = 0.1  # what a place counts that is not even worth aligning
ENOUGH_PIECES = 8  # to tell the size and the slant
MOST_SIDE_OCCLUDED = 0.25  # of a third side: a figure or a finger lies over one side, or one corner
RESTARTS = [pose_at(slide, side) for side in (0.92, 1, 1.09) for slide in ((0, 0), *(UNIT_SIDES * 0.16))]
MOST_PIECES, MOST_PEAKS = 400, 300


def sizes(photo: Pyramid) -> list[float]:
    """Every side that a piece may have in this photo, largest first."""
    least = max(LEAST_SIDE_PIXELS, LEAST_SIDE_SHARE * max(photo.size))
    return [min(photo.size) / SIZE_STEP**n for n in range(math.ceil(math.log(min(photo.size) / least, SIZE_STEP)))]


def apart(matches: Iterable[Detection]) -> list[Detection]:
    """Non-maximum suppression: of matches that lie on each other, the first."""
    kept: list[Detection] = []
    for match in matches:
        if is_free(match, kept):
            kept.append(match)
    return kept


def is_free(match: Detection, taken: Iterable[Detection]) -> bool:
    return all(match.overlap(other) < MOST_OVERLAP for other in taken)


def places_beside(pieces: Iterable[Detection], taken: Sequence[Detection]) -> list[Detection]:
    """Those that are free, each as the best of its neighbours has it."""
    around = (place for piece in sorted(pieces, key=lambda piece: -piece.score) for place in _beside(piece))
    return apart(place for place in around if is_free(place, taken))


def find(photo: Image, catalogue: Catalogue, bank: DiscBank, keypoints: Sequence[Keypoints]) -> "Search":
    pyramid = Pyramid(photo)
    search = Search(TopView(pyramid), catalogue, bank)
    search.begin(guess_poses(photo, keypoints))
    if not search.found:
        search = search.seen_in(TopView(pyramid, stretching(1, FORESHORTENING)))
        search.begin(())
    # The first few pieces tell the slant roughly, and the rest well.
    for attempt in range(3):
        if search.found and ((view := search.levelled()) is not search.view or not attempt):
            search = search.seen_in(view)
            search.go_on()
    search.grow(BY_NEIGHBOUR)  # last, so that it takes the place of no better match
    return search


class Search:
    def __init__(self, view: TopView, catalogue: Catalogue, bank: DiscBank) -> None:
        self.view, self._photo, self._catalogue, self._bank = view, view, catalogue, bank
        self.found: list[Detection] = []
        self._weaker: list[Detection] = []  # not believed on their own evidence
        self._cloth: list[Detection] = []
        self._usual = 0.0  # the correlation of the pieces that were plain to see
        self._looked: list[tuple[Detection, Detection | None]] = []

    def seen_in(self, view: TopView) -> "Search":
        """The same search, carried over to another view of the photo."""
        other = Search(view, self._catalogue, self._bank)
        other.found, other._weaker, other._cloth = (
            [view.taken_from(self.view, match) for match in matches]
            for matches in (self.found, self._weaker, self._cloth)
        )
        other._usual = self._usual
        other.found = [match for match in other.found if anisotropy_of(match.pose) < MOST_ANISOTROPY]
        return other

    def levelled(self) -> TopView:
        """By the better pieces of the usual size."""
        best = sorted(self.found, key=lambda match: -match.score)
        best = [match for match in best if match.score >= min(EXACT, best[len(best) // 2].score)]
        usual = float(np.median([match.side for match in best]))
        return self.view.levelled(
            [one for one in best if abs(math.log(one.side / usual)) < math.log(MOST_ANISOTROPY)] or best
        )

    def _shows(self, match: Detection) -> bool:
        """Whether most of the piece is in the photo."""
        return bool(self.view.shows(transform(match.pose, UNIT_CORNERS / 2)).all())

    def begin(self, proposals: Iterable[tuple[int, Pose]]) -> None:
        """Finds the pieces that are plain to see, at any size."""
        matched: list[Detection] = []
        for number, pose in proposals:
            place = Detection(self._catalogue.templates[number], pose)
            # Look-alikes are proposed at one place, and are told apart later.
            if all(
                one.score < ON_ITS_OWN or one.overlap(place) < 0.8 or not _sized_like(place, [one]) for one in matched
            ):
                matched += [occlusion_masked(self._photo, one) for one in self._captured([(place.template, pose)])]
        self._weaker += self._not_cloth([match for match in matched if match.score >= BY_SIZE])
        # Keypoints and print together leave no doubt of the size, even where every piece is a little unlike its crop.
        keyed = [match.side for match in apart(match for match in self._weaker if match.score >= ON_ITS_OWN)]
        least = float(np.median(keyed)) if len(keyed) >= ENOUGH_PIECES else 0
        for side in (side for side in sizes(self._photo) if not least or least <= side < MOST_SIZE_RATIO * least):
            plain = apart(
                match for match in self._weaker if match.score >= (BEYOND_CLOTH if match in matched else EXACT)
            )
            usual = np.median([match.side for match in plain]) if len(plain) > 1 else 0
            if side * (1 if len(plain) >= ENOUGH_PIECES else MOST_SIZE_RATIO) < usual:
                break
            self._weaker += self._plain_to_see(side, [match for match in plain if match.side > side / SIZE_STEP])
        weaker = self._weaker = [
            match for match in self._weaker if match.score >= BEYOND_CLOTH or not self._as_cloth(match)
        ]
        self.found = self._believed([match for match in weaker if match.score >= ON_ITS_OWN])
        self.found = self.found or self._believed([match for match in weaker if match in matched])
        self._usual = float(np.median([match.correlation for match in self.found] or [0]))

    def go_on(self) -> None:
        """Finds the rest by their size, and beside those that are found."""
        known = list(self.found)
        # What was found at a slant may have been bent to fit. Unless it is beyond doubt, it competes for its place.
        self.found = [
            match for match in known if match.score >= min(EXACT, self._usual) and anisotropy_of(match.pose) < 1.1
        ]
        doubtful = [match for match in known if match not in self.found]
        self.grow(ON_ITS_OWN)
        weaker = [match for match in self._weaker if _shaped_like(match, known)]
        # A tablecloth can look half like a plain piece. Where it shows, a real piece matches nearly as well as any.
        least = self._usual - WORSE_BY_SIZE
        for side in _usual_sides(known):
            weaker += self._of_known_size(side, known, least)
        self._add(match for match in doubtful + weaker if match.score >= ON_ITS_OWN)
        self.grow(BY_SIZE)
        self._add(doubtful + [match for match in weaker if match.correlation >= least])

    def grow(self, least_score: float) -> None:
        """Tiles are laid side by side, so the place beside one is worth a look even where nothing showed."""
        joined = [
            one for one in self.found if any(at.overlap(other) > 0.8 for at in _beside(one) for other in self.found)
        ]
        edge = list(self.found) if 2 * len(joined) >= len(self.found) else joined
        while edge and len(self.found) < MOST_PIECES:
            places = filter(self._shows, places_beside(edge, self.found))
            edge = self._add(match for match in map(self._at, places) if match and match.score >= least_score)

    def _plain_to_see(self, side: float, taken: list[Detection]) -> list[Detection]:
        misses, discs, found = 0.0, DiscSearch(self._photo, self._bank, side), list[Detection]()
        for peak in islice(discs.peaks(PLAIN_DISC), MOST_PEAKS):
            if _is_taken(peak, taken):
                continue
            proposals = [proposal for proposal in discs.matches(peak, 2) if proposal.correlation > PLAIN_DISC]
            kept = self._not_cloth(
                [match for match in self._captured(self._posed(proposals)) if match.score >= BY_SIZE]
            )
            found += kept
            misses = 0 if kept and kept[0].score >= ON_ITS_OWN else misses + (1 if proposals else BLANK_MISS)
            if misses >= PATIENCE_ANY_SIZE or sum(match.score >= EXACT for match in found) >= ENOUGH_PIECES:
                break
        return found

    def _of_known_size(self, side: float, known: list[Detection], least: float) -> Iterator[Detection]:
        misses, discs, taken = 0, DiscSearch(self._photo, self._bank, side), list(self.found)
        for peak in discs.reranked(FAINT_DISC):
            if _is_taken(peak, taken, 1.4):
                continue
            proposals = discs.matches(peak, 3)
            misses += 1
            if misses > PATIENCE_KNOWN_SIZE:
                return
            if proposals[0].correlation < FAINT_DISC:
                continue
            for match in self._captured(self._posed(proposals)):
                match = occlusion_masked(self._photo, match)
                believed = match.score >= BY_SIZE and match.correlation >= least and _shaped_like(match, known)
                if believed and not self._as_cloth(match) and not is_a_gap(match):
                    misses = 0
                    taken += [match] * (match.score >= ON_ITS_OWN)
                    yield match

    def _posed(self, proposals: Iterable[DiscMatch]) -> list[tuple[Template, Pose]]:
        return [(self._catalogue.templates[proposal.template], proposal.pose) for proposal in proposals]

    def _captured(self, proposals: Iterable[tuple[Template, Pose]]) -> list[Detection]:
        """The best of them, aligned; or none."""
        large = (proposal for proposal in proposals if side_of(proposal[1]) > LEAST_SIDE_PIXELS / SIZE_STEP)
        coarse = [align(self._photo, template, pose, COARSE, 3) for template, pose in large]
        best = max(coarse, key=lambda match: match.correlation, default=None)
        if best is None or best.correlation < BY_NEIGHBOUR:
            return []
        best = align(self._photo, best.template, best.pose, MEDIUM, 3)
        best = self._unstuck(best) if ON_ITS_OWN <= best.correlation < EXACT else best
        best = self._catalogue.upright(self._photo, best) if best.correlation >= ON_ITS_OWN else best
        return [best] if anisotropy_of(best.pose) < MOST_ANISOTROPY and self._shows(best) else []

    def _unstuck(self, match: Detection) -> Detection:
        """A bold line holds the aligner wherever it starts, and the fine print pulls only from near by."""
        square = pose_at(match.centre, match.side, match.degrees)
        for _, template, pose in self._catalogue.shortlist(
            self._photo, match.template, [square @ by for by in RESTARTS], 1
        ):
            match = max(match, align(self._photo, template, pose, MEDIUM, 4), key=lambda one: one.correlation)
        return match

    def _not_cloth(self, matches: Sequence[Detection]) -> list[Detection]:
        """Once the cloth has passed for a piece, others of that size have to do better than it did."""
        kept = []
        for match in matches:
            rich = match.score >= BEYOND_CLOTH and self._small_print(match) >= BEYOND_CLOTH
            if (rich or not self._as_cloth(match)) and repeats(
                self._photo, match, WITHIN_SIDES if rich else AROUND_SIDES
            ):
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
        return align(self._photo, match.template, match.pose, 2 * MEDIUM, 1).correlation

    def _at(self, place: Detection) -> Detection | None:
        for before, match in self._looked:
            if math.dist(before.centre, place.centre) < place.side / MEDIUM * 2:
                return match
        listed = self._catalogue.shortlist(self._photo, place.template, [place.pose], 4)
        aligned = [
            align(self._photo, *guess[1:], MEDIUM, 2) for guess in listed if guess[0] > max(0.1, listed[0][0] - 0.15)
        ]
        hopeful = sorted(aligned, key=lambda one: -one.correlation)
        masked = [occlusion_masked(self._photo, one) for one in hopeful[:2] if one.correlation > BY_NEIGHBOUR * 0.6]
        if masked and max(one.score for one in masked) < BY_NEIGHBOUR:
            masked += self._catalogue.beneath(self._photo, masked[0], masked, 2)
        stayed = [one for one in masked if np.abs(_outline(one) - _outline(place)).max() < 0.2 * place.side]
        self._looked.append((place, max(stayed, key=lambda one: one.score, default=None)))
        return self._looked[-1][1]

    def _add(self, matches: Iterable[Detection]) -> list[Detection]:
        before = len(self.found)
        free = [match for match in matches if is_free(match, self.found) and not is_a_gap(match)]
        for match in sorted(self._not_cloth(free), key=lambda match: -match.score):
            if is_free(match, self.found):
                self.found.append(match)
        return self.found[before:]


def is_a_gap(match: Detection) -> bool:
    """A gap between pieces matches a plain template, if all that is around it is called occlusion."""
    if match.occluded is None:
        return False
    sides = np.array([np.rot90(match.occluded, side)[1].mean() for side in range(4)])
    return bool(np.sort(sides)[1] > MOST_SIDE_OCCLUDED)


def _is_taken(point: Point, taken: Iterable[Detection], reach: float = 1) -> bool:
    return any(math.dist(point, match.centre) < reach * match.side / 2 for match in taken)


def _usual_sides(matches: Sequence[Detection]) -> Iterator[float]:
    """One for each size of piece."""
    sides = np.array([match.side for match in matches])
    while len(sides):
        yield (usual := float(np.sort(sides)[len(sides) // 2]))
        sides = sides[np.abs(np.log(sides / usual)) > 0.8 * math.log(SIZE_STEP)]


def _shaped_like(match: Detection, others: Sequence[Detection]) -> bool:
    return anisotropy_of(match.pose) < MOST_FROM_ABOVE and _sized_like(match, others)


def _sized_like(match: Detection, others: Sequence[Detection]) -> bool:
    return any(abs(math.log(match.side / other.side, SIZE_STEP)) < 1 for other in others)


def _beside(match: Detection) -> list[Detection]:
    return [Detection(match.template, match.pose @ shifting(*step)) for step in 2 * UNIT_SIDES * match.template.extent]


def _outline(match: Detection) -> Array:
    return np.sort(match.corners, axis=0)
