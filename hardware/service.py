"""What the companion tells systemd."""

import os
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

from hardware.errors import DeviceError

NOTE = "note.txt"  # where the helper looks for it


def is_service() -> bool:
    """Whether this is the installed appliance, whose unit says so."""
    return os.environ.get("COMPANION_APPLIANCE") == "1"


def notify(state: str) -> None:
    """Such as READY=1 or WATCHDOG=1. Outside a service it does nothing."""
    address = os.environ.get("NOTIFY_SOCKET")
    if address:
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
            systemd.setblocking(False)
            systemd.sendto(state.encode(), "\0" + address[1:] if address.startswith("@") else address)


def switch_off() -> None:
    _ask_for("The Pi may not be switched off from here.", "poweroff")


def reboot() -> None:
    _ask_for("The Pi may not be restarted from here.", "reboot")


def set_country(code: str) -> None:
    """Of two capitals: where the Wi-Fi is used."""
    _ask_for("The Wi-Fi's country may not be set from here.", "start", f"companion-helper@country-{code}.service")


def write_on_the_card(text: str) -> None:
    """For somebody who has no speaker, and puts the card into a computer."""
    Path(os.environ["RUNTIME_DIRECTORY"], NOTE).write_text(text, encoding="utf-8", newline="\r\n")
    _ask_for("The card may not be written on from here.", "start", "companion-helper@note.service")


def _ask_for(refusal: str, *command: str) -> None:
    try:
        subprocess.run(["systemctl", *command], check=True, capture_output=True, timeout=60)
    except (OSError, subprocess.SubprocessError) as error:
        raise DeviceError(f"{refusal} Run the install script again.", "not_allowed") from error
