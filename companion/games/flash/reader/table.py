"""Reads every board on the table."""

import math
from collections.abc import Sequence
from dataclasses import replace

from calibration.images import Image
from companion.games.flash.model import MOST_BOARDS, Model
from companion.games.flash.reader.boards import BoardReader
from companion.games.flash.reading import BoardReading, Reading
from companion.vision.core.geometry import Pyramid
from companion.vision.core.quality import is_dark, too_dark_words
from companion.vision.core.templates import Detection, Template
from companion.vision.rows.following import Boards, Seen
from companion.vision.rows.tiles import with_example
from companion.words import _

LEAST_BARE_CORRELATION = 0.45  # of a board on which no tile is seen: a checked cloth can be nearly as like a frame
VOUCHING_TILES = 3


class FlashReader:
    def __init__(self, model: Model) -> None:
        self.model, self._readers = model, dict[bool, BoardReader]()
        # A claim or a doubt is always read anew, so that two frames that agree are two witnesses.
        self.boards = Boards(
            model.boards,
            model.row,
            model.empty,
            read=lambda strip: self._reader(strip.grey).read(strip),
            clear=lambda board: board.verdict != "unsure",
            # A starting tile's side can pass for the frame's end. Tiles beside it would then be out of step.
            vouches=lambda board: sum(map(bool, board.tiles)) >= VOUCHING_TILES,
            lasts=lambda board: board.verdict != "unsure" and not board.nozzle,
        )

    def read(self, photo: Image) -> Reading:
        return (
            self.unsure(too_dark_words())
            if is_dark(photo)
            else self._reading(self.boards.read(Pyramid(photo), MOST_BOARDS))
        )

    def follow(self, frame: Image) -> Reading:
        return self.read(frame) if is_dark(frame) else self._reading(self.boards.follow(Pyramid(frame), MOST_BOARDS))

    def unsure(self, reason: str) -> Reading:
        return Reading(reason=reason)

    def examples_from(self, frame: Image, board: BoardReading) -> list[Template]:
        """The family says that this board's hose is right. That gives the ends of a tile that could not be read."""
        photo = Pyramid(frame)
        seen = [one for one in self.boards.last if math.dist(one.reading.centre, board.centre) < one.board.side / 2]
        return self.examples_on(photo, seen[0].board, board) if seen else []

    def examples_on(self, photo: Pyramid, found: Detection, board: BoardReading) -> list[Template]:
        strip = self.boards.strip(photo, found)
        return [] if strip.grey else list(self._reader(False).examples(strip, board))

    def add_example(self, example: Template) -> None:
        if tiles := with_example(self.model.tiles, example):
            self.model = replace(self.model, tiles=tiles)
            self._readers.pop(False, None)

    def _reader(self, grey: bool) -> BoardReader:
        if grey not in self._readers:
            self._readers[grey] = BoardReader(self.model, grey)
        return self._readers[grey]

    def _reading(self, found: Sequence[Seen[BoardReading]]) -> Reading:
        seen = [
            one
            for one in found
            if one.board.correlation >= LEAST_BARE_CORRELATION or one.reading.start or any(one.reading.tiles)
        ]
        if not seen:
            return self.unsure(_("I can't see any board."))
        return Reading(
            tuple(sorted((one.reading for one in seen), key=lambda board: board.centre[::-1])),
            detections=tuple(one.board for one in seen),
        )
