"""A correction saves a report, which fails until the misread is gone."""

import shutil
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

from calibration.images import jpeg_bytes
from calibration.photos import load_photo
from companion.announce.announcer import Announcer
from companion.games import practice_of
from companion.games.cat.reader import HouseReader
from companion.games.cat.rules import Move
from companion.practice.stage import Sensor
from companion.runtime.agreement import disagreements
from companion.runtime.recording import recordings_in
from companion.runtime.replay import replay
from companion.runtime.reports import FamilyWord, version
from companion.runtime.table import Table
from companion.session import commands
from companion.settings import change_settings
from companion.storage.archives import as_folder
from hardware.cameras import Frame
from tests.helpers import SEED, run
from tests.web.conftest import home, phone, stranger  # noqa: F401

pytestmark = pytest.mark.slow
TESTS = Path(__file__).parents[1]
KEPT = [
    path for path in sorted([*TESTS.glob("reports/*"), *TESTS.glob("formats/box-4/reports/*")]) if path.suffix != ".md"
]


@pytest.mark.parametrize("report", KEPT, ids=lambda path: path.name)
def test_the_companion_agrees_with_the_family(report, tmp_path):
    copy = shutil.copytree(report, tmp_path / "report") if report.is_dir() else report
    with as_folder(copy) as folder:
        assert list(disagreements(folder, Announcer())) == []


class CatGame:
    """The house is set up, and the first player has rolled two steps."""

    def __init__(self, box):
        self.table, self.practice, self.seconds = Table(box, Announcer(), Random(0)), practice_of("cat", SEED, 2), 0
        self.table.obey(commands.Begin("cat", 2))
        self.sensor, fires = Sensor(SEED), (None,) * 6 + ("large", "small", "small")
        self.show(fires=fires, phase="rolling")
        self.tell("face", face="move-2")

    def show(self, **changes):
        self.practice.arrange(replace(self.table.snapshot.state, **changes))
        picture = self.practice.draw()
        for _ in range(8):
            self.seconds += 0.2
            self.table.see(Frame(self.sensor.expose(picture), self.seconds))

    def tell(self, name, **facts):
        self.table.obey(commands.Tell())
        self.choose(name, **facts)

    def choose(self, name, **facts):
        asked = self.table.snapshot.asked
        labels = [(choice.label.name, choice.label.facts) for choice in asked.question.choices]
        self.table.obey(commands.Answer(asked.number, (labels.index((name, facts)),)))

    @property
    def report(self):
        return self.table.box.folder / "reports" / self.table.snapshot.reported


def misreading(patch, space):
    """The firefighter on space 2 is read as on that one."""
    follow = HouseReader.follow

    def misread(self, frame):
        reading = follow(self, frame)
        return replace(reading, firefighter=space) if reading.firefighter == 2 else reading

    patch.setattr(HouseReader, "follow", misread)


@pytest.mark.parametrize("space", [3, pytest.param(0, marks=pytest.mark.long)], ids=["a false fault", "a missed move"])
def test_a_misread_fails_its_report_until_it_is_gone(taught, monkeypatch, space):
    game = CatGame(taught("cat"))
    with monkeypatch.context() as patch:
        misreading(patch, space)
        game.show(space=2)
        if space:
            assert game.table.snapshot.fault.name == "wrong_steps"
            game.table.obey(commands.Press("go", held=True))
        else:
            game.tell("done")
            assert game.table.session.match.actions == (Move(2),)
        word = FamilyWord.of(game.report)
        assert (word.version, word.subject, word.no_fault) == (version(), "cat", "wrong_steps" if space else None)
        assert list(replay(game.report, Announcer())) == []
        assert len(list(disagreements(game.report, Announcer()))) == 1
    assert list(disagreements(game.report, Announcer())) == []


@pytest.mark.long
def test_a_correction_of_several_steps_is_one_report_with_its_outcome(taught):
    game = CatGame(taught("cat"))
    game.show(space=2)
    before = recordings_in(game.table.box.folder / "reports")
    game.table.obey(commands.Overrule())
    game.table.obey(commands.TakeBack())
    game.tell("face", face="move-3")
    assert recordings_in(game.table.box.folder / "reports") == [*before, game.report]
    assert FamilyWord.of(game.report).journal[-1] == {"play": [["Roll", {"face": "move-3"}]]}
    done = run("replay", game.report, "--corrected")
    assert (done.returncode, done.stderr.startswith("Still wrong")) == (1, True)


def test_a_report_holds_one_minute(taught):
    game = CatGame(taught("cat"))
    for space in (2, 0, 2):
        game.seconds += 35
        game.show(space=space)
    report = game.table.snapshot.report
    assert 30 < game.seconds - report.first.circumstances.seconds < 62


@pytest.mark.long
def test_set_up_can_record_whole_games(taught):
    change_settings(box := taught("cat"), {"record": True})
    CatGame(box).show(space=2)
    assert list(replay(box.folder / "recordings", Announcer())) == []


def test_check_saves_what_the_family_says_and_the_page_gets_its_pictures_and_note(phone, home):  # noqa: F811
    photo = jpeg_bytes(practice_of("flash", SEED, 2).draw())
    checked = phone.post("/api/check/flash", content=photo).json()
    assert [statement["read"] for statement in checked["statements"]] == ["short", "short"]
    for answers, wrong in ((["short", "complete"], "boards.1.verdict"), ([], "reads as it did")):
        address = phone.post("/api/check/flash/wrong", json={"check": checked["check"], "answers": answers}).json()[
            "report"
        ]
        folder = home.table.box.folder / address.removeprefix("/api/")
        assert [wrong in found for found in disagreements(folder, Announcer())] == [True]
    phone.post(f"{address}/note", json={"note": "<b>Zoë</b>"})
    listed = phone.get("/api/reports").json()[0]
    assert (listed["note"], listed["pictures"]) == ("<b>Zoë</b>", len(list(folder.rglob("*.jpg"))))
    assert phone.get(f"{address}/{listed['pictures'] - 1}.jpg").headers["content-type"] == "image/jpeg"
    assert load_photo(folder / "frames/00001.jpg").image.shape[1] == 1920
