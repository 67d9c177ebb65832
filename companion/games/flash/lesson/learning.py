"""The lesson, step by step, and its check on itself."""

from dataclasses import replace
from functools import partial

import numpy as np

from calibration.images import Array, Image
from companion.games.flash.lesson.answers import Answers
from companion.games.flash.lesson.boards import learn_frames, tapped_run
from companion.games.flash.lesson.pieces import NOZZLE_PIXELS, fit_places, kinds_on
from companion.games.flash.lesson.starts import learn_starts
from companion.games.flash.lesson.tiles import find_starts, find_tiles, lost_words, shape_of, tile_pictures
from companion.games.flash.model import POSITIONS, START, TILES_IN_A_BOX, Model, faces_of
from companion.games.flash.reader import FlashReader
from companion.storage.lessons import Lesson
from companion.vision.board.api import Detection, Pyramid
from companion.vision.board.frames import findable, trued, with_marker
from companion.vision.board.row import Row
from companion.vision.board.spreads import laid_in, likest_marker
from companion.vision.joints.end_reader import EndReader, learn_ends
from companion.vision.joints.ends import TILE_ROWS, find_ends
from companion.vision.spec.sight import Progress
from companion.words import _

LEAST_TILES = 12  # fewer do not show what the ends have in common
SQUARE_SLACK = 0.08  # a tile this nearly square fits its place crosswise too
SHAPE_SLACK = 0.2  # between a tile's shape and a tapped place's; taps are a few pixels off
LEAST_CLEAR_SHARE = 0.5  # of a photo's tiles, whose ends have to show
LEAST_START_LOG_ODDS = -3.0  # that a starting tile's end is where the others leave room for it
OTHER_END_LOG_ODDS = 3.0
LEAST_READ_SHARES = 0.4, 0.6  # of the example's tiles: to learn the others from it, and for the taps to be right


