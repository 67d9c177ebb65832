"""The hotspot and the way to the home network, against a stand-in for nmcli. The real one runs in `make test-guest`."""

import subprocess

import pytest

from companion.network import CHECK_SECONDS, RETRY_SECONDS, Network
from companion.runtime.system_events import Announce, InlineExecutor, Trouble
from companion.storage.access import Access
from companion.storage.box import Box
from hardware import service, wifi

HOME, PASSWORD = "-a \"b\" 'c' $(d):e", "--p 'w' \"d\" $HOME\\ "


class Pi:
    def __init__(self, folder, monkeypatch, known=()):
        self.profiles, self.up, self.now, self.in_use = {name: {} for name in known}, None, 0, False
        self.posted, self.card, self.countries, self.access = [], [], [], Access(Box(folder))
        self.network = Network(
            self.access, self.posted.append, InlineExecutor(), list, lambda: self.in_use, lambda: self.now
        )
        monkeypatch.setattr(subprocess, "run", self.nmcli)
        monkeypatch.setattr(wifi, "is_managed", lambda: True)
        monkeypatch.setattr(service, "write_on_the_card", self.card.append)
        monkeypatch.setattr(service, "set_country", self.countries.append)

    def nmcli(self, command, **options):
        rows, failed = [], False
        match command[1:]:
            case [*_, "TYPE,DEVICE", "device"]:
                rows = ["ethernet:eth0", "wifi:wlan0"]
            case [*_, "--active"]:
                rows = [f"{wifi.WIRELESS}:activated:{self.up}"] * bool(self.up)
            case [*_, fields, "connection", "show"]:
                rows = [f"{wifi.WIRELESS}:" * ("TYPE" in fields) + name for name in self.profiles]
            case [*_, "wifi", "list"]:
                rows = [f"40:{b'next door'.hex()}", "90:", f"80:{HOME.encode().hex()}"]
            case ["connection", "add", *pairs]:
                settings = dict(zip(pairs[::2], pairs[1::2], strict=True))
                self.profiles[settings["con-name"]] = settings
            case ["connection", "delete", "id", name]:
                del self.profiles[name]
                self.up = None if self.up == name else self.up
            case [*_, "up", "id", name]:
                given = self.profiles[name].get("wifi.ssid"), self.profiles[name].get("wifi-sec.psk")
                failed = name != wifi.HOTSPOT and given != (HOME, PASSWORD)
                self.up = None if failed else name
        return subprocess.CompletedProcess(command, 4 * failed, "\n".join(rows), "Error: no secrets" * failed)

    def wait(self, seconds):
        for _ in range(seconds // CHECK_SECONDS):
            self.now += CHECK_SECONDS
            self.network.tend()

    @property
    def said(self):
        return [order.news.name for order in self.posted if isinstance(order, Announce | Trouble) and order.news]


def test_with_no_network_it_opens_its_own_and_says_and_writes_the_password_once(tmp_path, monkeypatch):
    (pi := Pi(tmp_path, monkeypatch)).wait(2 * RETRY_SECONDS)
    own = Access(Box(tmp_path)).secrets()
    assert (pi.up, pi.profiles[pi.up]["wifi-sec.psk"], pi.said) == (wifi.HOTSPOT, own.password, ["hotspot"])
    assert [all(secret in note for secret in (own.password, own.code, own.network)) for note in pi.card] == [True]
    assert pi.network.scan() == [HOME, "next door"]
    assert Access(Box(tmp_path / "another")).secrets().password != own.password


def test_a_wrong_password_brings_back_the_hotspot_or_the_network_before(tmp_path, monkeypatch):
    (pi := Pi(tmp_path, monkeypatch)).wait(60)
    pi.network.move_to(HOME, "a wrong one", "DE")
    assert (pi.up, list(pi.profiles), pi.said[-1]) == (wifi.HOTSPOT, [wifi.HOTSPOT], "wifi_refused")
    pi.network.move_to(HOME, PASSWORD, "DE")
    assert (list(pi.profiles), pi.said[-1], pi.countries[-1]) == ([home := pi.up], "wifi_joined", "DE")
    pi.network.move_to(HOME, "a wrong one", "DE")
    assert (pi.up, list(pi.profiles)) == (home, [home])


def test_an_idle_hotspot_gives_a_known_network_another_try_but_one_in_use_stays(tmp_path, monkeypatch):
    (pi := Pi(tmp_path, monkeypatch, known=["preconfigured"])).wait(30)
    assert pi.up is None
    pi.in_use = True
    pi.wait(2 * RETRY_SECONDS)
    assert pi.up == wifi.HOTSPOT
    pi.in_use = False
    pi.wait(RETRY_SECONDS + 20)
    assert pi.up is None
    pi.wait(60)
    assert (pi.up, pi.said) == (wifi.HOTSPOT, ["hotspot"])


def test_a_known_network_that_was_given_up_after_one_failed_handshake_is_joined_again(tmp_path, monkeypatch):
    (pi := Pi(tmp_path, monkeypatch, known=["moved away"])).network.move_to(HOME, PASSWORD, "DE")
    home, pi.up = pi.up, None
    pi.wait(60)
    assert (pi.up, pi.said) == (home, ["wifi_joined"])


@pytest.mark.parametrize("content", [b"", b"[]", b'{"format": 1, "code": "1"}'])
def test_damaged_secrets_are_set_aside_and_made_anew(tmp_path, content):
    (tmp_path / "access.json").write_bytes(content)
    assert Access(Box(tmp_path)).secrets() == Access(Box(tmp_path)).secrets()
    assert (tmp_path / "access.json.damaged-1").read_bytes() == content
