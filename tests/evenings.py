"""A session with no camera: it is shown readings."""

from dataclasses import replace

from companion.announce.announcer import Announcer, Wording
from companion.engine.rules import Event, Setup
from companion.engine.rulings import Throw
from companion.runtime.perception import ReaderEffect
from companion.session import commands
from companion.session.match import Match
from companion.session.state import Arm, Circumstances, Hush, Keep, Memory, Observation, Session
from companion.session.step import step
from tests.helpers import Ear

FRAME_SECONDS = 0.2


class Evening:
    def __init__(self, match):
        self.ear, self.heard, self.seconds = Ear(), [], 0.0
        self.announcer = Announcer(self.ear)
        self.announcer.wording = Wording(match.game)
        self.session = Session(match, Memory(match.game.referee(), sees_die=True))

    @classmethod
    def at(cls, game, state):
        return cls(Match(game, Setup(2), state, {}))

    @property
    def state(self):
        return self.session.match.state

    @property
    def faults(self):
        return [heard.event.name for heard in self.heard if heard.saying.cue.value == "fault"]

    def obey(self, given):
        if isinstance(given, Observation):
            self.seconds += FRAME_SECONDS
            given = replace(given, circumstances=replace(given.circumstances, seconds=self.seconds))
        (self.session, effects), self.left = step(self.session, given), []
        with self.announcer.batch():
            for effect in effects:
                if isinstance(effect, Event):
                    self.announcer.say(effect)
                elif isinstance(effect, Hush):
                    self.announcer.hush()
                elif isinstance(effect, commands.Repeat):
                    self.announcer.repeat(self.session.ruling)
                elif not isinstance(effect, Keep | ReaderEffect):
                    self.left.append(effect)
        self.heard += self.ear.heard
        return self.ear.take()

    def press(self, button, held=False):
        return self.obey(commands.Press(button, held))

    def look(self, reading, face=None, how="thrown", gap=False, side=None, dropped=(), before=(), **circumstances):
        """As long as the session wants to. `before` are throws that came ahead of this one."""
        arms = () if side is None else (Arm(side, ()),)
        first = Circumstances(fresh=True, gap=gap, arms=arms, dropped=dropped, **circumstances)
        said = self.obey(Observation(reading, first, throws=(*before, *([Throw(face, how, side)] if face else ()))))
        for _ in range(20):
            if self.session.wants_look:
                said += self.obey(Observation(reading, Circumstances(**circumstances)))
        return said

    def choose(self, name, **facts):
        asked = self.session.asked
        labels = [(choice.label.name, choice.label.facts) for choice in asked.question.choices]
        return self.obey(commands.Answer(asked.number, (labels.index((name, facts)),)))
