"""One measurement each. They share a folder: its `lessons`, the `box` taught from them, and `frames` of one game."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import cv2

from calibration.images import jpeg_bytes
from calibration.photos import load_photo, photos_in
from companion.demo.game import Demo
from companion.engine.rulings import Unsure
from companion.games import game_named, practice_of
from companion.session import commands
from companion.storage.box import Box
from companion.storage.saving import save_bytes
from companion.teaching import model_store
from companion.vision.motion.stillness import Watcher
from companion.vision.spec.sight import Silent
from companion.web.context import AppContext
from companion.web.pairing import Pairing
from companion.web.server import listen, serving

KEPT_FRAMES, KEPT_EVERY_MOVES = 4, 4


@dataclass
class Played:
    agreed: bool = False
    moves: int = 0
    mistakes: int = 0
    doubts: int = 0
    megabytes: int = 0
    looks: list[float] = field(default_factory=list)  # seconds for each still frame that was judged anew
    racing: list[float] = field(default_factory=list)  # for each busy one that was read, as in Flash's race
    glances: list[float] = field(default_factory=list)  # and for each that was only watched


def one_thread() -> None:
    cv2.setNumThreads(1)


def write_lessons(game: str, seed: int, folder: Path) -> None:
    chosen = game_named(game)
    practice_of(game, seed, chosen.rules.PLAYERS[0]).write_lessons(folder / "lessons")


def teach(game: str, folder: Path) -> tuple[float, int]:
    """Seconds for the game itself, and megabytes with its die."""
    seconds = {
        lesson.name: _timed(partial(model_store.teach, Box(folder / "box"), lesson.name, lesson, Silent()))
        for lesson in sorted((folder / "lessons").iterdir())
    }
    return seconds[game], _peak_megabytes()


def play(game: str, seed: int, folder: Path) -> Played:
    """A whole game with the page served. The pretend family is in the memory, but not in the times."""
    box, played, standing = Box(folder / "box"), Played(), None
    players, watcher = game_named(game).rules.PLAYERS, Watcher()
    with Demo(box, seed).plugged_in() as demo, listen("127.0.0.1", 0) as listener:
        table = demo.table
        with serving(AppContext(table, table.obey, Pairing(box)), listener, "127.0.0.1"):
            table.obey(commands.Begin(game, players[-seed % len(players)]))
            while table.snapshot.mode != "over" and not demo.family.disagreements:
                frame, looks, before = demo.family.capture(), table.snapshot.looks, table.session
                seconds = _timed(partial(table.see, frame))
                if not watcher.is_still(frame.image, frame.seconds) and table.session is not before:
                    played.racing.append(seconds)
                elif table.snapshot.looks != looks:
                    played.looks.append(seconds)
                    number, between = divmod(table.snapshot.moves, KEPT_EVERY_MOVES)
                    if not between and 0 < number <= KEPT_FRAMES:
                        save_bytes(folder / "frames" / f"{number}.jpg", jpeg_bytes(frame.image))
                elif table.session is before:
                    played.glances.append(seconds)
                now = table.session.memory and table.session.memory.standing
                played.doubts += isinstance(now, Unsure) and now is not standing
                standing = now
    played.agreed, played.moves = not demo.family.disagreements, table.snapshot.moves
    played.mistakes, played.megabytes = demo.family.mistakes_caught.total(), _peak_megabytes()
    return played


def read_cold(game: str, folder: Path) -> list[float]:
    reader = model_store.reader_of(Box(folder / "box"), game)
    return _each_frame(folder, lambda path: reader.read(load_photo(path).image))


def sift(folder: Path) -> list[float]:
    """The yardstick: the first step of the textbook method, before any matching."""
    return _each_frame(folder, lambda path: cv2.SIFT.create().detectAndCompute(load_photo(path).image, None))


def until_ready(game: str, folder: Path) -> float:
    play = ["play", game, "--players", "2", "--camera", folder / "frames", "--port", "0", "--box", folder / "box"]
    return until_line([*play, "--json"], "game_begins")


def until_line(arguments: Iterable[object], wanted: str) -> float:
    """Processor seconds from starting the command until it prints that."""
    command = [sys.executable, "-m", "companion", *map(str, arguments)]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet, text=True) as process:
        if not any(wanted in line for line in process.stdout or ()):
            raise RuntimeError(f"{command} never printed {wanted!r}")
        os.kill(process.pid, 9)
        usage = os.wait4(process.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime


def _each_frame(folder: Path, work: Callable[[Path], object]) -> list[float]:
    return [_timed(partial(work, path)) for path in photos_in(folder / "frames")]


def _timed(work: Callable[[], object]) -> float:
    began = time.thread_time()
    work()
    return time.thread_time() - began


def _peak_megabytes() -> int:
    # getrusage would count the parent's peak too.
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return round(int(kilobytes) * 1024 / 10**6)
