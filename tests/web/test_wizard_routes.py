"""The Teach screen's routes, with whatever a phone may send."""

import errno
import json
import os
import re
import shutil
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from companion.announce.announcer import Announcer
from companion.runtime.table import Table
from companion.storage.box import Box
from companion.teaching import model_store
from companion.teaching.draft import Draft
from companion.web.context import AppContext
from companion.web.pairing import Pairing
from companion.web.wizard import Wizard
from companion.words import speak_in
from tests.teaching.lessons import blurred, drafted, drawn_lessons

FILES_AND_KEYS = re.compile(r"\.jpg|\.toml|\.json|/|\w_\w")
POSTS = ["begin", "visit", "photo/house", "photo/spaces", "hint", "insist", "dismiss", "remove", "tap", "pick"]
POSTS += ["confirm", "watch", "finish", "cancel", "forget", "bring-back"]


@pytest.fixture
def lessons(tmp_path_factory):
    return drawn_lessons(tmp_path_factory.getbasetemp())


@pytest.fixture
def home(tmp_path):
    table = Table(box := Box(tmp_path / "box"), Announcer(), Random(0))
    table.open()
    return AppContext(table, table.obey, Pairing(box))


def post(phone, path, **body):
    return phone.post(f"/api/teach/cat/{path}", json=body).json()


def test_an_unpaired_phone_gets_nothing(stranger, home):
    for route in Wizard(home).routes():
        method = "POST" if "POST" in route.methods else "GET"
        assert stranger.request(method, re.sub(r"{\w+}", "cat", route.path)).status_code == 401


PLAIN = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4) | st.just("\ud800")
ANYTHING = st.recursive(PLAIN, lambda inner: st.lists(inner, max_size=3), max_leaves=5)
POINTS = st.tuples(st.integers(0, 2000), st.integers(0, 1200))
KEYS = st.sampled_from(
    [[], ["spot_floors"], ["spot_floors", 0], ["spot_floors", "0"], ["spot_floors", 0, 1], ["truck"]]
)
LIKELY = {
    "step": st.sampled_from(["house", "spaces", "pieces", "spots", "floors", "", "\ud800"]),
    "photo": st.sampled_from(["house", "pieces", "house-1", "../house", "spaces"]),
    "taps": st.dictionaries(st.integers(-1, 13), POINTS, max_size=2),
    "tap": POINTS,
    "keys": st.lists(KEYS, max_size=3),
    "value": st.integers(0, 6) | st.just(""),
    "insist": st.booleans(),
    "lesson": st.just("1"),
}
BODIES = st.builds(
    dict.__or__, st.fixed_dictionaries(LIKELY), st.dictionaries(st.sampled_from([*LIKELY]), ANYTHING, max_size=1)
)


def test_any_request_is_served_or_refused_in_plain_words(phone, home, lessons, tmp_path, monkeypatch):
    monkeypatch.setattr(model_store, "teach_lesson", lambda *_: None)
    folder = drafted(home.table.box, lessons, "cat").file.folder
    phone.get("/api/teach/cat/examples/house.jpg")
    ready = shutil.copytree(folder, tmp_path / "ready")

    @settings(max_examples=40)
    @given(st.lists(st.tuples(st.sampled_from(POSTS), BODIES | st.binary(max_size=20)), min_size=1, max_size=4))
    def send(requests):
        shutil.copytree(ready, folder, dirs_exist_ok=True)
        for path, body in requests:
            answer = phone.post(f"/api/teach/cat/{path}", content=body if isinstance(body, bytes) else json.dumps(body))
            assert answer.status_code == 200 or (answer.status_code == 400 and answer.json()["error"])
            assert not FILES_AND_KEYS.search((answer.json().get("problem") or {"words": ""})["words"])

    send()


def test_answers_whose_keys_clash_are_refused_and_change_nothing(phone, home, lessons):
    before = drafted(home.table.box, lessons, "cat").kept
    answer = post(
        phone, "pick", step="floors", keys=[["spot_floors", 0], ["spot_floors"], ["spot_floors", "0"]], value=2
    )
    assert "has changed meanwhile" in answer["problem"]["words"]
    assert Draft.load(home.table.box, "cat").kept == before


def test_what_is_not_there_is_no_error(phone):
    assert phone.post("/api/teach/chess/begin", json={}).status_code == 404
    post(phone, "begin")
    for path in ("photos/0.jpg", "photos/0/marked.jpg", "examples/floors.jpg", "examples/chess/close.jpg"):
        assert phone.get(f"/api/teach/cat/{path}").status_code == 204


def test_a_file_that_is_no_photo_and_a_missing_camera_are_named(phone):
    post(phone, "begin")
    for content, said in ((b"no photo", "damaged or is not a photo"), (b"", "camera gives no picture")):
        assert said in phone.post("/api/teach/cat/photo/house", content=content).json()["problem"]["words"]


def test_a_full_disk_is_named_without_a_path_and_loses_nothing(phone, home, lessons, monkeypatch):
    def full(handle):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = drafted(home.table.box, lessons, "cat", until="spaces").kept
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        answer = post(phone, "tap", step="spaces", taps={0: [740, 930]})
    assert answer["problem"]["words"] == "I can't save that: the disk is full. Nothing stored earlier was changed."
    assert Draft.load(home.table.box, "cat").kept == before


def test_what_was_said_in_another_language_is_not_shown(phone, lessons, tmp_path):
    post(phone, "begin")
    photo = blurred(lessons / "cat/house.jpg", tmp_path).read_bytes()
    trial = phone.post("/api/teach/cat/photo/house", content=photo).json()["draft"]["step"]["trial"]
    assert trial["words"].startswith("It is blurred")
    speak_in("de")
    assert phone.get("/api/teach/cat").json()["draft"]["step"]["trial"]["words"] == "Dieses Foto geht so nicht."
