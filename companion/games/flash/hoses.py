"""A hose as it lay at one moment. What a hand hid then counts as it is first seen afterwards."""

import math
from dataclasses import dataclass

from companion.engine.rulings import View
from companion.games.flash.reading import BoardReading, Ends, Reading

TILE_REACH = 0.4  # of the pitch, from a tile's middle: a hand within it may hide the tile's ends


@dataclass(frozen=True)
class Hose:
    start: int | None
    tiles: tuple[Ends | None, ...]  # under a hand, as they were last seen
    unseen: frozenset[int]  # the places, from 0, that were hidden or could not be read

    @classmethod
    def of(cls, board: BoardReading, view: View[Reading]) -> "Hose":
        return cls(board.start, board.tiles, covered_places(board, view) | {number - 1 for number in board.hidden})

    @property
    def count(self) -> int | None:
        """Of its tiles. None while the place where the next would be laid has not been seen."""
        unknown = (place for place in self.unseen if not self.tiles[place])
        if self.start is None or any(place == 0 or self.tiles[place - 1] for place in unknown):
            return None
        return sum(tile is not None for tile in self.tiles)

    def completed(self, later: "Hose", claims: bool) -> "Hose":
        """A tile that was under a hand may have been changed for the claim; for the count, it was there."""
        if self.start is None or len(later.tiles) != len(self.tiles):
            return later if self.start is None else self
        shown = self.unseen - later.unseen
        tiles = (
            (now if claims else now or then) if place in shown else then
            for place, (then, now) in enumerate(zip(self.tiles, later.tiles, strict=True))
        )
        return Hose(self.start, tuple(tiles), self.unseen - shown)

    def differs(self, other: "Hose") -> bool:
        """Where both were seen."""
        if self.start is None or other.start is None:
            return False
        pairs = enumerate(zip(self.tiles, other.tiles, strict=False))
        unseen = self.unseen | other.unseen
        return len(self.tiles) != len(other.tiles) or any(a != b for place, (a, b) in pairs if place not in unseen)


def covered_places(board: BoardReading, view: View[Reading]) -> frozenset[int]:
    centres = board.tile_centres
    if not view.covered or not centres:
        return frozenset()
    reach = TILE_REACH * math.dist(*centres[:2]) if len(centres) > 1 else 0
    around = ((0, 0), (reach, 0), (-reach, 0), (0, reach), (0, -reach))
    return frozenset(
        place for place, (x, y) in enumerate(centres) if any(view.covers((x + dx, y + dy)) for dx, dy in around)
    )
