"""Ratings by the Bradley-Terry model, on the scale of Elo. A team is as strong as the mean of its members."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

Array = NDArray[np.float64]
# The entrants of one team, by their numbers.
Side = tuple[int, ...]

# The mean rating is 1500, and a lead of 400 points is odds of ten to one.
_MEAN, _SCALE = 1500, 400 / math.log(10)
_95_PERCENT = 1.96
# Everybody is given one drawn match against the field, or an entrant that never lost would have no finite rating.
_DRAWS = 1
# In a lopsided field a rating rests on that draw and on a few upsets, and the normal margin is too short. A second fit
# with a lighter draw shows how far that is so. A margin is that fit's, plus a multiple of how far the rating moved.
# With 4, two bots up to 1,200 points apart are covered over 95% of the time in all, and 91% at the worst distance.
_LIGHTER_DRAWS, _MOVED_WEIGHT = 0.25, 4
_NEWTON_STEPS = 200
_LONGEST_STEP, _SAFE_STEP, _NEGLIGIBLE = 20, 0.1, 1e-5


class Rating(NamedTuple):
    """The `margin` is the same either way, so for one that never lost it is far longer than need be below.

    `floor` is the lower end of the plain, normal margin, which such an entrant can be ranked by.
    """

    rating: int
    margin: int
    floor: int


def ratings(entrants: int, ahead: Mapping[tuple[Side, Side], float]) -> list[Rating]:
    """`ahead` has how often one side finished ahead of another."""
    if entrants < 2:
        return [Rating(_MEAN, 0, _MEAN)] * entrants
    # NumPy's threads spin as they wait for each other, which on a busy machine costs many times the work.
    with threadpool_limits(1):
        return _fitted(entrants, ahead)


def _fitted(entrants: int, ahead: Mapping[tuple[Side, Side], float]) -> list[Rating]:
    def normal_margins(information: Array) -> Array:
        margins: Array = _95_PERCENT * np.sqrt(np.linalg.inv(information).diagonal() - 1 / entrants)
        return margins

    results = _Results(entrants, ahead)
    strengths, information = results.fit(_DRAWS, np.zeros(entrants))
    floors = strengths - normal_margins(information)
    freer, information = results.fit(_LIGHTER_DRAWS, strengths)
    margins = normal_margins(information) + _MOVED_WEIGHT * abs(freer - strengths)
    return [
        Rating(round(_MEAN + _SCALE * strength), round(_SCALE * margin), round(_MEAN + _SCALE * floor))
        for strength, margin, floor in zip(strengths, margins, floors, strict=True)
    ]


class _Results:
    """A row for each pair of sides. The lead of the first is the sum of its `shares` of the `members`' strengths."""

    def __init__(self, entrants: int, ahead: Mapping[tuple[Side, Side], float]) -> None:
        width = max((len(one) + len(other) for one, other in ahead), default=2)
        self._entrants = entrants
        self._members = np.zeros((len(ahead), width), np.intp)
        self._shares = np.zeros((len(ahead), width))
        self._counts = np.array(list(ahead.values()), np.float64)
        for row, (one, other) in enumerate(ahead):
            self._members[row, : len(one) + len(other)] = one + other
            self._shares[row, : len(one) + len(other)] = [1 / len(one)] * len(one) + [-1 / len(other)] * len(other)

    def fit(self, draws: float, strengths: Array) -> tuple[Array, Array]:
        """The likeliest strengths, by Newton's method from these, and the information there."""
        for _ in range(_NEWTON_STEPS):
            slope, information = self._derivatives(draws, strengths)
            step = np.linalg.solve(information, slope)
            step /= max(1, abs(step).max() / _LONGEST_STEP)
            before = self._log_likelihood(draws, strengths)
            while abs(step).max() > _SAFE_STEP and self._log_likelihood(draws, strengths + step) < before:
                step /= 2
            strengths = strengths + step
            if abs(step).max() < _NEGLIGIBLE:
                break
        return strengths, information

    def _log_likelihood(self, draws: float, strengths: Array) -> float:
        drawn = np.logaddexp(0, strengths[:, None] - strengths[None, :]).sum() * draws / (self._entrants - 1) / 2
        return -float(drawn + self._counts @ np.logaddexp(0, -(strengths[self._members] * self._shares).sum(axis=1)))

    def _derivatives(self, draws: float, strengths: Array) -> tuple[Array, Array]:
        size, members, shares = self._entrants, self._members, self._shares
        each = draws / (size - 1)
        chances = _chance(strengths[:, None] - strengths[None, :])
        slope = each * (0.5 - chances).sum(axis=1)
        spread = each * chances * chances.T
        # Only differences of strength count, which leaves the information singular. The last term ties the mean to 0.
        information = np.diag(spread.sum(axis=1)) - spread + 1 / size
        expected = _chance((strengths[members] * shares).sum(axis=1))
        np.add.at(slope, members, shares * (self._counts * (1 - expected))[:, None])
        weighted = shares * (self._counts * expected * (1 - expected))[:, None]
        for column in range(members.shape[1]):
            np.add.at(information, (members[:, column, None], members), weighted[:, column, None] * shares)
        return slope, information


def _chance(lead: Array) -> Array:
    # Unlike exp, tanh cannot overflow.
    chances: Array = (1 + np.tanh(lead / 2)) / 2
    return chances