def learn(lesson: Lesson, progress: Progress) -> Model:
    answers = lesson.answers(Answers)
    taps = tapped_run(lesson, answers.hose_corners)
    progress.step(_("Looking at the boards"))
    frames = learn_frames(lesson, taps)
    run = frames.run
    left, right, height = run[[0, 3], 0].mean(), run[1:3, 0].mean(), (run[2:, 1] - run[:2, 1]).mean()
    pitch = (right - left) / answers.longest_hose

    progress.step(_("Looking at the tiles"))
    tiles, positions, ends = learn_tiles(lesson, progress, pitch / height)
    small = [Pyramid(tile).halved(1) for tile in tiles]
    faces = [face for tile, own in zip(small, positions.tolist(), strict=True) for face in faces_of(tile, own)]
    laid, width = laid_in(lesson, "starts", lambda: find_starts(lesson)), small[0].shape[1]

    progress.step(_("Checking the example hose"))
    photo, steps = Pyramid(lesson.photo("hose")), np.diag([pitch / width, (pitch / width + height / TILE_ROWS) / 2])
    row = Row.on(frames.outline, np.array([left - pitch, run[:, 1].mean()]), steps, width, answers.longest_hose + 1)
    row = trued(row, photo, frames.example, [face.picture for face in faces])
    example = row.seen_in(photo, frames.example)
    starts = learn_starts(laid, ends, row, example)
    # One end that is lost in the print is known from the others, unless that tile plainly has another.
    faint = starts.own < LEAST_START_LOG_ODDS
    if faint.sum() > 1 or (starts.log_odds[faint] > OTHER_END_LOG_ODDS).any():
        lesson.object_to("starts", _("I need five different starting tiles, with the hose leaving on the right."))
    if len(laid.pieces) < POSITIONS:
        progress.warn(lost_words(POSITIONS - len(laid.pieces)))
    nozzles = [laid.sprite_of(thing, starts.scale) for thing in laid.others]
    nozzle = likest_marker(nozzles, row, example, row.plan_of(frames.boards[int(frames.example.label)], 0).empty)
    plans = tuple(
        row.plan_of(board, np.clip(nozzle.size[0], NOZZLE_PIXELS, TILE_ROWS) / 2 + 1) for board in frames.boards
    )
    kinds = kinds_on(row, len(plans), answers.hydrant_spaces, tiles, starts, nozzle, example)
    holes = np.vstack(list(map(row.holes_in, frames.boards)))
    boards = [with_marker(board, row, ends.levels, Pyramid(nozzle.picture).halved(1)) for board in frames.boards]
    others = [lesson.photo(name) for name in lesson.names("tiles")[:2]]
    model = Model(
        answers.longest_hose,
        answers.hydrant_spaces,
        findable(boards, frames.example, photo, others),
        row,
        plans,
        fit_places(plans, holes, kinds),
        bool(holes[row.top + TILE_ROWS // 4, row.left_of(row.places - 1)]),
        (*faces, *starts.faces()),
        ends,
    )
    return _checked(lesson, model, photo, frames.example, progress)


def learn_tiles(lesson: Lesson, progress: Progress, tapped_shape: float) -> tuple[list[Image], Array, EndReader]:
    """Upright, at twice a strip's scale; with the positions of their ends, of which a doubtful one is 0."""
    photos = lesson.names("tiles") or ["tiles-1"]
    spreads = {name: laid_in(lesson, name, partial(find_tiles, lesson, name)) for name in photos}
    names = np.array([name for name, laid in spreads.items() for _tile in laid.pieces])
    if len(names) < LEAST_TILES:
        lesson.object_to(photos[-1], why := _("I need hose tiles spread out, with a finger's width between them."))
        if len(names) < POSITIONS:
            raise lesson.needs_tap(photos[-1], why)
    shapes = {name: shape_of(laid) for name, laid in spreads.items() if laid.pieces}
    shape = float(np.median([shapes[name] for name in names]))
    shape = shape if tapped_shape < 1 else 1 / shape
    if abs(np.log(shape / tapped_shape)) > SHAPE_SLACK:
        lesson.object_to("hose", _("the tiles don't fit between the tapped corners. Check the taps and the count."))
    square = abs(np.log(shape)) < SQUARE_SLACK
    width = TILE_ROWS if square else round(TILE_ROWS * shape)
    pictures = [
        tile for laid in spreads.values() for tile in tile_pictures(laid, tapped_shape < 1, (2 * width, 2 * TILE_ROWS))
    ]
    ends = find_ends(pictures, POSITIONS, square)
    for name in shapes:
        if ends.clear[names == name].mean() < LEAST_CLEAR_SHARE:
            lesson.object_to(name, _("I can't see where the hoses end. Try more light, and no glare."))
    pictures = [np.rot90(picture, int(turned)).copy() for picture, turned in zip(pictures, ends.turned, strict=True)]
    reader, positions = learn_ends(pictures, ends, width)
    if (count := int(positions.all(axis=1).sum())) < TILES_IN_A_BOX:
        warning = _("I learnt {count} of {total} hose tiles. I will ask about the others.")
        progress.warn(warning.format(count=count, total=TILES_IN_A_BOX))
    return pictures, positions, reader


def _checked(lesson: Lesson, model: Model, photo: Pyramid, example: Detection, progress: Progress) -> Model:
    """The example hose is right. So it must read so, and it tells the ends of any of its tiles that were in doubt."""
    found, reader = replace(example, template=model.boards.templates[int(example.label)]), FlashReader(model)
    board = reader.read_board(photo, found)
    if board.hidden and sum(map(bool, board.tiles)) >= LEAST_READ_SHARES[0] * model.longest_hose:
        for tile in reader.examples_on(photo, found, board):
            reader.add_example(tile)
        board = reader.read_board(photo, found)
    if sum(map(bool, board.tiles)) < LEAST_READ_SHARES[1] * model.longest_hose:
        lesson.object_to("hose", _("the tiles don't fit between the tapped corners. Check the taps and the count."))
    if board.verdict in ("broken", "short") or board.places not in (None, model.longest_hose) or board.nozzle is False:
        why = _("I need the longest correct hose, with its starting tile and the nozzle.")
        lesson.object_to("hose", f"{why} {board.words()}")
    if board.verdict == "unsure":
        progress.warn(board.words())
    start = reader.rows.read(photo, found).tiles.correlations[0, START]
    return replace(reader.rows.model, start_correlation=float(start))
