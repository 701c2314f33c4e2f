"""The terms of an event: all that is settled before anybody enters."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Self

from referee import limits
from referee.ledger.entries import FORMAT, FORMS, RANKINGS, LedgerError
from referee.replay.records import Record, brief

MOST_ENTRANTS = 2_000
MOST_IN_ROUND_ROBIN = 128
# A server looks through the groups that could fill a table whenever it pairs a round robin.
MOST_GROUPS = 10_000
MOST_ROUNDS = 10_000_000

NO_CLOCKS: Mapping[str, Any] = {
    "decision_ms": 0,
    "bank_ms": 0,
    "increment_ms": 0,
    "seating_ms": 0,
    "default_move": False,
}


@dataclass(frozen=True)
class EventTerms:
    """`teams` defaults to a team for each seat, and `ranking` to what suits the form.

    `table_size` is how many entrants meet in a match. Only in a `local` event, which is one that its organiser plays
    through alone, may that be fewer than the seats.
    """

    name: str
    game: str
    rules_hash: str
    options: Mapping[str, Any]
    seats: int
    form: str
    rounds: int = 0
    teams: Sequence[Sequence[int]] = ()
    table_size: int = 0
    ranking: str = ""
    time_control: Mapping[str, Any] = field(default_factory=dict)
    max_illegal_moves: int = 0
    no_show_limit: int = 0
    fixed_seed: bool = False
    local: bool = False
    # Whatever else the organiser wants on record. No check reads it.
    settings: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 2 <= self.seats <= limits.SEATS:
            raise LedgerError(f"an event needs a game of 2 to {limits.SEATS} seats, and this one has {self.seats}")
        filled = {
            "options": dict(self.options),
            "settings": dict(self.settings),
            "teams": tuple(map(tuple, self.teams)) or tuple((seat,) for seat in range(self.seats)),
            "table_size": self.table_size or self.seats,
            "ranking": self.ranking or ("rating_floor" if self.form == "ladder" else "points"),
            "time_control": {**NO_CLOCKS, **self.time_control},
        }
        for name, value in filled.items():
            object.__setattr__(self, name, value)
        self._check()

    @classmethod
    def of(cls, entry: Record) -> Self:
        return cls(**{part.name: entry[part.name] for part in fields(cls)})

    def to_entry(self) -> Record:
        parts = {part.name: getattr(self, part.name) for part in fields(self)}
        return parts | {"format": FORMAT, "teams": [list(team) for team in self.teams]}

    @cached_property
    def team_of(self) -> tuple[int, ...]:
        """For each seat, the number of its team."""
        numbers = {seat: number for number, team in enumerate(self.teams) for seat in team}
        return tuple(numbers[seat] for seat in range(self.seats))

    @cached_property
    def most_entrants(self) -> int:
        if self.form != "round_robin":
            return MOST_ENTRANTS
        sizes = range(self.table_size, MOST_IN_ROUND_ROBIN + 1)
        return max(size for size in sizes if self.local or math.comb(size, self.table_size) <= MOST_GROUPS)

    def check_rounds(self, rounds: int) -> None:
        if self.form == "ladder" and rounds:
            raise LedgerError("a ladder has no rounds: it goes on until it is ended")
        if self.form != "ladder" and not 1 <= rounds <= MOST_ROUNDS:
            raise LedgerError(f"a Swiss or a round robin has from 1 to {MOST_ROUNDS:,} rounds")

    def _check(self) -> None:
        if self.form not in FORMS:
            raise LedgerError(f"the form is one of {', '.join(FORMS)}, and not {brief(self.form)}")
        if self.ranking not in RANKINGS:
            raise LedgerError(f"the ranking is one of {', '.join(RANKINGS)}, and not {brief(self.ranking)}")
        self.check_rounds(self.rounds)
        if sorted(seat for team in self.teams for seat in team) != list(range(self.seats)) or not all(self.teams):
            raise LedgerError("the teams must hold each seat once")
        if len(self.teams) < 2:
            raise LedgerError("all seats of this game are on one team, so no two entrants can be opponents")
        may_share = self.local and self.form == "round_robin" and 2 <= self.table_size <= len(self.teams)
        if self.table_size != self.seats and not may_share:
            raise LedgerError(f"{self.table_size} entrants cannot share the {self.seats} seats of this event")
        control = self.time_control
        kinds = {name: type(value) for name, value in NO_CLOCKS.items()}
        if any(type(value) is not kinds.get(name) or value < 0 for name, value in control.items()):
            raise LedgerError(f"this is not a time control: {brief(control)}")
