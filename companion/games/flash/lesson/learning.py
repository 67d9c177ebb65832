"""The lesson, step by step, and its check on itself."""

import math
from dataclasses import replace

import numpy as np

from calibration.images import Array
from companion.games.flash.lesson.answers import Answers
from companion.games.flash.lesson.boards import learn_frames, tapped_run
from companion.games.flash.lesson.tiles import cut_starts, cut_tiles, tile_pictures
from companion.games.flash.model import POSITIONS, TILES_IN_A_BOX, Model
from companion.games.flash.reader import FlashReader
from companion.storage.lessons import Lesson
from companion.vision.core.geometry import Pyramid, scale_of
from companion.vision.core.photometry import in_grey
from companion.vision.core.templates import Detection
from companion.vision.joints.ends import find_ends
from companion.vision.register.board import Board
from companion.vision.register.search import BoardModel, learn_boards
from companion.vision.rows.row import TILE_ROWS, Row
from companion.vision.rows.strip import Strip
from companion.vision.rows.teaching import (
    learn_marker,
    learn_tiles,
    likest_marker,
    marker_template,
    resized,
    sorted_starts,
    trued,
    with_marker,
    with_starts,
)
from companion.vision.rows.tiles import Tiles
from companion.vision.spec.sight import Progress
from companion.words import _

LEAST_TILES = 12  # fewer do not show what the ends have in common
SQUARE_SLACK = 0.08  # a tile this nearly square fits its place crosswise too
SHAPE_SLACK = 0.2  # between a tile's shape and a tapped place's; taps are a few pixels off
LEAST_CLEAR_SHARE = 0.5  # of a photo's tiles, whose ends have to show
LEAST_START_LOG_ODDS = -4.0  # that a starting tile's end is where the others leave room for it
LEAST_READ_SHARES = 0.4, 0.6  # of the example's tiles: to learn the others from it, and for the taps to be right
OTHER_END_LOG_ODDS = 2.0
# The mounted camera sees about 110 cm. The root of a board's area is
# at most the first share of that, and usually the second.
BOARD_SHARES = 0.25, 0.185


def learn(lesson: Lesson, progress: Progress) -> Model:
    answers = lesson.answers(Answers)
    taps = tapped_run(lesson, answers.hose_corners)
    progress.step(_("Looking at the boards"))
    frames = learn_frames(lesson, taps)
    run = frames.run
    left, right, height = run[[0, 3], 0].mean(), run[1:3, 0].mean(), (run[2:, 1] - run[:2, 1]).mean()
    pitch = (right - left) / answers.longest_hose

    progress.step(_("Looking at the tiles"))
    tiles, grey_tiles, levels = learn_faces(lesson, progress, pitch / height)
    width = tiles.templates[0].pyramid.size[0]
    spread, things, nozzles = cut_starts(lesson)

    progress.step(_("Checking the example hose"))
    example, places = Pyramid(lesson.photo("hose")), answers.longest_hose + 1
    steps = np.diag([pitch / width, (pitch / width + height / TILE_ROWS) / 2])
    row = Row.on(frames.outline, np.array([left - pitch, run[:, 1].mean()]), steps, width, places)

    def strip_of(row: Row) -> Strip:
        return Strip(row, row.strip_of(frames.boards[int(frames.example.label)]), example, frames.example)

    for _round in range(2):
        row = trued(strip_of(row), tiles)
    starts = sorted_starts(spread, things, tiles, strip_of(row))
    # One end that is lost in the print is known from the other four, unless that tile plainly has another.
    faint = starts.log_odds < LEAST_START_LOG_ODDS
    if faint.sum() > 1 or (starts.others[faint] > OTHER_END_LOG_ODDS).any():
        raise lesson.retake("starts", _("I need five different starting tiles, with the hose leaving on the right."))
    empty = tuple(map(row.strip_of, frames.boards))
    fires = [board.picture[:, row.left_of(places) - width :] for board in empty]
    cut_out = likest_marker([marker_template(spread, nozzle, starts.scale) for nozzle in nozzles], strip_of(row))
    marker = learn_marker(cut_out, fires + [face.picture for face in tiles.templates[::15]])
    boards = [with_marker(board, row, levels, marker.template.picture) for board in frames.boards]
    model = Model(
        answers.longest_hose,
        answers.hydrant_spaces,
        _findable(lesson, boards, frames.example),
        row,
        empty,
        levels,
        with_starts(tiles, starts.pictures),
        with_starts(grey_tiles, list(map(in_grey, starts.pictures))),
        marker,
    )
    return _checked(lesson, model, frames.example, progress)


