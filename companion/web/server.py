"""Serves the page on a thread of its own."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from calibration.errors import BadInput

if TYPE_CHECKING:
    from companion.web.context import AppContext

MOST_CONNECTIONS = 400  # requests in progress count too
STOP_SECONDS = 5


def listen(host: str, port: int) -> socket.socket:
    """Bound at once, so that a taken port is an error before the game starts."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        raise BadInput(
            f"The page cannot be served on {host}:{port}: {error}. Choose another --port or --host."
        ) from None


@contextmanager
def serving(context: "AppContext", listener: socket.socket, host: str) -> Iterator[None]:
    import uvicorn

    from companion.web.app import make_app
    from companion.web.connections import Connection

    app, close = make_app(context, host)
    config = uvicorn.Config(
        app,
        http=Connection,
        log_config=None,
        log_level="error",
        access_log=False,  # it would show the pairing token
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        limit_concurrency=MOST_CONNECTIONS,
        timeout_graceful_shutdown=STOP_SECONDS - 2,
    )
    server = uvicorn.Server(config)
    # uvicorn closes its socket, and the companion may start again on this one.
    thread = threading.Thread(target=server.run, args=([listener.dup()],), name="page", daemon=True)
    thread.start()
    try:
        yield
    finally:
        context.closing = server.should_exit = True
        thread.join(STOP_SECONDS)
        close()
