"""Runs the app and the calls in Uvicorn, on the service's own event loop."""

import asyncio
import mimetypes
import re
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import uvicorn
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

import referee
from referee.service.addresses import bound_socket, host_and_port
from referee.service.api.connect_adapter import ConnectCall
from referee.service.api.endpoint import Endpoint
from referee.service.settings import Settings
from referee.service.web.guard import Guard

APP = Path(referee.__file__).parent / "app"
# A connection is closed if a request has not come whole between one look at it and the next.
REQUEST_SECONDS = 30
# How long a client may leave what it is sent unacknowledged. Heartbeats then find one that has vanished.
_SILENCE_MS = 40_000
_BACKLOG = 2_048
# The paths of the app's files. To Windows, others can name a drive, another computer, or nothing that a file could be.
_FILE_PATH = re.compile(r"[A-Za-z0-9_./-]*")
# Windows takes these from its registry, where other programs change them, and a browser then refuses the app.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


class WebServer:
    """It takes its address when it is made, and requests after `start`."""

    _server: uvicorn.Server
    _running: asyncio.Task[None]

    def __init__(self, settings: Settings, address: str) -> None:
        self._settings = settings
        self._host = host_and_port(address, "--http")[0]
        self.socket = bound_socket(address, "--http")
        if hasattr(socket, "TCP_USER_TIMEOUT"):
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _SILENCE_MS)
        # asyncio sets this only on the connections of sockets that it has made itself.
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        scheme = "https" if settings.tls_cert else "http"
        self.url = f"{scheme}://{address.rpartition(':')[0]}:{self.socket.getsockname()[1]}"

    def start(self, endpoints: Sequence[Endpoint]) -> None:
        settings = self._settings
        config = uvicorn.Config(
            Guard(_routed(endpoints, settings), [self._host, *settings.http_names]),
            interface="asgi3",
            http=_Connection,
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            server_header=False,
            proxy_headers=bool(settings.http_proxies),
            forwarded_allow_ips=list(settings.http_proxies),
            backlog=_BACKLOG,
            timeout_keep_alive=REQUEST_SECONDS,
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
        )
        config.load()
        self._server = _Server(config)
        self._running = asyncio.create_task(self._server.serve([self.socket]))

    async def stop(self, grace_seconds: int) -> None:
        self._server.config.timeout_graceful_shutdown = grace_seconds
        self._server.should_exit = True
        await self._running


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are for the whole service, which stops its parts in order."""
        yield


class _Connection(H11Protocol):
    """Uvicorn itself waits for ever for a request that has begun, and for a connection's first."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._look_later()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _look_later(self) -> None:
        self._timer = self.loop.call_later(REQUEST_SECONDS, self._look, self._awaited())

    def _look(self, before: object) -> None:
        if before is not None and before == self._awaited():
            self.transport.abort()
        else:
            self._look_later()

    def _awaited(self) -> object:
        """What the client has yet to send, or None while it is being answered."""
        cycle = self.cycle
        if cycle is None or cycle.response_complete:
            return "the request after", cycle
        return ("the body of", cycle) if cycle.more_body else None


def _routed(endpoints: Sequence[Endpoint], settings: Settings) -> ASGIApp:
    made = (ConnectCall(endpoint, settings.limits.message_bytes) for endpoint in endpoints)
    calls: dict[str, Any] = {call.path: call for call in made}
    for ending, media_type in _TYPES.items():
        mimetypes.add_type(media_type, ending)
    files = GZipMiddleware(StaticFiles(directory=APP, html=True), compresslevel=6)
    no_call = JSONResponse({"code": "unimplemented", "message": "There is no such call."}, 404)

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] in calls or scope["method"] not in ("GET", "HEAD"):
            await calls.get(scope["path"], no_call)(scope, receive, send)
            return
        try:
            if not _FILE_PATH.fullmatch(scope["path"]):
                raise HTTPException(404)
            await files(scope, receive, send)
        except HTTPException:
            await PlainTextResponse("There is no such page.", 404)(scope, receive, send)

    return route
