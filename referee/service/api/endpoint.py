"""An endpoint is a call as a transport sees it: a handler behind parsing, access checks, limits, logging and metrics.

It takes serialised requests and a `Peer`. It gives serialised responses, and every failure as a `ServiceError`. Both
are in protobuf's binary form, or `as_json`.
"""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from contextlib import aclosing, nullcontext
from typing import Any

import orjson
from google.protobuf import json_format, message_factory
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError

from referee.service import wire
from referee.service.api.access import AccessControl, Peer
from referee.service.api.quotas import Quotas
from referee.service.api.routes import Response, Route, ServerStream, TwoWayStream, Unary
from referee.service.api.tokens import Caller
from referee.service.failures import Invalid, OverLimit, Unavailable
from referee.service.logs import reported
from referee.service.metrics import Metrics

# Twice what the longest possible choice takes when it is spelled out.
_REQUEST_BYTES = 256 * 1_024
_JOIN_SECONDS = 30
# JSON is slow to make, so what a response has beyond this counts against its caller's rate.
_FREE_JSON_BYTES = 32 * 1_024


class Endpoint:
    def __init__(
        self, method: MethodDescriptor, route: Route, access: AccessControl, quotas: Quotas, metrics: Metrics
    ) -> None:
        self.method = method
        self._route = route
        self._access = access
        self._quotas = quotas
        self._ended = metrics.calls

    def most_bytes(self, upload_bytes: int) -> int:
        """The size of the largest request, for a transport that can refuse a larger one unread."""
        return upload_bytes if self._route.policy.is_upload else min(upload_bytes, _REQUEST_BYTES)

    async def unary(self, data: bytes, peer: Peer, as_json: bool = False) -> bytes:
        assert isinstance(self._route, Unary)
        caller = Caller()
        try:
            request, caller = self._admit(data, peer, as_json)
            response = await self._route.handler(request, caller)
            self._access.check_still_admitted(caller)
            answer = self._serialised(response, caller, peer, as_json)
        except BaseException as error:
            raise self._failed(error, caller) from None
        self._ended.labels(self.method.name, "OK").inc()
        return answer

    async def stream(
        self, sent: bytes | AsyncIterator[bytes], peer: Peer, as_json: bool = False
    ) -> AsyncGenerator[bytes, None]:
        """`sent` is the request, or the requests of a two-way stream. Close the generator if the client leaves."""
        route, caller = self._route, Caller()
        try:
            if isinstance(sent, bytes):
                assert isinstance(route, ServerStream)
                request, caller = self._admit(sent, peer, as_json)
                responses = route.handler(request, caller)
            else:
                assert isinstance(route, TwoWayStream)
                request = await self._first_request(sent, peer)
                caller = self._access.admit(route.policy, request.join, peer)
                responses = route.handler(self._requests(request, sent, caller), caller)
            with self._quotas.open_call(caller) if caller.role else nullcontext():
                async with aclosing(responses):
                    async for response in responses:
                        self._access.check_still_admitted(caller)
                        yield self._serialised(response, caller, peer, as_json)
        except BaseException as error:
            raise self._failed(error, caller) from None
        self._ended.labels(self.method.name, "OK").inc()

    def _admit(self, data: bytes, peer: Peer, as_json: bool) -> tuple[Any, Caller]:
        if self._route.policy.is_upload:
            caller = self._access.admit_organiser(self._route.policy, peer)
            return self._parsed(data, as_json), caller
        if as_json:
            # It is slow to read too, and must be read to learn whose it is.
            self._quotas.charge_json(peer.address, len(data))
        request = self._parsed(data, as_json)
        return request, self._access.admit(self._route.policy, request, peer)

    async def _first_request(self, sent: AsyncIterator[bytes], peer: Peer) -> Any:
        try:
            with self._quotas.anonymous_stream(peer.address):
                async with asyncio.timeout(_JOIN_SECONDS):
                    request = self._parsed(await anext(sent, b""))
        except TimeoutError:
            # It may well have been sent in time, to a server that was too busy to read it.
            raise Unavailable(f"No `join` was read within {_JOIN_SECONDS} seconds. Try again.") from None
        if not request.HasField("join"):
            raise Invalid("The first message on the stream must be `join`.")
        return request

    async def _requests(self, first: Any, others: AsyncIterator[bytes], caller: Caller) -> AsyncIterator[Any]:
        yield first
        async for data in others:
            request = self._parsed(data)
            self._access.check_still_admitted(caller)
            self._quotas.charge(caller, request.ByteSize())
            yield request

    def _parsed(self, data: bytes, as_json: bool = False) -> Any:
        if len(data) > _REQUEST_BYTES and not self._route.policy.is_upload:
            raise OverLimit(f"A request other than an upload has at most {_REQUEST_BYTES} bytes.")
        try:
            if as_json:
                return json_format.Parse(data.decode("utf-8-sig").strip() or "{}", self._route.request())
            return self._route.request.FromString(data)
        except (DecodeError, UnicodeError):
            raise Invalid(f"The request is not a {self.method.input_type.full_name}.") from None
        except json_format.ParseError as error:
            cause = " ".join(str(error).split())[:500]
            raise Invalid(f"The request is not a {self.method.input_type.full_name}. {cause}") from None

    def _serialised(self, response: Response, caller: Caller, peer: Peer, as_json: bool) -> bytes:
        data = response if isinstance(response, bytes) else wire.encoded(response)
        if not as_json:
            return data
        self._quotas.debit(caller, peer.address, len(data) - _FREE_JSON_BYTES)
        message = message_factory.GetMessageClass(self.method.output_type).FromString(data)
        # Sorted, since the order of a map's entries is left open, and nothing open may reach a seat.
        return orjson.dumps(json_format.MessageToDict(message), option=orjson.OPT_SORT_KEYS)

    def _failed(self, error: BaseException, caller: Caller) -> BaseException:
        """Log and count the end of a call, and give what to raise."""
        if not isinstance(error, Exception):
            self._ended.labels(self.method.name, "CANCELLED").inc()
            return error
        failure = reported(error, method=self.method.name, match=caller.match or None)
        self._ended.labels(self.method.name, failure.code.name).inc()
        return failure


def endpoints(routes: Iterable[Route], access: AccessControl, quotas: Quotas, metrics: Metrics) -> list[Endpoint]:
    """One for each call of the services that the routes belong to. A call with no route is a KeyError."""
    by_request = {route.request.DESCRIPTOR.full_name: route for route in routes}
    files = dict.fromkeys(route.request.DESCRIPTOR.file for route in by_request.values())
    methods = [method for file in files for service in file.services_by_name.values() for method in service.methods]
    return [Endpoint(method, by_request[method.input_type.full_name], access, quotas, metrics) for method in methods]
