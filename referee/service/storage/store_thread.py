"""A thread that runs one connection's queries in order, so that the event loop never waits for the database."""

import asyncio
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from referee.service.failures import DatabaseError
from referee.service.storage.store import Store

T = TypeVar("T")

# A query that takes longer than this is an outage for the clocks.
_SLOW_SECONDS = 0.25
# After this long its callers are told that the database has failed.
_STALLED_SECONDS = 5


class StoreThread:
    """A query that hangs is left to hang: PostgreSQL reports a cancelled commit as done, although no standby has it.

    Its callers stop waiting instead, and the thread does not keep the process from ending.
    """

    def __init__(self, store: Store, name: str) -> None:
        self.store = store
        self._loop = asyncio.get_running_loop()
        self._queue: queue.SimpleQueue[tuple[Callable[[Store], Any], asyncio.Future[Any]] | None] = queue.SimpleQueue()
        self._unanswered: set[asyncio.Future[Any]] = set()
        self._began: float | None = None
        self._troubled_at = float("-inf")
        self._watch = self._loop.call_soon(self._check)
        threading.Thread(target=self._work, name=name, daemon=True).start()

    @property
    def slow(self) -> bool:
        """Whether the query under way is overdue."""
        return self._busy_seconds() > _SLOW_SECONDS

    @property
    def troubled_at(self) -> float:
        """The last moment, by `time.monotonic`, at which a query failed or was overdue."""
        return time.monotonic() if self.slow else self._troubled_at

    def run(self, query: Callable[[Store], T]) -> asyncio.Future[T]:
        answer: asyncio.Future[T] = self._loop.create_future()
        if self._busy_seconds() > _STALLED_SECONDS:
            answer.set_exception(self._stalled())
        else:
            self._unanswered.add(answer)
            self._queue.put((query, answer))
        return answer

    async def close(self) -> None:
        with suppress(DatabaseError):
            await self.run(lambda store: store.database.close())
        self._queue.put(None)
        self._watch.cancel()

    def _work(self) -> None:
        while job := self._queue.get():
            query, answer = job
            value, failure = None, None
            self._began = time.monotonic()
            try:
                value = None if answer.done() else query(self.store)
            except Exception as error:
                failure = error
            if self.slow or isinstance(failure, DatabaseError):
                self._troubled_at = time.monotonic()
            self._began = None
            with suppress(RuntimeError):  # The loop has closed.
                self._loop.call_soon_threadsafe(self._settle, answer, value, failure)

    def _settle(self, answer: asyncio.Future[Any], value: object, failure: Exception | None) -> None:
        self._unanswered.discard(answer)
        if answer.done():
            return
        if failure is None:
            answer.set_result(value)
        else:
            answer.set_exception(failure)

    def _check(self) -> None:
        if self._busy_seconds() > _STALLED_SECONDS:
            for answer in list(self._unanswered):
                self._settle(answer, None, self._stalled())
        self._watch = self._loop.call_later(_SLOW_SECONDS, self._check)

    def _busy_seconds(self) -> float:
        began = self._began
        return 0 if began is None else time.monotonic() - began

    def _stalled(self) -> DatabaseError:
        return DatabaseError(f"no answer for {_STALLED_SECONDS} seconds. {self.store.database.why_it_hangs}")
