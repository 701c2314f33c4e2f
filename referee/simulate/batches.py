"""Spreads a run's games over workers, in batches that take about equally long.

Batches are cut by the clock, since a game may take microseconds or minutes. Results do not depend on the cuts, because
each game has its own seed and all that is added up is whole numbers.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from referee.executor import Executor

Part = TypeVar("Part")

_BATCH_SECONDS = 0.1
# Workers take a while to start and to compile the rules, so less work than this is not worth sharing.
_WORTH_SHARING_SECONDS = 1.5


def in_batches(play: Callable[[range], Part], games: range, executor: Executor | None) -> Iterator[Part]:
    """Yield `play(batch)` in order. With no executor, a short run stays here and a long one uses all cores."""
    batches = _Batches(games)
    timed = partial(_timed, play)
    if executor is None:
        began = time.perf_counter()
        for batch in batches:
            yield batches.learn(*timed(batch))
            spent, done = time.perf_counter() - began, batch.stop - games.start
            if spent > _BATCH_SECONDS and spent / done * (len(games) - done) > _WORTH_SHARING_SECONDS:
                break
    with executor or Executor() as workers:
        for result in workers.map(timed, batches):
            yield batches.learn(*result)


def _timed(play: Callable[[range], Part], batch: range) -> tuple[Part, int, float]:
    began = time.perf_counter()
    return play(batch), len(batch), time.perf_counter() - began


class _Batches(Iterator[range]):
    def __init__(self, games: range) -> None:
        self._left = games
        self._size = 1

    def __next__(self) -> range:
        if not self._left:
            raise StopIteration
        batch, self._left = self._left[: self._size], self._left[self._size :]
        return batch

    def learn(self, part: Part, games: int, seconds: float) -> Part:
        # A few quick games prove little, so the size grows by steps.
        self._size = max(1, min(8 * games, int(games * _BATCH_SECONDS / max(seconds, 1e-9))))
        return part
