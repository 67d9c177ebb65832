"""A game in progress: takes looks and presses, and turns the referee's rulings into moves and announcements."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from random import Random
from typing import Literal

from calibration.images import Image
from companion.announce.announcer import Announcer
from companion.engine.answers import ways
from companion.engine.rules import Action, Refusal, Roll, event
from companion.engine.rulings import Choice, Fault, Moves, Question, Remark, RollForUs, Ruling, Unsure, View
from companion.table import orders
from companion.table.dialogue import Dialogue
from companion.table.eyes import Eyes
from companion.table.match import Match
from companion.vision.cameras import SOUND
from companion.vision.sight import Reading

AGREEING_LOOKS = 2  # before a fault, a question or a remark is believed
UNSURE_LOOKS = 3  # before a doubt becomes a question
MOST_LOOKS = 8  # at one resting table, should the rulings never agree
MOST_MOVES = 30  # that one look can explain

# After a take-back the table must first be put back, and then change, before it is judged again.
Mode = Literal["playing", "putting_back", "put_back", "paused"]


@dataclass(frozen=True)
class Look:
    image: Image
    still: bool = True
    fresh: bool = False  # the first since the table came to rest


class Sitting:
    """It knows no clock, so the same looks and orders always give the same announcements."""

    def __init__(
        self,
        match: Match,
        eyes: Eyes,
        announcer: Announcer,
        dialogue: Dialogue,
        chance: Random,
        keep: Callable[[Match], None] = lambda match: None,
    ) -> None:
        self.match, self.game, self.eyes, self.dialogue = match, match.game, eyes, dialogue
        self._announcer, self._chance, self._keep = announcer, chance, keep
        self._referee = self.game.referee(eyes.model)
        self.mode: Mode = "playing"
        self.blind = False
        self.flaws = SOUND  # of the camera, as they were announced
        self.called = False
        self.reading: Reading | None = None
        self.standing: Ruling | None = None  # what was last said of the table
        self.corrections = 0  # how often the family has gone against the table
        self._mode_before_pause: Mode = "playing"
        self._overruled: Ruling | None = None
        self._seen: Ruling | None = None
        self._agreeing = self._looks = 0
        self._frame: Image | None = None  # of `reading`, if the table was at rest
        self._settled = False  # another look at the same table would say nothing new

    @property
    def is_watching(self) -> bool:
        return self.mode != "paused" and not self.match.is_over

    @property
    def wants_look(self) -> bool:
        unsettled = not self._settled or bool(self.eyes.rolls and self.eyes.rolls.wants_look)
        return self.is_watching and unsettled and self._looks < MOST_LOOKS

    def prime(self, image: Image) -> None:
        """Shows the readers how the table lay before, without judging it."""
        self.reading = self.eyes.reader.follow(image)
        if self.eyes.rolls:
            self.eyes.rolls.see(image)

    def look(self, look: Look) -> None:
        self._looks = 1 if look.fresh or not look.still else self._looks + 1
        flaws_before, self._frame = self.eyes.flaws, look.image if look.still else None
        self.reading, self._settled = self.eyes.reader.follow(look.image), True
        if self.eyes.flaws != self.flaws:
            self._camera_changes(believed=self.eyes.flaws in (flaws_before, SOUND))
        if self.eyes.flaws:
            return
        trouble = self.eyes.rolls.see(look.image, self._roll_is_due()) if self.eyes.rolls and look.still else None
        if not self._is_put_back(look):
            return
        moves = self.match.moves
        for _ in range(MOST_MOVES):
            roll = self.eyes.rolls.pending if self.eyes.rolls else None
            ruling = self._referee.judge(self.match.state, View(self.reading, roll, look.still, self.called))
            same = ruling == self._seen or (isinstance(ruling, Unsure) and isinstance(self._seen, Unsure))
            self._seen, self._agreeing = ruling, self._agreeing + 1 if same else 1
            if not isinstance(ruling, Moves) or (ruling.harsh and self._agreeing < AGREEING_LOOKS):
                break
            if not self._play(ruling.actions) or self.match.is_over:
                ruling = None
                break
        prompt = self.match.moves != moves
        if ruling is None and look.still:
            prompt |= self._all_is_well()
        elif ruling is not None:
            self._consider(ruling)
        if prompt and not self.standing:
            self.prompt()
        if trouble and not self.standing and self._roll_is_due():
            self._announcer.say(event(trouble))
            if trouble == "die_unreadable":
                self.dialogue.ask(self.game.by_hand(self.match.state), "hand")

    def obey(self, order: Action) -> list[Action]:
        """Returns the orders that are not a game's to carry out."""
        match order:
            case orders.Press(button, held):
                return self._press(button, held)
            case orders.Answer(number, path):
                return self._chosen(self.dialogue.answer(number, path))
            case orders.Repeat():
                self._announcer.repeat()
            case orders.TakeBack():
                self._take_back()
            case orders.Overrule():
                self._overrule()
            case orders.Tell() if not self.match.is_over:
                self._announcer.hush()
                self._unpause()
                self.dialogue.ask(self.game.by_hand(self.match.state), "hand")
            case orders.Pause():
                self._pause()
            case orders.CarryOn():
                self._announcer.hush()
                self._unpause()
                self.prompt()
            case orders.Health("camera", trouble):
                self.blind = trouble is not None
                self._sight_changes()
            case orders.Forget(subject):
                self.eyes.forget(subject)
            case _:
                return [order]
        return []

    def prompt(self) -> None:
        """Says what to do now."""
        state = self.match.state
        self._look_again()
        self.dialogue.close()
        if self.match.is_over:
            return
        if self.mode == "putting_back":
            self._announcer.say(event("go_when_put_back"))
            return
        prompt = self.game.prompt(state)
        if self.blind or self.flaws or (self.eyes.rolls is None and self._roll_is_due()):
            by_hand = self.game.by_hand(state)
            if by_hand.event != prompt.event and not prompt.choices:
                self._announcer.say(prompt.event)
            self.dialogue.ask(by_hand, "prompt")
        elif not self.game.races(state):
            self.dialogue.ask(prompt, "prompt")

    def _camera_changes(self, believed: bool) -> None:
        """A flaw takes two looks: one dark frame is only a sleeve."""
        self._settled = believed
        if believed:
            self.flaws = self.eyes.flaws
            self._announcer.say(event("camera_odd", flaws=sorted(self.flaws)) if self.flaws else event("camera_back"))
            self._sight_changes()

    def _sight_changes(self) -> None:
        self.standing = self._frame = None
        self.mode = "paused" if self.mode == "paused" else "playing"
        if self.is_watching:
            self.prompt()

    def _is_put_back(self, look: Look) -> bool:
        if self.mode == "playing":
            return True
        if not look.still:
            return False
        if self.mode == "putting_back" and self._referee.agrees(self.match.state, self.reading):
            self._drop_roll()
            self.mode = "put_back"
            if not self.dialogue.asked:
                self.prompt()
        elif self.mode == "put_back" and (look.fresh or self.called):
            self.mode = "playing"
        return self.mode == "playing"

    def _all_is_well(self) -> bool:
        """Returns whether somebody is waiting to hear what comes next."""
        waiting, standing = self.called, self.standing
        self.called, self.standing, self._overruled = False, None, None
        self._drop_roll()
        if isinstance(standing, Fault):
            self._announcer.hush()
            self._announcer.say(event("mended"))
        return waiting or standing is not None

    def _consider(self, ruling: Ruling) -> None:
        if isinstance(ruling, Moves) or self._agreeing < (
            UNSURE_LOOKS if isinstance(ruling, Unsure) else AGREEING_LOOKS
        ):
            self._settled = False
            return
        called, self.called = self.called, False
        repeats = ruling == self.standing or (isinstance(ruling, Unsure) and isinstance(self.standing, Unsure))
        if (repeats or ruling == self._overruled) and not called:
            return
        if self.standing or called:
            self._announcer.hush()
        self.standing = ruling
        if self.dialogue.asked and (self.dialogue.asked.why != "hand" or not isinstance(ruling, Remark)):
            self.dialogue.close()
        if isinstance(ruling, Question):
            self.dialogue.ask(ruling, "ruling")
            return
        self._announcer.say(ruling.event)
        if isinstance(ruling, Unsure):
            self.dialogue.ask(self.game.by_hand(self.match.state), "ruling")

    def _play(self, actions: Iterable[Action]) -> bool:
        faces = list(self.game.faces())
        played = [Roll(self._chance.choice(faces)) if isinstance(a, RollForUs) else a for a in actions]
        try:
            events = self.match.play(played)
        except Refusal as refusal:
            self._announcer.say(refusal.reason)
            return False
        self._announcer.hush()
        self._keep(self.match)
        if any(isinstance(action, Roll) for action in played):
            self._drop_roll()
        self._forget_rulings()
        self._announcer.say(*events)
        return True

    def _press(self, button: str, held: bool) -> list[Action]:
        if held:
            return self.obey({"go": orders.Overrule(), "other": orders.Tell()}.get(button, orders.Pause()))
        if button == "back":
            return self.obey(orders.CarryOn() if self.mode == "paused" else orders.TakeBack())
        if self.dialogue.asked and button in ("go", "other"):
            return self._chosen(self.dialogue.press(button == "go"))
        if button == "other":
            return self.obey(orders.Repeat())
        if self.match.is_over:
            return [orders.LeaveGame()] if button == "go" else []
        if self.mode == "putting_back" and button == "go":
            self._believe()
            self.mode = "playing"
            return self.obey(orders.CarryOn())
        if button == "go" or self.game.races(self.match.state):
            self.called = self.is_watching
            self._look_again()
        return []

    def _chosen(self, actions: tuple[Action, ...] | None) -> list[Action]:
        if actions is None:
            return []
        if actions and isinstance(actions[0], orders.Order):
            return [left for order in actions for left in self.obey(order)]
        before = self.match.state
        if actions and self._play(actions):
            self.mode, face = "playing", next((told.face for told in actions if isinstance(told, Roll)), None)
            if self.eyes.rolls:
                self.eyes.rolls.entered = face
            # A picture bears out one answer. The next may be about what happened since.
            frame, self._frame = self._frame, None
            if frame is not None and not self.eyes.flaws:
                self.eyes.learn(frame, self.match.moves, self.game.settled(before, self.reading, actions), face)
        self.prompt()
        return []

    def _take_back(self, quietly: bool = False) -> bool:
        self._announcer.hush()
        if not self.match.moves:
            self._announcer.say(event("nothing_to_take_back"))
            return False
        later = self.match.state
        self.eyes.take_back(self.match.moves)
        self._frame = None
        self.match.take_back()
        self._keep(self.match)
        self._forget_rulings()
        self._drop_roll()
        self.corrections += 1
        self.mode = "playing" if self.blind or self.flaws else "putting_back"
        self._announcer.say(event("taken_back"))
        if not quietly:
            self._announcer.say(*self.game.put_back(later, self.match.state))
            self.prompt()
        return True

    def _overrule(self) -> None:
        self._unpause()
        fault = self.standing
        if not isinstance(fault, Fault):
            if isinstance(fault, Unsure | Question) or self._take_back(quietly=True):
                self.dialogue.ask(self.game.by_hand(self.match.state), "hand")
            return
        self._announcer.hush()
        self._announcer.say(event("overruled"))
        if fault.overruled:
            self._play(fault.overruled)
        self._believe()
        self._forget_rulings()
        self._overruled = fault
        self.corrections += 1
        self.prompt()

    def _believe(self) -> None:
        if self.reading is not None:
            self._referee.believe(self.match.state, self.reading)

    def _pause(self) -> None:
        if self.mode != "paused":
            self._mode_before_pause, self.mode = self.mode, "paused"
        self._announcer.hush()
        choices = (
            Choice(event("carry_on"), (orders.CarryOn(),)),
            Choice(event("leave_game"), (orders.LeaveGame(),)),
            Choice(event("start_over"), (orders.StartOver(),)),
            Choice(event("pair_a_phone"), (orders.CarryOn(), orders.Pair())),
            Choice(event("switch_off"), (orders.SwitchOff(),)),
        )
        self.dialogue.ask(Question(event("menu"), choices), "menu")

    def _unpause(self) -> None:
        if self.mode == "paused":
            self.mode, self.standing = self._mode_before_pause, None
            self.dialogue.close()

    def _roll_is_due(self) -> bool:
        if not self.game.faces() or self.match.is_over:
            return False
        return any(isinstance(a, Roll) for _, way in ways(self.game.by_hand(self.match.state)) for a in way)

    def _drop_roll(self) -> None:
        if self.eyes.rolls:
            self.eyes.rolls.pending = None

    def _forget_rulings(self) -> None:
        self.standing = self._seen = None
        self.called = False
        self.dialogue.close()

    def _look_again(self) -> None:
        self._settled, self._looks = False, 0
