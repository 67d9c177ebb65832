"""Installed as lgpio in the guest: one header, on which root's tones are written down."""

import os
from pathlib import Path

error = OSError


def gpiochip_open(number):
    if os.geteuid():
        raise error("there are no pins here")
    return number


def gpio_get_chip_info(chip):
    return 0, 54, "gpiochip0", "pinctrl-bcm2711"


def tx_pwm(chip, pin, hertz, duty):
    if duty and pin == 12:
        with Path("/var/log/tones").open("a") as tones:
            print(hertz, file=tones)


def __getattr__(name):
    return lambda *arguments: 0
