"""`box-3` has format 1 of the findings. They are of the photos of `box-1`, which it is laid over."""

import shutil
from pathlib import Path

import pytest

from calibration.photos import load_photo
from companion.storage.box import Box
from companion.storage.findings import FINDINGS
from companion.teaching import model_store
from companion.vision.board.locating import Locator
from companion.vision.core import networks
from companion.vision.dice import finding

pytestmark = pytest.mark.slow
HERE = Path(__file__).parent


@pytest.mark.parametrize(
    ("subject", "photo", "shows"),
    [
        ("ambulance-die", "car/1", lambda told: told["face"] == "car"),
        ("cat", "pieces", lambda told: (told["firefighter"], len(told["fires"])) == (0, 9)),
        ("ambulance", "streets", lambda told: len({*told["road"], *told["loose"]} - {"hospital"}) == 14),
        ("flash", "hose", lambda told: told["boards"][0]["verdict"] == "complete"),
    ],
    ids=["die", "cat", "ambulance", "flash"],
)
def test_its_lessons_are_learnt_with_no_finder(tmp_path, monkeypatch, subject, photo, shows):
    for name in ("box-1", "box-3"):
        box = Box(shutil.copytree(HERE / name, tmp_path / "box", dirs_exist_ok=True))
    folder = box.lesson_folder(subject)
    before, run = (folder / FINDINGS).read_bytes(), networks.run
    with monkeypatch.context() as patched:
        patched.setattr(
            networks, "run", lambda name, planes: pytest.fail(name) if name == "things" else run(name, planes)
        )
        patched.setattr(finding, "survey", None)
        patched.setattr(Locator, "likeliest", None)
        model_store.model_of(box, subject)
    assert (folder / FINDINGS).read_bytes() == before
    assert shows(model_store.reader_of(box, subject).read(load_photo(folder / f"{photo}.jpg").image).as_json(list))
