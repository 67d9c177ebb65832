"""A real process is killed in mid-game, again and again."""

import json
import subprocess
import sys
import time
from random import Random

import pytest

from companion.games import NAMES
from companion.session.journal import last_saved
from companion.storage.serialising import line

pytestmark = pytest.mark.slow
# It plays by the buttons, as fast as it can, so that most of its time goes into saving and announcing.
PLAYER = """
import os, sys
from pathlib import Path
from random import Random
from companion.storage.box import Box
from companion.announce.announcer import Announcer
from companion.session import commands
from companion.storage.serialising import line
from companion.runtime.table import Table

class Mouth:
    def hush(self): pass
    def hear(self, announcement):
        if table.session.match:
            os.write(1, line([announcement.event.name, len(table.session.match.lines), table.session.match.lines[-1]]))

game, chance = sys.argv[2], Random(sys.argv[3])
table = Table(Box(Path(sys.argv[1])), Announcer(Mouth()), chance)
table.obey(commands.Health("camera", "unplugged"))
table.open(game, 3)
if table.session.match is None:
    table.obey(commands.Press("go"))
while table.snapshot.mode != "over":
    table.obey(commands.Press(chance.choice(["go"] * 4 + ["other"] * 5 + ["back"])))
sys.stdin.read()
"""


@pytest.mark.parametrize("kills", [3, pytest.param(34, marks=pytest.mark.long)])
@pytest.mark.parametrize("game", NAMES)
def test_it_resumes_with_every_announced_move(taught, game, kills):
    box, chance, saved = taught(game), Random(game), None
    for kill in range(kills):
        command = [sys.executable, "-c", PLAYER, box.folder, game, str(kill)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as player:
            first = player.stdout.readline()
            time.sleep(chance.uniform(0, 0.03))
            player.kill()
            heard = [json.loads(told) for told in [first, *player.stdout]]
        if saved and saved.moves and not saved.is_over:
            assert heard[0][:2] in (["resumed", len(saved.lines)], ["journal_damaged", len(saved.lines)])
        saved = last_saved(box).match
        for _, count, move in heard:
            assert json.loads(line(saved.lines[count - 1])) == move
