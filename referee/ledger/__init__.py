"""An event's signed ledger: its entries, pairings, standings and audit. `docs/ledger-format.md` specifies it."""

from referee.ledger.bulk import audit_event
from referee.ledger.entries import Head, LedgerError
from referee.ledger.folder import export_event
from referee.ledger.ledger import Ledger, Pairing
from referee.ledger.outcome import Outcome
from referee.ledger.standings import Row, Standings
from referee.ledger.terms import EventTerms

__all__ = [
    "EventTerms",
    "Head",
    "Ledger",
    "LedgerError",
    "Outcome",
    "Pairing",
    "Row",
    "Standings",
    "audit_event",
    "export_event",
]
