"""The queue between a match and one stream. A match never waits for a reader: one that falls behind is cut off."""

import asyncio
import itertools
from collections import deque

from msgspec.structs import replace

from referee.service.failures import ServiceError
from referee.service.workers.results import Subscription

_stream_numbers = itertools.count(1)


class Feed:
    def __init__(self, wanted: Subscription) -> None:
        self.subscription = replace(wanted, stream=next(_stream_numbers))
        self.ended = False
        # The bytes that wait to be written. A snapshot is not counted: it is as long as the match makes it.
        self.backlog = 0
        self.silent_seconds = 0
        self._queue: deque[tuple[bytes, int]] = deque()
        self._error: ServiceError | None = None
        self._loop = asyncio.get_running_loop()
        # What the one reader waits on. An `asyncio.Event` would cost more on every update.
        self._ready: asyncio.Future[None] | None = None

    def push(self, response: bytes, *, counted: bool = True) -> None:
        if not self.ended:
            # Even a heartbeat, which has no bytes, takes room in the queue.
            size = len(response) + 100 if counted else 0
            self._queue.append((response, size))
            self.backlog += size
            self.silent_seconds = 0
            self._wake()

    def end(self, error: ServiceError | None = None, *, discard: bool = False) -> None:
        """End the stream after what is queued, or without it."""
        if not self.ended:
            self.ended, self._error = True, error
            if discard:
                self._queue.clear()
            self._wake()

    async def next(self) -> bytes | None:
        """The next serialised response, or None if the stream has ended without a failure."""
        while not self._queue:
            if self._error is not None:
                raise self._error
            if self.ended:
                return None
            self._ready = self._loop.create_future()
            await self._ready
        response, size = self._queue.popleft()
        self.backlog -= size
        return response

    def _wake(self) -> None:
        if self._ready is not None and not self._ready.done():
            self._ready.set_result(None)
