"""The lesson as the page's wizard asks for it, with a first look at each photo."""

from collections.abc import Iterable, Sequence

import numpy as np

from calibration.images import Array, Point
from calibration.lessons import Lesson
from companion.games.flash.lesson.boards import LONGEST_HOSES, cut_boards, learn_frames, tapped_run
from companion.games.flash.lesson.tiles import cut_starts, cut_tiles
from companion.vision.geometry import outline_of
from companion.vision.marks import Mark, Tone
from companion.vision.segment.things import Thing
from companion.vision.sight import Found, Pick, Step, Tap
from companion.words import _, ngettext

HYDRANT_SPACES = range(1, 8)


def steps() -> Sequence[Step]:
    corners = (
        _("Tap the top left corner of the first hose tile, after the starting tile."),
        _("Tap the top right corner of the last hose tile."),
        _("Tap the bottom right corner of the last hose tile."),
        _("Tap the bottom left corner of the first hose tile."),
    )
    return (
        Step("boards", _("Lay the empty boards one above the other, not touching, fire on the right."), look=_boards),
        Step("tiles-{}", _("Spread out hose tiles, not touching. Go on until I have seen them all."), look=_tiles),
        Step(
            "starts",
            _("Lay the five starting tiles in a row, hose leaving on the right, and then the nozzle."),
            look=_starts,
        ),
        Step(
            "hose",
            _("Build the longest correct hose on one board, fire on the right, and put the nozzle on."),
            taps=[Tap(("hose_corners", number), prompt) for number, prompt in enumerate(corners)],
            look=_hose,
        ),
    )


def _boards(lesson: Lesson, name: str, taps: Sequence[Point]) -> Found:
    boards = cut_boards(lesson).rectangles
    words = ngettext("I see {count} board.", "I see {count} boards.", len(boards))
    return Found(words.format(count=len(boards)), _outlined(boards, "right"))


def _tiles(lesson: Lesson, name: str, taps: Sequence[Point]) -> Found:
    spread = cut_tiles(lesson, name)
    words = ngettext("I see {count} tile.", "I see {count} tiles.", len(spread.rectangles)).format(
        count=len(spread.rectangles)
    )
    if spread.others:
        words += " " + _("Those marked red touch or are cut off. Show them again in another photo.")
    return Found(words, _outlined(spread.rectangles, "right") + _outlined(spread.others, "fault"))


def _starts(lesson: Lesson, name: str, taps: Sequence[Point]) -> Found:
    _spread, starts, nozzles = cut_starts(lesson)
    return Found(_("I see five starting tiles and the nozzle."), _outlined([*starts, nozzles[0]], "right"))


def _hose(lesson: Lesson, name: str, taps: Sequence[Point]) -> Found:
    corners = np.array(taps, np.float64)
    run = learn_frames(lesson, tapped_run(lesson, corners)).run
    along, down = np.linalg.norm(run[[1, 3]] + run[2] - run[0] - run[[3, 1]], axis=1) / 2
    longest = None
    for photo in lesson.names("tiles")[:1]:
        short, long = cut_tiles(lesson, photo).size
        width = down * short / long  # a tile is no wider than high, as a rule
        longest = int(np.clip(round(along / width), LONGEST_HOSES[0], LONGEST_HOSES[-1]))
    picks = (
        Pick(("longest_hose",), _("How many hose tiles, without the starting tile?"), _numbers(LONGEST_HOSES), longest),
        Pick(("hydrant_spaces",), _("How many spaces are there for the hydrant?"), _numbers(HYDRANT_SPACES), None),
    )
    return Found(_("I see the board."), [_outline(corners, "right")], picks)


def _numbers(numbers: range) -> tuple[tuple[int, str], ...]:
    return tuple((number, str(number)) for number in numbers)


def _outlined(things: Iterable[Thing], tone: Tone) -> list[Mark]:
    return [_outline(thing.corners, tone) for thing in things]


def _outline(corners: Array, tone: Tone) -> Mark:
    return Mark(outline_of(corners), tone)
