import os
import sys
from pathlib import Path
from unittest.mock import MagicMock, patch

import pytest
from gpiozero import LED
from gpiozero.pins.mock import MockFactory, MockPWMPin

from hardware.errors import DeviceError
from hardware.panel import Pins
from hardware.panel.gpio import GpioPanel, header_pins
from hardware.panel.keys import KeysPanel
from hardware.wiring import HEADER, diagram
from tests.helpers import until

PINS = Pins()


class Bench:
    def __init__(self, pins=PINS):
        self.factory, self.now, self.presses = MockFactory(pin_class=MockPWMPin), 0.0, []
        self.factory.reset()
        self.panel = GpioPanel(pins, self.factory, lambda: self.now)

    def open(self):
        self.panel.open(lambda button, held: self.presses.append((button, held)))
        return self

    def press(self, pin, seconds, then=1.0):
        self.factory.pin(pin).drive_low()
        self.now += seconds
        self.factory.pin(pin).drive_high()
        self.now += then


@pytest.fixture
def bench():
    bench = Bench().open()
    yield bench
    bench.panel.close()


def test_short_and_long_presses(bench):
    bench.press(PINS.go, 0.1)
    bench.press(PINS.back, 2)
    assert bench.presses == [("go", False), ("back", True)]


def test_a_seat_button_counts_as_it_goes_down(bench):
    bench.factory.pin(PINS.seats[2]).drive_low()
    assert bench.presses == [("seat-3", False)]


def test_a_bouncing_button_is_one_press(bench):
    for _ in range(8):
        bench.press(PINS.go, 0.03, then=0.03)
    assert bench.presses == [("go", False)]


def test_a_stuck_button_is_reported_and_never_acts(bench):
    bench.factory.pin(PINS.back).drive_low()
    bench.now += 11
    bench.press(PINS.go, 0.1)
    assert bench.panel.stuck() == ["back"]
    bench.factory.pin(PINS.back).drive_high()
    assert (bench.panel.stuck(), bench.presses) == ([], [("go", False)])


def test_a_tone_and_a_light_and_silence_on_closing(bench):
    bench.panel.show(["red"], 880)
    buzzer, red = bench.factory.pin(PINS.buzzer), bench.factory.pin(PINS.red)
    assert (buzzer.frequency, buzzer.state, red.state, bench.factory.pin(PINS.green).state) == (880, 0.5, 1, 0)
    bench.panel.close()
    bench.panel.show(["red"], 880)
    assert (buzzer.state, red.state) == (0, 0)
    LED(PINS.red, pin_factory=bench.factory).close()


def test_an_active_buzzer_is_only_switched():
    bench = Bench(Pins(active_buzzer=True)).open()
    bench.panel.show([], 880)
    assert (bench.factory.pin(PINS.buzzer).state, bench.factory.pin(PINS.buzzer).frequency) == (1, None)
    bench.panel.close()


def test_a_held_pin_is_named_and_the_others_are_let_go():
    bench = Bench()
    with LED(PINS.other, pin_factory=bench.factory), pytest.raises(DeviceError, match=r"Pin 6 \(other\)"):
        bench.open()
    bench.open().press(PINS.other, 0.1)
    bench.panel.close()
    assert bench.presses == [("other", False)]


@pytest.mark.parametrize(
    ("revision", "labels", "chip"),
    [
        (0xC03111, {0: "pinctrl-bcm2711", 1: "raspberrypi-exp-gpio"}, 0),
        (0xC04170, {0: "gpio-brcmstb", 4: "pinctrl-rp1"}, 4),
        (0xC04170, {0: "pinctrl-rp1", 10: "gpio-brcmstb"}, 0),
    ],
)
def test_the_headers_chip_is_found_by_its_label(tmp_path, revision, labels, chip):
    lgpio = MagicMock(error=RuntimeError)
    lgpio.gpiochip_open.side_effect = lambda number: number
    lgpio.gpio_get_chip_info.side_effect = lambda handle: (0, 54, "gpiochip", labels[handle])
    for number in labels:
        (tmp_path / f"gpiochip{number}").touch()
    with patch.dict(sys.modules, lgpio=lgpio):
        from gpiozero.pins.lgpio import LGPIOFactory

        with patch.object(LGPIOFactory, "_get_revision", return_value=revision):
            assert header_pins(tmp_path).chip == chip
        with pytest.raises(DeviceError, match="group gpio"):
            header_pins(tmp_path / "none")


def test_keys_are_buttons():
    keyboard, fingers = os.pipe()
    panel, presses = KeysPanel(keyboard), []
    panel.open(lambda *press: presses.append(press))
    os.write(fingers, b"g?\nB2")
    until(lambda: len(presses) == 3)
    panel.close()
    os.close(keyboard)
    os.close(fingers)
    assert presses == [("go", False), ("back", True), ("seat-2", False)]


def test_the_wiring_diagram_is_that_of_the_default_pins():
    assert (Path(__file__).parents[2] / "docs/wiring.svg").read_text(encoding="utf-8") == diagram(PINS)
    header = MockFactory().board_info.headers["J8"].pins
    assert all(header[position].name == f"GPIO{pin}" for pin, position in HEADER.items())
