"""Examples in the box, with a reader that takes whatever it is told."""

import errno
import json
import os
import threading

import numpy as np
import pytest

from companion.storage.backup import back_up, restore
from companion.storage.box import Box
from companion.storage.lessons import Lesson
from companion.teaching import model_store, online_learner
from companion.teaching.examples import MOST_PIXELS, Example, ExampleFolder
from companion.teaching.online_learner import MOST_OF_A_LABEL, OnlineLearner
from companion.vision.core.templates import Template

PICTURE = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)


class Trusting:
    def __init__(self):
        self.labels = []

    def examples_from(self, frame, answer):
        return [Template(answer, frame)]

    def add_example(self, example):
        if example.label == "unknown":
            raise ValueError(example.label)
        self.labels.append(example.label)


@pytest.fixture
def box(tmp_path):
    (tmp_path / "lesson").mkdir()
    (tmp_path / "lesson" / "lesson.toml").touch()
    (box := Box(tmp_path / "box")).create()
    box.keep_lesson("flash", Lesson(tmp_path / "lesson"))
    return box


def told(box, *labels, keeps=True):
    learner = OnlineLearner(Trusting, model_store.examples_of(box, "flash"), keeps)
    for move, label in enumerate(labels, 1):
        learner.learn(PICTURE, label, "000001", move)
    return learner


def stored(box):
    return [(example.label, example.move) for example in model_store.examples_of(box, "flash").load()]


def test_the_oldest_makes_room_within_a_label_and_in_all(box, monkeypatch):
    monkeypatch.setattr(online_learner, "MOST_EXAMPLES", MOST_OF_A_LABEL + 1)
    told(box, "a", *"b" * (MOST_OF_A_LABEL + 1))
    newest = [("b", move) for move in range(3, MOST_OF_A_LABEL + 3)]
    assert stored(box) == [("a", 1), *newest]
    told(box, "c")
    assert stored(box) == [*newest, ("c", 1)]


def test_they_are_backed_up_to_the_pixel_and_belong_to_their_lesson(box, tmp_path):
    told(box, "a")
    assert stored(box) == [("a", 1)]
    back_up(box, tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", tmp_path / "other")
    assert np.array_equal(model_store.examples_of(Box(tmp_path / "other"), "flash").load()[0].picture, PICTURE)
    box.keep_lesson("flash", Lesson(box.lesson_folder("flash")))
    assert stored(box) == []


def test_damaged_and_newer_files_are_passed_over_and_left_untouched(box):
    folder = model_store.examples_of(box, "flash")
    huge = np.zeros((MOST_PIXELS + 1, 8, 3), np.uint8)
    folder.keep([Example(1, "a", PICTURE, "", 1), Example(2, "b", huge, "", 1), Example(3, "unknown", PICTURE, "", 1)])
    place = box.lesson_folder("flash") / "examples"
    good = json.loads((place / "000001.json").read_bytes())
    changes = [{"format": 2}, {"label": 7}, {"png": "é"}, {"png": good["png"][:200]}, {"png": good["png"][:20]}]
    for number, content in enumerate([*(json.dumps(good | change) for change in changes), "", "[]", "[" * 9999], 4):
        (place / f"{number:06}.json").write_text(content)
    odd = {path: path.read_bytes() for path in place.iterdir() if int(path.stem) not in (1, 3)}
    assert told(box, "c").reader.labels == ["a", "c"]
    folder.forget()
    assert {path: path.read_bytes() for path in place.iterdir()} == odd


def test_a_slow_disk_holds_nothing_up_and_a_full_one_stops_nothing(box, monkeypatch):
    answered = threading.Event()

    def refuse(handle):
        assert answered.wait(60)
        raise OSError(errno.ENOSPC, "full")

    monkeypatch.setattr(os, "fsync", refuse)
    learner = told(box, "a")
    answered.set()
    assert (learner.reader.labels, stored(box)) == (["a"], [])
    assert not list((box.lesson_folder("flash") / "examples").iterdir())


def test_a_replay_changes_no_box(box):
    told(box, "a")
    learner = told(box, "b", keeps=False)
    learner.unlearn(lambda example: example.label == "a")
    assert (learner.reader.labels, stored(box)) == (["b"], [("a", 1)])


def test_a_lesson_that_is_gone_is_not_brought_back(tmp_path):
    folder = ExampleFolder(tmp_path / "1")
    OnlineLearner(Trusting, folder).learn(PICTURE, "a", "000001", 1)
    assert (folder.load(), list(tmp_path.iterdir())) == ([], [])
