"""Confidence intervals at 95%, from running sums."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from math import hypot, sqrt
from statistics import NormalDist
from typing import NamedTuple

from referee.simulate.tally import added

CONFIDENCE = 0.95
# With fewer values than this, a mean is too far from normal for an interval to be trusted, and none is given.
FEWEST = 30
_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


class Estimate(NamedTuple):
    value: float
    low: float | None = None
    high: float | None = None

    def scaled(self, by: float) -> "Estimate":
        if self.low is None or self.high is None:
            return Estimate(self.value * by)
        return Estimate(self.value * by, self.low * by, self.high * by)


@dataclass
class Sums:
    """For each measure, how many values there were, their sum and the sum of their squares."""

    counts: Counter[Hashable] = field(default_factory=Counter)
    totals: Counter[Hashable] = field(default_factory=Counter)
    squares: Counter[Hashable] = field(default_factory=Counter)

    def note(self, measure: Hashable, value: int) -> None:
        self.counts[measure] += 1
        self.totals[measure] += value
        self.squares[measure] += value * value

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(
            added(self.counts, other.counts), added(self.totals, other.totals), added(self.squares, other.squares)
        )


def share(hits: int, count: int) -> Estimate:
    """Wilson's interval, which stays sound for shares near 0 or 1."""
    value, weight = hits / count, _Z * _Z / count
    middle = (value + weight / 2) / (1 + weight)
    half = _Z * sqrt(value * (1 - value) / count + weight / (4 * count)) / (1 + weight)
    return Estimate(value, max(0.0, min(value, middle - half)), min(1.0, max(value, middle + half)))


def mean(total: int, squares: int, count: int) -> Estimate:
    value = total / count
    if count < FEWEST:
        return Estimate(value)
    half = _Z * sqrt((squares * count - total * total) / (count * count * (count - 1)))
    return Estimate(value, value - half, value + half)


def bounded_mean(total: int, squares: int, count: int, bound: int = 1) -> Estimate:
    """The mean of values from `-bound` to `bound`, such as the change in a share between paired games.

    Two more games are imagined, as Agresti and Min do: half a game at each bound and one at 0. So values that happen
    to be all alike do not give an interval of no width.
    """
    value, padded = total / count, count + 2
    half = _Z * sqrt(squares + bound * bound - total * total / padded) / padded
    low, high = total / padded - half, total / padded + half
    return Estimate(value, max(-bound, min(value, low)), min(bound, max(value, high)))


def gap(before: Estimate, after: Estimate) -> Estimate:
    """The change between two estimates that are taken to be independent."""
    value = after.value - before.value
    if before.low is None or before.high is None or after.low is None or after.high is None:
        return Estimate(value)
    down, up = (
        hypot(after.value - after.low, before.high - before.value),
        hypot(after.high - after.value, before.value - before.low),
    )
    return Estimate(value, value - down, value + up)
