"""The table: the one owner of the game. It takes frames and orders, one at a time, and publishes a scene."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from typing import Any

from calibration.box import Box
from calibration.errors import BadInput
from calibration.images import Image, fit_within
from calibration.photos import WORKING_PIXELS
from calibration.saving import CannotSave
from companion import games
from companion.announce.announcer import Announcer, Wording
from companion.engine.rules import Action, Event, Setup, event
from companion.engine.rulings import Choice, Fault
from companion.settings import load_settings
from companion.table import lobby, orders
from companion.table.dialogue import Asked, Dialogue
from companion.table.eyes import LearningEyes
from companion.table.journal import Journal, Saved, last_saved, new_journal
from companion.table.match import Match
from companion.table.recording import Evidence, Recording, as_recorded, head_of
from companion.table.sitting import Look, Sitting
from companion.teaching.shelf import is_taught
from companion.vision.cameras import flaw_words
from companion.vision.sight import Reading
from companion.vision.stillness import Watcher
from companion.words import speak_in
from hardware.cameras import Frame

RACE_LOOK_SECONDS = 0.4  # how late the nozzle's landing may be noticed
IDLE_LOOK_SECONDS = 2.0  # a resting table is still looked at, in case something slipped past the watcher


@dataclass(frozen=True)
class Scene:
    """How things stand. It never changes, so any thread may read it."""

    wording: Wording = field(default_factory=Wording)
    setup: Setup | None = None
    state: Any = None
    mode: str = "lobby"  # or a sitting's mode, or "over"
    moves: int = 0
    said: tuple[Event, ...] = ()
    asked: Asked | None = None
    fault: Event | None = None
    troubles: Mapping[str, str] = field(default_factory=dict)
    judged: tuple[Image, Reading] | None = None
    looks: int = 0  # counts the pictures in `judged`
    era: tuple[int, int] = (0, 0)  # changes with each new game, and whenever the family corrects one
    evidence: Evidence | None = None


class Table:
    """`outside` gets the orders that concern the devices: Pair, SwitchOff and Refresh.

    With `keeps` false, no game is saved and nothing is learnt.
    """

    def __init__(
        self,
        box: Box,
        announcer: Announcer,
        chance: Random,
        outside: Callable[[Action], None] = lambda order: None,
        record: Path | None = None,
        keeps: bool = True,
    ) -> None:
        self.box, self.settings, self._keeps = box, load_settings(box), keeps
        self._announcer, self._chance, self._outside, self._record = announcer, chance, outside, record
        self._lens, self._watcher, self._dialogue = box.lens(), Watcher(), Dialogue(announcer)
        self.sitting: Sitting | None = None
        self.scene = Scene()
        self.frame: Image | None = None  # the newest, not straightened
        self._troubles: dict[str, str] = {}
        self._recording: Recording | None = None
        self._evidence: Evidence | None = None
        self._gathering: Evidence | None = None
        self._judged: tuple[Image, Reading] | None = None
        self._games = self._looks = 0
        self._looked_at = -IDLE_LOOK_SECONDS
        self._in_the_way = False
        announcer.wording = Wording(None, self.settings.names)

    def open(self, game: str | None = None, players: int | None = None, greeting: tuple[Event, ...] = ()) -> None:
        """Offers the unfinished game, if there is one; otherwise that game, or all that are taught."""
        with self._turn():
            self._announcer.say(*greeting)
            self._offer_games(game, players)

    def see(self, frame: Frame) -> None:
        self.frame = image = fit_within(frame.image, WORKING_PIXELS)
        sitting = self.sitting
        if sitting is None or not sitting.is_watching:
            return
        stillness, waited = self._watcher.see(frame.image, frame.seconds), abs(frame.seconds - self._looked_at)
        races = sitting.game.races(sitting.match.state)
        if stillness.in_the_way and sitting.called:
            self._watcher.accept()
        elif stillness.in_the_way and not self._in_the_way and not races:
            with self._turn():
                self._announcer.say(event("in_the_way"))
        self._in_the_way = stillness.in_the_way
        if stillness.still:
            due = stillness.fresh or sitting.wants_look or waited >= IDLE_LOOK_SECONDS
        else:
            due = races and (sitting.wants_look or waited >= RACE_LOOK_SECONDS)
        if due:
            self._looked_at = frame.seconds
            image = self._lens.straighten(image) if self._lens and self._lens.took(image) else image
            with self._turn() as said:
                self._look(sitting, Look(image, stillness.still, stillness.fresh), said)

    def obey(self, order: Action) -> None:
        with self._turn() as said:
            if isinstance(order, orders.Health) and not self._health_changes(order):
                return
            left, first = [order], len(said)
            if self.sitting and isinstance(order, orders.IN_GAME):
                left = self.sitting.obey(order)
                self._write(lambda recording: recording.order(order, said[first:]))
            for step in left:
                self._carry_out(step)

    def announce(self, *events: Event) -> None:
        with self._turn():
            self._announcer.say(*events)

    def _look(self, sitting: Sitting, look: Look, said: list[Event]) -> None:
        jpeg, wanted = b"", look.fresh or sitting.wants_look
        if self._recording:
            image, jpeg = as_recorded(look.image)
            look = replace(look, image=image)
        if self._gathering is None or not sitting.wants_look or look.fresh or sitting.called:
            before = self._judged[0] if self._judged else None
            self._gathering = Evidence(head_of(sitting, 0), before, sitting.eyes.examples())
        sitting.look(look)
        self._gathering.add(look, said)
        self._evidence = self._gathering if said else self._evidence
        if wanted or said or sitting.wants_look:
            self._write(lambda recording: recording.look(look, jpeg, said))
            if sitting.reading is not None:
                self._judged, self._looks = (look.image, sitting.reading), self._looks + 1

    def _carry_out(self, order: Action) -> None:
        match order:
            case orders.Press("go", True):
                self._carry_out(orders.Pair())
            case orders.Press("back", True):
                self._carry_out(orders.SwitchOff())
            case orders.Press("go" | "other" as button, False) if self._dialogue.asked:
                self._carry_out_all(self._dialogue.press(button == "go"))
            case orders.Press("go" | "other" | "back", _) | orders.LeaveGame():
                self._announcer.hush()
                self._offer_games(resume=not isinstance(order, orders.LeaveGame))
            case orders.Answer(number, path):
                self._carry_out_all(self._dialogue.answer(number, path))
            case orders.Repeat():
                self._announcer.repeat()
            case orders.Begin(game, players):
                self._begin(game, players)
            case orders.StartOver() if self.sitting:
                self._begin(self.sitting.game.name, self.sitting.match.setup.players)
            case orders.Resume() if saved := self._saved():
                self._resume(saved)
            case orders.Say(name):
                self._announcer.say(event(name))
            case orders.Refresh(language):
                self._refresh(language)
            case orders.Pair() | orders.SwitchOff():
                self._announcer.hush()
                self._outside(order)

    def _carry_out_all(self, chosen: tuple[Action, ...] | None) -> None:
        for order in chosen or ():
            self._carry_out(order)

    def _offer_games(self, game: str | None = None, players: int | None = None, resume: bool = True) -> None:
        self.sitting = self._recording = self._judged = self._gathering = None
        self._announcer.wording = Wording(None, self.settings.names)
        saved, taught = self._saved(), [name for name in games.NAMES if is_taught(self.box, name)]
        everything = lobby.what_to_play(taught, saved)
        choice = lobby.choice_of(game, players) if game else Choice(everything.event, then=everything)
        unfinished = saved and saved.match.moves and not saved.match.is_over
        if resume and saved and unfinished and saved.match.game.name in ([game] if game else taught):
            self._dialogue.ask(lobby.resume_or(saved, choice), "menu")
        elif choice.then:
            self._dialogue.ask(choice.then, "menu")
        else:
            self._carry_out_all(choice.actions)

    def _saved(self) -> Saved | None:
        try:
            return last_saved(self.box)
        except BadInput as error:
            self._announcer.say(event("trouble", why=str(error)))
            return None

    def _begin(self, name: str, players: int) -> None:
        game, eyes = games.game_named(name), self._eyes(name)
        house_rules = tuple(rule for rule in self.settings.house_rules if rule in game.house_rules())
        match = Match(game, Setup(players, game.taught(eyes.model), house_rules))
        self._sit(match, eyes, new_journal(self.box), event("game_begins", game=name), *match.opening)

    def _resume(self, saved: Saved) -> None:
        damaged = [event("journal_damaged")] if saved.damaged else []
        self._sit(saved.match, self._eyes(saved.match.game.name), saved.journal(self.box), *damaged, event("resumed"))

    def _eyes(self, game: str) -> LearningEyes:
        return LearningEyes(self.box, game, self.settings.camera.rolling_area, keeps=self._keeps)

    def _sit(self, match: Match, eyes: LearningEyes, journal: Journal, *opening: Event) -> None:
        def keep(match: Match) -> None:
            try:
                if self._keeps:
                    journal.keep(match)
                self._troubles.pop("disk", None)
            except CannotSave as error:
                if "disk" not in self._troubles:
                    self._announcer.say(event("cannot_save"))
                self._troubles["disk"] = str(error)

        eyes.journal = journal.path.stem
        seed = self._chance.getrandbits(32)
        self.sitting = sitting = Sitting(match, eyes, self._announcer, self._dialogue, Random(seed), keep)
        sitting.blind = "camera" in self._troubles
        self._games, self._watcher = self._games + 1, Watcher()
        self._recording = self._judged = self._gathering = self._evidence = None
        self._announcer.wording = Wording(match.game, self.settings.names)
        self._announcer.hush()
        keep(match)
        self._announcer.say(*opening)
        head = head_of(sitting, seed)
        sitting.prompt()
        if self._record:
            self._recording = Recording(self._record, self.box, head, eyes.examples())

    def _refresh(self, language: str | None) -> None:
        before, self.settings, self._lens = self.settings, load_settings(self.box), self.box.lens()
        if language:
            speak_in(language)
        self._announcer.wording = replace(self._announcer.wording, names=self.settings.names)
        self._outside(orders.Refresh())
        if self.sitting is None and self.settings == before:
            self._offer_games()
        elif self.sitting and self.sitting.eyes.rolls:
            self.sitting.eyes.rolls.area = self.settings.camera.rolling_area

    def _health_changes(self, health: orders.Health) -> bool:
        was_well = self._troubles.pop(health.device, None) is None
        if health.trouble:
            self._troubles[health.device] = health.trouble
        if was_well == (health.trouble is None):
            return False
        if health.device == "camera":
            self._watcher, self.frame = Watcher(), None
        self._announcer.say(
            event(f"{health.device}_lost", why=health.trouble) if was_well else event(f"{health.device}_back")
        )
        return health.device == "camera"

    def _write(self, write: Callable[[Recording], None]) -> None:
        recording, self._recording = self._recording, None
        if recording:
            try:
                write(recording)
                self._recording = recording
            except BadInput as error:
                self._announcer.say(event("trouble", why=str(error)))

    @contextmanager
    def _turn(self) -> Iterator[list[Event]]:
        with self._announcer.breath() as said:
            try:
                yield said
            except BadInput as error:
                self._announcer.say(event("trouble", why=str(error)))
        self.scene = self._scene()

    def _scene(self) -> Scene:
        scene = Scene(self._announcer.wording, said=self._announcer.last, asked=self._dialogue.asked)
        scene = replace(scene, troubles=dict(self._troubles), era=(self._games, 0), looks=self._looks)
        if (sitting := self.sitting) is None:
            return scene
        return replace(
            scene,
            troubles={**scene.troubles, "picture": flaw_words(sitting.flaws)} if sitting.flaws else scene.troubles,
            setup=sitting.match.setup,
            state=sitting.match.state,
            mode="over" if sitting.match.is_over and sitting.mode != "paused" else sitting.mode,
            moves=sitting.match.moves,
            fault=sitting.standing.event if isinstance(sitting.standing, Fault) else None,
            judged=self._judged,
            era=(self._games, sitting.corrections),
            evidence=self._evidence,
        )
