"""Sound effects, synthesised from harmonics and filtered noise."""

import io
import wave
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from calibration.images import Array

RATE = 22050
PEAK = 0.7  # of full scale: about as loud as the voice
FADE_SECONDS = 0.01  # a sound that starts or stops at once clicks


def _curve(seconds: float, *values: float) -> Array:
    """(samples,): through those values, evenly spaced."""
    return np.asarray(np.interp(np.linspace(0, 1, round(seconds * RATE)), np.linspace(0, 1, len(values)), values))


def _voiced(hertz: Array, strength: Callable[[int], Array | float], harmonics: int) -> Array:
    phase = 2 * np.pi * np.cumsum(hertz) / RATE
    return np.asarray(sum(strength(number) * np.sin(number * phase) for number in range(1, harmonics + 1)))


def _noise(seconds: float, low: float, high: float, seed: int) -> Array:
    """(samples,) of unit power, between those hertz."""
    count = round(seconds * RATE)
    hertz = np.fft.rfftfreq(count, 1 / RATE) + 1
    spectrum = np.fft.rfft(np.random.default_rng(seed).normal(size=count))
    noise = np.fft.irfft(spectrum / (1 + (low / hertz) ** 4) / (1 + (hertz / high) ** 2), count)
    return np.asarray(noise / noise.std())


def _vowel(hertz: Array, formants: Sequence[Array | float]) -> Array:
    def strength(number: int) -> Array:
        return np.asarray(sum(1 / (1 + ((number * hertz - formant) / 220) ** 2) for formant in formants) / number**0.5)

    return _voiced(hertz, strength, int(RATE / 2.5 / float(hertz.max())))


def _mix_in(sound: Array, part: Array, at: float) -> None:
    room = sound[round(at * RATE) :][: len(part)]
    room += part[: len(room)]


def siren() -> Array:
    """Two tones a fourth apart."""
    hertz = np.repeat([440.0, 587.0] * 2, round(0.38 * RATE))
    return _voiced(hertz, lambda number: 1 / number, 7) * _curve(len(hertz) / RATE, 0.6, 1, 1, 0.5)


def splash() -> Array:
    """A burst of spray, and bubbles, whose pitch rises as they near the surface."""
    chance, sound = np.random.default_rng(0), _noise(0.9, 500, 4000, 0) * np.exp(_curve(0.9, 0, -5.5))
    for at in chance.uniform(0.05, 0.75, 16):
        hertz = chance.uniform(500, 1400) * _curve(0.07, 1, 1.7)
        _mix_in(sound, _voiced(hertz, lambda number: 1, 1) * (1 - at) * np.exp(_curve(0.07, 0, -4)), at)
    return sound


def miaow() -> Array:
    """The vowels i, a and u, on a pitch that rises and falls."""
    formants = _curve(0.9, 600, 900, 1500, 1200, 650), _curve(0.9, 3600, 3300, 2500, 1900, 1300)
    return _vowel(_curve(0.9, 520, 760, 800, 680, 480), formants) * _curve(0.9, 0.1, 0.8, 1, 1, 0.7, 0)


def cheer() -> Array:
    """A dozen children shout "yay", and clap."""
    chance, sound = np.random.default_rng(0), 0.3 * _noise(2, 400, 1800, 1) * _curve(2, 0, 1, 0.8, 0.4, 0)
    for _ in range(12):
        seconds, pitch = chance.uniform(0.9, 1.4), chance.uniform(280, 480)
        formants = _curve(seconds, 450, 950, 900, 600), _curve(seconds, 2800, 1900, 2000, 2700)
        shout = _vowel(pitch * _curve(seconds, 0.85, 1.15, 1.1, 0.9), formants) * _curve(seconds, 0, 1, 1, 0.7, 0)
        _mix_in(sound, 0.5 * shout, chance.uniform(0, 0.3))
    for number, at in enumerate(chance.uniform(0.4, 1.9, 70)):
        _mix_in(sound, 0.6 * (2 - at) * _noise(0.04, 900, 3000, number) * np.exp(_curve(0.04, 0, -6)), at)
    return sound


EFFECTS = {effect.__name__: effect for effect in (siren, splash, miaow, cheer)}


@cache
def effect_wav(name: str) -> bytes:
    sound = EFFECTS[name]()
    from_an_end = np.minimum(np.arange(len(sound)), np.arange(len(sound))[::-1]) / RATE
    sound = sound * np.minimum(1, from_an_end / FADE_SECONDS) * PEAK / np.abs(sound).max()
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((sound * 32767).astype("<i2").tobytes())
    return content.getvalue()
