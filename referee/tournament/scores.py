"""How a match ended, as its line of `results.jsonl` has it, and as its log does."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from referee.ledger import Outcome
from referee.replay import audit_log
from referee.replay.reading import records_in
from referee.replay.records import LogError, Record, check_record

_OUTCOME = "winners", "reason", "payoffs", "decisions"


@dataclass(frozen=True)
class Score:
    """A line of `results.jsonl`. `seats` holds the bots' names."""

    match: int
    seats: list[str]
    winners: list[int]
    reason: str
    payoffs: list[int]
    decisions: int
    forfeits: list[dict[str, Any]]

    @classmethod
    def parse(cls, line: bytes, match: int, seats: Sequence[str]) -> "Score | None":
        """None if the line is not a result of this match."""
        try:
            score = cls(**json.loads(line))
            named = [*score.winners, *(forfeit["seat"] for forfeit in score.forfeits if forfeit["why"])]
            numbers = all(type(item) is int for item in (*named, *score.payoffs, score.decisions))
            fits = numbers and len(score.payoffs) == len(seats) and all(0 <= seat < len(seats) for seat in named)
        except (ValueError, TypeError, KeyError, RecursionError):
            return None
        is_this_match = (score.match, score.seats) == (match, list(seats))
        return score if fits and is_this_match and isinstance(score.reason, str) else None

    @property
    def outcome(self) -> Outcome:
        """As much of it as this line tells."""
        forfeits = [forfeit["seat"] for forfeit in self.forfeits]
        return Outcome("", "", self.winners, self.reason, self.payoffs, self.decisions, forfeits, [])

    def agrees_with(self, outcome: Outcome) -> bool:
        return all(getattr(self, name) == getattr(outcome, name) for name in _OUTCOME)


@dataclass(frozen=True)
class SealedLog:
    """The log of a finished match. Its rules are not run: that is left to an audit."""

    data: bytes
    header: Record
    names: dict[int, str]
    outcome: Outcome

    @classmethod
    def parse(cls, data: bytes) -> "SealedLog | None":
        """None if the log is cut short or garbled."""
        try:
            records = [record for _, record in records_in(data) if record.get("type") != "move"]
            for record in records:
                check_record(record)
        except LogError:
            return None
        ends = records[:1] + records[-2:]
        if [record["type"] for record in ends] != ["header", "result", "seal"] or "key" not in ends[0]:
            return None
        names = {record["seat"]: record["name"] for record in records if record["type"] == "join"}
        return cls(data, ends[0], names, Outcome.of_records(records))

    @property
    def is_intact(self) -> bool:
        """Whether it is as it was signed."""
        return not audit_log(self.data, run_rules=False).problems

    def is_of(self, seats: Sequence[str]) -> bool:
        """Whether none of these bots sits in another's seat."""
        return not any(name in seats and name not in seats[seat:][:1] for seat, name in self.names.items())
