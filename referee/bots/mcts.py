"""Information-set Monte Carlo tree search: one tree of moves, walked through many samples of the table.

Each walk adds one move to the tree. Where the rules have an `estimate`, it scores the table there, and otherwise a
random rollout does. Every seat in the tree plays for its own score.
"""

from collections.abc import Hashable, Sequence
from math import log, sqrt
from random import Random

from referee.bots.lookahead import (
    LONGEST_ROLLOUT,
    active,
    fork,
    has_estimate,
    keys,
    make,
    outcome,
    question,
    sample_cost,
    settle,
)
from referee.bots.situation import Option, Situation
from referee.game import State

WALKS = 200
# A walk with a rollout is taken to cost as much as this many tries of a move.
_ROLLOUT_COST = 6
# An estimate has no known scale, so these two are in units of the typical score that the search has seen.
_EXPLORATION = 0.7
_WORTH_OF_A_PAYOFF = 4.0
# How much a move is judged by the best that follows it, beside the mean of all that was tried after it.
_TRUST_IN_BEST = 0.6


class _Edge:
    """A move of one seat. `offers` counts the walks in which it was legal, which differs from sample to sample."""

    __slots__ = ("below", "best", "offers", "seat", "total", "visits")

    def __init__(self, seat: int, offers: int) -> None:
        self.seat = seat
        self.offers = offers
        self.visits = 0
        self.total = self.best = 0.0
        self.below: dict[Hashable, _Edge] = {}

    @property
    def worth(self) -> float:
        return _TRUST_IN_BEST * self.best + (1 - _TRUST_IN_BEST) * self.total / self.visits


class SearchBot:
    def __init__(self, rng: Random, walks: int = WALKS) -> None:
        self._rng = rng
        self._walks = walks

    def decide(self, situation: Situation) -> Option:
        options = situation.options(self._rng)
        # Ties go to the first.
        self._rng.shuffle(options)
        if len(options) == 1 or (sample := situation.sample(self._rng)) is None:
            return options[0]
        search = _Search(situation, sample, options, self._rng)
        # Where moves are few, each gets a fair share first. A slow start would otherwise never be looked into.
        fair = self._walks // len(options) ** 2 * len(options)
        for walk in range(self._walks):
            search.walk(walk % len(options) if walk < fair else None)
        return search.best()


class _Search:
    def __init__(self, situation: Situation, sample: State, options: list[Option], rng: Random) -> None:
        self._situation, self._options, self._rng = situation, options, rng
        self._seat, self._turn, self._guided = situation.seat, active(sample), has_estimate(sample)
        self._question = question(sample)
        self._root: dict[Hashable, _Edge] = {}
        self._walks = 0
        # The nth walk through each first move meets the same table and luck, so that the moves differ by merit.
        self._deals: list[tuple[State, list[int], bytes]] = [self._deal_of(sample)]
        self._samples = 1
        self._walks_a_sample = sample_cost(sample) if self._guided else 1 + sample_cost(sample) // _ROLLOUT_COST
        self._squares = 0.0
        # The typical score and the largest payoff so far.
        self._scale = self._stakes = 1.0
        self._turn_goes_on = False

    def best(self) -> Option:
        tried = [option for option in self._options if option in self._root]
        return max(tried, key=lambda option: (self._root[option].visits, self._root[option].worth))

    def walk(self, index: int | None) -> None:
        """Through the option at this index, or with None through the most promising."""
        if index is None:
            index, edge = self._select(self._root, self._options, self._seat)
        else:
            edge = self._root.setdefault(self._options[index], _Edge(self._seat, 0))
            edge.offers = self._walks + 1
        sample, before, luck = self._deal(edge.visits)
        state, path = fork(sample, luck), [edge]
        make(state, self._seat, self._options[index], self._rng)
        while edge.visits and state.result is None and not self._at_horizon(state):
            seat = state.to_act[0]
            moves = state.legal_moves(seat)
            index = 0
            if len(moves) > 1:
                index, edge = self._select(edge.below, keys(moves), seat)
                path.append(edge)
            state.apply(seat, moves[index])
        if self._guided:
            settle(state, self._seat, self._turn, self._rng)
            self._turn_goes_on |= len(path) == 1 and state.result is None and active(state) == self._turn
        else:
            state.playout(self._rng, LONGEST_ROLLOUT)
        self._learn(path, state, before)

    def _at_horizon(self, state: State) -> bool:
        """In a turn of several moves, neither the seat's next phase nor the others' next turn is searched.

        Only the lines that end this phase early would reach them, and those lines alone would gain or lose by it.
        """
        if not self._turn_goes_on:
            return False
        return active(state) != self._turn or (self._seat in state.to_act and question(state) != self._question)

    def _learn(self, path: list[_Edge], state: State, before: list[int]) -> None:
        gains = {seat: (state.estimate(seat) or 0) - before[seat] for seat in {edge.seat for edge in path}}
        self._walks += 1
        self._squares += (gains[self._seat] if self._guided else outcome(state, self._seat)) ** 2
        self._scale = sqrt(self._squares / self._walks) or 1.0
        self._stakes = max(self._stakes, abs(outcome(state, self._seat)))
        payoff = _WORTH_OF_A_PAYOFF * self._scale / self._stakes if self._guided else 1.0
        for edge in reversed(path):
            edge.visits += 1
            edge.total += gains[edge.seat] + payoff * outcome(state, edge.seat)
            edge.best = edge.total / edge.visits
            if self._guided:
                edge.best = max([edge.best, *(below.best for below in edge.below.values() if below.seat == edge.seat)])

    def _select(self, edges: dict[Hashable, _Edge], legal: Sequence[Hashable], seat: int) -> tuple[int, _Edge]:
        """A move that is not in the tree yet, or else the one with the highest upper confidence bound."""
        untried = [index for index, key in enumerate(legal) if key not in edges]
        if untried:
            found = self._rng.choice(untried)
            edges[legal[found]] = _Edge(seat, len(legal))
        else:
            found, highest, exploration = 0, float("-inf"), _EXPLORATION * self._scale
            for index, key in enumerate(legal):
                edge = edges[key]
                edge.offers += 1
                bound = edge.worth + exploration * sqrt(log(edge.offers) / edge.visits)
                if bound > highest:
                    found, highest = index, bound
        return found, edges[legal[found]]

    def _deal(self, number: int) -> tuple[State, list[int], bytes]:
        if number == len(self._deals):
            due = 1 + self._walks // self._walks_a_sample
            if self._samples < due and (sample := self._situation.sample(self._rng)):
                self._samples += 1
                self._deals.append(self._deal_of(sample))
            else:
                self._deals.append((*self._rng.choice(self._deals)[:2], self._rng.randbytes(32)))
        return self._deals[number]

    def _deal_of(self, sample: State) -> tuple[State, list[int], bytes]:
        return sample, [sample.estimate(seat) or 0 for seat in range(sample.game.seats)], self._rng.randbytes(32)
