"""What lies on each place of one board: the place classifier's word, with that of the taught faces and the ends."""

from dataclasses import dataclass

import numpy as np

from calibration.images import Array, Point, is_grey
from companion.games.flash.model import EMPTY, NOZZLE, START, TILE, TURNED, UNCLEAR, Model
from companion.games.flash.reading import CROSSWISE, Ends
from companion.vision.board.api import Detection, Pyramid, transform
from companion.vision.board.naming import PlaceNamer
from companion.vision.joints.tiles import CORRELATION_LOG_ODDS, SeenTiles, TileReader

# Chances. Made-up views have far more hands and strangers than play has, so less will do for a kind than for an end.
SURE_KIND, SURE_END, SURE_TURN_LOG_ODDS = 0.6, 0.9, 3
TAUGHT_CORRELATION = 0.7  # a tile that is so like a taught one needs no classifier
START_SHORTFALL = 0.2  # in correlation: what the hydrant costs a starting tile
# For each unit of correlation above what other print reaches with any hose tile, and with one of the few starts.
FACE_LOG_ODDS, CHANCE_CORRELATIONS, MOST_SHORTFALL = 20, (0.46, 0.3), 0.25
PLAIN_ODDS = 3  # for a tile whose ends both show; and for the table in an open track, which may look any way
SHORT_NOZZLE_ODDS = 0.5  # a nozzle is laid short of the fire even more seldom than in the made-up views
HAND_SHARE = 0.85  # of a rail: a hand of any colour has to cross one, and a medal hides less


@dataclass(frozen=True)
class SeenRow:
    board: Detection
    chances: Array  # (places, kinds); the last place is the fire
    tiles: SeenTiles
    to_photo: Array
    grey: bool

    def in_photo(self, x: float, y: float) -> Point:
        across, down = transform(self.to_photo, (x, y))[0].tolist()
        return across, down

    def tile_in(self, place: int) -> Ends | None:
        alike = self.tiles.correlations[place]
        crosswise = self.tiles.crosswise[place] + CORRELATION_LOG_ODDS * (alike[TURNED] - alike[TILE])
        if self.chances[place, TILE] < SURE_KIND or abs(crosswise) < SURE_TURN_LOG_ODDS:
            return None
        left, right = map(end_of, self.tiles.ends[place, TILE])
        return CROSSWISE if crosswise > 0 else (left, right) if left and right else None


class RowReader:
    def __init__(self, model: Model) -> None:
        self.model, self._namers = model, [PlaceNamer(plan, model.classifier) for plan in model.plans]
        self._tiles: dict[bool, TileReader] = {}

    def read(self, photo: Pyramid, board: Detection) -> SeenRow:
        model, number = self.model, int(board.label)
        plan, namer = model.plans[number], self._namers[number]
        pose, grey = board.from_picture @ plan.pose, is_grey(plan.empty) or is_grey(photo.picture)
        if grey not in self._tiles:
            self._tiles[grey] = TileReader(model.faces, model.ends, grey)
        view = namer.upright(photo, pose, grey)
        tiles = self._tiles[grey].read(view.picture.astype(np.uint8), model.row.corners)
        alike = np.column_stack([tiles.correlations[:, [TILE, TURNED]].max(axis=1), tiles.correlations[:, START]])
        plain = (alike[:, 0] >= TAUGHT_CORRELATION) & (alike[:, 0] > alike[:, 1] + START_SHORTFALL)
        odds, others = np.eye(UNCLEAR + 1)[[TILE] * len(plan.places)], [*np.flatnonzero(~plain), len(plain)]
        odds[others] = namer.chances(view, others)
        odds[:-1, [TILE, START]] *= np.exp(FACE_LOG_ODDS * (alike - CHANCE_CORRELATIONS).clip(-MOST_SHORTFALL))
        odds[:-1, TILE] *= PLAIN_ODDS ** (tiles.ends[:, TILE].max(axis=2).min(axis=1) >= SURE_END)
        odds[:-1, EMPTY] *= PLAIN_ODDS**model.is_open
        odds[:-1, NOZZLE] *= SHORT_NOZZLE_ODDS
        odds[:, UNCLEAR] += odds[:, [EMPTY, NOZZLE]].sum(axis=1) * (model.row.rails_hidden(plan, view) > HAND_SHARE)
        return SeenRow(board, odds / odds.sum(axis=1, keepdims=True), tiles, plan.to_photo(pose), grey)


def end_of(chances: Array) -> int:
    """Its position, or 0 in doubt."""
    return int(chances.argmax()) + 1 if chances.max() >= SURE_END else 0
