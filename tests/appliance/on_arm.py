"""The two halves of on_arm.sh: `prepare` on this machine, and `compare` on Arm."""

import json
import os
import platform
import shutil
import sys
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np

from calibration.photos import load_photo
from companion import games
from companion.demo.game import Demo, teach_practice_box
from companion.session import commands
from companion.storage.box import Box
from companion.teaching import model_store
from companion.vision.spec.sight import Silent

MOVES = 4  # so that there is something on the table
SLACK_PIXELS = 2


def reading(box, folder, game):
    photo = load_photo(folder / f"{game}.jpg")
    read = model_store.reader_of(box, game).read(photo.image).as_json(photo.in_file)
    read.get("boards", []).sort(key=lambda board: board["centre"])  # they come in no promised order
    return read


def prepare(folder):
    box = Box(folder / "box")
    for game in games.NAMES:
        teach_practice_box(box, game, 1, Silent())
        with Demo(box, 1).plugged_in() as demo:
            demo.table.obey(commands.Begin(game, 3))
            next(_ for _ in demo.frames() if demo.table.snapshot.moves >= MOVES and demo.table.snapshot.judged)
            cv2.imwrite(str(folder / f"{game}.jpg"), demo.table.snapshot.judged[0])
        (folder / f"{game}.json").write_text(json.dumps(reading(box, folder, game)))


def agrees(one, other, key=""):
    """Exactly, but for a board's centre."""
    if key == "centre":
        return np.abs(np.subtract(one, other)).max() <= SLACK_PIXELS
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(agrees(one[key], other[key], key) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(agrees, one, other))
    return one == other


def compare(folder):
    for module in ("companion.cli.main", "companion.cli.starting", "companion.web.app", "uvicorn", "pi_heif", "segno"):
        import_module(module)  # every other wheel must at least load
    print(platform.machine(), "Python", platform.python_version(), "numpy", np.__version__, "OpenCV", cv2.__version__)
    if os.environ.get("LEARN"):
        shutil.rmtree(folder / "box/cache")
    for game in games.NAMES:
        here = json.loads(json.dumps(reading(Box(folder / "box"), folder, game)))
        there = json.loads((folder / f"{game}.json").read_text())
        print(game, "is the same" if here == there else "is not quite the same", json.dumps(here), flush=True)
        assert "unsure" not in json.dumps(there), there
        assert agrees(here, there), there


{"prepare": prepare, "compare": compare}[sys.argv[1]](Path(sys.argv[2]))
