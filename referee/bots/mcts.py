"""Information-set Monte Carlo tree search: one tree of moves, walked through many samples of the table.

The first move is chosen by sequential halving: the moves share the walks equally, and the worse half is dropped, until
one is left. Below it the tree follows upper confidence bounds, and every seat plays for its own score. Each walk adds
one move to the tree and ends in a rollout. With an `estimate`, that stops when the seat's next turn begins, and the
estimate scores the table there. With none, it is random and goes on to the end.
"""

from referee.bots.lookahead import IS_DROPPED, SCORED, WORTH
from referee.bots.searcher import Searcher
from referee.bots.situation import Option
from referee.bots.tree import walk_each
from referee.game.workspace import Workspace

WALKS = 200


class SearchBot(Searcher):
    _moves_a_try = 48

    def _evened(self, options: list[Option]) -> list[Option]:
        # A forced move is weighed against itself, which is the same work as a choice of two.
        return options * 2 if len(options) == 1 else options

    def _tries(self, options: int) -> int:
        return max(self._budget, 2 * options)

    def _best(self, w: Workspace, options: list[int]) -> int:
        rivals, left = options.copy(), self._budget
        for rounds in range((len(options) - 1).bit_length(), 0, -1):
            walks = max(1, left // rounds // len(rivals))
            self._repeat(w, walk_each, walks, len(rivals))
            left -= walks * len(rivals)
            rivals.sort(key=lambda rival: (not w[rival + SCORED], -w[rival + WORTH]))
            for _ in range(len(rivals) // 2):
                w[rivals.pop() + IS_DROPPED] = 1
        return rivals[0]
