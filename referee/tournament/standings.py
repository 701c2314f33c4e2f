"""Sums up the matches, and rates the bots by the Bradley-Terry model, on the scale of Elo."""

import csv
import io
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, fields
from fractions import Fraction
from itertools import permutations
from typing import Any

import choix
import numpy as np
from numpy.typing import NDArray

from referee.text import spreadsheet_cell
from referee.tournament.scores import Score

# The mean rating is 1500, and a lead of 400 points is odds of ten to one.
_MEAN, _SCALE = 1500, 400 / math.log(10)
_95_PERCENT = 1.96
# Every bot is given one drawn match against the field, or a bot that never lost would have no finite rating. That draws
# the ratings of a lopsided field together, so the margins come from a second fit, with less of it.
_DRAWS, _DRAWS_FOR_MARGINS = 1, 0.25


@dataclass(frozen=True)
class Row:
    """`score` counts a draw as half a win. The true rating is within `uncertainty` of `rating`, 19 times in 20."""

    rank: int
    name: str
    rating: int
    uncertainty: int
    score: float
    played: int
    wins: int
    draws: int
    losses: int
    forfeits: int


class Standings:
    """The ratings fit all matches at once, so their order does not matter. Memory does not grow with them."""

    def __init__(self, names: Sequence[str]) -> None:
        self._index = {name: index for index, name in enumerate(names)}
        # How often each bot finished ahead of each other one.
        self._ahead = np.zeros((len(names), len(names)))
        self._tallies = {name: Counter[str]() for name in names}
        self.matches = 0
        self.aborted = 0
        self.reasons = Counter[str]()

    def add(self, score: Score) -> None:
        self.matches += 1
        self.reasons[score.reason] += 1
        if score.reason in ("aborted", "abandoned"):
            self.aborted += 1
            return
        seats = {name: [seat for seat, own in enumerate(score.seats) if own == name] for name in score.seats}
        forfeited = {score.seats[forfeit["seat"]] for forfeit in score.forfeits}
        won = {score.seats[seat] for seat in score.winners} - forfeited
        drawn = set(seats) - forfeited if not won or won == set(seats) else set()
        for name in seats:
            self._tallies[name]["draws" if name in drawn else "wins" if name in won else "losses"] += 1
            self._tallies[name]["forfeits"] += name in forfeited
        # A bot's place goes by its mean payoff, after whether it stayed the course.
        merit = {
            self._index[name]: (name not in forfeited, Fraction(sum(score.payoffs[seat] for seat in own), len(own)))
            for name, own in seats.items()
        }
        # At a larger table the pairs are not independent, so a bot's pairs together weigh as one match.
        for one, other in permutations(merit, 2):
            share = 1 if merit[one] > merit[other] else 0.5 if merit[one] == merit[other] else 0
            self._ahead[one, other] += share / (len(merit) - 1)

    def rows(self) -> list[Row]:
        """Best first, by rating."""
        rows = []
        for rank, (name, rating, spread) in enumerate(sorted(self._ratings(), key=lambda found: -found[1]), 1):
            wins, draws, losses, forfeits = (self._tallies[name][n] for n in ("wins", "draws", "losses", "forfeits"))
            played = wins + draws + losses
            score = round((wins + draws / 2) / max(played, 1), 4)
            rows.append(Row(rank, name, rating, spread, score, played, wins, draws, losses, forfeits))
        return rows

    def _ratings(self) -> Iterator[tuple[str, int, int]]:
        strengths, _ = self._fit(_DRAWS)
        freer, errors = self._fit(_DRAWS_FOR_MARGINS)
        margins = abs(freer - strengths) + _95_PERCENT * errors
        for name, strength, margin in zip(self._index, strengths, margins, strict=True):
            yield name, round(_MEAN + _SCALE * strength), round(_SCALE * margin)

    def _fit(self, draws: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each bot's strength and its standard error, with so many imagined draws for each."""
        bots = len(self._index)
        ahead = self._ahead + draws * (1 - np.eye(bots)) / (2 * (bots - 1))
        strengths = choix.ilsr_pairwise_dense(ahead, max_iter=10_000, tol=1e-5)
        # The variances are those of the inverse of the Fisher information. It is singular, since only differences of
        # strength count, and the pseudo-inverse measures each bot against the mean.
        odds = 1 / (1 + np.exp(strengths[None, :] - strengths[:, None]))
        information = (ahead + ahead.T) * odds * odds.T
        variances = np.linalg.pinv(np.diag(information.sum(axis=1)) - information, rcond=1e-12).diagonal()
        return strengths, np.sqrt(variances)

    def to_json(self) -> dict[str, Any]:
        totals = {"matches": self.matches, "aborted": self.aborted, "reasons": dict(sorted(self.reasons.items()))}
        return totals | {"standings": list(map(asdict, self.rows()))}

    def to_csv(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(column.name for column in fields(Row))
        for row in self.rows():
            writer.writerow(spreadsheet_cell(cell) if isinstance(cell, str) else cell for cell in astuple(row))
        return text.getvalue()
