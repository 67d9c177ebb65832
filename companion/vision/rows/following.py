"""Finds the boards of a table and has each read; and in play, only those that have changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import cv2
import numpy as np

from companion.vision.core.geometry import Pyramid, enlarging, filled
from companion.vision.core.templates import Detection
from companion.vision.motion.change import Snapshot, without_specks
from companion.vision.register.search import BoardFinder, BoardModel
from companion.vision.rows.row import EmptyBoard, Row
from companion.vision.rows.strip import Strip

R = TypeVar("R")

SNAPSHOT_SHRINK = 2  # of a strip: a hose is still two pixels wide
TABLE_SHRINK = 16
# A board can have come only where outlines this long, in sides of a board, changed since the table was last searched.
NEW_BOARD_SIDES = 2
BUSY_SHARE = 0.02  # of a board: with so much changed since the last frame, a hand is at work on it


@dataclass(frozen=True)
class Seen(Generic[R]):
    board: Detection
    snapshot: Snapshot
    reading: R


class Boards(Generic[R]):
    """Of a reading, `clear` says whether it leaves no doubt, `vouches` whether it bears the board's pose out, and
    `lasts` whether it may stand for a like frame.
    """

    def __init__(
        self,
        model: BoardModel,
        row: Row,
        empty: Sequence[EmptyBoard],
        read: Callable[[Strip], R],
        clear: Callable[[R], bool],
        vouches: Callable[[R], bool],
        lasts: Callable[[R], bool],
    ) -> None:
        self._finder, self._row, self._empty = BoardFinder(model), row, empty
        self._read, self._clear, self._vouches, self._lasts = read, clear, vouches, lasts
        self.last: list[Seen[R]] = []
        self._searched: Snapshot | None = None

    def read(self, photo: Pyramid, most: int) -> list[Seen[R]]:
        return [self.read_board(photo, board) for board in self._finder.find(photo, most)]

    def follow(self, frame: Pyramid, most: int) -> list[Seen[R]]:
        kept = [again for last in self.last if (again := self._again(frame, last))]
        boards = [seen.board for seen in kept]
        if len(kept) < max(1, len(self.last)) or (len(kept) < most and self._room_for_more(frame, boards)):
            known = {seen.board: seen for seen in kept}
            kept = [
                known.get(board) or self.read_board(frame, board) for board in self._finder.find(frame, most, boards)
            ]
            self._searched = Snapshot.of(frame.shrunk(TABLE_SHRINK))
        self.last = kept
        return kept

    def read_board(self, photo: Pyramid, board: Detection, thorough: bool = True) -> Seen[R]:
        """As it was found; then laid better, if that is unclear or may be a whole place out."""
        reading = self._read(self.strip(photo, board))
        if thorough and not (self._clear(reading) and self._vouches(reading)):
            better = self._finder.unstuck(photo, board)
            if better is not board:
                again = self._read(self.strip(photo, better))
                board, reading = (better, again) if self._clear(again) or self._clear(reading) else (board, reading)
        return Seen(board, self._snapshot(photo, board), reading)

    def strip(self, photo: Pyramid, board: Detection) -> Strip:
        return Strip(self._row, self._empty[int(board.label)], photo, board)

    def _again(self, frame: Pyramid, last: Seen[R]) -> Seen[R] | None:
        changed = without_specks(self._snapshot(frame, last.board).changed_since(last.snapshot)).mean()
        if self._lasts(last.reading) and not changed:
            return last
        board = self._finder.refind(frame, last.board)
        # A hand at work explains a doubt. One that lasts into the next frame is looked into then.
        return self.read_board(frame, board, thorough=changed < BUSY_SHARE) if board else None

    def _snapshot(self, photo: Pyramid, board: Detection) -> Snapshot:
        width, height = (side // SNAPSHOT_SHRINK for side in self._row.size)
        return Snapshot.of(
            photo.sample(board.from_picture @ self._row.to_board @ enlarging(SNAPSHOT_SHRINK), (width, height))
        )

    def _room_for_more(self, frame: Pyramid, boards: list[Detection]) -> bool:
        if self._searched is None:
            return True
        changed = without_specks(Snapshot.of(frame.shrunk(TABLE_SHRINK)).changed_since(self._searched))
        for board in boards:
            changed &= filled(board.corners / TABLE_SHRINK, (changed.shape[1], changed.shape[0])) == 0
        boxes = cv2.connectedComponentsWithStats(cv2.dilate(changed.view(np.uint8), None))[2][1:, 2:4]
        return bool(boxes.max(initial=0) * TABLE_SHRINK > NEW_BOARD_SIDES * 0.7 * boards[0].side)
