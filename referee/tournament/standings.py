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

Array = NDArray[np.float64]

# The mean rating is 1500, and a lead of 400 points is odds of ten to one.
_MEAN, _SCALE = 1500, 400 / math.log(10)
_95_PERCENT = 1.96
# Every bot is given one drawn match against the field, or a bot that never lost would have no finite rating.
_DRAWS = 1
# In a lopsided field a rating rests on that draw and on a few upsets, and the normal margin is too short. A second fit
# with a lighter draw shows how far that is so. A margin is that fit's, plus a multiple of how far the rating moved.
# With 4, two bots up to 1,200 points apart are covered over 95% of the time in all, and 91% at the worst distance.
_LIGHTER_DRAWS, _MOVED_WEIGHT = 0.25, 4
_NEWTON_STEPS = 200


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
        strengths = choix.ilsr_pairwise_dense(self._with_draws(_DRAWS), max_iter=10_000, tol=1e-5)
        freer, errors = _refit(self._with_draws(_LIGHTER_DRAWS), strengths)
        margins = _95_PERCENT * errors + _MOVED_WEIGHT * abs(freer - strengths)
        for name, strength, margin in zip(self._index, strengths, margins, strict=True):
            yield name, round(_MEAN + _SCALE * strength), round(_SCALE * margin)

    def _with_draws(self, draws: float) -> Array:
        bots = len(self._index)
        return self._ahead + draws * (1 - np.eye(bots)) / (2 * (bots - 1))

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


def _refit(ahead: Array, strengths: Array) -> tuple[Array, Array]:
    """The best strengths near these, and their standard errors. Newton's method holds where choix would overflow."""
    met = ahead + ahead.T
    for _ in range(_NEWTON_STEPS):
        chances = (1 + np.tanh((strengths[:, None] - strengths[None, :]) / 2)) / 2
        information = met * chances * chances.T
        # The Fisher information is singular, since only differences of strength count. Its pseudo-inverse measures each
        # bot against the mean.
        covariance = np.linalg.pinv(np.diag(information.sum(axis=1)) - information, rcond=1e-12, hermitian=True)
        step = covariance @ (ahead - met * chances).sum(axis=1)
        strengths = strengths + step / max(1, abs(step).max())
        if abs(step).max() < 1e-4:
            break
    return strengths, np.sqrt(covariance.diagonal())
