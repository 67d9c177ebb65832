"""The lesson as the page's wizard asks for it, with a first look at each photo."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from calibration.errors import Retake
from calibration.images import Array
from companion.games.flash.lesson.boards import (
    FINEST_HEIGHTS,
    LONGEST_HOSES,
    OUTLINE_SLACK_PIXELS,
    cut_boards,
    find_outlines,
    tapped_run,
)
from companion.games.flash.lesson.learning import LEAST_TILES, SHAPE_SLACK
from companion.games.flash.lesson.sampling import are_hose_tiles, lie_in_a_row, sample_of
from companion.games.flash.lesson.tiles import find_starts, lost_words
from companion.games.flash.model import MOST_BOARDS, POSITIONS, TILES_IN_A_BOX
from companion.storage.lessons import Lesson
from companion.vision.board.api import (
    Instance,
    Spread,
    check_sharp,
    largest_in,
    outline_of,
    part_around,
    per_photo,
    quadrilateral,
)
from companion.vision.board.frames import likeness_to_empty
from companion.vision.spec.marks import Mark, Tone
from companion.vision.spec.steps import (
    Found,
    Given,
    Key,
    OddAnswer,
    Option,
    PhotoStep,
    Pick,
    PickStep,
    Step,
    Tally,
    Tap,
    TapStep,
    WrongAnswer,
)
from companion.words import _, ngettext

HYDRANT_SPACES = range(1, 8)
CORNERS: list[Key] = [("hose_corners", number) for number in range(4)]
LEFT_END, RIGHT_END = (0, 0.55), (0.45, 1)
LONGEST, HYDRANT = ("longest_hose",), ("hydrant_spaces",)
STILL_EMPTY = 0.75  # correlation with an empty board. A hose covers half of it, and so leaves about a half.
LIKE_AREA = 0.25  # as a logarithm: two things that differ less are tiles of one size
BOARD_SLACK = 0.4  # between two photos' lengths of a board, as a logarithm: a slant, and a nozzle that sticks out


def steps() -> Sequence[Step]:
    prompts = (
        _("Tap the top left corner of the first hose tile, after the starting tile."),
        _("Tap the top right corner of the last hose tile."),
        _("Tap the bottom right corner of the last hose tile."),
        _("Tap the bottom left corner of the first hose tile."),
    )
    corners = list(map(Tap, CORNERS, prompts, "1234", (LEFT_END, RIGHT_END, RIGHT_END, LEFT_END)))
    boards = _("Lay the empty boards one above the other, not touching, fire on the right.")
    tiles = _("Spread out hose tiles, not touching. Go on until I have seen them all.")
    starts = _("Lay the five starting tiles in a row, hose leaving on the right, and then the nozzle.")
    hose = _("Build the longest correct hose on one board, fire on the right, and put the nozzle on.")
    return (
        PhotoStep("boards", _("Boards"), boards, _boards),
        PhotoStep("tiles", _("Hose tiles"), tiles, _tiles, tally=_tally),
        PhotoStep("starts", _("Starting tiles"), starts, _starts),
        PhotoStep("hose", _("Longest hose"), hose, _hose, rests_on=["boards"]),
        TapStep(
            "corners",
            _("Corners"),
            _("Are the four markers on the corners of the hose tiles?"),
            "hose",
            corners,
            _board_outline,
            _check_corner,
            _check_corners,
            rests_on=["boards", "hose"],
        ),
        PickStep(
            "counts",
            _("Counting"),
            _("Count on the board."),
            "buttons",
            _counts,
            _check_counts,
            "hose",
            rests_on=["boards", "hose", "corners"],
        ),
    )


def _boards(lesson: Lesson, name: str, given: Given) -> Found:
    boards = cut_boards(lesson).rectangles
    words = ngettext("I see {count} board.", "I see {count} boards.", len(boards)).format(count=len(boards))
    if few := len(boards) < MOST_BOARDS:
        words += " " + _("The box has four, and I need them empty.")
    return Found(words, _outlined(boards, "right"), odd=few)


def _tiles(lesson: Lesson, name: str, given: Given) -> Found:
    sample = sample_of(lesson, name)
    earlier = [sample_of(lesson, other) for other in lesson.names("tiles") if other != name]
    if any(map(sample.lies_like, earlier)):
        raise lesson.retake(name, _("I have seen these already. Put them aside, and spread out the others."))
    count, marks = len(sample.tiles), _outlined(sample.tiles, "right")
    if not are_hose_tiles(sample, earlier):
        return Found(_("These don't look like hose tiles to me."), marks, odd=True, count=count)
    words = ngettext("I see {count} tile.", "I see {count} tiles.", count).format(count=count)
    if not earlier and count < LEAST_TILES:
        return Found(f"{words} {_('Begin with twelve or more.')}", marks, odd=True, count=count)
    if count in (POSITIONS, POSITIONS + 1) and lie_in_a_row(sample.tiles):
        return Found(
            _("Are these the starting tiles? They come in the next step."), marks, odd=True, count=count, kept_by="no"
        )
    if sample.others:
        words += " " + _("Those marked red touch or are cut off. Show them again in another photo.")
    return Found(words, marks + _outlined(sample.others, "fault"), count=count)


def _tally(lesson: Lesson, counts: Mapping[str, int]) -> Tally:
    count = sum(counts.values())
    words = _("{count} of {total} tiles").format(count=count, total=TILES_IN_A_BOX)
    more = _("Put these aside, and spread out the next ones.") if 0 < count < TILES_IN_A_BOX else ""
    return Tally(words, count, TILES_IN_A_BOX, count >= LEAST_TILES, more)


def _starts(lesson: Lesson, name: str, given: Given) -> Found:
    starts, nozzles = find_starts(lesson)
    marks = _outlined([*starts, nozzles[0]], "right")
    if sum(abs(math.log(thing.area / starts[0].area)) < LIKE_AREA for thing in nozzles) > 1 or not lie_in_a_row(starts):
        return Found(_("I need only the five starting tiles and the nozzle, in one row."), marks, odd=True)
    if len(starts) < POSITIONS:
        return Found(lost_words(POSITIONS - len(starts)), marks, odd=True, kept_by="yes")
    return Found(_("I see five starting tiles and the nozzle."), marks)


@per_photo(1, "table")
def _empty_boards(lesson: Lesson, name: str) -> Spread:
    return cut_boards(lesson)


def _hose(lesson: Lesson, name: str, given: Given) -> Found:
    board, empty = largest_in(lesson, name), _empty_boards(lesson, "boards")
    if not board or board.rivals or abs(math.log(board.length * empty.size[0] / empty.size[1])) > BOARD_SLACK:
        return Found(_("I need one board by itself, with the hose on it."), odd=True)
    part = part_around(lesson.photo(name), board.outline)
    check_sharp(lesson, name, part, FINEST_HEIGHTS * min(part.shape[:2]))
    marks = [Mark(outline_of(board.outline), "right")]
    if likeness_to_empty(empty, lesson.photo(name), quadrilateral(board.outline, OUTLINE_SLACK_PIXELS)) > STILL_EMPTY:
        return Found(_("I need one board by itself, with the hose on it."), marks, odd=True)
    return Found(_("I see the board."), marks)


def _board_outline(lesson: Lesson) -> Array | None:
    board = largest_in(lesson, "hose")
    return board.outline if board else None


def _check_corner(lesson: Lesson, given: Given, key: Key) -> None:
    board = largest_in(lesson, "hose")
    if board and board.is_beside(given[key]):
        raise OddAnswer(_("That is the table, not the board."))


@per_photo(2, "boards", "table")
def _run_length(lesson: Lesson, name: str, corners: tuple[tuple[float, ...], ...]) -> float:
    """Of the tapped run, in its heights."""
    try:
        taps = tapped_run(lesson, corners)
    except Retake:
        raise WrongAnswer(_("The corners go clockwise around all the hose tiles, from the top left.")) from None
    run = find_outlines(lesson, taps).on_the_board(taps)
    along, down = np.linalg.norm(run[[1, 3]] + run[2] - run[0] - run[[3, 1]], axis=1) / 2
    return float(along / down)


def _tiles_in_run(lesson: Lesson, given: Given) -> tuple[float, float]:
    """If a tile is no wider than high, as a rule; and if it is."""
    length = _run_length(lesson, "hose", tuple(tuple(given[key]) for key in CORNERS))
    shape = sample_of(lesson, lesson.names("tiles")[0]).shape
    return length / shape, length * shape


def _check_corners(lesson: Lesson, given: Given) -> None:
    _tiles_in_run(lesson, given)


def _counts(lesson: Lesson, given: Given) -> Sequence[Pick]:
    longest = int(np.clip(round(_tiles_in_run(lesson, given)[0]), LONGEST_HOSES[0], LONGEST_HOSES[-1]))
    empty = part_around(lesson.photo("boards"), _empty_boards(lesson, "boards").rectangles[0].corners)
    run = [(given[key][0], given[key][1]) for key in CORNERS]
    return (
        Pick(HYDRANT, _("How many spaces are there for the hydrant?"), _numbers(HYDRANT_SPACES), picture=empty),
        Pick(LONGEST, _("How many hose tiles, without the starting tile?"), _numbers(LONGEST_HOSES), longest, at=run),
    )


def _check_counts(lesson: Lesson, given: Given) -> None:
    if min(abs(math.log(given[LONGEST] / fitting)) for fitting in _tiles_in_run(lesson, given)) > SHAPE_SLACK:
        raise WrongAnswer(_("the tiles don't fit between the tapped corners. Check the taps and the count."))
    if given[HYDRANT] > given[LONGEST]:
        raise WrongAnswer(_("The hydrant cannot have more spaces than the hose has tiles."))


def _numbers(numbers: range) -> list[Option]:
    return [Option(number, str(number)) for number in numbers]


def _outlined(things: Iterable[Instance], tone: Tone) -> list[Mark]:
    return [Mark(outline_of(thing.corners), tone) for thing in things]
