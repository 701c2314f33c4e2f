"""Information-set Monte Carlo tree search: one tree of moves, walked through many samples of the table.

The first move is chosen by sequential halving: the moves share the walks equally, and the worse half is dropped, until
one is left. Below it the tree follows upper confidence bounds, and every seat plays for its own score. Each walk adds
one move to the tree and ends in a rollout. With an `estimate`, that stops when the seat's next turn begins, and the
estimate scores the table there. With none, it is random and goes on to the end.
"""

from collections.abc import Hashable, Sequence
from math import isqrt, log, sqrt
from random import Random

from referee.bots.lookahead import LONGEST_ROLLOUT, Stakes, has_estimate, keys, sample_cost
from referee.bots.rollout import Habits, Line
from referee.bots.situation import Option, Situation
from referee.game import Move, State
from referee.game.core import Stock

WALKS = 200
# A walk is taken to cost as much as this many tries of a move.
_WALK_COST = 6
# In units of the typical score that the search has seen, as neither an estimate nor a payoff has a known scale.
_EXPLORATION = 0.7
# The largest payoff is worth this many times the largest change in the estimate.
_WORTH_OF_A_PAYOFF = 2.0
# What is left of a payoff for each decision before it, so that a win now is better than a win later.
_PATIENCE = 0.995
# With an estimate, the tree admits the next best move after this many visits, then four times as many, nine times...
_WIDENING = 12


class _Edge:
    """A move of one seat. `offers` counts the walks in which it was legal, which differs from sample to sample."""

    __slots__ = ("below", "gains", "offers", "payoffs", "seat", "visits")

    def __init__(self, seat: int, offers: int = 0) -> None:
        self.seat = seat
        self.offers = offers
        self.visits = 0
        self.gains = self.payoffs = 0.0
        self.below: dict[Hashable, _Edge] = {}


