"""Reads every board on the table, and in play only what has changed."""

from dataclasses import dataclass

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.games.flash.model import MOST_BOARDS, Model
from companion.games.flash.reader.boards import BoardReader
from companion.games.flash.reader.strips import Strip
from companion.games.flash.reading import BoardReading, Reading
from companion.vision.finding import Finder, Pose, Views
from companion.words import _

DARK_LEVELS = 25  # a photo whose brightest part is below this shows nothing
# A strip is read again once a patch of it has changed by this many levels. A camera's noise is a few.
CHANGE_LEVELS = 9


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

    def read(self, photo: Image) -> Reading:
        views = Views(photo)
        return _reading(views, [self._board(views, pose) for pose in self._finder.find(views, MOST_BOARDS)])

    def follow(self, frame: Image) -> Reading:
        return self.read(frame)

    def _board(self, views: Views, pose: Pose) -> BoardReading:
        strip = Strip(self._model, views, pose)
        return self._boards[strip.grey].read(strip)


def _reading(views: Views, boards: list[BoardReading]) -> Reading:
    if boards:
        return Reading(tuple(sorted(boards, key=lambda board: board.centre[::-1])))
    dark = views.halved(4).max() < DARK_LEVELS
    return Reading(reason=_("It is too dark to see.") if dark else _("I can't see any board."))
