"""Chooses what of an announcement is spoken. The page, the tunes and the JSON get all of it."""

from collections import Counter
from collections.abc import Sequence

from companion.announce.announcer import Announcement
from companion.announce.explained import Explained
from companion.engine.saying import LEVELS, Cue

# How often a line is heard, with no fault after it, until it is known. The guide counts for the whole family.
KNOWN_AFTER = {
    "guide": {"lesson": 2, "choice": 2, "once": 1},
    "little": {"lesson": 2, "choice": 2, "once": 1},
    "child": {"lesson": 1, "choice": 1, "once": 1},
}
AT_ONE_TABLE = {"lesson": 2, "choice": 1, "once": 1}  # in an evening, for the sake of those at the level "child"
OFFERS = ("either", "offer")
FAMILY = ""  # among the players


class Narrator:
    """`level` is the voice's, for players with none of their own. `players` has each seat's name and level."""

    def __init__(
        self, level: str = LEVELS[0], players: Sequence[tuple[str, str]] = (), explained: Explained | None = None
    ) -> None:
        self.level, self.players = level, players
        self._explained, self._this_evening = explained or Explained(), Explained()
        self._lesson: tuple[str, str, dict[str, str]] | None = None  # the last one: its key, need and hearers
        self._last = ""  # of the words that were spoken
        self._mending = False  # this batch tells how to put the table back
        self._held: list[Announcement] = []  # the end of the last batch, where that was not spoken in full
        self._told, self._spoken = Counter[str](), Counter[str]()  # this evening: each lesson, and each line

    @property
    def reminder(self) -> str:
        """For a family that does not go on: what was left unsaid. A player with a level gets hints instead."""
        is_question = len(self._held) > 1
        is_guided = bool(self._held) and "guide" in self._hearers(self._held[0]).values()
        return " ".join(held.saying.text for held in self._held) if is_question or is_guided else ""

    def words(self, announcement: Announcement) -> str:
        words = self._words(announcement)
        self._last = words or self._last
        return words

    def _words(self, announcement: Announcement) -> str:
        saying, held, self._held = announcement.saying, self._held, []
        if saying.cue == Cue.FAULT and self._lesson:
            self._bring_back(*self._lesson)
        self._mending = announcement.event.name == "taken_back" or (self._mending and announcement.follows)
        if announcement.event.name in OFFERS and announcement.follows and held:
            if held[0].saying.need == "choice":
                self._held = [held[0], announcement]
                return ""
            return f"{held[0].saying.text} {saying.text}"  # play waits for this answer
        # Only a press of Go brings the same prompt twice in a row.
        asked_for = announcement.repeated or self._mending or (bool(held) and held[0].event == announcement.event)
        if self._is_needed(announcement) or asked_for:
            return saying.text if asked_for else self._varied(announcement, saying.text, saying.others)
        self._held = held if announcement.is_aside else [announcement]
        return self._varied(announcement, saying.brief, saying.other_briefs)

    def _hearers(self, announcement: Announcement) -> dict[str, str]:
        """The level of each who is meant."""
        own = (self.players[seat] if seat < len(self.players) else (FAMILY, "") for seat in announcement.seats)
        hearers = {name if level else FAMILY: level or self.level for name, level in own}
        return hearers or {name: level for name, level in self.players if level} or {FAMILY: self.level}

    def _is_needed(self, announcement: Announcement) -> bool:
        saying, hearers = announcement.saying, self._hearers(announcement)
        if saying.need == "always":  # a grown-up reads the die
            return saying.cue != Cue.ROLL or set(hearers.values()) != {"grown-up"}
        learners = {name: level for name, level in hearers.items() if level in KNOWN_AFTER}
        if saying.is_for_beginners:
            learners = {name: level for name, level in learners.items() if level != "child"}
        if saying.need == "guide" or not learners:
            return bool(learners)
        key = f"{announcement.game}/{announcement.event.name}"
        self._lesson = key, saying.need, learners
        due = [
            name
            for name, level in learners.items()
            if self._of(name).times(name, key) < KNOWN_AFTER[level][saying.need]
        ]
        # Many children at one table would hear each lesson again and again. Their own stays due, and hints come.
        is_enough = self._told[key] >= AT_ONE_TABLE[saying.need]
        due = [name for name in due if not (is_enough and learners[name] == "child")]
        self._told[key] += bool(due)
        for name in due:
            self._of(name).note(name, key, self._of(name).times(name, key) + 1)
        return bool(due)

    def _bring_back(self, key: str, need: str, learners: dict[str, str]) -> None:
        self._told[key] = min(self._told[key], AT_ONE_TABLE[need] - 1)
        for name, level in learners.items():
            self._of(name).note(name, key, min(self._of(name).times(name, key), KNOWN_AFTER[level][need] - 1))

    def _of(self, name: str) -> Explained:
        return self._this_evening if name == FAMILY else self._explained

    def _varied(self, announcement: Announcement, usual: str, others: Sequence[str]) -> str:
        if not (usual and KNOWN_AFTER.keys() & self._hearers(announcement).values()):
            return usual
        key, wordings = f"{announcement.event.name} {usual == announcement.saying.text}", (usual, *others)
        for _ in wordings:
            words = wordings[self._spoken[key] % len(wordings)]
            self._spoken[key] += 1
            if words != self._last:
                return words
        return usual if FAMILY in self._hearers(announcement) else announcement.saying.again or usual
