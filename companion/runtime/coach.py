"""Says what is no ruling: help that grows while a child is stuck, how to set up, and the score.

All of it is said aside, so it changes neither a game nor its recording.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import takewhile

from companion.announce.announcer import Announcer
from companion.engine.hints import NUDGE, REASON, hints_for, score
from companion.engine.rules import Event, event
from companion.engine.rulings import Fault, Remark
from companion.engine.saying import Cue
from companion.session.match import Match
from companion.session.records import GameRecords
from companion.session.state import Asked, Session
from companion.settings import Settings, player_key

# Before the first help, by level. With none set, the guide has reminded the family before that.
PATIENCE_SECONDS = {"little": 10, "child": 15, "guide": 19}
NEXT_HELP_SECONDS = 10
SETBACKS_APART = 4  # before the same reason is given again
LOSING_STREAK = 3  # games, after which a head start is offered


@dataclass
class _Stuck:
    hints: list[Event]
    due_at: float | None  # None where no more is said unasked
    given: int = 0


class Coach:
    """For the loop's thread, but for `pass_time`."""

    def __init__(
        self, announcer: Announcer, settings: Settings, records: Callable[[], Mapping[str, GameRecords]]
    ) -> None:
        self._announcer, self.settings, self._records = announcer, settings, records
        self.is_speaking: Callable[[], bool] = lambda: False
        self.asides: tuple[Event, ...] = ()  # since the last move, with only the newest hint
        self._now, self._due_at = 0.0, float("inf")
        self._session = Session()
        self._stuck: dict[int | None, _Stuck] = {}
        self._told: set[str] = set()  # of this game's set-up
        self._setback = False
        self._reasons: list[Event] = []  # of the setbacks in this game
        self._scored: Match | None = None

    @property
    def takes_seat_buttons(self) -> bool:
        """In a game with turns they have no other job."""
        match = self._session.match
        return bool(match and self._session.is_watching and not match.game.help.is_a_race)

    def pass_time(self, seconds: float) -> bool:
        """Returns whether help is due."""
        self._now += seconds
        return self._now >= self._due_at

    def begin_anew(self) -> None:
        self._session, self._stuck, self._told, self._reasons, self.asides = Session(), {}, set(), [], ()

    def after(self, told: Event, match: Match) -> None:
        """Each event of a move, as soon as it is said."""
        self._setback |= told.name == match.game.help.setback
        is_gain = "seat" in told.facts and self._announcer.wording.saying(told).cue == Cue.FANFARE
        if not is_gain or match.earlier is None or match is self._scored or match.is_over:
            return
        if standing := score(match.game, match.earlier.state, match.state, told["seat"]):
            self._scored, self.asides = match, ()
            self._say(standing)

    def follow(self, session: Session, is_up_to_date: bool) -> None:
        """Once all else of a turn has been said."""
        before, self._session = self._session, session
        if session.match is not before.match:
            self.asides = tuple(told for told in self.asides if told.name == "score" and session.match is self._scored)
        if session is not before:
            self._note_who_waits(has_moved=session.match is not before.match)
            self._set_up()
            if before.memory and before.memory.called and session.match is before.match:
                self._answer_go(session)
        self._explain_setback()
        for stuck in self._stuck.values():
            if stuck.due_at is not None and self._now >= stuck.due_at:
                if not is_up_to_date or self.is_speaking():
                    stuck.due_at = self._now + 1
                else:
                    self._give(stuck)
        self._due_at = min((one.due_at for one in self._stuck.values() if one.due_at is not None), default=float("inf"))

    def ask(self, seat: int | None = None) -> None:
        """Whoever asks needs no nudge."""
        self._announcer.hush()
        waiting = [stuck for whose, stuck in self._stuck.items() if len(self._stuck) == 1 or seat in (None, whose)]
        for stuck in waiting:
            stuck.given = max(stuck.given, int(stuck.hints[0]["step"] == NUDGE))
            self._give(stuck)
        if not waiting and self._session.is_watching:
            self._say(event("no_help_in_a_race" if self._is_racing() else "nothing_to_help"))

    def _answer_go(self, session: Session) -> None:
        """Go at a table where nothing has happened asks what to do."""
        if session.memory and not (session.memory.called or session.memory.standing or self._is_racing()):
            for seat, stuck in self._stuck.items():
                if seat is not None:
                    stuck.given = max(stuck.given, 1)
                    self._give(stuck)

    def _is_racing(self) -> bool:
        match, memory = self._session.match, self._session.memory
        return bool(match and memory and memory.referee.races(match.state))

    def _note_who_waits(self, has_moved: bool) -> None:
        stuck = {}
        for seat, hints in self._hints().items():
            known, patience = self._stuck.get(seat), self._patience(seat)
            is_the_same = known and known.hints == hints and not has_moved
            stuck[seat] = known if known and is_the_same else _Stuck(hints, patience and self._now + patience)
        self._stuck = stuck
        current = [hint for one in stuck.values() for hint in one.hints]
        self.asides = tuple(told for told in self.asides if told.name != "hint" or told in current)

    def _hints(self) -> dict[int | None, list[Event]]:
        """By whom the game waits for. None is everybody."""
        session, match, memory = self._session, self._session.match, self._session.memory
        if not (match and memory and session.is_watching) or memory.mode == "putting_back":
            return {}
        if session.asked and not _leaves_the_move_open(session.asked, match):
            return {}
        game, state, seats = match.game, match.state, [match.game.scoreboard(match.state).turn]
        if self._is_racing():
            playing = game.rules.seating(state).playing if self.settings.help_in_races and not memory.held else []
            seats = [seat for seat in playing if self.settings.level_of(seat) == "little"]
        mend = memory.standing.event if isinstance(memory.standing, Fault | Remark) else None
        reading = None if memory.blind else session.reading
        return {seat: hints for seat in seats if (hints := hints_for(game, state, reading, seat, mend))}

    def _patience(self, seat: int | None) -> int | None:
        match = self._session.match
        assert match
        seats = (
            [seat] if seat is not None else match.game.rules.seating(match.state).playing or range(match.setup.players)
        )
        levels = (self.settings.level_of(one) or self.settings.voice for one in seats)
        return min((PATIENCE_SECONDS[level] for level in levels if level in PATIENCE_SECONDS), default=None)

    def _give(self, stuck: _Stuck) -> None:
        """The next step. After the last it goes round again, if asked; but never to what has just been said."""
        for _ in stuck.hints:
            hint, stuck.given = stuck.hints[stuck.given % len(stuck.hints)], stuck.given + 1
            if self._announcer.wording.saying(hint).text != self._announcer.last_words:
                break
        has_more = stuck.due_at is not None and stuck.given < len(stuck.hints)
        stuck.due_at = self._now + NEXT_HELP_SECONDS if has_more else None
        self._say(hint)

    def _explain_setback(self) -> None:
        """Rolls come to nothing. A little one hears why at once, and others once it has happened again."""
        has_come, self._setback = self._setback, False
        for seat, stuck in self._stuck.items() if has_come else ():
            reason = next((hint for hint in stuck.hints if hint["step"] == REASON), None)
            if reason is None or seat is None or stuck.due_at is None:
                continue
            self._reasons.append(reason["say"])
            times = sum(1 for _ in takewhile(reason["say"].__eq__, reversed(self._reasons)))
            if times % SETBACKS_APART == (1 if self.settings.level_of(seat) == "little" else 2):
                self._say(reason)

    def _set_up(self) -> None:
        match, memory = self._session.match, self._session.memory
        if not (match and memory and self._session.is_watching) or not (memory.blind or memory.witnessed):
            return
        reading = None if memory.blind else self._session.reading
        for told in (*match.game.help.preparation(match.state, reading), *self._head_start_offer(match)):
            if told.name not in self._told:
                self._told.add(told.name)
                self._say(told)

    def _head_start_offer(self, match: Match) -> list[Event]:
        playing = match.game.rules.seating(match.state).playing
        if not (match.game.help.is_a_race and playing) or "head_start" in self._told or match.moves > 1:
            return []
        self._told.add("head_start")
        losses = self._records().get(match.game.name, GameRecords()).losing
        streaks = {seat: losses.get(player_key(self.settings.names, seat), 0) for seat in playing}
        seats = [seat for seat, lost in streaks.items() if lost and lost % LOSING_STREAK == 0]
        seats = [seat for seat in seats if self.settings.level_of(seat) != "grown-up"]
        return [
            event("head_start_offer", seat=seat, has_it=seat + 1 == self.settings.head_start_player)
            for seat in seats[:1]
        ]

    def _say(self, told: Event) -> None:
        self.asides = *(earlier for earlier in self.asides if earlier.name != told.name), told
        self._announcer.aside(told)


def _leaves_the_move_open(asked: Asked, match: Match) -> bool:
    """A child who cannot say what was rolled can still roll again."""
    return asked.why in ("prompt", "doubt") or (match.roll_is_due and asked.question == match.game.by_hand(match.state))
