"""Learns a row's tiles and its marker from upright cut-outs, and where the row lies from an example."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import cv2
import numpy as np

from calibration.images import Array, Image
from companion.vision.classify.catalogue import COPY_SHORTFALL
from companion.vision.classify.confidence import Separation, augmented_view
from companion.vision.core.geometry import Pyramid, Size, between, corners_of, filled, inverse, shifting, transform
from companion.vision.core.photometry import correlation, in_grey, log_opponent
from companion.vision.core.templates import COARSE, Template
from companion.vision.detect.instances import Instance
from companion.vision.detect.rectangles import Spread, upright
from companion.vision.joints.edges import MOST_LOOK, EdgeFit, EdgeReader, Kinds, greyed_views, views_of
from companion.vision.joints.ends import Ends
from companion.vision.register.aligner import align
from companion.vision.register.board import Board
from companion.vision.rows.marker import PIXELS as MARKER_PIXELS
from companion.vision.rows.marker import Marker, MarkerReader
from companion.vision.rows.row import TILE_ROWS, Row
from companion.vision.rows.strip import Strip
from companion.vision.rows.tiles import TileReader, Tiles, both_sides, kinds_of

# Against the size at which a starting tile is as wide as the others, since its photo was taken from another distance.
START_SCALES = np.exp(np.linspace(-0.16, 0.16, 9))
START_SLACK_ROWS = 2
SEAT_PIXELS = 7  # by which a figure is wider than its peg
EXAMPLE_LOG_ODDS = 40  # what a perfect correlation with the example counts
CLOTH_CORRELATION = 0.3  # what the pattern of a cloth or of wood reaches with some tile
MARKER_VIEWS = 12
LEAST_MARKER_LEAD = 0.15  # in correlation over the empty board, whose print a stray patch of cloth may be just like
# What the perceptron's log odds count beside an end's own log ratio, which is overconfident; and the sum that will do.
OPINION_WEIGHT, LEAST_EVIDENCE = 5, 15
# Tukey's fence, for an end that is far less plain than the rest, as in a tile that was cut askew. It lies no higher
# than these log odds.
FENCE_IQRS, HIGHEST_FENCE = 2.5, 2


def learn_tiles(pictures: Sequence[Image], ends: Ends) -> tuple[Tiles, Tiles]:
    """In colour and in grey, as yet without the starting tiles.

    A tile is left out unless its ends are borne out by what the other tiles' ends look like.
    """
    count, faces = len(ends.levels), dict[Template, Kinds]()
    for number, picture in enumerate(pictures):
        upright_ = np.rot90(picture, int(ends.turned[number])).copy()
        faces |= both_sides(str(number), upright_, tuple(ends.positions[number].tolist()), count)
    edges, views = {face.label: kinds for face, kinds in faces.items()}, views_of(list(faces), in_a_row=True)
    fit = EdgeFit(views, edges, ends.levels)
    opinions = np.array([fit.second_opinion(face.label) for face in faces]).reshape(-1, 2, 4)
    opinions = (opinions[:, 0, [3, 1]] + opinions[:, 1, [1, 3]]) / 2
    low, high = np.quantile(opinions, (0.25, 0.75))
    likely = ends.leads + OPINION_WEIGHT * opinions > LEAST_EVIDENCE
    likely &= (opinions > -1) | (ends.leads > np.median(ends.leads) / 2)  # not both against it and weak
    kept = np.repeat((likely & (opinions > min(HIGHEST_FENCE, low - FENCE_IQRS * (high - low)))).all(axis=1), 2)
    coloured = [face for face, keep in zip(faces, kept, strict=True) if keep]
    edges = {face.label: edges[face.label] for face in coloured}
    if not kept.all():  # or it would know a doubtful tile's wrong ends by heart
        fit = EdgeFit(views, edges, ends.levels)

    def tiles(templates: list[Template], fitted: EdgeFit) -> Tiles:
        model = fitted.model(templates)
        return Tiles(templates, [], edges, model, count, Separation(CLOTH_CORRELATION, model.naming.right))

    return tiles(coloured, fit), tiles(list(map(greyed, coloured)), EdgeFit(greyed_views(views), edges, ends.levels))


def with_starts(tiles: Tiles, pictures: Sequence[Image]) -> Tiles:
    # What stands out on nearly all of them is a seat for a figure, which says nothing and never shows in play.
    colours = np.array([log_opponent(picture) for picture in pictures])
    marks = np.sqrt(np.square(colours - np.median(colours, axis=(1, 2), keepdims=True)).sum(axis=3))
    seat = cv2.morphologyEx(
        (np.sort(marks, axis=0)[1] > 0.5 * np.quantile(marks, 0.95)).view(np.uint8), cv2.MORPH_OPEN, None
    )
    seat = cv2.dilate(seat, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (SEAT_PIXELS, SEAT_PIXELS)))
    mask = (1 - seat) * np.uint8(255) if 0 < seat.mean() < 0.5 else None
    starts = [Template(f"start-{n}", picture, mask) for n, picture in enumerate(pictures, 1)]
    edges = {start.label: kinds_of((0, n), tiles.positions) for n, start in enumerate(starts, 1)}
    return replace(tiles, starts=starts, edges=tiles.edges | edges)


def tile_picture(photo: Pyramid, corners: Array, size: Size) -> Image:
    """Without its outermost pixels, which are half table, whose colour may stand out more than the line's."""
    wide = max(size[0], size[1] * 9 // 10), size[1]  # a whole pixel of a narrow tile would be all of its line's end
    picture: Image = cv2.resize(
        np.pad(upright(photo, corners, wide)[1:-1, 1:-1], ((1, 1), (1, 1), (0, 0)), "edge"),
        size,
        interpolation=cv2.INTER_AREA,
    )
    return picture


def greyed(template: Template) -> Template:
    return replace(template, picture=in_grey(template.picture))


def resized(photo: Image, factor: float) -> Image:
    return Pyramid(photo).shrunk(1 / factor)


@dataclass(frozen=True)
class Starts:
    pictures: list[Image]  # of as much of each as lies in the row, by position
    scale: float  # a strip's pixels for each of their photo's table
    log_odds: Array  # of each one's end
    others: Array  # and of the likeliest other end that it has, left or right


def sorted_starts(spread: Spread, starts: Sequence[Instance], tiles: Tiles, example: Strip) -> Starts:
    """A starting tile may be taller than the row, and its photo was taken from any distance.

    Where the row crosses it, and how large it is, shows in two things: the five ends are at the five positions, and one
    of the tiles lies in the example's first place.
    """
    size, count = np.median([spread.size_of(start) for start in starts], axis=0), len(starts)
    reader, shape, width = EdgeReader(tiles.edge_model, {}), tiles.templates[0], example.row.tile_width
    grid, orders = shape.grid(COARSE), np.array([*permutations(range(count))])
    lying = np.array(
        [grid.seen(example.pyramid, example.row.pose_of(0) @ shifting(x, 0)).ravel() for x in (-0.08, 0, 0.08)]
    )
    best = -np.inf, Starts([], 1, np.full(count, -np.inf), np.zeros(count))
    for scale in (*(START_SCALES * width / size[0]), TILE_ROWS / size[1]):
        across, down = np.rint(size * scale).astype(int).tolist()
        pictures = np.array([tile_picture(spread.found.photo, start.corners, (across, down)) for start in starts])
        pictures = np.pad(pictures, ((0, 0), (START_SLACK_ROWS,) * 2, (width, 0), (0, 0)), "edge")[:, :, -width:]
        for top in range(pictures.shape[1] - TILE_ROWS + 1):
            parts = [Pyramid(picture[top : top + TILE_ROWS].copy()) for picture in pictures]
            sides = reader.look_all([(part, shape.pose) for part in parts], shape)[..., :count]
            looks = sides[:, 1].clip(-MOST_LOOK, 2 * MOST_LOOK)
            order = orders[looks[orders, np.arange(count)].sum(axis=1).argmax()]
            own = looks[order, np.arange(count)]
            if own.sum() + EXAMPLE_LOG_ODDS > best[0]:
                alike = max(correlation(grid.seen(part, shape.pose), seen) for part in parts for seen in lying)
                sides[order, 1, np.arange(count)] = -np.inf
                found = Starts(
                    [parts[n].picture for n in order], float(scale), own, sides[order, 1::2].max(axis=(1, 2))
                )
                best = max(best, (own.sum() + EXAMPLE_LOG_ODDS * alike, found), key=lambda tried: tried[0])
    return best[1]


def marker_template(spread: Spread, thing: Instance, scale: float) -> Template:
    across, down = (max(6, round(side * scale)) for side in spread.size_of(thing))
    to_photo = between(corners_of((across, down)), thing.corners)
    mask = filled(transform(inverse(to_photo), thing.outline), (across, down)) * np.uint8(255)
    return Template(
        "marker", tile_picture(spread.found.photo, thing.corners, (across, down)), None if mask.mean() > 215 else mask
    )


def likest_marker(templates: Sequence[Template], example: Strip) -> Template:
    """Of what may be the marker, the one that the example has at its end. The first, if it has none of them."""
    window = example.row.left_of(example.row.places), 0, *example.row.size

    def lead_of(one: Template) -> float:
        reader = MarkerReader(Marker(one, Separation(0, 1)))
        laid, bare = (
            max((found.correlation for found in reader.matches(picture, window)), default=0)
            for picture in (example.pyramid, Pyramid(example.board.picture))
        )
        return max(laid - bare, LEAST_MARKER_LEAD)

    return max(templates, key=lead_of) if len(templates) > 1 else templates[0]


def learn_marker(template: Template, others: Sequence[Image]) -> Marker:
    """`others` are pictures of what else may be where it is looked for."""
    random, reader = np.random.default_rng(0), MarkerReader(Marker(template, Separation(0, 1)))
    wrong = [
        found.correlation
        for other in others
        for found in reader.matches(Pyramid(other), (0, 0, other.shape[1], other.shape[0]))
    ]
    views = (augmented_view(template, min(template.pyramid.size), random) for _ in range(MARKER_VIEWS))
    right = [align(view, template, pose, MARKER_PIXELS, 2).correlation - COPY_SHORTFALL for view, pose in views]
    return Marker(template, Separation.measured(wrong or [0], right, least_gap=0.15))


def trued(strip: Strip, taught: Tiles) -> Row:
    """The row where an example's tiles lie, which is more exact than where they were tapped."""
    row, reader = strip.row, TileReader(taught)
    read = {place: reader.tile_at(strip, place, shifting(0, 0)) for place in range(1, row.places)}
    tiles = {place: tile.found for place, tile in read.items() if tile.evident}
    if len(tiles) < max(3, row.places / 2):
        return row
    centres = np.array([tile.centre for tile in tiles.values()])
    pitch, start = np.polyfit(np.array(list(tiles)) + 0.5, centres, 1)
    # A board's outline may have been cut askew, and its tiles then lean.
    downs = [tile.pose[:2, round(tile.degrees / 90 + 1) % 2] * tile.template.extent[1] for tile in tiles.values()]
    down = np.median([way * np.sign(way[1]) for way in downs], axis=0)
    axes = row.to_board[:2, :2] @ np.column_stack([pitch / row.tile_width, down / TILE_ROWS])
    return Row.on(
        transform(row.to_board, row.outline), transform(row.to_board, start)[0], axes, row.tile_width, row.places
    )


def with_marker(board: Board, row: Row, levels: Array, marker: Image) -> Board:
    """With looks of it with the marker at each position past the row's end, where it hides much of the print."""
    looks = []
    for level in levels:
        to_board = row.to_board @ shifting(
            row.left_of(row.places), row.top + (level + 0.5) * TILE_ROWS - len(marker) / 2
        )
        looks.append(
            cv2.warpPerspective(marker, to_board, board.size, board.picture.copy(), borderMode=cv2.BORDER_TRANSPARENT)
        )
    return replace(board, looks=tuple(looks))
