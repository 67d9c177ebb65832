"""Seconds of speech over a demo game, at each level of the voice: python -m benchmarks.speech [SEED]"""

import json
import subprocess
import sys
import tempfile
import threading
import wave
from functools import cache
from pathlib import Path

from companion.engine.saying import LEVELS
from companion.games import NAMES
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


def main(seed: str = "3") -> None:
    for game in NAMES:
        for level in LEVELS:
            demo = [sys.executable, "-m", "companion", "demo", game, "--seed", seed, "--voice", level, "--json"]
            lines = [*map(json.loads, subprocess.run(demo, capture_output=True, check=True).stdout.splitlines())]
            spoken, written = (sum(seconds(line[field]) for line in lines) for field in ("spoken", "text"))
            print(f"{game}, {level}: {spoken:.0f} s, {spoken / written:.0%} of the {written:.0f} s that all would take")


if __name__ == "__main__":
    main(*sys.argv[1:2])
