"""Reads every board on the table, and in play only what has changed."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.games.flash.model import MOST_BOARDS, Model
from companion.games.flash.reader.boards import BoardReader
from companion.games.flash.reader.strips import Strip
from companion.games.flash.reading import BoardReading, Reading
from companion.vision.finding import Finder, Pose, Views
from companion.vision.finding.views import enlarging
from companion.words import _

DARK_LEVELS = 25  # a photo whose brightest part is below this shows nothing
# A patch of the table has changed once it differs by this many levels. A camera's noise, so averaged, is two or three.
CHANGE_LEVELS = 9
MOVING_LEVELS = 40  # more than a lamp flickers by: a hand or a tile has moved
PATCH_PIXELS = 4  # of a strip: about a hose's width
# A board can have come only where this share of a board's area has changed, since the table was last searched.
NEW_BOARD_SHARE = 0.15
GLANCE_HALVINGS = 4
LEAST_BARE_LIKENESS = 0.45  # of a board on which no tile is seen: a checked cloth can be nearly as like a frame
LEAST_GLARE_LEVELS = 25  # from one end of a board to the other; less changes no colour enough to matter


@dataclass(frozen=True)
class _Remembered:
    pose: Pose
    look: Array
    reading: BoardReading


class FlashReader:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._finder = Finder(model.findable)
        self._boards = {grey: BoardReader(model, grey) for grey in (False, True)}
        self._remembered: list[_Remembered] = []
        self._searched: Image | None = None  # a glance at the table when it was last searched for boards

    def read(self, photo: Image) -> Reading:
        views = Views(photo)
        if _is_dark(views):
            return Reading(reason=_("It is too dark to see."))
        return _reading([(pose, self.read_board(views, pose)) for pose in self._finder.find(views, MOST_BOARDS)])

    def follow(self, frame: Image) -> Reading:
        views = Views(frame)
        if _is_dark(views):
            return self.read(frame)
        kept = [again for last in self._remembered if (again := self._again(views, last))]
        poses = [board.pose for board in kept]
        if len(kept) < max(1, len(self._remembered)) or (len(kept) < MOST_BOARDS and self._room_for_more(views, poses)):
            found = self._finder.find(views, MOST_BOARDS, poses)
            kept = [next((old for old in kept if old.pose is pose), None) or self._anew(views, pose) for pose in found]
            self._searched = views.halved(GLANCE_HALVINGS)
        self._remembered = kept
        return _reading([(board.pose, board.reading) for board in kept])

    def _again(self, views: Views, last: _Remembered) -> _Remembered | None:
        """A claim or a doubt is always read anew, so that two frames that agree are two witnesses."""
        quiet = last.reading.verdict != "unsure" and not last.reading.nozzle
        change = cv2.absdiff(self._look(views, last.pose), last.look).max()
        if quiet and change < CHANGE_LEVELS:
            return last
        pose = self._finder.refind(views, last.pose)
        # A hand at work explains a doubt. One that lasts into the next frame is looked into then.
        return self._anew(views, pose, thorough=change < MOVING_LEVELS) if pose else None

    def _anew(self, views: Views, pose: Pose, thorough: bool = True) -> _Remembered:
        return _Remembered(pose, self._look(views, pose), self.read_board(views, pose, thorough))

    def _look(self, views: Views, pose: Pose) -> Array:
        track = self._model.track
        size = (track.size[0] // PATCH_PIXELS, track.size[1] // PATCH_PIXELS)
        return views.upright(pose.to_photo @ track.to_flat @ enlarging(PATCH_PIXELS), size)

    def _room_for_more(self, views: Views, poses: list[Pose]) -> bool:
        glance = views.halved(GLANCE_HALVINGS)
        if self._searched is None or self._searched.shape != glance.shape:
            return True
        changed = (cv2.absdiff(glance, self._searched).max(axis=2) > CHANGE_LEVELS).view(np.uint8)
        outlines = [(self._finder.outline(pose) / 2**GLANCE_HALVINGS).round().astype(np.int32) for pose in poses]
        for outline in outlines:
            cv2.fillConvexPoly(changed, outline, 0)
        return bool(changed.sum() > NEW_BOARD_SHARE * cv2.contourArea(outlines[0]))

    def read_board(self, views: Views, pose: Pose, thorough: bool = True) -> BoardReading:
        readings = []
        for strip in self._strips(views, pose):
            readings.append(self._boards[strip.grey].read(strip))
            if readings[-1].verdict != "unsure" or not thorough:
                return readings[-1]
        return readings[0]

    def _strips(self, views: Views, pose: Pose) -> Iterator[Strip]:
        """The board as it was found; then, for as long as it stays unclear, laid better and with less glare."""
        yield (strip := Strip(self._model, views, pose))
        if (better := self._finder.unstuck(views, pose)) is not pose:
            yield (strip := Strip(self._model, views, better))
        glare = strip.glare()
        if np.ptp(glare[strip.rows]) > LEAST_GLARE_LEVELS:
            # A blurred print looks veiled too, so the estimate may be too high.
            yield from (Strip(self._model, views, better, share * glare) for share in (1, 0.5))


def _is_dark(views: Views) -> bool:
    return bool(views.halved(GLANCE_HALVINGS).max() < DARK_LEVELS)


def _reading(found: list[tuple[Pose, BoardReading]]) -> Reading:
    boards = [board for pose, board in found if pose.likeness >= LEAST_BARE_LIKENESS or board.start or any(board.tiles)]
    if boards:
        return Reading(tuple(sorted(boards, key=lambda board: board.centre[::-1])))
    return Reading(reason=_("I can't see any board."))
