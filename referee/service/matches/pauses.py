"""Stops a match's clocks for as long as the server's own trouble holds it up.

A pause is stored as an entry with no lines. So it outlasts the server, binds other servers, and needs no worker.
"""

import math
from contextlib import suppress

from referee.service.context import Context
from referee.service.matches.bookkeeping import Bookkeeping
from referee.service.matches.replica import Replica
from referee.service.storage.journal import WriteConflict
from referee.service.storage.store import RETURN_MS, Store, StoredEntry, StoredMatch

# A shorter one is not worth a commit.
SHORTEST_MS = 50


class Pauses:
    """Only the holder of the room's lock may store one."""

    def __init__(self, context: Context, match: StoredMatch, replica: Replica) -> None:
        # The start and the end of a pause that has yet to be stored.
        self.pending: tuple[int, int] | None = None
        self._context = context
        self._match = match
        self._replica = replica

    def add_pending(self, since: int) -> None:
        """Note a pause that lasts until a client can have tried again."""
        if self.pending is not None:
            since = min(since, self.pending[0])
        # In whole seconds, so that a flood of failures makes few entries.
        self.pending = since, math.ceil((self._context.time.now() + RETURN_MS) / 1000) * 1000

    async def store_pending(self) -> None:
        if pending := self.pending:
            try:
                await self.store(*pending)
            except BaseException:
                self._replica.drop()  # It may have been stored all the same.
                raise
            if self.pending is pending:
                self.pending = None

    async def store(self, since: int, until: int) -> None:
        journal, key = self._context.journal, self._match.key
        abandon_ms = self._context.limits.abandon_seconds * 1000
        while True:
            number, note, is_over = await journal.read(Store.last_entry, key)
            bookkeeping = Bookkeeping(self._match.terms)
            bookkeeping.follow(note)
            was_due = bookkeeping.clocks.due(abandon_ms)
            bookkeeping.clocks.pause(since, until)
            due = bookkeeping.clocks.due(abandon_ms)
            # A clock that ran out before the trouble began stays so.
            if is_over or was_due <= since or due - was_due < SHORTEST_MS:
                self._replica.stored_length = number + 1
                return
            with suppress(WriteConflict):
                await journal.append(StoredEntry(key, number + 1, due, None, None, bookkeeping.note(), ""))
                self._replica.stored_length = number + 2
                return
