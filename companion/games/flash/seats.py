"""Which board is whose."""

import math
from collections.abc import Sequence
from itertools import permutations

from companion.games.flash.reading import BoardReading
from companion.games.flash.rules import Player


def clockwise(boards: Sequence[BoardReading], by_nozzle: bool = True) -> list[BoardReading]:
    """From the board with the nozzle on it, or else from the one lowest in the picture."""
    x, y = (sum(board.centre[axis] for board in boards) / len(boards) for axis in (0, 1))
    around = sorted(boards, key=lambda board: math.atan2(board.centre[1] - y, board.centre[0] - x))
    first = around.index(max(around, key=lambda board: (by_nozzle and bool(board.nozzle), board.centre[1])))
    return around[first:] + around[:first]


def boards_of(players: Sequence[Player], boards: Sequence[BoardReading]) -> list[BoardReading | None]:
    """Each player's board: the one nearest to where it lay at first. None where it is not in view."""
    spots = [player.spot for player in players if player.spot]
    if not spots:  # they sat down while the camera was away
        if len(boards) != len(players):
            return [None] * len(players)
        return list(clockwise(boards, by_nozzle=False))
    candidates: list[BoardReading | None] = [*boards, *[None] * (len(players) - len(boards))]

    def distance(seating: Sequence[BoardReading | None]) -> float:
        # Squared, so that boards which all shifted one way keep their order.
        return sum(math.dist(board.centre, spot) ** 2 for board, spot in zip(seating, spots, strict=True) if board)

    return list(min(permutations(candidates, len(players)), key=distance))
