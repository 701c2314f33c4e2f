"""The findings of a comparison as titled tables, which the terminal and the page both show."""

from dataclasses import dataclass
from typing import Literal

from referee.data import Data
from referee.simulate.intervals import FEWEST, share
from referee.wording import counted

COLUMNS = ("base", "variant", "change")
KEY = "Brackets hold 95% confidence intervals. * marks a change whose interval leaves out 0, as 1 in 20 do by luck."


@dataclass(frozen=True)
class Row:
    """A `share` is shown as a percentage. A `lead` is a difference of shares, and is shown in percentage points."""

    label: str
    figures: Data
    form: Literal["share", "lead", "number"]
    digits: int = 1

    @property
    def clear(self) -> bool:
        return bool(self.figures["clear"])

    def value(self, column: str) -> str:
        figure = self.figures[column]
        if figure is None:
            return "-"
        return self._number(figure["value"], column) + ("%" if self.form == "share" and column != "change" else "")

    def interval(self, column: str) -> str:
        figure = self.figures[column]
        if figure is None or figure["low"] is None:
            return ""
        return f"({self._number(figure['low'], column)} to {self._number(figure['high'], column)})"

    def _number(self, value: float, column: str) -> str:
        sign = "+" if self.form == "lead" or column == "change" else ""
        return f"{value * (1 if self.form == 'number' else 100):{sign}z,.{self.digits}f}"


@dataclass(frozen=True)
class Tabulation:
    name: str
    title: str
    note: str
    rows: list[Row]


def tables(found: Data) -> list[Tabulation]:
    seats = [Row(f"Seat {row['seat']} wins", row, "share") for row in found["win_rates"]]
    if len(seats) > 1:
        seats.append(Row("Seat 0's lead", found["seat_advantage"], "lead"))
    seat_note = "Seat 0's lead is its win rate less the mean of its opponents', in percentage points."
    if len({*found["base"]["seats"]}) > 1:
        seat_note += " The seats have different bots, so this mixes their skill with their place."
    payoffs = [Row(f"Seat {row['seat']}", row, "number", digits=3) for row in found["payoffs"]]
    length = [Row("Decisions a game", found["length"], "number")]
    endings = [Row(row["reason"], row, "share") for row in found["endings"]]
    cards = [Row(row["title"], row, "lead") for row in found["cards"]]
    card_note = (
        "How much more often a seat that drew the card won than a seat that did not, in percentage points, over the "
        "games that had both. This is an association, not proof of a cause: a seat that draws more cards, or plays "
        "first, lends its edge to each of them. It also shows only what these bots make of the card."
        if cards
        else f"No card was drawn by some seats and not by others in {FEWEST} games or more, so there is none to judge."
    )
    return [
        Tabulation("seats", "Seat advantage", seat_note, seats),
        Tabulation("payoffs", "Mean payoff", _unchanged(payoffs, found["games"]), payoffs),
        Tabulation("length", "Game length", _unchanged(length, found["games"]), length),
        Tabulation("endings", "How games end", "", endings),
        Tabulation("cards", "Each card's effect on winning", card_note, cards),
    ]


def _unchanged(rows: list[Row], games: int) -> str:
    """Why a change has no interval, where that is not for want of games."""
    if games < FEWEST or all(row.interval("change") for row in rows if row.figures["change"]):
        return ""
    return (
        "A change has no interval where no pair of games differed. The rules may still alter up to "
        f"{share(0, games).high:.2%} of games, by an amount that these cannot tell."
    )


def fault_lines(tally: Data) -> list[str]:
    return [
        f"{fault['file']}:{fault['line']}: {fault['message']} "
        f"This aborted {counted(fault['games'], 'game')}, first game {fault['first_game']}."
        for fault in tally["faults"]
    ] + [
        f"{fault['file']}:{fault['line']}: {fault['message']} This aborted {counted(fault['games'], 'game')} "
        f"that the bots only imagined, first in game {fault['first_game']}. The bots left those out."
        for fault in tally["search_faults"]
    ]
