"""Zip files as people bring them."""

import zipfile

import pytest

from calibration.errors import BadInput
from companion.storage.archives import as_folder
from companion.storage.backup import back_up, restore
from companion.storage.box import Box

BOX = {"box.json": '{"format": 1}', "lessons/cat/1/house é.jpg": "photo", "records.json": "{}", "settings.toml": ""}
LITTER = {"__MACOSX/._box.json": "", ".DS_Store": "", "lessons/Thumbs.db": ""}


def zipped(path, files, rename=lambda name: name):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(rename(name), content)
    return path


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "rename",
    [
        lambda name: f"./{name}",
        lambda name: f"our box/{name}",
        lambda name: name.replace("/", "\\"),
        lambda name: f"Desktop/our box/{name}".replace("/", "\\"),
    ],
)
def test_a_backup_that_was_zipped_again_comes_back_whole(tmp_path, rename):
    files = BOX | {"reports/0001/box/box.json": "{}", "reports/0001/recording.jsonl": ""}
    restore(
        zipped(tmp_path / "a.zip", files | LITTER | {"phones.json": "", "cache/cat.npz": ""}, rename), tmp_path / "b"
    )
    assert contents(tmp_path / "b") == files


def test_voices_stay_out_of_a_backup_and_outlast_a_restore(tmp_path):
    restore(zipped(tmp_path / "a.zip", BOX), box := tmp_path / "b")
    (box / "voices").mkdir()
    (box / "voices/en.onnx").write_text("voice")
    assert back_up(Box(box), tmp_path / "c.zip") == len(BOX)
    restore(tmp_path / "c.zip", box)
    assert contents(box) == BOX | {"voices/en.onnx": "voice"}


def test_a_report_is_not_taken_for_a_backup(tmp_path):
    report = {"recording.jsonl": ""} | {f"box/{name}": content for name, content in BOX.items()}
    with pytest.raises(BadInput, match="not a backup"):
        restore(zipped(tmp_path / "a.zip", report, lambda name: f"report-0001/{name}"), tmp_path / "b")
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]


def test_nothing_is_written_outside_the_box(tmp_path):
    restore(zipped(tmp_path / "a.zip", BOX | {"../out": "", "lessons\\..\\..\\out": ""}), tmp_path / "b")
    assert (sorted(path.name for path in tmp_path.iterdir()), contents(tmp_path / "b")) == (["a.zip", "b"], BOX)


@pytest.mark.parametrize("top", ["", "die/", "Downloads\\die\\"])
def test_a_zipped_lesson_is_its_folder(tmp_path, top):
    lesson = {"ace/1.jpg": "one", "king/1.jpg": "two"}
    with as_folder(zipped(tmp_path / "a.ZIP", lesson | LITTER, lambda name: top + name)) as folder:
        assert contents(folder) == lesson
    assert not folder.exists()


def test_a_zip_that_is_cut_short_is_named(tmp_path):
    file = zipped(tmp_path / "a.zip", BOX)
    file.write_bytes(file.read_bytes()[:-30])
    with pytest.raises(BadInput, match=r"a\.zip is damaged"), as_folder(file):
        pass
