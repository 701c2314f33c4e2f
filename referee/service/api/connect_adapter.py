"""Serves the endpoints over the Connect protocol, as ASGI applications. No other part of the service knows Connect."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any, NamedTuple

from connectrpc.code import Code
from connectrpc.errors import ConnectError
from connectrpc.method import IdempotencyLevel, MethodInfo, StreamType
from connectrpc.request import RequestContext
from connectrpc.server import ConnectASGIApplication
from connectrpc.server import Endpoint as ConnectEndpoint

from referee.service.api.access import Peer
from referee.service.api.endpoint import Endpoint
from referee.service.failures import ServiceError


class _Sent(NamedTuple):
    """A request that has not been parsed."""

    data: bytes
    as_json: bool


class _Codec:
    """Passes bytes through, since the endpoint parses a request only once its caller may make it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def name(self) -> str:
        return self._name

    def encode(self, message: bytes) -> bytes:
        return message

    def decode(self, data: bytes | bytearray, message_class: type[_Sent]) -> _Sent:
        return _Sent(bytes(data), self._name == "json")


_Call = RequestContext[_Sent, bytes]


class ConnectCall(ConnectASGIApplication[Endpoint]):
    """One call. Each is an application of its own, so that only an upload may be large."""

    def __init__(self, endpoint: Endpoint, upload_bytes: int) -> None:
        self._path = f"/{endpoint.method.containing_service.full_name}/{endpoint.method.name}"
        super().__init__(
            service=endpoint,
            endpoints=lambda _: {self._path: _adapted(endpoint)},
            read_max_bytes=endpoint.most_bytes(upload_bytes),
            compressions=(),
            codecs=[_Codec("proto"), _Codec("json")],
        )

    @property
    def path(self) -> str:
        return self._path


def _adapted(endpoint: Endpoint) -> Any:
    async def unary(sent: _Sent, call: _Call) -> bytes:
        try:
            return await endpoint.unary(sent.data, _peer(call), sent.as_json)
        except ServiceError as failure:
            raise _error(failure) from None

    async def server_stream(sent: _Sent, call: _Call) -> AsyncIterator[bytes]:
        try:
            async with aclosing(endpoint.stream(sent.data, _peer(call), sent.as_json)) as responses:
                async for response in responses:
                    yield response
        except ServiceError as failure:
            raise _error(failure) from None

    def two_way_stream(sent: AsyncIterator[_Sent], call: _Call) -> AsyncIterator[bytes]:
        raise ConnectError(
            Code.UNIMPLEMENTED, "HTTP/1.1 cannot stream both ways. Use TakeSeat, Watch or GetUpdate, and SubmitMove."
        )

    def info(streams: StreamType) -> MethodInfo[_Sent, bytes]:
        return MethodInfo(
            name=method.name,
            service_name=method.containing_service.full_name,
            input=_Sent,
            output=bytes,
            idempotency_level=IdempotencyLevel.UNKNOWN,
            stream_type=streams,
        )

    method = endpoint.method
    if method.client_streaming:
        return ConnectEndpoint.bidi_stream(info(StreamType.BIDI_STREAM), two_way_stream)
    if method.server_streaming:
        return ConnectEndpoint.server_stream(info(StreamType.SERVER_STREAM), server_stream)
    return ConnectEndpoint.unary(info(StreamType.UNARY), unary)


def _peer(call: _Call) -> Peer:
    address = (call.client_address or "").rpartition(":")[0].strip("[]")
    return Peer(address, call.request_headers.get("authorization", ""))


def _error(failure: ServiceError) -> ConnectError:
    return ConnectError(Code[failure.code.name], str(failure).encode(errors="replace").decode())
