"""`examples-1` holds examples as format 1 stores them, drawn by the practice table. It lies over `box-1`."""

import shutil
import zlib
from pathlib import Path

from companion.storage.box import Box
from companion.storage.lessons import Lesson
from companion.teaching import model_store

HERE = Path(__file__).parent


def test_its_example_opens_and_its_lesson_is_as_it_was(tmp_path):
    box = Box(shutil.copytree(HERE / "box-1", tmp_path / "box"))
    before = Lesson(box.lesson_folder("ambulance")).files()
    shutil.copytree(HERE / "examples-1", box.folder, dirs_exist_ok=True)
    assert Lesson(box.lesson_folder("ambulance")).files() == before
    (example,) = model_store.examples_of(box, "ambulance").load()
    assert (example.number, example.label, example.journal, example.move) == (1, "emergency:blue-2", "000002", 1)
    assert (example.picture.shape, zlib.crc32(example.picture.tobytes())) == ((109, 84, 3), 2458957191)
