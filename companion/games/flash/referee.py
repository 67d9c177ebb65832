"""From what the boards show to Flash's moves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from companion.engine.referee import Referee
from companion.engine.rules import Action, Event, event
from companion.engine.rulings import Choice, Moves, Outline, Question, Remark, Ruling, Unsure, View
from companion.games.flash.hoses import Hose, covered_places
from companion.games.flash.questions import is_it_right
from companion.games.flash.reading import BoardReading, Reading, first_bad_joint
from companion.games.flash.rules import (
    BETWEEN_RACES,
    PLAYERS,
    Claim,
    Count,
    FalseStart,
    Leave,
    MoveBoards,
    NoClaim,
    Ready,
    Sit,
    Start,
    State,
    Unprepared,
    WaterOn,
)
from companion.games.flash.seats import Sighting, boards_of, clockwise, new_spots, spot_of

Boards = Sequence[BoardReading | None]
Hoses = tuple[Hose | None, ...]


@dataclass(frozen=True)
class FlashReferee(Referee[State, Reading]):
    """What it keeps of boards is by seat; before anybody sits, clockwise from the lowest."""

    counts_players = True

    laid_out: Sit | None = None  # the empty boards last seen before the first race
    sightings: tuple[Sighting | None, ...] = ()
    fewest: tuple[int, ...] = ()  # tiles seen on each board since the last race
    call: Hoses = ()  # as they lay when the race was stopped; none while nobody claims
    ruled: Hoses = ()  # as they lay when hands left after the last verdict
    lying: frozenset[int] = frozenset()  # nozzles that have lain since then; one claims when it lands
    at_the_start: tuple[int, ...] = ()  # tiles on each board before the race was started
    hands_off: bool = True  # False from a call until the table has been seen at rest

    def noting(self, state: State, view: View[Reading]) -> "FlashReferee":
        boards = _boards(state, view.reading)
        hoses = _hoses(boards, view)
        known = self._noting_verdicts(state, view, boards, hoses)
        if state.phase in ("checking", "counting") or known._claims(state, boards, hoses) or _is_called(state, view):
            known = replace(known, call=_completed(known.call, hoses, boards))
        else:
            known = replace(known, call=())
        tiles = tuple(_laid(board) if board else state.longest_hose for board in boards)
        if state.phase in ("seating", *BETWEEN_RACES):  # one that cannot be seen may have any number
            hidden = (len(board.hidden) if board else 0 for board in boards)
            known = replace(known, at_the_start=tuple(map(sum, zip(tiles, hidden, strict=True))))
        if state.phase in BETWEEN_RACES and self.hands_off and len(known.fewest) == len(tiles):
            tiles = tuple(map(min, known.fewest, tiles))
        known = replace(known, fewest=tiles)
        if state.phase == "seating" and view.still and _are_ready(view.reading) and not any(tiles):
            known = replace(known, laid_out=_sit(clockwise(view.reading.boards)))
        if state.players and view.still and not known._moved(state, view):
            known = replace(known, laid_out=None, sightings=tuple(Sighting.of(b) if b else None for b in boards))
        return known

    def judge(self, state: State, view: View[Reading]) -> Ruling | None:
        if state.phase == "over":
            return None
        boards = _boards(state, view.reading)
        claims = self._claims(state, boards, _hoses(boards, view))
        if state.phase == "seating":
            return self._seat(view, claims)
        if moved := self._moved(state, view):
            return Moves((moved,), harsh=True)
        # A stray reading of the nozzle would stop the race for nothing. A whole hose before it is no stray.
        plain = view.called or any(board and board.nozzle and board.verdict == "complete" for board in boards)
        match state.phase:
            case "race":
                if false_start := self._false_start(state, boards, view):
                    return Moves((false_start,), harsh=True)
                if view.called or claims:
                    return Moves((WaterOn(),), harsh=not plain)
                return _unreadable_hose(state, boards, view) if view.still else None
            case "checking":
                return self._check_claim(state, boards, view)
            case "counting":
                return self._count(state, view)
        if claims or self._have_begun(state, boards, view):
            stop = [WaterOn()] if claims else []
            return Moves((*_unprepared(state, boards), Start(early=True), *stop), harsh=not (claims and plain))
        return _check_preparation(state, boards, view.called) if view.still else None

    def needed(self, state: State, reading: Reading) -> Sequence[Outline]:
        if state.phase not in ("checking", "counting"):
            return []
        boards = [board for board in _boards(state, reading) if board]
        claiming = [board for board in boards if board.nozzle]
        wanted = claiming if claiming and state.phase == "checking" else [board for board in boards if not board.nozzle]
        return [board.outline for board in wanted if board.outline]

    def agrees(self, state: State, reading: Reading) -> bool:
        if state.phase not in ("race", "checking"):
            return True
        boards = _boards(state, reading)
        return all(board and board.nozzle is False for seat, board in enumerate(boards) if seat not in state.away)

    def as_it_lies(self, state: State, reading: Reading, after_gap: bool = False) -> tuple[Action, ...]:
        if state.phase == "seating":
            return (_sit(clockwise(reading.boards)),) if _are_ready(reading) else ()
        boards = _boards(state, reading)
        return (_as_they_lie(state, boards),) if any(boards) else ()

    def believing(self, state: State, reading: Reading) -> "FlashReferee":
        boards = _boards(state, reading)
        hoses = _hoses(boards, View(reading))
        return replace(self, call=(), ruled=hoses, lying=frozenset(_with_nozzle(boards)), fewest=())

    def races(self, state: State) -> bool:
        return state.phase == "race"

    def settled(self, state: State, reading: Reading, actions: Sequence[Action]) -> BoardReading | None:
        """The board with an unread tile whose hose the family calls right. A wrong hose tells nothing of its tiles."""
        match actions:
            case [Claim(seat, None, False)]:
                board = boards_of(state.players, reading.boards)[seat]
                return board if board and board.unseen else None
        return None

    def _noting_verdicts(self, state: State, view: View[Reading], boards: Boards, hoses: Hoses) -> "FlashReferee":
        """What lies there at the first look has had its verdict too: it is left over from before."""
        ruling, nozzles = state.phase in ("checking", "counting"), frozenset(_with_nozzle(boards))
        if len(self.ruled) != len(hoses):
            return replace(self, ruled=hoses, lying=frozenset() if state.phase == "race" else nozzles, call=())
        lying = self.lying - {seat for seat, board in enumerate(boards) if board and board.nozzle is False}
        if ruling or (not self.hands_off and lying):
            return replace(self, ruled=hoses, lying=lying | nozzles, hands_off=view.still and not ruling)
        # A board that has been cleared may get the very same hose again.
        ruled = tuple(now if now and now.count == 0 else then for then, now in zip(self.ruled, hoses, strict=True))
        return replace(self, ruled=ruled, lying=lying, hands_off=True)

    def _claims(self, state: State, boards: Boards, hoses: Hoses) -> bool:
        for seat in _with_nozzle(boards):
            board, hose, ruled = boards[seat], hoses[seat], self.ruled[seat] if seat < len(self.ruled) else None
            assert board and hose
            landed, is_new = seat not in self.lying, ruled is None or hose.differs(ruled)
            if is_new and board.verdict == "complete" and ruled is not None:
                return True
            if landed and state.phase in ("race", "mending", "set") and (state.phase == "race" or _laid(board)):
                return True
            if landed and is_new and board.tiles and all(board.tiles):
                return True
        return False

    def _moved(self, state: State, view: View[Reading]) -> MoveBoards | None:
        if not view.still or state.phase in ("checking", "counting"):
            return None
        spots = new_spots(state, boards_of(state.players, view.reading.boards), self.sightings)
        return MoveBoards(spots) if spots else None

    def _seat(self, view: View[Reading], claims: bool) -> Ruling | None:
        boards = view.reading.boards
        begun = self.laid_out if self.laid_out and len(self.laid_out.places) == len(boards) else None
        if begun and any(map(_laid, boards)) and not view.called:
            return Moves((begun, Start(early=True)))
        if not _are_ready(view.reading):
            if view.called:
                return Unsure(event("boards_not_ready"))
            return Remark(event("boards_not_ready")) if boards else None
        if claims:
            return Moves((_sit(clockwise(boards, by_nozzle=False)), Start(early=True), WaterOn()), harsh=True)
        if view.called and view.still:
            sit, cleared = _sit(clockwise(boards)), not any(map(_laid, boards))
            return Moves((sit, Start()) if cleared and not _with_nozzle(boards) else (sit,))
        return Remark(event("boards_seen", count=len(boards)))

    def _false_start(self, state: State, boards: Boards, view: View[Reading]) -> FalseStart | None:
        for seat in sorted(view.held) if len(self.at_the_start) == len(boards) else ():
            if seat < len(boards) and (board := boards[seat]) and _laid(board) > self.at_the_start[seat]:
                return FalseStart(seat, self.at_the_start[seat])
        return None

    def _have_begun(self, state: State, boards: Boards, view: View[Reading]) -> bool:
        """Before all was set, only a hose on a board that had been cleared tells it."""
        grown = [(then, _laid(board) - then) for board, then in zip(boards, self.fewest, strict=False) if board]
        if state.phase == "preparing":
            return view.still and any(then == 0 and more > 1 for then, more in grown)
        return not self.lying and any(more > 0 for _, more in grown)

    def _check_claim(self, state: State, boards: Boards, view: View[Reading]) -> Ruling | None:
        callers = _with_nozzle(boards)
        if not callers and all(b and b.nozzle is False for seat, b in enumerate(boards) if seat not in state.away):
            hidden = any(view.covers(corner) for board in boards if board for corner in board.outline[1:3])
            return Moves((NoClaim(),), harsh=True) if view.still and not hidden else None
        if len(callers) != 1 or (board := boards[seat := callers[0]]) is None:
            return Unsure(event("cannot_see_nozzle"))
        hose = self.call[seat] or Hose.of(board, view)
        if hose.unseen & covered_places(board, view):
            return None
        if hose.start and not hose.unseen and (hose.tiles != board.tiles or board.hidden):
            first_wrong = first_bad_joint(hose.start, hose.tiles)
            short = not first_wrong and not all(hose.tiles)
        elif board.verdict == "unsure":
            doubt = event("cannot_see_tile", tile=board.unseen) if board.unseen else event("is_hose_right", seat=seat)
            return is_it_right(state, seat, doubt)
        else:
            first_wrong, short = board.first_wrong, board.verdict == "short"
        if first_wrong or short:
            return Moves((Claim(seat, first_wrong, short),), harsh=True)
        if len(hose.tiles) < state.players[seat].places:
            counts, too_short = Choice(event("yes"), (Claim(seat),)), Choice(event("no"), (Claim(seat, short=True),))
            return Question(event("hydrant_too_close", seat=seat), (counts, too_short))
        if state.early and state.early[0] == seat:  # those tiles were not seen to go back
            choices = Choice(event("yes"), (Claim(seat),)), Choice(event("no"), (FalseStart(*state.early),))
            return Question(event("began_early", seat=seat), choices)
        return Moves((Claim(seat),))

    def _count(self, state: State, view: View[Reading]) -> Ruling:
        counts = [hose.count if hose else None for hose in self.call]
        if any(count is None for seat, count in enumerate(counts) if seat != state.caller and seat not in state.away):
            return Unsure(event("cannot_count"))
        return Moves((Count(tuple(count or 0 for count in counts)),))


def _unreadable_hose(state: State, boards: Boards, view: View[Reading]) -> Ruling | None:
    """A claim on it would go unnoticed."""
    for seat, board in enumerate(boards):
        if seat in state.away:
            continue
        if board is None or board.start is None:
            return Remark(event("cannot_see_board", seat=seat))
        is_full = any(board.tiles) and all(tile or n in board.hidden for n, tile in enumerate(board.tiles, 1))
        if is_full and board.nozzle is None and not any(map(view.covers, board.outline[1:3])):
            verdict = is_it_right(state, seat, event("is_hose_right", seat=seat), WaterOn())
            claim = WaterOn(), Claim(seat, first_bad_joint(board.start, board.tiles))
            yes = Choice(event("yes"), then=verdict) if board.hidden else Choice(event("yes"), claim)
            return Question(event("is_nozzle_on", seat=seat), (yes, Choice(event("no"))), can_wait=True)
    return None


def _laid(board: BoardReading) -> int:
    return sum(tile is not None for tile in board.tiles)


def _with_nozzle(boards: Boards) -> list[int]:
    return [seat for seat, board in enumerate(boards) if board and board.nozzle]


def _boards(state: State, reading: Reading) -> Boards:
    if state.phase == "seating":
        return clockwise(reading.boards, by_nozzle=False) if reading.boards else []
    return [
        None if seat in state.away else board for seat, board in enumerate(boards_of(state.players, reading.boards))
    ]


def _hoses(boards: Boards, view: View[Reading]) -> Hoses:
    return tuple(Hose.of(board, view) if board else None for board in boards)


def _is_called(state: State, view: View[Reading]) -> bool:
    return state.phase == "race" and view.called


def _completed(call: Hoses, now: Hoses, boards: Boards) -> Hoses:
    if len(call) != len(now):
        return now
    return tuple(
        then.completed(later, bool(board.nozzle)) if then and later and board else then or later
        for then, later, board in zip(call, now, boards, strict=True)
    )


def _are_ready(reading: Reading) -> bool:
    return len(reading.boards) in PLAYERS and all(board.start and board.places for board in reading.boards)


def _sit(boards: Sequence[BoardReading]) -> Sit:
    places, starts = tuple(board.places or 0 for board in boards), tuple(board.start or 0 for board in boards)
    return Sit(places, starts, tuple(map(spot_of, boards)))


def _as_they_lie(state: State, boards: Boards) -> Leave:
    return Leave(
        tuple((board and board.places) or player.places for board, player in zip(boards, state.players, strict=True)),
        tuple(board.start if board else None for board in boards),
    )


def _unprepared(state: State, boards: Boards) -> tuple[Action, ...]:
    pairs = zip(boards, state.players, strict=True)
    seen = [(board, player) for board, player in pairs if board and board.start]
    amiss = any(board.places != player.places or player.start not in (None, board.start) for board, player in seen)
    return (_as_they_lie(state, boards), Unprepared()) if amiss else ()


def _check_preparation(state: State, boards: Boards, called: bool) -> Ruling | None:
    chore = next(_chores(state, boards), None)
    if chore is None:
        return Moves((Start(),)) if called else None if state.phase == "set" else Moves((Ready(),))
    if not called:
        return Remark(chore)
    # Go twice must not start by accident, so waiting comes first.
    return Question(
        chore, (Choice(event("wait")), Choice(event("start_anyway"), (_as_they_lie(state, boards), Start())))
    )


def _chores(state: State, boards: Boards) -> Iterator[Event]:
    """What is still to do, in the order in which one does it."""
    seen = [(seat, board, state.players[seat]) for seat, board in enumerate(boards) if board]
    if state.phase == "preparing" and (uncleared := [seat for seat, board, _ in seen if _laid(board)]):
        yield event("clear_boards", seats=uncleared)
    for seat, board, _ in seen:
        if seat == state.caller and state.first_wrong and 0 < (board.first_wrong or 0) <= state.first_wrong:
            yield event("tiles_back", seat=seat, tile=board.first_wrong)
        if state.early and seat == state.early[0] and _laid(board) > state.early[1]:
            yield event("early_tiles_back", seat=seat, tile=state.early[1] + 1)
    if _with_nozzle(boards):
        yield event("nozzle_back")
    for seat, board, player in seen:
        if board.places and board.places != player.places:
            yield event("hydrant_misplaced", seat=seat, spaces=player.places - board.places)
    for seat, shown in enumerate(boards):
        if seat not in state.away and (shown is None or shown.hidden):
            yield event("cannot_see_board", seat=seat)
    if unpassed := [seat for seat, board, player in seen if not board.start or player.start not in (None, board.start)]:
        yield event("pass_starts", seats=unpassed)
