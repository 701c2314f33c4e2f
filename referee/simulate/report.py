"""A comparison as one HTML page with plots. It has no script and fetches nothing."""

from dataclasses import dataclass
from math import ceil, floor, log10

from referee.data import Data
from referee.simulate.tables import COLUMNS, KEY, Row, fault_lines, tables
from referee.templates import template
from referee.wording import counted, typed


@dataclass(frozen=True)
class Axis:
    """A scale with round ticks, which takes in 0 and all the values that it was made for."""

    ticks: tuple[float, ...]

    @classmethod
    def over(cls, values: list[float]) -> "Axis":
        low, high = min([0, *values]), max([0, *values])
        rough = (high - low or 1) / 5
        step = next(step for digit in (1, 2, 5, 10) if (step := digit * 10 ** floor(log10(rough))) >= rough)
        first = floor(low / step)
        return cls(tuple(tick * step for tick in range(first, max(first + 1, ceil(high / step)) + 1)))

    def at(self, value: float) -> float:
        """How far along the value lies, from 0 to 100."""
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)


def report(found: Data) -> str:
    """`found` is the document that `referee simulate --compare --json` prints."""
    shares = [bar[side] / found["games"] for bar in found["lengths"] for side in ("base", "variant")]
    return template(__package__, "report.html").render(
        found=found,
        games=counted(found["games"], "game"),
        tables=[(table, _axis(table.rows)) for table in tables(found)],
        columns=COLUMNS,
        key=KEY,
        typed=typed,
        heights=Axis.over(shares),
        faults=[(side, line) for side in ("base", "variant") for line in fault_lines(found[side])],
    )


def _axis(rows: list[Row]) -> Axis:
    figures = (row.figures[side] or {} for row in rows for side in ("base", "variant"))
    return Axis.over([value for figure in figures for value in figure.values() if value is not None])
