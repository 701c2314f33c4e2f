"""What is stored of a match when it is made."""

from referee.service.context import Context
from referee.service.matches.bookkeeping import Bookkeeping
from referee.service.storage.store import StoredEntry
from referee.service.terms import Terms


def first_entry(context: Context, terms: Terms) -> StoredEntry:
    """It starts the seating clock. The store fills in the match's key."""
    bookkeeping = Bookkeeping(terms, context.time.now())
    due = bookkeeping.clocks.due(context.limits.abandon_seconds * 1000)
    return StoredEntry(0, 0, due, None, None, bookkeeping.note(), terms.header(context.signer))
