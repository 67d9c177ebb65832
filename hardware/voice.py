"""Speech through espeak-ng, and recorded sounds through aplay."""

import io
import re
import shutil
import subprocess
import tempfile
import threading
import time
import wave
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hardware.errors import DeviceError
from hardware.steady_sound import SteadySound

WORDS_A_MINUTE = 150  # slower than espeak's own pace, for small children
LONGEST_SECONDS = 90.0  # a game's rules take a minute
POLL_SECONDS = 0.02
PACKAGES = {"espeak-ng": "espeak-ng", "aplay": "alsa-utils"}
NOT_INSTALLED = "There is no voice: {program} is not installed. Install it with: sudo apt install {package}"
NO_SPEAKER = "There is no voice: no speaker was found. Plug one in; a Pi 5 needs a USB one."
NO_ROOM = "There is no voice: the disk is full. Free some space."

_steady: dict[str, SteadySound] = {}  # at most one, by its card


@dataclass(frozen=True)
class Utterance:
    text: str
    language: str = "en"
    volume: int = 80  # 0 to 100
    effect: str | None = None  # the name of a sound to be heard first

    @property
    def plain_text(self) -> str:
        """Brackets and control codes are the synthesisers' own commands."""
        return re.sub(r"[\[\]\x00-\x1f]", " ", self.text).encode(errors="replace").decode()


def hold_open(card: str | None) -> None:
    """From now on all is played through one stream to that card, which is in use. None ends that."""
    for name in [name for name, stream in _steady.items() if name != card or not stream.is_open]:
        _steady.pop(name).close()
    if card and card not in _steady and shutil.which("aplay"):
        _steady[card] = SteadySound()


def speak(utterance: Utterance, cut: threading.Event, into: Path | None = None) -> None:
    """Returns when it is said, or cut short. Raises DeviceError."""
    if _steady and into is None:
        with tempfile.TemporaryDirectory() as folder:
            speak(utterance, cut, said := Path(folder, "said.wav"))
            return None if cut.is_set() or not said.exists() else play(said.read_bytes(), 100, cut)
    # -z leaves out the silence at the end, for which the next line would have to wait.
    command = ["espeak-ng", "--stdin", "-z", "-b", "1", "-v", utterance.language, "-s", str(WORDS_A_MINUTE)]
    command += ["-a", str(utterance.volume * 3 // 2), *(["-w", str(into)] if into else [])]
    # Through standard input a name is never an option.
    return _run(command, utterance.plain_text.encode() + b"\n", cut)


def play(sound: bytes, volume: int, cut: threading.Event) -> None:
    """A WAV file of 16 bits. Returns when it is over, or cut short. Raises DeviceError."""
    with wave.open(io.BytesIO(sound)) as given:
        samples = np.frombuffer(given.readframes(given.getnframes()), "<i2") * (volume / 100)
        channels, rate = given.getnchannels(), given.getframerate()
    if (stream := next(iter([*_steady.values()]), None)) is None:
        shape = ["-f", "S16_LE", "-c", str(channels), "-r", str(rate)]
        _run(["aplay", "-q", "-t", "raw", *shape], samples.astype("<i2").tobytes(), cut)
    elif not stream.play(samples[::channels], rate, cut):
        raise DeviceError(NO_SPEAKER, "no_speaker")


def _run(command: list[str], given: bytes, cut: threading.Event) -> None:
    try:
        with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as complaints:
            source.write(given)
            source.seek(0)
            try:
                process = subprocess.Popen(command, stdin=source, stdout=subprocess.DEVNULL, stderr=complaints)
            except OSError as error:
                missing = NOT_INSTALLED.format(program=command[0], package=PACKAGES[command[0]])
                raise DeviceError(missing, "not_installed") from error
            if not _waited_for(process, cut):
                return
            complaints.seek(0)
            # With no speaker espeak still exits with 0.
            if process.returncode or re.search(rb"^error", complaints.read(), re.MULTILINE | re.IGNORECASE):
                raise DeviceError(NO_SPEAKER, "no_speaker")
    except OSError as error:
        raise DeviceError(NO_ROOM, "disk_full") from error


def _waited_for(process: "subprocess.Popen[bytes]", cut: threading.Event) -> bool:
    deadline = time.monotonic() + LONGEST_SECONDS
    while process.poll() is None:
        if cut.wait(POLL_SECONDS) or time.monotonic() > deadline:
            process.kill()
            process.wait()
            return False
    return True
