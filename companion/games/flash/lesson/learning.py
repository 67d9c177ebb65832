"""The lesson, step by step, and its check on itself."""

from dataclasses import replace

import cv2
import numpy as np

from calibration.images import Array, Image, is_grey
from calibration.lessons import Lesson
from companion.games.flash.lesson.answers import Answers
from companion.games.flash.lesson.boards import learn_boards, tapped_run
from companion.games.flash.lesson.hose import Joints, faces_of, find_joints, learn_eye
from companion.games.flash.lesson.tiles import Spread, corners_upright, cut_tiles, learn_starts, picture_of
from companion.games.flash.model import TILE_ROWS, TILES_IN_A_BOX, Board, Model, Track
from companion.games.flash.reader import FlashReader
from companion.games.flash.reader.strips import Strip
from companion.games.flash.reader.tiles import TileSpotter
from companion.vision.finding import Flat, Pose, Views, carry, learn_to_find
from companion.vision.sight import Progress
from companion.words import _

LEAST_TILES = 12  # fewer do not show what the ends have in common
SQUARE_SLACK = 0.08  # a tile this nearly square fits its place crosswise too
SHAPE_SLACK = 0.2  # between a tile's shape and a tapped place's; taps are a few pixels off
LEAST_COLUMNS = 30  # a narrower tile is stretched to find its ends, since its hose bends away within a pixel or two
TABLE_ROWS = 14  # of table around the board in a strip


def learn(lesson: Lesson, progress: Progress) -> Model:
    answers = lesson.answers(Answers)
    taps = tapped_run(lesson, answers.hose_corners)
    progress.step(_("Looking at the boards"))
    flats, outline, run, example = learn_boards(lesson, taps)
    left, right, middle = run[[0, 3], 0].mean(), run[1:3, 0].mean(), run[:, 1].mean()
    pitch = (right - left) / answers.longest_hose

    progress.step(_("Looking at the tiles"))
    joints, (tile_width, tile_height) = _learn_tiles(lesson, progress, pitch / (run[2:, 1] - run[:2, 1]).mean())
    width = joints.tiles.shape[2]
    faces = faces_of(joints.tiles[joints.clear], joints.ends[joints.clear], width == TILE_ROWS)
    coloured = not is_grey(lesson.photo("starts"))
    colour_eye, grey_eye = learn_eye(faces, joints.rows, coloured), learn_eye(faces, joints.rows, False)
    starts, nozzle = learn_starts(lesson, colour_eye, joints.rows, width, TILE_ROWS / tile_height)

    progress.step(_("Checking the example hose"))
    steps = np.array([pitch / width, pitch * tile_height / tile_width / TILE_ROWS])
    track = _track(outline, np.array([left - pitch, middle]), steps, width, answers.longest_hose)
    flats = [replace(flat, looks=_with_nozzle(flat, track, joints.rows, nozzle.picture)) for flat in flats]
    others = (lesson.photo(name) for name in [*lesson.names("tiles")[:2], "table"])
    findable = learn_to_find(flats, max(lesson.photo("boards").shape), others)
    model = Model(
        answers.longest_hose,
        answers.hydrant_spaces,
        findable,
        track,
        _boards(flats, track),
        joints.rows,
        faces,
        starts,
        nozzle,
        colour_eye,
        grey_eye,
    )
    track = _trued(model, lesson.photo("hose"), example)
    model = replace(model, track=track, boards=_boards(flats, track))
    _check_example(lesson, model, example, progress)
    return model


def _learn_tiles(lesson: Lesson, progress: Progress, tapped_shape: float) -> tuple[Joints, Array]:
    """The tiles, and their width and height in the photos."""
    spreads = {name: cut_tiles(lesson, name) for name in lesson.names("tiles") or ["tiles-1"]}
    size = np.median([sorted(tile.size) for spread in spreads.values() for tile in spread.tiles], axis=0)
    size = size if tapped_shape < 1 else size[::-1]
    if abs(np.log(size[0] / size[1] / tapped_shape)) > SHAPE_SLACK:
        raise lesson.retake("hose", _("the tiles don't fit between the tapped corners. Check the taps and the count."))
    square = abs(np.log(size[0] / size[1])) < SQUARE_SLACK
    size = np.full(2, size.mean()) if square else size
    names = [name for name, spread in spreads.items() for _tile in spread.tiles]
    if len(names) < LEAST_TILES:
        raise lesson.retake(names[-1], _("I need hose tiles spread out, with a finger's width between them."))
    width = round(TILE_ROWS * size[0] / size[1])
    joints = find_joints(_pictures(lesson, spreads, tapped_shape < 1, max(width, LEAST_COLUMNS)), square)
    if width < LEAST_COLUMNS:
        joints = replace(joints, tiles=_pictures(lesson, spreads, tapped_shape < 1, width))
    for name in spreads:
        if joints.clear[np.array(names) == name].mean() < 0.6:
            raise lesson.retake(name, _("I can't see where the hoses end. Try more light, and no glare."))
    if joints.clear.sum() < TILES_IN_A_BOX:
        warning = _("I learnt {count} of {total} hose tiles. I will ask about the others.")
        progress.warn(warning.format(count=joints.clear.sum(), total=TILES_IN_A_BOX))
    return joints, size


