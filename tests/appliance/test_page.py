"""The page holds up, and does what a terminal was needed for."""

import io
import json
import logging
import os
import socket
import zipfile
from contextlib import ExitStack, suppress
from random import Random

import pytest

from companion import addresses, system_monitor
from companion.announce.announcer import Announcer
from companion.runtime.table import Table
from companion.settings import load_settings
from companion.storage.box import Box
from companion.web import connections, guard
from companion.web.server import MOST_CONNECTIONS
from companion.words import speak_in
from hardware import sound_cards
from tests.appliance.running import running
from tests.helpers import Ear, until


@pytest.fixture
def companion(tmp_path):
    with running(tmp_path / "box") as companion:
        yield companion


def connect(companion):
    return socket.create_connection(("127.0.0.1", companion.phone.base_url.port), timeout=120)


def test_an_upload_that_goes_quiet_holds_nobody_up_and_is_ended(companion, monkeypatch):
    head = f"Host: localhost\r\nCookie: companion={companion.phone.cookies['companion']}\r\nContent-Length: 9999"
    with connect(companion) as quiet:
        quiet.sendall(f"POST /api/check/flash HTTP/1.1\r\n{head}\r\n\r\nhalf".encode())
        until(lambda: companion.appliance.context._uploading_bytes)
        assert companion.phone.post("/api/settings", json={"volume": 10}).status_code == 200
        assert "not a photo" in companion.phone.post("/api/check/flash", content=b"no photo").json()["error"]
        assert companion.appliance.context._uploading_bytes == 4
        monkeypatch.setattr(guard, "QUIET_SECONDS", 0.05)
        quiet.sendall(b"more")
        assert quiet.recv(100).startswith(b"HTTP/1.1 408")


def test_idle_connections_do_not_lock_a_paired_phone_out(companion):
    with ExitStack() as idle:
        for _ in range(MOST_CONNECTIONS + 20):
            idle.enter_context(connect(companion))
        assert companion.new_phone().get("/api/state").status_code == 200


@pytest.mark.parametrize(
    "sent", [b"", b"GET / HT", b"POST /pair HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"]
)
def test_an_unpaired_connection_has_a_deadline_and_a_paired_one_has_none(companion, monkeypatch, sent):
    monkeypatch.setattr(connections, "IDLE_SECONDS", 0.3)
    with companion.new_phone().stream("GET", "/api/events") as events, connect(companion) as stranger:
        stranger.sendall(sent)
        with suppress(ConnectionResetError):
            while stranger.recv(1000):
                pass
        companion.phone.post("/api/speaker", json={"speaker": ""})
        assert any("sound_test" in line for line in events.iter_lines())


@pytest.mark.parametrize("path", ["settings", "mend", "speaker", "order", "restore"])
def test_half_a_letter_is_refused(companion, path):
    body = rb'{"names": ["\ud800"], "trouble": "\ud800", "speaker": "\ud800", "order": "\ud800"}'
    assert companion.phone.post(f"/api/{path}", content=body).status_code in (400, 422)


def test_a_routers_name_for_this_machine_is_let_in_and_no_other(companion, monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "RaspberryPi")
    own = [
        "raspberrypi.fritz.box",
        "raspberrypi.lan:80",
        "raspberrypi-2.local",
        "raspberrypi.home.arpa.",
        "raspberrypi",
    ]
    foreign = ["raspberrypi.example", "raspberrypi.lan.example", "other.lan", "raspberrypi.box", "a.raspberrypi.lan"]
    answers = [companion.phone.get("/", headers={"host": host}).status_code for host in own + foreign]
    assert answers == [200] * len(own) + [403] * len(foreign)