class SearchBot:
    def __init__(self, rng: Random, walks: int = WALKS, *, even: bool = False) -> None:
        self._rng = rng
        self._walks = walks
        self._even = even
        self._stock = Stock()

    def decide(self, situation: Situation) -> Option:
        options = situation.options(self._rng)
        # Ties go to the first.
        self._rng.shuffle(options)
        if self._even and len(options) == 1:
            # A forced move is weighed against itself, which is the same work as a choice of two.
            options *= 2
        if len(options) == 1 or not (samples := situation.samples(self._rng, self._stock)):
            return options[0]
        search = _Search(situation, samples, self._stock, self._rng)
        rivals = [(option, _Edge(situation.seat)) for option in options]
        left = self._walks
        for rounds in range((len(options) - 1).bit_length(), 0, -1):
            for _ in range(max(1, left // rounds // len(rivals))):
                for option, edge in rivals:
                    search.walk(option, edge)
                left -= len(rivals)
            rivals.sort(key=lambda rival: -search.worth(rival[1]))
            del rivals[(len(rivals) + 1) // 2 :]
        return rivals[0][0]


class _Search:
    def __init__(self, situation: Situation, samples: list[State], stock: Stock, rng: Random) -> None:
        sample, self._stock = samples[0], stock
        self._situation, self._seat, self._rng = situation, situation.seat, rng
        self._stakes = Stakes(sample, rng)
        self._habits = Habits(sample.game.seats, self._stakes, rng) if has_estimate(sample) else None
        # The nth walk through each first move meets the same table and luck, so that the moves differ by merit.
        self._deals = [*map(self._deal_of, samples)]
        self._samples = 1
        self._walks_a_sample = 1 + sample_cost(sample) // _WALK_COST
        self._walks = 0
        self._squares = 0.0
        self._largest_gain = self._largest_payoff = 1.0
        self._turns_are_long = False

    def worth(self, edge: _Edge) -> float:
        return self._score(edge.gains, edge.payoffs) / edge.visits

    def walk(self, option: Option, first: _Edge) -> None:
        sample, before, luck = self._deal(first.visits)
        line, path = Line(sample, luck, self._seat), [first]
        state = line.state
        line.begin(option, self._rng)
        while path[-1].visits and state.result is None and not self._at_horizon(line):
            seat = state.to_act[0]
            moves = state.legal_moves(seat)
            index = 0
            if len(moves) > 1:
                index, edge = self._select(path[-1], self._admitted(path[-1], state, seat, moves), seat)
                path.append(edge)
            line.play(seat, moves[index])
        if self._habits:
            self._habits.finish_round(line)
            if not first.visits:
                self._turns_are_long |= state.decisions - sample.decisions > sample.game.seats
        else:
            state.playout(self._rng, LONGEST_ROLLOUT)
        self._learn(path, state, before, _PATIENCE ** (state.decisions - sample.decisions))

    def _at_horizon(self, line: Line) -> bool:
        """Where a turn has several moves, the tree stays within one round.

        Only the lines that end their turn early would reach the next, and those lines alone would gain or lose by it.
        """
        if not self._habits or not line.round_is_over():
            return False
        if not self._turns_are_long:
            line.begin_another_round()
        return line.round_is_over()

    def _admitted(self, above: _Edge, state: State, seat: int, moves: Sequence[Move]) -> list[tuple[int, Hashable]]:
        """The moves that the tree may follow here, each with its index."""
        admitted = list(enumerate(keys(moves)))
        if self._habits:
            merits = self._habits.merits(state, seat, moves)
            admitted.sort(key=lambda move: merits[move[0]], reverse=True)
            del admitted[1 + isqrt(above.visits // _WIDENING) :]
        return admitted

    def _select(self, above: _Edge, admitted: list[tuple[int, Hashable]], seat: int) -> tuple[int, _Edge]:
        """A move that is not in the tree yet, or else the one with the highest upper confidence bound."""
        edges = above.below
        if untried := [(index, key) for index, key in admitted if (seat, key) not in edges]:
            index, key = self._rng.choice(untried)
            edges[seat, key] = _Edge(seat, len(admitted))
            return index, edges[seat, key]
        exploration = _EXPLORATION * (sqrt(self._squares / self._walks) or 1.0)
        offered = [(index, edges[seat, key]) for index, key in admitted]
        for _, edge in offered:
            edge.offers += 1
        return max(offered, key=lambda one: self.worth(one[1]) + exploration * sqrt(log(one[1].offers) / one[1].visits))

    def _learn(self, path: list[_Edge], state: State, before: list[int], patience: float) -> None:
        seats = {edge.seat for edge in path}
        # Where nobody wins, the estimate still tells a good ending from a poor one.
        decided = state.result is not None and bool(state.result.winners)
        gains = {seat: 0 if decided else (state.estimate(seat) or 0) - before[seat] for seat in seats}
        payoffs = {seat: self._stakes.outcome(state, seat) * patience for seat in seats}
        for edge in path:
            edge.visits += 1
            edge.gains += gains[edge.seat]
            edge.payoffs += payoffs[edge.seat]
        gain, payoff = gains[self._seat], payoffs[self._seat]
        self._largest_gain = max(self._largest_gain, abs(gain))
        self._largest_payoff = max(self._largest_payoff, abs(payoff))
        self._walks += 1
        self._squares += self._score(gain, payoff) ** 2

    def _score(self, gain: float, payoff: float) -> float:
        if not self._habits:
            return payoff
        return gain + payoff * _WORTH_OF_A_PAYOFF * self._largest_gain / self._largest_payoff

    def _deal(self, number: int) -> tuple[State, list[int], bytes]:
        if number == len(self._deals):
            due = 1 + self._walks // self._walks_a_sample
            if self._samples < due and (sample := self._situation.sample(self._rng, self._stock)):
                self._samples += 1
                self._deals.append(self._deal_of(sample))
            else:
                self._deals.append((*self._rng.choice(self._deals)[:2], self._rng.randbytes(32)))
        return self._deals[number]

    def _deal_of(self, sample: State) -> tuple[State, list[int], bytes]:
        return sample, [sample.estimate(seat) or 0 for seat in range(sample.game.seats)], self._rng.randbytes(32)
