"""One match on this server. The room lets one call at a time at it, and has its replica up to date for that call.

Nothing here or in `operations.py` may be cancelled halfway: callers use `Tasks.shield`.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from referee.game import Viewer
from referee.service.context import Context
from referee.service.failures import DatabaseError, Unavailable, is_servers_fault
from referee.service.matches.alarm import Alarm
from referee.service.matches.enforcement import abort_for_limit, enforce_clocks
from referee.service.matches.pauses import SHORTEST_MS, Pauses
from referee.service.matches.pipeline import Pipeline, StoreEnding
from referee.service.storage.journal import WriteConflict
from referee.service.storage.store import RETURN_MS, StoredMatch
from referee.service.workers.results import MatchStatus
from referee.service.workers.worker import Worker, WorkerLost

T = TypeVar("T")

# Each write conflict means that another server stored an action, and a match has at most 16 seats to race.
_ATTEMPTS = 20
# When one call has lost so many workers, it is for the client to try again, after its back-off.
_LOSSES = 3
_PAUSE_EVERY_SECONDS = 0.5


class Room:
    def __init__(
        self, context: Context, match: StoredMatch, on_use: Callable[["Room"], None], store_ending: StoreEnding
    ) -> None:
        """`on_use` is called when the room comes to hold anything that must be looked after until `close`."""
        self.context = context
        self.key, self.terms = match.key, match.terms
        self._alarm = Alarm(context.time, self._on_alarm)
        self.pipeline = Pipeline(context, match, self._alarm, store_ending)
        self.replica, self.broadcaster = self.pipeline.replica, self.pipeline.broadcaster
        self.pauses = Pauses(context, match, self.replica)
        self.lock = asyncio.Lock()
        # When the call that holds the lock came, in server time.
        self.arrived = 0
        self.used_at = time.monotonic()
        self.load_seconds = 0.0
        self._on_use = on_use
        # A spectator's events are made only once somebody has asked for them.
        self._viewers: list[Viewer] = list(range(match.terms.seats))
        # The limit of a worker that the rules went over, until the match is aborted for it.
        self._overran: str | None = None

    @property
    def status(self) -> MatchStatus:
        """Up to date only inside `run`, or after `refresh`. Until the match is loaded, it has just phase and result."""
        return self.replica.status

    async def run(self, work: Callable[[], Awaitable[T]], *, fresh: bool = True, spectator: bool = False) -> T:
        """Do the work alone, after enforcing the clocks as they stood when the call came.

        `fresh` asks a shared database for new entries first. `spectator` is for work that needs a spectator's events.
        """
        arrived = self.context.time.now()
        async with self.lock:
            self.arrived = arrived
            if spectator and None not in self._viewers:
                self._viewers.append(None)
                self.replica.drop()
            try:
                return await self._retrying(work, fresh)
            except Exception as error:
                self.pause_for(error, arrived)
                raise
            finally:
                self.used_at = time.monotonic()

    async def refresh(self) -> tuple[int, int]:
        """Catch up, and enforce the clocks. Gives the number of entries, and when the match is next due."""

        async def work() -> tuple[int, int]:
            return self.replica.length, self._alarm.due

        return await self.run(work)

    def on_stored(self, length: int) -> None:
        """Some server has announced that the match has this many entries."""
        if length > max(self.replica.stored_length, self.replica.length):
            self.replica.stored_length = length
            if self.broadcaster.has_listeners:
                self.context.tasks.background(self.refresh(), match=self.terms.id)

    def pause_for(self, error: Exception, since: int) -> None:
        """If a call that came at `since` failed by the server's fault, stop the clocks until it can be tried again."""
        if is_servers_fault(error):
            if self.pauses.pending is None:
                self._on_use(self)
                self.context.tasks.background(self.store_pending_pause(), match=self.terms.id)
            self.pauses.add_pending(since)

    async def store_pending_pause(self) -> None:
        async with self.lock:
            await self.pauses.store_pending()

    def close(self) -> None:
        """Give up the memory. The next use loads the match again."""
        self.replica.drop()
        self._alarm.cancel()

    async def _retrying(self, work: Callable[[], Awaitable[T]], fresh: bool) -> T:
        """Try again if another server or a lost worker undoes the work."""
        losses, isolate = 0, False
        for _ in range(_ATTEMPTS):
            try:
                if not isolate:
                    return await self._attempt(work, fresh)
                async with self.context.pool.isolated() as worker:
                    try:
                        return await self._attempt(work, fresh, worker)
                    finally:
                        self.replica.drop()
            except WriteConflict:
                self.replica.drop()
            except WorkerLost as lost:
                self.replica.drop()
                if lost.overran == "worker_megabytes" and not isolate:
                    isolate = True  # Other matches may have used the memory.
                elif lost.overran:
                    self._overran, isolate = lost.overran, False
                elif (losses := losses + 1) == _LOSSES:
                    raise
        raise Unavailable("The match is too busy. Try again.")

    async def _attempt(self, work: Callable[[], Awaitable[T]], fresh: bool, worker: Worker | None = None) -> T:
        try:
            await self.pauses.store_pending()
        except DatabaseError:
            # With no clocks to show or to enforce wrongly, the match can still be read while nothing can be stored.
            if self.terms.control.has_clocks:
                raise
        if await self._catch_up(fresh, worker):
            self.pipeline.set_alarm()
            if not self._overran:
                await self.pipeline.publish_missed()
        if self._overran:
            await abort_for_limit(self.pipeline, self._overran)
            self._overran = None
            await self.pipeline.publish_missed()
        elif self.arrived >= self._alarm.due:
            await enforce_clocks(self.context, self.pipeline)
        return await work()

    async def _catch_up(self, fresh: bool, worker: Worker | None) -> bool:
        """Gives whether the replica has changed."""
        replica, before = self.replica, self.replica.length
        if replica.worker is None:
            await self._load(worker)
            return True
        if replica.stored_length > before or (fresh and self.context.journal.shared):
            await replica.catch_up()
        return replica.length != before

    async def _load(self, worker: Worker | None) -> None:
        """Make the replica anew. The clocks are paused as that goes on, or another server might call time meanwhile."""
        self._on_use(self)
        began = time.monotonic()
        loading = self.context.tasks.spawn(self.replica.load(self._viewers, worker))
        try:
            while not loading.done():
                await asyncio.wait([loading], timeout=_PAUSE_EVERY_SECONDS)
                now = self.context.time.now()
                if self.terms.control.has_clocks and now - self.arrived >= SHORTEST_MS:
                    # After a long wait the caller may have hung up, and needs time to come back.
                    await self.pauses.store(self.arrived, now + min(now - self.arrived, RETURN_MS))
        except BaseException:
            await asyncio.wait([loading])
            self.replica.drop()
            raise
        loading.result()
        self.load_seconds = time.monotonic() - began
        if self.replica.stored_length > self.replica.length:
            await self.replica.catch_up()

    def _on_alarm(self) -> None:
        async def wake() -> None:
            # If this fails, the lobby finds the match overdue and tries again.
            await self.refresh()
            if self.replica.worker is not None:
                self.pipeline.set_alarm()

        if not self.context.stopping:
            self.context.tasks.background(wake(), match=self.terms.id)
