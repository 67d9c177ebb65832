"""How long a press waits during the slowest read, in real time, with each thread on a tenth of a core. Linux only."""

import multiprocessing
import os
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import cv2

from benchmarks import measures
from calibration.images import Image
from companion.announce.announcer import Announcement, Announcer
from companion.demo.game import teach_practice_box
from companion.games import NAMES, game_named, practice_of
from companion.practice.stage import Sensor
from companion.runtime.loop import Loop
from companion.runtime.table import Table, Workers
from companion.session import commands
from companion.storage.box import Box
from companion.vision.spec.sight import Silent
from hardware.cameras import Frame
from hardware.panel.keys import KeysPanel

SLOWDOWN, SECONDS = 10, 30
FRAME_SECONDS, TURN_SECONDS, PRESS_SECONDS = 0.2, 5, 0.25


class TurningTable:
    """It is turned round every few seconds, so that nothing of the last read can be used."""

    def __init__(self, table: Image) -> None:
        self._frames = [Sensor(seed).expose(table) for seed in range(2)]
        self._frames += [cv2.rotate(frame, cv2.ROTATE_180) for frame in self._frames]
        self._shown = 0

    def open(self) -> None:
        pass

    def capture(self) -> Frame:
        time.sleep(FRAME_SECONDS)
        self._shown, now = self._shown + 1, time.monotonic()
        return Frame(self._frames[self._shown % 2 + 2 * (int(now / TURN_SECONDS) % 2)], now)

    def close(self) -> None:
        pass


class Answers(threading.Event):
    def hear(self, announcement: Announcement) -> None:
        if announcement.repeated:
            self.set()

    def hush(self) -> None:
        pass


def waits(game: str, folder: Path) -> list[float]:
    """Seconds from each press during a read to its announcement."""
    teach_practice_box(box := Box(folder), game, 1, Silent())
    players, loop, answers, found = game_named(game).rules.PLAYERS[-1], Loop(), Answers(), list[float]()
    table = Table(box, Announcer(answers), Random(1), workers=Workers(ThreadPoolExecutor(1), None, loop.post))
    table.obey(commands.Begin(game, players))
    (practice := practice_of(game, 1, players)).arrange(table.snapshot.state)
    devices = TurningTable(practice.draw()), KeysPanel()
    busy = [multiprocessing.get_context("spawn").Process(target=_spin, daemon=True) for _ in range(SLOWDOWN - 1)]
    for process in busy:
        process.start()
    (running := threading.Thread(target=loop.run, args=(table, *devices))).start()
    for _ in range(round(SECONDS / PRESS_SECONDS)):
        time.sleep(PRESS_SECONDS)
        if not table.is_idle:
            answers.clear()
            pressed = time.monotonic()
            loop.press("other", False)
            answers.wait(SECONDS)
            found.append(time.monotonic() - pressed)
    loop.stop()
    running.join()
    for process in busy:
        process.kill()
    return found


def _spin() -> None:
    while True:
        pass


def main() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    measures.one_thread()
    for game in NAMES:
        with tempfile.TemporaryDirectory() as folder:
            found = waits(game, Path(folder))
        print(f"{game}: {len(found)} presses, median {statistics.median(found):.2f} s, worst {max(found):.2f} s")


if __name__ == "__main__":
    main()
