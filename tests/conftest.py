import fcntl
import shutil

import cv2
import pytest
from hypothesis import HealthCheck, settings

from companion.demo.game import teach_practice_box
from companion.storage.box import Box
from companion.vision.spec.sight import Silent
from companion.words import speak_in
from tests.helpers import SEED

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
cv2.setNumThreads(1)


def pytest_collection_modifyitems(items):
    """The longest go first, so that no worker is left alone with them at the end."""
    items.sort(key=lambda item: item.path.name != "test_wizard.py")


@pytest.fixture(autouse=True)
def english_and_no_real_box(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home"))
    for name in ("COMPANION_BOX", "COMPANION_APPLIANCE", "NOTIFY_SOCKET"):
        monkeypatch.delenv(name, raising=False)
    yield
    speak_in("en")


@pytest.fixture(scope="session")
def taught_folder(tmp_path_factory):
    """Each game's practice box is taught once, for all workers."""
    base = tmp_path_factory.getbasetemp()
    shelf = base.parent if base.name.startswith("popen-") else base

    def folder_of(game):
        with (shelf / f"{game}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (shelf / f"{game}.taught").exists():
                teach_practice_box(Box(shelf / f"{game}-box"), game, SEED, Silent())
                (shelf / f"{game}.taught").touch()
        return shelf / f"{game}-box"

    return folder_of


@pytest.fixture
def taught(taught_folder, tmp_path):
    """A box of this test's own, taught those games."""

    def box_of(*games):
        for game in games:
            shutil.copytree(taught_folder(game), tmp_path / "box", dirs_exist_ok=True)
        return Box(tmp_path / "box")

    return box_of
