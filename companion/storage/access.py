"""The secrets that the companion says aloud and writes on its card: `access.json` in the box."""

import secrets
import threading
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from calibration.errors import BadInput, tolerating
from companion.storage.box import Box, check_formats, read_json, save_over

FILE, FORMAT = "access.json", 1
CODE_DIGITS, PASSWORD_DIGITS = 6, 12  # digits, since any voice and any language can spell those


def _digits(count: int) -> str:
    return f"{secrets.randbelow(10**count):0{count}}"


class Secrets(BaseModel, frozen=True):
    format: int = FORMAT
    code: Annotated[str, Field(pattern=rf"^[0-9]{{{CODE_DIGITS}}}$")]  # pairs one phone
    network: Annotated[str, Field(pattern=r"^[ -~]{1,32}$")]  # the hotspot's name
    password: Annotated[str, Field(pattern=r"^[ -~]{8,63}$")]


class Access:
    """They are made when first needed, and outlast a restart: the card can only be read while the Pi is off."""

    def __init__(self, box: Box) -> None:
        self._path, self._lock = box.folder / FILE, threading.Lock()
        self.known: Secrets | None = None

    def secrets(self) -> Secrets:
        with self._lock:
            if self.known is None:
                with tolerating(BadInput, then="New secrets are made"):
                    self.known = self._stored()
            made = Secrets(
                code=_digits(CODE_DIGITS), network=f"Companion-{_digits(2)}", password=_digits(PASSWORD_DIGITS)
            )
            return self.known or self._keep(made)

    def renew_code(self) -> None:
        if self.known or self._path.exists():
            self._keep(self.secrets().model_copy(update={"code": _digits(CODE_DIGITS)}))

    def _keep(self, made: Secrets) -> Secrets:
        self.known = made
        with tolerating(BadInput, then="The secrets last until the next start"):
            save_over(self._path, made.model_dump_json().encode(), self._stored)
        return made

    def _stored(self) -> Secrets | None:
        if not self._path.exists():
            return None
        check_formats(stored := read_json(self._path, "Delete it."), FORMAT, self._path)
        try:
            return Secrets.model_validate(stored)
        except ValidationError:
            raise BadInput(f"{self._path} is damaged. Delete it.") from None
