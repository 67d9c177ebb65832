"""The routes of the voice."""

from starlette.routing import Route

from companion.web.home import Home


class Voice:
    def __init__(self, home: Home) -> None:
        self._home = home

    def routes(self) -> list[Route]:
        return []
