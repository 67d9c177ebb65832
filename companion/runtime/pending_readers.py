"""A game's readers while they are being made, and the word to a family that has to wait for them."""

from collections.abc import Callable
from concurrent.futures import Future

from companion.announce.announcer import Announcer
from companion.engine.rules import event
from companion.runtime.model_loader import ModelLoader
from companion.runtime.perception import Perception
from companion.runtime.system_events import Done, Learning, Post

PATIENT_ROUNDS = 1  # readers from the cache are usually there before anybody wonders


class PendingReaders:
    """For the loop's thread. With no loader they are made at once."""

    def __init__(self, loader: ModelLoader | None, post: Post, announcer: Announcer) -> None:
        self._loader, self._post, self._announcer = loader, post, announcer
        self.learning: Learning | None = None
        self._future: Future[Perception | None] | None = None
        self._waited: int | None = None  # rounds

    @property
    def are_awaited(self) -> bool:
        return self._waited is not None

    def ask_for(
        self, game: str, make: Callable[[], Perception], then: Callable[[Perception | None], None], awaited: bool
    ) -> None:
        """`then` gets None where they could not be made, and nothing if others have been asked for since."""

        def loaded(perception: Perception | None) -> None:
            if future is self._future:
                self.give_up()
                then(perception)

        if self._loader is None:
            then(make())
            return
        self._future = future = self._loader.load(game, make)
        self._waited = 0 if awaited else None
        future.add_done_callback(lambda done: done.cancelled() or self._post(Done(done, loaded)))
        self.note(self.learning)

    def give_up(self) -> None:
        self._future = self._waited = None

    def note(self, learning: Learning | None) -> None:
        """Learning takes long, so there is no point in being patient."""
        self.learning = learning
        self.wait(PATIENT_ROUNDS + 1 if learning else 0)

    def wait(self, rounds: int) -> None:
        if self._waited is not None:
            if self._waited <= PATIENT_ROUNDS < self._waited + rounds:
                self._announcer.say(event("one_moment"))
            self._waited += rounds
