"""The routes that choose the home network."""

import re

from babel import Locale
from pydantic import BaseModel
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from calibration.errors import BadInput
from companion.web.context import AppContext
from companion.web.guard import json_of
from companion.words import _, language

NO_COUNTRIES = ("EU", "EZ", "QO", "UN", "XA", "XB", "ZZ")  # among Unicode's regions
LONGEST_NAME_BYTES = 32
PASSWORD = re.compile(rb"([^\0]{8,63}|[0-9a-fA-F]{64})?")


class Chosen(BaseModel):
    name: str
    password: str = ""
    country: str


class NetworkRoutes:
    def __init__(self, context: AppContext) -> None:
        self._context = context

    def routes(self) -> list[Route]:
        return [Route("/api/network", self.overview), Route("/api/network", self.choose, methods=["POST"])]

    def overview(self, request: Request) -> Response:
        if (network := self._context.network) is None or not network.has_radio:
            return JSONResponse({"has_radio": False})
        return JSONResponse(
            {"has_radio": True, "hotspot": network.is_hotspot, "networks": network.scan(), "countries": _countries()}
        )

    async def choose(self, request: Request) -> Response:
        """It answers first, since the phone loses the companion as soon as that moves."""
        chosen = await json_of(request, Chosen)
        if (network := self._context.network) is None or not network.has_radio:
            raise HTTPException(404, "Only an installed companion with Wi-Fi can do that.")
        if not 0 < len(chosen.name.encode()) <= LONGEST_NAME_BYTES or "\0" in chosen.name:
            raise BadInput(_("A network's name has 1 to 32 letters."))
        if not PASSWORD.fullmatch(chosen.password.encode()):
            raise BadInput(_("A Wi-Fi password has 8 to 63 letters. For an open network, leave it empty."))
        if chosen.country not in _countries():
            raise BadInput(_("Choose your country."))
        return JSONResponse(
            {}, background=BackgroundTask(network.move_to, chosen.name, chosen.password, chosen.country)
        )


def _countries() -> dict[str, str]:
    regions = Locale(language()).territories
    return {str(code): regions[code] for code in regions if str(code).isalpha() and code not in NO_COUNTRIES}