def test_a_backup_is_restored_from_the_page_and_the_phone_stays_paired(companion, tmp_path):
    phone = companion.phone
    phone.post("/api/settings", json={"names": ["Zoë"]})
    (tmp_path / "box/records.json").write_text("{}")
    backup, start = phone.get("/api/backup.zip").content, phone.get("/api/maintenance").json()["start"]
    assert set(zipfile.ZipFile(io.BytesIO(backup)).namelist()) == {"box.json", "settings.toml", "records.json"}
    phone.post("/api/settings", json={"names": ["Max"]})
    assert "not a backup" in phone.post("/api/restore", content=backup[:-40]).json()["error"]
    assert phone.post("/api/restore", content=backup).status_code == 200
    until(lambda: len(companion.starts) == 2)
    assert phone.get("/api/maintenance").json()["start"] != start
    assert companion.appliance.table.settings.names == ("Zoë",)
    assert load_settings(Box(tmp_path / "box-before-restore-1")).names == ("Max",)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["box", "box-before-restore-1"]


def test_the_other_phones_are_unpaired_for_good(companion):
    other, (link,) = companion.new_phone(), companion.appliance.pairing_urls()
    companion.phone.post("/api/unpair")
    other.get(link)
    assert other.get("/api/state").status_code == 401
    companion.phone.post("/api/restart")
    until(lambda: len(companion.starts) == 2)
    assert [phone.get("/api/state").status_code for phone in (companion.phone, other)] == [200, 401]


def test_the_bundle_has_the_log_the_findings_and_the_versions_and_no_name_or_token(companion):
    companion.phone.post("/api/settings", json={"names": ["Zoë"]})
    until(lambda: companion.appliance.table.settings.names and "camera" in companion.snapshot.troubles)
    token = companion.appliance.context.pairing.token
    logging.getLogger("companion").warning("Zoë came by /pair?token=%s from /home/max/box", token)
    bundle = zipfile.ZipFile(io.BytesIO(companion.phone.get("/api/help.zip").content))
    texts = {name: bundle.read(name).decode() for name in bundle.namelist()}
    assert set(texts) == {"log.txt", "doctor.json", "versions.txt"}
    assert "… came by /pair?token=… from /home/…/box" in texts["log.txt"]
    assert "Said hello" in texts["log.txt"]
    assert "numpy " in texts["versions.txt"]
    assert {check["name"]: check["status"] for check in json.loads(texts["doctor.json"])}["camera"] == "failed"


def test_the_speaker_is_chosen_and_tested(companion, monkeypatch):
    there = [sound_cards.Card("Mini", "Mini Speaker", "usb"), sound_cards.Card("vc4hdmi0", "vc4-hdmi-0", "hdmi")]
    monkeypatch.setattr(sound_cards, "cards", lambda: there)
    monkeypatch.setenv("ALSA_CARD", "")
    assert companion.phone.get("/api/maintenance").json()["speakers"][0] == {"id": "Mini", "name": "USB: Mini Speaker"}
    companion.phone.post("/api/speaker", json={"speaker": "vc4hdmi0"})
    until(lambda: "sound_test" in companion.ear.names)
    assert os.environ["ALSA_CARD"] == "vc4hdmi0"
    monkeypatch.setenv("COMPANION_APPLIANCE", "1")
    companion.phone.post("/api/speaker", json={"speaker": ""})
    until(lambda: os.environ.get("ALSA_CARD") == "Mini")


def test_no_wifi_is_said_and_then_the_address_as_it_is_spoken(tmp_path, monkeypatch):
    there, now, ear = ["127.0.0.1", "169.254.3.4"], [0], Ear()
    monkeypatch.setattr(addresses, "interface_addresses", lambda: there)
    table = Table(Box(tmp_path), Announcer(ear), Random(0))
    around = system_monitor.SystemMonitor(table, "0.0.0.0", 80, lambda: now[0])
    assert [told.name for told in around.greeting()] == ["hello"]
    for now[0] in (1, system_monitor.WIFI_SECONDS + 1, system_monitor.WIFI_SECONDS + 2):
        around.check_network()
    assert ear.take() == ["no_wifi"]
    there.append("192.168.178.23")
    speak_in("de")
    for _ in range(2):
        around.check_network()
    (heard,) = ear.heard
    assert "192 Punkt 168 Punkt 178 Punkt 23" in heard.saying.text
    assert (heard.event["address"], table.snapshot.troubles) == ("192.168.178.23", {})
