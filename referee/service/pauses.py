"""Stops a match's clocks for as long as the server's own trouble holds it up.

A pause is stored as an entry with no lines. So it outlasts the server, binds other servers, and needs no worker.
"""

from contextlib import suppress

from referee.service.journal import Overtaken
from referee.service.ledger import Ledger
from referee.service.store import Entry, Store, Stored
from referee.service.venue import Venue

# A shorter one is not worth a commit.
SHORTEST_MS = 50


async def store_pause(venue: Venue, match: Stored, since: int, until: int) -> int:
    """Give the number of the match's entries. The caller must keep this server from adding to them meanwhile."""
    abandon_ms = venue.limits.abandon_seconds * 1000
    while True:
        number, note, is_over = await venue.journal.read(Store.last_entry, match.key)
        ledger = Ledger(match.terms)
        ledger.follow(note)
        was_due = ledger.clocks.due(abandon_ms)
        ledger.clocks.pause(since, until)
        due = ledger.clocks.due(abandon_ms)
        # A clock that ran out before the trouble began stays so.
        if is_over or was_due <= since or due - was_due < SHORTEST_MS:
            return number + 1
        with suppress(Overtaken):
            await venue.journal.append(Entry(match.key, number + 1, due, None, None, ledger.note(), ""))
            return number + 2
