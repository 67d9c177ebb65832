"""Piper, an optional natural voice. It runs as a program of its own, which its licence asks for."""

import hashlib
import logging
import os
import queue
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import wave
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

POLL_SECONDS = 0.02
MOST_SECONDS = 30.0  # for one sentence, loading the voice included
MOST_CACHED = 1000  # sentences, of about 100 kB each
LENGTH_SCALE = 1.1  # a little slower, for small children

log = logging.getLogger(__name__)


def sentences(text: str) -> list[str]:
    """They recur far more often than whole announcements, and the first can be heard sooner."""
    return [sentence for sentence in re.split(r"(?<=[.!?])\s+", text) if any(map(str.isalnum, sentence))]


class Piper:
    """`voices` holds Piper's files, such as en_US-ljspeech-medium.onnx and its .json. For one thread."""

    def __init__(self, voices: Path, cache: Path) -> None:
        self._voices, self._cache = voices, cache
        self._running: _Program | None = None
        self._failed: set[Path] = set()

    def voice_for(self, language: str) -> Path | None:
        files = sorted(self._voices.glob(f"{language}_*.onnx")) if _program() else []
        return next((file for file in files if file not in self._failed), None)

    def recording(self, sentence: str, voice: Path, cut: threading.Event) -> bytes | None:
        """A WAV file. None where it was cut short, or where Piper failed; that voice is then not tried again."""
        kept = self._cache / f"{hashlib.sha256(f'{voice.name} {sentence}'.encode()).hexdigest()[:32]}.wav"
        with suppress(OSError, EOFError, wave.Error), wave.open(str(kept)):
            kept.touch()
            return kept.read_bytes()
        try:
            if self._running is None or self._running.voice != voice:
                self.close()
                self._running = _Program(voice)
            sound = self._running.say(sentence, cut)
        except OSError as error:
            log.warning("Piper cannot speak with %s, so espeak-ng takes over: %s", voice.name, error)
            self._failed.add(voice)
            self.close()
            return None
        if sound:
            try:
                self._keep(kept, sound)
            except OSError as error:
                log.info("A phrase will be made again next time: %r", error)
        return sound

    def close(self) -> None:
        if self._running:
            self._running.close()
        self._running = None

    def _keep(self, path: Path, sound: bytes) -> None:
        self._cache.mkdir(parents=True, exist_ok=True)
        draft = self._cache / "draft"
        draft.write_bytes(sound)
        draft.replace(path)
        for old in sorted(self._cache.glob("*.wav"), key=os.path.getmtime)[:-MOST_CACHED]:
            old.unlink()


class _Program:
    """It stays up, since loading a voice takes a Pi many seconds. Each line gives a file, which it then names."""

    def __init__(self, voice: Path) -> None:
        self.voice, self._folder = voice, tempfile.TemporaryDirectory(prefix="companion-piper-")
        command = [_program() or "piper", "--model", str(voice), "--output_dir", self._folder.name]
        self._process = subprocess.Popen(
            [*command, "--length_scale", str(LENGTH_SCALE)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**os.environ, "PYTHONUTF8": "1"},
        )
        self._written: queue.SimpleQueue[Path | OSError] = queue.SimpleQueue()
        self._awaited = 0  # more than one after a sentence that was cut short
        threading.Thread(target=self._listen, args=(self._process.stdout,), name="piper", daemon=True).start()

    def say(self, sentence: str, cut: threading.Event) -> bytes | None:
        assert self._process.stdin
        self._process.stdin.write(sentence.encode() + b"\n")
        self._process.stdin.flush()
        self._awaited, deadline, sound = self._awaited + 1, time.monotonic() + MOST_SECONDS, b""
        while self._awaited and not cut.is_set():
            if time.monotonic() > deadline:
                raise TimeoutError("it does not answer")
            with suppress(queue.Empty):
                if isinstance(written := self._written.get(timeout=POLL_SECONDS), OSError):
                    raise written
                self._awaited, sound = self._awaited - 1, written.read_bytes()
                written.unlink()
        return None if self._awaited else sound

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()
        self._folder.cleanup()

    def _listen(self, lines: Iterable[bytes]) -> None:
        last = ""
        for line in lines:
            last = line.decode(errors="replace").strip()
            if name := re.search(r"[^/\s]+\.wav$", last):
                self._written.put(Path(self._folder.name, name[0]))
        self._written.put(OSError(last or "it has ended"))


def _program() -> str | None:
    return shutil.which("piper", path=os.pathsep.join([os.environ.get("PATH", ""), str(Path(sys.executable).parent)]))
