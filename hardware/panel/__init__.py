"""Buttons, three lights and a buzzer, behind one interface."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Protocol

LIGHTS = ("green", "amber", "red")
OnPress = Callable[[str, bool], None]  # "go", "other", "back" or "seat-N"; and whether it was held


@dataclass(frozen=True)
class Pins:
    """BCM numbers. The defaults stay clear of the usual I2C, SPI, serial and sound pins."""

    go: int = 5
    other: int = 6
    back: int = 13
    green: int = 17
    amber: int = 27
    red: int = 22
    buzzer: int = 12
    seats: tuple[int, ...] = (23, 24, 25, 16)
    active_buzzer: bool = False  # it makes one tone of its own; a passive piezo plays tunes

    def buttons(self) -> dict[str, int]:
        seats = {f"seat-{number}": pin for number, pin in enumerate(self.seats, 1)}
        return {"go": self.go, "other": self.other, "back": self.back, **seats}

    def lights(self) -> dict[str, int]:
        return {"green": self.green, "amber": self.amber, "red": self.red}


class Panel(Protocol):
    """Until it is open, and once it is closed, its outputs do nothing."""

    def open(self, on_press: OnPress) -> None:
        """Raises DeviceError. `on_press` is called on another thread, and must only queue the press."""

    def show(self, lights: Collection[str], hertz: float) -> None:
        """Just these lights, and this tone; 0 is silence."""

    def stuck(self) -> list[str]:
        """The buttons that have been down too long for a finger."""

    def close(self) -> None: ...
