import json

import pytest

from companion.announce.announcer import Announcer
from companion.demo.game import Demo
from companion.runtime import recording, reports
from companion.runtime.replay import replay
from tests.helpers import SEED, Ear

pytestmark = pytest.mark.slow


def play_until(demo, name):
    demo.table.open("flash")
    next(True for _ in demo.frames() if name in [event.name for event in demo.table.snapshot.said])


def test_a_report_replays_its_ruling_and_a_changed_ruling_is_noticed(taught):
    with Demo(box := taught("flash"), SEED).plugged_in() as demo:
        play_until(demo, "medal")
        assert not list(box.folder.rglob("frames")), "nothing is kept until the family asks"
        report = demo.table.snapshot.report.save(box)
    assert list(replay(report, Announcer(ear := Ear()))) == []
    assert "medal" in ear.names
    script = report / recording.SCRIPT
    script.write_text(script.read_text().replace('"name":"medal"', '"name":"hose_short"'))
    assert len(list(replay(report, Announcer()))) == 1


def test_reports_are_bounded(taught, monkeypatch):
    monkeypatch.setattr(reports, "MOST_REPORTS", 2)
    with Demo(box := taught("flash"), SEED).plugged_in() as demo:
        play_until(demo, "boards_seen")
        saved = [demo.table.snapshot.report.save(box) for _ in range(3)]
    assert recording.recordings_in(box.folder / "reports") == saved[1:]


def test_the_oldest_recording_makes_room_and_then_recording_stops_but_not_the_game(taught, tmp_path, monkeypatch):
    shelf = tmp_path / "recorded"
    (shelf / "0001").mkdir(parents=True)
    (shelf / "0001" / recording.SCRIPT).write_text(json.dumps({}))
    (shelf / "holiday.jpg").touch()
    box = taught("flash")
    limit = sum(path.stat().st_size for path in box.folder.glob("lessons/*/*/*")) + 1_500_000
    monkeypatch.setattr(recording, "MOST_RECORDED_BYTES", limit)
    with Demo(box, SEED, [ear := Ear()], shelf).plugged_in() as demo:
        play_until(demo, "medal")
    assert ear.names.count("trouble") == 1
    assert sorted(path.name for path in shelf.iterdir()) == ["0002", "holiday.jpg"]
    assert sum(path.stat().st_size for path in shelf.rglob("*") if path.is_file()) <= limit
