"""Nothing that a family stored is lost."""

import errno
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from calibration.errors import BadInput
from companion.practice.stage import Stage
from companion.storage.backup import back_up, restore
from companion.storage.box import Box
from companion.storage.lessons import Lesson
from companion.teaching import cache, model_store
from companion.teaching.draft_lessons import NOTHING, _nested
from companion.vision.spec.sight import Silent
from tests.helpers import SEED


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.fixture
def box(taught):
    return taught("flash")


@pytest.fixture
def lesson(box, tmp_path):
    return shutil.copytree(box.lesson_folder("flash"), tmp_path / "new lesson é")


def test_a_failed_teaching_leaves_the_earlier_one_untouched(box, lesson):
    before = contents(box.folder)
    (stage := Stage(SEED)).save(stage.empty(), lesson / "boards.jpg")
    with pytest.raises(BadInput, match=r"boards\.jpg"):
        model_store.teach(box, "flash", lesson, Silent())
    assert contents(box.folder) == before


@pytest.mark.parametrize(("code", "said"), [(errno.ENOSPC, "disk is full"), (errno.EROFS, "read-only")])
def test_a_disk_that_refuses(box, lesson, monkeypatch, code, said):
    def refuse(handle):
        raise OSError(code, os.strerror(code))

    before = contents(box.folder)
    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(BadInput, match=said):
        box.keep_lesson("flash", Lesson(lesson))
    assert contents(box.folder) == before


@pytest.mark.parametrize("writes", [1, 4, 9])
def test_a_kill_while_a_lesson_is_stored(box, lesson, writes):
    script = f"""
import os, pathlib, sys
from companion.storage.box import Box
from companion.storage.lessons import Lesson
left = iter(range({writes}))
os.fsync = lambda handle: next(left, None) is None and os._exit(9)
Box(pathlib.Path(sys.argv[1])).keep_lesson("flash", Lesson(pathlib.Path(sys.argv[2])))
"""
    assert subprocess.run([sys.executable, "-c", script, box.folder, lesson]).returncode == 9
    assert (box.lesson_folder("flash").name, contents(box.lesson_folder("flash"))) == ("1", contents(lesson))
    assert contents(box.keep_lesson("flash", Lesson(lesson))) == contents(lesson)


def test_a_damaged_cache_is_rebuilt(box):
    longest, path = model_store.model_of(box, "flash").longest_hose, box.folder / "cache/flash.npz"
    path.write_bytes(path.read_bytes()[:5000])
    assert model_store.model_of(box, "flash").longest_hose == longest
    assert path.stat().st_size > 5000


def test_the_cache_goes_stale_with_its_lesson_and_with_the_code(tmp_path, monkeypatch):
    cache.store(path := tmp_path / "cache.npz", "lesson 1", model := {(1, 2): [None, 1.5, "x"]})
    assert (cache.fetch(path, "lesson 1"), cache.fetch(path, "lesson 2")) == (model, None)
    monkeypatch.setattr(cache, "_fingerprint", lambda sources: 0)
    assert cache.fetch(path, "lesson 1") is None


def test_a_second_companion_is_refused(box):
    with box.reserved("playing"), pytest.raises(BadInput, match="Another companion"), box.reserved("playing"):
        pass


def test_a_newer_box_is_refused_untouched(box):
    (box.folder / "box.json").write_text('{"format": 2}')
    before = contents(box.folder)
    with pytest.raises(BadInput, match="newer"):
        Box(box.folder)
    assert contents(box.folder) == before


def test_a_backup_comes_back_whole_and_the_box_it_replaces_is_kept(box, tmp_path):
    (box.folder / "settings.toml").write_text("volume = 10")
    back_up(box, file := tmp_path / "backup.zip")
    kept = {path: content for path, content in contents(box.folder).items() if path.parts[0] != "cache"}
    (box.folder / "settings.toml").write_text("volume = 20")
    aside = restore(file, box.folder)
    assert contents(box.folder) == kept
    assert (aside / "settings.toml").read_text() == "volume = 20"
    with pytest.raises(BadInput, match="there already"):
        back_up(box, file)


@pytest.mark.parametrize(
    ("files", "said"), [({"notes.txt": ""}, "not a backup"), ({"box.json": '{"format": 7}'}, "newer")]
)
def test_what_is_no_backup_changes_nothing(box, tmp_path, files, said):
    with zipfile.ZipFile(file := tmp_path / "other.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    before = contents(tmp_path)
    with pytest.raises(BadInput, match=said):
        restore(file, box.folder)
    assert contents(tmp_path) == before


def test_the_wizards_answers_become_tables_and_lists():
    answers = {("corners", 1): [3, 4], ("corners", 0): [1, 2]}
    answers |= {("ends", "a", "top"): NOTHING, ("ends", "a", "left"): "red"}
    assert _nested(answers) == {"corners": [[1, 2], [3, 4]], "ends": {"a": {"left": "red"}}}
