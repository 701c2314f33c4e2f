"""The calls that need a server's organiser key."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import grpc

from referee.ledger import Ledger, export_event
from referee.v1.event_pb2 import GetLedgerRequest
from referee.v1.event_pb2_grpc import EventServiceStub
from referee.v1.referee_pb2 import GetLogRequest
from referee.v1.referee_pb2_grpc import RefereeServiceStub
from referee_client import Connection
from referee_client.connection import failure

_CALL_SECONDS = 600


def pages(call: Callable[[Any], Any], request: Any) -> Iterator[Any]:
    """Each page of a listing."""
    while True:
        yield (page := call(request))
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token


class Organiser:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def call(self, request: Any) -> Any:
        """Make the call that the request is for. A stream's pieces of text are joined."""
        name = request.DESCRIPTOR.name.removesuffix("Request")
        [service] = request.DESCRIPTOR.file.services_by_name.values()
        stub = EventServiceStub if service.name == "EventService" else RefereeServiceStub

        def attempt(channel: grpc.Channel) -> Any:
            try:
                reply = getattr(stub(channel), name)(request, timeout=_CALL_SECONDS, metadata=self.connection.metadata)
                return (
                    "".join(piece.text for piece in reply) if service.methods_by_name[name].server_streaming else reply
                )
            except grpc.RpcError as error:
                # A rate is worth waiting for. A limit on what is stored is not.
                if error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED and "_per_second" not in (error.details() or ""):
                    raise failure(error) from None
                raise

        return self.connection.attempt(attempt)

    def pages(self, request: Any) -> Iterator[Any]:
        return pages(self.call, request)

    def export(self, event_id: str, folder: Path) -> Ledger:
        lines = self.call(GetLedgerRequest(event_id=event_id)).split("\n")[:-1]
        return export_event(folder, lines, lambda match: self.call(GetLogRequest(match_id=match)).encode())
