"""Films of the practice table, through the command."""

import json
import struct

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from calibration.errors import BadInput
from companion.cli.main import app
from companion.games.flash.practice.players import FlashPractice
from hardware.cameras.files import VideoCamera
from tests.helpers import SEED

pytestmark = pytest.mark.slow


def filmed(path, frames, codec="mp4v", rate=5):
    film = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), rate, frames[0].shape[1::-1])
    for frame in frames:
        film.write(frame)
    film.release()
    return path


def referee(*arguments):
    return CliRunner().invoke(app, ["referee", *map(str, arguments)], catch_exceptions=False)


def frames_of(path):
    (camera := VideoCamera(path)).open()
    return list(iter(camera.capture, None))


def test_a_4k_film_is_judged_with_its_times_and_no_game_is_saved(taught, tmp_path):
    boards = cv2.resize(FlashPractice(SEED, 2).draw(), (3840, 2160))
    box, film = taught("flash"), filmed(tmp_path / "film.mp4", [boards] * 6)
    printed = referee("flash", film, "--box", box.folder, "--json", "--draw", tmp_path / "drawn").stdout
    lines = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    assert (lines[0]["event"], lines[0]["seconds"]) == ("game_begins", 0)
    assert (lines[-1]["event"], lines[-1]["count"]) == ("boards_seen", 2)
    assert 0 < lines[-1]["seconds"] <= 1
    assert [path.name for path in (tmp_path / "drawn").iterdir()] == ["flash-001-boards_seen.jpg"]
    assert not list(box.folder.glob("journals/*"))


def test_a_film_that_is_cut_short_or_missing_is_named(taught, tmp_path):
    box, frames = taught("flash"), [np.full((90, 160, 3), 128, np.uint8)] * 200
    for name, codec in (("film.avi", "MJPG"), ("film.mp4", "mp4v")):
        film = filmed(tmp_path / name, frames, codec, 25)
        film.write_bytes(film.read_bytes()[: film.stat().st_size // 2])
        with pytest.raises(Exception, match=f"{name}.*cut short"):
            referee("flash", film, "--box", box.folder)
    with pytest.raises(BadInput, match="no video"):
        referee("flash", tmp_path / "none.mp4", "--box", box.folder)


def test_a_phone_held_upright_and_its_own_timestamps(tmp_path):
    frame = np.zeros((48, 64, 3), np.uint8)
    frame[:16, :16] = 255
    film = filmed(tmp_path / "film.mp4", [frame] * 3)
    content = bytearray(film.read_bytes())
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, 0, 1 << 16, 0, -1 << 16, 0)  # a quarter turn
    duration = content.index(b"stts") + 16
    struct.pack_into(">i", content, duration, struct.unpack_from(">i", content, duration)[0] // 2)
    film.write_bytes(content)
    frames = frames_of(film)
    assert frames[0].image.shape == (64, 48, 3)
    assert frames[0].image[4, -4].min() > 200
    assert [frame.seconds for frame in frames] == pytest.approx([0, 0.1, 0.2])