def _pictures(lesson: Lesson, spreads: dict[str, Spread], tall: bool, width: int) -> Array:
    pictures = []
    for name, spread in spreads.items():
        views = Views(lesson.photo(name))
        pictures += [picture_of(views, corners_upright(tile, tall), (width, TILE_ROWS)) for tile in spread.tiles]
    # The outermost pixels are half table, whose colour may stand out more than the hose's.
    return np.pad(np.array(pictures)[:, 1:-1, 1:-1], ((0, 0), (1, 1), (1, 1), (0, 0)), "edge")


def _track(outline: Array, start: Array, steps: Array, width: int, longest: int) -> Track:
    """`start` is the middle of place 0's left side, and `steps` a strip's pixel, both in the boards' pictures."""
    corner = start - (0, steps[1] * TILE_ROWS / 2)
    left, top = (np.ceil((corner - outline[0]) / steps).clip(0).astype(int) + TABLE_ROWS).tolist()
    origin = corner - (np.array([left, top]) - 0.5) * steps
    to_flat = np.array([[steps[0], 0, origin[0]], [0, steps[1], origin[1]], [0, 0, 1]])
    outline = carry(np.linalg.inv(to_flat), outline)
    end = np.maximum(outline[2], (left + (longest + 1) * width, top + TILE_ROWS)).round().astype(int) + TABLE_ROWS
    return Track(to_flat, (int(end[0]), int(end[1])), left, top, width, longest + 1, outline)


def _boards(flats: list[Flat], track: Track) -> tuple[Board, ...]:
    on_board = cv2.fillConvexPoly(np.zeros(track.size[::-1], np.uint8), track.outline.round().astype(np.int32), 1)
    return tuple(
        Board(
            Views(flat.picture).sharp(track.to_flat, track.size),
            (Views(flat.solid * np.uint8(255)).upright(track.to_flat, track.size) > 200) & (on_board > 0),
        )
        for flat in flats
    )


def _with_nozzle(flat: Flat, track: Track, rows: Array, nozzle: Image) -> tuple[Image, ...]:
    """The board with the nozzle at each position. It hides much of the fire, by which a board is best found."""
    looks = []
    for row in rows:
        to_flat = track.to_flat.copy()
        to_flat[:2, 2] = carry(to_flat, (track.left_of(track.places), track.top + row - len(nozzle) / 2))[0]
        looks.append(
            cv2.warpPerspective(nozzle, to_flat, flat.size, flat.picture.copy(), borderMode=cv2.BORDER_TRANSPARENT)
        )
    return tuple(looks)


def _trued(model: Model, example: Image, pose: Pose) -> Track:
    """The track where the example's tiles lie, which is more exact than where they were tapped."""
    views, track = Views(example), model.track
    strip, spotter = Strip(model, views, pose), TileSpotter(model, model.colour_eye)
    seen = {place: spotter.tile_at(strip, place) for place in range(1, track.places)}
    offsets = np.array([(place + 0.5, *tile.offset) for place, tile in seen.items() if tile.sure]).reshape(-1, 3)
    if len(offsets) < max(3, track.places / 2):
        return track
    growth, shift = np.polyfit(offsets[:, 0], offsets[:, 1], 1)
    start = (track.left - 0.5 + shift, track.top - 0.5 + TILE_ROWS / 2 + offsets[:, 2].mean())
    steps = np.diag(track.to_flat)[:2] * (1 + growth / track.tile_width)
    outline = carry(track.to_flat, track.outline)
    return _track(outline, carry(track.to_flat, start)[0], steps, track.tile_width, model.longest_hose)


def _check_example(lesson: Lesson, model: Model, pose: Pose, progress: Progress) -> None:
    board = FlashReader(model).read_board(Views(lesson.photo("hose")), pose)
    if sum(map(bool, board.tiles)) < 0.6 * model.longest_hose:
        raise lesson.retake("hose", _("the tiles don't fit between the tapped corners. Check the taps and the count."))
    if board.verdict in ("broken", "short") or board.places != model.longest_hose or board.nozzle is False:
        why = _("I need the longest correct hose, with its starting tile and the nozzle.")
        raise lesson.retake("hose", f"{why} {board.words()}")
    if board.verdict == "unsure":
        progress.warn(board.words())
