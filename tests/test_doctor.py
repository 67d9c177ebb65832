from gpiozero.pins.mock import MockFactory, MockPWMPin

from companion.doctor import check_camera, check_panel
from companion.games.flash.practice.players import FlashPractice
from hardware.cameras.files import PhotoCamera
from hardware.panel import Pins
from hardware.panel.gpio import GpioPanel


def test_each_button_light_and_the_buzzer_is_tried():
    pins, factory, clock = Pins(), MockFactory(pin_class=MockPWMPin), iter(range(10**6))
    factory.reset()
    wired = {"Press the go button.": pins.go, "Press the other button.": pins.back}

    def press(asked):
        if asked in wired:
            factory.pin(wired[asked]).drive_low()
            factory.pin(wired[asked]).drive_high()

    panel = GpioPanel(pins, factory, lambda: next(clock))
    checks = check_panel(panel, pins, press, lambda asked: "amber" not in asked, lambda seconds: None, patience=0)
    failed = {check.name: check.found for check in checks if check.status == "failed"}
    assert failed == {
        "amber light": "Nothing on GPIO 27.",
        "other button": "That was the back button.",
        "back button": "No press came.",
    }
    assert all(any(state.state for state in factory.pin(pin).states) for pin in (pins.buzzer, *pins.lights().values()))


def test_a_dark_view_gets_its_mend():
    camera, view = check_camera(PhotoCamera(lambda: [FlashPractice(1, 2).draw() // 6], 1))
    assert (camera.status, view.status) == ("ok", "failed")
    assert "lamp" in view.mend
