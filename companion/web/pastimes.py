"""The routes of what lies around a game: how to play it, and the family's records."""

from dataclasses import asdict
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from calibration.errors import BadInput
from companion import games
from companion.engine.guide import SIZE
from companion.records import GameRecords, Records, load_records
from companion.web.home import Home
from companion.words import _, ngettext


class Pastimes:
    def __init__(self, home: Home) -> None:
        self._home = home

    def routes(self) -> list[Route]:
        return [
            Route("/api/guides", self.guides),
            Route("/api/guides/{game}/{page:int}", self.read_aloud, methods=["POST"]),
            Route("/api/guides/speaking", self.speaking),
            Route("/api/records", self.records),
        ]

    def guides(self, request: Request) -> Response:
        guides = [{**_head(name), "pages": [*map(asdict, games.guide_to(name))]} for name in games.NAMES]
        return JSONResponse({"size": SIZE, "games": guides})

    def read_aloud(self, request: Request) -> Response:
        """A page past the last one only ends the reading."""
        name, page, sound = request.path_params["game"], request.path_params["page"], self._home.sound
        if name not in games.NAMES:
            raise HTTPException(404, "There is no such game.")
        if sound:
            sound.speaker.hush()
            sound.speaker.say("".join(shown.words for shown in games.guide_to(name)[page : page + 1]))
        return JSONResponse({})

    def speaking(self, request: Request) -> Response:
        return JSONResponse({"speaking": bool(self._home.sound and not self._home.sound.speaker.speech.finish(0))})

    def records(self, request: Request) -> Response:
        try:
            kept = load_records(self._home.table.box).games
        except BadInput:  # the page names a damaged file among its troubles
            kept = Records().games
        return JSONResponse([{**_head(name), **_table(kept[name])} for name in games.NAMES if name in kept])


def _head(name: str) -> dict[str, str]:
    game = games.game_named(name)
    return {"name": name, "title": game.title(), "icon": game.icon}


def _table(game: GameRecords) -> dict[str, Any]:
    def name(player: str) -> str:
        seat = player.removeprefix("#")
        return _("Player {number}").format(number=seat) if seat != player and seat.isdecimal() else player

    players = sorted({*game.wins, *game.fastest}, key=lambda player: (-game.wins.get(player, 0), player))
    return {
        "played": ngettext("{count} game", "{count} games", game.played).format(count=game.played),
        "record": min(game.fastest.values(), default=None),
        "last_race": game.last_race,
        "players": [{"name": name(p), "wins": game.wins.get(p, 0), "fastest": game.fastest.get(p)} for p in players],
    }
