"""What `greedy` and `mcts` share: samples that last from one decision to the next, and a workspace on either engine."""

import logging
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from random import Random

from referee.bots import lookahead, tree
from referee.bots.situation import Option, Situation
from referee.game import Fault
from referee.game.core import Stock
from referee.game.engines import EngineName, Purpose, in_workspace, module_for
from referee.game.workspace import Workspace

SEARCHING = Purpose((lookahead.try_each, tree.walk_each))
# Nothing interrupts a call of a module, so one makes about this many tries at most.
_TRIES_A_CALL = 256
# Room for the records of distinct moves.
_MOVES = 8_000

log = logging.getLogger("referee.bots")

OnAbort = Callable[[Fault, int], None]


def warn(fault: Fault, times: int) -> None:
    """The fault's message is left out, since it may name a card that the bot holds."""
    _warn_once(fault.file, fault.line)


@lru_cache(maxsize=256)
def _warn_once(file: str, line: int) -> None:
    log.warning("%s:%d: This line aborted a game that a bot only imagined. The bot left that game out.", file, line)


class Searcher(ABC):
    """A bot that plays on in samples. `on_abort` is told of each fault that ended such play, and how often it did."""

    _moves_a_try: int

    def __init__(self, rng: Random, budget: int, *, even: bool, engine: EngineName, on_abort: OnAbort) -> None:
        self._rng, self._budget, self._even = rng, budget, even
        self._engine, self._on_abort = engine, on_abort
        self._stock = Stock()

    def decide(self, situation: Situation) -> Option:
        rng = self._rng
        options = situation.options(rng)
        # Ties go to the first.
        rng.shuffle(options)
        if self._even:
            options = self._evened(options)
        if len(options) == 1:
            return options[0]
        tries, work = self._tries(len(options)), self.work(len(options))
        samples = situation.samples(rng, self._stock, tries // len(options), work)
        if not samples:
            return options[0]
        game = samples[0].game
        words, places = [0] * lookahead.FIRST_OPTION, []
        for move, picks in options:
            places.append(len(words))
            words += [*[0] * lookahead.MOVE, move, len(picks), *picks]
            words[places[-1] + lookahead.MOVER] = situation.seat
        given = situation.seat, game.seats, game.engine.estimate is not None, len(samples), rng.getrandbits(30)
        words[lookahead.SEAT : lookahead.END_OF_OPTIONS + 1] = *given, len(words)

        def job(w: Workspace) -> tuple[int, Counter[Fault]]:
            return self._best(w, places), w.faults

        module = module_for(game, SEARCHING, self._engine, work)
        positions = [sample.position for sample in samples]
        best, faults = in_workspace(module, job, words, positions, rng.getrandbits(31), _MOVES + tries)
        for fault, times in faults.items():
            self._on_abort(fault, times)
        return options[places.index(best)]

    def work(self, options: int) -> int:
        """About how many random moves take as long in Python as a search among that many options."""
        return self._moves_a_try * self._tries(options)

    @abstractmethod
    def _evened(self, options: list[Option]) -> list[Option]:
        """With repeats, so that the work does not show how many there are."""

    @abstractmethod
    def _tries(self, options: int) -> int:
        """About how often a first move is made in all."""

    @abstractmethod
    def _best(self, w: Workspace, options: list[int]) -> int:
        """The place of the best option."""

    @staticmethod
    def _repeat(w: Workspace, routine: Callable[[Workspace, int], None], times: int, options: int) -> None:
        step = max(1, _TRIES_A_CALL // options)
        for done in range(0, times, step):
            w.run(routine, min(step, times - done))
