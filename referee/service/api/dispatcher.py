"""What every call passes on its way in and out: parsing, tokens, limits, and the turning of failures into statuses."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from referee.service import wire
from referee.service.api.access import Holder, OpenCalls, Rate, Tokens
from referee.service.context import Context
from referee.service.failures import Invalid, OverLimit, Unauthenticated
from referee.service.logs import reported

CallContext = grpc.aio.ServicerContext[bytes, bytes]
M = TypeVar("M", bound=Message)

# A status travels in a header, where each byte of Chinese takes three, and peers refuse headers past 8 KiB.
_STATUS_BYTES = 1_500
# Twice what the longest possible choice takes when it is spelled out.
_REQUEST_BYTES = 256 * 1_024


class Gate:
    def __init__(self, context: Context) -> None:
        limits = context.limits
        self.tokens = Tokens(context.signer, context.settings.organiser_key)
        self.requests = Rate("requests_per_second", limits.requests_per_second)
        self.searches = Rate("searches_per_second", limits.searches_per_second)
        self._organising = Rate("organiser_requests_per_second", limits.organiser_requests_per_second)
        self._slots = OpenCalls(limits.streams)
        # Counted apart, so that strangers cannot use up the streams of those who have a token. One address may fill
        # only half of these.
        self._nameless = OpenCalls(2 * limits.streams)
        self._context = context

    def holder(self, token: str, call_context: CallContext, rate: Rate | None = None, size: int = 0) -> Holder:
        try:
            holder = self.tokens.holder(token)
        except Unauthenticated:
            self.stranger(call_context)
            raise
        (rate or self.requests).charge(holder, size)
        return holder

    def organiser(self, call_context: CallContext) -> None:
        given = [str(value) for name, value in call_context.invocation_metadata() or () if name == "authorization"]
        try:
            self.tokens.check_organiser(given[0] if given else "")
        except Unauthenticated:
            self.stranger(call_context)
            raise
        self._organising.charge(None)

    def stranger(self, call_context: CallContext) -> None:
        self.requests.charge(_address(call_context))

    @contextmanager
    def staying(self, holder: Holder) -> Iterator[None]:
        """Count a call that stays open."""
        name = "spectators" if holder.viewer is None else "streams_per_seat"
        with self._slots.hold(holder, name, getattr(self._context.limits, name)):
            yield

    @contextmanager
    def not_yet_known(self, call_context: CallContext) -> Iterator[None]:
        """Count a stream until it has shown its token."""
        with self._nameless.hold(_address(call_context), "streams", self._context.limits.streams):
            yield

    def tick(self) -> None:
        for rate in (self.requests, self.searches, self._organising):
            rate.forget_idle()
        self._context.metrics.streams.set(self._slots.open)

    def handler(self, service: ServiceDescriptor, calls: object) -> grpc.GenericRpcHandler:
        """Serve each method, such as `GetLog`, by the method of `calls` with that name, such as `get_log`.

        A unary call returns a message or its bytes, and a streaming one writes bytes to its call_context. Requests are
        parsed here, since gRPC would answer a malformed one with the text of the exception.
        """
        handlers: dict[str, Any] = {}
        for method in service.methods:
            call = self._guarded(method, getattr(calls, re.sub("(?<!^)(?=[A-Z])", "_", method.name).lower()))
            if method.client_streaming:
                handlers[method.name] = grpc.stream_stream_rpc_method_handler(call)
            elif method.server_streaming:
                handlers[method.name] = grpc.unary_stream_rpc_method_handler(call)
            else:
                handlers[method.name] = grpc.unary_unary_rpc_method_handler(call)
        return grpc.method_handlers_generic_handler(service.full_name, handlers)

    def _guarded(self, method: MethodDescriptor, call: Callable[..., Awaitable[Any]]) -> Callable[..., Any]:
        name, kind, reads_itself = method.name, GetMessageClass(method.input_type), method.client_streaming
        ended = self._context.metrics.calls

        async def guarded(data: Any, call_context: CallContext) -> bytes | None:
            request = None
            try:
                if name == "UploadRules":
                    # The one request that may be large is not even parsed for a stranger.
                    self.organiser(call_context)
                    request = parsed(kind, data, len(data))
                elif not reads_itself:
                    request = parsed(kind, data)
                response = await (call(call_context) if reads_itself else call(request, call_context))
            except asyncio.CancelledError:
                ended.labels(name, "CANCELLED").inc()
                raise
            except Exception as error:
                failure = reported(error, method=name, match=self._match_named(request))
            else:
                ended.labels(name, "OK").inc()
                return wire.encoded(response) if isinstance(response, Message) else response
            ended.labels(name, failure.status).inc()
            details = str(failure).encode(errors="replace")[:_STATUS_BYTES].decode(errors="ignore")
            await call_context.abort(grpc.StatusCode[failure.status], details)

        return guarded

    def _match_named(self, request: Message | None) -> str | None:
        try:
            return self.tokens.holder(getattr(request, "token", "")).match
        except Unauthenticated:
            return None


def parsed(kind: type[M], data: bytes, most: int = _REQUEST_BYTES) -> M:
    if len(data) > most:
        raise OverLimit(f"A request other than an upload has at most {most} bytes.")
    try:
        return kind.FromString(data)
    except DecodeError:
        raise Invalid(f"The request is not a {kind.DESCRIPTOR.full_name}.") from None


def _address(call_context: CallContext) -> str:
    return call_context.peer().rpartition(":")[0]
