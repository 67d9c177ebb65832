"""What the companion tells systemd."""

import os
import socket
import subprocess
from contextlib import suppress

from hardware.errors import DeviceError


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
    _ask_for("poweroff", "switched off")


def reboot() -> None:
    _ask_for("reboot", "restarted")


def _ask_for(verb: str, done: str) -> None:
    try:
        subprocess.run(["systemctl", verb], check=True, capture_output=True, timeout=20)
    except (OSError, subprocess.SubprocessError) as error:
        raise DeviceError(
            f"The Pi may not be {done} from here. Run the install script again.", "not_allowed"
        ) from error
