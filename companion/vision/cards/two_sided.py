"""Follows like cards that are only ever turned over, and tells which side of each is up.

Their size on the table is not taught, so it is swept for until the first are found. After that only what changes is
searched: eigen-templates propose, and the side that correlates better wins.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import median

from calibration.images import Image
from companion.vision.core.geometry import Pyramid, Window
from companion.vision.core.templates import FINE, Detection, Template
from companion.vision.detect.discs import DiscSearch, learn_discs
from companion.vision.motion.change import Snapshot, changed_windows
from companion.vision.pieces.search import apart
from companion.vision.register.aligner import align, capture

PATTERNS, DISC_PIXELS = 16, 9
SNAPSHOT_SHRINK = 8
WORTH_A_LOOK, WORTH_ALIGNING = 0.55, 0.4  # correlations of a disc, and of a coarse alignment
FOUND = 0.7  # unrelated print stays below 0.5
LEAD = 0.05  # over the other side; less is noise
MOST_PEAKS = 16
SIZE_SLACK = 1.25  # cards of one size differ by less from one end of a slanted table to the other


class TwoSidedCards:
    def __init__(self, sides: Sequence[Template]) -> None:
        self._sides, self._discs = sides, learn_discs(sides, PATTERNS, DISC_PIXELS)
        self._before: Snapshot | None = None
        self._cards: list[Detection] = []

    def follow(self, frame: Image, sizes: Sequence[float], taken: Sequence[Detection]) -> list[Detection]:
        """`sizes` are the sides that they may have, in pixels. They do not lie on what is `taken`."""
        photo, before = Pyramid(frame), self._before
        self._before = Snapshot.of(photo.shrunk(SNAPSHOT_SHRINK))
        sizes = [median(card.side for card in self._cards)] if self._cards else sizes
        whole: list[Window] = [(0, 0, *photo.size)]
        windows = changed_windows(self._before, before, SNAPSHOT_SHRINK, max(sizes)) if before else whole
        kept = [card for card in self._cards if not any(_is_within(card, window) for window in windows)]
        found = [card for window in windows for size in sizes for card in self._search(photo, size, window, taken)]
        cards = apart([*kept, *sorted(found, key=lambda card: -card.correlation)])
        if cards and not self._cards and before:  # the rest lie where nothing has changed
            cards = apart([*cards, *self._search(photo, cards[0].side, whole[0], taken)])
        self._cards = [card for card in cards if 1 / SIZE_SLACK < card.side / cards[0].side < SIZE_SLACK]
        return self._cards

    def _search(self, photo: Pyramid, size: float, window: Window, taken: Sequence[Detection]) -> Iterator[Detection]:
        search = DiscSearch(photo, self._discs, size, window)
        for peak in islice(search.reranked(WORTH_A_LOOK), MOST_PEAKS):
            match = search.matches(peak, 1)[0]
            side = self._sides[match.template]
            if any(Detection(side, match.pose).overlap(other) > 0.5 for other in taken):
                continue
            rough = capture(photo, side, match.pose, WORTH_ALIGNING)
            if rough and rough.correlation > FOUND - LEAD:
                fits = (align(photo, each, rough.pose, FINE, 4) for each in self._sides)
                best, other = sorted(fits, key=lambda fit: -fit.correlation)
                if max(best.correlation, rough.correlation) > FOUND and best.correlation > other.correlation + LEAD:
                    yield best


def _is_within(card: Detection, window: Window) -> bool:
    """Far enough inside for a search of that window to find it again."""
    (x, y), (left, top, right, bottom), reach = card.centre, window, 0.6 * card.side
    return left + reach < x < right - reach and top + reach < y < bottom - reach
