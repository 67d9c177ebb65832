import json
import os
import re
import shutil
import signal
import subprocess
from random import Random

import cv2
import pytest
from typer.testing import CliRunner

from companion.cli.main import app
from companion.games import NAMES
from companion.games.flash.practice.layout import joining
from companion.games.flash.practice.players import FlashPractice
from companion.practice.hands import Hand
from tests.helpers import COMPANION, SEED, run

pytestmark = pytest.mark.slow


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def table_with_hose():
    practice = FlashPractice(SEED, 2)
    board = practice.boards[0]
    end, board.nozzle = board.start, True
    for _ in range(board.places):
        board.tiles.append(joining(end, practice.pile))
        end = board.tiles[-1].ends[1]
    return practice.draw()


def test_the_demo_plays_a_whole_game_and_leaves_pictures(tmp_path):
    done = run("demo", "--seed", 2, "--players", 3, "--json", "--draw", tmp_path)
    assert done.returncode == 0, done.stderr
    assert lines(done)[-1]["event"] == "game_over"
    assert len(list(tmp_path.glob("*.jpg"))) > 6


@pytest.mark.parametrize("command", [[], ["play"], ["calibrate", "lens"]])
def test_help(command):
    shown = CliRunner().invoke(app, [*command, "--help"])
    assert (shown.exit_code, "Usage" in shown.output) == (0, True), shown.exception


def test_a_terminal_that_knows_only_ascii_is_no_error(tmp_path):
    done = run("calibrate", "sheet", tmp_path / "Zoë.pdf", env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert (done.returncode, "Zo\\xeb.pdf" in done.stdout) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["read", "cat", "a.jpg"], "has not been taught cat. .* companion teach cat"),
        (["read", "flesh", "a.jpg"], "did you mean 'flash'"),
        (["teach", "flash", "nowhere"], "no lesson folder nowhere"),
        (["teach", "flash", "."], "has no "),
        (["play", "flash"], "no Pi camera here|No Pi camera"),
        (["play", "cat", "--camera", "."], "no photos|not been taught"),
        (["play", "flash", "--camera", "usb:x"], "first USB camera is usb:0"),
        (["play", "flash", "--camera", "gone.mp4"], "no camera, video or folder gone.mp4"),
        (["play", "flash", "--camera", "box/box.json"], "not a video"),
        (["play", "flash", "--players", "5"], "for 2 to 4 players"),
        (["calibrate", "lens", "a.jpg"], "Too few"),
        (["restore", "box/box.json"], "not a backup"),
    ],
)
def test_bad_input_gets_a_message_and_no_traceback(taught, tmp_path, arguments, said):
    done = run(*arguments, "--box", taught("flash").folder, cwd=tmp_path, stdin=subprocess.DEVNULL)
    assert done.returncode == 1
    assert re.search(said, done.stderr), done.stderr
    assert "Traceback" not in done.stderr


def test_one_bad_photo_does_not_stop_the_others(taught, tmp_path):
    cv2.imwrite(str(good := tmp_path / "good one.jpg"), table_with_hose())
    (bad := tmp_path / "bad.jpg").write_bytes(b"no photo")
    box = taught("flash").folder
    done = run("read", "flash", "--box", box, "--json", "--draw", tmp_path / "drawn", bad, good)
    assert done.returncode == 1
    assert "bad.jpg is damaged" in lines(done)[0]["error"]
    assert sorted(board["verdict"] for board in lines(done)[1]["boards"]) == ["complete", "short"]
    assert [path.name for path in (tmp_path / "drawn").iterdir()] == ["good one-read.jpg"]
    assert "reaches the fire" in run("read", "flash", "--box", box, good).stdout


def test_a_folder_of_photos_is_watched_and_played(taught, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    empty = FlashPractice(SEED, 2).draw()
    for number, image in enumerate([empty, table_with_hose()]):
        cv2.imwrite(str(photos / f"{number}.jpg"), image)
    arguments = ["--camera", photos, "--port", 0, "--box", taught("flash").folder, "--json"]
    done = run("play", "flash", *arguments, stdin=subprocess.DEVNULL)
    assert "medal" in [line["event"] for line in lines(done)], done.stderr
    for number in (1, 2):
        shutil.copy(photos / "0.jpg", photos / f"{number}.jpg")
    Hand(Random(0)).draw(empty, (900, 560))
    cv2.imwrite(str(photos / "3.jpg"), empty)
    assert lines(run("watch", photos, "--json"))[2:] == [{"frame": 2, "table": "still"}, {"frame": 3, "table": "busy"}]


@pytest.mark.parametrize("way_out", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_the_buzzer_is_silent_and_the_pins_are_free_on_every_way_out(taught, way_out):
    script = """
import atexit
from gpiozero.pins.mock import MockFactory, MockPWMPin
from hardware.panel import gpio
from companion.cli.main import main
pins = MockFactory(pin_class=MockPWMPin)
gpio.header_pins = lambda: pins
buzzer = pins.pin(12)
atexit.register(lambda: print("left", buzzer.state == 0, any(pins._reservations.values())))
main()
"""
    command = [COMPANION[0], "-c", script, "play", "--port", "0", "--box", taught("flash").folder, "--json"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as play:
        try:
            assert any("camera_lost" in line for line in play.stdout)
        finally:
            play.send_signal(way_out)
        assert play.stdout.read().splitlines()[-1] == "left True False"
    assert play.returncode == 0


def test_the_doctor_reports_missing_hardware_and_times_a_ruling(taught):
    done = run("doctor", "--json", "--box", taught("flash").folder, stdin=subprocess.DEVNULL)
    checks = {check["name"]: check for check in json.loads(done.stdout)["checks"]}
    assert done.returncode == 1
    assert [checks[name]["status"] for name in ("camera", "panel", *NAMES[:2])] == ["failed", "failed", "ok", "skipped"]
    assert all(check["mend"] for check in checks.values() if check["status"] == "failed")
    assert checks["speed"]["milliseconds"] > 0


@pytest.mark.long
def test_a_zipped_report_replays_and_a_zipped_lesson_teaches(tmp_path, request):
    stored = request.config.rootpath / "tests/formats/box-2/reports"
    report = shutil.make_archive(tmp_path / "report", "zip", stored, "0001")
    done = run("replay", report, "--json")
    assert (done.returncode, bool(lines(done))) == (0, True), done.stderr
    lesson = shutil.make_archive(tmp_path / "lesson", "zip", stored / "0001/box/lessons", "cat")
    assert run("teach", "cat", lesson, "--box", tmp_path / "box").returncode == 0
    assert (tmp_path / "box/lessons/cat/1/lesson.toml").exists()
