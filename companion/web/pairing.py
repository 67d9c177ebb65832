"""Which phones may see the family's table."""

import hashlib
import json
import secrets
import time
from collections.abc import Callable
from contextlib import suppress

from calibration.box import Box, check_format, read_json
from calibration.errors import BadInput
from calibration.saving import CannotSave, save_bytes

FORMAT = 1
MOST_PHONES = 20  # paired, and connected at once; pairing one more forgets the oldest
WINDOW_SECONDS = 120


class Pairing:
    """Each phone has a key of its own. The box keeps only their hashes, so that they outlast a restart."""

    def __init__(self, box: Box, clock: Callable[[], float] = time.monotonic) -> None:
        self.token = secrets.token_urlsafe(16)
        self._path, self._clock = box.folder / "phones.json", clock
        self._open_until: float | None = None
        self._phones: list[str] = []
        try:
            stored = read_json(self._path, "Pair the phones again.")
        except BadInput:
            return
        check_format(stored.get("format"), FORMAT, self._path)
        if isinstance(phones := stored.get("phones"), list):
            self._phones = [str(phone) for phone in phones]

    def knows(self, key: str | None) -> bool:
        return key is not None and _hash(key) in self._phones

    def by_token(self, token: str) -> str | None:
        return self._new_key() if secrets.compare_digest(_hash(token), _hash(self.token)) else None

    def open_window(self) -> None:
        """Somebody at the panel lets the next phone in."""
        self._open_until = self._clock() + WINDOW_SECONDS

    def by_button(self) -> str | None:
        until, self._open_until = self._open_until, None
        return self._new_key() if until is not None and self._clock() < until else None

    def _new_key(self) -> str:
        key = secrets.token_urlsafe(32)
        self._phones = [*self._phones, _hash(key)][-MOST_PHONES:]
        with suppress(CannotSave):  # the phone then stays paired until the next start
            save_bytes(self._path, json.dumps({"format": FORMAT, "phones": self._phones}).encode())
        return key


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()
