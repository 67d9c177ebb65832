"""What every request must pass: the right Host and Origin, a paired phone, and a bounded size."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from typing import TypeVar

from pydantic import BaseModel
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from companion.addresses import is_own_name, own_names
from companion.web.pairing import Pairing
from companion.words import _

B = TypeVar("B", bound=BaseModel)

COOKIE = "companion"
PAIRED = "companion.paired"  # in the scope of a request
QUIET_SECONDS = 20.0  # that a body may pause for
LEAST_BYTES_A_SECOND = 10_000  # on average; a poor Wi-Fi does a hundred times that
OPEN_PATHS = re.compile(r"/|/pair|/static/[\w.-]+")
MOST_JSON_BYTES = 64_000
OWN_CONTENT_ONLY = "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'; base-uri 'none'"
HEADERS = {
    "Content-Security-Policy": OWN_CONTENT_ONLY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, pairing: Pairing, host: str) -> None:
        self._app, self._pairing, self._host = app, pairing, host
        self._names: set[str] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        if scope["type"] != "http":
            return
        request = Request(scope)
        scope[PAIRED] = self._pairing.knows(request.cookies.get(COOKIE))  # for the connection to see
        refusal = self._refusal(request)
        answer = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self._app
        await answer(scope, receive, send_guarded)

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        host = request.headers.get("host", "").lower()
        name = re.sub(r":\d+$", "", host).strip("[]").removesuffix(".")
        if name not in self._names:  # the Wi-Fi may have come up since
            self._names = own_names(self._host)
        if not is_own_name(name, self._names):
            return 403, _("That is not this companion's address. Use the one that it says.")
        origin = f"{request.scope['scheme']}://{host}"
        if request.headers.get("origin", origin).lower() != origin:
            return 403, "Other sites may not use the companion."
        if not OPEN_PATHS.fullmatch(request.scope["path"]) and not request.scope[PAIRED]:
            return 401, "This phone is not paired."
        return None


async def chunks_of(request: Request, most: int) -> AsyncIterator[bytes]:
    too_large = HTTPException(413, _("That is larger than {size} kB.").format(size=most // 1000))
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and (len(declared) > 12 or int(declared) > most):
        raise too_large
    chunks, size, clock = request.stream(), 0, asyncio.get_running_loop().time
    began = clock()
    while True:
        try:
            async with asyncio.timeout_at(QUIET_SECONDS + min(clock(), began + size / LEAST_BYTES_A_SECOND)):
                chunk = await anext(chunks, None)
        except TimeoutError:
            raise HTTPException(408, _("The upload has stalled. Go nearer to the Wi-Fi, and try again.")) from None
        if chunk is None:
            return
        size += len(chunk)
        if size > most:
            raise too_large
        yield chunk


async def body_of(request: Request, most: int) -> bytes:
    return b"".join([chunk async for chunk in chunks_of(request, most)])


async def json_of(request: Request, form: type[B]) -> B:
    try:
        sent = json.loads(await body_of(request, MOST_JSON_BYTES))
        json.dumps(sent, ensure_ascii=False).encode()  # JSON can spell half a letter, which no file or answer can hold
        return form.model_validate(sent)
    except (ValueError, RecursionError):
        raise HTTPException(400, _("The request is not understood. Load the page again.")) from None
