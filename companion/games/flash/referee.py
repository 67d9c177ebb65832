"""From what the boards show to Flash's moves."""

from collections.abc import Iterator, Sequence

from companion.engine.rules import Action, Event, event
from companion.engine.rulings import Choice, Moves, Question, Remark, Ruling, Unsure, View
from companion.games.flash.questions import is_it_right
from companion.games.flash.reading import BoardReading, Reading
from companion.games.flash.rules import PLAYERS, Claim, Count, Leave, NoClaim, Ready, Sit, Start, State, WaterOn
from companion.games.flash.seats import boards_of, clockwise

Boards = Sequence[BoardReading | None]


class FlashReferee:
    def __init__(self) -> None:
        self._laid_out: Sit | None = None  # the empty boards last seen before the first race
        self._tiles_when_set: list[int] | None = None
        self._nozzles_judged: set[int] = set()  # a nozzle stops the race when it lands, not for as long as it lies

    def judge(self, state: State, view: View[Reading]) -> Ruling | None:
        if state.phase == "seating":
            return self._seat(view)
        boards = boards_of(state.players, view.reading.boards)
        self._nozzles_judged -= {seat for seat, board in enumerate(boards) if board and board.nozzle is False}
        if state.phase != "set":
            self._tiles_when_set = None
        if state.phase == "race":
            if view.called:
                return Moves((WaterOn(),))
            return Moves((WaterOn(),), harsh=True) if set(_with_nozzle(boards)) - self._nozzles_judged else None
        if not view.still:
            return None
        match state.phase:
            case "checking":
                self._nozzles_judged.update(_with_nozzle(boards))
                return _check_claim(state, boards)
            case "counting":
                return _count(state, boards)
            case "set" if self._have_begun(boards):
                return Moves((Start(early=True),), harsh=True)
        return _check_preparation(state, boards, view.called)

    def agrees(self, state: State, reading: Reading) -> bool:
        if state.phase not in ("race", "checking"):
            return True
        return all(board and board.nozzle is False for board in boards_of(state.players, reading.boards))

    def believe(self, state: State, reading: Reading) -> None:
        if state.players:
            self._nozzles_judged.update(_with_nozzle(boards_of(state.players, reading.boards)))

    def _seat(self, view: View[Reading]) -> Ruling | None:
        boards = view.reading.boards
        if len(boards) not in PLAYERS or not all(board.start and board.places for board in boards):
            if view.called:
                return Unsure(event("boards_not_ready"))
            return Remark(event("boards_not_ready")) if boards else None
        seated = clockwise(boards)
        sit = Sit(
            tuple(board.places or 0 for board in seated),
            tuple(board.start or 0 for board in seated),
            tuple((round(board.centre[0]), round(board.centre[1])) for board in seated),
        )
        cleared = not any(map(_laid, boards))
        if view.called:
            return Moves((sit, Start()) if cleared and not _with_nozzle(boards) else (sit,))
        if cleared:
            self._laid_out = sit
        elif self._laid_out and len(self._laid_out.places) == len(boards):
            begun, self._laid_out = self._laid_out, None
            return Moves((begun, Start(early=True)))
        return Remark(event("boards_seen", count=len(boards)))

    def _have_begun(self, boards: Boards) -> bool:
        tiles = [_laid(board) if board else 0 for board in boards]
        if self._tiles_when_set is None:
            self._tiles_when_set = tiles
        return any(now > then for now, then in zip(tiles, self._tiles_when_set, strict=True))


def settled(state: State, reading: Reading, actions: Sequence[Action]) -> BoardReading | None:
    """The board with an unread tile whose hose the family calls right. A wrong hose tells nothing of its tiles."""
    match actions:
        case [Claim(seat, None, False)]:
            board = boards_of(state.players, reading.boards)[seat]
            return board if board and board.unseen else None
    return None


def _laid(board: BoardReading) -> int:
    return sum(tile is not None for tile in board.tiles)


def _with_nozzle(boards: Boards) -> list[int]:
    return [seat for seat, board in enumerate(boards) if board and board.nozzle]


def _check_claim(state: State, boards: Boards) -> Ruling:
    callers = _with_nozzle(boards)
    if not callers and all(board and board.nozzle is False for board in boards):
        return Moves((NoClaim(),), harsh=True)
    if len(callers) != 1 or (board := boards[seat := callers[0]]) is None:
        return Unsure(event("cannot_see_nozzle"))
    if board.verdict == "unsure":
        doubt = event("cannot_see_tile", tile=board.unseen) if board.unseen else event("is_hose_right", seat=seat)
        return is_it_right(state, seat, doubt)
    if board.verdict != "complete":
        return Moves((Claim(seat, board.first_wrong, short=board.verdict == "short"),), harsh=True)
    if len(board.tiles) < state.players[seat].places:
        counts, too_short = Choice(event("yes"), (Claim(seat),)), Choice(event("no"), (Claim(seat, short=True),))
        return Question(event("hydrant_too_close", seat=seat), (counts, too_short))
    return Moves((Claim(seat),))


def _count(state: State, boards: Boards) -> Ruling:
    if any(board is None or board.verdict == "unsure" for seat, board in enumerate(boards) if seat != state.caller):
        return Unsure(event("cannot_count"))
    return Moves((Count(tuple(_laid(board) if board else 0 for board in boards)),))


def _check_preparation(state: State, boards: Boards, called: bool) -> Ruling | None:
    chore = next(_chores(state, boards), None)
    if chore is None:
        return Moves((Start(),)) if called else None if state.phase == "set" else Moves((Ready(),))
    if not called:
        return Remark(chore)
    as_it_lies = Leave(
        tuple((board and board.places) or player.places for board, player in zip(boards, state.players, strict=True)),
        tuple(board.start if board else None for board in boards),
    )
    # Go twice must not start by accident, so waiting comes first.
    return Question(chore, (Choice(event("wait")), Choice(event("start_anyway"), (as_it_lies, Start()))))


def _chores(state: State, boards: Boards) -> Iterator[Event]:
    """What is still to do, in the order in which one does it."""
    seen = [(seat, board, state.players[seat]) for seat, board in enumerate(boards) if board]
    if state.phase == "preparing" and (uncleared := [seat for seat, board, _ in seen if _laid(board)]):
        yield event("clear_boards", seats=uncleared)
    for seat, board, _ in seen:
        if seat == state.caller and state.first_wrong and 0 < (board.first_wrong or 0) <= state.first_wrong:
            yield event("tiles_back", seat=seat, tile=board.first_wrong)
    if _with_nozzle(boards):
        yield event("nozzle_back")
    for seat, board, player in seen:
        if board.places and board.places != player.places:
            yield event("hydrant_misplaced", seat=seat, spaces=player.places - board.places)
    for seat, shown in enumerate(boards):
        if shown is None or shown.hidden:
            yield event("cannot_see_board", seat=seat)
    if unpassed := [seat for seat, board, player in seen if not board.start or player.start not in (None, board.start)]:
        yield event("pass_starts", seats=unpassed)
