"""Fits the place classifier to a hose tile, a starting tile and the nozzle, as they lie on the boards."""

from collections.abc import Sequence

import numpy as np

from calibration.images import Array, Image
from companion.games.flash.lesson.starts import Starts
from companion.vision.board.api import PlaceClassifier
from companion.vision.board.kinds import Traits
from companion.vision.board.plan import Plan
from companion.vision.board.row import Row
from companion.vision.board.spreads import Sprite
from companion.vision.board.synthesis import Synthesiser
from companion.vision.joints.ends import TILE_ROWS

VIEWS, POOR_CHANCE = 2000, 0.15
# How far each lies off its place, in pixels along the row and across it. The nozzle joins a hose at any position.
TILE_PLAY, START_PLAY, NOZZLE_PLAY = (1.8, 0.8), (1.8, 1), (3, 8)
NOZZLE_PIXELS = 22  # what is shorter may be only its tip, or a stand-in, and lies anywhere within that length
HYDRANTS = 8  # made up on each starting tile
FIRE_SHARE = 4  # times as often as along the whole track, the nozzle is shown at the fire


def kinds_on(
    row: Row, boards: int, hydrant_spaces: int, tiles: Sequence[Image], starts: Starts, nozzle: Sprite, example: Image
) -> list[Traits]:
    """Their places are those of all boards in turn. `example` is the strip of a hose, which shows the hydrant."""
    random, seat = np.random.default_rng(0), starts.seat()
    x, y = np.rint(row.middle_of(0) + seat).astype(int)
    hydrant = example[y - 1 : y + 2, x - 1 : x + 2].mean(axis=(0, 1))
    manned = [one.under_figure(seat - starts.offset, hydrant, random) for one in starts.sprites * HYDRANTS]
    firsts = [one.cutout(starts.offset) for one in starts.sprites + manned]
    backs_too = [Sprite(tile[:, ::way].copy()).cutout() for tile in tiles for way in (1, -1)]
    places = np.arange(boards * (row.places + 1)).reshape(boards, -1)
    track, fire = places[:, :-1].ravel().tolist(), places[:, -1].tolist()
    slack = max(0, NOZZLE_PIXELS - nozzle.size[0]) / 2
    return [
        Traits(track, cutouts=backs_too, play=TILE_PLAY, turn=90 if row.tile_width == TILE_ROWS else 180),
        Traits(places[:, :hydrant_spaces].ravel().tolist(), cutouts=firsts, play=START_PLAY, turn=360),
        Traits(
            track + fire * FIRE_SHARE * row.places,
            cutouts=[nozzle.cutout()],
            play=(NOZZLE_PLAY[0] + slack, NOZZLE_PLAY[1]),
        ),
    ]


def fit_places(plans: Sequence[Plan], holes: Array, kinds: Sequence[Traits]) -> PlaceClassifier:
    """On one sheet of all boards, one below the other, as their `holes` are."""
    places = np.vstack([plan.places + np.array([0, number * plan.size[1]]) for number, plan in enumerate(plans)])
    sheet = np.vstack([plan.levels for plan in plans])
    return Synthesiser(sheet, places, kinds, (), holes, POOR_CHANCE).fitted(VIEWS, len(plans))
