"""What the key of an information set costs, beside a view and beside the history that it stands for."""

import random
import time
from collections.abc import Callable, Iterator
from functools import partial

import referee
from benchmarks.measure import Figure, ratio

_Look = Callable[[referee.State, int], object]


def run(quick: bool) -> Iterator[Figure]:
    repeats = 1 if quick else 5
    for name, games in (("leduc_poker", 100), ("hearts", 2), ("kn_beta46", 2)):
        game = referee.load(name)
        key, view, history = (
            partial(_cost, game, 1 if quick else games, look)
            for look in (referee.State.information_key, referee.State.view, referee.State.history)
        )
        yield ratio(f"{name}: time of a key / of a view", key, view, repeats=repeats, unit="µs")
        yield ratio(f"{name}: time of a key / of a history", key, history, repeats=repeats, unit="µs", at_most=1)


def _cost(game: referee.Game, games: int, look: _Look) -> float:
    """The mean time of a look by the seat to act, at each of the first 60 moves of random games."""
    spent = []
    for seed in range(games):
        state, rng = game.start(seed).clone(), random.Random(seed)
        while state.result is None and state.decisions < 60:
            began = time.process_time()
            look(state, state.to_act[0])
            spent.append(time.process_time() - began)
            state.playout(rng, 1)
    return 1e6 * sum(spent) / len(spent)
