"""The real loop and its threads, with devices that fail."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import Random
from unittest.mock import MagicMock

import numpy as np
import pytest

from companion.announce.announcer import Announcer
from companion.runtime import loop as looping
from companion.runtime.table import Table, Workers
from companion.session import commands
from hardware.cameras import Frame
from hardware.errors import DeviceError
from tests.helpers import Ear, until


class Flaky:
    def __init__(self):
        self.plugged, self.seconds, self.hang = False, 0, None

    def open(self):
        if not self.plugged:
            raise DeviceError("No camera. Plug it in.")

    def capture(self):
        self.open()
        if self.hang:
            self.hang.wait()
        time.sleep(0.01)
        self.seconds += 0.01
        return Frame(np.full((90, 160, 3), 128, np.uint8), self.seconds)

    def close(self):
        pass


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(looping, "RETRY_SECONDS", 0.01)
    monkeypatch.setattr(looping, "ROUNDS_SECONDS", 0.01)


@contextmanager
def running(box, camera, panel, clock=lambda: 0):
    ticks = iter(range(10**9))
    loop, ear = looping.Loop(lambda: clock() + next(ticks) / 10**4), Ear()
    # As in the appliance: a loop that read for itself would never get to the end of a camera's frames.
    workers = Workers(ThreadPoolExecutor(1), post=loop.post)
    table = Table(box, Announcer(ear), Random(0), workers=workers)
    loop.open_panel(table, panel)
    table.open("flash")
    thread = threading.Thread(target=loop.run, args=(table, camera, panel))
    thread.start()
    try:
        yield loop, table, ear
    finally:
        loop.stop()
        thread.join()
        workers.reader.shutdown()


def test_play_goes_on_by_buttons_without_the_camera_and_it_is_taken_back_when_it_returns(taught):
    with running(taught("flash"), camera := Flaky(), MagicMock(stuck=list)) as (loop, table, ear):
        until(lambda: "camera" in table.snapshot.troubles)
        loop.press("go", False)
        until(lambda: table.snapshot.moves == 1)
        for camera.plugged in (True, False, True):
            until(lambda: ("camera" not in table.snapshot.troubles) == camera.plugged)
    assert [name for name in ear.names if name.startswith("camera")] == ["camera_lost", "camera_back"] * 2
    assert table.snapshot.moves == 1


def test_a_hung_driver_is_announced_and_does_not_hold_up_the_buttons_or_the_end(taught):
    camera, now = Flaky(), [0]
    camera.plugged, camera.hang = True, threading.Event()
    with running(taught("flash"), camera, MagicMock(stuck=list), lambda: now[0]) as (loop, table, _):
        now[0] = looping.CAMERA_HUNG_SECONDS + 1
        until(lambda: "Restart me" in table.snapshot.troubles.get("camera", ""))
        loop.post(commands.Press("go"))
        until(lambda: table.snapshot.moves == 1)
    camera.hang.set()


def test_held_pins_are_tried_again_and_a_stuck_button_is_said_once(taught):
    panel = MagicMock(stuck=lambda: ["back"])
    panel.open.side_effect = [DeviceError("Pin 5 is held."), DeviceError("Pin 5 is held."), None]
    with running(taught("flash"), Flaky(), panel) as (_, _, ear):
        until(lambda: {"panel_back", "button_stuck"} <= set(ear.names))
    assert [ear.names.count(name) for name in ("panel_lost", "button_stuck")] == [1, 1]
