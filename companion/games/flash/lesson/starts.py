"""Learns the starting tiles, and the hydrant's seat on them."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from calibration.images import Array, Image
from companion.games.flash.model import POSITIONS, START
from companion.vision.board.api import Pyramid
from companion.vision.board.row import Row
from companion.vision.board.spreads import Laid, Sprite, common_mark, picture_of
from companion.vision.joints.end_reader import EndReader
from companion.vision.joints.ends import TILE_ROWS
from companion.vision.joints.matching import Matcher
from companion.vision.joints.tiles import Face

# Against the size at which a starting tile is as wide as the others, since its photo was taken from another distance.
SCALES = np.exp(np.linspace(-0.16, 0.16, 9))
SLACK_ROWS = 2
MOST_LOG_ODDS = 6  # of one end
LAYOUTS_MATCHED = 30  # the likeliest by their ends
EXAMPLE_LOG_ODDS = 25  # what a perfect correlation with the example counts
OFF_CENTRE_LOG_ODDS = 0.15  # what a row of pixels costs, by which the track is off the tiles' middle
SEAT_PIXELS = 4  # the radius of a hydrant's foot


@dataclass(frozen=True)
class Starts:
    sprites: list[Sprite]
    scale: float  # a strip's pixels for each of their photo's table
    offset: Array  # of their middle, from their place's
    parts: Array  # (n, TILE_ROWS, w, 3): as much of each as lies in its place
    positions: Array  # (n,), from 0
    log_odds: Array  # (n, 2, POSITIONS): of an end on the left and right of each

    @property
    def own(self) -> Array:
        return np.asarray(self.log_odds[np.arange(len(self.parts)), 1, self.positions])

    def worth(self) -> float:
        return float(self.own.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS).sum() - OFF_CENTRE_LOG_ODDS * abs(self.offset[1]))

    def seat(self) -> Array:
        """What stands out on nearly all of them is the hydrant's. From their place's middle."""
        return np.asarray(common_mark(self.sprites, SEAT_PIXELS) + self.offset)

    def faces(self) -> list[Face]:
        """The seat shows the lesson's table, and never shows in play."""
        size = np.array(self.parts.shape[2:0:-1])
        seat = np.linalg.norm(np.indices(size.tolist()).T - (size - 1) / 2 - self.seat(), axis=2) <= SEAT_PIXELS + 0.5
        plain = (np.where(seat[..., None], np.median(part, axis=(0, 1)), part).astype(np.uint8) for part in self.parts)
        return [Face(part, START, (0, int(end) + 1)) for part, end in zip(plain, self.positions, strict=True)]


def learn_starts(laid: Laid, ends: EndReader, row: Row, example: Image) -> Starts:
    """A starting tile may be taller than the row, and its photo was taken from any distance.

    Where the row crosses it, and how large it is, shows in two things: the ends are at different positions, and one of
    the tiles lies in the example's first place.
    """
    size, count, width = np.median(list(map(laid.size_of, laid.pieces)), axis=0), len(laid.pieces), row.tile_width
    orders, layouts = np.array([*permutations(range(POSITIONS), count)]), []
    for scale in (*(SCALES * width / size[0]), TILE_ROWS / size[1]):
        across, down = np.rint(size * scale).astype(int).tolist()
        sprites = [Sprite(picture_of(laid.photo, start.corners, (2 * across, 2 * down))) for start in laid.pieces]
        pictures = np.array([Pyramid(sprite.picture).halved(1) for sprite in sprites])
        pictures = np.pad(pictures, ((0, 0), (SLACK_ROWS,) * 2, (width, 0), (0, 0)), "edge")[:, :, -width:]
        for top in range(pictures.shape[1] - TILE_ROWS + 1):
            parts = pictures[:, top : top + TILE_ROWS].copy()
            log_odds = ends.log_odds(parts)
            order = orders[
                log_odds[np.arange(count), 1, orders].clip(-MOST_LOG_ODDS, 2 * MOST_LOG_ODDS).sum(axis=1).argmax()
            ]
            offset = np.array([width - across, down - TILE_ROWS - 2 * (top - SLACK_ROWS)]) / 2
            layouts.append(Starts(sprites, float(scale), offset, parts, order, log_odds))
    layouts = sorted(layouts, key=Starts.worth)[-LAYOUTS_MATCHED:]
    return max(
        layouts,
        key=lambda one: (
            one.worth() + EXAMPLE_LOG_ODDS * Matcher([*one.parts]).match(example, row.corners[:2]).correlations[0].max()
        ),
    )
