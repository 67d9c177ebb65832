"""The route of the family's records."""

from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from companion import games
from companion.session.records import GameRecords
from companion.web.context import AppContext
from companion.web.help_routes import game_heading
from companion.words import _, ngettext


class RecordsRoutes:
    def __init__(self, context: AppContext) -> None:
        self._context = context

    def routes(self) -> list[Route]:
        return [Route("/api/records", self.records)]

    def records(self, request: Request) -> Response:
        kept = self._context.table.books.records()
        return JSONResponse([{**game_heading(name), **_table(kept[name])} for name in games.NAMES if name in kept])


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
