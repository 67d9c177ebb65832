"""Keeps connections that no paired phone uses from crowding out those that one does."""

import asyncio
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

from companion.web.guard import PAIRED

IDLE_SECONDS = 10.0  # for a connection to bring a paired phone's request
GRACE_SECONDS = 2.0  # for an answer that is on its way then
MOST_STRANGERS = 60  # a browser opens six


class Connection(H11Protocol):
    """uvicorn itself waits for ever for a request to begin or to end."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._made_at = self.loop.time()
        self._checked: object = None  # the request that it had at the last check
        self._timer: asyncio.TimerHandle = self.loop.call_later(IDLE_SECONDS, self._check)
        strangers = [other for other in self.connections if isinstance(other, Connection) and other._is_strange()]
        if len(strangers) > MOST_STRANGERS:
            oldest = min(strangers, key=lambda other: other._made_at)
            self.connections.discard(oldest)
            oldest.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _is_strange(self) -> bool:
        return not (self.scope and self.scope.get(PAIRED))

    def _check(self) -> None:
        if self._is_strange() or (self.cycle.response_complete and self.cycle is self._checked):
            self._timer = self.loop.call_later(GRACE_SECONDS, self.transport.abort)
            self.shutdown()
        else:
            self._checked, self._timer = self.cycle, self.loop.call_later(IDLE_SECONDS, self._check)
