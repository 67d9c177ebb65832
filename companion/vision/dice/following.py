"""Keeps track of the die through a game, and searches as little of each frame as it can."""

import math
from collections.abc import Sequence

import numpy as np

from calibration.images import Point
from companion.vision.core.geometry import Pyramid, Window, enlarging, pose_at
from companion.vision.dice.faces import TEMPLATE_PIXELS, Die, Faces, leans
from companion.vision.dice.finding import face_widths, slant_of
from companion.vision.dice.search import BETTER_MATCH, FIRM_SIZE, DieSearch, Roll
from companion.vision.motion.cache import ChangeCache
from companion.vision.motion.change import Snapshot

AROUND_FACES = 1.2  # of a change: all of the die that made it, and some table
# A die may be missed as it falls, so once it is lost the table is searched again: one of these strips a frame.
STRIPS = 4
SNAPSHOT_PIXELS = 32
TUMBLE_FACES = 0.8  # the last of a tumble is the motion at the very place where the die stops
THOROUGH_LOOKS = 2  # in one frame: at where the die lay, and at the likeliest newcomer
ROLLED_WIDTHS, ROLLED_LOOKS = (1, 0.75, 1.35), 5  # times the known width, and thorough looks at all of them


class Follower:
    def __init__(self, die: Die) -> None:
        self._die, self._unswept = die, 0
        self._cache, self._first = ChangeCache[Point, Roll](), True  # the die, and any others that lie about
        self._last: Roll | None = None
        self._read_last: Roll | None = None
        self._before: Pyramid | None = None  # at half its size: the table when the die was last read
        self._known: list[Roll] = []  # the last two that were seen to arrive, in different places: they show the camera

    @property
    def spares(self) -> list[Roll]:
        """Other dice, which have not moved since they were seen beside the one that is followed."""
        return [roll for roll in self._cache.kept.values() if roll is not self._last]

    @property
    def is_searching(self) -> bool:
        return self._last is None and self._unswept > 0

    def rolls(self, frame: Pyramid, faces: Faces, awaited: bool, tumbles: Sequence[Point] = ()) -> list[Roll]:
        """Best first. Without any, the die may still be somewhere that was not searched."""
        expected = [self._known[-1].top.side] if self._known else self._die.widths(frame)
        first, self._first = self._first, False
        firmly = bool(self._known) or frame.size == self._die.mounted
        widths = expected if self._known or (first and firmly) else face_widths(frame, expected)
        search = DieSearch(frame, self._die, faces, expected, firmly, THOROUGH_LOOKS)
        self._cache.update(frame)
        lying = [roll for roll in self._cache.kept.values() if roll is self._last]
        lying = lying or search.at([self._last.top] if self._last else [])
        stays = bool(_read(lying) and self._known and self._known[-1].top.overlap(lying[0].top))
        if stays:
            search.thorough_looks = 0
        elif self._known and self._last and not lying:
            # It has just left its place, so it is worth more looks: a cocked die has another outline at each width.
            widths, search.thorough_looks = [expected[0] * factor for factor in ROLLED_WIDTHS], ROLLED_LOOKS
        # What is seen to arrive is the die; what just lies there may be a look-alike.
        is_sought = awaited or tumbles or not _read(lying)
        windows = self._cache.changed(AROUND_FACES * min(expected)) if is_sought else []
        others = self._new(search.within(windows, widths), frame)
        arrived = [roll for roll in others if not stays or self._is_likelier(roll, lying[0], frame, tumbles)]
        found = _read(arrived) or _read(lying) or lying or ([] if first else arrived)
        if self._last and not found:
            self._unswept = STRIPS
        elif not found and self._unswept and awaited:
            found = _read(self._new(search.within([self._strip(frame)], face_widths(frame, expected)), frame))
        self._keep(found[:1], [roll for roll in _read([*others, *lying]) if search.has_size(roll.top)])
        if _read(found):
            self._before, self._read_last = Pyramid(frame.halved(1)), found[0]
        if _read(arrived) and not first:
            elsewhere = (roll for roll in self._known if not roll.top.overlap(found[0].top))
            self._known = [*elsewhere, found[0]][-2:]
        return found

    def is_cocked(self, roll: Roll) -> bool:
        """Two rolls running, in different places, do not lean the same way, unless it is the camera that leans."""
        elsewhere = [slant_of(other.pose) for other in self._known if not other.top.overlap(roll.top)]
        return all(leans(roll.pose, slant) for slant in (np.eye(3), self._die.slant, *elsewhere))

    def _new(self, rolls: Sequence[Roll], frame: Pyramid) -> list[Roll]:
        """What has lain there since the die was last read is another die, or only looks like one."""
        before = self._before if self._before and self._before.size == frame.halved(1).shape[1::-1] else None
        now, size = Pyramid(frame.halved(1)), (SNAPSHOT_PIXELS, SNAPSHOT_PIXELS)

        def has_come(roll: Roll) -> bool:
            if self._read_last and roll.top.overlap(self._read_last.top):
                return True
            if any(roll.top.overlap(spare.top) for spare in self.spares):
                return False
            pose = enlarging(0.5) @ roll.top.pose @ pose_at((0, 0), 2 * AROUND_FACES)
            return before is None or not Snapshot.at(now, pose, size).is_like(Snapshot.at(before, pose, size))

        return list(filter(has_come, rolls))

    def _keep(self, followed: Sequence[Roll], others: Sequence[Roll]) -> None:
        spares = [roll for roll in others for die in followed if not roll.top.overlap(die.top)]
        if self._last and not any(roll is self._last for roll in (*followed, *spares)):
            self._cache.drop(self._last.top.centre)
        for roll in _read([*followed, *spares]):
            if self._cache.kept.get(roll.top.centre) is not roll:
                self._cache.keep(roll.top.centre, roll, roll.top.pose, (TEMPLATE_PIXELS, TEMPLATE_PIXELS))
        self._last = next(iter(followed), None)

    def _is_likelier(self, newcomer: Roll, lying: Roll, frame: Pyramid, tumbles: Sequence[Point]) -> bool:
        """Another has to be the better match, or have tumbled to its place; unless only one has the taught size."""
        taught = self._die.widths(frame)[0]
        fits, fitted = (1 / FIRM_SIZE < roll.top.side / taught < FIRM_SIZE for roll in (newcomer, lying))
        if fits != fitted and frame.size == self._die.mounted:
            return fits
        has_tumbled = any(math.dist(newcomer.top.centre, at) < TUMBLE_FACES * newcomer.top.side for at in tumbles)
        return has_tumbled or newcomer.face.correlation > lying.face.correlation + BETTER_MATCH

    def _strip(self, frame: Pyramid) -> Window:
        """Each overlaps the next by a fifth."""
        self._unswept -= 1
        step = frame.size[0] / (STRIPS + 0.25)
        left = self._unswept * step
        return left, 0, left + 1.25 * step, frame.size[1]


def _read(rolls: Sequence[Roll]) -> list[Roll]:
    return [roll for roll in rolls if roll.sure]
