"""Stands between a bot and the server, so that a check can lose or alter exactly the message that it means to."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import grpc

from referee.v1 import referee_pb2 as pb
from referee.v1.match_pb2 import Signed, Update, Verdict
from referee.v1.table_pb2 import Move

CHANNEL_OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", 64 << 20)]

_SERVICE = "/referee.v1.RefereeService/"
_RESPONSES: dict[str, Any] = {
    "Play": pb.PlayResponse,
    "Watch": pb.WatchResponse,
    "TakeSeat": pb.TakeSeatResponse,
    "GetUpdate": pb.GetUpdateResponse,
    "SubmitMove": pb.SubmitMoveResponse,
    "GetReceipt": pb.GetReceiptResponse,
}


class Cut(Exception):
    """Loses the message at hand and ends its call with this status."""

    def __init__(self, status: grpc.StatusCode = grpc.StatusCode.UNAVAILABLE) -> None:
        self.status = status


class Meddler:
    """Is shown what passes, on a stream or not. It may change a message, hold it up, or raise Cut."""

    def __init__(self) -> None:
        self.done: set[str] = set()

    def once(self, deed: str) -> bool:
        first = deed not in self.done
        self.done.add(deed)
        return first

    def move(self, decision_id: int, move: Move) -> None:
        pass

    def verdict(self, verdict: Verdict) -> None:
        pass

    def update(self, update: Update) -> None:
        pass

    def receipt(self, receipt: Signed) -> None:
        pass


class _Relay(grpc.GenericRpcHandler):
    def __init__(self, channel: grpc.Channel, meddler: Meddler) -> None:
        self._channel = channel
        self._meddler = meddler

    def service(self, handler_call_details: Any) -> Any:
        # On the wire, every call is a stream of bytes each way.
        method = handler_call_details.method
        return grpc.stream_stream_rpc_method_handler(lambda sent, context: self._carry(method, sent, context))

    def _carry(self, method: str, requests: Iterator[bytes], context: Any) -> Iterator[bytes]:
        name = method.removeprefix(_SERVICE)
        started: Future[Any] = Future()
        status = grpc.StatusCode.UNAVAILABLE

        def cut(cause: Exception) -> None:
            nonlocal status
            if isinstance(cause, Cut):
                status = cause.status
            started.result().cancel()

        def onward() -> Iterator[bytes]:
            try:
                for data in requests:
                    yield self._request(name, data)
            except (Cut, grpc.RpcError) as cause:
                cut(cause)

        stream: Any = self._channel.stream_stream(method)
        call = stream(onward())
        started.set_result(call)
        context.add_callback(call.cancel)
        try:
            for data in call:
                yield self._response(name, data)
        except (Cut, grpc.RpcError) as cause:
            cut(cause)
            if call.code() in (grpc.StatusCode.CANCELLED, grpc.StatusCode.OK):
                context.abort(status, "the conformance suite dropped this call")
            context.abort(call.code(), call.details())

    def _request(self, name: str, data: bytes) -> bytes:
        if name == "Play" and (play := pb.PlayRequest.FromString(data)).HasField("submit"):
            self._meddler.move(play.submit.decision_id, play.submit.move)
            return play.SerializeToString()
        if name == "SubmitMove":
            submit = pb.SubmitMoveRequest.FromString(data)
            self._meddler.move(submit.decision_id, submit.move)
            return submit.SerializeToString()
        return data

    def _response(self, name: str, data: bytes) -> bytes:
        if name not in _RESPONSES:
            return data
        response = _RESPONSES[name].FromString(data)
        parts = {field.name: part for field, part in response.ListFields()}
        if "verdict" in parts:
            self._meddler.verdict(parts["verdict"])
        if "update" in parts:
            self._meddler.update(parts["update"])
            if parts["update"].HasField("receipt"):
                self._meddler.receipt(parts["update"].receipt)
        if "receipt" in parts:
            self._meddler.receipt(parts["receipt"])
        return bytes(response.SerializeToString())


@contextmanager
def relay(address: str, meddler: Meddler) -> Iterator[str]:
    """Give an address that leads to `address` by way of the meddler."""
    with grpc.insecure_channel(address, CHANNEL_OPTIONS) as channel, ThreadPoolExecutor(16) as threads:
        server = grpc.server(threads, [_Relay(channel, meddler)], options=[("grpc.so_reuseport", 0)])
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        try:
            yield f"127.0.0.1:{port}"
        finally:
            server.stop(None).wait()
