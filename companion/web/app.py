"""The page's application: its routes, behind the guard."""

import socket
from collections.abc import Callable
from pathlib import Path

import jinja2
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from calibration.errors import BadInput
from companion import words
from companion.announce.troubles import words_for
from companion.engine.drawing import SEAT_ANIMALS
from companion.runtime.reports import LONGEST_NOTE
from companion.settings import LONGEST_NAME, MOST_PLAYERS, house_rules
from companion.web.camera_routes import CameraRoutes
from companion.web.checking import Checking
from companion.web.context import AppContext
from companion.web.guard import COOKIE, Guard
from companion.web.maintenance import Maintenance
from companion.web.network_routes import NetworkRoutes
from companion.web.pairing_routes import PairingRoutes
from companion.web.playing import Playing
from companion.web.report_routes import ReportRoutes
from companion.web.setting_up import SettingUp
from companion.web.voice import Voice
from companion.web.wizard import Wizard

HERE = Path(__file__).parent


def make_app(context: AppContext, host: str) -> tuple[ASGIApp, Callable[[], None]]:
    """The application, and what to call when it is no longer served."""
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(HERE / "templates"), autoescape=True)

    def page(request: Request) -> Response:
        paired = context.pairing.knows(request.cookies.get(COOKIE))
        html = templates.get_template("page.html" if paired else "unpaired.html").render(
            _=words._,
            language=words.language(),
            languages=words.LANGUAGES,
            house_rules=house_rules(),
            most_players=MOST_PLAYERS,
            longest_name=LONGEST_NAME,
            in_a_game=context.table.snapshot.setup is not None,
            animals=SEAT_ANIMALS,
            longest_note=LONGEST_NOTE,
            host_name=socket.gethostname().partition(".")[0],
        )
        return HTMLResponse(html)

    wizard = Wizard(context)
    routes = [
        Route("/", page),
        *PairingRoutes(context).routes(),
        Mount("/static", StaticFiles(directory=HERE / "static")),
        *Playing(context).routes(),
        *Checking(context).routes(),
        *ReportRoutes(context).routes(),
        *CameraRoutes(context).routes(),
        *NetworkRoutes(context).routes(),
        *Voice(context).routes(),
        *wizard.routes(),
        *SettingUp(context).routes(),
        *Maintenance(context).routes(),
    ]
    handlers = dict.fromkeys((BadInput, HTTPException, ClientDisconnect), _refuse) | {Exception: _apologise}
    app = Starlette(routes=routes, exception_handlers=handlers)
    return Guard(app, context.pairing, host), wizard.close


def _apologise(request: Request, error: Exception) -> Response:
    """The server logs the error afterwards."""
    return JSONResponse({"error": words._("Something went wrong inside me, and I have made a note of it.")}, 500)


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    return JSONResponse({"error": words_for(error).encode(errors="replace").decode()}, 422)
