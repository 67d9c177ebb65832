"""What every request must pass: the right Host and Origin, a paired phone, and a bounded size."""

import json
import re
from typing import TypeVar

from pydantic import BaseModel
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from companion.web.addresses import own_names
from companion.web.pairing import Pairing

B = TypeVar("B", bound=BaseModel)

COOKIE = "companion"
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
        refusal = self._refusal(Request(scope))
        answer = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self._app
        await answer(scope, receive, send_guarded)

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        host = request.headers.get("host", "").lower()
        name = re.sub(r":\d+$", "", host).strip("[]")
        if name not in self._names:  # the Wi-Fi may have come up since
            self._names = own_names(self._host)
        if name not in self._names:
            return 403, "That is not this companion's address."
        if request.headers.get("origin", f"http://{host}").lower() != f"http://{host}":
            return 403, "Other sites may not use the companion."
        if not OPEN_PATHS.fullmatch(request.scope["path"]) and not self._pairing.knows(request.cookies.get(COOKIE)):
            return 401, "This phone is not paired."
        return None


async def body_of(request: Request, most: int) -> bytes:
    too_large = HTTPException(413, f"That is larger than {most // 1000} kB.")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and (len(declared) > 12 or int(declared) > most):
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise too_large
    return bytes(body)


async def json_of(request: Request, form: type[B]) -> B:
    try:
        return form.model_validate(json.loads(await body_of(request, MOST_JSON_BYTES)))
    except (ValueError, RecursionError):
        raise HTTPException(400, "The request is not understood. Load the page again.") from None
