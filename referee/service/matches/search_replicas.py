"""The copies of matches that search workers hold. Each follows the database, apart from the match's room."""

import asyncio
import time

from referee.service.context import Context
from referee.service.failures import Forbidden, OverLimit
from referee.service.matches.lobby import Lobby
from referee.service.matches.replica import Replica
from referee.service.storage.store import StoredMatch
from referee.service.workers.jobs import RunSearch
from referee.service.workers.searches import Search
from referee.service.workers.worker import WorkerLost


class _Copy:
    def __init__(self, context: Context, match: StoredMatch) -> None:
        self.replica = Replica(context, match, lambda _: context.pool.for_search(match.key))
        self.allowed = match.terms.search
        self.lock = asyncio.Lock()
        self.used_at = time.monotonic()


class SearchReplicas:
    def __init__(self, context: Context, lobby: Lobby) -> None:
        self._context = context
        self._lobby = lobby
        self._copies: dict[str, _Copy] = {}

    async def run(self, match_id: str, seat: int, search: Search, fresh: bool) -> bytes:
        """`fresh` is for a search that resamples, and so needs the match's latest moves. Do not cancel this."""
        if match_id not in self._copies:
            match = await self._lobby.find(match_id)
            self._copies.setdefault(match_id, _Copy(self._context, match))
        copy = self._copies[match_id]
        if not copy.allowed:
            raise Forbidden("Search is switched off for this match.")
        async with copy.lock:
            replica = copy.replica
            try:
                if replica.worker is None:
                    await replica.load(())
                elif fresh:
                    await replica.catch_up()
                assert replica.worker is not None
                # Not by `Replica.run`, which would lift the worker's limits for a finished match.
                return await replica.worker.run(RunSearch(match_id, seat, self._context.limits.worlds, search))
            except WorkerLost as lost:
                replica.drop()
                if lost.overran:
                    raise OverLimit(f"The search went over the limit `{lost.overran}`.") from None
                raise
            finally:
                copy.used_at = time.monotonic()

    def drop_idle(self) -> None:
        idle_since = time.monotonic() - self._context.limits.idle_seconds
        for match_id, copy in list(self._copies.items()):
            if copy.used_at < idle_since and not copy.lock.locked():
                copy.replica.drop()
                del self._copies[match_id]
