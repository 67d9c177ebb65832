"""The panel on the Pi's header, through gpiozero."""

import logging
import threading
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from hardware.errors import DeviceError
from hardware.panel import OnPress, Pins

BOUNCE_SECONDS = 0.02  # lgpio loses a tap that is shorter than this
CHATTER_SECONDS = 0.15  # a worn button bounces for longer than that, and no child presses twice so fast
HOLD_SECONDS = 1.5
STUCK_SECONDS = 10.0
HEADER_CHIPS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")

log = logging.getLogger(__name__)


class GpioPanel:
    def __init__(self, pins: Pins, factory: Any = None, clock: Callable[[], float] = time.monotonic) -> None:
        self._pins, self._factory, self._clock = pins, factory, clock
        self._devices = ExitStack()
        self._lock = threading.Lock()  # a tune may be playing while the panel closes
        self._lights: dict[str, Any] = {}
        self._buzzer: Any = None
        self._down_at: dict[str, float] = {}
        self._up_at: dict[str, float] = {}

    def open(self, on_press: OnPress) -> None:
        from gpiozero import LED, Button, DigitalOutputDevice, PWMOutputDevice

        factory = self._factory or header_pins()
        if self._factory is None:
            self._devices.callback(factory.close)

        def claim(kind: Any, name: str, pin: int, **options: Any) -> Any:
            try:
                return self._devices.enter_context(kind(pin, pin_factory=factory, **options))
            except Exception as error:  # lgpio's errors share no base with gpiozero's
                self.close()
                raise DeviceError(
                    f"Pin {pin} ({name}) cannot be used: {error}. "
                    "Stop the program that holds it, or choose another pin in settings.toml.",
                    "pin_taken",
                ) from error

        lights = {name: claim(LED, name, pin) for name, pin in self._pins.lights().items()}
        buzzer = claim(
            DigitalOutputDevice if self._pins.active_buzzer else PWMOutputDevice, "buzzer", self._pins.buzzer
        )
        for name, pin in self._pins.buttons().items():
            button = claim(Button, name, pin, bounce_time=BOUNCE_SECONDS)
            button.when_pressed = partial(self._pressed, name, on_press)
            button.when_released = partial(self._released, name, on_press)
            if button.is_pressed:
                self._down_at[name] = self._clock() - STUCK_SECONDS
        with self._lock:
            self._lights, self._buzzer = lights, buzzer

    def show(self, lights: Collection[str], hertz: float) -> None:
        with self._lock:
            self._show(lights, hertz)

    def stuck(self) -> list[str]:
        return [name for name, since in list(self._down_at.items()) if self._clock() - since >= STUCK_SECONDS]

    def close(self) -> None:
        with self._lock:
            self._show((), 0)
            self._lights, self._buzzer = {}, None
        self._devices.close()
        self._down_at.clear()

    def _show(self, lights: Collection[str], hertz: float) -> None:
        for name, light in self._lights.items():
            light.value = name in lights
        if self._buzzer is None:
            return
        if not hertz:
            self._buzzer.off()  # merely halting the pulses can leave the pin high
        elif self._pins.active_buzzer:
            self._buzzer.on()
        else:
            self._buzzer.frequency = round(hertz)
            self._buzzer.value = 0.5

    def _pressed(self, name: str, on_press: OnPress) -> None:
        now = self._clock()
        if name in self._up_at and now - self._up_at[name] < CHATTER_SECONDS:
            return
        self._down_at[name] = now
        if name.startswith("seat"):  # a race is won by the first press, not the first release
            on_press(name, False)

    def _released(self, name: str, on_press: OnPress) -> None:
        """A hold counts on release too, so that a button that jams never acts."""
        now, since = self._clock(), self._down_at.pop(name, None)
        self._up_at[name] = now
        if since is not None and now - since < STUCK_SECONDS and not name.startswith("seat"):
            on_press(name, now - since >= HOLD_SECONDS)


def header_pins(devices: Path = Path("/dev")) -> Any:
    """Named outright, because gpiozero's default falls back to other libraries and hides the real error."""
    try:
        import lgpio
        from gpiozero.pins.lgpio import LGPIOFactory
    except ImportError as error:
        raise DeviceError(
            "There are no GPIO pins here: lgpio is not installed. On a Pi, run the install script. "
            "Elsewhere, use --panel keys.",
            "not_installed",
        ) from error
    except OSError as error:
        raise DeviceError(
            "lgpio cannot write in this folder. Start the companion from your home folder.", "pins_closed"
        ) from error
    # The header's chip has another number on a Pi 5, and not the same one under every kernel.
    for number in sorted(int(path.name.removeprefix("gpiochip")) for path in devices.glob("gpiochip[0-9]*")):
        try:
            handle = lgpio.gpiochip_open(number)
            try:
                label = lgpio.gpio_get_chip_info(handle)[3]
            finally:
                lgpio.gpiochip_close(handle)
            if label in HEADER_CHIPS:
                return LGPIOFactory(chip=number)
        except lgpio.error as error:
            log.debug("GPIO chip %d cannot be opened: %r", number, error)
    raise DeviceError(
        "The Pi's pins cannot be opened. Add this user to the group gpio, or use --panel keys.", "pins_closed"
    )
