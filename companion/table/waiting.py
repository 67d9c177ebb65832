"""The table's side of the tutor: it gets a game's readers, and asks the family for patience meanwhile."""

from companion.announce.announcer import Announcer
from companion.engine.rules import event
from companion.table.tutor import Tutor
from companion.table.upkeep import Granted, Learning, Wish

PATIENT_ROUNDS = 1  # readers from the cache are usually there before anybody wonders


class Waiting:
    """With no tutor, readers are made at once."""

    def __init__(self, tutor: Tutor | None, announcer: Announcer) -> None:
        self._tutor, self._announcer = tutor, announcer
        self._wish: Wish | None = None
        self._rounds, self._excused = 0, False
        self.learning: Learning | None = None

    @property
    def holds_up(self) -> bool:
        return self._wish is not None and not self._wish.meanwhile

    def ask(self, wish: Wish) -> None:
        if self._tutor is None:
            wish.use(wish.make())
            return
        self._wish, self._rounds, self._excused = wish, 0, False
        self._tutor.grant(wish)
        self._excuse()

    def give_up(self) -> None:
        self._wish = None

    def hear(self, progress: Learning) -> None:
        self.learning = progress if progress.game else None
        self._excuse()

    def count_round(self) -> None:
        self._rounds += 1
        self._excuse()

    def receive(self, granted: Granted) -> bool:
        """Returns False where the family has waited in vain."""
        if granted.wish is not self._wish:
            return True
        self._wish = None
        if granted.eyes:
            granted.wish.use(granted.eyes)
        return granted.eyes is not None or granted.wish.meanwhile

    def _excuse(self) -> None:
        if self.holds_up and not self._excused and (self.learning or self._rounds > PATIENT_ROUNDS):
            self._excused = True
            self._announcer.say(event("one_moment"))
