"""Finds the boards of a table and has each read; and in play, only those that have changed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import cv2
import numpy as np

from companion.vision.core.geometry import Pyramid, filled
from companion.vision.core.templates import Detection
from companion.vision.motion.cache import ChangeCache
from companion.vision.motion.change import Snapshot, without_specks
from companion.vision.register.search import BoardFinder, BoardModel

R = TypeVar("R")

SNAPSHOT_ROWS = 48  # across a board: a hose is still two pixels wide
TABLE_SHRINK = 16
# A board can have come only where a patch this long, in sides of a board, changed since the table was last searched.
NEW_BOARD_SIDES = 1.4


@dataclass(frozen=True)
class Tracked(Generic[R]):
    board: Detection
    reading: R


class Tracker(Generic[R]):
    """Of a reading, `doubts` counts what it leaves open, and `lasts` says whether it may stand for a like frame."""

    def __init__(
        self,
        model: BoardModel,
        most: int,
        read: Callable[[Pyramid, Detection], R],
        doubts: Callable[[R], int],
        lasts: Callable[[R], bool],
    ) -> None:
        self._finder, self._most, self._read, self._doubts, self._lasts = BoardFinder(model), most, read, doubts, lasts
        self._cache = ChangeCache[Detection, Tracked[R]]()
        self._searched: Snapshot | None = None
        self.last: list[Tracked[R]] = []

    def read(self, photo: Pyramid) -> list[Tracked[R]]:
        return [self._read_at(photo, board) for board in self._finder.find(photo, self._most)]

    def follow(self, frame: Pyramid) -> list[Tracked[R]]:
        self._cache.update(frame)
        unchanged = self._cache.kept
        kept = [again for last in self.last if (again := unchanged.get(last.board) or self._again(frame, last))]
        boards = [seen.board for seen in kept]
        if len(kept) < max(1, len(self.last)) or (len(kept) < self._most and self._has_news(frame, boards)):
            known = {seen.board: seen for seen in kept}
            kept = [known.get(one) or self._read_at(frame, one) for one in self._finder.find(frame, self._most, boards)]
            self._searched = Snapshot.of(frame.shrunk(TABLE_SHRINK))
        for seen in kept:
            if seen.board not in unchanged and self._lasts(seen.reading):
                size = round(SNAPSHOT_ROWS * seen.board.template.extent[0]), SNAPSHOT_ROWS
                self._cache.keep(seen.board, seen, seen.board.pose, size)
        self.last = kept
        return kept

    def _read_at(self, photo: Pyramid, board: Detection, thorough: bool = True) -> Tracked[R]:
        """As it was found; or laid better, if that leaves less in doubt."""
        seen = Tracked(board, self._read(photo, board))
        if thorough and self._doubts(seen.reading) and (better := self._finder.unstuck(photo, board)) is not board:
            return min(Tracked(better, self._read(photo, better)), seen, key=lambda one: self._doubts(one.reading))
        return seen

    def _again(self, frame: Pyramid, last: Tracked[R]) -> Tracked[R] | None:
        board = self._finder.refind(frame, last.board)
        # A board that lay well and has not moved owes its doubts to a hand.
        moved = board is not None and np.abs(board.corners - last.board.corners).max() > 0.03 * board.side
        return self._read_at(frame, board, thorough=bool(moved)) if board else None

    def _has_news(self, frame: Pyramid, boards: list[Detection]) -> bool:
        if self._searched is None:
            return True
        changed = without_specks(Snapshot.of(frame.shrunk(TABLE_SHRINK)).changed_since(self._searched))
        for board in boards:
            changed &= filled(board.corners / TABLE_SHRINK, (changed.shape[1], changed.shape[0])) == 0
        boxes = cv2.connectedComponentsWithStats(cv2.dilate(changed.view(np.uint8), None))[2][1:, 2:4]
        return bool(boxes.max(initial=0) * TABLE_SHRINK > NEW_BOARD_SIDES * boards[0].side)
