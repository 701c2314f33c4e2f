"""How a match ended, as its log has it and as the ledger does."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Self

import orjson

from referee.ledger.entries import LedgerError
from referee.replay.records import Record


@dataclass(frozen=True)
class Outcome:
    """`log` is the hash of the log's seal. `no_shows` are those of the `forfeits` that came before the start."""

    match: str
    log: str
    winners: list[int]
    reason: str
    payoffs: list[int]
    decisions: int
    forfeits: list[int]
    no_shows: list[int]

    @classmethod
    def of(cls, entry: Record) -> Self:
        return cls(**{part.name: entry[part.name] for part in fields(cls)})

    @classmethod
    def of_lines(cls, lines: Iterable[str | bytes]) -> Self:
        """From the lines of a sealed log that Referee has just written. The rules may be left out."""
        return cls.of_records(map(orjson.loads, lines))

    @classmethod
    def of_records(cls, records: Iterable[Record]) -> Self:
        last: dict[str, Record] = {}
        forfeits: set[int] = set()
        for record in records:
            last[record["type"]] = record
            if record["type"] == "forfeit":
                forfeits.update(record["seats"])
        if not last.keys() >= {"header", "result", "seal"}:
            raise LedgerError("a result is taken from a whole log, from its header to its seal")
        result, seats = last["result"], sorted(forfeits)
        return cls(
            last["header"]["match"],
            last["seal"]["hash"],
            **{name: result[name] for name in ("winners", "reason", "payoffs", "decisions")},
            forfeits=seats,
            no_shows=[] if "start" in last else seats,
        )

    @property
    def is_aborted(self) -> bool:
        return self.reason in ("aborted", "abandoned")
