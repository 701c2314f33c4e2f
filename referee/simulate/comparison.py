"""Plays two sets of rules on the same seeds, and measures what differs."""

from collections import Counter
from collections.abc import Generator, Hashable
from dataclasses import dataclass, field
from functools import partial
from math import lcm

from referee.executor import Executor
from referee.simulate.batches import in_batches
from referee.simulate.intervals import Sums
from referee.simulate.lineup import Lineup
from referee.simulate.random_games import Played
from referee.simulate.tally import Tally, added


@dataclass
class Side:
    """The games of one set of rules. `lengths` counts them by their decisions, and `cards` has each card's effect."""

    tally: Tally
    measures: Sums = field(default_factory=Sums)
    cards: Sums = field(default_factory=Sums)
    lengths: Counter[int] = field(default_factory=Counter)

    def __add__(self, later: "Side") -> "Side":
        return Side(
            self.tally + later.tally,
            self.measures + later.measures,
            self.cards + later.cards,
            added(self.lengths, later.lengths),
        )


@dataclass
class Comparison:
    """`changes` has the difference within each pair of games, in which the luck that they share cancels out."""

    base: Side
    variant: Side
    changes: Sums = field(default_factory=Sums)

    @classmethod
    def empty(cls, base: Lineup, variant: Lineup) -> "Comparison":
        return cls(Side(Tally(base.game.seats)), Side(Tally(variant.game.seats)))

    @property
    def games(self) -> int:
        return self.base.tally.games

    def __add__(self, later: "Comparison") -> "Comparison":
        return Comparison(self.base + later.base, self.variant + later.variant, self.changes + later.changes)


def compare(
    base: Lineup, variant: Lineup, games: range, seed: int, executor: Executor | None = None
) -> Generator[Comparison, None, None]:
    """Yield the comparison so far, again and again."""
    total = Comparison.empty(base, variant)
    base, variant = (lineup.for_run(len(games), with_draws=True)[0] for lineup in (base, variant))
    for part in in_batches(partial(_play_pairs, base, variant, seed), games, executor):
        total += part
        yield total


def whole(seats: int) -> int:
    """What stands for 100% in a lead, so that a lead is a whole number however the seats are split."""
    return lcm(*range(1, seats + 1))


def _play_pairs(base: Lineup, variant: Lineup, seed: int, games: range) -> Comparison:
    found = Comparison.empty(base, variant)
    unit = whole(max(base.game.seats, variant.game.seats))
    ours = found.base.tally.play(base, seed, games, with_draws=True)
    for one, other in zip(ours, found.variant.tally.play(variant, seed, games, with_draws=True), strict=True):
        before, after = _measures(base, one, found.base, unit), _measures(variant, other, found.variant, unit)
        for measure in before | after:
            found.changes.note(measure, after.get(measure, 0) - before.get(measure, 0))
    return found


def _measures(lineup: Lineup, played: Played, side: Side, unit: int) -> dict[Hashable, int]:
    """Note a game's measures, and give them. One that is left out is 0."""
    seats, result, winners = lineup.game.seats, played.result, _bits(played.result.winners)
    measures: dict[Hashable, int] = {"length": played.decisions, ("reason", result.reason): 1}
    measures |= {("wins", seat): 1 for seat in result.winners}
    measures |= {("payoff", seat): payoff for seat, payoff in enumerate(result.payoffs)}
    if seats > 1:
        first, *others = lineup.game.teams
        measures["lead"] = _lead(_bits(first if others else (0,)), winners, seats, unit)
    side.lengths[played.decisions] += 1
    for measure, value in measures.items():
        side.measures.note(measure, value)
    if result.fault is None:
        for card, drew in played.drawn.items():
            if drew.bit_count() < seats:
                side.cards.note(card, _lead(drew, winners, seats, unit))
    return measures


def _bits(seats: tuple[int, ...]) -> int:
    return sum(1 << seat for seat in set(seats))


def _lead(some: int, winners: int, seats: int, unit: int) -> int:
    """The share of these seats that won, less the share of the other seats that did."""
    count, won, others_won = some.bit_count(), (winners & some).bit_count(), (winners & ~some).bit_count()
    return unit * won // count - unit * others_won // (seats - count)
