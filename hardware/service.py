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
    try:
        subprocess.run(["systemctl", "poweroff"], check=True, capture_output=True, timeout=20)
    except (OSError, subprocess.SubprocessError) as error:
        raise DeviceError("The Pi may not be switched off from here. Run the install script again.") from error
