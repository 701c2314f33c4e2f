"""Holds a log's timeouts against the clocks that its header states, by the log's own times."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from referee.replay.records import LogError, Record, brief

# A server's time stamps and its clocks are read a moment apart, so a timeout may seem this much too early.
_LEAST_SLACK_MS, _MOST_SLACK_MS = 250, 1000


def is_timeout(record: Record) -> bool:
    return "timeout" in (record["type"], record.get("cause"))


class TimeoutCheck:
    """A server's clocks may pause, but never outrun the time of day. So a seat had at least what is left here."""

    def __init__(self, control: dict[str, Any], header: Record) -> None:
        def limit(name: str) -> int:
            return value if type(value := control.get(name)) is int and value > 0 else 0

        self._decision, self._bank, self._increment = limit("decision_ms"), limit("bank_ms"), limit("increment_ms")
        self._seating = limit("seating_ms")
        self._has_default_moves = control.get("default_move") is True
        self._playing = False
        self._banks: dict[int, float] = {}
        # Since when each seat has been waited on. Nearly all of these times are never needed, so they stay text.
        self._asked: dict[int, str] | None = None
        self._opened: str = header["time"]

    def feed(self, record: Record, before: Collection[int], after: Collection[int]) -> None:
        """`before` and `after` are the seats that are waited on either side of the record."""
        kind, now = record["type"], record["time"]
        if kind == "refusal":
            return
        asked = dict.fromkeys(before, self._opened) if self._asked is None else self._asked
        if kind == "timeout" and not self._has_default_moves:
            raise LogError("a move is made for a seat that was late, and the match's clocks allow none")
        if is_timeout(record):
            for seat in record.get("seats") or [record["seat"]]:
                self._check(seat, asked[seat], now)
        self._asked = {seat: asked[seat] for seat in after if seat in asked}
        self._asked.pop(record.get("seat", -1), None)
        if self._playing and self._bank:
            for seat in asked.keys() - self._asked.keys():
                self._charge(seat, asked[seat], now)
        for seat in after:
            self._asked.setdefault(seat, now)
        self._playing = self._playing or kind == "start"

    def _allowance(self, seat: int) -> float | None:
        if not self._playing:
            return self._seating or None
        if not self._bank:
            return self._decision or None
        bank = self._banks.get(seat, self._bank)
        return min(bank, self._decision or bank)

    def _charge(self, seat: int, since: str, now: str) -> None:
        used = max(0, _between(since, now) or 0)
        self._banks[seat] = max(0, self._banks.get(seat, self._bank) - used) + self._increment

    def _check(self, seat: int, since: str, now: str) -> None:
        allowed, used = self._allowance(seat), _between(since, now)
        if allowed is None:
            raise LogError(f"seat {seat} runs out of time, and it has no clock here")
        if used is None:
            raise LogError(f"seat {seat} runs out of time between {brief(since)} and {brief(now)}, which are not times")
        if used < allowed - min(max(allowed / 2, _LEAST_SLACK_MS), _MOST_SLACK_MS):
            raise LogError(f"seat {seat} runs out of time after {used / 1000:.3f} s, and it had {allowed / 1000:.3f} s")


def _between(since: str, until: str) -> float | None:
    try:
        return (datetime.fromisoformat(until) - datetime.fromisoformat(since)).total_seconds() * 1000
    except (ValueError, TypeError):
        return None