def learn_faces(lesson: Lesson, progress: Progress, tapped_shape: float) -> tuple[Tiles, Tiles, Array]:
    """The tiles in colour and in grey, and the levels of the five positions."""
    spreads = {name: cut_tiles(lesson, name) for name in lesson.names("tiles") or ["tiles-1"]}
    names = np.array([name for name, spread in spreads.items() for _tile in spread.rectangles])
    if len(names) < LEAST_TILES:
        raise lesson.retake(names[-1], _("I need hose tiles spread out, with a finger's width between them."))
    shape = float(np.median([spreads[name].size[0] / spreads[name].size[1] for name in names]))
    shape = shape if tapped_shape < 1 else 1 / shape
    if abs(np.log(shape / tapped_shape)) > SHAPE_SLACK:
        raise lesson.retake("hose", _("the tiles don't fit between the tapped corners. Check the taps and the count."))
    square = abs(np.log(shape)) < SQUARE_SLACK
    width = TILE_ROWS if square else round(TILE_ROWS * shape)
    large, small = (
        [
            picture
            for spread in spreads.values()
            for picture in tile_pictures(spread, tapped_shape < 1, (times * width, times * TILE_ROWS))
        ]
        for times in (2, 1)
    )
    ends = find_ends(large, POSITIONS, square)
    for name in spreads:
        if ends.clear[names == name].mean() < LEAST_CLEAR_SHARE:
            raise lesson.retake(name, _("I can't see where the hoses end. Try more light, and no glare."))
    tiles, grey_tiles = learn_tiles(small, ends)
    if (count := len(tiles.templates) // 2) < TILES_IN_A_BOX:
        warning = _("I learnt {count} of {total} hose tiles. I will ask about the others.")
        progress.warn(warning.format(count=count, total=TILES_IN_A_BOX))
    return tiles, grey_tiles, ends.levels


def _findable(lesson: Lesson, boards: list[Board], example: Detection) -> BoardModel:
    """A lesson that was taken from the mounted camera tells how large a board will look. One from a phone does not."""
    photos = [lesson.photo(name) for name in lesson.names("tiles")[:2]]
    side = math.sqrt(math.prod(boards[0].size))
    share = side * scale_of(example.from_picture, boards[0].size) / max(lesson.photo("hose").shape)
    others = (resized(photo, side / share / max(photo.shape)) for photo in photos)
    return learn_boards(boards, round(side / (share if share < BOARD_SHARES[0] else BOARD_SHARES[1])), others)


def _checked(lesson: Lesson, model: Model, example: Detection, progress: Progress) -> Model:
    """The example hose is right. So it must read so, and it tells the ends of any of its tiles that were left out."""
    found, photo = replace(example, template=model.boards.templates[int(example.label)]), Pyramid(lesson.photo("hose"))
    reader = FlashReader(model)
    board = reader.boards.read_board(photo, found).reading
    if board.hidden and sum(map(bool, board.tiles)) >= LEAST_READ_SHARES[0] * model.longest_hose:
        for tile in reader.examples_on(photo, found, board):
            reader.add_example(tile)
        board = reader.boards.read_board(photo, found).reading
    if sum(map(bool, board.tiles)) < LEAST_READ_SHARES[1] * model.longest_hose:
        raise lesson.retake("hose", _("the tiles don't fit between the tapped corners. Check the taps and the count."))
    if board.verdict in ("broken", "short") or board.places not in (None, model.longest_hose) or board.nozzle is False:
        why = _("I need the longest correct hose, with its starting tile and the nozzle.")
        raise lesson.retake("hose", f"{why} {board.words()}")
    if board.verdict == "unsure":
        progress.warn(board.words())
    return reader.model
