"""A session with no camera: it is shown readings."""

from companion.announce.announcer import Announcer, Wording
from companion.engine.rules import Setup
from companion.engine.rulings import Throw
from companion.table import orders
from companion.table.match import Match
from companion.table.runner import Runner
from companion.table.state import Circumstances, Memory, Seen, Session
from tests.helpers import Ear


class Evening:
    def __init__(self, match):
        self.ear, self.heard = Ear(), []
        self.announcer = Announcer(self.ear)
        self.announcer.wording = Wording(match.game)
        self.runner = Runner(self.announcer)
        self.runner.session = Session(match, Memory(match.game.referee(), sees_die=True))

    @classmethod
    def at(cls, game, state):
        return cls(Match(game, Setup(2), state, {}))

    @property
    def session(self):
        return self.runner.session

    @property
    def state(self):
        return self.session.match.state

    @property
    def faults(self):
        return [heard.event.name for heard in self.heard if heard.saying.cue.value == "fault"]

    def obey(self, given):
        with self.announcer.batch():
            self.left = self.runner.feed(given)
        self.heard += self.ear.heard
        return self.ear.take()

    def press(self, button, held=False):
        return self.obey(orders.Press(button, held))

    def look(self, reading, face=None, how="thrown", lapse=False, **circumstances):
        """As long as the session wants to."""
        first = Circumstances(fresh=True, lapse=lapse, **circumstances)
        said = self.obey(Seen(reading, first, die=face and Throw(face, how)))
        for _ in range(20):
            if self.session.wants_look:
                said += self.obey(Seen(reading, Circumstances(**circumstances)))
        return said

    def choose(self, name, **facts):
        asked = self.session.asked
        labels = [(choice.label.name, choice.label.facts) for choice in asked.question.choices]
        return self.obey(orders.Answer(asked.number, (labels.index((name, facts)),)))
