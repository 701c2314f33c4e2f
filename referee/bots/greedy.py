"""Looks one move ahead."""

from fractions import Fraction
from itertools import cycle, islice

from referee.bots.lookahead import GAINS, PAYOFFS, SCORED, try_each
from referee.bots.searcher import Searcher
from referee.bots.situation import Option
from referee.game.workspace import Workspace

TRIALS = 4
# An even bot repeats moves until their number is a multiple of this.
_EVEN_MOVES = 16


class GreedyBot(Searcher):
    """Tries each move as often as its budget says, and takes the best mean of the rules' `estimate`.

    An ending outweighs the estimate. If the rules have none, a random rollout stands in for it.
    """

    _moves_a_try = 16

    def _evened(self, options: list[Option]) -> list[Option]:
        return [*options, *islice(cycle(options), -len(options) % _EVEN_MOVES)]

    def _tries(self, options: int) -> int:
        return self._budget * options

    def _best(self, w: Workspace, options: list[int]) -> int:
        self._repeat(w, try_each, self._budget, len(options))

        def means(option: int) -> list[Fraction]:
            scored = w[option + SCORED]
            return [Fraction(w[option + total], scored) for total in (PAYOFFS, GAINS) if scored]

        return max(options, key=means)
