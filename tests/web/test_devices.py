"""The routes of the phone's camera, the pairing code, the network and the seats."""

from unittest.mock import MagicMock

import numpy as np
import pytest

from calibration.images import jpeg_bytes
from companion.session import commands
from companion.settings import change_settings, load_settings
from companion.storage.backup import files_to_back_up
from companion.storage.box import Box
from companion.web.certificate import certificate_in
from companion.web.maintenance import _keep_the_stream
from companion.web.pairing import MOST_TRIES, TRIES_SECONDS, Pairing
from hardware.cameras.phone import MOST_BYTES


def frame(width=640, height=480):
    return jpeg_bytes(np.zeros((height, width, 3), np.uint8))


def test_only_the_page_that_offered_last_sends_frames_and_only_bounded_ones(phone, home):
    home.phone_camera._clock = lambda: home.phone_camera._offered_at + 1
    first, second = (f"/api/camera/{phone.post('/api/camera').json()['sender']}" for _ in range(2))
    sent = [
        (first, frame()),
        (second, frame()),
        (second, frame(4000)),
        (second, b"GIF89a"),
        (second, bytes(MOST_BYTES + 1)),
    ]
    assert [phone.post(f"{to}/frame", content=body).status_code for to, body in sent] == [409, 200, 422, 422, 413]
    assert home.phone_camera.capture().image.shape == (480, 640, 3)
    home.phone_camera._clock = lambda: home.phone_camera._offered_at
    assert [phone.post(f"{second}/frame", content=frame()).status_code for _ in range(5)][-1] == 429
    phone.post(f"{second}/stop")
    assert phone.post(f"{second}/frame", content=frame()).status_code == 410


def test_no_phone_can_set_a_streams_address(phone, home, tmp_path):
    for changes in ({"source": "rtsp://127.0.0.1/a"}, {"camera": {"source": "rtsp://127.0.0.1/a"}}):
        assert phone.post("/api/settings", json=changes).status_code == 400
    change_settings(backup := Box(tmp_path / "backup"), {"volume": 10, "camera": {"source": " RTSP://127.0.0.1/a"}})
    _keep_the_stream(backup.folder, "usb:0")
    assert (load_settings(backup).camera.source, load_settings(backup).volume) == ("usb:0", 10)


def test_a_spoken_code_pairs_one_phone_and_never_reaches_it_otherwise(stranger, home):
    asked = stranger.post("/pair?by=voice")
    code = home.table.snapshot.said[-1]["code"]
    assert code not in asked.text + stranger.get("/").text
    assert stranger.post("/pair?by=voice").status_code == 429
    assert stranger.post("/pair?by=code", json={"code": ""}).status_code == 403
    assert stranger.get("/api/state").status_code == 401
    assert stranger.post("/pair?by=code", json={"code": f" {code[:3]} {code[3:]}"}).json() == {"paired": True}
    assert stranger.get("/api/state").status_code == 200
    assert home.pairing.access.secrets().code != code
    assert "access.json" not in [path.name for path in files_to_back_up(home.table.box.folder)]


def test_a_stranger_cannot_have_the_code_said_in_a_game(stranger, home):
    home.pairing.by_token(home.pairing.token)
    home.table.obey(commands.Begin("flash", 2))
    assert stranger.post("/pair?by=voice").status_code == 409


def test_the_code_allows_few_tries_and_outlasts_a_restart(home):
    now, code = [0], home.pairing.access.secrets().code
    pairing = Pairing(home.table.box, lambda: now[0])
    assert not any(pairing.by_code("wrong") for _ in range(MOST_TRIES))
    assert pairing.by_code(code) is None
    now[0] += TRIES_SECONDS + 1
    assert pairing.knows(pairing.by_code(code))


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({}, 200),
        ({"password": ""}, 200),
        ({"password": "short"}, 422),
        ({"name": "ä" * 17}, 422),
        ({"country": "D;"}, 422),
    ],
)
def test_a_networks_name_and_password_stay_text(phone, home, changes, status):
    chosen = {"name": "-a \"b\" 'c'", "password": " --$(d) e'", "country": "DE"} | changes
    assert phone.post("/api/network", json=chosen).status_code == 404
    home.network = MagicMock(has_radio=True)
    assert phone.post("/api/network", json=chosen).status_code == status
    assert [call.args for call in home.network.move_to.call_args_list] == [tuple(chosen.values())] * (status == 200)


def test_the_certificate_is_private_is_kept_and_is_made_anew_if_damaged(tmp_path):
    made = (path := certificate_in(tmp_path)).read_bytes()
    assert (path.stat().st_mode & 0o077, certificate_in(tmp_path).read_bytes()) == (0, made)
    path.write_bytes(made[:-99])
    assert certificate_in(tmp_path).read_bytes() not in (made, made[:-99])


def test_a_seat_is_changed_by_itself(phone, home):
    for change in ({"seat": 2, "names": "Zoë"}, {"seat": 0, "names": "Papa"}, {"seat": 1, "levels": "little"}):
        phone.post("/api/settings/seat", json=change)
    assert (home.table.settings.names, home.table.settings.levels) == (("Papa", "", "Zoë"), ("", "little"))
    assert phone.post("/api/settings/seat", json={"seat": 0, "levels": "baby"}).status_code == 422


def test_an_empty_file_is_called_that(phone, home):
    home.table.frame = np.zeros((480, 640, 3), np.uint8)
    assert "file is empty" in phone.post("/api/check/flash", headers={"content-type": "image/jpeg"}).json()["error"]
