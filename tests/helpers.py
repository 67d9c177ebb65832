import os
import subprocess
import sys
import time

from companion.engine.answers import ways
from companion.engine.rules import Roll, Setup
from companion.engine.rulings import RollForUs
from companion.games import game_named
from companion.session.journal import Journals
from companion.teaching.model_store import model_of

SEED = 1
PATIENCE_SECONDS = int(os.environ.get("TEST_PATIENCE_SECONDS", 120))
COMPANION = [sys.executable, "-m", "companion"]


class Ear:
    """Hears all that is announced."""

    def __init__(self):
        self.heard = []
        self.hushes = 0

    def hear(self, announcement):
        self.heard.append(announcement)

    def hush(self):
        self.hushes += 1

    @property
    def names(self):
        return [heard.event.name for heard in self.heard]

    def take(self):
        names, self.heard = self.names, []
        return names


def run(*arguments, **options):
    return subprocess.run([*COMPANION, *map(str, arguments)], capture_output=True, text=True, timeout=280, **options)


def until(happened, seconds=PATIENCE_SECONDS):
    """Waits on another thread or process. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := happened()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def setup_of(box, name, players):
    return Setup(players, game_named(name).taught(model_of(box, name)))


def random_move(game, state, chance):
    """One of the ways that the family could enter by hand."""
    actions = chance.choice([actions for _, actions in ways(game.by_hand(state)) if actions])
    return [Roll(chance.choice(list(game.faces()))) if isinstance(a, RollForUs) else a for a in actions]


def press_through(demo, path):
    """Takes these choices with Other and Go alone."""
    for index in path:
        asked = demo.table.snapshot.asked
        count = len(asked.question.choices)
        for button in [("go", "other")[index]] if count == 2 else ["other"] * (index - asked.offered) + ["go"]:
            demo.press(button)


def keep(box, match):
    """As the box's newest journal."""
    (journals := Journals(box)).begin(match.lines)
    journals.save()
    return journals.current.path
