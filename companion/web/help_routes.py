"""The routes of how to play each game."""

from dataclasses import asdict

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from companion import games
from companion.engine.guide import SIZE
from companion.web.context import AppContext


class HelpRoutes:
    def __init__(self, context: AppContext) -> None:
        self._context = context

    def routes(self) -> list[Route]:
        return [
            Route("/api/guides", self.guides),
            Route("/api/guides/{game}/{page:int}", self.read_aloud, methods=["POST"]),
            Route("/api/guides/speaking", self.speaking),
        ]

    def guides(self, request: Request) -> Response:
        guides = [{**game_heading(name), "pages": [*map(asdict, games.guide_to(name))]} for name in games.NAMES]
        return JSONResponse({"size": SIZE, "games": guides})

    def read_aloud(self, request: Request) -> Response:
        """A page past the last one only ends the reading."""
        name, page, sound = request.path_params["game"], request.path_params["page"], self._context.sound
        if name not in games.NAMES:
            raise HTTPException(404, "There is no such game.")
        if sound:
            sound.speaker.hush()
            sound.speaker.say("".join(shown.words for shown in games.guide_to(name)[page : page + 1]))
        return JSONResponse({})

    def speaking(self, request: Request) -> Response:
        return JSONResponse(
            {"speaking": bool(self._context.sound and not self._context.sound.speaker.speech.finish(0))}
        )


def game_heading(name: str) -> dict[str, str]:
    game = games.game_named(name)
    return {"name": name, "title": game.title(), "icon": game.icon}
