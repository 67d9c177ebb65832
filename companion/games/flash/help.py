"""Where a hose has to go on, and the handicap."""

from companion.engine.game import Help
from companion.engine.rules import Event, event
from companion.games.flash.reading import Reading, first_bad_joint
from companion.games.flash.rules import State
from companion.games.flash.seats import boards_of


def reason(state: State, reading: Reading | None, seat: int | None) -> Event | None:
    if reading is None or seat is None or state.phase not in ("mending", "set", "race"):
        return None
    board = boards_of(state.players, reading.boards)[seat]
    if board is None or board.start is None:
        return None
    gaps = (number for number, tile in enumerate(board.tiles, 1) if tile is None)
    tile = min(filter(None, [first_bad_joint(board.start, board.tiles), next(gaps, None)]), default=None)
    if tile is None or any(hidden <= tile for hidden in board.hidden):
        return None
    before = board.tiles[tile - 2] if tile > 1 else None
    return event("hose_goes_on", seat=seat, tile=tile, position=before[1] if before else board.start)


def preparation(state: State, reading: Reading | None) -> list[Event]:
    """Hydrants that stand apart show that the family knows the handicap."""
    is_level = reading is None or (len(reading.boards) > 1 and len({board.places for board in reading.boards}) == 1)
    return [event("handicap")] if state.phase == "seating" and is_level else []


HELP = Help[State, Reading](reason, preparation=preparation, explains=("tiles_back", "nozzle_back"), is_a_race=True)
