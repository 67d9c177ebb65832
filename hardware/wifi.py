"""Wi-Fi through NetworkManager. Names and passwords are only ever whole arguments, each after its property's name."""

import os
import secrets
import shutil
import subprocess

from hardware.errors import DeviceError

HOTSPOT = "companion-hotspot"  # its profile
PREFIX = "companion-wifi-"  # of the profiles that the page has made
JOIN_SECONDS, COMMAND_SECONDS = 60, 30
WIRELESS = "802-11-wireless"


def is_managed() -> bool:
    return shutil.which("nmcli") is not None


def radio() -> str | None:
    """The device's name."""
    return next((name for kind, name in _rows("TYPE,DEVICE", "device") if kind == "wifi"), None)


def connections() -> dict[str, str]:
    """The kind of each that is up, by its profile's name."""
    rows = _rows("TYPE,STATE,NAME", "connection", "show", "--active")
    return {name: kind for kind, state, name in rows if state == "activated" and kind in (WIRELESS, "802-3-ethernet")}


def known_profiles() -> list[str]:
    return [name for kind, name in _rows("TYPE,NAME", "connection", "show") if kind == WIRELESS and name != HOTSPOT]


def networks() -> list[str]:
    """Those within reach, the strongest first. A radio that is a hotspot sees none."""
    rows = sorted(_rows("SIGNAL,SSID-HEX", "device", "wifi", "list"), key=lambda row: -int(row[0]))
    names = (bytes.fromhex(name).decode(errors="replace") for _signal, name in rows)
    return [name for name in dict.fromkeys(names) if name.strip("\0")]


def switch_on() -> None:
    """Raspberry Pi OS leaves the radio off until it has a country."""
    _nmcli("radio", "wifi", "on")


def open_hotspot(device: str, name: str, password: str) -> None:
    close_hotspot()
    # Channel 6 is allowed everywhere, so it needs no country. The Pi's radio has no protected management frames.
    place = (
        "wifi.mode",
        "ap",
        "wifi.band",
        "bg",
        "wifi.channel",
        "6",
        "ipv4.method",
        "shared",
        "ipv6.method",
        "ignore",
    )
    cipher = ("wifi-sec.proto", "rsn", "wifi-sec.pairwise", "ccmp", "wifi-sec.group", "ccmp", "wifi-sec.pmf", "disable")
    _add(device, HOTSPOT, name, password, *place, *cipher)
    _up(HOTSPOT)


def close_hotspot() -> None:
    if [HOTSPOT] in _rows("NAME", "connection", "show"):
        _nmcli("connection", "delete", "id", HOTSPOT)


def join(device: str, name: str, password: str) -> None:
    """Raises DeviceError, and then nothing of it is kept. An empty password is for an open network."""
    stem = f"{PREFIX}{name.encode().hex()}-"
    earlier = [known for (known,) in _rows("NAME", "connection", "show") if known.startswith(stem)]
    _add(device, profile := stem + secrets.token_hex(4), name, password, "wifi.hidden", "yes")
    try:
        _up(profile)
    except DeviceError:
        _nmcli("connection", "delete", "id", profile)
        raise
    _nmcli("connection", "modify", "id", profile, "autoconnect", "yes", "connection.autoconnect-priority", "1")
    for known in earlier:
        _nmcli("connection", "delete", "id", known)


def go_back_to(profile: str) -> None:
    _up(profile)


def _add(device: str, profile: str, name: str, password: str, *settings: str) -> None:
    secured = ("wifi-sec.key-mgmt", "wpa-psk", "wifi-sec.psk", password) if password else ()
    kind = ("type", "wifi", "ifname", device, "con-name", profile, "autoconnect", "no")
    _nmcli("connection", "add", *kind, "wifi.ssid", name, *secured, *settings)


def _up(profile: str) -> None:
    _nmcli("--wait", str(JOIN_SECONDS), "connection", "up", "id", profile, seconds=JOIN_SECONDS + COMMAND_SECONDS)


def _rows(fields: str, *command: str) -> list[list[str]]:
    """Only the last field may hold a colon."""
    listed = _nmcli("--terse", "--escape", "no", "--fields", fields, *command)
    return [row.split(":", fields.count(",")) for row in listed.splitlines()]


def _nmcli(*arguments: str, seconds: int = COMMAND_SECONDS) -> str:
    """Its errors leave the arguments out, since those hold passwords."""
    try:
        done = subprocess.run(
            ["nmcli", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
            env=os.environ | {"LC_ALL": "C.UTF-8"},
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise DeviceError(f"NetworkManager does not answer: {type(error).__name__}.") from None
    if done.returncode:
        raise DeviceError(f"NetworkManager refused: {done.stderr.strip().splitlines()[-1:]}")
    return done.stdout
