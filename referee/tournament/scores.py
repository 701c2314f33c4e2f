"""How a match ended, as its line of `results.jsonl` has it, and as its log does."""

import json
from dataclasses import dataclass
from typing import Any

from referee.client.hosting import forfeiters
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
    def of(cls, match: int, seats: list[str], result: Record, forfeits: dict[int, str]) -> "Score":
        """`result` is the log's record of that type, and `forfeits` has the reason for each seat that forfeited."""
        listed = [{"seat": seat, "why": why} for seat, why in forfeits.items()]
        return cls(match, seats, **{name: result[name] for name in _OUTCOME}, forfeits=listed)

    @classmethod
    def parse(cls, line: bytes, match: int, seats: list[str]) -> "Score | None":
        """None if the line is not a result of this match."""
        try:
            score = cls(**json.loads(line))
            named = [*score.winners, *(forfeit["seat"] for forfeit in score.forfeits if forfeit["why"])]
            numbers = all(type(item) is int for item in (*named, *score.payoffs, score.decisions))
            fits = numbers and len(score.payoffs) == len(seats) and all(0 <= seat < len(seats) for seat in named)
        except (ValueError, TypeError, KeyError, RecursionError):
            return None
        is_this_match = (score.match, score.seats) == (match, seats)
        return score if fits and is_this_match and isinstance(score.reason, str) else None


@dataclass(frozen=True)
class SealedLog:
    """The log of a finished match. Its rules are not run: that is left to an audit."""

    data: bytes
    header: Record
    names: dict[int, str]
    result: Record

    @classmethod
    def parse(cls, data: bytes) -> "SealedLog | None":
        """None if the log is cut short or garbled."""
        try:
            records = [record for _, record in records_in(data)]
            joins = [record for record in records if record.get("type") == "join"]
            ends = records[:1] + records[-2:]
            for record in ends + joins:
                check_record(record)
        except LogError:
            return None
        if [record["type"] for record in ends] != ["header", "result", "seal"] or "key" not in ends[0]:
            return None
        return cls(data, ends[0], {record["seat"]: record["name"] for record in joins}, ends[1])

    def agrees_with(self, score: Score) -> bool:
        # A bot command may call itself something else, but not by the name of another seat.
        swapped = any(name in score.seats and score.seats[seat:][:1] != [name] for seat, name in self.names.items())
        return not swapped and all(self.result[name] == getattr(score, name) for name in _OUTCOME)

    def score(self, match: int, seats: list[str]) -> Score | None:
        """The result by this log alone, or None if it was changed after it was signed."""
        if audit_log(self.data, run_rules=False).problems:
            return None
        reason = self.result["reason"]
        lost = forfeiters(reason, self.result["winners"], len(seats))
        return Score.of(match, seats, self.result, dict.fromkeys(lost, f"lost by {reason}"))
