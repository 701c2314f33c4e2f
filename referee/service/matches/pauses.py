"""Stops a match's clocks for as long as the server's own trouble holds it up.

A pause is stored as an entry with no lines. So it outlasts the server, binds other servers, and needs no worker.
"""

from contextlib import suppress

from referee.service.context import Context
from referee.service.matches.bookkeeping import Bookkeeping
from referee.service.storage.journal import WriteConflict
from referee.service.storage.store import Entry, Store, StoredMatch

# A shorter one is not worth a commit.
SHORTEST_MS = 50


async def store_pause(context: Context, match: StoredMatch, since: int, until: int) -> int:
    """Give the number of the match's entries. The caller must keep this server from adding to them meanwhile."""
    abandon_ms = context.limits.abandon_seconds * 1000
    while True:
        number, note, is_over = await context.journal.read(Store.last_entry, match.key)
        bookkeeping = Bookkeeping(match.terms)
        bookkeeping.follow(note)
        was_due = bookkeeping.clocks.due(abandon_ms)
        bookkeeping.clocks.pause(since, until)
        due = bookkeeping.clocks.due(abandon_ms)
        # A clock that ran out before the trouble began stays so.
        if is_over or was_due <= since or due - was_due < SHORTEST_MS:
            return number + 1
        with suppress(WriteConflict):
            await context.journal.append(Entry(match.key, number + 1, due, None, None, bookkeeping.note(), ""))
            return number + 2
