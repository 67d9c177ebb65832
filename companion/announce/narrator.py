"""Chooses what of an announcement is spoken. The page, the tunes and the JSON get all of it."""

from companion.announce.announcer import Announcement
from companion.engine.saying import LEVELS, Cue

KNOWN_AFTER = {"lesson": 2, "choice": 2, "once": 1}  # times that it was heard, and followed by no fault
OFFERS = ("either", "offer")


class Narrator:
    def __init__(self, level: str = LEVELS[0]) -> None:
        self.level = level
        self._due: dict[tuple[str, str], int] = {}  # by game and event: how often it is still to be spoken
        self._lesson: tuple[str, str] | None = None  # the last one
        self._mending = False  # this batch tells how to put the table back
        self._held: list[Announcement] = []  # the end of the last batch, where that was not spoken in full

    @property
    def reminder(self) -> str:
        """For a family that does not go on: what was left unsaid."""
        is_question = len(self._held) > 1
        return " ".join(held.saying.text for held in self._held) if is_question or self.level == "guide" else ""

    def words(self, announcement: Announcement) -> str:
        saying, held, self._held = announcement.saying, self._held, []
        if saying.cue == Cue.FAULT and self._lesson:
            self._due[self._lesson] = max(1, self._due[self._lesson])
        self._mending = announcement.event.name == "taken_back" or (self._mending and announcement.follows)
        if announcement.event.name in OFFERS and announcement.follows and held:
            if held[0].saying.need == "choice":
                self._held = [held[0], announcement]
                return ""
            return f"{held[0].saying.text} {saying.text}"  # play waits for this answer
        # Only a press of Go brings the same prompt twice in a row.
        asked_for = announcement.repeated or self._mending or (bool(held) and held[0].event == announcement.event)
        if self._is_needed(announcement) or asked_for:
            return saying.text
        self._held = [announcement]
        return saying.brief

    def _is_needed(self, announcement: Announcement) -> bool:
        need = announcement.saying.need
        if need == "always" or self.level != "guide":
            return need == "always"
        if need == "guide":
            return True
        self._lesson = announcement.game, announcement.event.name
        due = self._due.get(self._lesson, KNOWN_AFTER[need])
        self._due[self._lesson] = max(0, due - 1)
        return due > 0
