"""What the audit of an event finds: a status for each check, and what a valid event still leaves unproven."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from referee.replay.verdict import FAILED, NOT_MADE, PASSED

CHECKS = {
    "ledger_intact": "ledger whole and signed",
    "entries_allowed": "pairings follow the terms",
    "one_log_each": "one log for each match",
    "logs_valid": "every log valid",
    "logs_as_announced": "logs have the ledger's players, rules, clocks and results",
    "results_correct": "results follow from the ledger",
    "standings_correct": "standings follow from the ledger",
    "expected_rules": "rules are the expected ones",
    "expected_key": "signed by the expected key",
    "same_story": "agrees with what entrants kept",
}
# The others need a file that may be left out, or something from outside the folder.
_NEEDED = "ledger_intact", "entries_allowed", "one_log_each", "logs_valid", "logs_as_announced"
_LISTED_FOR_EACH_CHECK = 10


@dataclass(frozen=True)
class Problem:
    """`place` is a file, with its line if it has one."""

    check: str
    place: str
    message: str


@dataclass
class EventVerdict:
    """`standings` is what `standings.json` should hold, if the ledger could be followed to its last line."""

    path: str
    has_ledger: bool = True
    checks: dict[str, str] = field(default_factory=lambda: dict.fromkeys(CHECKS, NOT_MADE))
    # The first few of each check. `failures` counts them all.
    problems: list[Problem] = field(default_factory=list)
    failures: Counter[str] = field(default_factory=Counter)
    unproven: list[str] = field(default_factory=list)
    name: str | None = None
    form: str | None = None
    ranking: str | None = None
    standings: dict[str, Any] | None = None

    @property
    def valid(self) -> bool:
        return not self.problems and all(self.checks[name] == PASSED for name in _NEEDED)

    def fail(self, check: str, place: object, message: str) -> None:
        self.checks[check] = FAILED
        self.failures[check] += 1
        if self.failures[check] <= _LISTED_FOR_EACH_CHECK:
            self.problems.append(Problem(check, str(place), message))

    def settle(self, *checks: str) -> None:
        """These have been made in full, so they have passed unless they have failed."""
        for check in checks:
            if self.checks[check] == NOT_MADE:
                self.checks[check] = PASSED

    def to_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            # A folder without a ledger is neither.
            "valid": self.valid if self.has_ledger or self.problems else None,
            "checks": self.checks,
            "problems": list(map(asdict, self.problems)),
            "unproven": self.unproven,
            "name": self.name,
            "form": self.form,
            **(self.standings or {}),
        }
