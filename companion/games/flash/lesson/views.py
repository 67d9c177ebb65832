"""Made-up views of a board in play, with what is in each of its places."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from calibration.images import Array, Image
from companion.games.flash.model import EMPTY, NOZZLE, START, TILE, TURNED, UNCLEAR
from companion.vision.board.api import UNLABELLED
from companion.vision.board.row import TILE_ROWS
from companion.vision.board.row_classifier import RowLesson
from companion.vision.board.row_views import RowView, Sprite

PLAY = np.array([0.7, 0.6])  # how far a piece lies off its place, in pixels along the row and across it
ASTRAY_CHANCE, STRANGER_CHANCE, CROSSWISE_CHANCE, HAND_CHANCE = 0.07, 0.07, 0.12, 0.3
# Shares of a place under a hand. Below the first it is to be read, and above the second it is not.
OPEN_SHARE, HIDDEN_SHARE = 0.04, 0.25


@dataclass(frozen=True)
class Pieces:
    tiles: Sequence[Sprite]
    starts: Sequence[Sprite]
    start_offset: Array  # of their middle, from their place's
    seat: Array  # of the hydrant, from there too
    hydrant: Array  # its colour
    nozzle: Sprite


class Family:
    """Lays hoses, rightly or not."""

    def __init__(self, track: RowLesson, pieces: Pieces, hydrant_spaces: int, random: Generator) -> None:
        self._track, self._row, self._pieces, self._spaces, self._random = (
            track,
            track.row,
            pieces,
            hydrant_spaces,
            random,
        )
        self._usual = np.median([tile.picture[::8, ::8] for tile in pieces.tiles], axis=(0, 1, 2))
        self._size = np.array([track.row.tile_width, TILE_ROWS])

    def view(self, board: int) -> tuple[Image, Array, Array]:
        """With the kind in each place and at the fire, and the number of the hose tile in each place, or -1."""
        row, random = self._row, self._random
        view = RowView(row, self._track.empty[board], random, self._usual)
        kinds, tiles = np.full(row.places + 1, EMPTY), np.full(row.places, -1)
        first = int(random.integers(self._spaces))
        last = row.places if random.random() < 0.5 else int(random.integers(first + 1, row.places))
        self._litter(view)
        astray = []
        for place in range(first + 1, last):
            if random.random() < ASTRAY_CHANCE:
                astray.append(place)
            elif random.random() > 0.1:
                kinds[place], tiles[place] = self._tile(view, place)
        # More starting tiles than one, since each view has so few.
        for place in {first, int(random.integers(row.places))}:
            if place == first or (kinds[place] == EMPTY and place not in astray and abs(place - first) > 1):
                kinds[place], tiles[place] = (
                    self._start(view, place) if random.random() < 0.9 else self._tile(view, place)
                )
        for place in astray:
            self._astray(view, place, kinds)
        for place in (row.places, last):
            if kinds[place] == EMPTY and random.random() < (0.45 if place == row.places else 0.25):
                self._nozzle(view, place, kinds)
        for place in np.flatnonzero((kinds == EMPTY) & (random.random(len(kinds)) < STRANGER_CHANCE)).tolist():
            view.stranger(at := self._middle(place), self._size * random.uniform(0.5, 1.1, 2))
            kinds[place] = UNCLEAR if self._track.empty[board].solid[int(at[1]) - 12, int(at[0]) + 5] else UNLABELLED
        if random.random() < HAND_CHANCE:
            self._hand(view, kinds)
        return view.seen(), kinds, tiles

    def _middle(self, place: int) -> Array:
        """And a little off it."""
        fire = (self._track.reach - self._row.tile_width) / 2 * (place == self._row.places)
        x, y = self._row.middle_of(place)
        return self._random.normal((x + fire, y), PLAY * self._random.choice([0.5, 1, 1.6]))

    def _any_tile(self) -> tuple[int, Sprite]:
        number = int(self._random.integers(len(self._pieces.tiles)))
        return number, Sprite(self._pieces.tiles[number].picture[:, :: self._random.choice([1, -1])])

    def _tile(self, view: RowView, place: int) -> tuple[int, int]:
        random, (number, tile) = self._random, self._any_tile()
        crosswise = self._row.tile_width == TILE_ROWS and random.random() < CROSSWISE_CHANCE
        pushed = random.uniform(-0.2, 0.2) * self._size * (random.random() < 0.1, 0)
        view.lay(tile, self._middle(place) + pushed, random.normal(90 * crosswise + 180 * random.integers(2), 1.8))
        return TURNED if crosswise else TILE, number

    def _start(self, view: RowView, place: int) -> tuple[int, int]:
        pieces, random, at = self._pieces, self._random, self._middle(place)
        at += random.normal(0, 2 * PLAY * (1, 0.5))  # it lies farthest from the board's print
        view.lay(
            pieces.starts[int(random.integers(len(pieces.starts)))], at + pieces.start_offset, random.normal(0, 1.5)
        )
        if random.random() < 0.9:
            colour = pieces.hydrant * np.exp(random.normal(0.2, 0.15, 3)) if random.random() < 0.75 else None
            view.stand(random.normal(at + pieces.seat, 1.5), random.uniform(3.5, 7), random.normal(0, 7, 2), colour)
        return START, -1

    def _astray(self, view: RowView, place: int, kinds: Array) -> None:
        """Slipped across the row or along it, or askew."""
        random = self._random
        way, how = random.choice([-1, 1]), random.integers(4)
        along, across = way * random.uniform(0.42, 0.55) * (how == 0), way * random.uniform(0.15, 0.55) * (how % 2)
        degrees = random.choice([-1, 1]) * random.uniform(16, 50) if how > 1 else random.normal(0, 3)
        view.lay(self._any_tile()[1], self._middle(place) + self._size * (along, across), degrees)
        beside = (
            [place + way] if how == 0 else [one for one in (place - 1, place + 1) if how > 1 and kinds[one] == EMPTY]
        )
        kinds[beside], kinds[place] = UNLABELLED, UNCLEAR

    def _nozzle(self, view: RowView, place: int, kinds: Array) -> None:
        random, nozzle, row = self._random, self._pieces.nozzle, self._row
        room = max(2, (TILE_ROWS + 8 - nozzle.size[1]) / 2)
        at = (
            row.left_of(place) + nozzle.size[0] / 2 + random.normal(1, 1.5),
            row.middle_of(0)[1] + random.uniform(-room, room),
        )
        tossed = place == row.places and random.random() < 0.25
        view.lay(
            nozzle,
            self._middle(place) + random.normal(0, 6, 2) if tossed else np.array(at),
            random.normal(0, 120 if tossed else 5),
        )
        kinds[place] = NOZZLE

    def _litter(self, view: RowView) -> None:
        """Medals on the rails, and spare pieces beside the board."""
        random, row = self._random, self._row
        for _ in range(random.integers(4)):
            at = random.uniform(row.left, row.left_of(row.places)), row.middle_of(0)[1] + random.choice([-27, 27])
            view.stand(np.array(at), random.uniform(3, 6), np.zeros(2))
        for _ in range(random.integers(3)):
            spare = self._pieces.nozzle if random.random() < 0.3 else self._any_tile()[1]
            below = random.integers(2)
            away = row.outline[2 * below, 1] + (2 * below - 1) * random.uniform(0.5, 0.7) * spare.size[1]
            view.lay(spare, np.array([random.uniform(0.3, 1) * row.size[0], away]), random.normal(0, 10))

    def _hand(self, view: RowView, kinds: Array) -> None:
        row, random = self._row, self._random
        mask = view.reach(self._middle(min(row.places, int(random.integers(row.places + 3)))) + random.normal(0, 8, 2))
        for place in range(row.places + 1):
            wide = row.tile_width if place < row.places else self._track.reach
            share = mask[row.top : row.top + TILE_ROWS, row.left_of(place) :][:, :wide].mean()
            kinds[place] = UNCLEAR if share > HIDDEN_SHARE else UNLABELLED if share > OPEN_SHARE else kinds[place]
