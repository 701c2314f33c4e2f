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
    """For each measure, how many values there were, their sum, the sum of their squares, and the least and the most."""

    counts: Counter[Hashable] = field(default_factory=Counter)
    totals: Counter[Hashable] = field(default_factory=Counter)
    squares: Counter[Hashable] = field(default_factory=Counter)
    extremes: dict[Hashable, tuple[int, int]] = field(default_factory=dict)

    def note(self, measure: Hashable, value: int) -> None:
        self.counts[measure] += 1
        self.totals[measure] += value
        self.squares[measure] += value * value
        self._reach(measure, value, value)

    def __add__(self, other: "Sums") -> "Sums":
        both = Sums(
            added(self.counts, other.counts),
            added(self.totals, other.totals),
            added(self.squares, other.squares),
            self.extremes.copy(),
        )
        for measure, extremes in other.extremes.items():
            both._reach(measure, *extremes)
        return both

    def mean(self, measure: Hashable, count: int, least: int, most: int) -> Estimate:
        """The mean over `count` games, in which a value that was not noted is 0."""
        return mean(self.totals[measure], self.squares[measure], count, least, most)

    def _reach(self, measure: Hashable, least: int, most: int) -> None:
        known = self.extremes.get(measure)
        if known is None:
            self.extremes[measure] = least, most
        elif least < known[0] or most > known[1]:
            self.extremes[measure] = min(least, known[0]), max(most, known[1])


def share(hits: int, count: int) -> Estimate:
    return mean(hits, hits, count, 0, 1)


def mean(total: int, squares: int, count: int, least: int, most: int) -> Estimate:
    """The mean of values that lie from `least` to `most`.

    About two more games are imagined at each of these bounds, which for a share is Agresti and Coull's interval. So a
    rare value widens the interval even if it came up seldom or never.
    """
    value, imagined = total / count, _Z * _Z / 2
    # Measured from `least`, in whole numbers, so that large values lose nothing to rounding.
    span, above = most - least, total - count * least
    above_squared = squares - 2 * least * total + count * least * least
    padded = count + 2 * imagined
    middle = (above + imagined * span) / padded
    half = _Z * sqrt(((above_squared + imagined * span * span) / padded - middle * middle) / padded)
    low, high = least + middle - half, least + middle + half
    return Estimate(value, min(value, max(least, low)), max(value, min(most, high)))


def open_mean(sums: Sums, measure: Hashable) -> Estimate:
    """The mean of a payoff or a length, which has no bounds but the values that were seen.

    Values that are few or all alike give no interval, as they say nothing of how far off an exception would lie.
    """
    count, (least, most) = sums.counts[measure], sums.extremes[measure]
    if count < FEWEST or least == most:
        return Estimate(sums.totals[measure] / count)
    return sums.mean(measure, count, least, most)


def open_change(changes: Sums, before: Sums, after: Sums, measure: Hashable) -> Estimate:
    """The mean change in a payoff or a length between paired games, with no interval if no pair differs.

    A changed game might have gone any way that another did, so a change is bounded by the spread of both sides.
    """
    count, seen = changes.counts[measure], (*before.extremes[measure], *after.extremes[measure])
    if count < FEWEST or not changes.squares[measure]:
        return Estimate(changes.totals[measure] / count)
    return changes.mean(measure, count, min(seen) - max(seen), max(seen) - min(seen))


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
