"""The store as the event loop sees it. Entries that arrive during one commit share the next."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Concatenate, ParamSpec, TypeVar

from referee.errors import UsageError
from referee.service.database import DatabaseError, Postgres, Sqlite, connect
from referee.service.metrics import Metrics
from referee.service.store import BATCH, Entry, Store

P = ParamSpec("P")
T = TypeVar("T")


class Overtaken(Exception):
    """Another server stored its entry first."""


class Journal:
    def __init__(self, where: str, public_key: str, metrics: Metrics) -> None:
        self._where = where
        self._metrics = metrics
        self._loop = asyncio.get_running_loop()
        self._writer = Store(connect(where, create=True))
        self._reader = Store(connect(where))
        database = self._writer.database
        self.shared = database.shared
        try:
            if isinstance(database, Sqlite):
                if database.tables():
                    self._writer.about()  # Before anything is changed in a file that may be somebody else's.
                database.claim()
            self._writer.prepare(public_key)
        except DatabaseError as error:
            database.close()
            raise UsageError(f"cannot use {database.name}: {error.cause}") from None
        except UsageError:
            database.close()
            raise
        self._writing = ThreadPoolExecutor(1, "writer")
        self._reading = ThreadPoolExecutor(1, "reader")
        self._waiting: list[tuple[Entry, asyncio.Future[None]]] = []
        self._committing: asyncio.Task[None] | None = None
        self._closed = threading.Event()

    async def read(self, query: Callable[Concatenate[Store, P], T], *args: P.args, **named: P.kwargs) -> T:
        return await self._loop.run_in_executor(self._reading, lambda: query(self._reader, *args, **named))

    async def write(self, query: Callable[Concatenate[Store, P], T], *args: P.args, **named: P.kwargs) -> T:
        return await self._loop.run_in_executor(self._writing, lambda: query(self._writer, *args, **named))

    def append(self, entry: Entry) -> asyncio.Future[None]:
        """Done when the entry is durable. It fails with Overtaken or DatabaseError."""
        stored = self._loop.create_future()
        self._waiting.append((entry, stored))
        if self._committing is None:
            self._committing = self._loop.create_task(self._commit())
        return stored

    def listen(self, heard: Callable[[int, int], None]) -> None:
        """Call `heard(key, length)` on the loop when any server appends. A notice can be lost with its connection."""
        if self.shared:
            threading.Thread(target=self._listen, args=(heard,), name="listener", daemon=True).start()

    async def close(self) -> None:
        self._closed.set()
        if self._committing is not None:
            await self._committing
        await self.read(lambda store: store.database.close())
        await self.write(lambda store: store.database.close())
        self._reading.shutdown()
        self._writing.shutdown()

    async def _commit(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:BATCH], self._waiting[BATCH:]
            began = time.perf_counter()
            failure: Exception | None = None
            overtaken: set[int] = set()
            try:
                overtaken = await self.write(Store.append, [entry for entry, _ in batch])
            except Exception as error:
                failure = error
            self._metrics.commit_seconds.observe(time.perf_counter() - began)
            for entry, stored in batch:
                if stored.cancelled():
                    continue
                if failure is not None or entry.key in overtaken:
                    stored.set_exception(failure or Overtaken())
                else:
                    stored.set_result(None)
        self._committing = None

    def _listen(self, heard: Callable[[int, int], None]) -> None:
        database = Postgres(self._where)
        while not self._closed.is_set():
            try:
                for notice in database.notices(0.5):
                    key, number = map(int, notice.split())
                    self._loop.call_soon_threadsafe(heard, key, number + 1)
            except (DatabaseError, ValueError):
                self._closed.wait(0.5)
            except RuntimeError:
                break  # The loop has closed.
        database.close()
