"""The store as the event loop sees it. Entries that arrive during one commit share the next."""

import asyncio
import threading
import time
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from referee.service.failures import DatabaseError
from referee.service.metrics import Metrics
from referee.service.storage import schema
from referee.service.storage.database import Postgres, connect
from referee.service.storage.store import BATCH, Store, StoredEntry
from referee.service.storage.store_thread import StoreThread

P = ParamSpec("P")
T = TypeVar("T")

_WORTH_A_COMMIT = 32
# About how many turns of the event loop a move takes from its socket to here. An idle loop's turn takes microseconds.
_TURNS_OF_A_MOVE = 4


class WriteConflict(Exception):
    """Another server stored its entry first."""


class Journal:
    def __init__(self, where: str, metrics: Metrics) -> None:
        self._where = where
        self._metrics = metrics
        self._loop = asyncio.get_running_loop()
        self._writer = StoreThread(Store(connect(where, create=True)), "writer")
        self._reader = StoreThread(Store(connect(where)), "reader")
        self.name, self.shared = self._writer.store.database.name, self._writer.store.database.shared
        # A write that failed may be in PostgreSQL but not on its standby. Nobody may hear of it until it is there too.
        self._in_doubt = False
        self._waiting: list[tuple[StoredEntry, asyncio.Future[None]]] = []
        self._committing: asyncio.Task[None] | None = None
        self._closed = threading.Event()

    @property
    def troubled_at(self) -> float:
        """The last moment, by `time.monotonic`, at which moves could not be stored."""
        return self._writer.troubled_at

    async def open(self, *public_keys: str) -> list[str]:
        """Make the database ready for this server, or refuse it with the cause. See `Store.prepare` for the keys."""

        def prepare(store: Store) -> list[str]:
            if store.database.tables():
                store.about()  # Before anything is changed in a database that may be somebody else's.
            store.database.claim()
            earlier = store.prepare(*public_keys)
            for statement in schema.REHEARSAL:
                store.database.run(statement)
            return earlier

        # With SQLite there is no time limit, as a migration of a large file takes long.
        return await self.write(prepare) if self.shared else prepare(self._writer.store)

    async def read(self, query: Callable[Concatenate[Store, P], T], *args: P.args, **named: P.kwargs) -> T:
        found = await self._reader.run(lambda store: query(store, *args, **named))
        # A slow commit may be waiting for a standby, which may then lack what another server wrote, too.
        if self._in_doubt or (self.shared and self._writer.slow):
            await self.write(lambda _: None)
        return found

    async def write(self, query: Callable[Concatenate[Store, P], T], *args: P.args, **named: P.kwargs) -> T:
        def work(store: Store) -> T:
            try:
                if self._in_doubt:
                    # A standby that has this commit has every earlier one.
                    store.database.run("UPDATE clock SET beat = beat")
                    self._in_doubt = False
                return query(store, *args, **named)
            except DatabaseError:
                self._in_doubt = self.shared
                raise

        return await self._writer.run(work)

    def append(self, entry: StoredEntry) -> asyncio.Future[None]:
        """Done when the entry is durable. It fails with WriteConflict or DatabaseError."""
        stored = self._loop.create_future()
        self._waiting.append((entry, stored))
        if self._committing is None:
            self._committing = self._loop.create_task(self._commit())
        return stored

    def listen(self, on_stored: Callable[[int, int], None]) -> None:
        """Call `on_stored(key, length)` on the loop when any server appends. A broken connection loses notices."""
        if self.shared:
            threading.Thread(target=self._listen, args=(on_stored,), name="listener", daemon=True).start()

    async def close(self) -> None:
        self._closed.set()
        if self._committing is not None:
            await self._committing
        await self._reader.close()
        await self._writer.close()

    async def _commit(self) -> None:
        while self._waiting:
            await self._gather()
            batch, self._waiting = self._waiting[:BATCH], self._waiting[BATCH:]
            began = time.perf_counter()
            failure: Exception | None = None
            conflicts: set[int] = set()
            try:
                conflicts = await self.write(Store.append, [entry for entry, _ in batch])
            except Exception as error:
                failure = error
            self._metrics.commit_seconds.observe(time.perf_counter() - began)
            for entry, stored in batch:
                if stored.cancelled():
                    continue
                if failure is not None or entry.key in conflicts:
                    stored.set_exception(failure or WriteConflict())
                else:
                    stored.set_result(None)
        self._committing = None

    async def _gather(self) -> None:
        """Moves come in bursts, and a commit costs as much as many rows. So let the loop finish those under way."""
        seen = 0
        while seen < len(self._waiting) < _WORTH_A_COMMIT:
            seen = len(self._waiting)
            for _ in range(_TURNS_OF_A_MOVE):
                await asyncio.sleep(0)

    def _listen(self, on_stored: Callable[[int, int], None]) -> None:
        database = Postgres(self._where)
        while not self._closed.is_set():
            try:
                for notice in database.notices(0.5):
                    key, number = map(int, notice.split())
                    self._loop.call_soon_threadsafe(on_stored, key, number + 1)
            except (DatabaseError, ValueError):
                self._closed.wait(0.5)
            except RuntimeError:
                break  # The loop has closed.
        database.close()
