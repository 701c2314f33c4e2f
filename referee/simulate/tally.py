"""What a run of games adds up to. Its size does not depend on their number."""

from collections import Counter
from collections.abc import Generator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from referee.executor import Executor
from referee.game import State
from referee.simulate.batches import in_batches
from referee.simulate.lineup import Lineup


@dataclass
class Tally:
    """`wins` and `payoffs` are by seat. A game with several winners counts for each, and an aborted one is no draw."""

    seats: int
    games: int = 0
    decisions: int = 0
    draws: int = 0
    wins: Counter[int] = field(default_factory=Counter)
    payoffs: Counter[int] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)
    moves: Counter[str] = field(default_factory=Counter)
    # By file and line: how many games were aborted there, and the number and the message of the first.
    faults: Counter[tuple[str, int]] = field(default_factory=Counter)
    first_faults: dict[tuple[str, int], tuple[int, str]] = field(default_factory=dict)

    def note(self, number: int, state: State) -> None:
        assert state.result is not None
        winners, reason, payoffs, fault = state.result
        self.games += 1
        self.decisions += state.decisions
        self.reasons[reason] += 1
        for seat in winners:
            self.wins[seat] += 1
        for seat, payoff in enumerate(payoffs):
            self.payoffs[seat] += payoff
        if fault is not None:
            self.faults[fault.file, fault.line] += 1
            self.first_faults.setdefault((fault.file, fault.line), (number, fault.message))
        elif not winners:
            self.draws += 1

    def __add__(self, later: "Tally") -> "Tally":
        return Tally(
            self.seats,
            self.games + later.games,
            self.decisions + later.decisions,
            self.draws + later.draws,
            added(self.wins, later.wins),
            added(self.payoffs, later.payoffs),
            added(self.reasons, later.reasons),
            added(self.moves, later.moves),
            added(self.faults, later.faults),
            later.first_faults | self.first_faults,
        )

    def data(self) -> dict[str, Any]:
        # Where nobody ever wins and all are paid alike, the seats play for a score together.
        paid = {self.payoffs[seat] for seat in range(self.seats)}
        shared = self.draws if self.seats > 1 and not self.wins and len(paid) == 1 and any(paid) else 0
        return {
            "games": self.games,
            "decisions": self.decisions,
            "wins": [self.wins[seat] for seat in range(self.seats)],
            "draws": self.draws - shared,
            "shared": shared,
            "aborted": self.faults.total(),
            "mean_payoffs": [self.payoffs[seat] / max(self.games, 1) for seat in range(self.seats)],
            "reasons": commonest_first(self.reasons),
            "moves": commonest_first(self.moves),
            "faults": [
                {"file": file, "line": line, "message": message, "games": self.faults[file, line], "first_game": number}
                for (file, line), (number, message) in sorted(self.first_faults.items())
            ],
        }


def added(one: Counter[Any], other: Counter[Any]) -> Counter[Any]:
    """Unlike `+`, this keeps sums below zero."""
    total = one.copy()
    total.update(other)
    return total


def commonest_first(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def simulate(lineup: Lineup, games: range, seed: int, executor: Executor | None = None) -> Generator[Tally, None, None]:
    """Yield the tally so far, again and again. Each is whole, so the caller may stop at any moment."""
    total = Tally(lineup.game.seats)
    for part in in_batches(partial(_play, lineup, seed), games, executor):
        total += part
        yield total


def _play(lineup: Lineup, seed: int, games: range) -> Tally:
    tally = Tally(lineup.game.seats)
    for number in games:
        tally.note(number, lineup.play(seed, number, tally.moves))
    return tally
