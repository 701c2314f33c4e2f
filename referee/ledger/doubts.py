"""What a valid event still leaves unproven."""

from collections.abc import Iterator, Mapping

from referee.ledger.history import History
from referee.replay.verdict import PASSED

# Each is told with how often it came about.
_COUNTED = {
    "no entropy": "that the deal was fair where no seat added entropy. Matches",
    "outside rulings": "that timeouts, forfeits and aborts were just. Matches with one",
    "interrupted": "that the matches which were begun again had been interrupted. Matches",
    "withdrew": "that those who withdrew had asked to. Withdrawals",
    "removed": "that it was just to remove entrants. Removals",
    "rounds": "that the number of rounds was not changed to suit somebody. Changes",
    "taken over": "that a new key is the organiser's where the old one did not hand over. Keys",
    "other receipts": "that receipts for matches outside the ledger are from practice or another event. Matches",
    "passed over": "anything by lines that were kept, but are no head or receipt. Lines",
}


def doubts(history: History, checks: Mapping[str, str], counts: Mapping[str, int], last_head: int) -> Iterator[str]:
    """`counts` has what the audit of the logs and the kept files came upon. `last_head` is the latest that was kept."""
    ledger, terms = history.ledger, history.ledger.terms
    if not ledger.ended:
        yield f"that the ledger is whole: the event has not ended. Matches without a result: {len(ledger.running):,}"
    elif terms.form != "ladder" and not ledger.played_out:
        yield "that it was right to end the event before all its matches were played"
    if checks["expected_rules"] != PASSED:
        yield "that these are the rules and options that were agreed (give --rules)"
    if checks["expected_key"] != PASSED:
        yield "who signed it, since anyone can sign a ledger with a key of their own (give --key)"
    if not last_head:
        yield "that the organiser has not written the ledger anew (give --kept, with an entrant's heads)"
    elif last_head < ledger.size:
        yield f"that entrants were told the same after entry {last_head:,} of {ledger.size:,}"
    if terms.fixed_seed:
        yield "that the deals were fair: the seed was fixed, so whoever chose it knew the cards"
    if terms.form == "ladder":
        yield "that the opponents were chosen fairly: who was present is the server's word"
    counts = {**counts, **history.rulings, "interrupted": len(history.interrupted)}
    yield from (f"{doubt}: {counts[name]:,}" for name, doubt in _COUNTED.items() if counts.get(name))
