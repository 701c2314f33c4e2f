"""Figures, and the interleaved repeats that they come from."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Figure:
    """The median of `samples` is held against the target, if there is one."""

    name: str
    samples: tuple[float, ...]
    at_least: float | None = None
    at_most: float | None = None
    note: str = ""

    @property
    def value(self) -> float:
        return statistics.median(self.samples)

    @property
    def met(self) -> bool:
        high_enough = self.at_least is None or self.value >= self.at_least
        return high_enough and (self.at_most is None or self.value <= self.at_most)


class Workload(NamedTuple):
    """Work that beside.py compares between two checkouts. More of `unit` is better."""

    name: str
    unit: str
    repeats: int
    measure: Callable[[], float]
    at_least: float = 0.95


def ratio(
    name: str,
    ours: Callable[[], float],
    theirs: Callable[[], float],
    *,
    repeats: int,
    unit: str,
    at_least: float | None = None,
    at_most: float | None = None,
) -> Figure:
    """Measure both sides in turn, swapping who goes first, so that a drifting machine affects both alike."""
    pairs = []
    for repeat in range(repeats):
        if repeat % 2:
            beside = theirs()
            pairs.append((ours(), beside))
        else:
            pairs.append((ours(), theirs()))
    mine, peer = (statistics.median(side) for side in zip(*pairs, strict=True))
    note = f"{_rounded(mine)} beside {_rounded(peer)} {unit}"
    return Figure(name, tuple(a / b for a, b in pairs), at_least, at_most, note)


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"
