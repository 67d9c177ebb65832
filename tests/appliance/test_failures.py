"""One failure stays one failure: it is announced and logged, and the game reaches its end."""

import shutil
import threading
from unittest.mock import MagicMock

import pytest

from companion import games
from companion.announce.outlets import Buzzer, Speaker
from companion.demo.family import Family
from companion.runtime import loop
from companion.runtime.motion_gate import MotionGate
from companion.session import commands
from companion.teaching import model_store
from companion.teaching.examples import Example, ExampleFolder
from companion.teaching.subjects import sight_of
from companion.vision.dice.reader import DieReader
from tests.appliance.running import running
from tests.helpers import until

pytestmark = pytest.mark.slow


class Injected(Exception):
    pass


def failing(monkeypatch, owner, name, times=10**9):
    sound, left = getattr(owner, name), iter(range(times))

    def fail(*arguments, **options):
        if next(left, None) is not None:
            raise Injected
        return sound(*arguments, **options)

    monkeypatch.setattr(owner, name, fail)


def is_logged(caplog):
    return any(record.exc_info and record.exc_info[0] is Injected for record in caplog.records)


def part_of(box, game, part):
    if part == "reader":
        return type(sight_of(game).reader(model_store.model_of(box, game))), "follow"
    others = {"die": (DieReader, "follow"), "gate": (MotionGate, "watch")}
    return others.get(part) or (games.game_named(game).referee, "judge")


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(loop, "RETRY_SECONDS", 0.05)
    monkeypatch.setattr(loop, "ROUNDS_SECONDS", 0.05)


@pytest.mark.parametrize(
    ("game", "part"),
    [
        *(
            pytest.param(game, part, marks=[pytest.mark.long] * (game != "cat"))
            for game in games.NAMES
            for part in ("reader", "referee")
        ),
        *(("cat", part) for part in ("die", "gate")),
    ],
)
def test_judging_that_always_fails_is_told_once_and_the_game_is_played_by_hand(taught, monkeypatch, caplog, game, part):
    box = taught(game)
    failing(monkeypatch, *part_of(box, game, part))
    monkeypatch.setattr(Family, "_act", lambda self, beat: self._rest(1))  # they leave the buttons to the test
    with running(box.folder, camera="practice", game=game, players=2) as companion:
        until(lambda: "judging" in companion.troubles)
        companion.play_by_hand()
    assert (companion.ear.names.count("judging_lost"), is_logged(caplog)) == (1, True)


def test_judging_that_failed_once_comes_back(taught, monkeypatch):
    box = taught("flash")
    failing(monkeypatch, *part_of(box, "flash", "reader"), times=1)
    with running(box.folder, camera="practice", game="flash", players=2) as companion:
        # The scene is published after the words.
        until(lambda: "camera_back" in companion.ear.names and "judging" not in companion.snapshot.troubles)
        assert (companion.troubles, companion.snapshot.session.memory.blind) == ({}, False)


@pytest.mark.parametrize("step", ["open", "capture"])
def test_a_camera_that_raises_is_opened_again(taught, monkeypatch, caplog, step):
    failing(monkeypatch, Family, step, times=2)
    with running(taught("flash").folder, camera="practice", game="flash", players=2) as companion:
        until(lambda: "camera_back" in companion.ear.names)
    assert (companion.ear.names.count("camera_lost"), is_logged(caplog)) == (1, True)


@pytest.mark.parametrize(
    ("part", "told"),
    [
        ("buttons", "panel_lost"),
        pytest.param("lights", "failure", marks=pytest.mark.long),
        ("tunes", "failure"),
        pytest.param("speech", "failure", marks=pytest.mark.long),
        ("loader", "failure"),
        ("examples", "failure"),
        ("page", "failure"),
        ("order", "failure"),
    ],
)
def test_a_device_or_worker_that_raises_is_told_of_and_the_game_ends(taught, monkeypatch, caplog, part, told):
    box = taught("flash")
    workers = {"tunes": (Buzzer, "_play"), "speech": (Speaker, "_speak"), "loader": (model_store, "model_of", 1)}
    if part in workers:
        failing(monkeypatch, *workers[part])
    with running(box.folder, speaks=part == "speech") as companion:
        if part == "buttons":
            companion.panel.stuck = MagicMock(side_effect=[Injected, *[[]] * 10_000])
        elif part == "lights":
            companion.panel.show.side_effect = Injected
        elif part == "examples":
            failing(monkeypatch, ExampleFolder, "keep")
            model_store.examples_of(box, "flash").change_soon([], [Example(1, "", None, "", 1)])
        elif part == "page":
            failing(monkeypatch, type(companion.appliance.context.pairing), "__len__", 1)
            assert "went wrong" in companion.phone.get("/api/maintenance").json()["error"]
        elif part == "order":
            failing(monkeypatch, type(companion.appliance.table), "_follow", 1)
            companion.appliance.loop.post(commands.Repeat())
        until(lambda: "camera" in companion.snapshot.troubles)
        companion.begin("flash")
        until(lambda: told in companion.ear.names)
        companion.play_by_hand()
    assert (companion.ear.names.count(told), is_logged(caplog)) == (1, True)


def test_the_loop_goes_on_while_a_lesson_is_learnt_again(taught, monkeypatch):
    box, may_end = taught("flash"), threading.Event()
    model, beats = model_store.model_of(box, "flash"), []
    shutil.rmtree(box.folder / "cache")
    monkeypatch.setattr(loop.service, "notify", beats.append)

    def learn(box, subject, folder, progress):
        progress.step("Looking at the tiles")
        assert may_end.wait(120)
        return model

    monkeypatch.setattr(model_store, "_learn_again", learn)
    with running(box.folder) as companion:
        assert until(lambda: companion.snapshot.learning).doing == "Looking at the tiles"  # before anybody asks
        companion.appliance.loop.post(commands.Begin("flash", 2))
        until(lambda: "one_moment" in companion.ear.names)
        companion.appliance.loop.press("back", False)
        until(lambda: companion.snapshot.asked and not companion.snapshot.waiting)
        companion.appliance.loop.post(commands.Begin("flash", 3))
        beats.clear()
        until(lambda: beats.count("WATCHDOG=1") > 3 and companion.snapshot.waiting)
        may_end.set()
        until(lambda: companion.snapshot.mode == "playing" and not companion.snapshot.learning)
    assert (companion.snapshot.setup.players, companion.ear.names.count("game_begins")) == (3, 1)
    assert (box.folder / "cache/flash.npz").exists()
