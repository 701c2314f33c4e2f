"""An event's folder, format 2. A local tournament and an event that a server has exported have the same."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from referee.errors import UsageError
from referee.ledger.ledger import Ledger, Pairing
from referee.ledger.outcome import Outcome
from referee.ledger.standings import Row, as_csv
from referee.saving import drafted, save
from referee.text import excel_mark

FORMAT = 2

SETTINGS, LEDGER, RESULTS, LOGS = "tournament.json", "ledger.jsonl", "results.jsonl", "logs"
STANDINGS_JSON, STANDINGS_CSV = "standings.json", "standings.csv"


def log_file(number: int) -> str:
    return f"{LOGS}/{number:06}.jsonl"


def result_row(pairing: Pairing, outcome: Outcome, whys: Mapping[int, str] | None = None) -> dict[str, Any]:
    """A line of `results.jsonl`. `whys` may say more of a seat's forfeit than the ledger does."""

    def why(seat: int) -> str:
        return (whys or {}).get(seat) or ("did not turn up" if seat in outcome.no_shows else "dropped out")

    return {
        "match": pairing.number,
        "seats": list(pairing.seats),
        **{name: getattr(outcome, name) for name in ("winners", "reason", "payoffs", "decisions")},
        "forfeits": [{"seat": seat, "why": why(seat)} for seat in outcome.forfeits],
    }


def standings_document(ledger: Ledger) -> dict[str, Any]:
    """What `standings.json` holds."""
    assert ledger.head is not None
    return {
        "event": ledger.event,
        "head": {"number": ledger.size, "hash": ledger.head.hash},
        "game": ledger.terms.game,
        "rules_hash": ledger.terms.rules_hash,
        "key": ledger.keys[0],
        "keys": ledger.keys,
        "complete": ledger.ended,
        "scheduled": ledger.scheduled,
        **ledger.standings.to_json(),
    }


def save_standings(path: Path, document: Mapping[str, Any]) -> None:
    table = as_csv(Row(**row) for row in document["standings"])
    save(path / STANDINGS_CSV, (excel_mark([table]) + table).encode())
    save(path / STANDINGS_JSON, json.dumps(document, indent=2).encode() + b"\n")


def json_line(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode() + b"\n"


def export_event(path: Path, lines: Iterable[str], log_of: Callable[[str], bytes]) -> Ledger:
    """Write an event's folder from the lines of its ledger. `log_of` gives the log of the finished match with an id.

    The folder is new or empty, or holds an earlier export of the same event.
    """
    if path.exists() and not path.is_dir():
        raise UsageError(f"{path} is a file, and an event needs a folder")
    lines, ledger = iter(lines), Ledger()
    first = ledger.follow(next(lines, ""))
    terms = ledger.terms
    about = {"event": ledger.event, "game": terms.game, "rules_hash": terms.rules_hash, "options": terms.options}
    settings = json.dumps({"format": FORMAT, **about}, indent=2, ensure_ascii=False).encode() + b"\n"
    try:
        is_ours = (path / SETTINGS).is_file() and ledger.event.encode() in (path / SETTINGS).read_bytes()
        if path.exists() and any(path.iterdir()) and not is_ours:
            raise UsageError(f"{path} has other files in it: give a new or empty folder")
        (path / LOGS).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    save(path / SETTINGS, settings)
    with (
        drafted(path / LEDGER) as ledger_draft,
        drafted(path / RESULTS) as results_draft,
        ledger_draft.open("wb") as entries,
        results_draft.open("wb") as results,
    ):
        entries.write(first.line.encode() + b"\n")
        pairings: dict[str, Pairing] = {}
        for line in lines:
            head = ledger.follow(line)
            entries.write(head.line.encode() + b"\n")
            if head.type == "pairing":
                pairings[head.entry["match"]] = ledger.running[head.entry["match"]]
            elif head.type == "result":
                pairing = pairings.pop(head.entry["match"])
                (path / log_file(pairing.number)).write_bytes(log_of(pairing.match))
                results.write(json_line(result_row(pairing, Outcome.of(head.entry))))
    save_standings(path, standings_document(ledger))
    return ledger
