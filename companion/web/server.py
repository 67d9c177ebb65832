"""Serves the page on a thread of its own, over HTTP and HTTPS."""

import asyncio
import logging
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from calibration.errors import BadInput, tolerating

if TYPE_CHECKING:
    from starlette.types import ASGIApp
    from uvicorn import Config

    from companion.web.context import AppContext

MOST_CONNECTIONS = 400  # requests in progress count too
STOP_SECONDS = 5
HTTPS_OFFSET = 443 - 80

log = logging.getLogger(__name__)


def listen(host: str, port: int) -> socket.socket:
    """Bound at once, so that a taken port is an error before the game starts."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        raise BadInput(
            f"The page cannot be served on {host}:{port}: {error}. Choose another --port or --host."
        ) from None


def listen_securely(host: str, port: int) -> socket.socket:
    """Beside that port of plain HTTP, as 443 is beside 80. The page leads there, so any other will do as well."""
    try:
        return listen(host, port and port + HTTPS_OFFSET)
    except BadInput as error:
        log.info("HTTPS takes any free port: %s", error)
        return listen(host, 0)


@contextmanager
def serving(
    context: "AppContext", listener: socket.socket, host: str, secure: socket.socket | None = None
) -> Iterator[None]:
    import uvicorn

    from companion.web.app import make_app

    app, close = make_app(context, host)
    servers = {uvicorn.Server(_config(app)): listener}
    if secure and (config := _with_certificate(app, context.table.box.folder / "cache")):
        servers[uvicorn.Server(config)], context.https_port = secure, secure.getsockname()[1]

    async def serve() -> None:
        # uvicorn closes its socket, and the companion may start again on this one.
        await asyncio.gather(*(server.serve([bound.dup()]) for server, bound in servers.items()))

    thread = threading.Thread(target=lambda: asyncio.run(serve()), name="page", daemon=True)
    thread.start()
    try:
        yield
    finally:
        context.closing = True
        for server in servers:
            server.should_exit = True
        thread.join(STOP_SECONDS)
        close()


def _with_certificate(app: "ASGIApp", cache: Path) -> "Config | None":
    """On a full or locked disk, one that lasts until the next start."""
    from companion.web.certificate import certificate_in

    with tempfile.TemporaryDirectory() as scratch:
        for folder in (cache, Path(scratch)):
            with tolerating(BadInput, OSError, then="The certificate is not kept there"):
                (config := _config(app, certificate_in(folder))).load()
                return config
    return None


def _config(app: "ASGIApp", certificate: Path | None = None) -> "Config":
    import uvicorn

    from companion.web.connections import Connection

    return uvicorn.Config(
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
        ssl_certfile=certificate and str(certificate),
    )
