"""All that the page may touch, and the helpers that its routes share."""

import asyncio
import base64
import io
import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from calibration.errors import BadInput
from calibration.images import Image, fit_within, jpeg_bytes
from calibration.photos import MOST_BYTES, Photo, decode_photo
from companion.announce.sound import Sound
from companion.engine.rules import Action
from companion.logbook import Logbook
from companion.runtime.table import Table
from companion.web.guard import chunks_of
from companion.web.pairing import Pairing
from companion.words import _
from hardware.cameras.phone import PhoneCamera

if TYPE_CHECKING:
    from companion.demo.family import Family
    from companion.doctor import Check
    from companion.network import Network

T = TypeVar("T")

PHONE_PIXELS = 1280
MOST_UPLOADING_BYTES = 2 * MOST_BYTES  # of all photos that are on their way at once


@dataclass(frozen=True)
class Machine:
    """The running companion as a whole."""

    folder: Path  # of the family's box, even where the table plays from a stand-in
    examine: Callable[[], list["Check"]]
    logbook: Logbook
    start_again: Callable[[Callable[[], object]], None]  # it is told what to do while it is stopped
    reboot: Callable[[], None]


@dataclass
class AppContext:
    """Routes only read the table. Whatever changes it goes through `post`."""

    table: Table
    post: Callable[[Action], None]
    pairing: Pairing
    sound: Sound | None = None
    practice_seed: int = 1
    family: "Family | None" = None  # on the practice table
    refocus: Callable[[], None] | None = None
    machine: Machine | None = None
    network: "Network | None" = None  # of the installed companion
    phone_camera: PhoneCamera = field(default_factory=PhoneCamera)
    https_port: int | None = None
    listening: int = 0  # pages that follow the table
    knocked_at: float = -math.inf  # when an unpaired one last asked to be let in
    closing: bool = False
    start: str = field(default_factory=secrets.token_hex)  # tells a page that the companion has restarted
    _uploading_bytes: int = 0
    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def work(self, job: Callable[[], T]) -> T:
        """Heavy work, one job at a time, so that many phones cannot use up a Pi's memory."""
        async with self._one_at_a_time:
            return await run_in_threadpool(job)

    async def photo(self, request: Request) -> Photo:
        """The photo that was sent, or with none the camera's newest frame."""
        if sent := await self._upload(request):
            return sent
        # The table may still be busy with a frame from before the pretend family laid the lesson out.
        frame = self.family.posing if self.family and self.family.posing is not None else self.table.frame
        if frame is None:
            raise BadInput(_("The camera gives no picture. Take the photo with your phone instead."))
        return Photo(frame)

    async def _upload(self, request: Request) -> Photo | None:
        """It waits for its turn only once it has all come, so that a phone that goes quiet holds nobody up."""
        body, size = io.BytesIO(), 0
        try:
            async for chunk in chunks_of(request, MOST_BYTES):
                size += body.write(chunk)
                self._uploading_bytes += len(chunk)
                if self._uploading_bytes > MOST_UPLOADING_BYTES:
                    raise HTTPException(429, _("Too many photos are on their way. Try again in a moment."))
            body.seek(0)
            if not size and request.headers.get("content-type", "").startswith(("image/", "application/octet-stream")):
                raise BadInput(_("That file is empty. Take the photo again."))
            return await self.work(lambda: decode_photo(body, _("The photo"))) if size else None
        finally:
            self._uploading_bytes -= size


def picture(image: Image | None, longest: int = PHONE_PIXELS) -> Response:
    if image is None:
        return Response(status_code=204)
    return Response(jpeg_bytes(fit_within(image, longest), 80), media_type="image/jpeg")


def saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def inline(image: Image) -> str:
    """For a picture that is shown once and kept nowhere."""
    return "data:image/jpeg;base64," + base64.b64encode(jpeg_bytes(image, 85)).decode()
