"""Serves the endpoints over gRPC, with its health and reflection services. No other part of the service knows gRPC."""

import logging
import ssl
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from referee.errors import UsageError
from referee.process_limits import patient_threads
from referee.service.addresses import bound_socket
from referee.service.api.access import Peer
from referee.service.api.endpoint import Endpoint
from referee.service.failures import ServiceError
from referee.service.settings import Settings

_Call = grpc.aio.ServicerContext[bytes, bytes]

# How often a client is pinged, and how long it has to answer.
PING_MS = 20_000
# A status travels in a header, where each byte of Chinese takes three, and peers refuse headers past 8 KiB.
_STATUS_BYTES = 1_500


class GrpcServer:
    """It takes its address when it is made, and calls after `start`."""

    def __init__(self, settings: Settings) -> None:
        # Each write wakes one of gRPC's threads, which would otherwise interrupt the loop just to say so.
        with patient_threads():
            self._server = grpc.aio.server(options=_options(settings))
        self.address = _bind(self._server, settings)
        self._health = health.aio.HealthServicer()
        self._services: dict[str, dict[str, Any]] = {}

    def add(self, endpoints: Sequence[Endpoint]) -> None:
        for endpoint in endpoints:
            method = endpoint.method
            self._services.setdefault(method.containing_service.full_name, {})[method.name] = _handler(endpoint)

    async def set_health(self, up: bool) -> None:
        status = health_pb2.HealthCheckResponse.SERVING if up else health_pb2.HealthCheckResponse.NOT_SERVING
        for name in ("", *self._services):
            await self._health.set(name, status)

    async def start(self) -> None:
        handlers = [grpc.method_handlers_generic_handler(name, methods) for name, methods in self._services.items()]
        self._server.add_generic_rpc_handlers(handlers)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        names = [*self._services, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, self._server)
        for log_handler in logging.root.handlers:
            log_handler.addFilter(_is_worth_logging)
        await self._server.start()

    async def stop(self, grace_seconds: float) -> None:
        await self._health.enter_graceful_shutdown()
        await self._server.stop(grace_seconds)


def _handler(endpoint: Endpoint) -> Any:
    """gRPC is given no parsers, since it would answer a malformed request with the text of the exception."""

    async def unary(data: bytes, call: _Call) -> bytes:
        try:
            return await endpoint.unary(data, _peer(call))
        except ServiceError as failure:
            await _abort(call, failure)

    async def server_stream(sent: bytes | AsyncIterator[bytes], call: _Call) -> None:
        try:
            # gRPC raises when the client has gone, and there is then nobody left to tell.
            with suppress(grpc.aio.BaseError):
                async with aclosing(endpoint.stream(sent, _peer(call))) as responses:
                    async for response in responses:
                        await call.write(response)
        except ServiceError as failure:
            await _abort(call, failure)

    async def two_way_stream(_: object, call: _Call) -> None:
        await server_stream(_requests(call), call)

    if endpoint.method.client_streaming:
        return grpc.stream_stream_rpc_method_handler(two_way_stream)
    if endpoint.method.server_streaming:
        return grpc.unary_stream_rpc_method_handler(server_stream)
    return grpc.unary_unary_rpc_method_handler(unary)


async def _requests(call: _Call) -> AsyncIterator[bytes]:
    with suppress(grpc.aio.BaseError):
        while isinstance(data := await call.read(), bytes):
            yield data


def _peer(call: _Call) -> Peer:
    given = (str(value) for name, value in call.invocation_metadata() or () if name == "authorization")
    # gRPC gives `ipv4:127.0.0.1:50000` or `ipv6:%5B::1%5D:50000`.
    return Peer(unquote(call.peer()).partition(":")[2].rpartition(":")[0].strip("[]"), next(given, ""))


async def _abort(call: _Call, failure: ServiceError) -> NoReturn:
    details = str(failure).encode(errors="replace")[:_STATUS_BYTES].decode(errors="ignore")
    await call.abort(grpc.StatusCode[failure.code.name], details)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """gRPC logs an InternalError when a client leaves, or its deadline passes, just as its answer is being sent."""
    return not (record.exc_info and isinstance(record.exc_info[1], grpc.aio.InternalError))


def _options(settings: Settings) -> list[tuple[str, int]]:
    return [
        # Or a second server would silently share the port.
        ("grpc.so_reuseport", 0),
        ("grpc.max_receive_message_length", settings.limits.message_bytes),
        # gRPC would keep pinging each connection to size its window for large requests, and a move is a few bytes.
        ("grpc.http2.bdp_probe", 0),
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


def _bind(server: grpc.aio.Server, settings: Settings) -> str:
    """Gives the address, with the port that was picked."""
    credentials = _credentials(settings.tls_cert, settings.tls_key) if settings.tls_cert and settings.tls_key else None
    # gRPC does not say why it cannot bind, and the system does.
    bound_socket(settings.listen, "--listen").close()
    try:
        if credentials is None:
            port = server.add_insecure_port(settings.listen)
        else:
            port = server.add_secure_port(settings.listen, credentials)
    except RuntimeError:
        raise UsageError(f"cannot listen on {settings.listen}: the address cannot be used") from None
    return f"{settings.listen.rpartition(':')[0]}:{port}"


def _credentials(chain: Path, key: Path) -> grpc.ServerCredentials:
    pair = key.read_bytes(), chain.read_bytes()
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(chain, key, password="")
    except ssl.SSLError:
        raise UsageError(f"{chain} and {key} are not a PEM certificate and its key without a password") from None
    return grpc.ssl_server_credentials([pair])
