"""The table: it owns the session, takes frames and orders one at a time, and publishes a scene."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from typing import Any

from calibration.errors import BadInput
from calibration.images import Image, fit_within
from calibration.photos import WORKING_PIXELS
from calibration.problems import is_too_new
from companion import games
from companion.announce.announcer import Announcer, Wording
from companion.announce.troubles import words_for
from companion.engine.rules import Action, Event, Setup, event
from companion.engine.rulings import Choice, Fault
from companion.settings import load_settings
from companion.storage.box import Box
from companion.storage.saving import CannotSave
from companion.table import damage, lobby, orders
from companion.table.draft import roll_is_due
from companion.table.eyes import LearningEyes, Look
from companion.table.journal import Journal, Saved, last_saved, new_journal
from companion.table.lookout import Interest, Lookout
from companion.table.match import Match
from companion.table.recording import Evidence, Head, Recording, as_recorded
from companion.table.runner import Runner
from companion.table.standing import Standing
from companion.table.state import Asked, Input, Memory, Offered, OfferGames, Retaught, Seated, Session
from companion.table.tutor import Tutor
from companion.table.upkeep import Announce, Granted, Learning, Trouble, Wish
from companion.table.waiting import Waiting
from companion.teaching.shelf import is_taught
from companion.vision.cameras import flaw_words
from companion.vision.core.geometry import outline_of
from companion.vision.spec.sight import Reading
from companion.words import speak_in
from hardware.cameras import Frame

FRAME_SECONDS = 0.15  # at least, between the frames that are watched: a hand that turns round pauses for less


@dataclass(frozen=True)
class Scene:
    """How things stand. It never changes, so any thread may read it."""

    wording: Wording = field(default_factory=Wording)
    setup: Setup | None = None
    state: Any = None
    mode: str = "lobby"  # or a session's mode, or "over"
    moves: int = 0
    said: tuple[Event, ...] = ()
    asked: Asked | None = None
    fault: Event | None = None
    troubles: Mapping[str, str] = field(default_factory=dict)
    judged: tuple[Image, Reading] | None = None
    looks: int = 0  # counts the pictures in `judged`
    era: tuple[int, int] = (0, 0)  # changes with each new game, and whenever the family corrects one
    evidence: Evidence | None = None
    session: Session = field(default_factory=Session)
    model: Any = None  # what was learnt of the game that is on
    learning: Learning | None = None
    waiting: bool = False  # a game has been chosen, and its readers are being made


class Table:
    """`outside` gets the orders that concern the devices: Pair, SwitchOff and Refresh.

    With `keeps` false, no game is saved and nothing is learnt. With no `tutor`, a game's readers are made at once.
    """

    def __init__(
        self,
        box: Box,
        announcer: Announcer,
        chance: Random,
        outside: Callable[[Action], None] = lambda order: None,
        record: Path | None = None,
        keeps: bool = True,
        tutor: Tutor | None = None,
    ) -> None:
        self.box, self.settings, self._keeps = box, load_settings(box), keeps
        self._announcer, self._chance, self._outside, self._record = announcer, chance, outside, record
        self._lens, self._lookout, self.runner = box.lens(), Lookout(), Runner(announcer, self._keep)
        self.scene = Scene()
        self.pretend = False  # the players are the practice table's
        self.frame: Image | None = None  # the newest, not straightened
        self._tutor, self._standing, self._waiting = tutor, Standing(announcer), Waiting(tutor, announcer)
        self._journal: Journal | None = None
        self._recording: Recording | None = None
        self._evidence: Evidence | None = None
        self._gathering: Evidence | None = None
        self._judged: tuple[Image, Reading] | None = None
        self._before: Image | None = None  # the picture of the last look
        self._interest: tuple[Session, Interest] | None = None
        self._said: list[Event] = []  # in this turn
        self._games = self._looks = 0
        self._watched_at = -FRAME_SECONDS
        announcer.wording = Wording(None, self.settings.names)

    @property
    def session(self) -> Session:
        return self.runner.session

    @property
    def is_waiting(self) -> bool:
        return self._waiting.holds_up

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

    def see(self, frame: Frame, judge: bool = True) -> bool:
        """Returns whether the frame led to a look."""
        if 0 <= frame.seconds - self._watched_at < FRAME_SECONDS:
            return False
        self._watched_at, self.frame = frame.seconds, fit_within(frame.image, WORKING_PIXELS)
        memory, was_in_the_way = self.session.memory, self._lookout.in_the_way
        if memory is None or not self.session.is_watching or not judge or self.is_waiting:
            return False
        if was_in_the_way and memory.called:
            self._lookout.accept()
        if look := self._lookout.see(self._straightened(self.frame), frame.seconds, self._interest_now()):
            before = self.session
            self._look(look)
            if look.circumstances.still and self._may_hide_a_move(before):
                for glimpse in self._lookout.take_glimpses():
                    if self.session.match is before.match:
                        self._look(glimpse)
        if self._lookout.in_the_way and not was_in_the_way:
            self.obey(orders.Say("in_the_way"))
        return look is not None

    def obey(self, order: Action) -> None:
        with self._turn():
            match order:
                case orders.Health(device, why):
                    self._note(device, event(f"{device}_lost", why=why) if why else None)
                case Trouble(key, news):
                    self._note(key, news)
                case Announce(news):
                    self._announcer.say(news)
                case Learning():
                    self._waiting.hear(order)
                case Granted(wish):
                    if not self._waiting.receive(order):
                        self._announcer.say(event("cannot_begin", game=wish.game))
                        self._offer_games(resume=False)
                case orders.Press("back", False) if self.is_waiting:
                    self._offer_games()
                case orders.Press(_, False) | orders.Answer() if self.is_waiting:
                    self._announcer.hush()
                    self._announcer.say(event("one_moment"))
                case _:
                    self._follow(order)

    def announce(self, *events: Event) -> None:
        with self._turn():
            self._announcer.say(*events)

    def do_rounds(self) -> None:
        if self.is_waiting:
            with self._turn():
                self._waiting.count_round()

    def renew_eyes(self) -> None:
        """A reader that has failed may remember half of a frame."""
        if (match := self.session.match) and not self.is_waiting:
            with self._turn():
                self._lookout = Lookout()
                self._use_new_lessons(match)

    def _follow(self, order: Action) -> None:
        first, self._gathering = len(self._said), None
        left = self.runner.feed(order)
        if isinstance(order, orders.IN_GAME):
            self._write(lambda recording: recording.order(order, self._said[first:]))
        for effect in left:
            self._carry_out(effect)

    def _interest_now(self) -> Interest:
        session, eyes = self.session, self.runner.eyes
        if self._interest and self._interest[0] is session:
            return self._interest[1]
        match, memory, reading = session.match, session.memory, session.reading
        assert match and memory and eyes
        die = eyes.rolls.places if eyes.rolls else []
        things = [outline_of(found.corners) for found in reading.detections] if reading else []
        needed = [*(memory.referee.needed(match.state, reading) if reading else ()), *die * roll_is_due(match)]
        races = match.game.races(match.state)
        interest = Interest(things and things + die, needed, session.wants_look, races, bool(eyes.rolls) and not races)
        self._interest = session, interest
        return interest

    def _may_hide_a_move(self, before: Session) -> bool:
        match, reading = self.session.match, self.session.reading
        if match is None or match is not before.match or reading is None or before.reading is None:
            return False
        return match.game.worth_glimpses(match.state, before.reading, reading)

    def _look(self, look: Look) -> None:
        eyes, jpeg, before, now = self.runner.eyes, b"", self.session, look.circumstances
        assert eyes
        if self._recording:
            image, jpeg = as_recorded(look.image)
            look = replace(look, image=image)
        if self._gathering is None or not before.wants_look or now.fresh or now.glimpse:
            self._gathering = Evidence(Head.of(before, eyes), self._before, eyes.examples())
        with self._turn() as said:
            self.runner.look(look)
            self._gathering.add(look, said)
            self._evidence = self._gathering if said else self._evidence
            is_idle = not (now.fresh or said or before.wants_look or self.session.wants_look)
            if not is_idle or now.handled:
                self._write(lambda recording: recording.look(look, jpeg, said))
            if now.glimpse:
                self._gathering = None
                return
            self._before = look.image
            if not is_idle and self.session.reading:
                self._judged, self._looks = (look.image, self.session.reading), self._looks + 1

    def _feed(self, given: Input) -> None:
        for effect in self.runner.feed(given):
            self._carry_out(effect)

    def _carry_out(self, effect: Action | OfferGames) -> None:
        match effect:
            case OfferGames(resume):
                self._offer_games(resume=resume)
            case orders.Begin(game, players):
                self._begin(game, players)
            case orders.Resume() if saved := self._saved():
                self._resume(saved)
            case orders.Refresh(language):
                self._refresh(language)
            case orders.SwitchOff():
                self.scene = replace(self.scene, said=(event("goodbye"),), asked=None)  # the last words take a while
                self._outside(effect)
            case orders.Pair():
                self._outside(effect)

    def _offer_games(self, game: str | None = None, players: int | None = None, resume: bool = True) -> None:
        self.runner.eyes = self._recording = self._judged = self._gathering = None
        self._waiting.give_up()
        self._standing.drop("judging")
        self.runner.session = Session(questions=self.session.questions)
        self._announcer.wording = Wording(None, self.settings.names)
        saved, taught = self._saved(), [name for name in games.NAMES if is_taught(self.box, name)]
        everything = lobby.what_to_play(taught, saved, self.pretend)
        choice = lobby.choice_of(game, players) if game else Choice(everything.event, then=everything)
        unfinished = saved and saved.match.moves and not saved.match.is_over
        if resume and saved and unfinished and saved.match.game.name in ([game] if game else taught):
            self._feed(Offered(lobby.resume_or(saved, choice)))
        elif choice.then:
            self._feed(Offered(choice.then))
        else:
            for order in choice.actions:
                self._feed(order)

    def _saved(self) -> Saved | None:
        try:
            saved = last_saved(self.box)
        except BadInput as error:
            self._note("journal", event("newer_game" if is_too_new(error) else "journal_lost", why=str(error)))
            return None
        self._note("journal", event("journal_torn") if saved and saved.damaged else None)
        return saved

    def _begin(self, name: str, players: int) -> None:
        def begin(eyes: LearningEyes) -> None:
            game = games.game_named(name)
            house_rules = tuple(rule for rule in self.settings.house_rules if rule in game.house_rules())
            match = Match.begin(game, Setup(players, game.taught(eyes.model), house_rules))
            self._sit(match, eyes, new_journal(self.box), event("game_begins", game=name), *match.events)

        self._with_eyes(name, begin)

    def _resume(self, saved: Saved) -> None:
        opening = *[event("journal_damaged")] * saved.damaged, event("resumed")
        self._with_eyes(
            saved.match.game.name, lambda eyes: self._sit(saved.match, eyes, saved.journal(self.box), *opening)
        )

    def _with_eyes(self, game: str, use: Callable[[LearningEyes], None], meanwhile: bool = False) -> None:
        area = self.settings.camera.rolling_area

        def make() -> LearningEyes:
            eyes = LearningEyes(self.box, game, area, keeps=self._keeps)
            # Finding everything takes a Pi seconds, so the tutor does it. A recording has to hold that search.
            if self._tutor and not self._record and (frame := self.frame) is not None:
                with suppress(Exception):  # the loop meets it again, and then has the game played by hand
                    eyes.reader.follow(self._straightened(frame))
            return eyes

        self._waiting.ask(Wish(game, make, use, meanwhile))

    def _straightened(self, frame: Image) -> Image:
        lens = self._lens
        return lens.straighten(frame) if lens and lens.took(frame) else frame

    def _sit(self, match: Match, eyes: LearningEyes, journal: Journal, *opening: Event) -> None:
        self._games, self._journal, self._evidence = self._games + 1, journal, None
        self._announcer.wording = Wording(match.game, self.settings.names)
        self._announcer.hush()
        self._note("journal", None)
        self._keep(match)
        seed, blind = self._chance.getrandbits(32), self._standing.is_blind
        memory = Memory(
            match.game.referee(), seed, sees_die=eyes.rolls is not None, blind=blind, lapse=bool(match.moves)
        )
        self._look_with(eyes, Seated(match, memory, opening))

    def _look_with(self, eyes: LearningEyes, news: Seated | Retaught) -> None:
        """A recording holds one lesson, so new readers begin a new one."""
        eyes.journal = self._journal.path.stem if self._journal else ""
        self.runner.eyes, self._lookout = eyes, Lookout()
        self._recording = self._judged = self._gathering = self._before = None
        self._feed(news)
        if self._record:
            self._recording = Recording(self._record, self.box, Head.of(self.session, eyes), eyes.examples())

    def _keep(self, match: Match) -> None:
        try:
            if self._keeps and self._journal:
                self._journal.keep(match)
            self._note("disk", None)
        except CannotSave as error:
            self._note("disk", event("cannot_save", why=str(error)))

    def _check_box(self, found: Mapping[str, Event | None]) -> None:
        for key, news in {**(damage.survey(self.box) if self.box.forgiving else {}), **found}.items():
            self._note(key, news)
        if self._tutor:
            saved = self._saved() if self.session.match is None else None
            first = saved and saved.match.game.name
            self._tutor.prepare(sorted(games.NAMES, key=lambda name: name != first))

    def _refresh(self, language: str | None) -> None:
        before, self.settings, self._lens = self.settings, load_settings(self.box), self.box.lens()
        if language:
            speak_in(language)
        self._announcer.wording = replace(self._announcer.wording, names=self.settings.names)
        self._outside(orders.Refresh())
        self._check_box({})
        if self.is_waiting:
            return
        match, eyes = self.session.match, self.runner.eyes
        if match is None or eyes is None:
            if self.settings == before:
                self._offer_games()
        elif eyes.is_outdated():
            self._use_new_lessons(match)
        elif eyes.rolls:
            eyes.rolls.area = self.settings.camera.rolling_area

    def _use_new_lessons(self, match: Match) -> None:
        def use(eyes: LearningEyes) -> None:
            self._look_with(eyes, Retaught(eyes.rolls is not None, match.game.taught(eyes.model)))

        self._with_eyes(match.game.name, use, meanwhile=True)

    def _note(self, key: str, news: Event | None) -> None:
        was_blind = self._standing.is_blind
        if self._standing.note(key, news) and key == "camera":
            self._lookout, self.frame = Lookout(), None
        if self._standing.is_blind != was_blind:
            self._follow(orders.Health("camera", news.facts.get("why", key) if news else None))

    def _write(self, write: Callable[[Recording], None]) -> None:
        recording, self._recording = self._recording, None
        if recording:
            try:
                write(recording)
                self._recording = recording
            except BadInput as error:
                self._announcer.say(event("trouble", why=words_for(error)))

    @contextmanager
    def _turn(self) -> Iterator[list[Event]]:
        try:
            with self._announcer.batch() as self._said:
                try:
                    yield self._said
                except BadInput as error:
                    self._announcer.say(event("trouble", why=words_for(error)))
        finally:
            self.scene = self._scene()

    def _scene(self) -> Scene:
        match, memory = self.session.match, self.session.memory
        asked = self.scene.asked if self.is_waiting else self.session.asked  # or the page would flicker
        scene = Scene(self._announcer.wording, said=self._announcer.last, asked=asked)
        scene = replace(
            scene, troubles=self._standing.words(), learning=self._waiting.learning, waiting=self.is_waiting
        )
        scene = replace(scene, era=(self._games, 0), looks=self._looks, session=self.session)
        if match is None or memory is None:
            return scene
        return replace(
            scene,
            troubles={**scene.troubles, "picture": flaw_words(memory.flaws)} if memory.flaws else scene.troubles,
            setup=match.setup,
            state=match.state,
            mode="over" if match.is_over and memory.mode != "paused" else memory.mode,
            moves=match.moves,
            fault=memory.standing.event if isinstance(memory.standing, Fault) else None,
            judged=self._judged,
            era=(self._games, memory.corrections),
            evidence=self._evidence,
            model=self.runner.eyes.model if self.runner.eyes else None,
        )
