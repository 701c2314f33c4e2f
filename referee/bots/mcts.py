"""Information-set Monte Carlo tree search: one tree, walked through many samples of the table."""

from collections.abc import Hashable, Sequence
from math import log, sqrt
from random import Random

from referee.bots.lookahead import LONGEST_ROLLOUT, active, fork, has_estimate, keys, make, outcome, settle
from referee.bots.situation import Option, Situation
from referee.game import State

ITERATIONS = 100
PER = 33
EXPLORE = 0.7
WIN = 4.0
ROLL = 0


class _Edge:
    __slots__ = ("below", "estimates", "offers", "outcomes", "visits")

    def __init__(self) -> None:
        self.visits = self.offers = 0
        self.estimates = self.outcomes = 0.0
        self.below: dict[Hashable, _Edge] = {}


class SearchBot:
    def __init__(self, rng: Random, iterations: int = ITERATIONS) -> None:
        self._rng = rng
        self._iterations = iterations

    def decide(self, situation: Situation) -> Option:
        rng = self._rng
        options = situation.options(rng)
        rng.shuffle(options)
        if len(options) == 1 or not (samples := situation.samples(1 + self._iterations // PER, rng)):
            return options[0]
        search = _Search(situation.seat, options, rng)
        for iteration in range(self._iterations):
            search.walk(fork(samples[iteration % len(samples)], rng.randbytes(32)))
        return search.best()


class _Search:
    def __init__(self, seat: int, options: list[Option], rng: Random) -> None:
        self.seat, self.options, self.rng = seat, options, rng
        self.root: dict[Hashable, _Edge] = {}
        self.n = 0
        self.squares = 0.0
        self.spread = 1.0
        self.weight = 1.0

    def best(self) -> Option:
        tried = [option for option in self.options if option in self.root]
        return max(tried, key=lambda option: (self.root[option].visits, self.mean(self.root[option])))

    def mean(self, edge: _Edge) -> float:
        return (edge.estimates + self.weight * edge.outcomes) / edge.visits

    def walk(self, state: State) -> None:
        guided = has_estimate(state)
        before = [state.estimate(seat) or 0 for seat in range(state.game.seats)]
        seat, turn = self.seat, active(state)
        index, edge = self.select(self.root, self.options)
        make(state, seat, self.options[index])
        path = [(seat, edge)]
        while edge.visits and state.result is None and (not guided or active(state) == turn):
            seat = state.to_act[0]
            moves = state.legal_moves(seat)
            if len(moves) == 1:
                state.apply(seat, moves[0])
                continue
            index, edge = self.select(edge.below, keys(moves))
            state.apply(seat, moves[index])
            path.append((seat, edge))
        if guided:
            settle(state, self.seat, turn, self.rng)
        else:
            state.playout(self.rng, LONGEST_ROLLOUT)
        gains = {seat: (state.estimate(seat) or 0) - before[seat] for seat in {seat for seat, _ in path}}
        for seat, edge in path:
            edge.visits += 1
            edge.estimates += gains[seat]
            edge.outcomes += outcome(state, seat)
        self.n += 1
        self.squares += (gains[self.seat] if guided else outcome(state, self.seat)) ** 2
        self.spread = sqrt(self.squares / self.n) or 1.0
        self.weight = WIN * self.spread if guided else 1.0

    def select(self, edges: dict[Hashable, _Edge], offered: Sequence[Hashable]) -> tuple[int, _Edge]:
        untried = [index for index, key in enumerate(offered) if key not in edges]
        if untried:
            index = self.rng.choice(untried)
            edges[offered[index]] = edge = _Edge()
            edge.offers = len(edges)
            return index, edge
        best, found = float("-inf"), 0
        for index, key in enumerate(offered):
            edge = edges[key]
            edge.offers += 1
            score = self.mean(edge) + EXPLORE * self.spread * sqrt(log(edge.offers) / edge.visits)
            if score > best:
                best, found = score, index
        return found, edges[offered[found]]
