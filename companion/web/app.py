"""The page's application: its routes, behind the guard."""

from collections.abc import Callable
from pathlib import Path

import jinja2
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from calibration.errors import BadInput
from companion import words
from companion.announce.troubles import words_for
from companion.engine.drawing import SEAT_ANIMALS
from companion.session import commands
from companion.settings import LONGEST_NAME, MOST_PLAYERS, house_rules
from companion.web.context import AppContext
from companion.web.guard import COOKIE, Guard
from companion.web.maintenance import Maintenance
from companion.web.playing import Playing
from companion.web.setting_up import SettingUp
from companion.web.voice import Voice
from companion.web.wizard import Wizard

HERE = Path(__file__).parent
COOKIE_SECONDS = 400 * 24 * 3600  # the longest that browsers allow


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
        )
        return HTMLResponse(html)

    async def pair(request: Request) -> Response:
        response: Response = RedirectResponse("/", 303)
        if context.pairing.knows(request.cookies.get(COOKIE)):
            key = None
        elif request.method == "POST":
            key = context.pairing.by_button()
        else:
            key = context.pairing.by_token(request.query_params.get("token", ""))
        if request.method == "POST":
            response = JSONResponse({"paired": key is not None or context.pairing.knows(request.cookies.get(COOKIE))})
            if key:
                context.post(commands.Say("paired"))
        if key:
            response.set_cookie(COOKIE, key, COOKIE_SECONDS, httponly=True, samesite="lax")
        return response

    wizard = Wizard(context)
    routes = [
        Route("/", page),
        Route("/pair", pair, methods=["GET", "POST"]),
        Mount("/static", StaticFiles(directory=HERE / "static")),
        *Playing(context).routes(),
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
