"""The one route that an unpaired phone may use. It gets in by a link's token, the panel's button, or a short code."""

import time
from typing import Annotated

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from companion.engine.rules import event
from companion.runtime.system_events import Announce
from companion.session import commands
from companion.web.context import AppContext
from companion.web.guard import COOKIE, json_of
from companion.words import _

COOKIE_SECONDS = 400 * 24 * 3600  # the longest that browsers allow


class Typed(BaseModel):
    code: Annotated[str, Field(max_length=40)]


class PairingRoutes:
    def __init__(self, context: AppContext) -> None:
        self._context, self._pairing = context, context.pairing

    def routes(self) -> list[Route]:
        return [Route("/pair", self.by_token), Route("/pair", self.knock, methods=["POST"])]

    async def by_token(self, request: Request) -> Response:
        is_known = self._pairing.knows(request.cookies.get(COOKIE))
        key = None if is_known else self._pairing.by_token(request.query_params.get("token", ""))
        return _with_key(RedirectResponse("/", 303), key)

    async def knock(self, request: Request) -> Response:
        if self._pairing.knows(request.cookies.get(COOKIE)):
            return JSONResponse({"paired": True})
        self._context.knocked_at, key = time.monotonic(), None
        match request.query_params.get("by"):
            case "voice":
                self._say_the_code()
            case "code":
                key = self._by_code((await json_of(request, Typed)).code)
            case _:
                key = self._pairing.by_button()
        if key:
            self._context.post(commands.Say("paired"))
        return _with_key(JSONResponse({"paired": key is not None}), key)

    def _say_the_code(self) -> None:
        if self._context.table.session.is_watching and len(self._pairing):  # no stranger interrupts a game
            raise HTTPException(409, _("A game is on. I say the code once it is paused or over."))
        if (code := self._pairing.code_to_say()) is None:
            raise HTTPException(429, _("I have just said it. Wait a moment."))
        self._context.post(Announce(event("pairing_code", code=code)))

    def _by_code(self, code: str) -> str:
        if not self._pairing.takes_codes:
            raise HTTPException(429, _("That was too many tries. Wait an hour, or switch me off and on."))
        if (key := self._pairing.by_code(code)) is None:
            raise HTTPException(403, _("That is not the code."))
        return key


def _with_key(response: Response, key: str | None) -> Response:
    if key:
        response.set_cookie(COOKIE, key, COOKIE_SECONDS, httponly=True, samesite="lax")
    return response
