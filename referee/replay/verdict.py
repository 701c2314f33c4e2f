"""What an audit finds: a status for each check, and what a valid log still leaves unproven."""

from dataclasses import dataclass, field
from typing import Any

from referee.replay.records import LogError, Record

PASSED, FAILED, NOT_MADE = "passed", "failed", "not_made"

CHECKS = {
    "well_formed": "well formed",
    "chain_intact": "chain intact",
    "moves_legal": "every move legal",
    "result_correct": "result correct",
    "complete": "complete",
    "seed_committed": "seed matches its commitment",
    "self_signed": "signed by the key that it names",
    "expected_rules": "rules are the expected ones",
    "expected_key": "signed by the expected key",
    "receipt": "agrees with a receipt",
}
# These need something from outside the log, so a valid log may leave them unmade.
_ON_REQUEST = {
    "expected_rules": "that these are the rules and options that were agreed (give --rules)",
    "expected_key": "who signed it, since anyone can sign a log with a key of their own (give --key)",
    "receipt": "that the signer wrote down what the seats really sent (give --receipt)",
}
_FIXED_SEED = "that the deal was fair: the seed was fixed, so whoever chose it knew the cards"
_NO_ENTROPY = "that the deal was fair: no seat added entropy, so the server could choose its secret"
_RULINGS = "that its timeouts, forfeits or aborts were just: they rest on the server's word"
DOUBTS = (*_ON_REQUEST.values(), _FIXED_SEED, _NO_ENTROPY, _RULINGS)


@dataclass
class Verdict:
    """The status of each check of one log, the first failure of each, and what the log says of its match."""

    checks: dict[str, str] = field(default_factory=lambda: dict.fromkeys(CHECKS, NOT_MADE))
    problems: dict[str, LogError] = field(default_factory=dict)
    header: Record = field(default_factory=dict)
    # The result that the replay reached, which is not always the one that the log claims.
    result: Record | None = None
    decisions: int = 0
    names: dict[int, str] = field(default_factory=dict)
    seats_with_entropy: list[int] = field(default_factory=list)
    outside_rulings: int = 0
    timeouts: int = 0
    # As the rules have them, if they were run.
    teams: tuple[tuple[int, ...], ...] = ()
    # The records that say how the match went, whether or not they are true: its start, forfeits, result and seal.
    landmarks: list[Record] = field(default_factory=list)
    # Why the replay was not finished, if that is no fault of the log's. The checks that need it are then not made.
    given_up: str = ""

    @property
    def valid(self) -> bool:
        return not self.problems and all(self.checks[name] == PASSED for name in CHECKS if name not in _ON_REQUEST)

    @property
    def seal(self) -> str | None:
        """The hash of the whole log, if it has a seal."""
        return next((record["hash"] for record in self.landmarks if record["type"] == "seal"), None)

    @property
    def first_problem(self) -> tuple[str, LogError] | None:
        """The failed check with the earliest line. A fault of the whole log comes after those that have a place."""
        order = list(CHECKS)
        return min(
            self.problems.items(),
            key=lambda found: (
                found[1].line is None and found[0] != "well_formed",
                found[1].line or 0,
                order.index(found[0]),
            ),
            default=None,
        )

    @property
    def unproven(self) -> list[str]:
        if not self.valid:
            return []
        doubts = [doubt for name, doubt in _ON_REQUEST.items() if self.checks[name] == NOT_MADE]
        if self.header["fixed_seed"]:
            doubts.append(_FIXED_SEED)
        elif not self.seats_with_entropy:
            doubts.append(_NO_ENTROPY)
        if self.outside_rulings:
            doubts.append(_RULINGS)
        return doubts

    def fail(self, check: str, error: LogError, line: int | None = None) -> None:
        """Only the first failure of a check is kept. `line` is for an error that does not know its own."""
        self.checks[check] = FAILED
        self.problems.setdefault(check, LogError(error.message, error.line or line, error.rule))

    def settle(self, check: str) -> None:
        """The check has been made in full, so it has passed unless it has failed."""
        if self.checks[check] == NOT_MADE:
            self.checks[check] = PASSED

    def to_json(self) -> dict[str, Any]:
        first = self.first_problem
        problems = sorted(self.problems.items(), key=lambda found: first is not None and found[0] != first[0])
        result = self.result or {}
        return {
            "valid": self.valid,
            "checks": self.checks,
            "problems": [
                {"check": check, "line": error.line, "rule": error.rule, "message": error.message}
                for check, error in problems
            ],
            "given_up": self.given_up or None,
            "unproven": self.unproven,
            **{name: self.header.get(name) for name in ("match", "game", "rules_hash", "key", "fixed_seed")},
            "names": [self.names.get(seat, "") for seat in range(max(self.names, default=-1) + 1)],
            "teams": [*map(list, self.teams)],
            "winners": result.get("winners"),
            "reason": result.get("reason"),
            "decisions": self.decisions,
        }
