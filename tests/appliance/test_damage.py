"""It comes up whatever is damaged, names it, and loses nothing else."""

import errno
import json
import os
import re
import shutil
import tempfile
from random import Random

import numpy as np
import pytest

from calibration.lens import Lens
from companion.announce.announcer import Announcer
from companion.runtime.table import Table
from companion.session import commands
from companion.session.records import GameRecords, Records
from companion.settings import change_settings, load_settings
from companion.storage.box import Box
from companion.teaching import model_store
from companion.teaching.draft import Draft
from companion.teaching.examples import Example
from companion.web.pairing import Pairing
from tests.appliance.running import running
from tests.helpers import until

pytestmark = pytest.mark.slow
WAYS = {
    "empty": lambda content: b"",
    "zeroed": lambda content: bytes(len(content)),
    "cut short": lambda content: content[: len(content) * 3 // 4],
    "misspelt": lambda content: re.sub(rb"([a-z])([a-z])", rb"\2\1", content, count=1),
}
JOURNAL, PHOTO = "journals/000001.jsonl", "lessons/cat/1/house.jpg"
# Each file, its trouble's key, and the way that is tried outside the long tests.
FILES = {
    "box.json": ("box", "empty"),
    "settings.toml": ("settings", "misspelt"),
    "lens.json": ("lens", None),  # without it, the lesson is learnt again
    "phones.json": ("phones", "cut short"),
    "records.json": ("records", "misspelt"),
    "drafts/flash/draft.json": ("draft:flash", "cut short"),
    JOURNAL: ("journal", "zeroed"),
    "lessons/cat/1/lesson.toml": ("lesson:cat", "misspelt"),
    PHOTO: ("lesson:cat", "cut short"),
    "lessons/cat/1/examples/000001.json": ("examples:cat", "empty"),
}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    return {
        name: path.read_bytes() for path in files if not (name := str(path.relative_to(folder))).startswith("cache")
    }


@pytest.fixture(scope="module")
def whole(taught_folder, tmp_path_factory):
    box = Box(shutil.copytree(taught_folder("cat"), tmp_path_factory.mktemp("whole") / "box"))
    shutil.rmtree(box.folder / "lessons/cat-die")
    change_settings(box, {"volume": 30, "names": ["Zoë", "Papa"]})
    box.keep_lens(Lens(640, 480, 500, 500, 320, 240, (0.1, 0, 0, 0, 0)))
    model_store.examples_of(box, "cat").keep([Example(1, "small", np.zeros((9, 9, 3), np.uint8), "", 1)])
    (box.folder / "records.json").write_text(Records(games={"cat": GameRecords(played=2)}).model_dump_json(indent=1))
    Draft.begin(box, "flash")
    (pairing := Pairing(box)).by_token(pairing.token)
    table = Table(box, Announcer(), Random(0))
    for order in (commands.Health("camera", "unplugged"), commands.Begin("cat", 2), *[commands.Press("go")] * 3):
        table.obey(order)
    assert table.snapshot.moves
    return box.folder


@pytest.fixture
def folder(whole, tmp_path):
    return shutil.copytree(whole, tmp_path / "box")


@pytest.mark.parametrize(
    ("file", "way"),
    [
        pytest.param(file, way, marks=[pytest.mark.long] * (way != quick))
        for file, (_, quick) in FILES.items()
        for way in WAYS
    ],
)
def test_a_damaged_file_is_named_and_kept_and_nothing_else_is_lost(folder, file, way):
    key, before = FILES[file][0], contents(folder)
    # Half of a photo's bytes may change and leave it a good photo, so the slip is in its first ones.
    damaged = b"JP" + before[file][2:] if (file, way) == (PHOTO, "misspelt") else WAYS[way](before[file])
    (folder / file).write_bytes(damaged)
    with running(folder) as companion:
        troubles = until(lambda: companion.troubles)
        assert list(troubles) == [key]
        assert ("saved game" if file == JOURNAL else file) in troubles[key]
        assert [heard.saying.cue.value for heard in companion.ear.heard if heard.saying.text == troubles[key]] == [
            "warning"
        ]
        until(lambda: any("red" in call.args[0] for call in companion.panel.show.call_args_list))
        if key == "lesson:cat":
            companion.appliance.loop.post(commands.Begin("cat", 2))
            until(lambda: "cannot_begin" in companion.ear.names and companion.snapshot.asked)
        else:
            assert companion.phone.post("/api/mend", json={"trouble": key}).status_code == 200
            companion.begin("cat")
            until(lambda: not companion.troubles)
    after = contents(folder)
    assert damaged in [content for name, content in after.items() if name.replace(".damaged-1", "") == file]
    assert all(after[name] == content for name, content in before.items() if name not in (file, "phones.json"))
    assert file == "phones.json" or set(json.loads(before["phones.json"])["phones"]) < set(
        Pairing(Box(folder)).stored()
    )
    if (file, way) == ("settings.toml", "misspelt"):
        assert load_settings(Box(folder)).names == ("Zoë", "Papa")


@pytest.mark.parametrize("way", [pytest.param(way, marks=pytest.mark.long) for way in WAYS])
def test_a_damaged_cache_is_only_learnt_again(folder, way):
    path = folder / "cache/cat.npz"
    path.write_bytes(WAYS[way](path.read_bytes()))
    with running(folder) as companion:
        companion.begin("cat")
        assert not companion.troubles


def test_a_newer_box_is_left_untouched_and_that_is_said_in_its_language(folder):
    (folder / "box.json").write_text('{"format": 2}')
    (folder / "settings.toml").write_text('format = 2\nlanguage = "de"\nsomething_new = true')
    before = {path: path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))}
    with running(folder) as companion:
        assert "neueren" in companion.troubles["newer"]
        assert companion.phone.post("/api/settings", json={"volume": 10}).status_code == 422
        assert b"lessons/cat/1/lesson.toml" in companion.phone.get("/api/backup.zip").content
    assert {path: path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))} == before


def test_a_misspelt_camera_is_named(folder):
    change_settings(Box(folder), {"camera": {"source": "usb0"}})
    with running(folder) as companion:
        assert "settings.toml" in companion.troubles["source"]


def test_on_a_full_disk_a_game_is_learnt_once_and_played_to_its_end(folder, monkeypatch):
    def refuse(handle):
        raise OSError(errno.ENOSPC, "No space left on device")

    shutil.rmtree(folder / "cache")
    before, usage = contents(folder), shutil.disk_usage(folder)
    monkeypatch.setattr(os, "fsync", refuse)
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.setattr(tempfile, "_candidate_tempdir_list", list)  # none of them takes a file
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=0))
    with running(folder, language="de") as companion:
        assert "voll" in until(lambda: companion.troubles.get("room"))
        assert "voll" in companion.phone.post("/api/settings", json={"volume": 10}).json()["error"]
        companion.begin("cat")
        companion.play_by_hand()
        assert model_store.model_of(Box(folder), "cat") is model_store.model_of(Box(folder), "cat")
    assert contents(folder) == before
