"""Looks one move ahead."""

from itertools import cycle, islice
from random import Random

from referee.bots.lookahead import LONGEST_ROLLOUT, Stakes, active, fork, has_estimate, make, sample_cost, settle
from referee.bots.situation import Option, Situation
from referee.game import State
from referee.game.core import Stock

TRIALS = 4
# A trial tries every move, and is taken to cost as much as this many tries.
_TRIAL_COST = 16
# An even bot repeats moves until their number is a multiple of this.
_EVEN_MOVES = 16


class GreedyBot:
    """Tries each move `trials` times and takes the best mean of the rules' `estimate`. An ending outweighs it.

    If the rules have no estimate, a random rollout stands in for it.
    """

    def __init__(self, rng: Random, trials: int = TRIALS, *, even: bool = False) -> None:
        self._rng = rng
        self._trials = trials
        self._even = even
        self._stock = Stock()

    def decide(self, situation: Situation) -> Option:
        rng, seat = self._rng, situation.seat
        options = situation.options(rng)
        # Ties go to the first.
        rng.shuffle(options)
        distinct = len(options)
        if self._even:
            options += islice(cycle(options.copy()), -distinct % _EVEN_MOVES)
        if len(options) == 1 or not (samples := situation.samples(rng, self._stock)):
            return options[0]
        outcomes, estimates = [0.0] * len(options), [0] * len(options)
        sample = samples.pop()
        stakes = Stakes(sample, rng)
        trials_a_sample = 1 + sample_cost(sample) // _TRIAL_COST
        for trial in range(self._trials):
            if trial and samples:
                sample = samples.pop()
            elif trial and trial % trials_a_sample == 0:
                sample = situation.sample(rng, self._stock) or sample
            # Every move meets the same luck, so that they differ by merit.
            luck = rng.randbytes(32)
            for index, option in enumerate(options):
                after = self._after(fork(sample, luck), seat, option)
                outcomes[index] += stakes.outcome(after, seat)
                estimates[index] += after.estimate(seat) or 0
        return options[max(range(distinct), key=lambda index: (outcomes[index], estimates[index]))]

    def _after(self, state: State, seat: int, option: Option) -> State:
        turn = active(state)
        make(state, seat, option, self._rng)
        if has_estimate(state):
            settle(state, seat, turn, self._rng)
        else:
            state.playout(self._rng, LONGEST_ROLLOUT)
        return state
