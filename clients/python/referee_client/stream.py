"""A stream from the server that opens itself again when it breaks."""

import queue
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

import grpc

from referee_client.connection import Connection, Retries, failure
from referee_client.errors import ClientError, ServerError

Response = TypeVar("Response")

_ENDED = "the stream ended too early"


class Stream(Generic[Response]):
    """`start(channel, requests)` makes the call. It is made anew after each break, so it should say where to resume.

    If the server ends it when `may_end()` holds, `receive` raises EOFError.
    """

    def __init__(
        self,
        connection: Connection,
        start: Callable[[grpc.Channel, Iterator[Any]], Any],
        may_end: Callable[[], bool] = lambda: False,
    ) -> None:
        self._may_end = may_end
        self._connection = connection
        self._start = start
        self._retries = Retries(connection)
        # Weak, because the reading thread must be the call's only owner. See `_read`.
        self._call: weakref.ref[Any] | None = None
        self._closed = False
        self._inbox: queue.SimpleQueue[Response | ServerError] = queue.SimpleQueue()
        self._outbox: queue.SimpleQueue[Any] = queue.SimpleQueue()

    @property
    def has_more(self) -> bool:
        return not self._inbox.empty()

    def send(self, request: Any) -> None:
        """It is lost if the stream breaks, and `start` must then send it again."""
        self._outbox.put(request)

    def receive(self) -> Response:
        while True:
            if self._closed:
                raise ClientError("the stream has been closed")
            if self._call is None:
                self._open()
            try:
                item = self._inbox.get(timeout=self._connection.silence)
            except queue.Empty:
                item = ServerError("UNAVAILABLE", f"the server was silent for {self._connection.silence:g} seconds")
            if not isinstance(item, ServerError):
                return item
            self._hang_up()
            if item.message == _ENDED and self._may_end():
                raise EOFError
            if not self._closed:
                self._retries.pause(self._channel, item)

    def renew_patience(self) -> None:
        """The server has done what was asked, so the next failure begins a new run."""
        self._retries = Retries(self._connection)

    def close(self) -> None:
        """Any thread may call this."""
        self._closed = True
        self._hang_up()

    def _hang_up(self) -> None:
        reference, self._call = self._call, None
        self._outbox.put(None)
        if reference is not None and (call := reference()) is not None:
            call.cancel()

    def _open(self) -> None:
        self._inbox, self._outbox = queue.SimpleQueue(), queue.SimpleQueue()
        self._channel = self._connection.channel
        call = self._start(self._channel, iter(self._outbox.get, None))
        self._call = weakref.ref(call)
        # A thread of its own keeps reading while the bot thinks, and lets `receive` time out.
        threading.Thread(target=_read, args=(call, self._inbox), name="referee-stream", daemon=True).start()


def _read(call: Iterator[Response], inbox: "queue.SimpleQueue[Response | ServerError]") -> None:
    """Read a call to its end, and let it be freed there and then.

    A call's `__del__` takes a lock that gRPC's daemon threads also take. Python stops those threads at exit, perhaps
    with the lock held, so a call that is left for the last collection of garbage may hang the program.
    """
    try:
        for response in call:
            inbox.put(response)
        inbox.put(ServerError("UNAVAILABLE", _ENDED))
    except grpc.RpcError as error:
        inbox.put(failure(error))
