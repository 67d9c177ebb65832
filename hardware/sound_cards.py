"""Chooses the speaker. A service has no desktop to do that, and ALSA's first card is a Pi 5's HDMI socket."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

ALSA = Path("/proc/asound")
GIVEN = os.environ.get("ALSA_CARD")
Socket = Literal["usb", "board", "jack", "hdmi"]
# What somebody has added is meant to be used.
BEST_FIRST: tuple[Socket, ...] = ("usb", "board", "jack", "hdmi")


@dataclass(frozen=True)
class Card:
    id: str  # unlike its number, it stays the same from boot to boot
    name: str
    socket: Socket


def cards() -> list[Card]:
    """Those that can play, best first. A webcam's microphone is a card too."""
    try:
        listed = (ALSA / "cards").read_text(errors="replace")
    except OSError:
        return []
    found = [
        Card(card, name.strip(), _socket(card, driver))
        for number, card, driver, name in re.findall(r"^ *(\d+) \[(\S+?) *\]: (.*?) - (.*)$", listed, re.MULTILINE)
        if any((ALSA / f"card{number}").glob("pcm*p"))
    ]
    return sorted(found, key=lambda card: BEST_FIRST.index(card.socket))


def use(wanted: str) -> Card | None:
    """Makes programs that start from now on play on that card, or on the best one while it is not there."""
    there = cards()
    card = next((card for card in there if card.id.lower() == wanted.lower()), there[0] if there else None)
    if card is None:
        leave()
    elif os.environ.get("ALSA_CARD") != card.id:
        os.environ["ALSA_CARD"] = card.id
    return card


def leave() -> None:
    """Gives the choice back to whoever started the companion."""
    if GIVEN is None:
        os.environ.pop("ALSA_CARD", None)
    elif os.environ.get("ALSA_CARD") != GIVEN:
        os.environ["ALSA_CARD"] = GIVEN


def _socket(card: str, driver: str) -> Socket:
    if driver == "USB-Audio":
        return "usb"
    if "hdmi" in f"{card} {driver}".lower():
        return "hdmi"
    return "jack" if card == "Headphones" else "board"
