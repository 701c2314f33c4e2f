"""Puts the service together, keeps it running, and drains it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import start_http_server

from referee.errors import UsageError
from referee.service.addresses import bind, check_exposure, host_and_port
from referee.service.api.dispatcher import Gate
from referee.service.api.referee_handlers import RefereeHandlers
from referee.service.api.search_handlers import Search
from referee.service.context import Context
from referee.service.failures import DatabaseError
from referee.service.logs import log, reported
from referee.service.matches.lobby import Lobby
from referee.service.settings import Settings
from referee.service.storage.server_time import BEAT_SECONDS
from referee.v1 import referee_pb2, search_pb2

_DRAIN_SECONDS = 5
# How often a client is pinged, and how long it has to answer.
PING_MS = 20_000
_REFEREE = referee_pb2.DESCRIPTOR.services_by_name["RefereeService"]
_SEARCH = search_pb2.DESCRIPTOR.services_by_name["SearchService"]


@asynccontextmanager
async def serving(settings: Settings) -> AsyncIterator[str]:
    """Run a server on the current loop, and give its address."""
    check_exposure(settings)
    async with AsyncExitStack() as stack:
        server = grpc.aio.server(options=_options(settings))
        address = bind(server, settings)
        context = Context(settings)
        stack.push_async_callback(context.close, _DRAIN_SECONDS)
        try:
            await context.journal.open()
            await context.time.start()
        except DatabaseError as error:
            raise UsageError(f"cannot use {context.journal.name}: {error.cause}") from None
        lobby, gate = Lobby(context), Gate(context)
        search = Search(context, lobby, gate)
        pulse = _Pulse(context)
        server.add_generic_rpc_handlers(
            [gate.handler(_REFEREE, RefereeHandlers(context, lobby, gate)), gate.handler(_SEARCH, search)]
        )
        health_pb2_grpc.add_HealthServicer_to_server(pulse.health, server)
        names = [_REFEREE.full_name, _SEARCH.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, server)
        metrics = None if settings.metrics is None else _serve_metrics(context, settings.metrics, stack)

        async def tidy() -> None:
            lobby.tick()
            gate.tick()
            search.tick()
            context.pool.sweep()

        await pulse.beat()
        # Apart, so that a database that hangs does not stop the heartbeats on streams.
        for seconds, chore in ((BEAT_SECONDS, pulse.beat), (1, tidy), (1, lobby.sweep)):
            stack.callback(asyncio.create_task(_every(seconds, chore)).cancel)
        await server.start()
        log.info("started", address=address, metrics=metrics, public_key=context.signer.public_key)
        try:
            yield address
        finally:
            log.info("stopping")
            context.stopping = True
            await pulse.health.enter_graceful_shutdown()
            lobby.end_streams()
            await server.stop(_DRAIN_SECONDS)
    log.info("stopped")


class _Pulse:
    """Gives the server's heartbeat. The server is healthy for as long as the database stores it."""

    def __init__(self, context: Context) -> None:
        self.health = health.aio.HealthServicer()
        self._context = context
        self._up: bool | None = None

    async def beat(self) -> None:
        cause = None
        try:
            await self._context.time.beat()
        except DatabaseError as error:
            cause = error.cause
        if self._up == (cause is None):
            return
        if cause is not None:
            log.error("database_down", cause=cause)
        elif self._up is not None:
            log.info("database_back")
        self._up = cause is None
        self._context.metrics.database_up.set(self._up)
        status = health_pb2.HealthCheckResponse.SERVING if self._up else health_pb2.HealthCheckResponse.NOT_SERVING
        for name in ("", _REFEREE.full_name, _SEARCH.full_name):
            await self.health.set(name, status)


async def _every(seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(seconds)
        try:
            with suppress(DatabaseError):  # The pulse reports it, once.
                await chore()
        except Exception as error:
            reported(error, chore=chore.__name__)


def _options(settings: Settings) -> list[tuple[str, int]]:
    return [
        # Or a second server would silently share the port.
        ("grpc.so_reuseport", 0),
        ("grpc.max_receive_message_length", settings.limits.message_bytes),
        # Pings find clients that have vanished, and free their streams. Clients may ping too.
        ("grpc.keepalive_time_ms", PING_MS),
        ("grpc.keepalive_timeout_ms", PING_MS),
        ("grpc.http2.ping_timeout_ms", PING_MS),
        ("grpc.keepalive_permit_without_calls", 1),
        ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
        # After a restart every client comes back at once, and by default gRPC cancels those past the first thousand,
        # and those that have waited 30 seconds.
        ("grpc.server_max_unrequested_time_in_server", 600),
        ("grpc.server.max_pending_requests", settings.limits.streams),
        ("grpc.server.max_pending_requests_hard_limit", settings.limits.streams),
    ]


def _serve_metrics(context: Context, address: str, stack: AsyncExitStack) -> str:
    host, port = host_and_port(address, "--metrics")
    try:
        http, _ = start_http_server(port, host, context.metrics.registry)
    except OSError as error:
        raise UsageError(f"cannot serve metrics on {address}: {error.strerror}") from None
    stack.callback(http.server_close)
    stack.callback(http.shutdown)
    return f"{address.rpartition(':')[0]}:{http.server_port}"
