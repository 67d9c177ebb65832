"""The pretend family: it plays a game's script in front of a pretend camera, and listens to the rulings."""

from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator
from random import Random
from typing import Any

from calibration.images import Image, Point
from companion.announce.announcer import Announcement
from companion.engine.answers import ways
from companion.engine.hints import THE_THING
from companion.engine.rules import Action
from companion.engine.saying import Cue
from companion.games import practice_of
from companion.practice.hands import Hand
from companion.practice.script import Beat, Expect, Moment, PracticeTable, Press, Reach, Settle
from companion.practice.stage import Sensor, Stage
from companion.runtime.snapshot import TableSnapshot
from hardware.cameras import Frame

FRAME_SECONDS = 0.2
SETTLE_FRAMES = 5  # for the table to be seen at rest, and the referee to look twice
PATIENCE_FRAMES = 25
STUCK_SECONDS = 60
FIDGET_FRAMES, FIDGET_CYCLE_FRAMES = 30, 150  # for so long in so long, a hand rests and fidgets beside the play


class Family:
    """A camera and a listener. `snapshot` is what a real family knows from the announcements and the page."""

    def __init__(
        self,
        seed: int,
        snapshot: Callable[[], TableSnapshot],
        press: Callable[[str], None],
        leisure: int = 0,
    ) -> None:
        self._seed, self._newest, self._press = seed, snapshot, press
        self._in_game = TableSnapshot()
        self._leisure = leisure  # frames between moves, so that somebody watching can follow
        chance = Random(f"family {seed}")
        self._chance, self._hands, self._sensor = chance, [Hand(chance) for _ in range(3)], Sensor(seed)
        self._heard: deque[Announcement] = deque(maxlen=200)
        self._practice: PracticeTable[Any] | None = None
        self._frames: Iterator[Image] = iter(())
        self._era: tuple[int, int] | None = None
        self._table: Image | None = None
        self._shown = 0
        self._hints: list[tuple[int, int]] = []  # the frame and the step of each
        self._in_step = True  # False once a ruling has parted the table from the game
        self.posing: Image | None = None  # shown instead of the game, while a lesson is being photographed
        self.disagreements: deque[str] = deque(maxlen=20)
        self.mistakes_caught: Counter[str] = Counter()
        self.questions = 0
        self.dawdling: dict[int, float] = {}  # by seat: the seconds that its player takes before each move
        self.stuck: int | None = None  # a seat whose player does nothing until told the very thing to do
        self.waits: list[float] = []  # each time that player was stuck: the seconds until the first help

    def hear(self, announcement: Announcement) -> None:
        self._heard.append(announcement)
        if announcement.event.name == "hint" and self.stuck is not None:
            self._hints.append((self._shown, announcement.event["step"]))

    def hush(self) -> None:
        pass

    def open(self) -> None:
        pass

    def close(self) -> None:
        pass

    def capture(self) -> Frame:
        snapshot = self._newest()
        if snapshot.mode != "lobby" and snapshot.era != self._era:
            self._in_game, new_game = snapshot, self._era is None or snapshot.games != self._era[0]
            if new_game:
                assert snapshot.wording.game and snapshot.setup
                self._practice = practice_of(snapshot.wording.game.name, self._seed, snapshot.setup.players)
            self._frames, self._era = self._play(new_game), snapshot.era
        self._shown += 1
        if self.posing is not None:
            image = self.posing
        elif snapshot.mode in ("lobby", "paused", "over"):
            image = self._resting()
        else:
            image = self._with_fidgeting(next(self._frames))
        return Frame(self._sensor.expose(image), self._shown * FRAME_SECONDS)

    def _with_fidgeting(self, image: Image) -> Image:
        if self._practice is None or self._shown % FIDGET_CYCLE_FRAMES < FIDGET_CYCLE_FRAMES - FIDGET_FRAMES:
            return image
        self._hands[0].draw(image := image.copy(), self._practice.beside_the_play, 3 * (self._shown % 3 - 1))
        return image

    def _snapshot(self) -> TableSnapshot:
        """Of their own game, which may be left at any moment."""
        if (newest := self._newest()).mode != "lobby" and newest.games == self._in_game.games:
            self._in_game = newest
        return self._in_game

    def _play(self, new_game: bool) -> Iterator[Image]:
        if not new_game:  # after a correction there is time to enter what really happened
            yield from self._rest(3 * self._leisure)
        practice = self._practice
        assert practice
        while True:
            practice.arrange(self._snapshot().state)
            self._table = None
            self._heard.clear()
            yield from self._rest(SETTLE_FRAMES)
            if self._snapshot().mode == "putting_back":
                self._press("go")
            self._in_step = True
            while self._in_step:
                yield self._resting()
                yield from self._hesitate()
                for beat in practice.play(self._snapshot().state):
                    yield from self._act(beat)
                    self._table = None if isinstance(beat, Reach | Press) else self._table
                    if not self._in_step:
                        break

    def _hesitate(self) -> Iterator[Image]:
        """Where it is nobody's turn, everybody waits for the slowest."""
        snapshot, earlier = self._snapshot(), len(self._hints)
        assert snapshot.wording.game
        turn, began = snapshot.wording.game.scoreboard(snapshot.state).turn, self._shown
        if snapshot.wording.game.referee().races(snapshot.state):
            return
        dawdles = max((seconds for seat, seconds in self.dawdling.items() if turn in (None, seat)), default=0)
        is_stuck = self.stuck is not None and turn in (None, self.stuck)
        while (waited := (self._shown - began) * FRAME_SECONDS) < dawdles or is_stuck:
            if waited > STUCK_SECONDS:
                self._disagree("a player was stuck, and no help came")
                return
            self._shown += round(1 / FRAME_SECONDS) - 1  # nothing moves, so a frame a second will do
            yield self._resting()
            is_stuck &= all(step != THE_THING for _at, step in self._hints[earlier:])
        if self.stuck is not None and turn in (None, self.stuck):
            self.waits.append((self._hints[earlier][0] - began) * FRAME_SECONDS)

    def _act(self, beat: Beat) -> Iterator[Image]:
        match beat:
            case Reach(at, seat):
                yield from self._reach(at, seat)
            case Moment():
                self._table = None
                yield self._resting()
            case Press(button):
                self._press(button)
            case Settle():
                self._table = None
                yield from self._rest(SETTLE_FRAMES)
                if faults := [heard for heard in self._heard if heard.saying.cue == Cue.FAULT]:
                    self._disagree(f"all was right, but the referee said {faults[0].event}")
            case Expect():
                self._table = None
                yield from self._wait_for(beat)
                yield from self._rest(self._leisure)

    def _reach(self, at: Point, seat: Point | None) -> Iterator[Image]:
        hand, lean = self._chance.choice(self._hands), self._chance.uniform(-25, 25)
        for sway in (0, 3, 6) if self._leisure else (0,):
            image = self._resting().copy()
            hand.draw(image, at, lean + sway, seat)
            yield image

    def _wait_for(self, expected: Expect) -> Iterator[Image]:
        truth, patience = expected.truth, PATIENCE_FRAMES
        while patience:
            while self._heard:
                heard = self._heard.popleft()
                told = heard.event
                if told.name == expected.event and all(told.facts.get(k) == v for k, v in expected.facts.items()):
                    self.mistakes_caught.update([expected.mistake] if expected.mistake else [])
                    return
                if heard.saying.cue == Cue.FAULT or told.name == expected.event:
                    self._disagree(f"expected {expected.event} {dict(expected.facts)}, but the referee said {told}")
                    return
            # A prompt that the table can answer is given time to be answered by the table.
            asked = self._snapshot().asked
            if asked and (asked.why != "prompt" or patience < PATIENCE_FRAMES - SETTLE_FRAMES):
                before = truth
                truth = yield from self._answer(truth)
                patience = PATIENCE_FRAMES if truth != before else patience
            patience -= 1
            yield self._resting()
        self._disagree(f"expected {expected.event} {dict(expected.facts)}, but it never came")

    def _answer(self, truth: tuple[Action, ...]) -> Generator[Image, None, tuple[Action, ...]]:
        """Yields frames while it presses Other and Go, and returns what is left to tell."""
        yield from self._rest(2 * self._leisure)
        if (asked := self._snapshot().asked) is None:
            return truth
        # The camera may have seen the first few actions already.
        told = (
            (path, truth[seen + len(actions) :])
            for seen in range(len(truth))
            for path, actions in ways(asked.question)
            if actions and truth[seen : seen + len(actions)] == actions
        )
        path, left = next(told, ((), truth))
        self.questions += bool(path)
        for index in path:
            if (asked := self._snapshot().asked) is None:
                break
            count = len(asked.question.choices)
            buttons = [("go", "other")[index]] if count == 2 else ["other"] * ((index - asked.offered) % count) + ["go"]
            for button in buttons:
                self._press(button)
                yield self._resting()
        return left

    def _disagree(self, how: str) -> None:
        self.disagreements.append(how)
        self._in_step = False

    def _rest(self, frames: int) -> Iterator[Image]:
        return (self._resting() for _ in range(frames))

    def _resting(self) -> Image:
        if self._table is None:
            self._table = self._practice.draw() if self._practice else Stage(self._seed).empty()
        return self._table
