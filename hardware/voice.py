"""Speech, through espeak-ng."""

import re
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from hardware.errors import DeviceError

WORDS_A_MINUTE = 150  # slower than espeak's own pace, for small children
LONGEST_SECONDS = 40.0
POLL_SECONDS = 0.02
NO_ESPEAK = "There is no voice: espeak-ng is not installed. Install it with: sudo apt install espeak-ng"
NO_SPEAKER = "There is no voice: no speaker was found. Plug one in; a Pi 5 needs a USB one."


@dataclass(frozen=True)
class Utterance:
    text: str
    language: str = "en"
    volume: int = 80  # 0 to 100


def speak(utterance: Utterance, cut: threading.Event, into: Path | None = None) -> None:
    """Returns when it is said, or cut short. Raises DeviceError."""
    command = ["espeak-ng", "--stdin", "-b", "1", "-v", utterance.language, "-s", str(WORDS_A_MINUTE)]
    command += ["-a", str(utterance.volume * 3 // 2), *(["-w", str(into)] if into else [])]
    with tempfile.TemporaryFile() as text, tempfile.TemporaryFile() as complaints:
        # Through standard input a name is never an option. Brackets and control codes are espeak's own commands.
        text.write(re.sub(r"[\[\]\x00-\x1f]", " ", utterance.text).encode(errors="replace") + b"\n")
        text.seek(0)
        try:
            process = subprocess.Popen(command, stdin=text, stdout=subprocess.DEVNULL, stderr=complaints)
        except OSError as error:
            raise DeviceError(NO_ESPEAK) from error
        deadline = time.monotonic() + LONGEST_SECONDS
        while process.poll() is None:
            if cut.wait(POLL_SECONDS) or time.monotonic() > deadline:
                process.kill()
                process.wait()
                return
        complaints.seek(0)
        # With no speaker espeak still exits with 0.
        if process.returncode or re.search(rb"^error", complaints.read(), re.MULTILINE | re.IGNORECASE):
            raise DeviceError(NO_SPEAKER)
