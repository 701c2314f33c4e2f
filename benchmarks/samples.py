"""What a sample costs, and how well the search that uses samples plays Hanabi."""

import random
import time
from collections import deque
from collections.abc import Iterator

import referee
from benchmarks.measure import Figure
from referee.simulate import Lineup, simulate

# Hanabi's estimate was tried on other games than this seed's.
SEED = 27_914
BOT = "mcts:50"


def run(quick: bool) -> Iterator[Figure]:
    for name in ("kn_beta46", "hanabi"):
        ratios = tuple(_cost(referee.load(name), seed) for seed in range(1 if quick else 5))
        yield Figure(f"{name}: time of a sample after 40 decisions / of making them", ratios)
    games = 1 if quick else 20
    tally = deque(simulate(Lineup(referee.load("hanabi"), [BOT, BOT]), range(games), SEED), maxlen=1)[0]
    note = f"{games} games; endings {dict(tally.reasons)}"
    yield Figure(f"mean score of two {BOT} at Hanabi", (tally.payoffs[0] / games,), at_least=8, note=note)


def _cost(game: referee.Game, seed: int) -> float:
    began = time.process_time()
    for _ in range(10):
        state, rng = game.start(seed), random.Random(seed)
        while state.result is None and state.decisions < 40:
            # Random plays would end Hanabi at once.
            moves = [move for move in state.legal_moves(state.to_act[0]) if move.name != "play"]
            state.apply(state.to_act[0], rng.choice(moves))
    played = time.process_time() - began
    state.resample(0, 0)
    began = time.process_time()
    for number in range(1, 11):
        state.resample(0, number)
    return (time.process_time() - began) / played
