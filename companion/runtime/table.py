"""The table: it owns the session, takes commands one at a time, carries out their effects, and publishes a snapshot."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

from calibration.errors import BadInput
from calibration.images import Image, fit_within
from calibration.photos import WORKING_PIXELS
from companion import games
from companion.announce.announcer import Announcer, Wording
from companion.announce.troubles import words_for
from companion.engine.rules import Action, Event, Seating, Setup, event
from companion.runtime import integrity
from companion.runtime.alerts import Alerts
from companion.runtime.bookkeeper import Bookkeeper
from companion.runtime.coach import Coach
from companion.runtime.keyframes import KeyframeQueue
from companion.runtime.model_loader import ModelLoader
from companion.runtime.motion_gate import ViewTrouble
from companion.runtime.pending_readers import PendingReaders
from companion.runtime.perception import Perception, ReaderEffect
from companion.runtime.pipeline import Judged, Pipeline
from companion.runtime.recorder import Recorder
from companion.runtime.recording import Head, Recording
from companion.runtime.snapshot import TableSnapshot
from companion.runtime.system_events import Announce, Done, InlineExecutor, Learning, Post, Trouble, Wake
from companion.session import commands, lobby
from companion.session.journal import Saved
from companion.session.match import Match
from companion.session.state import Effect, Hush, Input, Keep, Memory, OfferGames, Retaught, Seated, Session
from companion.session.step import step
from companion.settings import load_settings
from companion.storage.box import Box
from companion.teaching.model_store import is_taught
from companion.vision.cameras import flaw_words
from companion.words import speak_in
from hardware.cameras import Frame

FRAME_SECONDS = 0.15  # at least, between the frames that are watched: a hand that turns round pauses for less
TWO_FRAMES_SECONDS = 0.35  # a frame that came late does not cost the next, which may be the only one of a tumble
LONGEST_FRAME_SECONDS = 1.0  # that the coach counts for one frame, or for a round with none
RECORDINGS = "recordings"  # in the box, where the settings ask for them


@dataclass(frozen=True)
class Workers:
    """With these defaults all is done at once, on the caller's thread, and comes out the same each time."""

    reader: Executor = field(default_factory=InlineExecutor)
    loader: ModelLoader | None = None
    post: Post | None = None  # hands a command back to `obey`, from any thread
    reports: Executor = field(default_factory=InlineExecutor)


