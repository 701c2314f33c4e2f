"""Server time: the database's clock, less every span in which no server was up and could store a move."""

import asyncio
import os
import time

from referee.replay import timestamp
from referee.service.logs import log
from referee.service.storage.journal import Journal
from referee.service.storage.store import GAP_MS, Store

BEAT_SECONDS = 0.5


class ServerTime:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._unix_ms = self._server_ms = self._stopped_ms = 0
        self._read_at = 0.0
        self._beating: asyncio.Task[int] | None = None

    async def start(self) -> None:
        # A database that cannot be shared had no server before this one, however short the gap.
        await self._beat(GAP_MS if self._journal.shared else None)

    async def beat(self) -> int:
        """Give a heartbeat, and return the server time as the database has it. Callers at one time share one."""
        if self._beating is None or self._beating.done():
            self._beating = asyncio.create_task(self._beat(GAP_MS))
        return await asyncio.shield(self._beating)

    def now(self) -> int:
        """Server time in milliseconds, reckoned from the last heartbeat. In an outage it stands still."""
        if self._journal.troubled_at > self._read_at:
            return self._server_ms
        passed = int((time.monotonic() - self._read_at) * 1000) - self._stopped_ms
        return self._server_ms + min(max(0, passed), GAP_MS)

    def stamp(self) -> str:
        """The time of day, for a log."""
        return timestamp(self._unix_ms / 1000 + time.monotonic() - self._read_at)

    async def _beat(self, gap_ms: int | None) -> int:
        def beat(store: Store) -> tuple[tuple[int, int, int], float]:
            # If no server has given a heartbeat since this one last had trouble, the span was an outage, however short.
            since_trouble_ms = (time.monotonic() - self._journal.troubled_at) * 1000
            times = (
                store.beat(gap_ms and int(min(gap_ms, since_trouble_ms))) if _can_take_calls() else store.last_beat()
            )
            # The moment is noted here: a busy loop would get round to it late, and this clock would lag by as much.
            return times, time.monotonic()

        times, self._read_at = await self._journal.write(beat)
        self._unix_ms, self._server_ms, self._stopped_ms = times
        return self._server_ms


def _can_take_calls() -> bool:
    """No seat can connect to a server without file descriptors, so it does not count as up."""
    try:
        os.close(os.open(os.devnull, os.O_RDONLY))
    except OSError as error:
        log.error("out_of_files", cause=error.strerror)
        return False
    return True
