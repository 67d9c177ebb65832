"""Keeps track of the die through a game, and searches as little of each frame as it can."""

from collections.abc import Sequence

import numpy as np

from companion.vision.core.geometry import Pyramid, Window
from companion.vision.dice.faces import TEMPLATE_PIXELS, Die, Faces, leans
from companion.vision.dice.finding import face_widths, slant_of
from companion.vision.dice.search import BETTER_MATCH, FIRM_SIZE, Roll, Search
from companion.vision.motion.cache import ChangeCache

AROUND_FACES = 1.2  # of a change: all of the die that made it, and some table
# A die may be missed as it falls, so once it is lost the table is searched again: one of these strips a frame.
STRIPS = 4
THOROUGH_LOOKS = 2  # in one frame: at where the die lay, and at the likeliest newcomer
ROLLED_WIDTHS, ROLLED_LOOKS = (1, 0.75, 1.35), 5  # times the known width, and thorough looks at all of them


class Follower:
    def __init__(self, die: Die) -> None:
        self._die, self._unswept = die, 0
        self._cache, self._first = ChangeCache[str, Roll](), True
        self._last: Roll | None = None
        self._known: list[Roll] = []  # the last two that were seen to arrive, in different places: they show the camera

    def rolls(self, frame: Pyramid, faces: Faces, awaited: bool) -> list[Roll]:
        """Best first. Without any, the die may still be somewhere that was not searched."""
        expected = [self._known[-1].top.side] if self._known else self._die.widths(frame)
        first, self._first = self._first, False
        firmly = bool(self._known) or frame.size == self._die.mounted
        widths = expected if self._known or (first and firmly) else face_widths(frame, expected)
        search = Search(frame, self._die, faces, expected, firmly, THOROUGH_LOOKS)
        self._cache.see(frame)
        lying = list(self._cache.kept.values()) or search.at([self._last.top] if self._last else [])
        stays = bool(_read(lying) and self._known and self._known[-1].top.overlap(lying[0].top))
        if stays:
            search.thorough_looks = 0
        elif self._known and self._last and not lying:
            # It has just left its place, so it is worth more looks: a cocked die has another outline at each width.
            widths, search.thorough_looks = [expected[0] * factor for factor in ROLLED_WIDTHS], ROLLED_LOOKS
        # What is seen to arrive is the die; what just lies there may be a look-alike.
        arrived = (
            search.within(self._cache.changed(AROUND_FACES * min(expected)), widths)
            if awaited or not _read(lying)
            else []
        )
        if stays:
            arrived = [roll for roll in arrived if self._is_likelier(roll, lying[0], frame)]
        found = _read(arrived) or _read(lying) or lying or ([] if first else arrived)
        if self._last and not found:
            self._unswept = STRIPS
        elif not found and self._unswept and awaited:
            found = _read(search.within([self._strip(frame)], face_widths(frame, expected)))
        if not found or found[0] is not self._last:
            self._cache.drop("die")
            for roll in _read(found[:1]):
                self._cache.keep("die", roll, roll.top.pose, (TEMPLATE_PIXELS, TEMPLATE_PIXELS))
        self._last = found[0] if found else None
        if _read(arrived) and not first:
            elsewhere = (roll for roll in self._known if not roll.top.overlap(found[0].top))
            self._known = [*elsewhere, found[0]][-2:]
        return found

    def is_cocked(self, roll: Roll) -> bool:
        """Two rolls running, in different places, do not lean the same way, unless it is the camera that leans."""
        elsewhere = [slant_of(other.pose) for other in self._known if not other.top.overlap(roll.top)]
        return all(leans(roll.pose, slant) for slant in (np.eye(3), self._die.slant, *elsewhere))

    def _is_likelier(self, newcomer: Roll, lying: Roll, frame: Pyramid) -> bool:
        """There is only one die, so another has to be the better match; unless only it has the taught size."""
        taught = self._die.widths(frame)[0]
        fits, fitted = (1 / FIRM_SIZE < roll.top.side / taught < FIRM_SIZE for roll in (newcomer, lying))
        if fits != fitted and frame.size == self._die.mounted:
            return fits
        return newcomer.face.correlation > lying.face.correlation + BETTER_MATCH

    def _strip(self, frame: Pyramid) -> Window:
        """Each overlaps the next by a fifth."""
        self._unswept -= 1
        step = frame.size[0] / (STRIPS + 0.25)
        left = self._unswept * step
        return left, 0, left + 1.25 * step, frame.size[1]


def _read(rolls: Sequence[Roll]) -> list[Roll]:
    return [roll for roll in rolls if roll.sure]
