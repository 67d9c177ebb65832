"""Which board is whose."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

from companion.games.flash.reading import BoardReading
from companion.games.flash.rules import Player, State

# In heights of a board. One that is nudged stays within the first; one that is laid anew is never within the second.
SAME_PLACE_BOARDS, UNTOUCHED_BOARDS = 0.5, 0.04
USUAL_HEIGHT_PIXELS = 150

Spot = tuple[int, int]


@dataclass(frozen=True)
class Sighting:
    """What tells a board from the others, as it was last seen."""

    spot: Spot
    start: int | None
    places: int | None

    @classmethod
    def of(cls, board: BoardReading) -> "Sighting":
        return cls(spot_of(board), board.start, board.places)


def spot_of(board: BoardReading) -> Spot:
    return round(board.centre[0]), round(board.centre[1])


def clockwise(boards: Sequence[BoardReading], by_nozzle: bool = True) -> list[BoardReading]:
    """From the board with the nozzle on it, or else from the one lowest in the picture."""
    x, y = (sum(board.centre[axis] for board in boards) / len(boards) for axis in (0, 1))
    around = sorted(boards, key=lambda board: math.atan2(board.centre[1] - y, board.centre[0] - x))
    first = around.index(max(around, key=lambda board: (by_nozzle and bool(board.nozzle), board.centre[1])))
    return around[first:] + around[:first]


def boards_of(players: Sequence[Player], boards: Sequence[BoardReading]) -> list[BoardReading | None]:
    """Each player's board: the one that lies where theirs did, or else the nearest. None where it is not in view."""
    if not any(player.spot for player in players):  # they sat down while the camera was away
        if len(boards) != len(players):
            return [None] * len(players)
        return list(clockwise(boards, by_nozzle=False))
    candidates: list[BoardReading | None] = [*boards, *[None] * (len(players) - len(boards))]

    def cost(seating: Sequence[BoardReading | None]) -> tuple[int, int, float]:
        pairs = [(board, player.spot) for board, player in zip(seating, players, strict=True) if board and player.spot]
        stayed = sum(_boards_apart(board, spot) < SAME_PLACE_BOARDS for board, spot in pairs)
        # Squared, so that boards which all shifted one way keep their order.
        return -stayed, -len(pairs), sum(math.dist(board.centre, spot) ** 2 for board, spot in pairs)

    return list(min(permutations(candidates, len(players)), key=cost))


def new_spots(
    state: State, boards: Sequence[BoardReading | None], before: Sequence[Sighting | None]
) -> tuple[Spot | None, ...] | None:
    """Where each player's board lies, if any has moved. Boards that changed places are known by what is on them."""
    owned = _exchanged(state, boards, before) or boards
    pairs = list(zip(owned, state.players, strict=True))
    if not any(player.spot for player in state.players) or all(
        board is None or (player.spot and _boards_apart(board, player.spot) < SAME_PLACE_BOARDS)
        for board, player in pairs
    ):
        return None
    return tuple(spot_of(board) if board else player.spot for board, player in pairs)


def _exchanged(
    state: State, boards: Sequence[BoardReading | None], before: Sequence[Sighting | None]
) -> Sequence[BoardReading | None] | None:
    if len(before) != len(boards):
        return None

    def is_theirs(seat: int, board: BoardReading | None) -> bool:
        player, last = state.players[seat], before[seat]
        if board is None or last is None or not board.start:
            return board is boards[seat]
        return (board.start, board.places) in ((last.start, last.places), (player.start, player.places))

    def has_moved(seat: int) -> bool:
        board, last = boards[seat], before[seat]
        return bool(board and last and _boards_apart(board, last.spot) > UNTOUCHED_BOARDS)

    fitting = [
        order for order in permutations(boards) if all(is_theirs(seat, board) for seat, board in enumerate(order))
    ]
    # Starting tiles change boards between races, so then the boards themselves must be seen to have moved.
    if state.phase in ("preparing", "set"):
        fitting = [order for order in fitting if all(b is boards[s] or has_moved(s) for s, b in enumerate(order))]
    return fitting[0] if len(fitting) == 1 else None


def _boards_apart(board: BoardReading, spot: Spot) -> float:
    height = math.dist(board.outline[0], board.outline[-1]) if board.outline else USUAL_HEIGHT_PIXELS
    return math.dist(board.centre, spot) / height
