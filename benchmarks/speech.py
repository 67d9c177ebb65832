"""Seconds of speech over a demo game, at each level of the voice: python -m benchmarks.speech [SEED]"""

import shutil
import sys
import tempfile
import threading
import wave
from functools import cache
from pathlib import Path

from companion.announce.announcer import Announcement
from companion.announce.narrator import Narrator
from companion.demo.game import Demo, teach_practice_box
from companion.engine.saying import LEVELS, PLAYER_LEVELS
from companion.games import NAMES, game_named
from companion.session import commands
from companion.settings import change_settings
from companion.storage.box import Box
from companion.vision.spec.sight import Silent
from hardware.voice import Utterance, speak


@cache
def seconds(text: str) -> float:
    """As espeak-ng speaks it."""
    if not text:
        return 0
    with tempfile.TemporaryDirectory() as folder:
        speak(Utterance(text), threading.Event(), path := Path(folder, "said.wav"))
        with wave.open(str(path)) as sound:
            return float(sound.getnframes() / sound.getframerate())


class Listening:
    def __init__(self, narrator: Narrator) -> None:
        self._narrator, self.spoken, self.written = narrator, 0.0, 0.0

    def hear(self, announcement: Announcement) -> None:
        self.spoken += seconds(self._narrator.words(announcement))
        self.written += seconds(announcement.saying.text)

    def hush(self) -> None:
        pass


def main(seed: str = "3") -> None:
    """On a first evening, with all players at one level; or with none, at each level of the voice."""
    for game in NAMES:
        allowed = game_named(game).rules.PLAYERS
        players = allowed[int(seed) % len(allowed)]
        with tempfile.TemporaryDirectory() as folder:
            teach_practice_box(taught := Box(Path(folder, "taught")), game, int(seed), Silent())
            for level in (*LEVELS, *PLAYER_LEVELS):
                voice, levels = (level, []) if level in LEVELS else (LEVELS[0], [level] * players)
                box = Box(shutil.copytree(taught.folder, Path(folder, level)))  # with no records yet
                change_settings(box, {"voice": voice, "levels": levels})
                listening = Listening(Narrator(voice, [(str(seat), one) for seat, one in enumerate(levels)]))
                with Demo(box, int(seed), [listening]).plugged_in() as demo:
                    demo.table.obey(commands.Begin(game, players))
                    list(demo.frames())
                print(f"{game}, {level}: {listening.spoken:.0f} of {listening.written:.0f} s", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:2])
