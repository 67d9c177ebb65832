"""The Pi's own state: power, heat and permissions."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

UNDER_VOLTAGE_BITS = 1 << 0 | 1 << 16  # now, and at some time since boot
THROTTLED_BITS = 1 << 2 | 1 << 18
DEVICES = {"video": ("video[0-9]*", "media[0-9]*"), "gpio": ("gpiochip[0-9]*",), "audio": ("snd/pcm*",)}


@dataclass(frozen=True)
class Power:
    under_voltage: bool
    throttled: bool


def power() -> Power | None:
    """None where this is no Pi."""
    try:
        answer = subprocess.run(["vcgencmd", "get_throttled"], capture_output=True, text=True, timeout=5).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    found = re.search(r"throttled=(0x[0-9a-fA-F]+)", answer)
    bits = int(found[1], 16) if found else None
    return None if bits is None else Power(bool(bits & UNDER_VOLTAGE_BITS), bool(bits & THROTTLED_BITS))


def celsius(sensor: Path = Path("/sys/class/thermal/thermal_zone0/temp")) -> float | None:
    try:
        return int(sensor.read_text()) / 1000
    except (OSError, ValueError):
        return None


def groups_missing(devices: Path = Path("/dev")) -> list[str]:
    """The groups whose devices are there, but closed to this user."""
    found = {group: [path for name in names for path in devices.glob(name)] for group, names in DEVICES.items()}
    return [
        group for group, paths in found.items() if paths and not any(os.access(p, os.R_OK | os.W_OK) for p in paths)
    ]
