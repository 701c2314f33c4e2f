"""Whether a log is that of the match which the ledger announced."""

from collections.abc import Iterator
from typing import Any

from referee.ledger.ledger import Ledger, Pairing
from referee.ledger.outcome import Outcome
from referee.ledger.terms import NO_CLOCKS
from referee.replay.canonical import canonical
from referee.replay.records import brief
from referee.replay.verdict import Verdict


def departures(ledger: Ledger, pairing: Pairing, outcome: Outcome, log: Verdict) -> Iterator[str]:
    """Each way in which a log that has the pairing's match id is not as the ledger says."""
    terms, header, settings = ledger.terms, log.header, log.header["settings"]
    # Built-in bots count their effort in iterations, so when only they meet, a local event runs no clocks.
    is_untimed = terms.local and all(ledger.entrants[name].built_in for name in pairing.seats)
    control, most_illegal = (NO_CLOCKS, 0) if is_untimed else (terms.time_control, terms.max_illegal_moves)
    compared: list[tuple[str, Any, Any]] = [
        *((name, header[name], getattr(terms, name)) for name in ("rules_hash", "options", "seats", "fixed_seed")),
        ("game", header["game"], terms.game),
        ("teams", log.teams or terms.teams, terms.teams),
        ("players", settings.get("players"), pairing.seats),
        ("players", [log.names.get(seat) for seat in range(terms.seats)], pairing.seats),
        ("time_control", settings.get("time_control", NO_CLOCKS), control),
        ("max_illegal_moves", settings.get("max_illegal_moves", 0), most_illegal),
    ]
    if log.seal == outcome.log and any(record["type"] == "result" for record in log.landmarks):
        logged = vars(Outcome.of_records([header, *log.landmarks]))
        compared += [(name, value, getattr(outcome, name)) for name, value in logged.items()]
    for name, ours, theirs in compared:
        if canonical(ours) != canonical(theirs):
            yield f"`{name}` is {brief(ours)} in the log, and {brief(theirs)} in the ledger"
    if log.seal not in (None, outcome.log):
        yield f"this is another ending of match {pairing.number} than the one whose hash the ledger has"
    if header.get("key") not in ledger.keys:
        yield f"its key, {header.get('key', 'none')}, is not one of the ledger's"
    if log.timeouts and "time_control" not in settings:
        yield "a seat runs out of time, and the match has no clock"
