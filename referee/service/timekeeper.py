"""Server time: the database's clock, less every span in which no server was up and could store a move."""

import asyncio
import time

from referee.replay import timestamp
from referee.service.journal import Journal
from referee.service.store import Store

BEAT_SECONDS = 0.5
# A longer span between two heartbeats, of whichever servers, is downtime.
GAP_MS = 1_500


class Timekeeper:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._unix_ms = self._server_ms = 0
        self._read_at = 0.0
        self._beating: asyncio.Task[int] | None = None

    async def start(self) -> None:
        # A database that cannot be shared had no server before this one, however short the gap.
        await self._beat(GAP_MS if self._journal.shared else 0)

    async def beat(self) -> int:
        """Give a heartbeat, and return the server time as the database has it. Callers at one time share one."""
        if self._beating is None or self._beating.done():
            self._beating = asyncio.create_task(self._beat(GAP_MS))
        return await asyncio.shield(self._beating)

    def now(self) -> int:
        """Server time in milliseconds, reckoned from the last heartbeat. In an outage it stands still."""
        if self._journal.troubled_at > self._read_at:
            return self._server_ms
        return self._server_ms + min(int((time.monotonic() - self._read_at) * 1000), GAP_MS)

    def stamp(self) -> str:
        """The time of day, for a log."""
        return timestamp(self._unix_ms / 1000 + time.monotonic() - self._read_at)

    async def _beat(self, gap_ms: int) -> int:
        def beat(store: Store) -> tuple[tuple[int, int], float]:
            # If no server has given a heartbeat since this one last had trouble, the span was an outage, however short.
            calm_ms = (time.monotonic() - self._journal.troubled_at) * 1000
            # The moment is noted here: a busy loop would get round to it late, and this clock would lag by as much.
            return store.beat(int(min(gap_ms, calm_ms))), time.monotonic()

        times, self._read_at = await self._journal.write(beat)
        self._unix_ms, self._server_ms = times
        return self._server_ms
