"""What a run of games adds up to. Its size does not depend on their number."""

from collections import Counter
from collections.abc import Generator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from referee.executor import Executor
from referee.game import Fault
from referee.simulate.batches import in_batches
from referee.simulate.lineup import Lineup
from referee.simulate.random_games import Played


@dataclass
class Faults:
    """By file and line: how many games were aborted there, and the number of the first and its message."""

    counts: Counter[tuple[str, int]] = field(default_factory=Counter)
    firsts: dict[tuple[str, int], tuple[int, str]] = field(default_factory=dict)

    def note(self, number: int, fault: Fault, games: int = 1) -> None:
        self.counts[fault.file, fault.line] += games
        self.firsts.setdefault((fault.file, fault.line), (number, fault.message))

    def __add__(self, later: "Faults") -> "Faults":
        return Faults(added(self.counts, later.counts), later.firsts | self.firsts)

    def data(self) -> list[dict[str, Any]]:
        return [
            {"file": file, "line": line, "message": message, "games": self.counts[file, line], "first_game": number}
            for (file, line), (number, message) in sorted(self.firsts.items())
        ]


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
    faults: Faults = field(default_factory=Faults)
    # Of the games that bots played on in their samples.
    search_faults: Faults = field(default_factory=Faults)

    def play(self, lineup: Lineup, seed: int, games: range, with_draws: bool = False) -> list[Played]:
        """Play these games, and note them."""
        found = [*lineup.play_all(seed, games, self.moves, self.search_faults.note, with_draws)]
        for number, played in zip(games, found, strict=True):
            self._note(number, played)
        return found

    def _note(self, number: int, played: Played) -> None:
        winners, reason, payoffs, fault = played.result
        self.games += 1
        self.decisions += played.decisions
        self.reasons[reason] += 1
        for seat in winners:
            self.wins[seat] += 1
        for seat, payoff in enumerate(payoffs):
            self.payoffs[seat] += payoff
        if fault is not None:
            self.faults.note(number, fault)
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
            self.faults + later.faults,
            self.search_faults + later.search_faults,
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
            "aborted": self.faults.counts.total(),
            "mean_payoffs": [self.payoffs[seat] / max(self.games, 1) for seat in range(self.seats)],
            "reasons": commonest_first(self.reasons),
            "moves": commonest_first(self.moves),
            "faults": self.faults.data(),
            "search_faults": self.search_faults.data(),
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
    total, (lineup, _) = Tally(lineup.game.seats), lineup.for_run(len(games))
    for part in in_batches(partial(_play, lineup, seed), games, executor):
        total += part
        yield total


def _play(lineup: Lineup, seed: int, games: range) -> Tally:
    tally = Tally(lineup.game.seats)
    tally.play(lineup, seed, games)
    return tally
