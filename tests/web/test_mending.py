"""A stored lesson outlives the finder that first read it."""

import json
from random import Random

import numpy as np
import pytest

from calibration.errors import NeedsTap
from companion.announce.announcer import Announcer
from companion.runtime import integrity
from companion.runtime.table import Table
from companion.storage.backup import back_up, restore
from companion.storage.box import Box
from companion.storage.findings import FINDINGS
from companion.storage.saving import CannotSave
from companion.teaching import model_store
from companion.teaching.earlier import bring_back
from companion.vision.dice import finding
from companion.web.context import AppContext
from companion.web.pairing import Pairing

pytestmark = pytest.mark.slow
DIE = "ambulance-die"


@pytest.fixture
def box(taught):
    box = taught("ambulance")
    (box.folder / "cache" / f"{DIE}.npz").unlink()
    return box


@pytest.fixture
def home(box):
    return AppContext(table := Table(box, Announcer(), Random(0)), table.obey, Pairing(box))


@pytest.fixture
def blind(monkeypatch):
    monkeypatch.setattr(finding, "survey", lambda *_: [])


def post(phone, path, **body):
    return phone.post(f"/api/teach/{DIE}/{path}", json=body).json()


def stored(box):
    return json.loads((box.lesson_folder(DIE) / FINDINGS).read_text())


def test_findings_outlive_adding_bringing_back_and_a_backup(box, phone, blind, tmp_path):
    rolls = len(stored(box)["photos"])
    assert post(phone, "begin", adding=True)["draft"]["ready"]
    assert post(phone, "finish")["learnt"] == []
    assert (box.lesson_folder(DIE).name, len(stored(box)["photos"])) == ("2", rolls)
    for step in range(2):
        bring_back(box, DIE)
        back_up(box, backup := tmp_path / f"{step}.zip")
        restore(backup, restored := tmp_path / f"restored-{step}")
        assert len(model_store.model_of(Box(restored), DIE).templates) == rolls


def test_a_lesson_that_cannot_be_learnt_is_mended_by_a_tap(box, phone, blind):
    findings = stored(box)
    lost = [findings["photos"].pop(name) for name in list(findings["photos"]) if name.startswith("car/")]
    (box.lesson_folder(DIE) / FINDINGS).write_text(json.dumps(findings))
    with pytest.raises(NeedsTap, match=r"^I need a tap on car/1\.jpg") as raised:
        model_store.model_of(box, DIE)
    assert integrity.of_lesson(box, "ambulance", DIE, raised.value).name == "lesson_needs_tap"

    assert post(phone, "begin", adding=True)["draft"]["step"]["trial"]["verdict"] == "needs_tap"
    view = post(phone, "hint", step="rolls", tap=np.mean(lost[0]["found"]["die"]["top"], axis=0).tolist())
    assert view["problem"] is None
    assert post(phone, "confirm", step="rolls")["problem"] is None
    assert post(phone, "finish")["learnt"] is not None
    assert {face.name for face in model_store.model_of(box, DIE).faces} == {"one", "two", "car"}


def test_a_released_lesson_gets_its_findings_and_does_without_in_a_full_box(box, monkeypatch):
    def full(*_):
        raise CannotSave("The disk is full.", "disk_full")

    before = stored(box)
    (path := box.lesson_folder(DIE) / FINDINGS).unlink()
    with monkeypatch.context() as patched:
        patched.setattr("companion.storage.box.save_bytes", full)
        assert model_store.model_of(box, DIE).faces
    assert not path.exists()
    (box.folder / "cache" / f"{DIE}.npz").unlink()
    model_store.model_of(box, DIE)
    assert stored(box) == before
