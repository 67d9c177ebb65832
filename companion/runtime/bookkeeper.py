"""Keeps each move in its journal, and turns what the disk refuses into alerts."""

from collections.abc import Callable, Sequence

from calibration.errors import BadInput
from calibration.problems import is_too_new
from companion.engine.rules import Event, event
from companion.session.journal import Journals, Saved, last_saved
from companion.session.match import Match
from companion.session.records import GameRecords, records_of
from companion.settings import player_key
from companion.storage.box import Box
from companion.storage.saving import CannotSave


class Bookkeeper:
    """With `keeps` false, nothing is written."""

    def __init__(self, box: Box, keeps: bool, alert: Callable[[str, Event | None], None]) -> None:
        self._box, self._keeps, self._alert, self.journals = box, keeps, alert, Journals(box)

    def keep(self, match: Match, names: Sequence[str]) -> None:
        if self._keeps and (journal := self.journals.current):
            if journal.add(match) and match.is_over:
                seats = sorted(match.game.rules.seating(match.state).playing)
                winners, players = ([player_key(names, seat) for seat in some] for some in (match.winners, seats))
                journal.note(winners=winners, players=players)
            self.save()

    def note(self, **facts: object) -> None:
        """On the last move."""
        if self._keeps and self.journals.current:
            self.journals.current.note(**facts)
            self.save()

    def save(self) -> None:
        try:
            if self._keeps:
                self.journals.save()
            self._alert("disk", None)
        except CannotSave as error:
            self._alert("disk", event("cannot_save", why=str(error)))

    def last_saved(self) -> Saved | None:
        try:
            saved = last_saved(self._box)
        except BadInput as error:
            self._alert("journal", event("newer_game" if is_too_new(error) else "journal_lost", why=str(error)))
            return None
        self._alert("journal", event("journal_torn") if saved and saved.damaged else None)
        return saved

    def records(self) -> dict[str, GameRecords]:
        """Safe from any thread."""
        return records_of(self._box, (*self.journals.unsaved, *filter(None, [self.journals.current])))
