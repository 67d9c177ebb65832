"""Which phones may see the family's table."""

import hashlib
import json
import math
import re
import secrets
import time
from collections import deque
from collections.abc import Callable

from calibration.errors import BadInput, tolerating
from companion.storage.access import Access
from companion.storage.box import Box, check_formats, read_json, save_over

FORMAT = 1
FILE = "phones.json"
MOST_PHONES = 20  # paired, and connected at once; pairing one more forgets the oldest
WINDOW_SECONDS = 120
MOST_TRIES, TRIES_SECONDS = 5, 3600  # at the code. Guessing it would take ten years.
SAYING_SECONDS = 15  # between two times that a stranger has it said


class Pairing:
    """Each phone has a key of its own. The box keeps only their hashes, so that they outlast a restart."""

    def __init__(self, box: Box, clock: Callable[[], float] = time.monotonic) -> None:
        self.token = secrets.token_urlsafe(16)
        self._path, self._clock = box.folder / FILE, clock
        self._open_until: float | None = None
        self._phones: list[str] = []
        self.access, self._wrong_at, self._said_at = Access(box), deque[float](maxlen=MOST_TRIES), -math.inf
        with tolerating(BadInput, then="No phone is paired"):  # the appliance says so
            self._phones = self.stored()

    def __len__(self) -> int:
        return len(self._phones)

    def stored(self) -> list[str]:
        if not self._path.exists():
            return []
        stored = read_json(self._path, mend := "Pair the phones again.")
        check_formats(stored, FORMAT, self._path)
        phones = stored.get("phones")
        if not isinstance(phones, list) or not all(re.fullmatch("[0-9a-f]{64}", str(phone)) for phone in phones):
            raise BadInput(f"{self._path} is damaged. {mend}")
        return [str(phone) for phone in phones]

    def save(self) -> None:
        save_over(self._path, json.dumps({"format": FORMAT, "phones": self._phones}).encode(), self.stored)

    def forget_all_but(self, key: str) -> None:
        """A link with the old token would let them back in."""
        self.token, self._phones, self._open_until = secrets.token_urlsafe(16), [_hash(key)], None
        self.access.renew_code()
        self.save()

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

    def code_to_say(self) -> str | None:
        """None where it has only just been said."""
        if self._clock() - self._said_at < SAYING_SECONDS:
            return None
        self._said_at = self._clock()
        return self.access.secrets().code

    @property
    def takes_codes(self) -> bool:
        return len(self._wrong_at) < MOST_TRIES or self._clock() - self._wrong_at[0] > TRIES_SECONDS

    def by_code(self, typed: str) -> str | None:
        """A code lets one phone in."""
        if not self.takes_codes:
            return None
        if not secrets.compare_digest(_hash("".join(filter(str.isdecimal, typed))), _hash(self.access.secrets().code)):
            self._wrong_at.append(self._clock())
            return None
        self.access.renew_code()
        return self._new_key()

    def _new_key(self) -> str:
        key = secrets.token_urlsafe(32)
        self._phones = [*self._phones, _hash(key)][-MOST_PHONES:]
        with tolerating(BadInput, then="The phone stays paired until the next start"):
            self.save()
        return key


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()