class Table:
    """`outside` gets the commands that concern the devices: Pair, SwitchOff and Refresh.

    With `keeps` false, no game is saved and nothing is learnt.
    """

    def __init__(
        self,
        box: Box,
        announcer: Announcer,
        chance: Random,
        outside: Callable[[Action], None] = lambda command: None,
        record: Path | None = None,
        keeps: bool = True,
        workers: Workers | None = None,
    ) -> None:
        self.box, self.settings, self._keeps = box, load_settings(box), keeps
        self._announcer, self._chance, self._outside, self._record = announcer, chance, outside, record
        self.session, self.snapshot = Session(), TableSnapshot()
        self.pipeline: Pipeline | None = None  # of the game that is on
        self.pretend = False  # the players are the practice table's
        self.frame: Image | None = None  # the newest, not straightened
        self._workers, self._posted = workers or Workers(), deque[Action]()
        self._post = self._workers.post or self._posted.append
        self._alerts, self.books = Alerts(announcer), Bookkeeper(box, keeps, self._alert)
        self._readers = PendingReaders(self._workers.loader, self._post, announcer)
        self._recorder = Recorder(box if keeps else None, self._workers.reports, self._post)
        self.coach = Coach(announcer, self.settings, self.books.records)
        self._view: object = None  # which camera's picture the last frame was
        self._has_seen = False  # a frame, since the last round
        self._queue = KeyframeQueue()
        self._view_trouble: ViewTrouble | None = None
        self._games, self._watched_at, self._watched_before = 0, -FRAME_SECONDS, -FRAME_SECONDS
        announcer.wording = Wording(None, self.settings.names)

    @property
    def is_waiting(self) -> bool:
        return self._readers.are_awaited

    @property
    def is_idle(self) -> bool:
        """Whether all that has been watched has been judged."""
        return not self.is_waiting and (self.pipeline is None or self.pipeline.is_idle)

    @property
    def keyframe_counts(self) -> tuple[int, int]:
        """Those that were read in this game or the last, and those that were dropped."""
        return self._queue.taken, self._queue.dropped

    def open(
        self,
        game: str | None = None,
        players: int | None = None,
        greeting: tuple[Event, ...] = (),
        troubles: Mapping[str, Event | None] | None = None,
    ) -> None:
        """Offers the unfinished game, if there is one; otherwise that game, or all that are taught."""
        with self._turn():
            self._announcer.say(*greeting)
            self._check_box(troubles or {})
            self._offer_games(game, players)

    def watch(self, frame: Frame, judge: bool = True) -> None:
        """For the camera's thread. It touches nothing but the motion gate, and posts what that finds."""
        if (
            0 <= frame.seconds - self._watched_at < FRAME_SECONDS
            and frame.seconds - self._watched_before < TWO_FRAMES_SECONDS
        ):
            return
        self._watched_before = self._watched_at
        passed, self._has_seen = min(max(frame.seconds - self._watched_at, 0), LONGEST_FRAME_SECONDS), True
        self._watched_at, self.frame = frame.seconds, (image := fit_within(frame.image, WORKING_PIXELS))
        view, self._view = self._view, (frame.source, image.shape)
        if view not in (None, self._view) and (pipeline := self.pipeline):
            pipeline.begin_anew()
        if judge and (pipeline := self.pipeline) and self.session.is_watching and not self.is_waiting:
            pipeline.watch(image, frame.seconds)
        if self.coach.pass_time(passed):
            self._post(Wake())

    def see(self, frame: Frame) -> None:
        """Where there is no loop: it watches the frame, and takes all that has been posted."""
        self.watch(frame)
        self._take_posted()

    def obey(self, command: Action) -> None:
        self._obey(command)
        self._take_posted()

    def announce(self, *events: Event) -> None:
        with self._turn():
            self._announcer.say(*events)

    def do_rounds(self) -> None:
        has_seen, self._has_seen = self._has_seen, False
        is_help_due = self.coach.pass_time(0 if has_seen else LONGEST_FRAME_SECONDS)
        if is_help_due or self.is_waiting or self.books.journals.unsaved or "disk" in self.snapshot.troubles:
            with self._turn():
                self._readers.wait(rounds=1)
                self.books.save()

    def renew_readers(self) -> None:
        """A reader that has failed may remember half of a frame."""
        self.pipeline = None
        if (match := self.session.match) and is_taught(self.box, match.game.name) and not self.is_waiting:
            with self._turn():
                self._use_new_lessons(match)

    def resume_at(self, session: Session, perception: Perception) -> Pipeline:
        """For a replay, which puts its own keyframes in the queue."""
        self.session, self._announcer.wording = session, Wording(session.match.game if session.match else None)
        return self._connect(perception, straight=True)

    def follow_recorded(self, command: Action) -> None:
        """For a replay, in which nothing may happen to the box or the devices."""
        with self._turn():
            self.session, effects = step(self.session, command)
            self._carry_out([effect for effect in self._tell(effects) if isinstance(effect, ReaderEffect)])
        self._take_posted()

    def feed(self, given: Input) -> None:
        self.session, effects = step(self.session, given)
        self._carry_out(effects)

    def _take_posted(self) -> None:
        while self._posted:
            self._obey(self._posted.popleft())

    def _obey(self, command: Action) -> None:
        with self._turn():
            match command:
                case Wake():
                    pass
                case Done(future, then):
                    then(future.result())
                case commands.Health(device, why):
                    self._alert(device, event(f"{device}_lost", why=why) if why else None)
                case Trouble(key, news):
                    self._alert(key, news)
                case Announce(news):
                    self._announcer.say(news)
                case Learning(game):
                    self._readers.note(command if game else None)
                case commands.AskForHelp(seat):
                    self.coach.ask(seat)
                case commands.Press(button, False) if button.startswith("seat-") and self.coach.takes_seat_buttons:
                    self.coach.ask()
                case commands.Hold():  # no press, so no keyframe is older than it
                    self._follow(command)
                case commands.Press("back", False) if self.is_waiting:
                    self._offer_games()
                case commands.Press(_, False) | commands.Answer() if self.is_waiting:
                    self._announcer.hush()
                    self._announcer.say(event("one_moment"))
                case _:
                    if self.pipeline:
                        self.pipeline.note_press()
                    self._follow(command)
        if self.pipeline and self.pipeline.gate.trouble != self._view_trouble:
            with self._turn():
                self._name_the_trouble(self.pipeline.gate.trouble)

    def _follow(self, command: Action) -> None:
        first, before = len(self._announcer.in_this_batch), self.session
        self.session, effects = step(self.session, command)
        later = self._tell(effects)
        self._recorder.command(command, before, self.session, self._announcer.in_this_batch[first:])
        self._carry_out(later)

    def _adopt(self, pipeline: Pipeline, judged: Judged) -> None:
        if pipeline is self.pipeline and not pipeline.is_outdated(judged, self.session):
            self.session = judged.session
            self._carry_out(judged.effects)
            self._recorder.keyframe(judged, list(self._announcer.in_this_batch))
            self._alert("judging", None)

    def _name_the_trouble(self, trouble: ViewTrouble | None) -> None:
        self._view_trouble = trouble
        self._alert("frozen", event(trouble) if trouble == "picture_frozen" else None)
        if trouble and trouble != "picture_frozen" and (trouble != "light_blinks" or self._alerts.is_first(trouble)):
            self._follow(commands.Say(trouble))

    def _tell(self, effects: Sequence[Effect]) -> list[Effect]:
        """Keeps and announces the move. It returns the other effects, so that none that fails can hinder that."""
        later: list[Effect] = []
        for effect in effects:
            match effect:
                case Event():
                    self._announcer.say(effect)
                    if self.session.match:
                        self.coach.after(effect, self.session.match)
                case Hush():
                    self._announcer.hush()
                case commands.Repeat():
                    self._announcer.repeat(self.session.ruling)
                case Keep(match):
                    self._keep(match)
                case _:
                    later.append(effect)
        return later

    def _carry_out(self, effects: Sequence[Effect]) -> None:
        for effect in self._tell(effects):
            match effect:
                case _ if isinstance(effect, ReaderEffect) and self.pipeline:
                    self.pipeline.heed(effect, self.session)
                case OfferGames(resume):
                    self._offer_games(resume=resume)
                case commands.Begin():
                    self._begin(effect)
                case commands.Resume() if saved := self.books.last_saved():
                    self._resume(saved)
                case commands.Refresh(language):
                    self._refresh(language)
                case commands.SwitchOff():  # the last words take a while
                    self.snapshot = replace(self.snapshot, said=(event("goodbye"),), asked=None)
                    self._outside(effect)
                case commands.Pair():
                    self._outside(effect)

    def _offer_games(self, game: str | None = None, players: int | None = None, resume: bool = True) -> None:
        self.session = Session(questions=self.session.questions)
        self._readers.give_up()
        self.pipeline = self._view_trouble = None
        self._recorder.begin_anew()
        self._alerts.drop("judging", "frozen")
        self._announcer.wording, self._announcer.seating = Wording(None, self.settings.names), Seating(0)
        taught = [name for name in games.NAMES if is_taught(self.box, name)]
        for given in lobby.offer(taught, self.books.last_saved(), game, players, resume, self.pretend):
            self.feed(given)

    def _begin(self, chosen: commands.Begin) -> None:
        game = games.game_named(chosen.game)

        def begin(perception: Perception | None) -> None:
            taught = game.taught(perception.model) if perception else game.untaught or {}
            house_rules = tuple(rule for rule in self.settings.house_rules if rule in game.house_rules())
            match = Match.begin(game, Setup(chosen.players, taught, house_rules, chosen.away))
            self.books.journals.begin()
            self._sit(match, perception, event("game_begins", game=game.name), *match.events)

        self._load_or_do_without(chosen.game, begin)

    def _resume(self, saved: Saved) -> None:
        def resume(perception: Perception | None) -> None:
            self.books.journals.resume(saved)
            self._sit(saved.match, perception, *[event("journal_damaged")] * saved.damaged, event("resumed"))

        self._load_or_do_without(saved.match.game.name, resume)

    def _load_or_do_without(self, game: str, use: Callable[[Perception | None], None]) -> None:
        if games.game_named(game).untaught is not None and not is_taught(self.box, game):
            use(None)
        else:
            self._load(game, use)

    def _load(self, game: str, use: Callable[[Perception], None], meanwhile: bool = False) -> None:
        """Unless a game goes on meanwhile, the family is waiting."""
        area = self.settings.camera.rolling_area

        def make() -> Perception:
            return Perception(self.box, game, area, keeps=self._keeps)

        def loaded(perception: Perception | None) -> None:
            if perception:
                use(perception)
            elif not meanwhile:
                self._announcer.say(event("cannot_begin", game=game))
                self._offer_games(resume=False)

        self._readers.ask_for(game, make, loaded, awaited=not meanwhile)

    def _sit(self, match: Match, perception: Perception | None, *opening: Event) -> None:
        self._games += 1
        self.coach.begin_anew()
        self._announcer.wording = Wording(match.game, self.settings.names)
        self._announcer.hush()
        self._alert("journal", None)
        self._keep(match)
        memory = Memory(match.game.referee(), self._chance.getrandbits(32), gap=bool(match.moves))
        if perception is None:
            self.pipeline = None
            self._recorder.begin_anew()
            self.feed(Seated(match, replace(memory, blind=True, untaught=True), opening))
            return
        memory = replace(memory, sees_die=perception.die is not None, blind=self._alerts.is_blind)
        self._read_with(perception, Seated(match, memory, opening))
        if match.setup.taught == match.game.untaught and match.moves:  # it was begun by hand
            self._read_with(perception, self._news_of(perception, match))

    def _news_of(self, perception: Perception, match: Match) -> Retaught:
        return Retaught(perception.die is not None, match.game.taught(perception.model), self._alerts.is_blind)

    def _read_with(self, perception: Perception, news: Seated | Retaught) -> None:
        """A recording holds one lesson, so new readers begin a new one."""
        perception.journal = self.books.journals.current.path.stem if self.books.journals.current else ""
        shelf = self._record or (self.box.folder / RECORDINGS if self.settings.record and self._keeps else None)
        self._connect(perception, records=shelf is not None)
        self._recorder.begin_anew()
        self.feed(news)
        if shelf:
            self._recorder.recording = Recording.of_game(shelf, self.box, Head.of(self.session, perception))

    def _connect(self, perception: Perception, straight: bool = False, records: bool = False) -> Pipeline:
        def adopt(judged: Judged) -> None:
            self._adopt(pipeline, judged)

        lens = None if straight else self.box.lens()
        self.pipeline = pipeline = Pipeline(perception, lens, self._workers.reader, self._post, adopt, records)
        self._queue = pipeline.queue
        return pipeline

    def _keep(self, match: Match) -> None:
        self._announcer.seating = match.game.rules.seating(match.state)
        self.books.keep(match, self.settings.names)

    def _check_box(self, found: Mapping[str, Event | None]) -> None:
        for key, news in {**(integrity.survey(self.box) if self.box.forgiving else {}), **found}.items():
            self._alert(key, news)
        if self._workers.loader:
            saved = self.books.last_saved() if self.session.match is None else None
            first = saved and saved.match.game.name
            self._workers.loader.prepare(sorted(games.NAMES, key=lambda name: name != first))

    def _refresh(self, language: str | None) -> None:
        before, self.settings = self.settings, load_settings(self.box)
        self.coach.settings = self.settings
        if not (self.settings.record or self._record):
            self._recorder.recording = None
        if language:
            speak_in(language)
        self._announcer.wording = replace(self._announcer.wording, names=self.settings.names)
        self._outside(commands.Refresh())
        self._check_box({})
        match, pipeline = self.session.match, self.pipeline
        if match is None and not self.is_waiting and self.settings == before:
            self._offer_games()
        if match and self.session.memory and self.session.memory.untaught and is_taught(self.box, match.game.name):
            self._use_new_lessons(match)
        if match is None or pipeline is None or self.is_waiting:
            return
        pipeline.lens = self.box.lens()
        if pipeline.perception.is_outdated():
            self._use_new_lessons(match)
        elif pipeline.perception.die:
            pipeline.perception.die.area = self.settings.camera.rolling_area

    def _use_new_lessons(self, match: Match) -> None:
        def use(perception: Perception) -> None:
            self._read_with(perception, self._news_of(perception, match))

        self._load(match.game.name, use, meanwhile=True)

    def _alert(self, key: str, news: Event | None) -> None:
        was_blind = self._alerts.is_blind
        if self._alerts.note(key, news) and key == "camera":
            self.frame = None if news else self.frame
            if self.pipeline:
                self.pipeline.begin_anew()
        if self._alerts.is_blind != was_blind:
            self._follow(commands.Health("camera", news.facts.get("why", key) if news else None))

    @contextmanager
    def _turn(self) -> Iterator[None]:
        try:
            with self._announcer.batch():
                try:
                    yield
                except BadInput as error:
                    self._announcer.say(event("trouble", why=words_for(error)))
            if self.pipeline:
                self.pipeline.go_on(self.session)
            self.coach.follow(self.session, self.is_idle)
        finally:
            self.snapshot = self._snapshot()

    def _snapshot(self) -> TableSnapshot:
        session, recorder, troubles = self.session, self._recorder, self._alerts.words()
        if session.memory and session.memory.flaws:
            troubles["picture"] = flaw_words(session.memory.flaws)
        asked = self.snapshot.asked if self.is_waiting else session.asked  # or the page would flicker
        is_untaught = session.memory and session.memory.untaught
        model = self.pipeline.perception.model if self.pipeline else None if is_untaught else self.snapshot.model
        return TableSnapshot(
            session,
            self._announcer.wording,
            self._announcer.last,
            asked,
            troubles,
            self._games,
            recorder.judged,
            recorder.pictures,
            recorder.report if session.match else None,
            model if session.match else None,
            self._readers.learning,
            self.is_waiting,
            recorder.reported,
            self.coach.asides,
        )
