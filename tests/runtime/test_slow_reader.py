"""The practice table in front of a reader that takes its time, in the frames' own seconds."""

from collections import deque
from concurrent.futures import Executor, Future
from random import Random

import pytest

from companion.announce.announcer import Announcer
from companion.demo.game import Demo
from companion.runtime.table import Table, Workers
from companion.session import commands
from tests.helpers import SEED, Ear

pytestmark = pytest.mark.slow
FILM_FRAMES = 400


class SlowTable(Executor):
    """Each job is done only so many seconds after it was begun."""

    def __init__(self, box, game, seconds):
        self.ear, self._seconds, self.now, self._jobs, self._posted = Ear(), seconds, 0, deque(), deque()
        workers = Workers(self, None, self._posted.append)
        self.table = Table(box, Announcer(self.ear), Random(0), keeps=False, workers=workers)
        self.table.obey(commands.Begin(game, 3))

    def submit(self, work):
        self._jobs.append((self.now + self._seconds, work, future := Future()))
        return future

    def show(self, frame):
        self.table.watch(frame)
        self.wait_until(frame.seconds)

    def wait_until(self, seconds):
        while self._posted or (self._jobs and self._jobs[0][0] <= seconds):
            if self._posted:
                self.table.obey(self._posted.popleft())
            else:
                self.now, work, future = self._jobs.popleft()
                future.set_result(work())
        self.now = seconds


def faults(ear):
    return [heard.event for heard in ear.heard if heard.saying.cue.value == "fault"]


def test_a_short_film_comes_out_the_same_late_and_blames_nobody_when_keyframes_are_dropped(taught, monkeypatch):
    """Its family presses no button, and does not wait."""
    monkeypatch.setattr("companion.games.cat.practice.players.HASTE", 1)
    monkeypatch.setattr("companion.practice.script.Slips.__call__", lambda self, mistake: False)
    box = taught("cat")
    late, swamped = SlowTable(box, "cat", 0.7), SlowTable(box, "cat", 3)
    with Demo(box, SEED, [quick := Ear()]).plugged_in() as demo:
        demo.table.obey(commands.Begin("cat", 3))
        for _ in range(FILM_FRAMES):
            demo.table.see(frame := demo.family.capture())
            late.show(frame)
            swamped.show(frame)
            if demo.table.snapshot.mode == "over" or (
                demo.table.snapshot.moves > 24 and demo.table.session.match.roll_is_due
            ):
                break
        for _ in range(11):  # the table comes to rest
            frame = type(frame)(demo.family._sensor.expose(demo.family._resting()), frame.seconds + 0.2)
            for table in (late, swamped):
                table.show(frame)
    for table in (late, swamped):
        table.wait_until(10**6)
    truth = demo.table.snapshot.state

    def rolls(ear):
        return [heard.event for heard in ear.heard if heard.event.name == "rolled"]

    assert (rolls(late.ear), late.table.snapshot.state) == (rolls(quick), truth)
    assert len(rolls(quick)) > 8
    assert swamped.table.keyframe_counts[1] > 3
    assert (swamped.table.snapshot.state.fires, swamped.table.snapshot.state.space) == (truth.fires, truth.space)
    assert faults(late.ear) == faults(swamped.ear) == []


def test_a_press_is_answered_while_a_keyframe_is_being_read_and_is_about_the_table_after_it(taught):
    box = taught("flash")
    slow = SlowTable(box, "flash", 100)
    with Demo(box, SEED).plugged_in() as demo:
        demo.table.obey(commands.Begin("flash", 3))
        frames = [demo.family.capture() for _ in range(5)]
    for frame in frames[:3]:
        slow.show(frame)
    slow.ear.take()
    slow.table.obey(commands.Press("other"))
    assert (slow.table.is_idle, slow.ear.take()[-1]) == (False, "lay_boards")
    slow.table.obey(commands.Press("go"))
    slow.wait_until(1000)
    assert "seated" not in slow.ear.names, "that keyframe is from before the press"
    for frame in frames[3:]:
        slow.table.watch(frame)
    slow.wait_until(2000)
    assert "seated" in slow.ear.names
